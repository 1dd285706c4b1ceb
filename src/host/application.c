#include "host/application.h"

#include "base/text.h"
#include "host/install.h"
#include "host/launch.h"
#include "host/probing.h"
#include "host/search_paths.h"

#include <stdlib.h>
#include <string.h>

#define NATIVE_FOLDERS_PROPERTY "NATIVE_DLL_SEARCH_DIRECTORIES"

static const char *companion_file(Arena *arena, const Application *application, const char *suffix)
{
    return arena_format(arena, "%s%s", path_without_extension(arena, application->path), suffix);
}

/* The file that an option names, which must exist; without the option, the companion, which need not. */
static const char *chosen_file(Arena *arena, const Application *application, const Strings *option, const char *suffix,
                               Error *err)
{
    const char *given = launch_value(option, NULL);
    if (!given)
        return companion_file(arena, application, suffix);
    if (file_exists(given))
        return path_resolve(arena, given);
    error_set(err, ERR_FILE_NOT_FOUND, "the command line names %s, and there is no such file", given);
    return NULL;
}

static bool override_framework_version(RuntimeConfig *config, Error *err)
{
    const char *version = launch_value(&launch_options.framework_version, NULL);
    if (!version || config->frameworks.count == 0)
        return true;
    FrameworkRequest *first = &config->frameworks.items[0];
    first->source = "--fx-version";
    return (framework_version_parse(version, &first->version) && roll_forward_parse("Disable", &first->policy)) ||
           error_set(err, ERR_ARGUMENT, "--fx-version is '%s', which is not a version such as 10.0.0", version);
}

static bool read_configuration(Arena *arena, const Application *application, RuntimeConfig *config, Error *err)
{
    const char *path = chosen_file(arena, application, &launch_options.runtime_config, ".runtimeconfig.json", err);
    if (!path)
        return false;
    const char *const files[] = {path, arena_format(arena, "%s.dev.json", path_without_extension(arena, path))};
    for (size_t index = 0; index < COUNT_OF(files); index++) {
        if (file_exists(files[index]) && !runtime_config_read(arena, files[index], config, err))
            return false;
    }
    return override_framework_version(config, err);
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
    if (!application->install)
        application->install = install_find(arena, err);
    if (!application->install || !frameworks_resolve(arena, application->install, config, frameworks, err))
        return false;
    application->runtime_folder = frameworks->items[frameworks->count - 1].folder;
    return true;
}

/* The application's deps.json, whether or not it exists, then each framework's. */
static Strings list_manifests(Arena *arena, const Application *application, const char *own)
{
    Strings manifests = {0};
    VECTOR_PUSH(arena, &manifests, own);
    VECTOR_EACH(framework, &application->frameworks)
        VECTOR_PUSH(arena, &manifests,
                    arena_format(arena, "%s/%s.deps.json", framework->folder, framework->request.name));
    return manifests;
}

static Strings list_package_folders(Arena *arena, const Application *application, const RuntimeConfig *config,
                                    const Strings *probed)
{
    Strings folders = probing_stores(arena, config, application->install);
    VECTOR_EACH(folder, probed)
        VECTOR_PUSH(arena, &folders, *folder);
    return folders;
}

/* A self-contained application has all that it needs, so it takes none. */
static bool add_additional_manifests(SearchPaths *paths, const Application *application, Strings *manifests, Error *err)
{
    if (!application->install)
        return true;
    Strings additional = probing_additional_manifests(paths->arena, &application->frameworks);
    VECTOR_EACH(manifest, &additional) {
        if (!search_paths_add_application(paths, application->folder, *manifest, err))
            return false;
        VECTOR_PUSH(paths->arena, manifests, *manifest);
    }
    return true;
}

static bool find_assets(SearchPaths *paths, Application *application, Strings *manifests, Error *err)
{
    if (application->path && (!search_paths_add_application(paths, application->folder, manifests->items[0], err) ||
                              !add_additional_manifests(paths, application, manifests, err)))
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

static void set_path_properties(Arena *arena, Application *application, const Strings *manifests, const Strings *probed)
{
    const Property settings[] = {
        {"TRUSTED_PLATFORM_ASSEMBLIES", search_paths_join(arena, &application->trusted_assemblies, ":", "")},
        {NATIVE_FOLDERS_PROPERTY, search_paths_join(arena, &application->native_folders, "", "/:")},
        {"PLATFORM_RESOURCE_ROOTS", search_paths_join(arena, &application->resource_folders, "", "/:")},
        {"APP_CONTEXT_BASE_DIRECTORY", path_join(arena, application->folder, "")},
        {"APP_CONTEXT_DEPS_FILES", search_paths_join(arena, manifests, ";", "")},
        {"FX_DEPS_FILE", application->install ? manifests->items[application->frameworks.count] : ""},
        {"PROBING_DIRECTORIES", search_paths_join(arena, probed, "", ":")},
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

void application_set_properties(Arena *arena, Application *application, const Strings *manifests, const Strings *probed)
{
    VECTOR_EACH(setting, &application->settings)
        VECTOR_PUSH(arena, &application->properties, *setting);
    set_path_properties(arena, application, manifests, probed);
    add_startup_hooks(arena, &application->properties);
}

void application_add_native_folder(Arena *arena, Application *application, const char *folder)
{
    VECTOR_PUSH(arena, &application->native_folders, folder);
    properties_set(arena, &application->properties, NATIVE_FOLDERS_PROPERTY,
                   search_paths_join(arena, &application->native_folders, "", "/:"));
}

static bool resolve_assets(Arena *arena, Application *application, const RuntimeConfig *config, const char *manifest,
                           Error *err)
{
    Strings manifests = list_manifests(arena, application, manifest);
    Strings probed = probing_folders(arena, config);
    application->package_folders = list_package_folders(arena, application, config, &probed);
    SearchPaths paths = {.arena = arena, .probing_folders = application->package_folders};
    if (!find_assets(&paths, application, &manifests, err))
        return false;
    application->settings = config->properties;
    application_set_properties(arena, application, &manifests, &probed);
    return true;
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
    const char *manifest = chosen_file(arena, application, &launch_options.manifest, ".deps.json", err);
    return manifest && resolve_assets(arena, application, &config, manifest, err);
}

static bool ask_for_base_framework(Arena *arena, RuntimeConfig *config)
{
    FrameworkRequest request = {
        .name = BASE_FRAMEWORK, .policy = {.range = ROLL_MINOR, .to_highest = true}, .source = "the host"};
    if (!framework_version_parse(arena_format(arena, "%d.0.0", SUPPORTED_MAJOR_VERSION), &request.version))
        return false;
    VECTOR_PUSH(arena, &config->frameworks, request);
    return true;
}

bool application_resolve_for_host(Arena *arena, const char *config_path, const char *install, Application *application,
                                  Error *err)
{
    const char *executable = path_resolve(arena, "/proc/self/exe");
    *application = (Application){
        .folder = executable ? path_folder(arena, executable) : "/",
        .install = install ? path_resolve(arena, install) : NULL,
    };
    if (install && !application->install)
        return error_set(err, ERR_FILE_NOT_FOUND, "the .NET install %s does not exist", install);
    RuntimeConfig config = {0};
    if (config_path && !runtime_config_read(arena, config_path, &config, err))
        return false;
    return (config.frameworks.count > 0 || ask_for_base_framework(arena, &config)) &&
           find_runtime(arena, application, &config, err) && resolve_assets(arena, application, &config, "", err);
}
