/* corelib/gc_settings.h: the collector's settings that a program can change while it runs. */
#pragma once

#include "base/common.h"

/* Takes the configured limit of the heap, in bytes or as a percentage of memory, and returns it in bytes. Zero means
 * none. Call it before managed code runs. */
size_t gc_settings_start(uint64_t limit, uint64_t limit_percentage, bool is_concurrent);
