/* vm/cells.h: what the process keeps for each method: its cells (abi/cell.h), its code and its place among the tiers.
 * Guarantees: a method has at most one cell of each kind, so equal function pointers mean equal methods.
 * Threads: any, in either mode, unless a function says otherwise. */
#pragma once

#include "jit/jit.h"
#include "types/loader.h"
#include "types/method.h"

typedef struct MethodState {
    Cell cell;
    _Atomic(const Code *) code; /* the best so far; null until the first is installed */
    TierCounters counters;
    _Atomic uint32_t stage;              /* belongs to vm/tiering */
    _Atomic LowPointer provisional_code; /* likewise; set while baseline code records a profile in its place */
    _Atomic LowPointer unboxing_cell;    /* 0 until needed */
    _Atomic LowPointer dispatch_cell;    /* likewise */
    _Atomic LowPointer source;           /* its MethodSource, unless that is its own IL */
    _Atomic(MethodProfile *) profile;    /* belongs to the compiler */
    _Atomic(struct MethodStubs *) stubs; /* see method_stub */
} MethodState;

MethodState *method_state_slow(Method *method);

static inline MethodState *method_state(Method *method)
{
    MethodState *state = atomic_load_explicit(&method->state, memory_order_acquire);
    return LIKELY(state) ? state : method_state_slow(method);
}

/* Calls exactly `method`, compiling it first if need be. For a struct's method, `this` is a byref. */
static inline Cell *method_cell(Method *method)
{
    return &method_state(method)->cell;
}

/* The same with an object as `this`: it is the method's own cell unless a value type owns it. */
Cell *method_object_cell(Method *method);
/* Calls whatever implements `method` for the object that is `this`. */
Cell *method_dispatch_cell(Method *method);

/* Loads what a stub needs to know of a call's arguments before it may let a collection happen. The compiler has done
 * that for each call it compiles; do it for any other method whose cell is handed to managed code. */
MAY_GC MUST_USE bool method_prepare_call(Method *method, Error *err);

/* What RuntimeMethodHandle.GetFunctionPointer gives: a struct's virtual method takes a box. Prepares the call. */
MAY_GC Cell *method_function_pointer(Method *method, Error *err);

/* The method of a method's or an unboxing cell, or NULL for another kind of cell. */
Method *cell_method(const Cell *cell);

/* Things that are generated for a few methods only. */
typedef enum MethodStub {
    METHOD_STUB_INVOKE,       /* reflection's way of calling it */
    METHOD_STUB_CONSTRUCT,    /* the same for a constructor that also allocates */
    METHOD_STUB_NATIVE_ENTRY, /* the address that native code calls; for a delegate's Invoke, the stub behind it */
    METHOD_STUB_OPEN_THUNK,   /* this and the rest are for a delegate's Invoke */
    METHOD_STUB_VIRTUAL_THUNK,
    METHOD_STUB_MULTICAST_THUNK,
    METHOD_STUB_NATIVE_THUNK,
    METHOD_STUB_COUNT
} MethodStub;

/* Null until published. */
void *method_stub(Method *method, MethodStub which);
/* Returns `stub`, or what a racing thread published first. */
void *method_publish_stub(Method *method, MethodStub which, void *stub);

/* Compiles the method unless it has code. The calling thread is attached. */
MAY_GC MUST_USE bool method_compile(Method *method, Error *err);

/* The C side of stub_compile, in MODE_MANAGED. Like the two in vm/dispatch.h it returns the cell to continue through,
 * and `registers->arguments` is null again by then. */
MAY_GC Cell *cell_compile(Cell *cell, SavedRegisters *registers, Error *err);

/* Keeps the arguments of a call that a stub holds up alive and current. They are those of `method`. */
typedef struct HeldCall {
    Arena arena;
    ArgumentMap map;
    SavedRegisters *registers;
    Loader *pinned; /* the callee has no frame yet, and the delegate that named it may be dead */
    int saved_errno;
} HeldCall;

/* Release the call even if holding it fails, as it does for a null method, whose lookup has set `err`. */
MUST_USE bool call_hold(HeldCall *call, SavedRegisters *registers, Method *method, bool boxed, Error *err);
void call_release(HeldCall *call);

/* What InvalidOperationException says when the code of an open method is asked for. */
#define OPEN_METHOD_MESSAGE \
    "Could not execute the method because either the method itself or the containing type is not fully instantiated."
