/* embed/offers.h: the C functions that a host supplies for P/Invokes. Threads: any, even before the runtime starts. */
#pragma once

#include "base/error.h"

MUST_USE bool offers_add(const char *library, const char *name, const void *function, Error *err);
/* Null if there is none. */
const void *offers_find(const char *library, const char *name);
