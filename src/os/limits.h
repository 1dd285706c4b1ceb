/* os/limits.h: how much of the machine this process may use, by its affinity mask and its cgroup (version 1 or 2).
 * Each answer but the memory in use is remembered. Threads: any. */
#pragma once

#include "base/common.h"

/* At least 1. DOTNET_PROCESSOR_COUNT overrides it. */
uint32_t limits_processor_count(void);

uint64_t limits_physical_memory(void);

/* In bytes: physical memory, or the cgroup's limit if that is lower. */
uint64_t limits_memory(void);
bool limits_memory_is_restricted(void);
/* Reads the cgroup's limit again. */
void limits_refresh_memory(void);

/* How much of limits_memory is taken now, by any process. Reads a file. */
uint64_t limits_memory_in_use(void);
