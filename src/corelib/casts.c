#include "corelib/casts.h"

#include "abi/cast_table.h"
#include "corelib/entry_points.h"
#include "metadata/blob.h"
#include "types/assembly.h"
#include "types/cast.h"
#include "vm/call.h"
#include "vm/member_objects.h"
#include "vm/objects.h"
#include "vm/statics.h"
#include "vm/unloading.h"

#include "corelib/casts_known.def"

/* The cache is an int[] whose format CoreLib dictates. Pages that no entry has reached cost nothing, so it starts at
 * its full size. */
enum { CACHE_BITS = 12, CACHE_SIZE = 1 << CACHE_BITS, PROBE_LIMIT = 8 };

/* Readers take no lock: they trust an entry whose version is even, and the same before and after. */
typedef struct CacheEntry {
    _Atomic uint32_t version; /* 0 if the entry has never been used */
    _Atomic uintptr_t source;
    _Atomic uintptr_t target_and_result;
} CacheEntry;

typedef struct CastCache {
    int32_t hash_shift;
    int32_t mask;
    _Atomic uint32_t evictions;
    uint32_t unused[3];
    CacheEntry entries[CACHE_SIZE];
} CastCache;

_Static_assert(offsetof(CastCache, entries) == sizeof(CacheEntry), "the header takes the place of one entry");

static CastCache *cache;

bool casts_start(Thread *self, Error *err)
{
    cast_table = loader_allocate_process(loader_global(), sizeof *cast_table);
    Object **root = statics_known_address(&FIELD_CAST_CACHE);
    Type *type = type_vector_of(type_primitive(ELEMENT_I4), err);
    Array *table = type ? array_new_fixed(self, type, sizeof(CastCache) / sizeof(int32_t), err) : NULL;
    if (!table)
        return false;
    cache = (CastCache *)array_data(table);
    cache->hash_shift = 64 - CACHE_BITS;
    cache->mask = CACHE_SIZE - 1;
    *root = &table->header;
    return true;
}

/* The first free entry that a reader would probe, or else each of them in turn. */
static CacheEntry *choose_entry(uintptr_t source, uintptr_t target)
{
    uint64_t key = (source << 32 | source >> 32) ^ target;
    uint32_t index = (uint32_t)((key * 0x9E3779B97F4A7C15U) >> cache->hash_shift);
    CacheEntry *probed[PROBE_LIMIT];
    for (uint32_t i = 0; i < PROBE_LIMIT; i++) {
        index = (index + i) % CACHE_SIZE;
        probed[i] = &cache->entries[index];
        if (probed[i]->source == 0)
            return probed[i];
    }
    return probed[cache->evictions++ % PROBE_LIMIT];
}

/* Does nothing if another thread is writing the entry. */
static void try_write(CacheEntry *entry, uintptr_t source, uintptr_t target_and_result)
{
    uint32_t version = entry->version;
    if (version % 2 != 0 || !atomic_compare_exchange_strong(&entry->version, &version, version + 1))
        return;
    entry->source = source;
    entry->target_and_result = target_and_result;
    entry->version = version + 2;
}

static bool names_ended_type(uintptr_t handle)
{
    return loader_has_ended(loader_at((const void *)handle));
}

/* An entry that another thread is writing is about to name live types, so the loop ends. */
static void forget_ended_types(void)
{
    for (CacheEntry *entry = cache->entries; entry < cache->entries + CACHE_SIZE; entry++) {
        while (names_ended_type(entry->source) || names_ended_type(entry->target_and_result))
            try_write(entry, 0, 0);
    }
    for (_Atomic uint64_t *entry = cast_table->entries; entry < cast_table->entries + CAST_TABLE_SIZE; entry++) {
        uint64_t pair = *entry;
        if (names_ended_type(pair >> 32) || names_ended_type((LowPointer)pair))
            *entry = 0;
    }
}

static void remember(const Type *source, const Type *target, bool result)
{
    static WeakTable table = {.forget_ended = forget_ended_types};
    unloading_add_table(&table);
    try_write(choose_entry(type_handle(source), type_handle(target)), type_handle(source),
              type_handle(target) | result);
    uint64_t unused = 0;
    atomic_compare_exchange_strong(&cast_table->entries[cast_table_index(low_pointer(source), low_pointer(target))],
                                   &unused, cast_table_key(low_pointer(source), low_pointer(target)) | result);
}

static bool asks_the_object(const Type *source, const Type *target)
{
    return (source->table.flags & TABLE_DYNAMIC_CASTABLE) && type_is_interface(target);
}

/* Leaves out of the cache the answers that differ between an object and its type. */
static CastResult cast_and_remember(Type *source, Type *target, Error *err)
{
    CastResult result = cast_is_assignable(source, target, err);
    if (result == CAST_YES ||
        (result == CAST_NO && type_nullable_argument(target) != source && !asks_the_object(source, target)))
        remember(source, target, result == CAST_YES);
    return result;
}

static void throw_invalid_cast(uintptr_t source_handle, uintptr_t target_handle, Error *err)
{
    object_fail_cast(type_from_handle(source_handle), type_from_handle(target_handle), err);
}

static MAY_GC CastResult ask_object(ObjectHandleOnStack object, Type *target, bool throws, Error *err)
{
    Method *question = known_method(&METHOD_IS_INTERFACE_IMPLEMENTED);
    Object *interface = type_object(thread_self(), target, err);
    if (!interface)
        return CAST_FAILED;
    uintptr_t arguments[] = {(uintptr_t)stack_handle_get(object), (uintptr_t)interface, throws};
    uintptr_t result;
    if (!vm_call(question, arguments, &result, err))
        return CAST_FAILED;
    return (uint8_t)result ? CAST_YES : CAST_NO;
}

static WideBool is_instance_of(uintptr_t target_handle, WideBool throws, ObjectHandleOnStack object, Error *err)
{
    Type *source = type_of(stack_handle_get(object));
    Type *target = type_from_handle(target_handle);
    if (type_nullable_argument(target) == source)
        return true;
    CastResult result = cast_and_remember(source, target, err);
    if (result == CAST_NO && asks_the_object(source, target))
        result = ask_object(object, target, throws, err);
    if (result == CAST_NO && throws)
        throw_invalid_cast(type_handle(source), target_handle, err);
    return result == CAST_YES;
}

static WideBool can_cast_to(uintptr_t source, uintptr_t target, Error *err)
{
    return cast_and_remember(type_from_handle(source), type_from_handle(target), err) == CAST_YES;
}

#include "corelib/casts.def"
