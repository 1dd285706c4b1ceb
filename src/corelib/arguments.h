/* corelib/arguments.h: the C shapes of the arguments that CoreLib passes to QCalls.
 * A handle on the stack points at a slot that the caller's frame reports, so it stays good across a collection:
 * read it again after each MAY_GC call. RuntimeMethodHandleInternal, RuntimeFieldHandleInternal and ThreadHandle
 * are plain `Method *`, `Field *` and `Thread *`. */
#pragma once

#include "abi/object.h"

typedef struct Assembly Assembly;
typedef struct Module Module;
typedef struct Type Type;

/* Interop.BOOL, and a `bool` that is marshalled as UnmanagedType.Bool. Any other `bool` is C's. */
typedef int32_t WideBool;

typedef struct ObjectHandleOnStack {
    Object **slot;
} ObjectHandleOnStack;

typedef ObjectHandleOnStack StringHandleOnStack;

typedef struct ByteRefOnStack {
    uint8_t **slot;
} ByteRefOnStack;

typedef enum StackCrawlMark { LOOK_FOR_ME, LOOK_FOR_MY_CALLER, LOOK_FOR_MY_CALLERS_CALLER } StackCrawlMark;

/* The mark's address identifies a frame, and its value is a StackCrawlMark. */
typedef struct StackCrawlMarkHandle {
    int32_t *mark;
} StackCrawlMarkHandle;

/* Each of these is the slot of the managed object, then our own pointer, which may be null. */
typedef struct QCallTypeHandle {
    Object **slot;
    uintptr_t handle;
} QCallTypeHandle;

typedef struct QCallModule {
    Object **slot;
    Module *module;
} QCallModule;

typedef struct QCallAssembly {
    Object **slot;
    Assembly *assembly;
} QCallAssembly;

/* System.Reflection.ConstArray. */
typedef struct ConstArray {
    int32_t length;
    const uint8_t *data;
} ConstArray;

static inline Object *stack_handle_get(ObjectHandleOnStack handle)
{
    return *handle.slot;
}

/* Takes any kind of object. There is no write barrier, since the slot is on a stack. */
static inline void stack_handle_set(ObjectHandleOnStack handle, void *object)
{
    *handle.slot = object;
}

/* Null for a null handle. Bit 1 of a handle marks a TypeDesc. */
static inline Type *qcall_type(QCallTypeHandle type)
{
    return (Type *)(type.handle & ~(uintptr_t)2);
}
