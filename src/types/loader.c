#include "types/loader.h"

#include "abi/spaces.h"

#include <pthread.h>
#include <string.h>

/* Most collectible loaders hold one DynamicMethod. */
enum { FIRST_COLLECTIBLE_CHUNK = 2 * LIFETIME_GRANULE };

typedef struct Cleanup {
    struct Cleanup *next;
    void (*function)(void *data);
    void *data;
} Cleanup;

_Static_assert(offsetof(Loader, lifetime) == 0, "a lifetime's address is its loader's");

static Loader global;

static void open_global(void)
{
    global.data = space_open_arena(SPACE_LOADER);
    global.process = space_open_arena(SPACE_PROCESS);
    global.tables = arena_open();
}

Loader *loader_global(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, open_global);
    return &global;
}

static void *allocate(Loader *loader, Arena *arena, size_t size)
{
    mutex_lock(&loader->allocation_lock);
    void *block = arena_allocate(arena, MAX(size, 1)); /* an empty block is not null */
    mutex_unlock(&loader->allocation_lock);
    return block;
}

void *loader_allocate(Loader *loader, size_t size)
{
    return allocate(loader, &loader->data, size);
}

void *loader_allocate_process(Loader *loader, size_t size)
{
    return allocate(loader, loader_is_collectible(loader) ? &loader->data : &loader->process, size);
}

void *loader_copy(Loader *loader, const void *data, size_t size)
{
    void *copy = loader_allocate(loader, size);
    return size > 0 ? memcpy(copy, data, size) : copy;
}

char *loader_string(Loader *loader, const char *text)
{
    return loader_copy(loader, text, strlen(text) + 1);
}

void loader_lock(Loader *loader)
{
    mutex_lock(&loader->table_lock);
}

void loader_unlock(Loader *loader)
{
    mutex_unlock(&loader->table_lock);
}

void *loader_intern(Loader *loader, LoaderMap map, uint64_t hash, MapMatch match, const void *key, void *fresh)
{
    loader_lock(loader);
    void *earlier = map_find(&loader->maps[map], hash, match, key);
    if (!earlier)
        map_add(&loader->tables, &loader->maps[map], hash, fresh);
    loader_unlock(loader);
    return earlier ? earlier : fresh;
}

/* Collectible loaders */

static void *acquire_chunk(const ArenaSource *source, size_t size)
{
    return lifetime_acquire(lifetime_at(source), size);
}

Loader *loader_new_collectible(Object *key)
{
    static _Atomic uint64_t last_serial;
    Loader *loader = lifetime_acquire(NULL, sizeof *loader);
    loader->serial = ++last_serial;
    loader->source = (ArenaSource){acquire_chunk, lifetime_release, FIRST_COLLECTIBLE_CHUNK};
    loader->data = arena_open_from(&loader->source);
    loader->tables = arena_open_from(&loader->source);
    lifetime_begin(&loader->lifetime, key);
    return loader;
}

void loader_free(Loader *loader)
{
    for (const Cleanup *cleanup = loader->cleanups; cleanup; cleanup = cleanup->next)
        cleanup->function(cleanup->data);
    arena_close(&loader->tables);
    arena_close(&loader->data);
    lifetime_release(loader, sizeof *loader);
}

Loader *loader_at(const void *address)
{
    Lifetime *lifetime = lifetime_at(address);
    return lifetime ? (Loader *)lifetime : loader_global();
}

bool loader_keeps(const Loader *loader, const Loader *other)
{
    return other == loader || !loader_is_collectible(other) || lifetime_keeps(&loader->lifetime, &other->lifetime);
}

static void add_link(Loader *loader, LifetimeLink link)
{
    lifetime_add_link(&loader->lifetime, loader_copy(loader, &link, sizeof link));
}

void loader_keep(Loader *loader, Loader *kept)
{
    if (loader_keeps(loader, kept))
        return;
    add_link(loader, (LifetimeLink){.kept = &kept->lifetime});
    if (!loader_is_collectible(loader)) /* the collector does not read its links */
        loader_pin(kept);
}

bool loader_pin(Loader *loader)
{
    return !loader_is_collectible(loader) || lifetime_pin(&loader->lifetime);
}

void loader_unpin(Loader *loader)
{
    if (loader_is_collectible(loader))
        lifetime_unpin(&loader->lifetime);
}

void loader_adopt_memory(Loader *loader, Bytes memory)
{
    if (loader_is_collectible(loader))
        add_link(loader, (LifetimeLink){.memory = memory});
}

void loader_on_free(Loader *loader, void (*function)(void *data), void *data)
{
    if (!loader_is_collectible(loader))
        return;
    Cleanup *cleanup = LOADER_NEW(loader, Cleanup);
    *cleanup = (Cleanup){loader->cleanups, function, data};
    while (!atomic_compare_exchange_weak(&loader->cleanups, &cleanup->next, cleanup))
        continue;
}
