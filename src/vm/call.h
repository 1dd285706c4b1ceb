/* vm/call.h: calling managed code from C.
 * Guarantees: a call always returns to its caller. Each leaves a boundary on the stack, at which a managed exception
 * stops and comes back as ERR_MANAGED. The caller's anchor, Mutator.error and errno are as they were.
 * Threads: in MODE_MANAGED. The callee takes over the references among the arguments, so read them from their
 * handles last. A reference result is raw. */
#pragma once

#include "abi/cell.h"
#include "vm/thread.h"

typedef struct Method Method;

/* Calls exactly `method`, without virtual dispatch. `arguments` has one word for `this`, if any, and one for each
 * parameter: an integer, a pointer, a reference, the bits of a float or double, or a struct that wraps one integer or
 * reference. So has `result`, which may be null; only as many of its low bytes count as the return type has.
 * Unless `method` is CoreLib's, call vm_call_prepare before filling `arguments` with references. */
MAY_GC MUST_USE bool vm_call(Method *method, const uintptr_t *arguments, uintptr_t *result, Error *err);
MAY_GC MUST_USE bool vm_call_prepare(Method *method, Error *err);

/* The same at the top of a thread: an exception, or a failure to make the call, is unhandled and ends the process. */
MAY_GC void vm_call_top(Method *method, const uintptr_t *arguments, uintptr_t *result);

/* Calls a managed function pointer with at most ARGUMENT_REGISTER_COUNT arguments and no floating point. */
MAY_GC MUST_USE bool vm_call_cell(Cell *cell, const uintptr_t *arguments, unsigned count, uintptr_t *result,
                                  Error *err);

/* One call, laid out as abi/frame.h says. Registers are in argument order and result order. */
typedef struct RawCall {
    uintptr_t general[ARGUMENT_REGISTER_COUNT];
    uint64_t vector[FLOAT_ARGUMENT_REGISTER_COUNT][2];
    void *return_buffer; /* on the stack */
    const void *stack_arguments;
    size_t stack_size; /* a multiple of 8; the call pads it to 16 */
    uintptr_t general_results[RESULT_REGISTER_COUNT];
    uint64_t vector_results[RESULT_REGISTER_COUNT][2];
} RawCall;

MAY_GC MUST_USE bool vm_call_raw(Cell *cell, RawCall *call, Error *err);
/* An exception is unhandled, and errno is left as the callee set it. */
MAY_GC void vm_call_raw_top(Cell *cell, RawCall *call);

/* Calls the filter at `entry` on its method's frame. An exception that escapes it counts as "no". */
MAY_GC bool vm_call_filter(Thread *self, const uint8_t *entry, FrameLink *frame, Object *exception);

typedef enum BoundaryKind { BOUNDARY_CATCHING, BOUNDARY_TOP, BOUNDARY_FILTER } BoundaryKind;

/* Where C called managed code. It lives on the stack, for as long as the call. */
typedef struct Boundary {
    FrameLink *frame; /* of the assembly routine that made the call */
    struct Boundary *outer;
    Anchor anchor;             /* the managed frames beyond the C ones */
    Object *pending_exception; /* the C caller's; a root */
    BoundaryKind kind;
} Boundary;

/* Returns the exception that ended the call, or null. It leaves errno as the callee set it. */
MAY_GC Object *vm_call_through(Thread *self, Cell *cell, RawCall *call, BoundaryKind kind);
