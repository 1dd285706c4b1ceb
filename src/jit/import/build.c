/* Appends instructions and blocks, simplifying as it goes. */
#include "jit/ir/build.h"
#include "jit/import/importer.h"
#include "jit/ir/fold.h"

IrInst *build_new(Importer *im, IrOp op, IrType type, uint32_t input_count)
{
    IrInst *inst = ir_new_inst(im->function, op, type, input_count);
    inst->il_offset = im->unit->offset;
    inst->inline_frame = im->unit->inline_frame;
    return inst;
}

IrInst *build_append(Importer *im, IrInst *inst)
{
    ir_insert(im->block, NULL, inst);
    if ((inst->input_count == 0 && inst->op != IR_LOAD_LOCAL) || im->failed)
        return inst;
    IrInst *folded = ir_fold(im->function, inst);
    if (folded != inst)
        ir_remove(inst);
    return folded;
}

IrInst *build_leaf(Importer *im, IrOp op, IrType type)
{
    return build_append(im, build_new(im, op, type, 0));
}

IrInst *build_unary(Importer *im, IrOp op, IrType type, IrInst *input)
{
    IrInst *inst = build_new(im, op, type, 1);
    inst->inputs[0] = input;
    return build_append(im, inst);
}

static IrInst *new_binary(Importer *im, IrOp op, IrType type, IrInst *left, IrInst *right)
{
    IrInst *inst = build_new(im, op, type, 2);
    inst->inputs[0] = left;
    inst->inputs[1] = right;
    return inst;
}

IrInst *build_binary(Importer *im, IrOp op, IrType type, IrInst *left, IrInst *right)
{
    return build_append(im, new_binary(im, op, type, left, right));
}

IrInst *build_integer(Importer *im, IrType type, int64_t integer)
{
    IrInst *inst = build_leaf(im, IR_CONST, type);
    if (ir_is_vector(type))
        return ir_rewrite_integer(inst, 0);
    inst->integer = type == TY_I32 ? (int32_t)integer : integer;
    return inst;
}

IrInst *build_real(Importer *im, IrType type, double real)
{
    IrInst *inst = build_leaf(im, IR_CONST, type);
    inst->real = real;
    return inst;
}

IrInst *build_extend(Importer *im, IrType type, IrType from, IrInst *input)
{
    IrInst *inst = build_new(im, IR_EXTEND, type, 1);
    inst->access = from;
    inst->inputs[0] = input;
    return build_append(im, inst);
}

IrInst *build_compare(Importer *im, IrCondition condition, IrInst *left, IrInst *right)
{
    IrInst *inst = new_binary(im, IR_COMPARE, TY_I32, left, right);
    inst->condition = condition;
    return build_append(im, inst);
}

IrInst *build_select(Importer *im, IrCondition condition, IrInst *left, IrInst *right, IrInst *yes, IrInst *no)
{
    IrInst *inst = build_new(im, IR_SELECT, yes->type, 4);
    inst->condition = condition;
    inst->inputs[0] = left;
    inst->inputs[1] = right;
    inst->inputs[2] = yes;
    inst->inputs[3] = no;
    return build_append(im, inst);
}

void build_check(Importer *im, IrCondition condition, IrInst *left, IrInst *right, ErrorKind otherwise)
{
    IrInst *inst = new_binary(im, IR_CHECK, TY_VOID, left, right);
    inst->condition = condition;
    inst->integer = otherwise;
    build_append(im, inst);
}

void build_null_check(Importer *im, IrInst *pointer)
{
    build_unary(im, IR_NULL_CHECK, TY_VOID, pointer);
}

IrInst *build_header_read(Importer *im, IrOp op, IrInst *object)
{
    IrInst *inst = build_new(im, op, op == IR_LENGTH ? TY_I32 : TY_I64, 1);
    inst->flags = IR_MAY_FAULT;
    inst->inputs[0] = object;
    return build_append(im, inst);
}

IrInst *build_ensure(Importer *im, IrInst *value, Helper helper, const void *argument)
{
    IrInst *inst = build_new(im, IR_ENSURE, value->type, 1);
    inst->flags = IR_NON_NULL;
    inst->inputs[0] = value;
    inst->lazy.helper = helper;
    inst->lazy.argument = low_pointer(argument);
    return build_append(im, inst);
}

/* An instruction on the place's address, after `leading` other inputs. */
static IrInst *new_access(Importer *im, IrOp op, IrType type, Place place, uint32_t leading)
{
    IrInst *inst = build_new(im, op, type, leading + (place.base != NULL) + (place.index != NULL));
    inst->offset = place.offset;
    inst->local = place.local;
    if (place.base)
        inst->inputs[leading] = place.base;
    if (place.index) {
        inst->inputs[leading + 1] = place.index;
        inst->scale = place.scale;
    }
    return inst;
}

/* Makes the null check explicit. */
static Place checked(Importer *im, Place place)
{
    if (place.flags & IR_MAY_FAULT)
        build_null_check(im, place.base);
    place.flags &= ~IR_MAY_FAULT;
    return place;
}

uint16_t alignment_flag(IrType access)
{
    bool is_at_risk = ORDERED_ACCESSES_NEED_ALIGNMENT && ir_type_size(access) > 1 && !ir_is_float_or_vector(access);
    return is_at_risk ? IR_MAY_MISALIGN : 0;
}

static Place ready_to_access(Importer *im, Place place, IrType access)
{
    bool is_aligned = place.local || (place.base->type == TY_REF && place.offset % ir_type_size(access) == 0);
    if (place.flags & IR_VOLATILE && !is_aligned)
        place.flags |= alignment_flag(access);
    return place.index || (uint32_t)place.offset >= NULL_GUARD_SIZE ? checked(im, place) : place;
}

IrInst *build_load(Importer *im, Place place, IrType access)
{
    place = ready_to_access(im, place, access);
    IrInst *inst = new_access(im, place.local ? IR_LOAD_LOCAL : IR_LOAD, ir_value_type(access), place, 0);
    inst->access = access;
    /* The collector changes pointers even where the program does not. */
    inst->flags = ir_is_traced(access) ? place.flags & ~IR_INVARIANT : place.flags;
    return build_append(im, inst);
}

/* IL can pass an object off as a ref struct. */
static bool has_card(Place place)
{
    return !place.is_off_heap || (place.base && place.base->type == TY_REF);
}

void build_barrier(Importer *im, Place place)
{
    if (has_card(place))
        build_append(im, new_access(im, IR_BARRIER, TY_VOID, place, 0));
}

void build_store(Importer *im, Place place, IrType access, IrInst *value)
{
    place = ready_to_access(im, place, access);
    IrInst *inst = new_access(im, place.local ? IR_STORE_LOCAL : IR_STORE, TY_VOID, place, 1);
    inst->access = access;
    inst->flags = place.flags | (access == TY_REF && !has_card(place) && !place.local ? IR_OFF_HEAP : 0);
    inst->inputs[0] = value;
    build_append(im, inst);
    if (access == TY_REF && !ir_is_integer(value, 0))
        build_barrier(im, place);
}

IrInst *build_address(Importer *im, Place place)
{
    if (place.local)
        return build_append(im, new_access(im, IR_LOCAL_ADDRESS, TY_I64, place, 0));
    place = checked(im, place);
    if (place.base->type != TY_REF && !place.index && place.offset == 0)
        return place.base;
    IrInst *inst = new_access(im, IR_ADDRESS, place.base->type == TY_I64 ? TY_I64 : TY_BYREF, place, 0);
    inst->flags = IR_NON_NULL;
    return build_append(im, inst);
}

/* The address for a block operation, which does the null check itself if the place is just a pointer. */
static IrInst *block_operand(Importer *im, Place place, uint16_t *flags)
{
    *flags |= place.flags & IR_VOLATILE;
    if (place.local || place.index || place.offset != 0)
        return build_address(im, place);
    *flags |= place.flags & IR_MAY_FAULT;
    return place.base;
}

static void mark_cards(Importer *im, Place destination, const IrShape *shape)
{
    enum { CARD_SIZE = 1 << CARD_SHIFT };
    /* Marks less than a card apart cover every card between them. */
    int32_t marked = -1;
    int32_t unmarked = -1;
    for (uint32_t i = 0; i < shape->pointer_count; i++) {
        if (frame_slot_kind(shape->pointers[i]) != SLOT_REFERENCE)
            continue;
        int32_t offset = frame_slot_offset(shape->pointers[i]);
        if (unmarked >= 0 && offset - marked > CARD_SIZE) {
            build_barrier(im, place_plus(destination, (uint32_t)unmarked));
            marked = unmarked;
        }
        unmarked = offset;
        if (marked < 0 || offset - marked > CARD_SIZE) {
            build_barrier(im, place_plus(destination, (uint32_t)offset));
            marked = offset;
            unmarked = -1;
        }
    }
    if (unmarked >= 0)
        build_barrier(im, place_plus(destination, (uint32_t)unmarked));
}

void build_copy(Importer *im, Place destination, Place source, const IrShape *shape)
{
    uint16_t flags = shape->pointer_count && !has_card(destination) && !destination.local ? IR_OFF_HEAP : 0;
    IrInst *from = block_operand(im, source, &flags);
    IrInst *inst = new_binary(im, IR_COPY, TY_VOID, block_operand(im, destination, &flags), from);
    inst->flags = flags;
    inst->shape = shape;
    build_append(im, inst);
    mark_cards(im, destination, shape);
}

void build_zero_block(Importer *im, Place destination, const IrShape *shape)
{
    uint16_t flags = 0;
    IrInst *address = block_operand(im, destination, &flags);
    IrInst *inst = build_new(im, IR_ZERO, TY_VOID, 1);
    inst->inputs[0] = address;
    inst->flags = flags;
    inst->shape = shape;
    build_append(im, inst);
}

void build_zero(Importer *im, Place destination, const IrShape *shape)
{
    if (!shape_is_small(shape)) {
        build_zero_block(im, destination, shape);
        return;
    }
    for (uint32_t i = 0; i < shape->piece_count; i++) {
        IrPiece piece = shape->pieces[i];
        build_store(im, place_plus(destination, piece.offset), piece.type,
                    build_integer(im, ir_value_type(piece.type), 0));
        destination.flags &= ~IR_MAY_FAULT;
    }
}

IrBlock *block_new(Importer *im)
{
    IrBlock *block = ir_new_block(im->function);
    if (im->block) {
        block->handler = im->block->handler;
        block->flags = im->block->flags & (BLOCK_IN_FILTER | BLOCK_COLD);
    }
    return block;
}

void block_begin(Importer *im, IrBlock *block)
{
    VECTOR_PUSH(im->arena, &im->function->blocks, block);
    im->block = block;
}

void block_end(Importer *im, IrInst *last, IrBlock *const *successors, uint32_t count)
{
    IrBlock *block = im->block;
    if (!last->block)
        ir_insert(block, NULL, last);
    if (count)
        block->successors = (IrBlockList){arena_copy(im->arena, successors, count * sizeof(IrBlock *)), count, count};
    im->block = NULL;
}

void block_jump(Importer *im, IrBlock *target)
{
    block_end(im, build_new(im, IR_JUMP, TY_VOID, 0), &target, 1);
}

IrBlock *block_guard(Importer *im, IrCondition condition, IrInst *left, IrInst *right, float probability)
{
    IrBlock *successors[] = {block_new(im), block_new(im)};
    IrInst *branch = new_binary(im, IR_BRANCH, TY_VOID, left, right);
    branch->condition = condition;
    im->block->probability = probability;
    block_end(im, branch, successors, 2);
    block_begin(im, successors[0]);
    return successors[1];
}

void block_unreachable(Importer *im)
{
    IrBlock *rest = block_new(im);
    rest->flags |= BLOCK_COLD;
    block_end(im, build_new(im, IR_UNREACHABLE, TY_VOID, 0), NULL, 0);
    block_begin(im, rest);
}
