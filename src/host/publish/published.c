#include "host/publish/published.h"

#include "host/publish/archive.h"
#include "os/elf_file.h"
#include "os/packed_files.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <string.h>

enum { ROLE_CLARET = 'c', ROLE_PUBLISHED = 'p' };

/* Publishing changes this byte in its copy of the program. */
static const volatile char role = ROLE_CLARET;

bool published_is_running(void)
{
    return role == ROLE_PUBLISHED;
}

bool published_copy_runtime(Arena *arena, Bytes *runtime, Error *err)
{
    Bytes program;
    if (!file_map(OWN_EXECUTABLE, &program, err))
        return false;
    *runtime = elf_strip(arena, program);
    file_unmap(program);
    Dl_info place;
    Bytes mark = {0};
    if (dladdr((const void *)&role, &place))
        mark = elf_at_address(*runtime, (uintptr_t)&role - (uintptr_t)place.dli_fbase);
    if (mark.size == 0 || mark.data[0] != ROLE_CLARET)
        return error_set(err, ERR_FILE_LOAD, "claret was started through another program, so it cannot copy itself");
    *(uint8_t *)mark.data = ROLE_PUBLISHED;
    return true;
}

static void add_file(Arena *arena, const ArchiveEntry *entry, int container, Application *application)
{
    const char *path = path_join(arena, application->folder, entry->name);
    packed_files_add((PackedFile){.path = path,
                                  .container = container,
                                  .offset = entry->offset,
                                  .size = entry->size,
                                  .deflated_size = entry->deflated_size});
    Error ignored;
    if (entry->kind == ENTRY_IMAGE && !file_map(path, &application->image, &ignored))
        application->image = (Bytes){0};
    if (entry->kind == ENTRY_MAIN)
        application->path = path;
    if (entry->kind == ENTRY_MAIN || entry->kind == ENTRY_ASSEMBLY)
        VECTOR_PUSH(arena, &application->trusted_assemblies, path);
}

static bool add_entries(Arena *arena, int container, Application *application, Options *baked, Error *err)
{
    ArchiveEntries entries = {0};
    if (!archive_read(arena, container, &entries, err))
        return false;
    VECTOR_EACH(entry, &entries) {
        if (entry->kind == ENTRY_SETTING)
            properties_set(arena, &application->settings, entry->name, entry->value);
        else if (entry->kind != ENTRY_OPTION)
            add_file(arena, entry, container, application);
        else if (baked && !options_parse(baked, entry->name, err))
            return false;
    }
    return application->path || error_set(err, ERR_FILE_LOAD, "it holds no application");
}

bool published_resolve(Arena *arena, const char *path, Application *application, Options *baked, Error *err)
{
    int container = open(path, O_RDONLY | O_CLOEXEC);
    *application = (Application){.is_published = true, .executable = container >= 0 ? path_resolve(arena, path) : NULL};
    if (!application->executable)
        return error_set(err, ERR_FILE_LOAD, "cannot read %s: %s", path, strerror(errno));
    application->folder = path_folder(arena, application->executable);
    application->runtime_folder = application->folder;
    VECTOR_PUSH(arena, &application->native_folders, application->folder);
    VECTOR_PUSH(arena, &application->resource_folders, application->folder);
    if (!add_entries(arena, container, application, baked, err))
        return false;
    application_set_properties(arena, application, &(Strings){0}, &(Strings){0});
    return true;
}
