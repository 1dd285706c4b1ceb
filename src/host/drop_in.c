#include "host/drop_in.h"

#include "base/target.h"
#include "base/text.h"
#include "host/install.h"
#include "host/private_root.h"
#include "host/properties.h"
#include "os/own_files.h"

#include <stdlib.h>
#include <string.h>

/* A build server that is running already would do the work on CoreCLR, and one that was left behind would bring claret
 * and its options into later builds. */
static const Property without_servers[] = {
    {"MSBUILDDISABLENODEREUSE", "1"},
    {"DOTNET_CLI_USE_MSBUILD_SERVER", "0"},
    {"UseSharedCompilation", "false"},
    {"UseRazorBuildServer", "false"},
};

static void put_first(Arena *arena, const char *variable, const char *item, const char *otherwise)
{
    Text list = {.arena = arena};
    text_add(&list, item);
    const char *present = getenv(variable);
    Strings others = path_split_list(arena, present ? present : otherwise);
    VECTOR_EACH(other, &others) {
        if (strcmp(*other, item) != 0)
            text_format(&list, ":%s", *other);
    }
    setenv(variable, text_string(&list), 1);
}

static const char *find_own_file(Arena *arena, const char *folder, const char *name, Error *err)
{
    const char *path = folder ? path_resolve(arena, path_join(arena, folder, name)) : NULL;
    if (!path)
        error_set(err, ERR_FILE_NOT_FOUND,
                  "claret's %s was not found\n  to fix:       build or install all of claret, not only the program",
                  name);
    return path;
}

/* The library is beside a program in its build folder, and beside the support folder in an install. */
static const char *find_library(Arena *arena, const char *support, Error *err)
{
    const char *library = find_own_file(arena, path_folder(arena, support), LIBRARY_FILE, err);
    return library ? library : find_own_file(arena, path_join(arena, support, "../.."), LIBRARY_FILE, err);
}

bool drop_in_enter(Arena *arena, Error *err)
{
    const char *support = own_support_folder(arena);
    const char *auditor = find_own_file(arena, support, "redirect.so", err);
    const char *forwarder = auditor ? find_own_file(arena, support, "forward.so", err) : NULL;
    const char *library = forwarder ? find_library(arena, support, err) : NULL;
    const char *install = library ? install_find(arena, err) : NULL;
    const char *root = install ? private_root_make(arena, install, library, forwarder, err) : NULL;
    if (!root)
        return false;
    setenv("DOTNET_ROOT", root, 1);
    setenv(TARGET_ROOT_VARIABLE, root, 1);
    setenv("CLARET_LIBRARY", library, 1);
    put_first(arena, "PATH", root, "/usr/local/bin:/usr/bin:/bin");
    put_first(arena, "LD_AUDIT", auditor, NULL);
    for (size_t index = 0; index < COUNT_OF(without_servers); index++)
        setenv(without_servers[index].name, without_servers[index].value, 1);
    return true;
}
