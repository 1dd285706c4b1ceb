/* vm/native_entry.h: a call from native code into a managed stub.
 * The usual call takes stub_enter_managed, which is assembly. It hands whatever is unusual to the C code here, which
 * does the same steps. Both leave errno as the managed code set it.
 * Threads: any; one that is new to us is attached. */
#pragma once

#include "vm/stubs.h"

typedef struct NativeEntry {
    NativeReceiver receiver; /* native_entry_receive */
    Cell *stub;              /* takes the NativeCall and the target, and returns nothing */
    Object **target;         /* a handle, or null */
    Method *callee;
    /* In MODE_MANAGED, for an exception that escapes. If this is null, the exception is unhandled. */
    void (*caught)(const struct NativeEntry *entry, NativeCall *call, Object *exception);
    /* The handle holds null. It must not return. */
    void (*lost_target)(const struct NativeEntry *entry);
} NativeEntry;

/* For `caught` to set. An entry that has one clears this whenever its call succeeds. */
extern _Thread_local const void *native_entry_failure;

void native_entry_receive(NativeReceiver *receiver, NativeCall *call);

/* The end of a call, from MODE_MANAGED. `exception` may be null, and then `entry` is not read. */
void native_entry_leave(const NativeEntry *entry, NativeCall *call, Object *exception);

/* A thunk that native code has called jumps to one of these with a NativeEntry in the cell register. The second does
 * not save floating-point arguments. */
void stub_enter_managed(void);
void stub_enter_with_integers(void);
