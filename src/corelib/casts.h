/* corelib/casts.h: the slow paths of casts, and the cache in which CoreLib looks before it takes them. */
#pragma once

#include "vm/thread.h"

/* Gives CoreLib its cache. Call once before any IL runs, in MODE_MANAGED; needs the types and the collector. */
MAY_GC MUST_USE bool casts_start(Thread *self, Error *err);
