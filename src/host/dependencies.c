#include "host/dependencies.h"

#include "host/json.h"

#include <stdlib.h>
#include <string.h>

static const char *const section_names[ASSET_KIND_COUNT] = {
    [ASSET_ASSEMBLY] = "runtime",
    [ASSET_NATIVE] = "native",
    [ASSET_RESOURCE] = "resources",
};

/* Closest first. */
static const char *const runtime_identifiers[] = {(RUNTIME_IDENTIFIER), "linux", ("unix-" ARCHITECTURE), "unix", "any"};

typedef struct Library {
    Arena *arena;
    Assets *assets;
    const json_object *contents;
    const char *package_folder;
} Library;

static uint64_t read_version(const json_object *details, const char *name)
{
    const char *text = json_object_get_string(json_member(details, name, json_type_string));
    uint64_t version = 0;
    for (int shift = 48; text && shift >= 0; shift -= 16) {
        char *end;
        version |= (uint64_t)(strtoul(text, &end, 10) & UINT16_MAX) << shift;
        text = *end == '.' ? end + 1 : NULL;
    }
    return version;
}

static bool member_equals(const json_object *object, const char *name, const char *expected)
{
    json_object *value = json_member(object, name, json_type_string);
    return value && strcmp(json_object_get_string(value), expected) == 0;
}

/* Publishing flattens a package's folders, all but the culture of a resource and those of platform assets. */
static const char *published_path(Arena *arena, AssetKind kind, const char *path)
{
    const char *name = path_file_name(path);
    if (kind == ASSET_RESOURCE)
        return path_join(arena, path_file_name(path_folder(arena, path)), name);
    return name;
}

static void add_asset(const Library *library, AssetKind kind, const JsonMember *member, bool is_for_platform)
{
    Arena *arena = library->arena;
    const char *path = arena_string(arena, json_member_name(member));
    if (strcmp(path_file_name(path), "_._") == 0) /* NuGet's mark for an empty folder */
        return;
    const json_object *details = json_member_value(member);
    Asset asset = {
        .kind = kind,
        .local_path = json_string_member(arena, details, "localPath"),
        .package_path = path_join(arena, library->package_folder, path),
        .assembly_version = read_version(details, "assemblyVersion"),
        .file_version = read_version(details, "fileVersion"),
    };
    if (!asset.local_path)
        asset.local_path = is_for_platform ? path : published_path(arena, kind, path);
    VECTOR_PUSH(arena, library->assets, asset);
}

static bool add_platform_assets(const Library *library, AssetKind kind, const char *runtime_identifier)
{
    bool found = false;
    const json_object *section = json_member(library->contents, "runtimeTargets", json_type_object);
    for (const JsonMember *member = json_first_member(section); member; member = member->next) {
        const json_object *details = json_member_value(member);
        if (member_equals(details, "rid", runtime_identifier) &&
            member_equals(details, "assetType", section_names[kind])) {
            add_asset(library, kind, member, true);
            found = true;
        }
    }
    return found;
}

static void add_assets(const Library *library, AssetKind kind)
{
    for (size_t index = 0; index < COUNT_OF(runtime_identifiers); index++) {
        if (add_platform_assets(library, kind, runtime_identifiers[index]))
            return;
    }
    const json_object *section = json_member(library->contents, section_names[kind], json_type_object);
    for (const JsonMember *member = json_first_member(section); member; member = member->next)
        add_asset(library, kind, member, false);
}

static const json_object *find_target(Arena *arena, const json_object *root)
{
    const char *name = json_string_member(arena, json_member(root, "runtimeTarget", json_type_object), "name");
    if (!name)
        name = json_string_member(arena, root, "runtimeTarget");
    return name ? json_member(json_member(root, "targets", json_type_object), name, json_type_object) : NULL;
}

bool dependencies_read(Arena *arena, const char *path, Assets *assets, Error *err)
{
    json_object *root = json_read(path, err);
    if (!root)
        return false;
    const json_object *target = find_target(arena, root);
    bool has_target = target != NULL;
    const json_object *descriptions = json_member(root, "libraries", json_type_object);
    for (const JsonMember *member = json_first_member(target); member; member = member->next) {
        const char *name = json_member_name(member);
        const char *folder = json_string_member(arena, json_member(descriptions, name, json_type_object), "path");
        Library library = {arena, assets, json_member_value(member), folder ? folder : name};
        for (AssetKind kind = 0; kind < ASSET_KIND_COUNT; kind++)
            add_assets(&library, kind);
    }
    json_object_put(root);
    return has_target || error_set(err, ERR_FILE_LOAD, "%s has no entry in 'targets' for its 'runtimeTarget'", path);
}
