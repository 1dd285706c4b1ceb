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

static ScopedEntry **bucket_of(const ScopedTable *table, const Key *key)
{
    uint64_t hash = hash_combine(key->operation, key->payload << 16 | key->payload >> 48);
    hash = hash_combine(hash, key->inputs[0] + ((uint64_t)key->inputs[1] << 20) + ((uint64_t)key->inputs[2] << 40));
    return &table->buckets[hash & table->mask];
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
