/* abi/helpers.h: the ways in which generated code enters C. It reaches each helper through a slot of `helper_table`.
 *
 * A runtime call (RUNTIME rows, QCalls and FCalls) is a C call that stays in MODE_MANAGED. The caller sets
 * the anchor and passes `&Mutator.error` after the declared arguments; a function that cannot fail just leaves that
 * parameter out. If the error is set on return, the caller jumps to HELPER_RAISE; otherwise it clears the anchor.
 *
 * A leaf call sets and clears the anchor, for the sampler's sake. It neither collects nor fails.
 *
 * A native call sets the anchor and MODE_NATIVE, then calls HELPER_NATIVE_ENTRY if it is being sampled. On return it
 * sets MODE_MANAGED, polls with HELPER_NATIVE_RETURN as the slow path, and clears the anchor. It needs no fence:
 * whoever stops the world issues one for all threads.
 *
 * A preserving helper serves the slow path of an inline sequence. Its slot holds a stub that takes one argument in
 * the helper register, returns the result there, saves and restores every register that can hold a value, sets the
 * anchor and raises the error. So the fast path keeps its values in registers, and the safepoint names them. */
#pragma once

#include "abi/mutator.h"

typedef enum Helper {
#define PRESERVING(name, function) HELPER_##name,
#define RUNTIME PRESERVING
#define LEAF PRESERVING
#define STUB PRESERVING
#include "abi/helpers.def"
#undef PRESERVING
#undef RUNTIME
#undef LEAF
#undef STUB
    HELPER_COUNT
} Helper;

/* HELPER_COUNT slots in the process space, filled before any code is compiled. */
extern const void **helper_table;

const char *helper_name(Helper helper);
