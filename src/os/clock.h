/* os/clock.h: time that never runs backwards, counted from an arbitrary moment. Threads: any. */
#pragma once

#include "base/common.h"

enum { NANOSECONDS_PER_MILLISECOND = 1000000, NANOSECONDS_PER_SECOND = 1000000000 };

uint64_t clock_nanoseconds(void);
/* The processor time that the calling thread has used. A system call. */
uint64_t clock_thread_nanoseconds(void);
