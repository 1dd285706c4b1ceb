/* interop/lazy_icu.h: loads ICU when it is first used. CoreLib would load it as soon as any text is cased or compared,
 * though ASCII never needs it, and that is a fifth of a small program's start-up.
 * So the function that loads it is bound to one that only promises to, and binding any other function of the same
 * library keeps the promise. If ICU then proves to be missing, the process ends, as it would have at first.
 * Threads: any, in MODE_MANAGED. */
#pragma once

#include "base/common.h"

/* What to bind an import of this name to in place of the real function, or null. */
const void *lazy_icu_substitute(const char *name);

/* Before the function of this name, from this library, is called. */
MAY_GC void lazy_icu_prepare(void *library, const char *name);
