#include "types/loader.h"

#include "abi/spaces.h"

#include <string.h>

static Loader global = {.allocation_lock = PTHREAD_MUTEX_INITIALIZER, .table_lock = PTHREAD_MUTEX_INITIALIZER};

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
    pthread_mutex_lock(&loader->allocation_lock);
    void *block = arena_allocate(arena, MAX(size, 1)); /* an empty block is not null */
    pthread_mutex_unlock(&loader->allocation_lock);
    return block;
}

void *loader_allocate(Loader *loader, size_t size)
{
    return allocate(loader, &loader->data, size);
}

void *loader_allocate_process(Loader *loader, size_t size)
{
    return allocate(loader, &loader->process, size);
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
    pthread_mutex_lock(&loader->table_lock);
}

void loader_unlock(Loader *loader)
{
    pthread_mutex_unlock(&loader->table_lock);
}
