#include "host/images.h"

#include "base/options.h"
#include "image/cache.h"
#include "image/images.h"
#include "image/writer.h"
#include "jit/checks.h"
#include "os/memory.h"
#include "os/own_files.h"

#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#define FRAMEWORK_IMAGE "framework" IMAGE_EXTENSION

static const Application *running;
static Arena storage;
static Shelf application_shelf;
static Shelf framework_shelf; /* only for a framework that claret has no image of */

const char *host_image_path(Arena *arena, const Application *application)
{
    return arena_format(arena, "%s" IMAGE_EXTENSION, path_without_extension(arena, application->path));
}

static bool lies_in(const char *path, const char *folder)
{
    return text_starts_with(path, folder) && path + strlen(folder) + 1 == path_file_name(path);
}

bool host_is_framework_file(const Application *application, const char *path)
{
    if (!path)
        return false;
    VECTOR_EACH(framework, &application->frameworks) {
        if (lies_in(path, framework->folder))
            return true;
    }
    return lies_in(path, application->runtime_folder) && text_starts_with(path_file_name(path), "System.");
}

/* Opening */

static uint32_t owner_of(const char *path)
{
    struct stat status;
    return path && stat(path, &status) == 0 ? status.st_uid : 0;
}

/* --stats is where people look when an image does not help. */
static bool add_file(const char *path, const char *companion)
{
    Error err;
    error_clear(&err);
    if (images_add_file(path, owner_of(companion), &err))
        return true;
    if (options.stats && err.kind != ERR_FILE_NOT_FOUND)
        fprintf(stderr, "claret: not using %s: %s\n", path, err.message);
    return false;
}

bool host_images_add_framework(void)
{
    const char *folder = own_support_folder(&storage);
    return folder && add_file(path_join(&storage, folder, FRAMEWORK_IMAGE), folder);
}

/* Saving */

static bool is_framework_module(const Module *module)
{
    return host_is_framework_file(running, module->assembly->path);
}

/* Returns the pieces that are still to be saved. */
static Pieces save(Arena *arena, const Shelf *shelf, Pieces pieces, bool (*admits)(const Module *))
{
    if (!shelf_wants(shelf, pieces.count))
        return pieces;
    WrittenImage written = image_write(arena, pieces, admits);
    if (!shelf_wants(shelf, written.piece_count))
        return pieces;
    shelf_add(shelf, written.bytes);
    return written.left_out;
}

/* Running out of memory in an arena ends the process, which the cache is not worth. The sizes are generous. */
static bool has_room_to_save(void)
{
    enum { LEAST_ROOM = 16 << 20, ROOM_PER_PIECE = 8 << 10 };
    size_t size = LEAST_ROOM + (size_t)pieces_count() * ROOM_PER_PIECE;
    void *room = memory_map(size);
    if (room)
        memory_unmap(room, size);
    return room != NULL;
}

/* Optimized code has been shaped by one program's profile, so other programs do not get it. */
static void save_pieces(void)
{
    if (!has_room_to_save())
        return;
    Arena arena = arena_open();
    Pieces all = pieces_copy(&arena);
    Pieces shared = {0};
    Pieces own = {0};
    VECTOR_EACH(piece, &all)
        VECTOR_PUSH(&arena, piece->grade == GRADE_BASELINE && framework_shelf.folder ? &shared : &own, *piece);
    shared = save(&arena, &framework_shelf, shared, is_framework_module);
    VECTOR_EACH(piece, &shared)
        VECTOR_PUSH(&arena, &own, *piece);
    save(&arena, &application_shelf, own, NULL);
    arena_close(&arena);
}

/* These options are about the compiler, or need code that only it can make. */
static bool needs_compiler(void)
{
    return options.no_image || options.tiers == TIERS_BASELINE_ONLY || options.jit_stress || options.verify_jit ||
           options.dump || options.is_profiling || jit_checks;
}

void host_images_start(const Application *application)
{
    running = application;
    if (needs_compiler() || saved_code.keep)
        return;
    saved_code.link = images_link;
    if (application->is_published) {
        Error ignored;
        error_clear(&ignored);
        images_add(application->image, &ignored);
        return;
    }
    if (application->path) {
        shelf_open(&application_shelf, &storage, application->path);
        add_file(host_image_path(&storage, application), application->path);
    }
    if (!host_images_add_framework())
        shelf_open(&framework_shelf, &storage, application->runtime_folder);
    /* A run under stress would not repeat if it left other code for the next. */
    if (options.tiers == TIERS_TIERED && !options.gc_stress && (application_shelf.folder || framework_shelf.folder)) {
        saved_code.keep = pieces_keep;
        saved_code.finish = save_pieces;
    }
}
