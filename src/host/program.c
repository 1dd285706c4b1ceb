#include "host/program.h"

#include "host/bundle.h"
#include "host/publish/archive.h"
#include "host/publish/published.h"
#include "host/source_program.h"
#include "metadata/pe.h"
#include "os/elf_file.h"

#include <string.h>
#include <sys/stat.h>

static const char CONFIGURATION_SUFFIX[] = ".runtimeconfig.json";

static bool is_project(const char *name)
{
    return text_matches("*.??proj", name) || text_ends_with(name, ".sln") || text_ends_with(name, ".slnx");
}

static bool is_library(const char *path)
{
    PeImage image;
    Error ignored;
    if (!pe_open_file(&image, path, &ignored))
        return false;
    bool has_entry_point = token_table(image.entry_point) == MD_METHOD_DEF;
    pe_close(&image);
    return !has_entry_point;
}

/* Looks `depth` folders down at most. Null if there is none. */
static const char *find_application(Arena *arena, const char *folder, unsigned depth)
{
    Strings names = folder_list(arena, folder);
    VECTOR_EACH(name, &names) {
        if (!text_ends_with(*name, CONFIGURATION_SUFFIX))
            continue;
        int length = (int)(strlen(*name) - strlen(CONFIGURATION_SUFFIX));
        const char *path = path_join(arena, folder, arena_format(arena, "%.*s.dll", length, *name));
        if (file_exists(path) && !is_library(path))
            return path;
    }
    const char *found = NULL;
    for (uint32_t index = 0; !found && depth > 0 && index < names.count; index++)
        found = find_application(arena, path_join(arena, folder, names.items[index]), depth - 1);
    return found;
}

static bool explain_project(Arena *arena, const char *what, const char *folder, Error *err)
{
    enum { OUTPUT_DEPTH = 3 }; /* configuration, framework, platform */
    const char *built = find_application(arena, path_join(arena, folder, "bin"), OUTPUT_DEPTH);
    if (built)
        return error_set(err, ERR_FILE_LOAD, "it is %s, not an assembly\n  to fix:       run 'claret %s'", what, built);
    return error_set(err, ERR_FILE_LOAD,
                     "it is %s, not an assembly\n"
                     "  to fix:       build it with 'dotnet build', and give claret the .dll that this names",
                     what);
}

static bool explain_folder(Arena *arena, const char *folder, Error *err)
{
    Strings names = folder_list(arena, folder);
    VECTOR_EACH(name, &names) {
        if (is_project(*name))
            return explain_project(arena, "a project's folder", folder, err);
    }
    const char *inside = find_application(arena, folder, 0);
    return error_set(err, ERR_FILE_LOAD, "it is a folder, not an assembly\n  to fix:       %s",
                     inside ? arena_format(arena, "run 'claret %s'", inside)
                            : "name an application's .dll or a .cs file");
}

static bool explain_library(Arena *arena, const char *path, Error *err)
{
    const char *beside = find_application(arena, path_folder(arena, path), 0);
    return error_set(err, ERR_MISSING_METHOD,
                     "it has no entry point: it is a library, not an application\n  to fix:       %s",
                     beside ? arena_format(arena, "run 'claret %s'", beside) : "run an application that uses it");
}

static bool resolve_assembly(Arena *arena, const char *path, Application *application, Error *err)
{
    return application_resolve(arena, path, application, err) ||
           (is_library(path) && explain_library(arena, path, err));
}

static bool resolve_by_contents(Arena *arena, const char *path, Bytes file, Application *application, Error *err)
{
    if (text_ends_with(path, ".cs") || source_program_is_script(file))
        return source_program_resolve(arena, path_resolve(arena, path), file, application, err);
    if (!elf_is_file(file))
        return resolve_assembly(arena, path, application, err);
    if (archive_ends(file))
        return published_resolve(arena, path, application, NULL, err);
    return bundle_resolve(arena, path_resolve(arena, path), application, err);
}

bool program_resolve(Arena *arena, const char *path, Application *application, Error *err)
{
    struct stat status;
    if (stat(path, &status) != 0)
        return application_resolve(arena, path, application, err);
    if (S_ISDIR(status.st_mode))
        return explain_folder(arena, path, err);
    if (text_ends_with(path, ".dll") || !S_ISREG(status.st_mode))
        return resolve_assembly(arena, path, application, err);
    if (is_project(path))
        return explain_project(arena, "a project", path_folder(arena, path), err);
    Bytes file;
    if (!file_map(path, &file, err))
        return false;
    bool resolved = resolve_by_contents(arena, path, file, application, err);
    file_unmap(file);
    return resolved;
}
