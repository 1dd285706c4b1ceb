/* vm/stubs.h: the routines written in assembly. Those declared as taking nothing follow no C convention: C only
 * takes their addresses. */
#pragma once

#include "vm/call.h"

/* The code of cells (abi/cell.h). */
void stub_compile(void);
void stub_unbox(void);
void stub_dispatch(void);
void stub_resolve_slot(void);

/* For each row of abi/helpers.def that needs one: stub_helper_poll and its kin, stub_raise, stub_native_return. */
#define PRESERVING(name, function) void stub_##function(void);
#define RUNTIME(name, function)
#define LEAF(name, function)
#define STUB(name, routine) void routine(void);
#include "abi/helpers.def"
#undef PRESERVING
#undef RUNTIME
#undef LEAF
#undef STUB

/* A C call, as stub_native_callback received it. */
typedef struct NativeCall {
    uintptr_t general[MAX((int)NATIVE_ARGUMENT_REGISTER_COUNT, NATIVE_RESULT_ADDRESS_INDEX + 1)];
    uint64_t vector[FLOAT_ARGUMENT_REGISTER_COUNT][2];
    const uint8_t *stack_arguments;
    uintptr_t general_results[2];
    uint64_t vector_results[NATIVE_MOST_PARTS][2];
} NativeCall;

typedef struct NativeReceiver {
    void (*receive)(struct NativeReceiver *receiver, NativeCall *call);
} NativeReceiver;

/* A thunk that native code has called jumps here with a NativeReceiver in the cell register. Touches no Thread. */
void stub_native_callback(void);

/* The rest serve vm/call.c and the unwinder. The two callers fill in `self->boundary->frame`, and return the
 * exception that reached the boundary, or null. */
Object *stub_call(Thread *self, Cell *cell, RawCall *call);
Object *stub_call_filter(Thread *self, const uint8_t *entry, FrameLink *frame, Object *exception, int32_t *verdict);
extern const uint8_t stub_call_return[];    /* the return address of a method that C called */
extern const uint8_t stub_filter_return[];  /* and of a filter */
extern const uint8_t stub_boundary_catch[]; /* the handler of every boundary */

/* The one routine that moves the stack pointer across frames. It pops the processor's shadow stack with it. */
_Noreturn void stub_resume(Thread *self, const uint8_t *entry, FrameLink *frame, void *stack_pointer, Object *exception,
                           uintptr_t token, const uint8_t *const *shadow_top);
