#include "image/cache.h"

#include "base/options.h"
#include "image/identity.h"
#include "image/images.h"
#include "os/files.h"
#include "os/writing.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

enum {
    LEAST_NEW_METHODS = 20,
    LINKED_FOR_EACH_NEW_METHOD =
        100, /* a large program that has settled still compiles a few, which differ each time */
    DEFAULT_LIMIT_MEGABYTES = 1000,
    MEGABYTE = 1000 * 1000,
    SECONDS_BETWEEN_MARKS = 60 * 60,
};

typedef struct CachedFile {
    const char *path;
    uint64_t size;
    struct timespec used;
} CachedFile;

typedef VECTOR(CachedFile) CachedFiles;

const char *image_cache_folder(Arena *arena)
{
    return user_cache_folder(arena, "images");
}

uint64_t image_cache_limit(void)
{
    return MIN(options.cache_limit ? options.cache_limit : DEFAULT_LIMIT_MEGABYTES, UINT32_MAX) * MEGABYTE;
}

/* Times of access are often not kept, so that of the last change stands for the last use. */
static void mark_used(const char *path)
{
    struct stat status;
    if (stat(path, &status) == 0 && time(NULL) - status.st_mtime > SECONDS_BETWEEN_MARKS)
        (void)utimensat(AT_FDCWD, path, NULL, 0);
}

void shelf_open(Shelf *shelf, Arena *arena, const char *subject)
{
    *shelf = (Shelf){.folder = image_cache_folder(arena)};
    uint64_t key = hash_combine(image_compatibility(), hash_string(subject));
    for (unsigned place = 0; shelf->folder && place < SHELF_SIZE; place++) {
        Error ignored;
        error_clear(&ignored);
        shelf->paths[place] = arena_format(arena, "%s/%.100s-%016" PRIx64 "-%u" IMAGE_EXTENSION, shelf->folder,
                                           path_file_name(subject), key, place);
        shelf->images[place] = images_add_file(shelf->paths[place], 0, &ignored);
        if (shelf->images[place])
            mark_used(shelf->paths[place]);
    }
}

static uint32_t service_of(const Shelf *shelf, unsigned place)
{
    return shelf->images[place] ? 1 + shelf->images[place]->linked_count : 0;
}

bool shelf_wants(const Shelf *shelf, uint32_t method_count)
{
    uint32_t linked = 0;
    for (unsigned place = 0; place < SHELF_SIZE; place++)
        linked += service_of(shelf, place);
    Error ignored;
    return shelf->folder && method_count >= MAX(LEAST_NEW_METHODS, linked / LINKED_FOR_EACH_NEW_METHOD) &&
           folder_make(shelf->folder, &ignored) && access(shelf->folder, W_OK) == 0;
}

/* What a killed writer has left is among them, and so is removed in its turn. */
static CachedFiles list_files(Arena *arena, const char *folder)
{
    CachedFiles files = {0};
    Strings names = folder ? folder_list(arena, folder) : (Strings){0};
    VECTOR_EACH(name, &names) {
        const char *path = path_join(arena, folder, *name);
        struct stat status;
        if (lstat(path, &status) == 0 && S_ISREG(status.st_mode))
            VECTOR_PUSH(arena, &files, (CachedFile){path, (uint64_t)status.st_size, status.st_mtim});
    }
    return files;
}

static int compare_newest_first(const void *first, const void *second)
{
    struct timespec a = ((const CachedFile *)first)->used;
    struct timespec b = ((const CachedFile *)second)->used;
    if (a.tv_sec != b.tv_sec)
        return a.tv_sec < b.tv_sec ? 1 : -1;
    return (a.tv_nsec < b.tv_nsec) - (a.tv_nsec > b.tv_nsec);
}

static void make_room(const char *folder, uint64_t needed)
{
    Arena arena = arena_open();
    CachedFiles files = list_files(&arena, folder);
    if (files.count)
        qsort(files.items, files.count, sizeof *files.items, compare_newest_first);
    VECTOR_EACH(file, &files) {
        needed += file->size;
        if (needed > image_cache_limit())
            (void)unlink(file->path);
    }
    arena_close(&arena);
}

/* Writing past this limit would kill the process. */
static uint64_t largest_file(void)
{
    struct rlimit limit;
    return getrlimit(RLIMIT_FSIZE, &limit) == 0 ? limit.rlim_cur : 0;
}

void shelf_add(const Shelf *shelf, Bytes image)
{
    unsigned chosen = 0;
    for (unsigned place = 1; place < SHELF_SIZE; place++) {
        if (service_of(shelf, place) < service_of(shelf, chosen))
            chosen = place;
    }
    Error ignored;
    error_clear(&ignored);
    if (image.size > image_cache_limit() || image.size > largest_file())
        return;
    make_room(shelf->folder, image.size);
    MAYBE_UNUSED bool is_written = file_write(shelf->paths[chosen], image, S_IRUSR | S_IWUSR, &ignored);
}

CacheTotals image_cache_totals(void)
{
    Arena arena = arena_open();
    CachedFiles files = list_files(&arena, image_cache_folder(&arena));
    CacheTotals totals = {files.count, 0};
    VECTOR_EACH(file, &files)
        totals.size += file->size;
    arena_close(&arena);
    return totals;
}
