#include "vm/unloading.h"

#include "gc/gc.h"
#include "gc/handles.h"
#include "vm/objects.h"

#include "vm/unloading_known.def"

static _Atomic(WeakTable *) weak_tables;
static Mutex freeing_lock;

Loader *unloading_new_loader(Thread *self, Error *err)
{
    gc_make_room_for_lifetime(&self->mutator);
    Object *key = object_new_fixed(self, known_type(&TYPE_LOADER_KEY), err);
    return key ? loader_new_collectible(key) : NULL;
}

static void free_handle(void *handle)
{
    gc_handle_free(handle);
}

Object **loader_hold(Loader *loader, Object *object)
{
    if (!loader_is_collectible(loader))
        return gc_handle_new(GC_HANDLE_STRONG, object);
    GcHandle handle = gc_handle_new_dependent(loader_key(loader), object);
    loader_on_free(loader, free_handle, handle);
    return gc_handle_dependent_slot(handle);
}

void unloading_add_table(WeakTable *table)
{
    static Mutex lock;
    if (table->is_listed)
        return;
    mutex_lock(&lock);
    if (!table->is_listed) {
        table->next = weak_tables;
        weak_tables = table;
        table->is_listed = true;
    }
    mutex_unlock(&lock);
}

void unloading_hold_off(void)
{
    mutex_lock(&freeing_lock);
}

void unloading_allow(void)
{
    mutex_unlock(&freeing_lock);
}

void unloading_free_ended(Thread *self)
{
    Lifetime *ended = lifetime_take_ended();
    if (!ended)
        return;
    for (const WeakTable *table = weak_tables; table; table = table->next)
        table->forget_ended();
    while (ended) {
        Loader *loader = (Loader *)ended;
        ended = ended->next;
        mutex_lock(&freeing_lock);
        loader_free(loader);
        mutex_unlock(&freeing_lock);
        thread_poll(self);
    }
}
