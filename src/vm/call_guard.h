/* vm/call_guard.h: --guard-calls. Generated code makes each call whose target it does not know through a stub, which
 * goes on at once if the target has been approved before, and otherwise asks here.
 * Guarantees: a managed call reaches only the entry of compiled code or a cell's stub, through a cell in the runtime's
 * memory. A native call reaches only a callback's thunk or the start of a function in a loaded object. Any other target
 * ends the process with a report. Threads: any, in either mode. Nothing here collects or changes errno. */
#pragma once

#include "abi/cell.h"
#include "abi/frame.h"

enum { GUARD_GRANULE_SHIFT = 3, GUARD_NATIVE_SHIFT = 4, GUARD_NATIVE_COUNT = 4096 };

typedef enum GuardMark { MARK_NONE, MARK_CELL, MARK_ENTRY, MARK_THUNK } GuardMark;

/* For the stubs: a GuardMark for each granule below 2 GiB, and a cache of approved native functions. */
extern _Atomic uint8_t *call_guard_marks;
extern _Atomic uintptr_t call_guard_natives[GUARD_NATIVE_COUNT];

/* These four do nothing without the option. */
MUST_USE bool call_guard_start(Error *err);
void call_guard_add_thunk(const uint8_t *thunk);
void call_guard_forget_code(Bytes code);
void call_guard_forget_natives(void);

/* The stubs' slow paths. The first fails for a null cell, as the call itself would have. */
Cell *call_guard_check_cell(Cell *cell, SavedRegisters *registers, Error *err);
void call_guard_check_native(const void *function);
