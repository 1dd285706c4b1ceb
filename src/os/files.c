#include "os/files.h"

#include "base/limits.h"
#include "base/text.h"
#include "os/memory.h"
#include "os/packed_files.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

bool file_exists(const char *path)
{
    struct stat status;
    return packed_files_find(path) || (stat(path, &status) == 0 && !S_ISDIR(status.st_mode));
}

bool folder_exists(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

static bool fail_to_read(const char *path, int cause, Error *err)
{
    ErrorKind kind = cause == ENOENT || cause == ENOTDIR ? ERR_FILE_NOT_FOUND : ERR_FILE_LOAD;
    error_set(err, kind, "cannot read %s: %s", path, strerror(cause));
    return error_set_subject(err, path);
}

/* Returns 0 or an errno value. */
static int map_descriptor(int descriptor, Bytes *contents)
{
    struct stat status;
    if (fstat(descriptor, &status) != 0)
        return errno;
    if (S_ISDIR(status.st_mode))
        return EISDIR;
    *contents = (Bytes){0};
    if (status.st_size == 0)
        return 0;
    void *data = mmap(NULL, (size_t)status.st_size, PROT_READ, MAP_PRIVATE, descriptor, 0);
    if (data == MAP_FAILED)
        return errno;
    *contents = (Bytes){data, (size_t)status.st_size};
    return 0;
}

bool file_map(const char *path, Bytes *contents, Error *err)
{
    const PackedFile *packed = packed_files_find(path);
    if (packed)
        return packed_file_map(packed, contents, err);
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return fail_to_read(path, errno, err);
    int cause = map_descriptor(descriptor, contents);
    close(descriptor);
    return cause == 0 || fail_to_read(path, cause, err);
}

void file_unmap(Bytes contents)
{
    size_t lead = (uintptr_t)contents.data % MEMORY_PAGE_SIZE;
    if (contents.size)
        munmap((void *)(contents.data - lead), lead + contents.size);
}

/* Returns 0 or an errno value. */
static int read_descriptor(int descriptor, Text *text)
{
    for (;;) {
        char block[8192];
        ssize_t count = read(descriptor, block, sizeof block);
        if (count == 0)
            return 0;
        if (count > 0 && text->length + (size_t)count > TEXT_FILE_LIMIT)
            return EFBIG;
        if (count > 0)
            text_add_bytes(text, block, (size_t)count);
        else if (errno != EINTR)
            return errno;
    }
}

static bool read_packed(Arena *arena, const PackedFile *file, Bytes *contents, Error *err)
{
    Bytes view;
    if (!packed_file_map(file, &view, err))
        return false;
    *contents = (Bytes){(const uint8_t *)arena_substring(arena, view.size ? (const char *)view.data : "", view.size),
                        view.size};
    file_unmap(view);
    return true;
}

bool file_read(Arena *arena, const char *path, Bytes *contents, Error *err)
{
    const PackedFile *packed = packed_files_find(path);
    if (packed)
        return read_packed(arena, packed, contents, err);
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return fail_to_read(path, errno, err);
    Text text = {.arena = arena};
    int cause = read_descriptor(descriptor, &text);
    close(descriptor);
    *contents = (Bytes){(const uint8_t *)text_string(&text), text.length};
    if (cause == EFBIG)
        return error_set(err, ERR_FILE_LOAD, "%s is larger than the limit of %d MiB", path, TEXT_FILE_LIMIT >> 20);
    return cause == 0 || fail_to_read(path, cause, err);
}

static int compare_names(const void *left, const void *right)
{
    return strcmp(*(const char *const *)left, *(const char *const *)right);
}

Strings folder_list(Arena *arena, const char *path)
{
    Strings names = {0};
    DIR *folder = opendir(path);
    if (!folder)
        return names;
    for (const struct dirent *entry = readdir(folder); entry; entry = readdir(folder)) {
        if (strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0)
            VECTOR_PUSH(arena, &names, arena_string(arena, entry->d_name));
    }
    closedir(folder);
    packed_files_list(arena, path, &names);
    if (names.count)
        qsort(names.items, names.count, sizeof *names.items, compare_names);
    return names;
}

char *path_join(Arena *arena, const char *folder, const char *name)
{
    size_t length = strlen(folder);
    char *path = arena_allocate(arena, length + strlen(name) + 2);
    char *end = mempcpy(path, folder, length);
    if (length && end[-1] != '/')
        *end++ = '/';
    stpcpy(end, name);
    return path;
}

char *path_resolve(Arena *arena, const char *path)
{
    char resolved[PATH_MAX];
    if (packed_files_find(path))
        return arena_string(arena, path);
    return realpath(path, resolved) ? arena_string(arena, resolved) : NULL;
}

char *path_folder(Arena *arena, const char *path)
{
    const char *slash = strrchr(path, '/');
    if (!slash)
        return arena_string(arena, ".");
    return arena_substring(arena, path, slash == path ? 1 : (size_t)(slash - path));
}

const char *path_file_name(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

char *path_without_extension(Arena *arena, const char *path)
{
    const char *dot = strrchr(path_file_name(path), '.');
    return arena_substring(arena, path, dot ? (size_t)(dot - path) : strlen(path));
}

Strings path_split_list(Arena *arena, const char *list)
{
    Strings paths = {0};
    char *rest = list ? arena_string(arena, list) : NULL;
    while (rest) {
        const char *path = strsep(&rest, ":");
        if (*path)
            VECTOR_PUSH(arena, &paths, path);
    }
    return paths;
}
