#include "vm/native_entry.h"

#include "gc/handles.h"
#include "os/signals.h"
#include "types/method.h"
#include "vm/thread_roster.h"

_Thread_local const void *native_entry_failure;

void native_entry_leave(const NativeEntry *entry, NativeCall *call, Object *exception)
{
    /* The first pass has reported an unhandled exception, and the finally blocks have run since. */
    if (exception && !entry->caught)
        signals_abort();
    if (exception)
        entry->caught(entry, call, exception);
    Thread *self = thread_self();
    thread_enter_native(self);
    thread_outwait_sample(self);
}

void native_entry_receive(NativeReceiver *receiver, NativeCall *call)
{
    const NativeEntry *entry = (const NativeEntry *)receiver;
    Thread *self = thread_attach();
    if (thread_mode(self) != MODE_NATIVE)
        fatal("'%s' is for native callers, but was called without leaving managed code", entry->callee->name);
    thread_enter_managed(self);
    Object *target = entry->target ? gc_handle_get(entry->target) : NULL;
    if (entry->target && !target)
        entry->lost_target(entry);
    BoundaryKind kind = entry->caught ? BOUNDARY_CATCHING : BOUNDARY_TOP;
    RawCall raw = {.general = {(uintptr_t)call, (uintptr_t)target}};
    Object *exception = vm_call_through(self, entry->stub, &raw, kind);
    if (kind == BOUNDARY_CATCHING)
        native_entry_failure = NULL;
    native_entry_leave(entry, call, exception);
}
