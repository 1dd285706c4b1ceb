/* types/loader.h: the owner of everything that is loaded, so that it can all be freed together.
 * Guarantees: blocks are zeroed, aligned to 8, lie below 2 GiB and live as long as their loader.
 * Threads: any, in either mode. Allocation takes a private lock, so it is allowed while `loader_lock` is held. */
#pragma once

#include "base/arena.h"

#include <pthread.h>

typedef struct Loader {
    pthread_mutex_t allocation_lock;
    Arena data;    /* SPACE_LOADER */
    Arena process; /* SPACE_PROCESS */
    pthread_mutex_t table_lock;
    Arena tables;                        /* ordinary memory for maps and vectors; only for the holder of loader_lock */
    _Atomic(struct LoaderTypes *) types; /* belongs to the type system */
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
