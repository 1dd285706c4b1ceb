#include "host/private_root.h"

#include "base/map.h"
#include "base/text.h"
#include "host/install.h"
#include "os/writing.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define FORWARDER_FILE "libclaret-forward.so"
#define INSTALL_LINK ".claret-install"
#define FRAMEWORK_VERSIONS "shared/" BASE_FRAMEWORK

typedef enum Treatment { LINK, COPY, DESCEND, REPLACE } Treatment;

/* For paths in the install; the first match counts, and the rest are linked. */
static const struct {
    const char *pattern;
    Treatment treatment;
} treatments[] = {
    {"dotnet", COPY},
    {"host/fxr/*/libhostfxr.so", COPY},
    {"host/fxr/*/*", LINK},
    {"host/fxr*", DESCEND},
    {"host", DESCEND},
    {FRAMEWORK_VERSIONS "/*/libcoreclr.so", REPLACE},
    {FRAMEWORK_VERSIONS "/*/*", LINK},
    {FRAMEWORK_VERSIONS "*", DESCEND},
    {"shared", DESCEND},
};

typedef struct Entry {
    const char *path; /* in the root */
    const char *source;
    Treatment treatment;
} Entry;

typedef struct Plan {
    Arena *arena;
    const char *install;
    const char *library;
    const char *forwarder;
    VECTOR(Entry) entries;
    uint64_t hash;
} Plan;

static Treatment treatment_of(const char *path)
{
    for (size_t index = 0; index < COUNT_OF(treatments); index++) {
        if (text_matches(treatments[index].pattern, path))
            return treatments[index].treatment;
    }
    return LINK;
}

static void add_entry(Plan *plan, const char *path, const char *source, Treatment treatment)
{
    VECTOR_PUSH(plan->arena, &plan->entries, (Entry){path, source, treatment});
    plan->hash = hash_combine(hash_combine(plan->hash, hash_string(path)), hash_string(source));
    Bytes contents;
    Error ignored; /* copying will report it */
    if (treatment == COPY && file_map(source, &contents, &ignored)) {
        plan->hash = hash_combine(plan->hash, hash_bytes(contents.data, contents.size));
        file_unmap(contents);
    }
}

/* The host looks for CoreLib where libcoreclr.so really lies, so that must be in this folder. */
static void add_runtime(Plan *plan, const char *path)
{
    const char *folder = path_folder(plan->arena, path);
    add_entry(plan, path, FORWARDER_FILE, LINK);
    add_entry(plan, path_join(plan->arena, folder, FORWARDER_FILE), plan->forwarder, COPY);
    add_entry(plan, path_join(plan->arena, folder, LIBRARY_FILE), plan->library, LINK);
}

static void add_folder(Plan *plan, const char *folder)
{
    Strings names = folder_list(plan->arena, path_join(plan->arena, plan->install, folder));
    VECTOR_EACH(name, &names) {
        const char *path = *folder ? path_join(plan->arena, folder, *name) : *name;
        const char *source = path_join(plan->arena, plan->install, path);
        Treatment treatment = treatment_of(path);
        if (treatment == REPLACE)
            add_runtime(plan, path);
        else
            add_entry(plan, path, source, treatment);
        if (treatment == DESCEND)
            add_folder(plan, path);
    }
}

static bool make_entry(Arena *arena, const char *root, const Entry *entry, Error *err)
{
    const char *path = path_join(arena, root, entry->path);
    if (entry->treatment == DESCEND)
        return folder_make(path, err);
    if (entry->treatment == LINK)
        return symlink(entry->source, path) == 0 ||
               error_set(err, ERR_FILE_LOAD, "cannot make %s: %s", path, strerror(errno));
    Bytes contents;
    return file_read(arena, entry->source, &contents, err) && file_write(path, contents, S_IRWXU, err);
}

static bool carry_out(const Plan *plan, const char *root, Error *err)
{
    const char *draft = arena_format(plan->arena, "%s.%d.part", root, getpid());
    bool is_made = folder_make(draft, err);
    for (uint32_t index = 0; is_made && index < plan->entries.count; index++)
        is_made = make_entry(plan->arena, draft, &plan->entries.items[index], err);
    /* Another process may have been first, with a root that is as good. */
    if (is_made && rename(draft, root) != 0 && !folder_exists(root))
        is_made = error_set(err, ERR_FILE_LOAD, "cannot make %s: %s", root, strerror(errno));
    folder_remove(draft);
    return is_made;
}

const char *private_root_make(Arena *arena, const char *install, const char *library, const char *forwarder, Error *err)
{
    const char *roots = user_cache_folder(arena, "roots");
    if (!roots) {
        error_set(err, ERR_FILE_LOAD, "neither XDG_CACHE_HOME nor HOME says where to keep a private .NET root");
        return NULL;
    }
    const char *original = path_resolve(arena, path_join(arena, install, INSTALL_LINK)); /* under another exec */
    Plan plan = {.arena = arena, .install = original ? original : install, .library = library, .forwarder = forwarder};
    add_entry(&plan, INSTALL_LINK, plan.install, LINK);
    add_folder(&plan, "");
    const char *root = arena_format(arena, "%s/%016" PRIx64, roots, plan.hash);
    return folder_exists(root) || carry_out(&plan, root, err) ? root : NULL;
}
