#include "vm/x64/entry_layout.h"

#include "vm/native_entry.h"

#define CHECK_OFFSET(name, type, member) _Static_assert((name) == offsetof(type, member), #name)

CHECK_OFFSET(THREAD_POLL_LIMIT, Thread, mutator.poll_limit);
CHECK_OFFSET(THREAD_MODE, Thread, mutator.mode);
CHECK_OFFSET(THREAD_ERROR_KIND, Thread, mutator.error.kind);
CHECK_OFFSET(THREAD_PENDING_EXCEPTION, Thread, pending_exception);
CHECK_OFFSET(BOUNDARY_OUTER, Boundary, outer);
CHECK_OFFSET(BOUNDARY_ANCHOR, Boundary, anchor);
CHECK_OFFSET(BOUNDARY_PENDING_EXCEPTION, Boundary, pending_exception);
CHECK_OFFSET(BOUNDARY_KIND, Boundary, kind);
CHECK_OFFSET(ENTRY_STUB, NativeEntry, stub);
CHECK_OFFSET(ENTRY_TARGET, NativeEntry, target);
CHECK_OFFSET(ENTRY_CAUGHT, NativeEntry, caught);
CHECK_OFFSET(ENTRY_LOST_TARGET, NativeEntry, lost_target);

_Static_assert(BOUNDARY_SIZE == sizeof(Boundary), "BOUNDARY_SIZE");
_Static_assert(IN_MANAGED_MODE == MODE_MANAGED && IN_NATIVE_MODE == MODE_NATIVE, "the modes");
_Static_assert((uintptr_t)LOWEST_POLL_REQUEST == POLL_LIMIT_STRESS, "LOWEST_POLL_REQUEST");
_Static_assert(BOUNDARY_CATCHING == 0 && BOUNDARY_TOP == 1, "the kind is whether nothing catches");
_Static_assert(ERR_NONE == 0 && SAMPLING_OFF == 0, "the usual values are zero");
