/* vm/unloading.h: making collectible loaders, and freeing those whose lifetimes have ended.
 * docs/internals/unloading.md says what keeps a loader alive, and who forgets it.
 * Threads: in MODE_MANAGED, unless a function says otherwise. */
#pragma once

#include "types/loader.h"
#include "vm/thread.h"

/* Its key is a System.Reflection.LoaderAllocator. The caller must unpin it. */
MAY_GC Loader *unloading_new_loader(Thread *self, Error *err);

/* Keeps `object` alive for as long as the loader lives, without keeping the loader alive in turn. Returns the slot
 * that holds it, which can be read and set like a handle, but not freed. */
Object **loader_hold(Loader *loader, Object *object);

/* A table that points into loaders which it does not keep. Before any loader is freed, `forget_ended` drops the entries
 * for which loader_has_ended. It must not collect. */
typedef struct WeakTable {
    void (*forget_ended)(void);
    struct WeakTable *next;
    _Atomic bool is_listed;
} WeakTable;

/* Comes before the table's first such entry. Later calls do nothing. In either mode. */
void unloading_add_table(WeakTable *table);

/* No loader is freed between these two. For a thread that is not attached. */
void unloading_hold_off(void);
void unloading_allow(void);

/* For the finalizer's thread. */
MAY_GC void unloading_free_ended(Thread *self);
