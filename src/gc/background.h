/* gc/background.h: the collector's work between pauses: marking, sweeping, and having fresh memory mapped before a
 * pause needs it. Private to src/gc.
 * One thread does it, which starts when there first is some. Threads that allocate take part if it lags, or if there is
 * none: with one processor, or under stress, where the pauses take the steps so that a run can be repeated.
 * Threads: nothing here is a safepoint. Only background_prepare_memory is called with the heap's lock. */
#pragma once

#include "base/common.h"

/* In a pause: sees to it that the next `bytes` of free blocks will be mapped. The first `urgent_bytes` of them are
 * needed by the next pause. */
void background_prepare_memory(size_t bytes, size_t urgent_bytes);
/* After a pause. */
void background_resume(void);
bool background_is_busy(void);

/* Before a thread takes more memory: does a share of the work or waits for it, for a small part of the pause budget. */
void background_assist(void);
