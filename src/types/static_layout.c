/* types/static_layout.c: the blocks that hold a type's static and thread-static fields.
 * This step needs only the instance layout of other types, so a struct may have statics of its own type. */
#include "types/placement.h"

static bool measure_statics(Type *type, Placement *shared, Placement *per_thread, Error *err)
{
    const Metadata *md = type_metadata(type);
    const uint32_t relevant = FIELD_ATTR_STATIC | FIELD_ATTR_LITERAL | FIELD_ATTR_HAS_RVA;
    for (uint32_t i = 0; i < type_field_count(type); i++) {
        if ((md_cell(md, MD_FIELD_FLAGS, md_rows_at(type->shape->fields, i)) & relevant) != FIELD_ATTR_STATIC)
            continue;
        Field *field = type_field_at(type, i);
        if (!placement_add(field->kind == FIELD_KIND_THREAD_STATIC ? per_thread : shared, field, err))
            return false;
    }
    if (shared->has_byref_like || per_thread->has_byref_like)
        return type_load_error(type, err, "because a static field is of a ByRef or ByRef-like type");
    return true;
}

/* Leaves `*block` alone if there are no fields. */
static bool build_block(Type *type, Placement *placement, const StaticBlock **block, Error *err)
{
    if (!placement->fields.count)
        return true;
    placement_compactly(placement);
    if (placement->end > FIELD_BYTES_LIMIT)
        return type_load_error(type, err, "because its static fields are too large");
    RunVector references = {0};
    placement_collect(placement, STORAGE_REFERENCE, &references);
    StaticBlock built = {(uint32_t)align_up(placement->end, POINTER_SIZE), placement->alignment,
                         runs_finish(type->loader, &references)};
    *block = loader_copy(type->loader, &built, sizeof built);
    return true;
}

bool static_layout_load(Type *type, Error *err)
{
    Arena scratch = arena_open();
    Placement shared = {.arena = &scratch, .alignment = POINTER_SIZE};
    Placement per_thread = shared;
    const StaticBlock *statics = type->statics;
    const StaticBlock *thread_statics = type->thread_statics;
    bool built = measure_statics(type, &shared, &per_thread, err) && build_block(type, &shared, &statics, err) &&
                 build_block(type, &per_thread, &thread_statics, err);
    if (built && load_begin_publishing(type, LOAD_STATICS)) {
        placement_commit(&shared);
        placement_commit(&per_thread);
        type->statics = statics;
        type->thread_statics = thread_statics;
        load_end_publishing(type, LOAD_STATICS);
    }
    arena_close(&scratch);
    return built;
}
