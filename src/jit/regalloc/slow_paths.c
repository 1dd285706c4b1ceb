#include "jit/regalloc/slow_paths.h"

#include "jit/regalloc/journal.h"

enum { THROW_SEARCH_LIMIT = 4 };

static bool throws_alike(const SlowPath *path, const IrBlock *block, const IrInst *inst, ErrorKind kind)
{
    return path->helper == HELPER_THROW_KIND && path->argument == kind && path->inst->il_offset == inst->il_offset &&
           path->inst->inline_frame == inst->inline_frame && path->block->handler == block->handler &&
           !((path->block->flags ^ block->flags) & BLOCK_IN_FILTER);
}

const SlowPath *slow_paths_find_throw(const SlowPaths *paths, const IrBlock *block, const IrInst *inst, ErrorKind kind)
{
    for (uint32_t i = paths->count - MIN(paths->count, (uint32_t)THROW_SEARCH_LIMIT); i < paths->count; i++) {
        if (throws_alike(&paths->items[i], block, inst, kind))
            return &paths->items[i];
    }
    return NULL;
}

void slow_path_note_return(Codegen *gen, const SlowPath *path, uint32_t offset)
{
    if (UNLIKELY(gen->journal) && path->resume && path->helper != HELPER_NATIVE_RETURN)
        gen->journal->return_offsets[path->inst->id] = offset;
}

bool is_allocated_inline(const MethodTable *table)
{
    return !(table->flags & TABLE_HAS_FINALIZER) && instance_size(table, 0) < LARGE_OBJECT_SIZE;
}

uint32_t longest_small_array(const MethodTable *table)
{
    uint32_t room = LARGE_OBJECT_SIZE - OBJECT_ALIGNMENT - (table->base_size - BASE_SIZE_BIAS);
    return room / MAX(table->flags & TABLE_ELEMENT_SIZE_MASK, 1u);
}
