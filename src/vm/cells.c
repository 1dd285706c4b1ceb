#include "vm/cells.h"

#include "vm/stubs.h"
#include "vm/tiering.h"

#include <errno.h>

typedef struct MethodStubs {
    _Atomic(void *) items[METHOD_STUB_COUNT];
} MethodStubs;

MethodState *method_state_slow(Method *method)
{
    MethodState *state = loader_allocate_process(method->loader, sizeof *state);
    atomic_init(&state->cell.code, (const void *)stub_compile);
    state->cell.data = method;
    state->counters.method = method;
    MethodState *winner = NULL;
    return atomic_compare_exchange_strong(&method->state, &winner, state) ? state : winner;
}

static Cell *lazy_cell(Method *method, _Atomic LowPointer *slot, void (*stub)(void), void *data)
{
    LowPointer winner = atomic_load_explicit(slot, memory_order_acquire);
    if (LIKELY(winner))
        return low_pointer_target(winner);
    Cell *cell = loader_allocate_process(method->loader, sizeof *cell);
    atomic_init(&cell->code, (const void *)stub);
    cell->data = data;
    return atomic_compare_exchange_strong(slot, &winner, low_pointer(cell)) ? cell : low_pointer_target(winner);
}

Cell *method_object_cell(Method *method)
{
    MethodState *state = method_state(method);
    if (!method->owner->is_value_type || method_is_static(method))
        return &state->cell;
    return lazy_cell(method, &state->unboxing_cell, stub_unbox, &state->cell);
}

Cell *method_dispatch_cell(Method *method)
{
    return lazy_cell(method, &method_state(method)->dispatch_cell, stub_dispatch, method);
}

static bool load_value_layout(Type *type, Error *err)
{
    return type->storage != STORAGE_STRUCT || type_load(type, LOAD_LAYOUT, err);
}

bool method_prepare_call(Method *method, Error *err)
{
    const Signature *signature = method_signature(method, err);
    if (!signature)
        return false;
    for (uint32_t i = 0; i < signature->parameter_count; i++) {
        if (!load_value_layout(signature->parameters[i], err))
            return false;
    }
    return load_value_layout(signature->return_type, err);
}

Cell *method_function_pointer(Method *method, Error *err)
{
    if (!method_prepare_call(method, err))
        return NULL;
    return method_is_virtual(method) ? method_object_cell(method) : method_cell(method);
}

Method *cell_method(const Cell *cell)
{
    Bytes space = space_range(SPACE_PROCESS);
    if ((uintptr_t)cell - (uintptr_t)space.data >= space.size && !lifetime_at(cell))
        return NULL;
    const void *code = atomic_load_explicit(&cell->code, memory_order_relaxed);
    if (code == (const void *)stub_dispatch || code == (const void *)stub_resolve_slot)
        return NULL;
    if (code == (const void *)stub_unbox)
        cell = cell->data;
    return cell->data;
}

void *method_stub(Method *method, MethodStub which)
{
    MethodStubs *stubs = atomic_load_explicit(&method_state(method)->stubs, memory_order_acquire);
    return stubs ? atomic_load_explicit(&stubs->items[which], memory_order_acquire) : NULL;
}

void *method_publish_stub(Method *method, MethodStub which, void *stub)
{
    MethodState *state = method_state(method);
    MethodStubs *stubs = atomic_load(&state->stubs);
    if (!stubs) {
        MethodStubs *fresh = loader_allocate_process(method->loader, sizeof *fresh);
        if (atomic_compare_exchange_strong(&state->stubs, &stubs, fresh))
            stubs = fresh;
    }
    void *winner = NULL;
    return atomic_compare_exchange_strong(&stubs->items[which], &winner, stub) ? stub : winner;
}

bool call_hold(HeldCall *call, SavedRegisters *registers, Method *method, bool boxed, Error *err)
{
    *call = (HeldCall){.arena = arena_open(), .registers = registers, .saved_errno = errno};
    if (method && loader_pin(method->loader))
        call->pinned = method->loader;
    if (!method || !jit_describe_arguments(&call->arena, method, boxed, &call->map, err))
        return false;
    registers->arguments = &call->map;
    return true;
}

/* Nothing collects between here and the callee's prolog; and if the call has failed, its arguments are dead. */
void call_release(HeldCall *call)
{
    call->registers->arguments = NULL;
    if (call->pinned)
        loader_unpin(call->pinned);
    arena_close(&call->arena);
    errno = call->saved_errno;
}

bool method_compile(Method *method, Error *err)
{
    if (atomic_load_explicit(&method_state(method)->code, memory_order_acquire))
        return true;
    Thread *self = thread_self();
    ThreadMode former = thread_switch_mode(self, MODE_NATIVE);
    bool compiled = tiering_compile_first(method, err);
    thread_switch_mode(self, former);
    return compiled;
}

Cell *cell_compile(Cell *cell, SavedRegisters *registers, Error *err)
{
    Method *method = cell->data;
    HeldCall call;
    bool compiled = call_hold(&call, registers, method, false, err) && method_compile(method, err);
    call_release(&call);
    return compiled ? cell : NULL;
}
