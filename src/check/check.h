/* check/check.h: `claret check`, which looks for GC holes in a program's unsafe and interop code.
 * Guarantees: the first hole that is found is reported on stderr, and the process ends with CHECK_EXIT_STATUS. Code
 * that takes no pointer and calls no native code brings about no extra collection. */
#pragma once

enum { CHECK_EXIT_STATUS = 70 };

/* Call it before the runtime starts. `install` is the .NET install, whose frameworks are not checked, or null if the
 * application is self-contained. It must outlive the process's threads. */
void check_start(const char *install);
