/* types/loader.h: the owner of everything that is loaded, so that it can all be freed together.
 * Guarantees: blocks are zeroed, aligned to 8, lie below 2 GiB and live as long as their loader.
 * Invariant: what a loader owns points only into itself, the global loader, and the loaders that it keeps. A table
 * that breaks this rule must forget the entry before the other loader is freed: see vm/unloading.h.
 * Threads: any, in either mode. Allocation takes a private lock, so it is allowed while `loader_lock` is held. */
#pragma once

#include "abi/lifetime.h"
#include "base/map.h"

/* Every loader has these maps, so that their entries die with it. They are added to under loader_lock. */
typedef enum LoaderMap {
    LOADER_TYPE_INSTANCES,
    LOADER_METHOD_INSTANCES,
    LOADER_WRAPPERS, /* rank arrays and pointers; vectors and byrefs hang on their target */
    LOADER_FUNCTION_POINTERS,
    LOADER_TRUSTS,
    LOADER_SHAPES,
    LOADER_C_WRAPPERS,
    LOADER_MESSAGES,
    LOADER_NATIVE_LIBRARIES,
    LOADER_CALLBACKS,
    LOADER_MARSHALERS,
    LOADER_MAP_COUNT
} LoaderMap;

typedef struct Loader {
    Lifetime lifetime; /* unused in the global loader */
    uint64_t serial;   /* in the order of creation; 0 for the global loader */
    Mutex allocation_lock;
    Mutex table_lock;
    Arena data;    /* SPACE_LOADER; or SPACE_COLLECTIBLE, and then it takes the place of the next */
    Arena process; /* SPACE_PROCESS */
    Arena tables;  /* for maps and vectors; only for the holder of loader_lock */
    ArenaSource source;
    Map maps[LOADER_MAP_COUNT];
    _Atomic(struct Cleanup *) cleanups;
} Loader;

/* The loader of all that is never unloaded. The spaces must have started. */
Loader *loader_global(void);

void *loader_allocate(Loader *loader, size_t size);
/* For what differs between runs: see abi/spaces.h. */
void *loader_allocate_process(Loader *loader, size_t size);
void *loader_copy(Loader *loader, const void *data, size_t size);
char *loader_string(Loader *loader, const char *text);

#define LOADER_NEW(loader, T) ((T *)loader_allocate(loader, sizeof(T)))
#define LOADER_ARRAY(loader, T, count) ((T *)loader_allocate(loader, sizeof(T) * (size_t)(count)))

/* The short lock under which results are published. It is not recursive, and is never held across a safepoint,
 * a change of mode or a call that may load. */
void loader_lock(Loader *loader);
void loader_unlock(Loader *loader);

/* Adds `fresh` to one of the maps, unless something there matches `key`. Returns what the map then holds. */
void *loader_intern(Loader *loader, LoaderMap map, uint64_t hash, MapMatch match, const void *key, void *fresh);

/* Collectible loaders. Every function from here on also accepts the global one, but for the first two. */

#define COLLECTIBLE_REFERENCE_MESSAGE "A non-collectible assembly may not reference a collectible assembly."

/* It starts with one pin. `key` never moves. In MODE_MANAGED. */
Loader *loader_new_collectible(Object *key);
/* Runs the cleanups, newest first, then frees the memory. Its lifetime has ended. */
void loader_free(Loader *loader);

static inline bool loader_is_collectible(const Loader *loader)
{
    return loader->serial != 0;
}

/* Whether it only waits to be freed. */
static inline bool loader_has_ended(const Loader *loader)
{
    return loader_is_collectible(loader) && lifetime_has_ended(&loader->lifetime);
}

/* The object that keeps the loader alive for as long as it is reachable; null for the global loader. */
static inline Object *loader_key(const Loader *loader)
{
    return loader->lifetime.key;
}

/* The collectible loader whose memory holds the address, or else the global one. */
Loader *loader_at(const void *address);

/* What is made of parts from two loaders belongs to the newer, which then has to keep the other. */
static inline Loader *loader_newer(Loader *first, Loader *second)
{
    return second->serial > first->serial ? second : first;
}

/* Makes `kept` live at least as long as `loader`. */
void loader_keep(Loader *loader, Loader *kept);
/* Whether that is known to hold. It does not follow chains. */
bool loader_keeps(const Loader *loader, const Loader *other);

/* Keeps a loader alive for C code that has no object or frame to do it. False if it has ended. */
bool loader_pin(Loader *loader);
void loader_unpin(Loader *loader);

/* Makes a byref into `memory`, which is freed with the loader, keep the loader alive. */
void loader_adopt_memory(Loader *loader, Bytes memory);

/* Calls `function` when the loader is freed: in MODE_MANAGED with no lock held, and it must not collect. It may read
 * this loader's memory, but no other collectible loader's. */
void loader_on_free(Loader *loader, void (*function)(void *data), void *data);
