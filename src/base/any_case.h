/* base/any_case.h: comparing UTF-8 names without regard to case, whatever the process's locale.
 * A letter outside ASCII never equals one inside it, as in .NET's ordinal comparison. Other letters' cases come from
 * the C library's C.UTF-8 locale, which is opened when first needed; without it they are compared exactly.
 * Threads: any. */
#pragma once

#include "base/common.h"

/* Zero if they are equal, as with strcmp. */
int any_case_compare(const char *first, const char *second);
uint64_t any_case_hash(const char *name);
