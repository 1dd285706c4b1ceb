#include "host/source_program.h"

#include "base/text.h"
#include "host/source_compiler.h"
#include "os/writing.h"

#include <sha2.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum { KEY_DIGITS = 32 };

bool source_program_is_script(Bytes file)
{
    const uint8_t *line_end =
        file.size > 2 && memcmp(file.data, "#!", 2) == 0 ? memchr(file.data, '\n', file.size) : NULL;
    return line_end && memmem(file.data, (size_t)(line_end - file.data), "claret", strlen("claret"));
}

static const char *key_of(Arena *arena, Bytes bytes)
{
    char digest[SHA256_DIGEST_STRING_LENGTH];
    return arena_substring(arena, SHA256Data(bytes.data, bytes.size, digest), KEY_DIGITS);
}

/* Folders in the making have longer names. */
static void remove_other_builds(Arena *arena, const char *build)
{
    const char *folder = path_folder(arena, build);
    Strings names = folder_list(arena, folder);
    VECTOR_EACH(name, &names) {
        if (strlen(*name) == KEY_DIGITS && strcmp(*name, path_file_name(build)) != 0)
            folder_remove(path_join(arena, folder, *name));
    }
}

/* The compiler reads the file again, and what it made of another text must not be kept under this one's key. */
static bool check_unchanged(Arena *arena, const char *path, const char *build, Error *err)
{
    Bytes source;
    return file_read(arena, path, &source, err) &&
           (strcmp(key_of(arena, source), path_file_name(build)) == 0 ||
            error_set(err, ERR_FILE_LOAD, "it changed while it was being compiled"));
}

static bool make_build(Arena *arena, const char *path, Bytes source, const char *assembly, Error *err)
{
    const char *build = path_folder(arena, assembly);
    const char *draft = arena_format(arena, "%s.%d.part", build, getpid());
    bool compiled = folder_make(draft, err) &&
                    source_compile(arena, path, source, path_join(arena, draft, path_file_name(assembly)), err) &&
                    check_unchanged(arena, path, build, err);
    if (compiled) {
        (void)rename(draft, build); /* fails if another process was first, whose build is as good */
        remove_other_builds(arena, build);
    }
    folder_remove(draft);
    return compiled;
}

bool source_program_resolve(Arena *arena, const char *path, Bytes source, Application *application, Error *err)
{
    const char *programs = user_cache_folder(arena, "programs");
    if (!programs)
        return error_set(err, ERR_FILE_LOAD, "neither XDG_CACHE_HOME nor HOME says where to keep it once compiled");
    const char *name = path_without_extension(arena, path_file_name(path));
    const char *place = arena_format(arena, CLARET_VERSION ":%s", path);
    const char *assembly =
        arena_format(arena, "%s/%s-%s/%s/%s.dll", programs, name,
                     key_of(arena, (Bytes){(const uint8_t *)place, strlen(place)}), key_of(arena, source), name);
    if ((!file_exists(assembly) && !make_build(arena, path, source, assembly, err)) ||
        !application_resolve(arena, assembly, application, err))
        return false;
    properties_set(arena, &application->properties, "EntryPointFilePath", path);
    properties_set(arena, &application->properties, "EntryPointFileDirectoryPath", path_folder(arena, path));
    return true;
}
