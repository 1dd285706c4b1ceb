#include "vm/call_guard.h"

#include "abi/lifetime.h"
#include "base/options.h"
#include "os/functions.h"
#include "os/memory.h"
#include "os/signals.h"
#include "types/names.h"
#include "vm/code_table.h"
#include "vm/faults.h"
#include "vm/stubs.h"

#include <errno.h>

#define MARKED_LIMIT ((uintptr_t)1 << 31)
#define NO_FUNCTION UINTPTR_MAX

enum { NEAR_NULL = 64 << 10, GRANULE = 1 << GUARD_GRANULE_SHIFT };

_Atomic uint8_t *call_guard_marks;
_Atomic uintptr_t call_guard_natives[GUARD_NATIVE_COUNT];

static bool can_be_marked(const void *address)
{
    return (uintptr_t)address < MARKED_LIMIT && (uintptr_t)address % GRANULE == 0;
}

static _Atomic uint8_t *mark_of(const void *address)
{
    return &call_guard_marks[(uintptr_t)address >> GUARD_GRANULE_SHIFT];
}

bool call_guard_start(Error *err)
{
    if (!options.guard_calls)
        return true;
    call_guard_marks = memory_map(MARKED_LIMIT >> GUARD_GRANULE_SHIFT);
    call_guard_forget_natives();
    return call_guard_marks || error_set(err, ERR_OUT_OF_MEMORY, "cannot reserve memory for the map of call targets");
}

void call_guard_add_thunk(const uint8_t *thunk)
{
    if (call_guard_marks)
        *mark_of(thunk) = MARK_THUNK;
}

void call_guard_forget_code(Bytes code)
{
    for (size_t offset = 0; call_guard_marks && offset < code.size; offset += GRANULE) {
        if (atomic_exchange(mark_of(code.data + offset), MARK_NONE) == MARK_THUNK)
            call_guard_forget_natives();
    }
}

void call_guard_forget_natives(void)
{
    for (size_t index = 0; call_guard_marks && index < GUARD_NATIVE_COUNT; index++)
        atomic_store_explicit(&call_guard_natives[index], NO_FUNCTION, memory_order_relaxed);
}

static _Noreturn void report(const void *target, const char *wanted)
{
    print_unlocked("Fatal error.\nAn indirect call was stopped: %p is not %s.\n", target, wanted);
    const Code *code = code_table_find(target);
    Arena arena = arena_open();
    if (code)
        print_unlocked("   (it is at offset %#tx of the code of %s)\n", (const uint8_t *)target - code->start,
                       names_method(&arena, code->method));
    faults_print_stack(thread_self());
    signals_abort();
}

static bool is_in_runtime_memory(const Cell *cell)
{
    Bytes space = space_range(SPACE_PROCESS);
    return can_be_marked(cell) && ((uintptr_t)cell - (uintptr_t)space.data < space.size || lifetime_at(cell));
}

static bool is_resolving_stub(const void *code)
{
    return code == (const void *)stub_compile || code == (const void *)stub_dispatch ||
           code == (const void *)stub_resolve_slot;
}

static void approve(const Cell *cell)
{
    if (!is_in_runtime_memory(cell))
        report(cell, "a managed function pointer");
    const void *entry = atomic_load_explicit(&cell->code, memory_order_acquire);
    const Code *code = code_table_find(entry);
    if (code && code->start == entry)
        *mark_of(entry) = MARK_ENTRY;
    else if (entry == (const void *)stub_unbox)
        approve(cell->data);
    else if (!is_resolving_stub(entry))
        report(entry, "the entry of a method");
    *mark_of(cell) = MARK_CELL;
}

Cell *call_guard_check_cell(Cell *cell, MAYBE_UNUSED SavedRegisters *registers, Error *err)
{
    if ((uintptr_t)cell < NEAR_NULL) {
        error_set_kind(err, ERR_NULL_REFERENCE);
        return NULL;
    }
    approve(cell);
    return cell;
}

void call_guard_check_native(const void *function)
{
    int saved_errno = errno;
    bool is_thunk = can_be_marked(function) && *mark_of(function) == MARK_THUNK;
    if (!is_thunk && !os_is_function(function))
        report(function, "the start of a native function");
    call_guard_natives[((uintptr_t)function >> GUARD_NATIVE_SHIFT) % GUARD_NATIVE_COUNT] = (uintptr_t)function;
    errno = saved_errno;
}
