#include "vm/dispatch.h"

#include "base/vector.h"
#include "types/cast.h"
#include "types/dispatch.h"
#include "vm/cells.h"
#include "vm/member_objects.h"
#include "vm/objects.h"
#include "vm/stubs.h"
#include "vm/unloading.h"

#include "vm/linker_known.def"

enum { FIRST_CACHE_CAPACITY = 8 };

/* A cache entry whose key may be unloaded before the type is, as for a generic virtual method. */
typedef struct WeakEntry {
    Type *type;
    const Cell *key;
} WeakEntry;

/* Guards the writing of caches, and what follows. */
static Mutex lock;
static DispatchCache *empty_cache;
static Cell *unresolved_cells; /* one for each slot number, shared by all vtables */
static uint32_t unresolved_count;
static VECTOR(WeakEntry) weak_entries;

/* Caches */

static DispatchCache *new_cache(Loader *loader, uint32_t capacity)
{
    DispatchCache *cache = loader_allocate_process(loader, sizeof *cache + capacity * sizeof cache->entries[0]);
    cache->mask = capacity - 1;
    return cache;
}

static _Atomic LowPointer *vtable_of(const Type *type)
{
    return low_pointer_target(type->table.vtable);
}

static DispatchCache *cache_of(const Type *type)
{
    return low_pointer_target(atomic_load_explicit(vtable_of(type) - 1, memory_order_acquire));
}

/* Returns the entry for `key`, or 0; and where it is or would be. */
static uint64_t probe(const DispatchCache *cache, LowPointer key, uint32_t *index)
{
    for (*index = (key >> DISPATCH_HASH_SHIFT) & cache->mask;; *index = (*index + 1) & cache->mask) {
        uint64_t entry = atomic_load_explicit(&cache->entries[*index], memory_order_acquire);
        if (!entry || (LowPointer)entry == key)
            return entry;
    }
}

static Cell *cache_find(const Type *type, const Cell *key)
{
    uint32_t index;
    return low_pointer_target((LowPointer)(probe(cache_of(type), low_pointer(key), &index) >> 32));
}

static void insert(DispatchCache *cache, uint64_t entry)
{
    uint32_t index;
    if (!entry || probe(cache, (LowPointer)entry, &index))
        return;
    atomic_store_explicit(&cache->entries[index], entry, memory_order_release);
    cache->count++;
}

/* Enters the rest of the cluster afresh. A reader that misses an entry meanwhile only takes the slow path. */
static void cache_remove(const Type *type, const Cell *key)
{
    DispatchCache *cache = cache_of(type);
    uint32_t index;
    if (!probe(cache, low_pointer(key), &index))
        return;
    for (uint64_t entry; (entry = atomic_exchange(&cache->entries[index], 0)); index = (index + 1) & cache->mask) {
        cache->count--;
        if ((LowPointer)entry != low_pointer(key))
            insert(cache, entry);
    }
}

static void forget_ended_keys(void)
{
    mutex_lock(&lock);
    uint32_t kept = 0;
    VECTOR_EACH(entry, &weak_entries) {
        if (loader_has_ended(entry->type->loader) || loader_has_ended(loader_at(entry->key)))
            cache_remove(entry->type, entry->key);
        else
            weak_entries.items[kept++] = *entry;
    }
    weak_entries.count = kept;
    mutex_unlock(&lock);
}

static void note_weak_entry(Type *type, const Cell *key)
{
    static WeakTable table = {.forget_ended = forget_ended_keys};
    static Arena storage;
    if (!weak_entries.capacity)
        storage = arena_open();
    VECTOR_PUSH(&storage, &weak_entries, (WeakEntry){type, key});
    unloading_add_table(&table);
}

/* At most half full, so that nearly every call needs one probe. */
static void cache_add(Type *type, const Cell *key, const Cell *target)
{
    mutex_lock(&lock);
    DispatchCache *cache = cache_of(type);
    uint32_t capacity = cache->mask + 1;
    if (2 * (cache->count + 1) > capacity) {
        DispatchCache *larger = new_cache(type->loader, MAX(2 * capacity, FIRST_CACHE_CAPACITY));
        for (uint32_t i = 0; i < capacity; i++)
            insert(larger, cache->entries[i]);
        atomic_store_explicit(vtable_of(type) - 1, low_pointer(larger), memory_order_release);
        cache = larger;
    }
    insert(cache, (uint64_t)low_pointer(target) << 32 | low_pointer(key));
    if (!loader_keeps(type->loader, loader_at(key)))
        note_weak_entry(type, key);
    mutex_unlock(&lock);
}

/* Vtables */

static void make_shared_parts(uint32_t slot_count)
{
    mutex_lock(&lock);
    if (!empty_cache) {
        empty_cache = new_cache(loader_global(), 1);
        unresolved_cells = loader_allocate_process(loader_global(), NO_SLOT * sizeof(Cell));
    }
    for (; unresolved_count < slot_count; unresolved_count++) {
        atomic_init(&unresolved_cells[unresolved_count].code, (const void *)stub_resolve_slot);
        unresolved_cells[unresolved_count].data = (void *)(uintptr_t)unresolved_count;
    }
    mutex_unlock(&lock);
}

bool dispatch_prepare_slow(Type *type, Error *err)
{
    uint32_t slot_count;
    if (!type_load(type, LOAD_FULL, err) || !type_slot_count(type, &slot_count, err))
        return false;
    make_shared_parts(slot_count);
    LowPointer *entries = loader_allocate_process(type->loader, (slot_count + 1) * sizeof *entries);
    *entries++ = low_pointer(empty_cache);
    for (uint32_t slot = 0; slot < slot_count; slot++)
        entries[slot] = low_pointer(&unresolved_cells[slot]);
    LowPointer none = 0;
    __atomic_compare_exchange_n(&type->table.vtable, &none, low_pointer(entries), false, __ATOMIC_RELEASE,
                                __ATOMIC_ACQUIRE);
    return true;
}

/* Resolving */

static Cell *prepared_cell(Method *target, Error *err)
{
    return target && method_prepare_call(target, err) ? method_object_cell(target) : NULL;
}

/* IDynamicInterfaceCastable: each object names an interface whose default methods stand in for its own. */
static Cell *ask_object_for_target(Object **receiver, Method *declared, Error *err)
{
    Method *ask = known_method(&METHOD_CASTABLE_IMPLEMENTATION);
    Object *interface = type_object(thread_self(), declared->owner, err);
    uintptr_t implementation;
    if (!interface || !vm_call(ask, (uintptr_t[]){(uintptr_t)*receiver, (uintptr_t)interface}, &implementation, err))
        return NULL;
    return prepared_cell(dispatch_resolve(type_from_object((Object *)implementation), declared, err), err);
}

Cell *dispatch_target(Object **receiver, Method *declared, Error *err)
{
    Type *type = type_of(*receiver);
    Cell *key = method_dispatch_cell(declared);
    Cell *target = cache_find(type, key);
    if (target)
        return target;
    if (type->table.flags & TABLE_DYNAMIC_CASTABLE && type_is_interface(declared->owner)) {
        CastResult implements = cast_is_assignable(type, declared->owner, err);
        if (implements != CAST_YES)
            return implements == CAST_NO ? ask_object_for_target(receiver, declared, err) : NULL;
    }
    target = prepared_cell(dispatch_resolve(type, declared, err), err);
    if (target)
        cache_add(type, key, target);
    return target;
}

static Object **receiver_of(SavedRegisters *registers)
{
    return (Object **)&registers->general[argument_register(0)];
}

Cell *cell_resolve_dispatch(Cell *cell, SavedRegisters *registers, Error *err)
{
    Method *declared = cell->data;
    HeldCall call;
    Cell *target = NULL;
    if (call_hold(&call, registers, declared, true, err))
        target = dispatch_target(receiver_of(registers), declared, err);
    call_release(&call);
    return target;
}

/* A method of this slot whose signature is resolved, as that of the one which the caller named is. Resolving
 * another's could bind an assembly, and so collect, before the arguments are safe. */
static Method *slot_model(Type *type, uint32_t slot, Error *err)
{
    Type *parent = type_parent(type);
    uint32_t inherited = 0;
    if (parent && !type_slot_count(parent, &inherited, err))
        return NULL;
    if (slot < inherited) {
        Method *model = slot_model(parent, slot, err);
        if (!model || atomic_load_explicit(&model->signature, memory_order_acquire))
            return model;
    }
    return type_slot_declaration(type, slot, err);
}

Cell *cell_resolve_slot(Cell *cell, SavedRegisters *registers, Error *err)
{
    uint32_t slot = (uint32_t)(uintptr_t)cell->data;
    Type *type = type_of(*receiver_of(registers));
    HeldCall call;
    Cell *target = NULL;
    if (call_hold(&call, registers, slot_model(type, slot, err), true, err))
        target = prepared_cell(type_slot_method(type, slot, err), err);
    call_release(&call);
    if (target)
        atomic_store_explicit(&vtable_of(type)[slot], low_pointer(target), memory_order_release);
    return target;
}

Cell *helper_virtual_target(Object *receiver, Method *declared, Error *err)
{
    if (!receiver) {
        error_set_kind(err, ERR_NULL_REFERENCE);
        return NULL;
    }
    Thread *self = thread_self();
    GcScope scope = gc_scope_open(self);
    Cell *target = dispatch_target(gc_root(self, receiver), declared, err);
    gc_scope_close(self, scope);
    return target;
}
