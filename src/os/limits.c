#include "os/limits.h"

#include "base/options.h"
#include "os/cgroup.h"
#include "os/files.h"
#include "os/sync.h"

#include <pthread.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define CGROUP_MOUNT "/sys/fs/cgroup"

static struct {
    uint32_t processor_count;
    uint64_t physical_memory;
    Mutex lock; /* for the rest */
    Arena arena;
    CgroupMemory cgroup;
} limits;

/* Empty if the file cannot be read. */
static const char *read_text(Arena *arena, const char *path)
{
    Bytes contents;
    Error ignored;
    return file_read(arena, path, &contents, &ignored) ? (const char *)contents.data : "";
}

static const char *read_memberships(void)
{
    return read_text(&limits.arena, "/proc/self/cgroup");
}

static uint32_t count_processors(const char *memberships)
{
    const char *setting = options_stock_setting("PROCESSOR_COUNT");
    uint64_t count = setting ? strtoull(setting, NULL, 10) : 0;
    if (count >= 1 && count <= UINT16_MAX)
        return (uint32_t)count;
    cpu_set_t allowed;
    bool has_mask = sched_getaffinity(0, sizeof allowed, &allowed) == 0;
    count = (uint64_t)(has_mask ? CPU_COUNT(&allowed) : sysconf(_SC_NPROCESSORS_ONLN));
    uint64_t quota = cgroup_processor_limit(&limits.arena, CGROUP_MOUNT, memberships);
    return (uint32_t)MAX(MIN(count, quota), 1);
}

static void measure(void)
{
    limits.arena = arena_open();
    const char *memberships = read_memberships();
    limits.processor_count = count_processors(memberships);
    limits.physical_memory = (uint64_t)sysconf(_SC_PHYS_PAGES) * (uint64_t)sysconf(_SC_PAGESIZE);
    limits.cgroup = cgroup_memory_limit(&limits.arena, CGROUP_MOUNT, memberships);
}

static void measure_once(void)
{
    static pthread_once_t measured = PTHREAD_ONCE_INIT;
    pthread_once(&measured, measure);
}

uint32_t limits_processor_count(void)
{
    measure_once();
    return limits.processor_count;
}

uint64_t limits_physical_memory(void)
{
    measure_once();
    return limits.physical_memory;
}

uint64_t limits_memory(void)
{
    measure_once();
    mutex_lock(&limits.lock);
    uint64_t bytes = MIN(limits.physical_memory, limits.cgroup.limit);
    mutex_unlock(&limits.lock);
    return bytes;
}

bool limits_memory_is_restricted(void)
{
    return limits_memory() < limits_physical_memory();
}

void limits_refresh_memory(void)
{
    measure_once();
    mutex_lock(&limits.lock);
    arena_close(&limits.arena);
    limits.cgroup = cgroup_memory_limit(&limits.arena, CGROUP_MOUNT, read_memberships());
    mutex_unlock(&limits.lock);
}

static uint64_t machine_memory_in_use(Arena *arena)
{
    static const char label[] = "MemAvailable:";
    const char *line = strstr(read_text(arena, "/proc/meminfo"), label);
    uint64_t available = line ? strtoull(line + strlen(label), NULL, 10) * 1024 : limits.physical_memory;
    return limits.physical_memory - MIN(available, limits.physical_memory);
}

uint64_t limits_memory_in_use(void)
{
    measure_once();
    Arena scratch = arena_open();
    mutex_lock(&limits.lock);
    uint64_t bytes = limits.cgroup.limit < limits.physical_memory ? cgroup_memory_in_use(&scratch, &limits.cgroup)
                                                                  : machine_memory_in_use(&scratch);
    mutex_unlock(&limits.lock);
    arena_close(&scratch);
    return bytes;
}
