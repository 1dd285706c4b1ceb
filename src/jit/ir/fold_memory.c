/* Addresses and accesses. Every rule leaves the effective address as it was and computes no new pointer on the way,
 * so no BYREF leaves its object. */
#include "jit/ir/fold_rules.h"
#include "jit/ir/lanes.h"
#include "jit/references.h"

#include <stdalign.h>
#include <string.h>

typedef struct Mode {
    IrInst *base;
    IrInst *index;
    int64_t scale;
    int64_t offset;
} Mode;

static bool add_offset(Mode *mode, int64_t amount, int64_t scale)
{
    if (!fits_int32(amount) || !fits_int32(mode->offset + amount * scale))
        return false;
    mode->offset += amount * scale;
    return true;
}

static bool absorb_index(Mode *mode)
{
    IrInst *index = mode->index;
    if (!index)
        return false;
    if (ir_is_constant(index) && add_offset(mode, index->integer, mode->scale)) {
        mode->index = NULL;
        return true;
    }
    if (fold_has_constant(index, IR_ADD) && add_offset(mode, index->inputs[1]->integer, mode->scale)) {
        mode->index = index->inputs[0];
        return true;
    }
    if (!fold_has_constant(index, IR_SHL) || ir_unsigned(index->inputs[1]) > 3 ||
        mode->scale << index->inputs[1]->integer > 8)
        return false;
    mode->scale <<= index->inputs[1]->integer;
    mode->index = index->inputs[0];
    return true;
}

static bool absorb_base(Mode *mode)
{
    IrInst *base = mode->base;
    if (base->op != IR_ADDRESS && (base->op != IR_ADD || base->type != TY_I64))
        return false;
    Mode inner = {base->inputs[0], ir_index(base), base->op == IR_ADD ? 1 : base->scale, mode->offset};
    if (inner.base->op == IR_SHL && base->op == IR_ADD) {
        inner.base = inner.index;
        inner.index = base->inputs[0];
    }
    if (inner.index && ir_is_constant(inner.index))
        absorb_index(&inner);
    if ((inner.index && mode->index) || !add_offset(&inner, base->offset, 1))
        return false;
    *mode = inner.index ? inner : (Mode){inner.base, mode->index, mode->scale, inner.offset};
    return true;
}

static void drop_needless_fault(IrInst *inst, const IrInst *base)
{
    if (inst->flags & IR_MAY_FAULT && ir_is_non_null(base))
        inst->flags &= ~IR_MAY_FAULT;
}

static bool is_allowed(const IrInst *inst, const Mode *mode)
{
    return !(inst->flags & IR_MAY_FAULT) || (!mode->index && mode->offset >= 0 && mode->offset < NULL_GUARD_SIZE);
}

static void fold_mode(IrFunction *function, IrInst *inst)
{
    Mode mode = {ir_base(inst), ir_index(inst), inst->scale, inst->offset};
    drop_needless_fault(inst, mode.base);
    bool changed = false;
    for (Mode next = mode; (absorb_index(&next) || absorb_base(&next)) && is_allowed(inst, &next); mode = next) {
        if (inst->op == IR_ADDRESS && mode.base->flags & IR_NON_NULL)
            inst->flags |= IR_NON_NULL;
        if (next.base != mode.base && next.base->type == TY_REF)
            inst->flags |= mode.base->flags & (IR_IN_ARRAY | IR_IN_INSTANCE);
        /* A constant index may be out of bounds in code that never runs, so that memory is not ours to read. */
        if (mode.index && !next.index && next.base->type != TY_REF)
            inst->flags &= ~IR_INVARIANT;
        changed = true;
    }
    if (!changed)
        return;
    unsigned position = ir_base_position(inst);
    ir_resize_inputs(function, inst, position + (mode.index ? 2 : 1));
    inst->inputs[position] = mode.base;
    if (mode.index)
        inst->inputs[position + 1] = mode.index;
    inst->scale = mode.index ? (uint8_t)mode.scale : 0;
    inst->offset = (int32_t)mode.offset;
    drop_needless_fault(inst, mode.base);
}

/* Makes `inst` the `op` on a local, if its `size` bytes lie inside one. */
static bool move_to_local(IrFunction *function, IrInst *inst, IrOp op, uint32_t size)
{
    const IrInst *base = ir_base(inst);
    if (base->op != IR_LOCAL_ADDRESS || ir_index(inst) || inst->flags & IR_VOLATILE)
        return false;
    int64_t offset = (int64_t)base->offset + inst->offset;
    if (offset < 0 || offset + size > base->local->shape->size)
        return false;
    uint8_t access = inst->access;
    ir_rewrite(function, inst, op, op == IR_STORE_LOCAL ? inst->inputs[0] : NULL, NULL);
    inst->access = access;
    inst->local = base->local;
    inst->offset = (int32_t)offset;
    return true;
}

IrInst *fold_address(IrFunction *function, IrInst *inst)
{
    fold_mode(function, inst);
    IrInst *base = inst->inputs[0];
    if (ir_index(inst) || base->type == TY_REF)
        return inst;
    if (inst->offset == 0)
        return base;
    if (base->type == TY_I64 && ir_is_constant(base)) {
        inst->type = TY_I64;
        return ir_rewrite_integer(inst, (int64_t)(ir_unsigned(base) + (uint64_t)(int64_t)inst->offset));
    }
    if (move_to_local(function, inst, IR_LOCAL_ADDRESS, 0))
        inst->type = TY_I64;
    return inst;
}

static const void *constant_pointer(const IrInst *value)
{
    return value->op == IR_POINTER ? (const void *)(uintptr_t)value->integer : NULL;
}

static IrInst *rewrite_as_type(IrFunction *function, IrInst *inst, uintptr_t handle)
{
    ir_rewrite_integer(inst, (int64_t)handle);
    if (handle) {
        inst->op = IR_POINTER;
        references_note_type(function, (const MethodTable *)(handle & ~(uintptr_t)(alignof(MethodTable) - 1)));
    }
    return inst;
}

static IrInst *read_invariant(IrFunction *function, IrInst *inst)
{
    const uint8_t *base = constant_pointer(inst->inputs[0]);
    uint32_t size = ir_type_size(inst->access);
    if (!base || ir_index(inst))
        return inst;
    if (inst->inputs[0]->type == TY_REF &&
        (inst->offset < 0 || inst->offset + size > object_size((const Object *)base)))
        return inst;
    if (inst->flags & IR_NON_NULL) {
        inst->flags &= ~IR_INVARIANT; /* it is set before the load can run, as a vtable is by a type's first instance */
        return inst;
    }
    if (ir_is_float_or_vector(inst->access))
        return lanes_rewrite_constant(function, inst, inst->access, base + inst->offset);
    uint64_t bits = 0;
    memcpy(&bits, base + inst->offset, size);
    if (inst->flags & IR_GIVES_TYPE)
        return rewrite_as_type(function, inst, bits);
    if (ir_is_traced(inst->access) && bits != 0) {
        inst->flags |= inst->access == TY_REF ? IR_NON_NULL : 0; /* the object may still move */
        return inst;
    }
    return ir_rewrite_integer(inst, ir_wrap(inst->access, bits));
}

IrInst *fold_load(IrFunction *function, IrInst *inst)
{
    fold_mode(function, inst);
    if (move_to_local(function, inst, IR_LOAD_LOCAL, ir_type_size(inst->access)))
        return inst;
    return (inst->flags & (IR_INVARIANT | IR_VOLATILE)) == IR_INVARIANT ? read_invariant(function, inst) : inst;
}

/* A narrow store needs no narrowing before it. */
IrInst *fold_store_local(IrFunction *function, IrInst *inst)
{
    (void)function;
    IrInst *value = inst->inputs[0];
    if (value->op == IR_EXTEND && value->type == TY_I32 && value->inputs[0]->type == TY_I32 &&
        ir_type_size(value->access) >= ir_type_size(inst->access))
        inst->inputs[0] = value->inputs[0];
    return inst;
}

IrInst *fold_store(IrFunction *function, IrInst *inst)
{
    fold_mode(function, inst);
    move_to_local(function, inst, IR_STORE_LOCAL, ir_type_size(inst->access));
    return fold_store_local(function, inst);
}

IrInst *fold_barrier(IrFunction *function, IrInst *inst)
{
    fold_mode(function, inst);
    IrOp base = inst->inputs[0]->op;
    return base == IR_LOCAL_ADDRESS || base == IR_STACK_ALLOCATE ? NULL : inst;
}

IrInst *fold_block_write(IrFunction *function, IrInst *inst)
{
    (void)function;
    IrInst *destination = inst->inputs[0];
    IrInst *source = inst->inputs[inst->input_count - 1];
    if (ir_is_non_null(destination))
        drop_needless_fault(inst, source);
    if (inst->op != IR_COPY || inst->flags & (IR_MAY_FAULT | IR_VOLATILE))
        return inst;
    bool is_same_local = destination->op == IR_LOCAL_ADDRESS && source->op == IR_LOCAL_ADDRESS &&
                         destination->local == source->local && destination->offset == source->offset;
    return is_same_local || destination == source ? NULL : inst;
}

IrInst *fold_header_read(IrFunction *function, IrInst *inst)
{
    IrInst *object = inst->inputs[0];
    const Array *constant = object->type == TY_REF ? constant_pointer(object) : NULL;
    drop_needless_fault(inst, object);
    if (inst->op == IR_LENGTH) {
        if (object->op == IR_NEW_ARRAY) {
            inst->flags |= IR_NON_NEGATIVE;
            return fold_again(function, inst, IR_TRUNCATE, object->inputs[0], NULL);
        }
        return constant ? ir_rewrite_integer(inst, constant->length) : inst;
    }
    if (object->op == IR_NEW_OBJECT || object->op == IR_NEW_ARRAY)
        return rewrite_as_type(function, inst, (uintptr_t)object->table);
    return constant ? rewrite_as_type(function, inst, constant->header.type) : inst;
}

IrInst *fold_null_check(IrFunction *function, IrInst *inst)
{
    (void)function;
    IrInst *pointer = inst->inputs[0];
    if (ir_is_non_null(pointer))
        return NULL;
    /* A field of null is as sure to fault as null itself. */
    if (pointer->op == IR_ADDRESS && !ir_index(pointer) && pointer->inputs[0]->type == TY_REF && pointer->offset >= 0 &&
        pointer->offset < NULL_GUARD_SIZE)
        inst->inputs[0] = pointer->inputs[0];
    return inst;
}

IrInst *fold_ensure(IrFunction *function, IrInst *inst)
{
    (void)function;
    return ir_is_non_null(inst->inputs[0]) ? inst->inputs[0] : inst;
}
