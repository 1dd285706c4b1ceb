/* vm/shadow_stack.h: second copies of return addresses, which the processor or generated code keeps.
 * Both kinds grow down, one word an entry. The processor's has an entry for every call. The software one, whose top is
 * Mutator.shadow_top, has an entry for each managed frame and running filter, and lies between two guard pages.
 * Invariants:
 *  - An unwind pops exactly the entries of the frames that it leaves, from each kind that the thread has.
 *  - No return or unwind goes on from an address that differs from its copy: the process ends with a report.
 *  - The same goes for a wrong signature, where generated code signs its return addresses in place of a copy. */
#pragma once

#include "os/files.h"
#include "vm/thread.h"

typedef const uint8_t *const *ShadowTop;

/* For a process that is ours, before it has threads or output: may start it again to get the processor's stack.
 * The folders hold the native libraries that the program can be expected to load. */
void shadow_stack_request(const Strings *native_folders);
/* Fails if the options require the processor's stack and the calling thread has none. */
MUST_USE bool shadow_stack_start(Error *err);

/* Give the calling thread its software stack, if the options ask for one, and take it back. */
void shadow_stack_open(Thread *self);
void shadow_stack_close(Thread *self);

/* Leaves the frames from the anchor up to `target`, a managed frame or the newest boundary's. Pops the software stack.
 * Returns what stub_resume must pop the processor's to, or null. */
ShadowTop shadow_stack_unwind(Thread *self, const FrameLink *target);

/* Generated code calls this with a return address that differs from the top entry. */
uintptr_t helper_bad_return(uintptr_t found, uintptr_t unused, Error *err);

/* Over the calling thread and those that have ended, in entries of the software stack. */
typedef struct ShadowTotals {
    size_t deepest;
    size_t left_over; /* beyond one for each managed frame */
} ShadowTotals;

ShadowTotals shadow_stack_totals(void);
