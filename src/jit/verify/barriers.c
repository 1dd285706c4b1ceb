#include "jit/verify/barriers.h"

#include "abi/mutator.h"
#include "jit/ir/build.h"

enum { DEEPEST_SUM = 12, LONGEST_PATH = 3, CARD_SIZE = 1 << CARD_SHIFT };

/* One way of coming to an instruction: the joins before it, nearest first, each with the edge that was taken. */
typedef struct Path {
    unsigned length;
    const IrBlock *joins[LONGEST_PATH];
    uint32_t edges[LONGEST_PATH];
} Path;

/* An address as a sum, so that two ways of computing it compare equal. */
typedef struct Sum {
    uint64_t variables; /* a hash of the terms that are not constant, which is linear in their factors */
    int64_t constant;
    const IrInst *base; /* the first of those terms */
    const IrInst *phi;  /* one of them that is a phi, or null */
    const Path *path;   /* decides phis */
    unsigned passed;    /* the joins of the path that lie after the term in hand */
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

/* Returns false unless the path decides the phi. */
static bool add_phi(Sum *sum, const IrInst *phi, uint64_t factor, unsigned depth)
{
    unsigned passed = sum->passed;
    for (unsigned i = passed; i < sum->path->length; i++) {
        if (sum->path->joins[i] == phi->block) {
            sum->passed = i + 1;
            add_value(sum, phi->inputs[sum->path->edges[i]], factor, depth);
            sum->passed = passed;
            return true;
        }
    }
    sum->phi = sum->phi ? sum->phi : phi;
    return false;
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
    } else if (value->op != IR_PHI || !add_phi(sum, value, factor, depth)) {
        /* Copies of one constant object are the same term. */
        uint64_t identity = value->op == IR_CONST ? ~(uint64_t)value->integer : value->id + UINT64_C(1);
        uint64_t hash = identity * 0x9E3779B97F4A7C15u;
        sum->variables += factor * ((hash ^ hash >> 31) | 1);
        sum->base = sum->base ? sum->base : value;
    }
}

static Sum written_address(const IrInst *inst, const Path *path)
{
    Sum sum = {.path = path};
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

/* Whether the barrier's address is the write's plus one constant, on every path that ends in this one. An address and
 * the object that it points into may each have come through a phi. */
static bool find_distance(const IrInst *write, const IrInst *barrier, Path path, int64_t *distance)
{
    Sum slot = written_address(write, &path);
    Sum mark = written_address(barrier, &path);
    *distance = (int64_t)((uint64_t)mark.constant - (uint64_t)slot.constant);
    if (slot.variables == mark.variables)
        return true;
    const IrInst *phi = slot.phi ? slot.phi : mark.phi;
    if (!phi || path.length == LONGEST_PATH)
        return false;
    unsigned last = path.length++;
    path.joins[last] = phi->block;
    for (uint32_t edge = 0; edge < phi->input_count; edge++) {
        int64_t earlier = *distance;
        path.edges[last] = edge;
        if (!find_distance(write, barrier, path, distance) || (edge > 0 && *distance != earlier))
            return false;
    }
    return true;
}

/* Two marks that are at most a card apart also cover what lies between them. */
static bool is_marked(const IrInst *write, int32_t offset)
{
    int64_t below = CARD_SIZE + 1;
    int64_t above = CARD_SIZE + 1;
    for (const IrInst *inst = write->next; inst && !(ir_effects(inst) & FX_SAFEPOINT); inst = inst->next) {
        int64_t distance = 0;
        if (inst->op != IR_BARRIER || !find_distance(write, inst, (Path){0}, &distance))
            continue;
        if (distance <= offset)
            below = MIN(below, offset - distance);
        if (distance >= offset)
            above = MIN(above, distance - offset);
        if (below + above <= CARD_SIZE)
            return true;
    }
    return false;
}

static bool is_covered(const IrInst *write, int32_t offset)
{
    const IrInst *base = written_address(write, &(Path){0}).base;
    if (!base || base->op == IR_LOCAL_ADDRESS || base->op == IR_STACK_ALLOCATE)
        return true;
    return is_marked(write, offset) || is_last_allocation(base, write);
}

static bool has_barriers(const IrInst *inst)
{
    if (inst->flags & IR_OFF_HEAP)
        return true;
    if (inst->op == IR_STORE || inst->op == IR_EXCHANGE || inst->op == IR_COMPARE_EXCHANGE)
        return inst->access != TY_REF || ir_is_integer(inst->inputs[0], 0) || is_covered(inst, 0);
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
                return error_set(err, ERR_INTERNAL,
                                 "bad IR in %s: b%u: v%u, %s, IL offset 0x%x: no barrier marks the card of the "
                                 "reference that it writes",
                                 function->name ? function->name : "a method", block->id, inst->id,
                                 ir_op_info[inst->op].text, inst->il_offset);
        }
    }
    return true;
}
