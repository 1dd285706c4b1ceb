/* trace/events/runtime_provider.h: turns what abi/runtime_events.h reports into the runtime provider's events. */
#pragma once

#include "trace/events/builtin_events.h"

/* Sets the hooks, which then stay. Any thread, any number of times. */
void runtime_provider_start(void);
