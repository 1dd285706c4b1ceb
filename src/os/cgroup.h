/* os/cgroup.h: the limits that control groups of version 1 or 2 put on a process. A file that is missing or makes no
 * sense sets no limit. Threads: any. */
#pragma once

#include "base/arena.h"

#define CGROUP_UNLIMITED UINT64_MAX

typedef struct CgroupMemory {
    uint64_t limit;     /* in bytes */
    const char *folder; /* of the group that sets it; null if none does */
    bool is_unified;
} CgroupMemory;

/* `mount` is where the groups are mounted, and `memberships` is the text of /proc/self/cgroup. The tightest limit of
 * the process's group and its ancestors applies. A quota is rounded up to whole processors. */
uint64_t cgroup_processor_limit(Arena *arena, const char *mount, const char *memberships);
CgroupMemory cgroup_memory_limit(Arena *arena, const char *mount, const char *memberships);

/* Leaves out the file cache that the kernel would give up first. */
uint64_t cgroup_memory_in_use(Arena *arena, const CgroupMemory *memory);
