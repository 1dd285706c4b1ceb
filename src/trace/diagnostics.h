/* trace/diagnostics.h: the beginning and end of what outside tools see of a process: its trace files and its port. */
#pragma once

#include "vm/thread.h"

/* Once the runtime has started, and before managed code runs. */
MAY_GC MUST_USE bool diagnostics_start(Thread *self, Error *err);
