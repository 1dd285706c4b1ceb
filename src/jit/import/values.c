/* The evaluation stack, and moving its values between types, memory and paths. */
#include "jit/import/importer.h"

/* A type keeps its shape after the import has failed, since values of it may already have been split into pieces. */
const IrShape *require_shape(Importer *im, Type *type)
{
    Error later;
    const IrShape *shape = type ? shape_of(type, im->failed ? &later : im->err) : NULL;
    if (shape)
        return shape;
    fail(im);
    return ir_scalar_shape(TY_I64);
}

Value value_scalar(IrInst *inst, Type *type)
{
    return (Value){.kind = VALUE_SCALAR, .inst = inst, .type = type};
}

Value value_boolean(Importer *im, bool truth)
{
    return value_scalar(build_integer(im, TY_I32, truth), NULL);
}

Value value_force(Importer *im, Value value)
{
    return value.kind < VALUE_BOX ? value : lower_lazy(im, value);
}

static IrInst *mismatch(Importer *im, IrType wanted)
{
    fail_invalid(im, "a value on the stack has the wrong type");
    return build_integer(im, wanted, 0);
}

static IrInst *convert_to_word(Importer *im, IrInst *inst, IrType wanted)
{
    if (inst->op == IR_CONST && inst->integer == 0)
        return build_integer(im, wanted, 0);
    if (inst->type == TY_I32 && wanted == TY_REF)
        return mismatch(im, wanted);
    if (inst->type == TY_I32)
        return build_extend(im, TY_I64, TY_I32, inst);
    if (inst->type == TY_I64 && wanted == TY_BYREF)
        return inst;
    return build_unary(im, IR_RETYPE, wanted, inst);
}

/* The implicit conversions of ECMA-335 III.1.6, and those that CoreCLR also lets pass. */
static IrInst *convert_implicitly(Importer *im, IrInst *inst, IrType wanted)
{
    if (ir_is_float(inst->type) != ir_is_float(wanted) || ir_is_vector(inst->type) || ir_is_vector(wanted))
        return mismatch(im, wanted);
    if (ir_is_float(wanted))
        return build_unary(im, IR_FLOAT_TO_FLOAT, wanted, inst);
    if (wanted != TY_I32)
        return convert_to_word(im, inst, wanted);
    return build_unary(im, IR_TRUNCATE, TY_I32, inst->type == TY_I64 ? inst : convert_to_word(im, inst, TY_I64));
}

IrInst *value_as_scalar(Importer *im, Value value, IrType access)
{
    IrType wanted = ir_value_type(access);
    value = value_force(im, value);
    if (value.kind == VALUE_PIECES && require_shape(im, value.type)->piece_count == 1)
        value = value_scalar(value.pieces[0], NULL);
    if (value.kind != VALUE_SCALAR)
        return mismatch(im, wanted);
    return value.inst->type == wanted ? value.inst : convert_implicitly(im, value.inst, wanted);
}

IrInst *value_as_pointer(Importer *im, Value value)
{
    return value_as_scalar(im, value, TY_BYREF);
}

static Value as_scalar_type(Importer *im, Value value, Type *type)
{
    IrType access = shape_scalar(type);
    value = value_force(im, value);
    IrInst *inst = value_as_scalar(im, value, access);
    if (access == TY_REF && inst == value.inst && value.type)
        return value;
    bool is_in_range = value.kind == VALUE_SCALAR && value.type && shape_scalar(value.type) == access;
    if (access != ir_value_type(access) && !is_in_range)
        inst = build_extend(im, TY_I32, access, inst);
    return value_scalar(inst, type);
}

Value value_as(Importer *im, Value value, Type *type)
{
    if (is_void(type))
        return value_scalar(mismatch(im, TY_I32), NULL);
    if (type->storage != STORAGE_STRUCT)
        return as_scalar_type(im, value, type);
    value = value_force(im, value);
    if (value.type == type && value.kind != VALUE_SCALAR)
        return value;
    /* Generated IL may pass one struct as another of its size. */
    const IrShape *shape = require_shape(im, type);
    IrLocal *local = ir_new_local(im->function, shape, 0);
    if (value.kind == VALUE_SCALAR && shape->piece_count == 1)
        build_store(im, place_of_local(local), shape->pieces[0].type,
                    value_as_scalar(im, value, shape->pieces[0].type));
    else if (value.kind != VALUE_SCALAR && value.type->size == shape->size)
        value_store(im, place_of_local(local), value.type, value);
    else
        mismatch(im, TY_I32);
    return value_of_temporary(im, local, type);
}

Value value_load(Importer *im, Place place, Type *type)
{
    if (is_void(type))
        return value_scalar(mismatch(im, TY_I32), NULL);
    if (type->storage != STORAGE_STRUCT)
        return value_scalar(build_load(im, place, shape_scalar(type)), type);
    const IrShape *shape = require_shape(im, type);
    if (!shape_is_small(shape))
        return (Value){.kind = VALUE_MEMORY, .is_borrowed = true, .type = type, .inst = build_address(im, place)};
    IrInst **pieces = ARENA_ARRAY(im->arena, IrInst *, shape->piece_count);
    for (uint32_t i = 0; i < shape->piece_count; i++) {
        pieces[i] = build_load(im, place_plus(place, shape->pieces[i].offset), shape->pieces[i].type);
        place.flags &= ~IR_MAY_FAULT;
    }
    return value_pieces(im, type, pieces);
}

Value value_of_temporary(Importer *im, IrLocal *local, Type *type)
{
    Value value = value_load(im, place_of_local(local), type);
    value.is_borrowed = false;
    return value;
}

Value value_own(Importer *im, Value value)
{
    if (!value.is_borrowed)
        return value;
    return value_of_temporary(im, value_spill(im, value, value.type).local, value.type);
}

void value_store(Importer *im, Place place, Type *type, Value value)
{
    if (type->storage != STORAGE_STRUCT && !is_void(type)) {
        build_store(im, place, shape_scalar(type), value_as_scalar(im, value, shape_scalar(type)));
        return;
    }
    value = value_as(im, value, type);
    const IrShape *shape = require_shape(im, type);
    if (im->failed)
        return;
    place.is_off_heap |= type->is_byref_like;
    if (value.kind == VALUE_MEMORY) {
        build_copy(im, place, place_in(value.inst, 0), shape);
        return;
    }
    for (uint32_t i = 0; i < shape->piece_count; i++) {
        build_store(im, place_plus(place, shape->pieces[i].offset), shape->pieces[i].type, value.pieces[i]);
        place.flags &= ~IR_MAY_FAULT;
    }
}

Place value_spill(Importer *im, Value value, Type *type)
{
    Place place = place_of_local(ir_new_local(im->function, require_shape(im, type), 0));
    value_store(im, place, type, value);
    return place;
}

/* Whether the next instruction is done with a borrowed struct before anything could change it. */
static bool is_consumed_next(const Importer *im, Value value)
{
    const Unit *unit = im->unit;
    if (unit->next >= unit->il.code.size || unit->scan.block_numbers[unit->next])
        return false;
    switch (unit->il.code.data[unit->next]) {
    case IL_LDFLD:
    case IL_STFLD:
    case IL_STOBJ:
    case IL_STELEM:
    case IL_STLOC_0:
    case IL_STLOC_1:
    case IL_STLOC_2:
    case IL_STLOC_3:
    case IL_STLOC_S:
    case IL_POP:
    case IL_RET:
        return true;
    case IL_CALL:
    case IL_CALLVIRT:
        return value.inst->op == IR_LOCAL_ADDRESS;
    default:
        return false;
    }
}

void push(Importer *im, Value value)
{
    if (value.is_borrowed && !is_consumed_next(im, value))
        value = value_own(im, value);
    VECTOR_PUSH(im->arena, &im->stack, value);
}

void push_scalar(Importer *im, IrInst *inst)
{
    VECTOR_PUSH(im->arena, &im->stack, value_scalar(inst, NULL));
}

Value pop_lazy(Importer *im)
{
    if (LIKELY(stack_depth(im) > 0))
        return VECTOR_POP(&im->stack);
    fail_invalid(im, "the evaluation stack is empty");
    return value_boolean(im, false);
}

Value pop(Importer *im)
{
    return value_force(im, pop_lazy(im));
}

IrInst *pop_scalar(Importer *im)
{
    Value value = pop(im);
    return value.kind == VALUE_SCALAR ? value.inst : mismatch(im, TY_I32);
}

IrInst *pop_as(Importer *im, IrType type)
{
    return value_as_scalar(im, pop_lazy(im), type);
}

void join_arrive(Importer *im, Join *join, Value value)
{
    VECTOR_PUSH(im->arena, &join->arrivals, (Arrival){im->block, value});
    im->block = NULL;
}

void join_arrive_with_top(Importer *im, Join *join)
{
    join_arrive(im, join, is_void(join->type) ? (Value){0} : pop_lazy(im));
}

/* What every path knows of the class of its reference. */
static void merge_classes(const Join *join, Value *merged)
{
    Value first = join->arrivals.items[0].value;
    VECTOR_EACH(arrival, &join->arrivals) {
        if (arrival->value.kind != VALUE_SCALAR || !arrival->value.type || arrival->value.type != first.type)
            return;
        first.is_exact &= arrival->value.is_exact;
    }
    merged->type = first.type;
    merged->is_exact = first.is_exact;
}

/* There is at least one arrival. */
Value join_finish(Importer *im, Join *join)
{
    im->block = join->arrivals.items[0].block;
    if (join->arrivals.count == 1)
        return join->arrivals.items[0].value;
    IrBlock *continuation = block_new(im);
    IrLocal *local = is_void(join->type) ? NULL : ir_new_local(im->function, require_shape(im, join->type), 0);
    VECTOR_EACH(arrival, &join->arrivals) {
        im->block = arrival->block;
        if (local)
            value_store(im, place_of_local(local), join->type, arrival->value);
        continuation->flags &= im->block->flags;
        block_jump(im, continuation);
    }
    block_begin(im, continuation);
    if (!local)
        return (Value){0};
    Value merged = value_of_temporary(im, local, join->type);
    if (type_is_reference(join->type))
        merge_classes(join, &merged);
    return merged;
}
