/* vm/literals.h: interned strings, which is what every string literal is.
 * Guarantees: there is one interned string for each text, and it never moves or dies.
 * Threads: in MODE_MANAGED, unless a function says otherwise. */
#pragma once

#include "types/method.h"
#include "vm/roots.h"

/* Sets String.Empty. Needs the collector, the types and an attached thread; runs no managed code. */
MAY_GC MUST_USE bool literals_start(Thread *self, Error *err);

/* `utf16` may be unaligned, and does not lie in the heap. */
MAY_GC String *literal_from_utf16(Thread *self, Bytes utf16, Error *err);

/* String.Intern. A text that is new is interned as the very string given, which is pinned for good. */
MAY_GC String *literal_intern(Thread *self, Handle string, Error *err);
/* String.IsInterned: null if the text is not interned. Does not collect. */
String *literal_find(const String *string);

/* JitRuntime.string_literal. In either mode. */
MAY_GC Object **literal_slot(Method *body, uint32_t token, bool now, Error *err);

/* The row of abi/helpers.def. */
MAY_GC uintptr_t helper_string_literal(uintptr_t slot, uintptr_t unused, Error *err);
