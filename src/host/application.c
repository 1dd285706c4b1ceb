#include "host/application.h"

#include "base/text.h"
#include "host/install.h"
#include "host/search_paths.h"

#include <stdlib.h>
#include <string.h>

#define CORELIB_FILE "System.Private.CoreLib.dll"

static const char *companion_file(Arena *arena, const Application *application, const char *suffix)
{
    return arena_format(arena, "%s%s", path_without_extension(arena, application->path), suffix);
}

static bool read_configuration(Arena *arena, const Application *application, RuntimeConfig *config, Error *err)
{
    static const char *const suffixes[] = {".runtimeconfig.json", ".runtimeconfig.dev.json"};
    for (size_t index = 0; index < COUNT_OF(suffixes); index++) {
        const char *path = companion_file(arena, application, suffixes[index]);
        if (file_exists(path) && !runtime_config_read(arena, path, config, err))
            return false;
    }
    return true;
}

static bool check_self_contained(Arena *arena, const Application *application, const RuntimeConfig *config, Error *err)
{
    if (!file_exists(path_join(arena, application->folder, CORELIB_FILE))) {
        const char *path = companion_file(arena, application, ".runtimeconfig.json");
        return error_set(
            err, ERR_FILE_NOT_FOUND,
            "%s %s, and there is no " CORELIB_FILE " beside it\n"
            "  to fix:       copy all of the build's output, and run the application rather than a library",
            path, file_exists(path) ? "names no framework" : "is missing");
    }
    VECTOR_EACH(included, &config->included_frameworks) {
        if (!install_supports(included->name, &included->version))
            return error_set(err, ERR_NOT_SUPPORTED,
                             "it carries %s %s, and claret runs only on version %d\n"
                             "  to fix:       publish the application for net%d.0",
                             included->name, included->version.text, SUPPORTED_MAJOR_VERSION, SUPPORTED_MAJOR_VERSION);
    }
    return true;
}

static bool find_runtime(Arena *arena, Application *application, RuntimeConfig *config, Error *err)
{
    if (config->frameworks.count == 0) {
        application->runtime_folder = application->folder;
        return check_self_contained(arena, application, config, err);
    }
    Frameworks *frameworks = &application->frameworks;
    const char *install = install_find(arena, err);
    if (!install || !frameworks_resolve(arena, install, config, frameworks, err))
        return false;
    application->runtime_folder = frameworks->items[frameworks->count - 1].folder;
    return true;
}

/* The application's deps.json, whether or not it exists, then each framework's. */
static Strings list_manifests(Arena *arena, const Application *application)
{
    Strings manifests = {0};
    VECTOR_PUSH(arena, &manifests, companion_file(arena, application, ".deps.json"));
    VECTOR_EACH(framework, &application->frameworks)
        VECTOR_PUSH(arena, &manifests,
                    arena_format(arena, "%s/%s.deps.json", framework->folder, framework->request.name));
    return manifests;
}

static Strings existing_folders(Arena *arena, const Strings *folders)
{
    Strings existing = {0};
    VECTOR_EACH(folder, folders) {
        const char *resolved = path_resolve(arena, *folder);
        if (resolved)
            VECTOR_PUSH(arena, &existing, resolved);
    }
    return existing;
}

static bool find_assets(SearchPaths *paths, Application *application, const Strings *manifests, Error *err)
{
    if (!search_paths_add_application(paths, application->folder, manifests->items[0], err))
        return false;
    for (uint32_t index = 0; index < application->frameworks.count; index++) {
        const char *folder = application->frameworks.items[index].folder;
        if (!search_paths_add_framework(paths, folder, manifests->items[index + 1], err))
            return false;
    }
    application->trusted_assemblies = search_paths_assemblies(paths);
    application->native_folders = paths->native_folders;
    application->resource_folders = paths->resource_folders;
    return true;
}

static const char *join(Arena *arena, const Strings *items, const char *separator, const char *terminator)
{
    Text text = {.arena = arena};
    VECTOR_EACH(item, items) {
        text_add(&text, item == items->items ? "" : separator);
        text_add(&text, *item);
        text_add(&text, terminator);
    }
    return text_string(&text);
}

static void set_path_properties(Arena *arena, Application *application, const Strings *manifests,
                                const Strings *probing_folders)
{
    const Property settings[] = {
        {"TRUSTED_PLATFORM_ASSEMBLIES", join(arena, &application->trusted_assemblies, ":", "")},
        {"NATIVE_DLL_SEARCH_DIRECTORIES", join(arena, &application->native_folders, "", "/:")},
        {"PLATFORM_RESOURCE_ROOTS", join(arena, &application->resource_folders, "", "/:")},
        {"APP_CONTEXT_BASE_DIRECTORY", path_join(arena, application->folder, "")},
        {"APP_CONTEXT_DEPS_FILES", join(arena, manifests, ";", "")},
        {"FX_DEPS_FILE", manifests->count > 1 ? manifests->items[manifests->count - 1] : ""},
        {"PROBING_DIRECTORIES", join(arena, probing_folders, "", ":")},
        {"RUNTIME_IDENTIFIER", RUNTIME_IDENTIFIER},
    };
    for (size_t index = 0; index < COUNT_OF(settings); index++)
        properties_set(arena, &application->properties, settings[index].name, settings[index].value);
}

/* Hooks from the environment run before those from the configuration. */
static void add_startup_hooks(Arena *arena, Properties *properties)
{
    const char *hooks = getenv("DOTNET_STARTUP_HOOKS");
    if (!hooks || !*hooks)
        return;
    const char *configured = properties_get(properties, "STARTUP_HOOKS");
    properties_set(arena, properties, "STARTUP_HOOKS",
                   configured ? arena_format(arena, "%s:%s", hooks, configured) : hooks);
}

bool application_resolve(Arena *arena, const char *path, Application *application, Error *err)
{
    *application = (Application){.path = path_resolve(arena, path)};
    if (!application->path)
        return error_set(err, ERR_FILE_NOT_FOUND, "there is no such file");
    if (folder_exists(application->path))
        return error_set(err, ERR_FILE_LOAD, "it is a folder, not an assembly");
    application->folder = path_folder(arena, application->path);
    RuntimeConfig config = {0};
    if (!read_configuration(arena, application, &config, err) || !find_runtime(arena, application, &config, err))
        return false;
    Strings manifests = list_manifests(arena, application);
    SearchPaths paths = {.arena = arena, .probing_folders = existing_folders(arena, &config.probing_folders)};
    if (!find_assets(&paths, application, &manifests, err))
        return false;
    application->properties = config.properties;
    set_path_properties(arena, application, &manifests, &paths.probing_folders);
    add_startup_hooks(arena, &application->properties);
    return true;
}
