/* vm/stub_support.h: the C halves of the stubs that save every register.
 * Each sets the anchor from the stub's frame `link`, keeps errno, and either raises or leaves its result in
 * `registers`. */
#pragma once

#include "os/signals.h"
#include "vm/stubs.h"

typedef uintptr_t (*PreservingHelper)(uintptr_t argument, uintptr_t second_argument, Error *err);
typedef Cell *(*CallResolver)(Cell *cell, SavedRegisters *registers, Error *err);

void stub_support_run_helper(Thread *self, SavedRegisters *registers, FrameLink *link, PreservingHelper helper);
void stub_support_resolve_call(Thread *self, SavedRegisters *registers, FrameLink *link, CallResolver resolver);
Cell *stub_support_reject_null(Cell *cell, SavedRegisters *registers, Error *err);

/* The frame that a fault in generated code belongs to. Each target defines this. */
Anchor stub_support_fault_anchor(const Fault *fault);
