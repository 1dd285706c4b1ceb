/* image/cache.h: the images that runs leave for later ones, in the user's cache folder.
 * A shelf holds a few images for one application or framework. A run adds one with what it had to compile, in place of
 * the one that served it least; what is lost that way is compiled, and saved, by the next run.
 * Guarantees: a file appears whole or not at all, and only its owner can read it. No lock is taken, so processes that
 * race only repeat work. No failure is reported, since it costs nothing but speed.
 * Threads: one at a time. */
#pragma once

#include "image/image.h"

enum { SHELF_SIZE = 4 };

typedef struct Shelf {
    const char *folder; /* null if the user has no cache folder */
    const char *paths[SHELF_SIZE];
    const Image *images[SHELF_SIZE]; /* null for a place that is empty, or of no use */
} Shelf;

/* Adds its images to image/images.h. `subject` is the path of what they are for. */
void shelf_open(Shelf *shelf, Arena *arena, const char *subject);

/* Whether this many new methods are worth writing an image for, and there is a folder to write it in. */
bool shelf_wants(const Shelf *shelf, uint32_t method_count);
/* Also removes the images that have gone unused the longest, to keep the cache within options.cache_limit. */
void shelf_add(const Shelf *shelf, Bytes image);

typedef struct CacheTotals {
    uint32_t image_count;
    uint64_t size;
} CacheTotals;

/* Null if the user has none. It need not exist. */
const char *image_cache_folder(Arena *arena);
CacheTotals image_cache_totals(void);
uint64_t image_cache_limit(void);
