/* trace/events/trace_file.h: tracing the whole run into a .nettrace file.
 * Threads: any, in either mode, even before the runtime has started. */
#pragma once

#include "base/error.h"

/* Samples and the runtime's usual events, for `claret profile`. There is one such trace at a time. */
MUST_USE bool trace_file_start(const char *path, uint32_t sample_rate, Error *err);
/* Completes it, for the end of the process. */
MAY_GC void trace_file_stop(void);

/* Starts the trace that DOTNET_EnableEventPipe and its settings ask for, if any. It lasts as long as the process. */
MUST_USE bool trace_file_start_from_environment(Error *err);
