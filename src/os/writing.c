#include "os/writing.h"

#include "os/files.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

int file_write_descriptor(int descriptor, Bytes contents)
{
    while (contents.size > 0) {
        ssize_t count = write(descriptor, contents.data, contents.size);
        if (count >= 0)
            contents = (Bytes){contents.data + count, contents.size - (size_t)count};
        else if (errno != EINTR)
            return errno;
    }
    return 0;
}

/* Returns 0 or an errno value. */
static int write_through(const char *draft, const char *path, Bytes contents, unsigned mode)
{
    struct stat status;
    if (stat(path, &status) == 0 && !S_ISREG(status.st_mode))
        return S_ISDIR(status.st_mode) ? EISDIR : EEXIST; /* renaming would replace a device */
    unlink(draft);
    int descriptor = open(draft, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
    if (descriptor < 0)
        return errno;
    int cause = file_write_descriptor(descriptor, contents);
    if (close(descriptor) != 0 && cause == 0)
        cause = errno;
    if (cause == 0 && rename(draft, path) != 0)
        cause = errno;
    if (cause != 0)
        unlink(draft);
    return cause;
}

bool file_write(const char *path, Bytes contents, unsigned mode, Error *err)
{
    Arena scratch = arena_open();
    int cause = write_through(arena_format(&scratch, "%s.%d.part", path, gettid()), path, contents, mode);
    arena_close(&scratch);
    return cause == 0 || error_set(err, ERR_FILE_LOAD, "cannot write %s: %s", path, strerror(cause));
}

bool folder_make(const char *path, Error *err)
{
    if (folder_exists(path))
        return true;
    Arena scratch = arena_open();
    const char *parent = path_folder(&scratch, path);
    bool has_parent = strcmp(parent, path) == 0 || folder_make(parent, err);
    arena_close(&scratch);
    if (!has_parent)
        return false;
    int cause = mkdir(path, S_IRWXU) == 0 ? 0 : errno;
    return folder_exists(path) || error_set(err, ERR_FILE_LOAD, "cannot make the folder %s: %s", path, strerror(cause));
}

static int remove_entry(const char *path, MAYBE_UNUSED const struct stat *status, MAYBE_UNUSED int kind,
                        MAYBE_UNUSED struct FTW *place)
{
    (void)remove(path);
    return 0;
}

void folder_remove(const char *path)
{
    enum { OPEN_FOLDER_LIMIT = 16 };
    nftw(path, remove_entry, OPEN_FOLDER_LIMIT, FTW_DEPTH | FTW_PHYS);
}

const char *user_cache_folder(Arena *arena, const char *name)
{
    const char *caches = getenv("XDG_CACHE_HOME");
    if (caches && *caches == '/')
        return arena_format(arena, "%s/claret/%s", caches, name);
    const char *home = getenv("HOME");
    return home && *home == '/' ? arena_format(arena, "%s/.cache/claret/%s", home, name) : NULL;
}
