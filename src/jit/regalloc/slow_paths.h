/* jit/regalloc/slow_paths.h: calls of preserving helpers that an emitter puts off until after the last block. */
#pragma once

#include "jit/regalloc/codegen.h"

enum { OBJECT_ALIGNMENT = 8 };

typedef struct SlowPath {
    const IrInst *inst;
    const IrBlock *block;
    Helper helper;
    uint32_t label;
    uint32_t resume; /* the offset to go back to; 0 if the helper never returns */
    Location result;
    int64_t argument;
    Location second_argument; /* where input 0 was, for HELPER_NEW_ARRAY */
    Safepoint live;
} SlowPath;

typedef VECTOR(SlowPath) SlowPaths;

/* A recent path that throws `kind` from what a stack trace and the handlers take for the same place; or null. */
const SlowPath *slow_paths_find_throw(const SlowPaths *paths, const IrBlock *block, const IrInst *inst, ErrorKind kind);

static inline bool slow_path_has_argument(const SlowPath *path)
{
    return path->helper != HELPER_POLL && path->helper != HELPER_NATIVE_RETURN;
}

/* Tells the journal, if there is one, where the helper returns to. */
void slow_path_note_return(Codegen *gen, const SlowPath *path, uint32_t offset);

/* What can be allocated without the helper. */
bool is_allocated_inline(const MethodTable *table);
uint32_t longest_small_array(const MethodTable *table);
