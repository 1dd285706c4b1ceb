/* Algebra on integers. Floats get only the rules that hold for NaN and both zeros. */
#include "jit/ir/fold_rules.h"

static IrInst *with_integer(IrFunction *function, IrInst *inst, IrOp op, IrInst *first, uint64_t second)
{
    return fold_again(function, inst, op, first, ir_emit_integer(function, inst, inst->type, (int64_t)second));
}

static IrInst *with_count(IrFunction *function, IrInst *inst, IrOp op, IrInst *first, int64_t count)
{
    return fold_again(function, inst, op, first, ir_emit_integer(function, inst, TY_I32, count));
}

/* Pointer arithmetic has one form, so that the addressing rules see all of it. */
static IrInst *to_address(IrFunction *function, IrInst *inst, IrInst *base, IrInst *index)
{
    ir_rewrite(function, inst, IR_ADDRESS, base, index)->scale = 1;
    return ir_fold(function, inst);
}

static bool is_pointer(const IrInst *value)
{
    return value->type == TY_BYREF || value->op == IR_LOCAL_ADDRESS;
}

/* Whether `a` is minus `b`, modulo the width. */
static bool is_opposite_count(const IrInst *a, const IrInst *b, unsigned bits)
{
    if (a->op == IR_NEG)
        return a->inputs[0] == b;
    return a->op == IR_SUB && a->inputs[1] == b && ir_is_constant(a->inputs[0]) && a->inputs[0]->integer % bits == 0;
}

static IrInst *fold_rotation(IrFunction *function, IrInst *inst)
{
    bool left_is_first = inst->inputs[0]->op == IR_SHL;
    IrInst *up = inst->inputs[left_is_first ? 0 : 1];
    IrInst *down = inst->inputs[left_is_first ? 1 : 0];
    if (up->op != IR_SHL || down->op != IR_SHR_UN || up->inputs[0] != down->inputs[0])
        return inst;
    unsigned bits = ir_type_bits(inst->type);
    IrInst *a = up->inputs[1];
    IrInst *b = down->inputs[1];
    bool rotates = false;
    if (ir_is_constant(a) && ir_is_constant(b))
        rotates = (a->integer & (bits - 1)) + (b->integer & (bits - 1)) == bits;
    else if (inst->op == IR_OR) /* a count of zero leaves two whole copies, which only OR makes one */
        rotates = is_opposite_count(a, b, bits) || is_opposite_count(b, a, bits);
    return rotates ? ir_rewrite(function, inst, IR_ROTATE_LEFT, up->inputs[0], a) : inst;
}

IrInst *fold_add(IrFunction *function, IrInst *inst)
{
    IrInst *left = inst->inputs[0];
    IrInst *right = inst->inputs[1];
    if (ir_is_float(inst->type))
        return inst;
    if (is_pointer(right) && left->type != TY_BYREF)
        return to_address(function, inst, right, left);
    if (inst->type == TY_BYREF || is_pointer(left))
        return to_address(function, inst, left, right);
    if (right->op == IR_NEG)
        return fold_again(function, inst, IR_SUB, left, right->inputs[0]);
    if (!ir_is_constant(right))
        return fold_rotation(function, inst);
    if (right->integer == 0)
        return left;
    if (fold_has_constant(left, IR_ADD))
        return with_integer(function, inst, IR_ADD, left->inputs[0], ir_unsigned(left->inputs[1]) + ir_unsigned(right));
    return inst;
}

IrInst *fold_subtract(IrFunction *function, IrInst *inst)
{
    IrInst *left = inst->inputs[0];
    IrInst *right = inst->inputs[1];
    if (ir_is_float(inst->type))
        return inst;
    if (ir_is_constant(right) && right->type != TY_BYREF) {
        IrInst *negated = ir_emit_integer(function, inst, right->type, (int64_t)-ir_unsigned(right));
        return fold_again(function, inst, IR_ADD, left, negated);
    }
    if (inst->type == TY_BYREF || left->type != right->type || left->type == TY_BYREF)
        return inst;
    if (left == right)
        return ir_rewrite_integer(inst, 0);
    if (ir_is_integer(left, 0))
        return fold_again(function, inst, IR_NEG, right, NULL);
    if (left->op == IR_ADD && (left->inputs[0] == right || left->inputs[1] == right))
        return left->inputs[left->inputs[0] == right ? 1 : 0];
    return inst;
}

IrInst *fold_multiply(IrFunction *function, IrInst *inst)
{
    IrInst *left = inst->inputs[0];
    IrInst *right = inst->inputs[1];
    if (ir_is_float(inst->type) || !ir_is_constant(right))
        return inst;
    uint64_t factor = ir_unsigned(right);
    if (factor <= 1)
        return factor == 0 ? right : left;
    if (right->integer == -1)
        return fold_again(function, inst, IR_NEG, left, NULL);
    if (fold_has_constant(left, IR_MUL))
        return with_integer(function, inst, IR_MUL, left->inputs[0], ir_unsigned(left->inputs[1]) * factor);
    if (fold_is_power_of_two(factor))
        return with_count(function, inst, IR_SHL, left, __builtin_ctzll(factor));
    return inst;
}

IrInst *fold_and(IrFunction *function, IrInst *inst)
{
    IrInst *left = inst->inputs[0];
    IrInst *right = inst->inputs[1];
    if (left == right || ir_is_integer(right, -1))
        return left;
    if (!ir_is_constant(right))
        return inst;
    uint64_t mask = ir_unsigned(right);
    if (mask == 0)
        return right;
    if (fold_has_constant(left, IR_AND))
        return with_integer(function, inst, IR_AND, left->inputs[0], ir_unsigned(left->inputs[1]) & mask);
    if (!fold_is_power_of_two(mask + 1))
        return inst;
    IrRange range = ir_range(left);
    return range.low >= 0 && range.high <= right->integer ? left : inst;
}

IrInst *fold_or(IrFunction *function, IrInst *inst)
{
    IrInst *left = inst->inputs[0];
    IrInst *right = inst->inputs[1];
    if (left == right || ir_is_integer(right, 0))
        return left;
    if (ir_is_integer(right, -1))
        return right;
    if (ir_is_constant(right) && fold_has_constant(left, IR_OR))
        return with_integer(function, inst, IR_OR, left->inputs[0], ir_unsigned(left->inputs[1]) | ir_unsigned(right));
    return fold_rotation(function, inst);
}

IrInst *fold_xor(IrFunction *function, IrInst *inst)
{
    IrInst *left = inst->inputs[0];
    IrInst *right = inst->inputs[1];
    if (left == right)
        return ir_rewrite_integer(inst, 0);
    if (ir_is_integer(right, 0))
        return left;
    if (ir_is_integer(right, -1))
        return fold_again(function, inst, IR_NOT, left, NULL);
    if (ir_is_integer(right, 1) && left->op == IR_COMPARE) {
        ir_rewrite(function, inst, IR_COMPARE, left->inputs[0], left->inputs[1]);
        inst->condition = (uint8_t)ir_negate(left->condition, left->inputs[0]->type);
        return inst;
    }
    return fold_rotation(function, inst);
}

IrInst *fold_shift(IrFunction *function, IrInst *inst)
{
    IrInst *value = inst->inputs[0];
    IrInst *count = inst->inputs[1];
    int64_t mask = ir_type_bits(inst->type) - 1;
    if (fold_has_constant(count, IR_AND) && (count->inputs[1]->integer & mask) == mask)
        return fold_again(function, inst, inst->op, value, count->inputs[0]);
    if (!ir_is_constant(count))
        return inst;
    int64_t distance = count->integer & mask;
    if (distance == 0)
        return value;
    if (distance != count->integer)
        return with_count(function, inst, inst->op, value, distance);
    if (fold_has_constant(value, inst->op)) {
        int64_t total = distance + (value->inputs[1]->integer & mask);
        if (total <= mask)
            return with_count(function, inst, inst->op, value->inputs[0], total);
    }
    return inst;
}

/* For the operations that undo themselves. */
IrInst *fold_unary(IrFunction *function, IrInst *inst)
{
    (void)function;
    IrInst *input = inst->inputs[0];
    return input->op == inst->op ? input->inputs[0] : inst;
}

IrInst *fold_divide(IrFunction *function, IrInst *inst)
{
    IrInst *left = inst->inputs[0];
    IrInst *right = inst->inputs[1];
    if (!ir_is_constant(right))
        return inst;
    bool is_remainder = inst->op == IR_REM || inst->op == IR_REM_UN;
    if (right->integer == 1)
        return is_remainder ? ir_rewrite_integer(inst, 0) : left;
    if (inst->op == IR_DIV || inst->op == IR_REM) {
        if (right->integer <= 0 || ir_range(left).low < 0)
            return inst;
        inst->op = is_remainder ? IR_REM_UN : IR_DIV_UN;
    }
    uint64_t divisor = ir_unsigned(right);
    if (!fold_is_power_of_two(divisor))
        return inst;
    if (is_remainder)
        return with_integer(function, inst, IR_AND, left, divisor - 1);
    return with_count(function, inst, IR_SHR_UN, left, __builtin_ctzll(divisor));
}

/* Drops the overflow check where the operands are small and not negative, so that both readings of them agree. */
IrInst *fold_checked(IrFunction *function, IrInst *inst)
{
    if (inst->type == TY_BYREF)
        return inst;
    IrRange a = ir_range(inst->inputs[0]);
    IrRange b = ir_range(inst->inputs[1]);
    if (a.low < 0 || b.low < 0)
        return inst;
    int64_t highest = fold_type_range(inst->type).high;
    IrOp plain = IR_SUB;
    bool is_safe = inst->op == IR_SUB_OVF || a.low >= b.high;
    if (inst->op == IR_ADD_OVF || inst->op == IR_ADD_OVF_UN) {
        plain = IR_ADD;
        is_safe = a.high <= highest - b.high;
    } else if (inst->op == IR_MUL_OVF || inst->op == IR_MUL_OVF_UN) {
        plain = IR_MUL;
        is_safe = (__int128)a.high * b.high <= highest;
    }
    return is_safe ? fold_again(function, inst, plain, inst->inputs[0], inst->inputs[1]) : inst;
}

IrInst *fold_extend(IrFunction *function, IrInst *inst)
{
    IrInst *input = inst->inputs[0];
    uint32_t size = ir_type_size(inst->access);
    if (size == ir_type_size(inst->type))
        return input->type == inst->type ? input : fold_again(function, inst, IR_TRUNCATE, input, NULL);
    IrRange range = ir_range(input);
    IrRange kept = fold_type_range(inst->access);
    if (range.low >= kept.low && range.high <= kept.high) {
        if (input->type == inst->type)
            return input;
        if (inst->type == TY_I64)
            inst->access = range.low >= 0 ? TY_U32 : TY_I32;
    } else if (input->op == IR_EXTEND && ir_type_size(input->access) >= size) {
        inst->inputs[0] = input->inputs[0];
        return ir_fold(function, inst);
    }
    return inst;
}

IrInst *fold_truncate(IrFunction *function, IrInst *inst)
{
    IrInst *input = inst->inputs[0];
    if (input->op != IR_EXTEND)
        return inst;
    ir_rewrite(function, inst, IR_EXTEND, input->inputs[0], NULL)->access = input->access;
    return ir_fold(function, inst);
}

IrInst *fold_retype(IrFunction *function, IrInst *inst)
{
    (void)function;
    IrInst *input = inst->inputs[0];
    if (input->type == inst->type)
        return input;
    if (ir_is_integer(input, 0))
        return ir_rewrite_integer(inst, 0);
    bool never_moves = input->op == IR_LOCAL_ADDRESS || input->op == IR_STACK_ALLOCATE || ir_is_constant(input);
    if (inst->type == TY_BYREF && input->type == TY_I64 && never_moves)
        return input;
    if (inst->type == TY_I64 && input->op == IR_RETYPE && input->inputs[0]->type == TY_I64)
        return input->inputs[0];
    return inst;
}
