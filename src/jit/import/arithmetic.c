/* Arithmetic, comparisons and conversions (ECMA-335 III.1.5). */
#include "jit/import/importer.h"

#include <math.h>

typedef enum Family { FAMILY_NONE, BINARY, SHIFT, UNARY, COMPARE, BRANCH, CONVERT, CHECKED, CHECKED_UNSIGNED } Family;

/* `operand` is an IrOp, an IrCondition or a Storage, as the family needs. */
typedef struct Row {
    uint8_t family;
    uint8_t operand;
} Row;

#define ROW(opcode, family, operand) [IL_INDEX(IL_##opcode)] = {family, operand}
#define SAME(opcode, family) ROW(opcode, family, IR_##opcode)
#define BRANCHES(opcode, condition) ROW(opcode, BRANCH, condition), ROW(opcode##_S, BRANCH, condition)
#define CONVERSIONS(suffix, storage)                                                \
    ROW(CONV_##suffix, CONVERT, storage), ROW(CONV_OVF_##suffix, CHECKED, storage), \
        ROW(CONV_OVF_##suffix##_UN, CHECKED_UNSIGNED, storage)

// clang-format off
static const Row rows[IL_INDEX_COUNT] = {
    SAME(ADD, BINARY), SAME(SUB, BINARY), SAME(MUL, BINARY), SAME(AND, BINARY), SAME(OR, BINARY), SAME(XOR, BINARY),
    SAME(DIV, BINARY), SAME(DIV_UN, BINARY), SAME(REM, BINARY), SAME(REM_UN, BINARY),
    SAME(ADD_OVF, BINARY), SAME(SUB_OVF, BINARY), SAME(MUL_OVF, BINARY),
    SAME(ADD_OVF_UN, BINARY), SAME(SUB_OVF_UN, BINARY), SAME(MUL_OVF_UN, BINARY),
    SAME(SHL, SHIFT), SAME(SHR, SHIFT), SAME(SHR_UN, SHIFT),
    SAME(NEG, UNARY), SAME(NOT, UNARY),
    ROW(CEQ, COMPARE, IR_EQ), ROW(CLT, COMPARE, IR_LT), ROW(CGT, COMPARE, IR_GT),
    ROW(CLT_UN, COMPARE, IR_ULT), ROW(CGT_UN, COMPARE, IR_UGT),
    BRANCHES(BEQ, IR_EQ), BRANCHES(BLT, IR_LT), BRANCHES(BLE, IR_LE), BRANCHES(BGT, IR_GT), BRANCHES(BGE, IR_GE),
    BRANCHES(BNE_UN, IR_NE), BRANCHES(BLT_UN, IR_ULT), BRANCHES(BLE_UN, IR_ULE), BRANCHES(BGT_UN, IR_UGT),
    BRANCHES(BGE_UN, IR_UGE),
    CONVERSIONS(I1, STORAGE_I1), CONVERSIONS(I2, STORAGE_I2), CONVERSIONS(I4, STORAGE_I4), CONVERSIONS(I8, STORAGE_I8),
    CONVERSIONS(U1, STORAGE_U1), CONVERSIONS(U2, STORAGE_U2), CONVERSIONS(U4, STORAGE_U4), CONVERSIONS(U8, STORAGE_U8),
    CONVERSIONS(I, STORAGE_I8), CONVERSIONS(U, STORAGE_U8),
    ROW(CONV_R4, CONVERT, STORAGE_R4), ROW(CONV_R8, CONVERT, STORAGE_R8),
};
// clang-format on

typedef struct Range {
    int64_t least;
    uint64_t most;
} Range;

static const Range ranges[] = {
    [STORAGE_I1] = {INT8_MIN, INT8_MAX},   [STORAGE_U1] = {0, UINT8_MAX},         [STORAGE_I2] = {INT16_MIN, INT16_MAX},
    [STORAGE_U2] = {0, UINT16_MAX},        [STORAGE_I4] = {INT32_MIN, INT32_MAX}, [STORAGE_U4] = {0, UINT32_MAX},
    [STORAGE_I8] = {INT64_MIN, INT64_MAX}, [STORAGE_U8] = {0, UINT64_MAX},
};

IrInst *convert_to_raw_pointer(Importer *im, IrInst *pointer)
{
    /* A replacement must leave such a variable where it is. */
    if (pointer->op == IR_LOCAL_ADDRESS && !im->optimizing)
        pointer->local->flags |= LOCAL_KEPT;
    return value_as_scalar(im, value_scalar(pointer, NULL), TY_I64);
}

static IrInst *widen(Importer *im, IrInst *input, IrType type, bool is_unsigned)
{
    if (input->type == TY_I32 && type == TY_I64 && is_unsigned)
        return build_extend(im, TY_I64, TY_U32, input);
    return value_as_scalar(im, value_scalar(input, NULL), type);
}

static IrType common_type(const IrInst *left, const IrInst *right)
{
    if (left->type == right->type && !ir_is_traced(left->type))
        return left->type;
    return ir_is_float(left->type) ? TY_F64 : TY_I64;
}

static IrInst *float_binary(Importer *im, IrOp op, IrInst *left, IrInst *right)
{
    if (op == IR_REM)
        return lower_helper_call(im, left->type == TY_F64 ? HELPER_REMAINDER : HELPER_REMAINDER_SINGLE, left->type,
                                 left, right);
    if (op != IR_ADD && op != IR_SUB && op != IR_MUL && op != IR_DIV)
        fail_invalid(im, "an integer operation has a floating-point operand");
    return build_binary(im, op == IR_DIV ? IR_FLOAT_DIV : op, left->type, left, right);
}

static IrInst *binary(Importer *im, IrOp op, IrInst *left, IrInst *right)
{
    bool adds = op == IR_ADD || op == IR_ADD_OVF_UN;
    bool subtracts = op == IR_SUB || op == IR_SUB_OVF_UN;
    if (adds && ir_is_traced(right->type) && !ir_is_traced(left->type))
        return binary(im, op, right, left);
    if ((adds || subtracts) && ir_is_traced(left->type) && !ir_is_traced(right->type)) {
        IrInst *distance = widen(im, right, TY_I64, false);
        return build_binary(im, adds ? IR_ADD : IR_SUB, TY_BYREF, widen(im, left, TY_BYREF, false), distance);
    }
    bool is_unsigned = op == IR_ADD_OVF_UN || op == IR_SUB_OVF_UN || op == IR_MUL_OVF_UN;
    IrType type = common_type(left, right);
    left = widen(im, left, type, is_unsigned);
    right = widen(im, right, type, is_unsigned);
    return ir_is_float(type) ? float_binary(im, op, left, right) : build_binary(im, op, type, left, right);
}

static IrInst *integer_operand(Importer *im, IrInst *input)
{
    return input->type == TY_I32 ? input : widen(im, input, TY_I64, false);
}

static bool is_null(Value value)
{
    return value.kind == VALUE_SCALAR && value.inst->op == IR_CONST && value.inst->type == TY_REF &&
           !value.inst->integer;
}

typedef struct Comparison {
    IrCondition condition;
    IrInst *left;
    IrInst *right;
} Comparison;

/* As in CoreCLR, an int32 that meets a native int keeps its sign, unless it is a variable in a `.un` branch. */
static Comparison pop_comparison(Importer *im, IrCondition condition, bool is_branch)
{
    Value right = pop_lazy(im);
    if (is_null(right) && (condition <= IR_NE || condition == IR_UGT)) {
        IrInst *test = lower_null_test(im, pop_lazy(im));
        return (Comparison){condition == IR_EQ ? IR_EQ : IR_NE, test, build_integer(im, test->type, 0)};
    }
    push(im, right);
    IrInst *second = pop_scalar(im);
    IrInst *first = pop_scalar(im);
    if (first->type != second->type && (ir_type_size(first->type) == 4 || ir_type_size(second->type) == 4 ||
                                        ir_is_float(first->type) || ir_is_float(second->type))) {
        IrType type = common_type(first, second);
        bool is_unsigned = is_branch && (condition == IR_NE || condition >= IR_ULT);
        first = widen(im, first, type, is_unsigned && first->op != IR_CONST);
        second = widen(im, second, type, is_unsigned && second->op != IR_CONST);
    }
    return (Comparison){condition, first, second};
}

static IrInst *convert_to_float(Importer *im, IrInst *input, IrType type)
{
    if (ir_is_float(input->type))
        return widen(im, input, type, false);
    return build_unary(im, IR_INT_TO_FLOAT, type, integer_operand(im, input));
}

IrInst *convert_number(Importer *im, IrInst *input, Storage target)
{
    IrType access = shape_access(target);
    IrType type = ir_value_type(access);
    if (ir_is_float(type))
        return convert_to_float(im, input, type);
    if (ir_is_float(input->type))
        input = build_unary(im, target == STORAGE_U4 || target == STORAGE_U8 ? IR_FLOAT_TO_UINT : IR_FLOAT_TO_INT, type,
                            input);
    else if (input->type != TY_I32)
        input = convert_to_raw_pointer(im, input);
    input = widen(im, input, type, target == STORAGE_U8);
    return access == type ? input : build_extend(im, TY_I32, access, input);
}

static void check_float_range(Importer *im, IrInst *input, Range range)
{
    /* The fraction is dropped, so anything short of the next integer passes. NaN fails both tests. */
    input = widen(im, input, TY_F64, false);
    double below = range.least == INT64_MIN ? nextafter((double)INT64_MIN, -INFINITY) : (double)(range.least - 1);
    build_check(im, IR_GT, input, build_real(im, TY_F64, below), ERR_OVERFLOW);
    build_check(im, IR_LT, input, build_real(im, TY_F64, (double)range.most + 1), ERR_OVERFLOW);
}

static void check_integer_range(Importer *im, IrInst *input, Range range, bool is_unsigned)
{
    Storage source = input->type == TY_I32 ? STORAGE_I4 : STORAGE_I8;
    Range have = ranges[source + is_unsigned];
    if (range.least <= have.least && range.most >= have.most)
        return;
    if (have.least < 0 && range.least < 0) {
        build_check(im, IR_GE, input, build_integer(im, input->type, range.least), ERR_OVERFLOW);
        build_check(im, IR_LE, input, build_integer(im, input->type, (int64_t)range.most), ERR_OVERFLOW);
        return;
    }
    build_check(im, IR_ULE, input, build_integer(im, input->type, (int64_t)MIN(range.most, have.most)), ERR_OVERFLOW);
}

static IrInst *convert_checked(Importer *im, IrInst *input, Storage target, bool is_unsigned)
{
    if (ir_is_float(input->type)) {
        check_float_range(im, input, ranges[target]);
        return convert_number(im, input, target);
    }
    input = integer_operand(im, input);
    check_integer_range(im, input, ranges[target], is_unsigned);
    return convert_number(im, input, target == STORAGE_I8 && is_unsigned ? STORAGE_U8 : target);
}

/* Followed by conv.r4 it rounds once, as CoreCLR does. */
static IrInst *convert_unsigned_to_float(Importer *im, IrInst *input)
{
    const Unit *unit = im->unit;
    if (ir_is_float(input->type))
        return widen(im, input, TY_F64, false);
    bool narrows = unit->next < unit->il.code.size && unit->il.code.data[unit->next] == IL_CONV_R4;
    IrOp op = input->type == TY_I32 ? IR_INT_TO_FLOAT : IR_UINT_TO_FLOAT;
    return build_unary(im, op, narrows ? TY_F32 : TY_F64, widen(im, input, TY_I64, true));
}

static IrInst *check_finite(Importer *im, IrInst *input)
{
    if (!ir_is_float(input->type))
        fail_invalid(im, "ckfinite needs a floating-point value");
    IrInst *magnitude = build_unary(im, IR_ABS, input->type, input);
    build_check(im, IR_LT, magnitude, build_real(im, input->type, INFINITY), ERR_OVERFLOW);
    return input;
}

static IrInst *compute(Importer *im, Row row)
{
    if (row.family == COMPARE) {
        Comparison comparison = pop_comparison(im, row.operand, false);
        return build_compare(im, comparison.condition, comparison.left, comparison.right);
    }
    IrInst *top = row.family == SHIFT ? pop_as(im, TY_I32) : pop_scalar(im);
    switch (row.family) {
    case BINARY:
        return binary(im, row.operand, pop_scalar(im), top);
    case SHIFT: {
        IrInst *shifted = integer_operand(im, pop_scalar(im));
        return build_binary(im, row.operand, shifted->type, shifted, top);
    }
    case UNARY:
        top = row.operand == IR_NEG && ir_is_float(top->type) ? top : integer_operand(im, top);
        return build_unary(im, row.operand, top->type, top);
    case CONVERT:
        return convert_number(im, top, row.operand);
    default:
        return convert_checked(im, top, row.operand, row.family == CHECKED_UNSIGNED);
    }
}

bool import_arithmetic(Importer *im, const IlInstruction *instruction)
{
    Row row = rows[IL_INDEX(instruction->opcode)];
    if (row.family == BRANCH) {
        Comparison comparison = pop_comparison(im, row.operand, true);
        import_branch(im, comparison.condition, comparison.left, comparison.right, instruction->target);
    } else if (row.family != FAMILY_NONE) {
        push_scalar(im, compute(im, row));
    } else if (instruction->opcode == IL_CONV_R_UN) {
        push_scalar(im, convert_unsigned_to_float(im, pop_scalar(im)));
    } else if (instruction->opcode == IL_CKFINITE) {
        push_scalar(im, check_finite(im, pop_scalar(im)));
    } else {
        return false;
    }
    return true;
}
