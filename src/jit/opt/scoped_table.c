#include "jit/opt/scoped_table.h"

#include "base/map.h"

#include <string.h>

ScopedTable scoped_table_new(Optimizer *opt)
{
    uint32_t size = 16;
    while (size < opt->function->inst_count)
        size *= 2;
    return (ScopedTable){opt, OPT_ARRAY(opt, ScopedEntry *, size), size - 1};
}

/* Ids rise along a walk, and so mostly do constants. The newest input, or else the payload, is added to a hash of the
 * rest, in which a near input counts by its distance. So like instructions take nearby buckets, and in a table that
 * is larger than the caches a walk reads a few runs of memory, not lines at random. */
static ScopedEntry **bucket_of(const ScopedTable *table, const Key *key)
{
    enum { NEAR = 64 };
    uint32_t newest = MAX(key->inputs[0], key->inputs[1]);
    uint32_t older = MIN(key->inputs[0], key->inputs[1]);
    uint64_t step = newest ? newest : (uint32_t)key->payload;
    uint64_t payload = newest ? key->payload : key->payload >> 32;
    uint32_t other = newest - older < NEAR ? older - newest : older;
    uint64_t hash = hash_combine(key->operation, payload << 16 | payload >> 48);
    hash = hash_combine(hash, other + ((uint64_t)key->inputs[2] << 32));
    return &table->buckets[(hash + step + (step >> 12) * 4099) & table->mask];
}

/* Once the walk has left an entry's scope it never comes back, so the entry can go. */
ScopedEntry *scoped_table_find(const ScopedTable *table, const Key *key, const IrBlock *block)
{
    uint32_t place = opt_info(table->opt, block)->tree_start;
    for (ScopedEntry **link = bucket_of(table, key); *link;) {
        ScopedEntry *entry = *link;
        if (place - entry->scope_start >= entry->scope_size)
            *link = entry->next;
        else if (memcmp(&entry->key, key, sizeof *key) == 0)
            return entry;
        else
            link = &entry->next;
    }
    return NULL;
}

ScopedEntry *scoped_table_add(const ScopedTable *table, const Key *key, const IrBlock *block)
{
    ScopedEntry **bucket = bucket_of(table, key);
    ScopedEntry *entry = ARENA_NEW(&table->opt->scratch, ScopedEntry);
    const BlockInfo *scope = opt_info(table->opt, block);
    *entry =
        (ScopedEntry){.next = *bucket, .scope_start = scope->tree_start, .scope_size = scope->tree_size, .key = *key};
    *bucket = entry;
    return entry;
}
