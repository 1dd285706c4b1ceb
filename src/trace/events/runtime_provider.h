/* trace/events/runtime_provider.h: turns what abi/runtime_events.h reports into the runtime provider's events. */
#pragma once

#include "trace/events/builtin_events.h"

/* Sets the hooks, which then stay. Any thread, any number of times. */
void runtime_provider_start(void);
/* Becomes the observer of allocations, for good, if a session wants their events and the place is free. */
void runtime_provider_watch_allocations(void);
