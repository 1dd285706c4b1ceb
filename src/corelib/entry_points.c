#include "corelib/entry_points.h"

#include "base/map.h"

#include <pthread.h>
#include <string.h>

/* The static linker defines these for the section that holds the rows. */
extern const EntryPoint first_entry_point[] __asm__("__start_entry_points");
extern const EntryPoint end_of_entry_points[] __asm__("__stop_entry_points");

static Map by_name;
static pthread_once_t indexed = PTHREAD_ONCE_INIT;

static bool has_name(const void *row, const void *name)
{
    return strcmp(((const EntryPoint *)row)->name, name) == 0;
}

static void index_rows(void)
{
    static Arena arena;
    arena = arena_open();
    for (const EntryPoint *row = first_entry_point; row != end_of_entry_points; row++) {
        uint64_t hash = hash_string(row->name);
        if (map_find(&by_name, hash, has_name, row->name))
            fatal("internal error: the entry point %s is defined twice", row->name);
        map_add(&arena, &by_name, hash, (void *)row);
    }
}

const void *entry_point_find(const char *name)
{
    pthread_once(&indexed, index_rows);
    const EntryPoint *row = map_find(&by_name, hash_string(name), has_name, name);
    return row ? (const void *)row->function : NULL;
}
