#include "host/components.h"

#include "base/text.h"
#include "host/search_paths.h"
#include "interop/pinvoke.h"

/* The stock host's codes, which CoreLib shows in its message. */
#define STATUS_BAD_MANIFEST 0x8000808Bu
#define STATUS_BAD_ARGUMENT 0x80008092u

typedef void (*ErrorWriter)(const char *message);
typedef void (*ResultWriter)(const char *assemblies, const char *native_folders, const char *resource_folders);

static Strings package_folders;
static _Thread_local ErrorWriter error_writer;

static ErrorWriter set_error_writer(ErrorWriter writer)
{
    ErrorWriter former = error_writer;
    error_writer = writer;
    return former;
}

static uint32_t fail(uint32_t status, const char *message)
{
    if (error_writer)
        error_writer(message);
    return status;
}

static uint32_t resolve_in(Arena *arena, const char *given_path, ResultWriter write_result)
{
    const char *path = path_resolve(arena, given_path);
    if (!path)
        return fail(STATUS_BAD_ARGUMENT, arena_format(arena, "Failed to locate managed application [%s]", given_path));
    const char *manifest = arena_format(arena, "%s.deps.json", path_without_extension(arena, path));
    SearchPaths paths = {.arena = arena, .probing_folders = package_folders};
    Error err;
    error_clear(&err);
    if (!search_paths_add_component(&paths, path, manifest, &err))
        return fail(STATUS_BAD_MANIFEST, err.message);
    Strings assemblies = search_paths_assemblies(&paths);
    write_result(search_paths_join(arena, &assemblies, ":", ""),
                 search_paths_join(arena, &paths.native_folders, "", "/:"),
                 search_paths_join(arena, &paths.resource_folders, "", "/:"));
    return 0;
}

static uint32_t resolve_component(const char *path, ResultWriter write_result)
{
    Arena scratch = arena_open();
    uint32_t status = resolve_in(&scratch, path, write_result);
    arena_close(&scratch);
    return status;
}

void components_start(const Application *application)
{
    static const HostImport imports[] = {
#define HOST_IMPORT(name, function) {name, (const void *)(function)},
#include "host/components.def"
#undef HOST_IMPORT
    };
    package_folders = application->package_folders;
    pinvoke_set_host_imports(imports, COUNT_OF(imports));
}
