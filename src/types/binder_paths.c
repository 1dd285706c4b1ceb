#include "types/binder_paths.h"

#include "base/any_case.h"
#include "os/files.h"

typedef struct TrustedFile {
    const char *name;
    const char *path;
} TrustedFile;

static Arena storage;
static Map trusted;
static Strings resource_roots;
static Strings app_paths;

static bool file_is_named(const void *file, const void *name)
{
    return any_case_compare(((const TrustedFile *)file)->name, name) == 0;
}

const char *binder_paths_trusted(const char *name)
{
    const TrustedFile *file = map_find(&trusted, assembly_name_hash(name), file_is_named, name);
    return file ? file->path : NULL;
}

static void add_trusted(const char *path)
{
    const char *slash = strrchr(path, '/');
    char *name = arena_string(&storage, slash ? slash + 1 : path);
    char *extension = strrchr(name, '.');
    if (extension)
        *extension = '\0';
    if (binder_paths_trusted(name))
        return;
    TrustedFile *file = ARENA_NEW(&storage, TrustedFile);
    *file = (TrustedFile){name, path};
    map_add(&storage, &trusted, assembly_name_hash(name), file);
}

void binder_paths_start(const BinderPaths *paths)
{
    storage = arena_open();
    Strings files = path_split_list(&storage, paths->trusted_assemblies);
    VECTOR_EACH(path, &files)
        add_trusted(*path);
    resource_roots = path_split_list(&storage, paths->resource_roots);
    app_paths = path_split_list(&storage, paths->app_paths);
}

static const char *probe(Arena *arena, const Strings *folders, const char *relative_path)
{
    VECTOR_EACH(folder, folders) {
        const char *separator = (*folder)[strlen(*folder) - 1] == '/' ? "" : "/";
        const char *path = arena_format(arena, "%s%s%s", *folder, separator, relative_path);
        if (file_exists(path))
            return path;
    }
    return NULL;
}

const char *binder_paths_find(Arena *arena, const AssemblyName *name)
{
    if (strchr(name->name, '/'))
        return NULL;
    if (assembly_name_is_neutral(name)) {
        const char *path = binder_paths_trusted(name->name);
        return path ? path : probe(arena, &app_paths, arena_format(arena, "%s.dll", name->name));
    }
    if (strchr(name->culture, '/'))
        return NULL;
    const char *satellite = arena_format(arena, "%s/%s.dll", name->culture, name->name);
    const char *path = probe(arena, &resource_roots, satellite);
    return path ? path : probe(arena, &app_paths, satellite);
}
