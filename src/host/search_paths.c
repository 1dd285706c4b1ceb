#include "host/search_paths.h"

#include "base/text.h"

#include <ctype.h>
#include <string.h>

/* The application or one framework. */
typedef struct Layer {
    const char *folder;
    const char *unread_manifest;
    Assets assets;
} Layer;

typedef struct TrustedAssembly {
    const char *name; /* in lower case */
    const char *path;
    Layer *layer;
} TrustedAssembly;

static Layer *new_layer(Arena *arena, const char *folder, const char *manifest)
{
    Layer *layer = ARENA_NEW(arena, Layer);
    *layer = (Layer){.folder = folder, .unread_manifest = manifest};
    return layer;
}

static bool read_manifest(Arena *arena, Layer *layer, Error *err)
{
    const char *manifest = layer->unread_manifest;
    layer->unread_manifest = NULL;
    return !manifest || dependencies_read(arena, manifest, &layer->assets, err);
}

/* Has zero versions if the layer's manifest does not list the assembly. */
static Asset listed_asset(const TrustedAssembly *assembly)
{
    VECTOR_EACH(asset, &assembly->layer->assets) {
        if (strcmp(path_file_name(asset->local_path), path_file_name(assembly->path)) == 0)
            return *asset;
    }
    return (Asset){0};
}

static bool settle_clash(Arena *arena, TrustedAssembly *holder, const TrustedAssembly *rival, Error *err)
{
    if (holder->layer == rival->layer)
        return true;
    if (!read_manifest(arena, holder->layer, err) || !read_manifest(arena, rival->layer, err))
        return false;
    Asset held = listed_asset(holder);
    Asset offered = listed_asset(rival);
    if (offered.assembly_version > held.assembly_version ||
        (offered.assembly_version == held.assembly_version && offered.file_version >= held.file_version))
        *holder = *rival;
    return true;
}

static bool has_name(const void *assembly, const void *name)
{
    return strcmp(((const TrustedAssembly *)assembly)->name, name) == 0;
}

static bool add_assembly(SearchPaths *paths, Layer *layer, const char *path, Error *err)
{
    char *name = path_without_extension(paths->arena, path_file_name(path));
    for (char *letter = name; *letter; letter++)
        *letter = (char)tolower((unsigned char)*letter);
    TrustedAssembly *assembly = ARENA_NEW(paths->arena, TrustedAssembly);
    *assembly = (TrustedAssembly){name, path, layer};
    uint64_t hash = hash_string(name);
    TrustedAssembly *holder = map_find(&paths->assemblies_by_name, hash, has_name, name);
    if (holder)
        return settle_clash(paths->arena, holder, assembly, err);
    map_add(paths->arena, &paths->assemblies_by_name, hash, assembly);
    VECTOR_PUSH(paths->arena, &paths->assemblies, assembly);
    return true;
}

static void add_folder_once(Arena *arena, Strings *folders, const char *folder)
{
    VECTOR_EACH(known, folders) {
        if (strcmp(*known, folder) == 0)
            return;
    }
    VECTOR_PUSH(arena, folders, folder);
}

static bool add_whole_folder(SearchPaths *paths, Layer *layer, Error *err)
{
    add_folder_once(paths->arena, &paths->native_folders, layer->folder);
    Strings names = folder_list(paths->arena, layer->folder);
    VECTOR_EACH(name, &names) {
        bool is_assembly = text_ends_with(*name, ".dll") || text_ends_with(*name, ".exe");
        if (is_assembly && !add_assembly(paths, layer, path_join(paths->arena, layer->folder, *name), err))
            return false;
    }
    return true;
}

static const char *locate(const SearchPaths *paths, const Layer *layer, const Asset *asset)
{
    const char *local = path_join(paths->arena, layer->folder, asset->local_path);
    if (paths->probing_folders.count == 0 || file_exists(local))
        return local;
    VECTOR_EACH(folder, &paths->probing_folders) {
        const char *in_package = path_join(paths->arena, *folder, asset->package_path);
        if (file_exists(in_package))
            return in_package;
    }
    return local;
}

static bool add_asset(SearchPaths *paths, Layer *layer, const Asset *asset, Error *err)
{
    const char *path = locate(paths, layer, asset);
    if (asset->kind == ASSET_ASSEMBLY)
        return add_assembly(paths, layer, path, err);
    const char *folder = path_folder(paths->arena, path);
    if (asset->kind == ASSET_NATIVE)
        add_folder_once(paths->arena, &paths->native_folders, folder);
    else
        add_folder_once(paths->arena, &paths->resource_folders, path_folder(paths->arena, folder));
    return true;
}

bool search_paths_add_application(SearchPaths *paths, const char *folder, const char *manifest, Error *err)
{
    if (!file_exists(manifest)) {
        add_folder_once(paths->arena, &paths->resource_folders, folder);
        return add_whole_folder(paths, new_layer(paths->arena, folder, NULL), err);
    }
    Layer *layer = new_layer(paths->arena, folder, manifest);
    if (!read_manifest(paths->arena, layer, err))
        return false;
    VECTOR_EACH(asset, &layer->assets) {
        if (!add_asset(paths, layer, asset, err))
            return false;
    }
    return true;
}

bool search_paths_add_component(SearchPaths *paths, const char *path, const char *manifest, Error *err)
{
    const char *folder = path_folder(paths->arena, path);
    return add_assembly(paths, new_layer(paths->arena, folder, NULL), path, err) &&
           search_paths_add_application(paths, folder, manifest, err);
}

bool search_paths_add_framework(SearchPaths *paths, const char *folder, const char *manifest, Error *err)
{
    return add_whole_folder(paths, new_layer(paths->arena, folder, manifest), err);
}

Strings search_paths_assemblies(const SearchPaths *paths)
{
    Strings files = {0};
    VECTOR_EACH(assembly, &paths->assemblies)
        VECTOR_PUSH(paths->arena, &files, (*assembly)->path);
    return files;
}

const char *search_paths_join(Arena *arena, const Strings *items, const char *separator, const char *terminator)
{
    Text text = {.arena = arena};
    VECTOR_EACH(item, items) {
        text_add(&text, item == items->items ? "" : separator);
        text_add(&text, *item);
        text_add(&text, terminator);
    }
    return text_string(&text);
}
