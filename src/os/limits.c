#include "os/limits.h"

#include "base/options.h"
#include "os/files.h"

#include <pthread.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define CGROUP_MOUNT "/sys/fs/cgroup"
#define UNLIMITED UINT64_MAX

/* The files of one version of cgroups. */
typedef struct MemoryFiles {
    const char *limit;
    const char *usage;
    const char *reclaimable; /* a line of memory.stat */
} MemoryFiles;

static const MemoryFiles unified_files = {"memory.max", "memory.current", "\ninactive_file "};
static const MemoryFiles legacy_files = {"memory.limit_in_bytes", "memory.usage_in_bytes", "\ntotal_inactive_file "};

typedef struct Cgroup {
    const char *folder;
    size_t mount_length;
    bool is_unified;
} Cgroup;

static struct {
    Arena arena;
    uint32_t processor_count;
    uint64_t memory;
    const char *memory_folder; /* of the cgroup that sets the limit; null if none does */
    const MemoryFiles *memory_files;
} limits;

/* Empty if the file cannot be read. */
static const char *read_text(Arena *arena, const char *folder, const char *name)
{
    Bytes contents;
    Error ignored;
    return file_read(arena, path_join(arena, folder, name), &contents, &ignored) ? (const char *)contents.data : "";
}

/* Both "max" and "-1" mean that there is no limit. */
static uint64_t parse_number(const char *text)
{
    text += strspn(text, " \t");
    return *text >= '0' && *text <= '9' ? strtoull(text, NULL, 10) : UNLIMITED;
}

static uint64_t number_after(const char *text, const char *label)
{
    const char *found = strstr(text, label);
    return found ? parse_number(found + strlen(label)) : UNLIMITED;
}

/* Each line of `memberships` is "id:controllers:path". The unified hierarchy lists no controllers. */
static Cgroup find_cgroup(Arena *arena, const char *memberships, const char *controller)
{
    Cgroup cgroup = {CGROUP_MOUNT, strlen(CGROUP_MOUNT), true};
    char *lines = arena_string(arena, memberships);
    for (char *line = strsep(&lines, "\n"); line; line = strsep(&lines, "\n")) {
        strsep(&line, ":");
        char *controllers = strsep(&line, ":");
        if (!line)
            continue;
        const char *path = strcmp(line, "/") == 0 ? "" : line;
        if (!*controllers)
            cgroup.folder = arena_format(arena, CGROUP_MOUNT "%s", path);
        for (const char *name = strsep(&controllers, ","); name; name = strsep(&controllers, ",")) {
            if (strcmp(name, controller) != 0)
                continue;
            const char *mount = path_join(arena, CGROUP_MOUNT, controller);
            return (Cgroup){arena_format(arena, "%s%s", mount, path), strlen(mount), false};
        }
    }
    return cgroup;
}

/* An ancestor's limit binds too. And in a container, only the mount point itself may exist. */
static bool move_to_parent(Arena *arena, Cgroup *cgroup)
{
    cgroup->folder = path_folder(arena, cgroup->folder);
    return strlen(cgroup->folder) >= cgroup->mount_length;
}

static uint64_t processor_quota(Arena *arena, const Cgroup *cgroup)
{
    const char *text = read_text(arena, cgroup->folder, cgroup->is_unified ? "cpu.max" : "cpu.cfs_quota_us");
    uint64_t quota = parse_number(text);
    if (quota == UNLIMITED)
        return UNLIMITED;
    uint64_t period = cgroup->is_unified ? number_after(text, " ")
                                         : parse_number(read_text(arena, cgroup->folder, "cpu.cfs_period_us"));
    return period == 0 || period == UNLIMITED ? UNLIMITED : (quota + period - 1) / period;
}

static uint32_t count_processors(Arena *arena, Cgroup cgroup)
{
    const char *setting = options_stock_setting("PROCESSOR_COUNT");
    uint64_t count = setting ? parse_number(setting) : 0;
    if (count >= 1 && count <= UINT16_MAX)
        return (uint32_t)count;
    cpu_set_t allowed;
    bool has_mask = sched_getaffinity(0, sizeof allowed, &allowed) == 0;
    count = (uint64_t)(has_mask ? CPU_COUNT(&allowed) : sysconf(_SC_NPROCESSORS_ONLN));
    do {
        uint64_t quota = processor_quota(arena, &cgroup);
        count = MIN(count, quota);
    } while (move_to_parent(arena, &cgroup));
    return (uint32_t)MAX(count, 1);
}

static void find_memory_limit(Arena *arena, Cgroup cgroup)
{
    limits.memory = (uint64_t)sysconf(_SC_PHYS_PAGES) * (uint64_t)sysconf(_SC_PAGESIZE);
    limits.memory_files = cgroup.is_unified ? &unified_files : &legacy_files;
    do {
        uint64_t limit = parse_number(read_text(arena, cgroup.folder, limits.memory_files->limit));
        if (limit < limits.memory) {
            limits.memory = limit;
            limits.memory_folder = cgroup.folder;
        }
    } while (move_to_parent(arena, &cgroup));
}

static void measure(void)
{
    Arena *arena = &limits.arena;
    *arena = arena_open();
    const char *memberships = read_text(arena, "/proc/self", "cgroup");
    limits.processor_count = count_processors(arena, find_cgroup(arena, memberships, "cpu"));
    find_memory_limit(arena, find_cgroup(arena, memberships, "memory"));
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

uint64_t limits_memory(void)
{
    measure_once();
    return limits.memory;
}

bool limits_memory_is_restricted(void)
{
    measure_once();
    return limits.memory_folder != NULL;
}

static uint64_t cgroup_memory_in_use(Arena *arena)
{
    const MemoryFiles *files = limits.memory_files;
    uint64_t usage = parse_number(read_text(arena, limits.memory_folder, files->usage));
    uint64_t reclaimable = number_after(read_text(arena, limits.memory_folder, "memory.stat"), files->reclaimable);
    if (usage == UNLIMITED)
        return 0;
    return reclaimable <= usage ? usage - reclaimable : usage;
}

static uint64_t machine_memory_in_use(Arena *arena)
{
    uint64_t kilobytes = number_after(read_text(arena, "/proc", "meminfo"), "MemAvailable:");
    return kilobytes <= limits.memory / 1024 ? limits.memory - kilobytes * 1024 : 0;
}

uint64_t limits_memory_in_use(void)
{
    Arena scratch = arena_open();
    uint64_t bytes = limits_memory_is_restricted() ? cgroup_memory_in_use(&scratch) : machine_memory_in_use(&scratch);
    arena_close(&scratch);
    return bytes;
}
