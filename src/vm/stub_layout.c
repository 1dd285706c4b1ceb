#include "base/target.h"
#include "vm/call_guard.h"
#include "vm/native_entry.h"

#include TARGET_FILE(vm, layout.h)

#define CHECK_OFFSET(name, type, member) _Static_assert((name) == offsetof(type, member), #name)

CHECK_OFFSET(THREAD_ANCHOR_FRAME, Thread, mutator.anchor.frame);
CHECK_OFFSET(THREAD_ANCHOR_PC, Thread, mutator.anchor.pc);
CHECK_OFFSET(THREAD_ANCHOR_REGISTERS, Thread, mutator.anchor.registers);
CHECK_OFFSET(THREAD_SAMPLING, Thread, mutator.sampling);
_Static_assert(SAMPLING_IS_IDLE == SAMPLING_WATCHED, "no signal is coming in this state or below");
CHECK_OFFSET(THREAD_BOUNDARY, Thread, boundary);
CHECK_OFFSET(BOUNDARY_FRAME, Boundary, frame);
CHECK_OFFSET(CELL_DATA, Cell, data);
CHECK_OFFSET(TABLE_VTABLE, MethodTable, vtable);
CHECK_OFFSET(RAW_VECTOR, RawCall, vector);
CHECK_OFFSET(RAW_RETURN_BUFFER, RawCall, return_buffer);
CHECK_OFFSET(RAW_STACK_ARGUMENTS, RawCall, stack_arguments);
CHECK_OFFSET(RAW_STACK_SIZE, RawCall, stack_size);
CHECK_OFFSET(RAW_GENERAL_RESULTS, RawCall, general_results);
CHECK_OFFSET(RAW_VECTOR_RESULTS, RawCall, vector_results);
CHECK_OFFSET(NATIVE_VECTOR, NativeCall, vector);
CHECK_OFFSET(NATIVE_STACK_ARGUMENTS, NativeCall, stack_arguments);
CHECK_OFFSET(NATIVE_GENERAL_RESULTS, NativeCall, general_results);
CHECK_OFFSET(NATIVE_VECTOR_RESULTS, NativeCall, vector_results);
_Static_assert(GUARD_SHIFT == GUARD_GRANULE_SHIFT && GUARD_MARK_CELL == MARK_CELL && GUARD_MARK_ENTRY == MARK_ENTRY,
               "marks");
_Static_assert(GUARD_CACHE_SHIFT == GUARD_NATIVE_SHIFT && GUARD_CACHE_COUNT == GUARD_NATIVE_COUNT, "the cache");
_Static_assert(SAVED_SIZE == sizeof(SavedRegisters), "SAVED_SIZE");
_Static_assert(NATIVE_SIZE == sizeof(NativeCall), "NATIVE_SIZE");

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
