#include "host/probing.h"

#include "host/dependencies.h"
#include "host/launch.h"

#include <stdlib.h>
#include <string.h>

#define PLATFORM_PLACEHOLDER "|arch|/|tfm|"

/* `list` is null, or paths joined by ':'. */
static void add_existing(Arena *arena, Strings *paths, const char *path)
{
    const char *resolved = path_resolve(arena, path);
    if (resolved)
        VECTOR_PUSH(arena, paths, resolved);
}

static void add_folder(Arena *arena, Strings *folders, const char *folder, const RuntimeConfig *config)
{
    const char *placeholder = strstr(folder, PLATFORM_PLACEHOLDER);
    if (placeholder && config->target_framework)
        folder = arena_format(arena, "%.*s" ARCHITECTURE "/%s%s", (int)(placeholder - folder), folder,
                              config->target_framework, placeholder + strlen(PLATFORM_PLACEHOLDER));
    add_existing(arena, folders, folder);
}

Strings probing_folders(Arena *arena, const RuntimeConfig *config)
{
    Strings folders = {0};
    VECTOR_EACH(folder, &launch_options.probing_folders)
        add_folder(arena, &folders, *folder, config);
    VECTOR_EACH(folder, &config->probing_folders)
        add_folder(arena, &folders, *folder, config);
    return folders;
}

Strings probing_stores(Arena *arena, const RuntimeConfig *config, const char *install)
{
    Strings stores = path_split_list(arena, getenv("DOTNET_SHARED_STORE"));
    if (install)
        VECTOR_PUSH(arena, &stores, path_join(arena, install, "store"));
    Strings folders = {0};
    VECTOR_EACH(store, &stores)
        add_folder(arena, &folders, path_join(arena, *store, PLATFORM_PLACEHOLDER), config);
    return folders;
}

/* Of the versions in `folder`, the latest patch that is not newer than the one running. Its text is null if none. */
static FrameworkVersion applicable_version(Arena *arena, const char *folder, const FrameworkVersion *running)
{
    FrameworkVersion best = {0};
    Strings names = folder_list(arena, folder);
    VECTOR_EACH(name, &names) {
        FrameworkVersion version;
        if (!framework_version_parse(*name, &version) || version.major != running->major ||
            version.minor != running->minor || framework_version_compare(&version, running) > 0)
            continue;
        if (!best.text || framework_version_compare(&version, &best) > 0)
            best = version;
    }
    return best;
}

/* `root` is laid out as an install is. */
static void add_manifests_for(Arena *arena, Strings *manifests, const char *root, const Framework *framework)
{
    const char *versions = arena_format(arena, "%s/shared/%s", root, framework->request.name);
    FrameworkVersion version = applicable_version(arena, versions, &framework->version);
    if (!version.text)
        return;
    const char *folder = path_join(arena, versions, version.text);
    Strings names = folder_list(arena, folder);
    VECTOR_EACH(name, &names) {
        if (text_ends_with(*name, ".deps.json"))
            add_existing(arena, manifests, path_join(arena, folder, *name));
    }
}

Strings probing_additional_manifests(Arena *arena, const Frameworks *frameworks)
{
    Strings manifests = {0};
    Strings paths =
        path_split_list(arena, launch_value(&launch_options.additional_manifests, "DOTNET_ADDITIONAL_DEPS"));
    VECTOR_EACH(path, &paths) {
        if (text_ends_with(*path, ".deps.json")) {
            add_existing(arena, &manifests, *path);
            continue;
        }
        VECTOR_EACH(framework, frameworks)
            add_manifests_for(arena, &manifests, *path, framework);
    }
    return manifests;
}
