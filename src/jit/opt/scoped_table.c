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

/* Ids rise along a walk, and so mostly do constants. The low bits of the newer input, or else of the payload, are added
 * to a hash of the rest, in which a near input counts by its distance. So like instructions take nearby buckets, and
 * in a table that is larger than the caches a walk reads a few runs of memory, not lines at random. */
static ScopedEntry **bucket_of(const ScopedTable *table, const Key *key)
{
    enum { NEAR = 64, RUN_LENGTH = 4096 };
    uint32_t newer = MAX(key->inputs[0], key->inputs[1]);
    uint32_t older = MIN(key->inputs[0], key->inputs[1]);
    uint32_t other = newer - older < NEAR ? older - newer : older;
    uint64_t rising = newer ? newer : key->payload;
    uint64_t payload = newer ? key->payload : rising / RUN_LENGTH;
    uint64_t hash = hash_combine(key->operation, payload << 16 | payload >> 48);
    hash = hash_combine(hash, other + ((uint64_t)(newer / RUN_LENGTH) << 32));
    hash = hash_combine(hash, key->inputs[2] + ((uint64_t)key->inputs[3] << 32));
    return &table->buckets[(hash + rising % RUN_LENGTH) & table->mask];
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
