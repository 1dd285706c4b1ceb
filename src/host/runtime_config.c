#include "host/runtime_config.h"

#include "host/json.h"
#include "host/launch.h"

typedef struct ConfigReader {
    Arena *arena;
    const char *path;
    RollForward policy; /* for frameworks that give none */
} ConfigReader;

static bool parse_policy(const char *name, const char *source, RollForward *policy, Error *err)
{
    if (!name || !*name || roll_forward_parse(name, policy))
        return true;
    return error_set(err, ERR_FILE_LOAD,
                     "%s has the unknown roll-forward policy '%s'\n"
                     "  to fix:       use Disable, LatestPatch, Minor, LatestMinor, Major or LatestMajor",
                     source, name);
}

static bool read_policy(const ConfigReader *reader, const json_object *settings, RollForward *policy, Error *err)
{
    /* These two settings predate rollForward. */
    const json_object *reach = json_member(settings, "rollForwardOnNoCandidateFx", json_type_int);
    if (reach) {
        int steps = json_object_get_int(reach);
        policy->range = steps <= 0 ? ROLL_PATCH : steps == 1 ? ROLL_MINOR : ROLL_MAJOR;
    }
    const json_object *patches = json_member(settings, "applyPatches", json_type_boolean);
    if (patches)
        policy->skip_patches = !json_object_get_boolean(patches);
    return parse_policy(json_string_member(reader->arena, settings, "rollForward"), reader->path, policy, err);
}

static bool read_framework(const ConfigReader *reader, const json_object *entry, FrameworkRequests *requests,
                           Error *err)
{
    FrameworkRequest request = {.policy = reader->policy, .source = reader->path};
    request.name = json_string_member(reader->arena, entry, "name");
    const char *version = json_string_member(reader->arena, entry, "version");
    if (!request.name || !version)
        return error_set(err, ERR_FILE_LOAD, "%s has a framework without a name or a version", reader->path);
    if (!framework_version_parse(version, &request.version))
        return error_set(err, ERR_FILE_LOAD, "%s asks for %s '%s', which is not a version such as 10.0.0", reader->path,
                         request.name, version);
    const char *overriding = launch_value(&launch_options.roll_forward, "DOTNET_ROLL_FORWARD");
    const char *overrider = launch_options.roll_forward.count ? "--roll-forward" : "DOTNET_ROLL_FORWARD";
    if (!read_policy(reader, entry, &request.policy, err) || !parse_policy(overriding, overrider, &request.policy, err))
        return false;
    VECTOR_PUSH(reader->arena, requests, request);
    return true;
}

static bool read_frameworks(const ConfigReader *reader, const json_object *list, FrameworkRequests *requests,
                            Error *err)
{
    for (size_t index = 0; index < json_item_count(list); index++) {
        if (!read_framework(reader, json_object_array_get_idx(list, index), requests, err))
            return false;
    }
    return true;
}

/* A value that is not a string is passed on as its JSON text. */
static void read_properties(Arena *arena, const json_object *object, Properties *properties)
{
    for (const JsonMember *member = json_first_member(object); member; member = member->next) {
        const char *name = json_member_name(member);
        const char *value = json_object_get_string(json_member_value(member));
        if (!properties_get(properties, name))
            properties_set(arena, properties, arena_string(arena, name), value ? arena_string(arena, value) : "null");
    }
}

static void read_probing_folders(Arena *arena, const json_object *settings, Strings *folders)
{
    const char *only = json_string_member(arena, settings, "additionalProbingPaths");
    if (only)
        VECTOR_PUSH(arena, folders, only);
    const json_object *list = json_member(settings, "additionalProbingPaths", json_type_array);
    for (size_t index = 0; index < json_item_count(list); index++) {
        const char *folder = json_object_get_string(json_object_array_get_idx(list, index));
        if (folder)
            VECTOR_PUSH(arena, folders, arena_string(arena, folder));
    }
}

static bool read_settings(ConfigReader *reader, const json_object *settings, RuntimeConfig *config, Error *err)
{
    read_properties(reader->arena, json_member(settings, "configProperties", json_type_object), &config->properties);
    read_probing_folders(reader->arena, settings, &config->probing_folders);
    if (!config->target_framework)
        config->target_framework = json_string_member(reader->arena, settings, "tfm");
    const json_object *single = json_member(settings, "framework", json_type_object);
    const json_object *several = json_member(settings, "frameworks", json_type_array);
    const json_object *included = json_member(settings, "includedFrameworks", json_type_array);
    return read_policy(reader, settings, &reader->policy, err) &&
           (!single || read_framework(reader, single, &config->frameworks, err)) &&
           read_frameworks(reader, several, &config->frameworks, err) &&
           read_frameworks(reader, included, &config->included_frameworks, err);
}

bool runtime_config_read(Arena *arena, const char *path, RuntimeConfig *config, Error *err)
{
    json_object *root = json_read(path, err);
    if (!root)
        return false;
    ConfigReader reader = {arena, path, {.range = ROLL_MINOR}};
    bool is_valid = read_settings(&reader, json_member(root, "runtimeOptions", json_type_object), config, err);
    json_object_put(root);
    return is_valid;
}
