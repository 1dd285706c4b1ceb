#include "os/packed_files.h"

#include "base/map.h"
#include "os/elf_file.h"
#include "os/memory.h"
#include "os/sync.h"
#include "os/writing.h"

#include <dlfcn.h>
#include <errno.h>
#include <libdeflate.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

static Arena storage;
static Map files;
static Mutex library_lock; /* guards `storage` and each `library_path` once the runtime has started */

static bool has_path(const void *file, const void *path)
{
    return strcmp(((const PackedFile *)file)->path, path) == 0;
}

const PackedFile *packed_files_find(const char *path)
{
    return files.count > 0 ? map_find(&files, hash_string(path), has_path, path) : NULL;
}

void packed_files_add(PackedFile file)
{
    uint64_t hash = hash_string(file.path);
    if (!map_find(&files, hash, has_path, file.path))
        map_add(&storage, &files, hash, arena_copy(&storage, &file, sizeof file));
}

void packed_files_list(Arena *arena, const char *folder, Strings *names)
{
    uint32_t cursor = 0;
    for (const PackedFile *file = map_next(&files, &cursor); file; file = map_next(&files, &cursor)) {
        if (strcmp(path_folder(arena, file->path), folder) == 0 && access(file->path, F_OK) != 0)
            VECTOR_PUSH(arena, names, path_file_name(file->path));
    }
}

static bool fail(const PackedFile *file, const char *cause, Error *err)
{
    error_set(err, ERR_FILE_LOAD, "cannot unpack %s: %s", file->path, cause);
    return error_set_subject(err, file->path);
}

static bool map_range(const PackedFile *file, size_t size, Bytes *contents, Error *err)
{
    size_t lead = file->offset % MEMORY_PAGE_SIZE;
    uint8_t *pages = mmap(NULL, lead + size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_NORESERVE, file->container,
                          (off_t)(file->offset - lead));
    if (pages == MAP_FAILED)
        return fail(file, strerror(errno), err);
    *contents = (Bytes){pages + lead, size};
    return true;
}

static bool inflate(const PackedFile *file, Bytes deflated, Bytes *contents, Error *err)
{
    void *pages = mmap(NULL, file->size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (pages == MAP_FAILED)
        return fail(file, strerror(errno), err);
    struct libdeflate_decompressor *inflater = libdeflate_alloc_decompressor();
    ASSERT(inflater);
    enum libdeflate_result result =
        libdeflate_deflate_decompress(inflater, deflated.data, deflated.size, pages, file->size, NULL);
    libdeflate_free_decompressor(inflater);
    *contents = (Bytes){pages, file->size};
    if (result == LIBDEFLATE_SUCCESS)
        return true;
    file_unmap(*contents);
    return fail(file, "its compressed data is damaged", err);
}

bool packed_file_map(const PackedFile *file, Bytes *contents, Error *err)
{
    *contents = (Bytes){0};
    if (file->size == 0)
        return true;
    if (file->deflated_size == 0)
        return map_range(file, file->size, contents, err);
    Bytes deflated = {0};
    bool succeeded = map_range(file, file->deflated_size, &deflated, err) && inflate(file, deflated, contents, err);
    file_unmap(deflated);
    return succeeded;
}

/* The descriptor stays open, since the dynamic linker would take another library under the same path for this one. */
static bool copy_to_memory(PackedFile *file, Bytes contents, Error *err)
{
    int descriptor = memfd_create(path_file_name(file->path), MFD_CLOEXEC);
    if (descriptor < 0)
        return fail(file, strerror(errno), err);
    int cause = file_write_descriptor(descriptor, contents);
    if (cause != 0) {
        close(descriptor);
        return fail(file, strerror(cause), err);
    }
    file->library_path = arena_format(&storage, "/proc/self/fd/%d", descriptor);
    return true;
}

/* Appends to `needed` the packed libraries that it needs, each after those that it needs in turn. */
static bool unpack_library(Arena *arena, PackedFile *file, Strings *needed, Error *err)
{
    Bytes contents;
    if (!packed_file_map(file, &contents, err))
        return false;
    bool succeeded = copy_to_memory(file, contents, err);
    Strings names = elf_needed_libraries(arena, contents);
    for (uint32_t index = 0; succeeded && index < names.count; index++) {
        const char *path = path_join(arena, path_folder(arena, file->path), names.items[index]);
        PackedFile *other = (PackedFile *)packed_files_find(path);
        if (!other)
            continue;
        succeeded = other->library_path || unpack_library(arena, other, needed, err);
        VECTOR_PUSH(arena, needed, other->library_path);
    }
    file_unmap(contents);
    return succeeded;
}

/* The dynamic linker cannot find packed libraries, but takes one that is loaded by its soname. A failure to load one
 * shows when the library that needs it is opened. */
const char *packed_file_as_library(const PackedFile *file, Error *err)
{
    Arena scratch = arena_open();
    Strings needed = {0};
    mutex_lock(&library_lock);
    bool succeeded = file->library_path || unpack_library(&scratch, (PackedFile *)file, &needed, err);
    for (uint32_t index = 0; succeeded && index < needed.count; index++)
        dlopen(needed.items[index], RTLD_LAZY);
    mutex_unlock(&library_lock);
    arena_close(&scratch);
    return succeeded ? file->library_path : NULL;
}
