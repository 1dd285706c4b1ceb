/* jit/opt/scoped_table.h: a hash table for a walk in Optimizer.tree_order. An entry is seen from the blocks that its
 * own block dominates, and hides older entries with the same key. */
#pragma once

#include "jit/opt/optimizer.h"

enum { KEY_INPUTS = 4 };

typedef struct Key {
    uint64_t operation;
    uint64_t payload;
    uint32_t inputs[KEY_INPUTS];
} Key;

typedef struct ScopedEntry {
    struct ScopedEntry *next;
    uint32_t scope_start; /* its block's part of the tree, copied here to spare a large function two cache misses */
    uint32_t scope_size;
    Key key;
    union {
        IrInst *value;
        unsigned orders;
    };
} ScopedEntry;

typedef struct ScopedTable {
    Optimizer *opt;
    ScopedEntry **buckets;
    uint32_t mask;
} ScopedTable;

ScopedTable scoped_table_new(Optimizer *opt);
ScopedEntry *scoped_table_find(const ScopedTable *table, const Key *key, const IrBlock *block);
ScopedEntry *scoped_table_add(const ScopedTable *table, const Key *key, const IrBlock *block);
