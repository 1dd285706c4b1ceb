#include "jit/verify/barriers.h"

#include "abi/mutator.h"

enum { DEEPEST_SUM = 10, CARD_SIZE = 1 << CARD_SHIFT };

/* An address as a sum, so that two ways of computing it compare equal. */
typedef struct Sum {
    uint64_t variables; /* a hash of the terms that are not constant, which is linear in their factors */
    int64_t constant;
    const IrInst *base; /* the first of those terms */
} Sum;

static void add_value(Sum *sum, const IrInst *value, uint64_t factor, unsigned depth);

static void add_address(Sum *sum, const IrInst *access, uint64_t factor, unsigned depth)
{
    unsigned base = access->op == IR_STORE;
    sum->constant = (int64_t)((uint64_t)sum->constant + factor * (uint64_t)access->offset);
    add_value(sum, access->inputs[base], factor, depth);
    if (base + 1 < access->input_count)
        add_value(sum, access->inputs[base + 1], factor * access->scale, depth);
}

static void add_value(Sum *sum, const IrInst *value, uint64_t factor, unsigned depth)
{
    IrOp op = depth < DEEPEST_SUM && value->type != TY_I32 ? value->op : IR_PARAM;
    const IrInst *right = value->input_count == 2 ? value->inputs[1] : NULL;
    if (value->op == IR_CONST && value->type != TY_REF) {
        sum->constant = (int64_t)((uint64_t)sum->constant + factor * (uint64_t)value->integer);
    } else if (op == IR_ADDRESS) {
        add_address(sum, value, factor, depth + 1);
    } else if (right && (op == IR_ADD || op == IR_SUB)) {
        add_value(sum, value->inputs[0], factor, depth + 1);
        add_value(sum, right, op == IR_ADD ? factor : -factor, depth + 1);
    } else if (right && right->op == IR_CONST && (op == IR_MUL || op == IR_SHL)) {
        uint64_t multiplier = op == IR_MUL ? (uint64_t)right->integer : UINT64_C(1) << (right->integer & 63);
        add_value(sum, value->inputs[0], factor * multiplier, depth + 1);
    } else {
        uint64_t hash = (value->id + UINT64_C(1)) * 0x9E3779B97F4A7C15u;
        sum->variables += factor * ((hash ^ hash >> 31) | 1);
        sum->base = sum->base ? sum->base : value;
    }
}

static Sum written_address(const IrInst *inst)
{
    Sum sum = {0};
    if (inst->op == IR_STORE || inst->op == IR_BARRIER)
        add_address(&sum, inst, 1, 0);
    else
        add_value(&sum, inst->inputs[inst->op == IR_COPY ? 0 : 1], 1, 0);
    return sum;
}

static bool is_last_allocation(const IrInst *object, const IrInst *write)
{
    if (object->op != IR_NEW_OBJECT || object->table->flags & TABLE_HAS_FINALIZER ||
        instance_size(object->table, 0) >= LARGE_OBJECT_SIZE)
        return false;
    while (write && !(ir_effects(write) & FX_SAFEPOINT))
        write = write->previous;
    return write == object;
}

/* Two marks that are at most a card apart also cover what lies between them. */
static bool is_marked(const IrInst *write, Sum slot)
{
    int64_t below = CARD_SIZE + 1;
    int64_t above = CARD_SIZE + 1;
    for (const IrInst *inst = write->next; inst && !(ir_effects(inst) & FX_SAFEPOINT); inst = inst->next) {
        if (inst->op != IR_BARRIER)
            continue;
        Sum mark = written_address(inst);
        if (mark.variables == slot.variables && mark.constant <= slot.constant)
            below = MIN(below, slot.constant - mark.constant);
        if (mark.variables == slot.variables && mark.constant >= slot.constant)
            above = MIN(above, mark.constant - slot.constant);
        if (below + above <= CARD_SIZE)
            return true;
    }
    return false;
}

static bool is_covered(const IrInst *write, int32_t offset)
{
    Sum slot = written_address(write);
    slot.constant += offset;
    if (!slot.base || slot.base->op == IR_LOCAL_ADDRESS || slot.base->op == IR_STACK_ALLOCATE)
        return true;
    return is_marked(write, slot) || is_last_allocation(slot.base, write);
}

static bool has_barriers(const IrInst *inst)
{
    if (inst->flags & IR_OFF_HEAP)
        return true;
    if (inst->op == IR_STORE || inst->op == IR_EXCHANGE || inst->op == IR_COMPARE_EXCHANGE)
        return inst->access != TY_REF || inst->inputs[0]->op == IR_CONST || is_covered(inst, 0);
    for (uint32_t i = 0; inst->op == IR_COPY && i < inst->shape->pointer_count; i++) {
        FrameSlot pointer = inst->shape->pointers[i];
        if (frame_slot_kind(pointer) == SLOT_REFERENCE && !is_covered(inst, frame_slot_offset(pointer)))
            return false;
    }
    return true;
}

bool verify_barriers(const IrFunction *function, Error *err)
{
    IR_EACH_BLOCK(function, block) {
        IR_EACH_INST(block, inst) {
            if (!has_barriers(inst))
                return error_set(
                    err, ERR_INTERNAL,
                    "bad IR: b%u: v%u, %s, IL offset 0x%x: no barrier marks the card of the reference that it writes",
                    block->id, inst->id, ir_op_info[inst->op].text, inst->il_offset);
        }
    }
    return true;
}
