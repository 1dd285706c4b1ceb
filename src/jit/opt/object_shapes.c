/* The shape of an object that moves to the frame. Its type says where the references are, and its accesses say what
 * the pieces are. If they disagree with each other or with the type, it has no pieces and stays in memory. */
#include "jit/opt/objects.h"

typedef struct Shaper {
    IrPiece pieces[IR_MAX_PIECES];
    uint32_t piece_count;
    bool is_irregular;
    VECTOR(FrameSlot) pointers;
} Shaper;

static bool overlaps(IrPiece piece, int64_t offset, uint32_t size)
{
    return piece.offset < offset + size && offset < piece.offset + ir_type_size(piece.type);
}

static void insert_piece(Shaper *shaper, IrPiece piece)
{
    if (shaper->piece_count == IR_MAX_PIECES) {
        shaper->is_irregular = true;
        return;
    }
    uint32_t at = shaper->piece_count++;
    for (; at > 0 && shaper->pieces[at - 1].offset > piece.offset; at--)
        shaper->pieces[at] = shaper->pieces[at - 1];
    shaper->pieces[at] = piece;
}

static void add_references(Arena *arena, Shaper *shaper, const IrInst *allocation)
{
    const MethodTable *table = allocation->table;
    const SlotMap *map = table->references;
    bool is_array = allocation->op == IR_NEW_ARRAY;
    uint32_t count = is_array ? (uint32_t)allocation->inputs[0]->integer : 1;
    for (uint32_t element = 0; map && element < count; element++) {
        uint32_t start = opt_data_offset(allocation) + element * (table->flags & TABLE_ELEMENT_SIZE_MASK);
        for (const SlotRun *run = map->runs; run != map->runs + map->run_count; run++) {
            for (uint32_t slot = 0; slot < run->count; slot++) {
                uint32_t offset = start + run->offset + slot * (uint32_t)sizeof(void *);
                VECTOR_PUSH(arena, &shaper->pointers, frame_slot((int32_t)offset, SLOT_REFERENCE));
                insert_piece(shaper, (IrPiece){offset, TY_REF});
            }
        }
    }
}

static void add_scalar(Shaper *shaper, int64_t offset, IrType type)
{
    for (uint32_t i = 0; i < shaper->piece_count; i++) {
        IrPiece piece = shaper->pieces[i];
        if (!overlaps(piece, offset, ir_type_size(type)))
            continue;
        shaper->is_irregular |= piece.offset != offset || ir_type_size(piece.type) != ir_type_size(type) ||
                                (piece.type != type && (ir_is_traced(type) || ir_is_traced(piece.type)));
        return;
    }
    shaper->is_irregular |= ir_is_traced(type);
    insert_piece(shaper, (IrPiece){(uint32_t)offset, type});
}

static void add_access(Shaper *shaper, const ObjectUse *use)
{
    const IrInst *user = use->user;
    if (use->is_indexed || (user->op == IR_COPY && user->shape->piece_count == 0)) {
        shaper->is_irregular = true;
    } else if (user->op == IR_COPY) {
        for (uint32_t i = 0; i < user->shape->piece_count; i++)
            add_scalar(shaper, use->offset + user->shape->pieces[i].offset, user->shape->pieces[i].type);
    } else if (user->op != IR_ZERO) {
        add_scalar(shaper, use->offset, user->access);
    }
}

/* A copy that is split skips its padding, so no other access may look there. */
static bool meets_padding(const Shaper *shaper, const ObjectUse *copy)
{
    uint32_t count = 0;
    for (uint32_t i = 0; i < shaper->piece_count; i++)
        count += overlaps(shaper->pieces[i], copy->offset, copy->size);
    return count != copy->user->shape->piece_count;
}

const IrShape *opt_shape_object(Optimizer *opt, const TrackedObject *object)
{
    Arena *arena = opt->function->arena;
    Shaper shaper = {0};
    add_references(arena, &shaper, object->value);
    VECTOR_EACH(use, &object->uses)
        if (use->kind == USE_ACCESS && use->is_in_frame)
            add_access(&shaper, use);
    VECTOR_EACH(use, &object->uses)
        if (use->kind == USE_ACCESS && use->is_in_frame && use->user->op == IR_COPY)
            shaper.is_irregular |= meets_padding(&shaper, use);
    /* If nothing looks at its data, the header is its one piece: having none would mean having too many. */
    if (shaper.piece_count == 0)
        insert_piece(&shaper, (IrPiece){0, TY_I64});
    IrShape *shape = ARENA_NEW(arena, IrShape);
    shape->size = opt_allocated_size(object->value);
    shape->alignment = sizeof(void *);
    shape->piece_count = shaper.is_irregular ? 0 : shaper.piece_count;
    shape->pieces = arena_copy(arena, shaper.pieces, sizeof shaper.pieces);
    shape->pointer_count = shaper.pointers.count;
    shape->pointers = shaper.pointers.items;
    return shape;
}
