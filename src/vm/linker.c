/* The tables through which the compiler, and the code that it makes, reach the runtime. */
#include "vm/linker.h"

#include "abi/helpers.h"
#include "vm/call_guard.h"
#include "vm/cells.h"
#include "vm/class_init.h"
#include "vm/code_heap.h"
#include "vm/delegates.h"
#include "vm/dispatch.h"
#include "vm/exceptions.h"
#include "vm/literals.h"
#include "vm/member_objects.h"
#include "vm/method_source.h"
#include "vm/objects.h"
#include "vm/statics.h"
#include "vm/stubs.h"
#include "vm/tiering.h"

#include <math.h>

static const void *const helpers[HELPER_COUNT] = {
#define PRESERVING(name, function) [HELPER_##name] = (const void *)stub_##function,
#define RUNTIME(name, function) [HELPER_##name] = (const void *)(function),
#define LEAF RUNTIME
#define STUB RUNTIME
#include "abi/helpers.def"
#undef PRESERVING
#undef RUNTIME
#undef LEAF
#undef STUB
};

static bool is_compiled(Method *method)
{
    MethodState *state = atomic_load_explicit(&method->state, memory_order_acquire);
    return state && atomic_load_explicit(&state->code, memory_order_acquire);
}

static bool marshalling_stub(Method *caller, const Signature *signature, Method **stub, Error *err)
{
    return linker_callbacks->marshalling_stub(caller, signature, stub, err);
}

static const void *native_entry(Method *method, Error *err)
{
    return linker_callbacks->native_entry(method, err);
}

static _Atomic(MethodProfile *) *profile_slot(Method *method)
{
    return &method_state(method)->profile;
}

static uint8_t *statics(Type *type, Error *err)
{
    return linker_activate_module(type->module, err) ? statics_block(type, err) : NULL;
}

static Type *static_object_type(Object *const *slot)
{
    Thread *self = thread_self();
    ThreadMode former = thread_switch_mode(self, MODE_MANAGED);
    Object *object = __atomic_load_n(slot, __ATOMIC_ACQUIRE);
    Type *type = object ? type_of(object) : NULL;
    thread_switch_mode(self, former);
    return type;
}

static Object *type_object_in_any_mode(Type *type, Error *err)
{
    Object *object = type_existing_object(type);
    if (object)
        return object;
    Thread *self = thread_self();
    ThreadMode former = thread_switch_mode(self, MODE_MANAGED);
    object = type_object(self, type, err);
    thread_switch_mode(self, former);
    return object;
}

static const JitRuntime runtime = {
    .method_source = linker_method_source,
    .method_cell = method_cell,
    .dispatch_cell = method_dispatch_cell,
    .open_thunk = delegate_open_thunk,
    .is_compiled = is_compiled,
    .is_module_ready = linker_module_is_ready,
    .native_entry = native_entry,
    .marshalling_stub = marshalling_stub,
    .cell_method = cell_method,
    .profile_slot = profile_slot,
    .prepare_instances = dispatch_prepare,
    .statics = statics,
    .static_object_type = static_object_type,
    .string_literal = literal_slot,
    .type_object = type_object_in_any_mode,
};

bool linker_start(const LinkerCallbacks *callbacks, Error *err)
{
    linker_callbacks = callbacks;
    jit_runtime = &runtime;
    helper_table = loader_allocate_process(loader_global(), sizeof helpers);
    memcpy(helper_table, helpers, sizeof helpers);
    return code_heap_start(err) && call_guard_start(err);
}
