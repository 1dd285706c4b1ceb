#include "os/own_files.h"

#include "os/files.h"

#include <dlfcn.h>
#include <link.h>

static const char *const SUPPORT_FOLDERS[] = {"lib/claret", "../lib/claret", "../../lib/claret"};

const char *own_binary(Arena *arena)
{
    Dl_info symbol;
    struct link_map *object = NULL;
    if (!dladdr1(SUPPORT_FOLDERS, &symbol, (void **)&object, RTLD_DL_LINKMAP))
        return NULL;
    bool is_program = object->l_name[0] == '\0';
    return path_resolve(arena, is_program ? "/proc/self/exe" : object->l_name);
}

const char *own_support_folder(Arena *arena)
{
    const char *binary = own_binary(arena);
    for (size_t index = 0; binary && index < COUNT_OF(SUPPORT_FOLDERS); index++) {
        const char *folder = path_join(arena, path_folder(arena, binary), SUPPORT_FOLDERS[index]);
        if (folder_exists(folder))
            return path_resolve(arena, folder);
    }
    return NULL;
}
