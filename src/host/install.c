#include "host/install.h"

#include "base/target.h"
#include "base/text.h"

#include <stdlib.h>
#include <string.h>

static int compare_versions(const void *left, const void *right)
{
    return framework_version_compare(left, right);
}

FrameworkVersions install_versions(Arena *arena, const char *install, const char *framework)
{
    const char *folder = arena_format(arena, "%s/shared/%s", install, framework);
    Strings names = folder_list(arena, folder);
    FrameworkVersions versions = {0};
    VECTOR_EACH(name, &names) {
        /* An uninstaller may leave an empty folder behind. */
        FrameworkVersion version;
        if (framework_version_parse(*name, &version) &&
            file_exists(arena_format(arena, "%s/%s/%s.deps.json", folder, *name, framework)))
            VECTOR_PUSH(arena, &versions, version);
    }
    if (versions.count)
        qsort(versions.items, versions.count, sizeof *versions.items, compare_versions);
    return versions;
}

bool install_supports(const char *framework, const FrameworkVersion *version)
{
    /* ASP.NET Core runs only on the base framework of its own major version. */
    bool is_tied_to_runtime =
        strcmp(framework, BASE_FRAMEWORK) == 0 || strcmp(framework, "Microsoft.AspNetCore.App") == 0;
    return !is_tied_to_runtime || version->major == SUPPORTED_MAJOR_VERSION;
}

static void add_folders_on_path(Arena *arena, Strings *candidates)
{
    const char *path = getenv("PATH");
    char *rest = path ? arena_string(arena, path) : NULL;
    for (const char *folder = strsep(&rest, ":"); folder; folder = strsep(&rest, ":")) {
        const char *program = path_join(arena, folder, "dotnet");
        const char *target = file_exists(program) ? path_resolve(arena, program) : NULL;
        if (target)
            VECTOR_PUSH(arena, candidates, path_folder(arena, target));
    }
}

static void add_registered_folder(Arena *arena, const char *file, Strings *candidates)
{
    Bytes contents;
    Error ignored;
    if (!file_read(arena, file, &contents, &ignored))
        return;
    const char *line = (const char *)contents.data;
    VECTOR_PUSH(arena, candidates, arena_substring(arena, line, strcspn(line, "\r\n")));
}

static Strings candidate_folders(Arena *arena)
{
    static const char *const usual[] = {"/usr/share/dotnet", "/usr/lib/dotnet", "/usr/lib64/dotnet",
                                        "/usr/local/share/dotnet", "/opt/dotnet"};
    Strings candidates = {0};
    add_folders_on_path(arena, &candidates);
    add_registered_folder(arena, "/etc/dotnet/install_location_" TARGET_NAME, &candidates);
    add_registered_folder(arena, "/etc/dotnet/install_location", &candidates);
    for (size_t index = 0; index < COUNT_OF(usual); index++)
        VECTOR_PUSH(arena, &candidates, usual[index]);
    const char *home = getenv("HOME");
    if (home)
        VECTOR_PUSH(arena, &candidates, path_join(arena, home, ".dotnet"));
    return candidates;
}

static const char *search(Arena *arena)
{
    const char *unsupported = NULL;
    Strings candidates = candidate_folders(arena);
    VECTOR_EACH(folder, &candidates) {
        FrameworkVersions versions = install_versions(arena, *folder, BASE_FRAMEWORK);
        VECTOR_EACH(version, &versions) {
            if (install_supports(BASE_FRAMEWORK, version))
                return *folder;
            if (!unsupported)
                unsupported = *folder;
        }
    }
    return unsupported;
}

const char *install_find(Arena *arena, Error *err)
{
    static const char *const variables[] = {TARGET_ROOT_VARIABLE, "DOTNET_ROOT"};
    for (size_t index = 0; index < COUNT_OF(variables); index++) {
        const char *value = getenv(variables[index]);
        if (!value || !*value)
            continue;
        const char *folder = path_resolve(arena, value);
        if (!folder)
            error_set(err, ERR_FILE_NOT_FOUND, "%s is %s, which does not exist", variables[index], value);
        return folder;
    }
    const char *folder = search(arena);
    if (!folder)
        error_set(err, ERR_FILE_NOT_FOUND,
                  ".NET was not found\n"
                  "  looked for:   DOTNET_ROOT, dotnet on PATH, /etc/dotnet/install_location and the usual folders\n"
                  "  to fix:       install the .NET %d runtime, or set DOTNET_ROOT to a folder that has it",
                  SUPPORTED_MAJOR_VERSION);
    return folder;
}
