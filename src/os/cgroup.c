#include "os/cgroup.h"

#include "os/files.h"

#include <stdlib.h>
#include <string.h>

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
    return *text >= '0' && *text <= '9' ? strtoull(text, NULL, 10) : CGROUP_UNLIMITED;
}

static uint64_t number_after(const char *text, const char *label)
{
    const char *found = strstr(text, label);
    return found ? parse_number(found + strlen(label)) : CGROUP_UNLIMITED;
}

/* Each line of `memberships` is "id:controllers:path". The unified hierarchy lists no controllers. */
static Cgroup find_cgroup(Arena *arena, const char *root, const char *memberships, const char *controller)
{
    Cgroup cgroup = {root, strlen(root), true};
    char *lines = arena_string(arena, memberships);
    for (char *line = strsep(&lines, "\n"); line; line = strsep(&lines, "\n")) {
        strsep(&line, ":");
        char *controllers = strsep(&line, ":");
        if (!line)
            continue;
        const char *path = strcmp(line, "/") == 0 ? "" : line;
        if (!*controllers)
            cgroup.folder = arena_format(arena, "%s%s", root, path);
        for (const char *name = strsep(&controllers, ","); name; name = strsep(&controllers, ",")) {
            if (strcmp(name, controller) != 0)
                continue;
            const char *mount = path_join(arena, root, controller);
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
    if (quota == CGROUP_UNLIMITED)
        return CGROUP_UNLIMITED;
    uint64_t period = cgroup->is_unified ? number_after(text, " ")
                                         : parse_number(read_text(arena, cgroup->folder, "cpu.cfs_period_us"));
    return period == 0 || period == CGROUP_UNLIMITED ? CGROUP_UNLIMITED : (quota + period - 1) / period;
}

uint64_t cgroup_processor_limit(Arena *arena, const char *mount, const char *memberships)
{
    Cgroup cgroup = find_cgroup(arena, mount, memberships, "cpu");
    uint64_t limit = CGROUP_UNLIMITED;
    do {
        uint64_t quota = processor_quota(arena, &cgroup);
        limit = MIN(limit, quota);
    } while (move_to_parent(arena, &cgroup));
    return limit;
}

static const MemoryFiles *files_of(const CgroupMemory *memory)
{
    return memory->is_unified ? &unified_files : &legacy_files;
}

CgroupMemory cgroup_memory_limit(Arena *arena, const char *mount, const char *memberships)
{
    Cgroup cgroup = find_cgroup(arena, mount, memberships, "memory");
    CgroupMemory memory = {.limit = CGROUP_UNLIMITED, .is_unified = cgroup.is_unified};
    do {
        uint64_t limit = parse_number(read_text(arena, cgroup.folder, files_of(&memory)->limit));
        if (limit < memory.limit) {
            memory.limit = limit;
            memory.folder = cgroup.folder;
        }
    } while (move_to_parent(arena, &cgroup));
    return memory;
}

uint64_t cgroup_memory_in_use(Arena *arena, const CgroupMemory *memory)
{
    const MemoryFiles *files = files_of(memory);
    uint64_t usage = parse_number(read_text(arena, memory->folder, files->usage));
    uint64_t reclaimable = number_after(read_text(arena, memory->folder, "memory.stat"), files->reclaimable);
    if (usage == CGROUP_UNLIMITED)
        return 0;
    return reclaimable <= usage ? usage - reclaimable : usage;
}
