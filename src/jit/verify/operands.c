#include "jit/verify/operands.h"

#include "jit/ir/lanes.h"

#define REQUIRE(condition, rule) ((condition) ? NULL : (rule))

static bool is_integer(IrType type)
{
    return type == TY_I32 || type == TY_I64;
}

static bool is_word(IrType type)
{
    return type == TY_I64 || ir_is_traced(type);
}

static bool fits(IrType expected, const IrInst *value)
{
    return value->type == expected || (expected == TY_BYREF && value->type == TY_I64);
}

static bool inputs_fit(const IrInst *inst, unsigned first)
{
    for (unsigned i = first; i < inst->input_count; i++)
        if (!fits(inst->type, inst->inputs[i]))
            return false;
    return true;
}

static bool is_access(IrType access)
{
    return access != TY_VOID && access < TY_U32;
}

static bool is_scalar(IrType type)
{
    return type != TY_VOID && type != TY_MASK && !ir_is_vector(type);
}

static bool are_comparable(const IrInst *inst)
{
    IrType left = inst->inputs[0]->type;
    IrType right = inst->inputs[1]->type;
    return inst->condition <= IR_UGT && is_scalar(left) && (left == right || (is_word(left) && is_word(right)));
}

static const char *check_arithmetic(const IrInst *inst)
{
    IrType type = inst->type;
    switch (inst->op) {
    case IR_ADD:
    case IR_SUB:
        if (type == TY_BYREF && inst->inputs[0]->type == TY_BYREF && inst->inputs[1]->type == TY_BYREF)
            return "two byrefs make no byref";
        return REQUIRE(is_scalar(type) && type != TY_REF && inputs_fit(inst, 0), "the inputs must have its type");
    case IR_MUL:
    case IR_NEG:
        return REQUIRE((is_integer(type) || ir_is_float(type)) && inputs_fit(inst, 0), "the inputs must have its type");
    case IR_MUL_HIGH:
    case IR_MUL_HIGH_UN:
        return REQUIRE(type == TY_I64 && inputs_fit(inst, 0), "it works on i64 only");
    case IR_SHL:
    case IR_SHR:
    case IR_SHR_UN:
    case IR_ROTATE_LEFT:
        return REQUIRE(is_integer(type) && fits(type, inst->inputs[0]) && fits(TY_I32, inst->inputs[1]),
                       "it takes an integer of its type and an i32 count");
    case IR_FLOAT_DIV:
    case IR_SQRT:
    case IR_ABS:
        return REQUIRE(ir_is_float(type) && inputs_fit(inst, 0), "the inputs must be floats of its type");
    default:
        return REQUIRE(is_integer(type) && inputs_fit(inst, 0), "the inputs must be integers of its type");
    }
}

static bool is_valid_conversion(const IrInst *inst)
{
    IrType to = inst->type;
    IrType from = inst->inputs[0]->type;
    switch (inst->op) {
    case IR_EXTEND:
        return is_integer(to) && is_integer(from) &&
               (inst->access == TY_I32 || (inst->access >= TY_I8 && inst->access <= TY_U32));
    case IR_TRUNCATE:
        return to == TY_I32 && from == TY_I64;
    case IR_INT_TO_FLOAT:
        return ir_is_float(to) && is_integer(from);
    case IR_UINT_TO_FLOAT:
        return ir_is_float(to) && from == TY_I64;
    case IR_FLOAT_TO_INT:
    case IR_FLOAT_TO_UINT:
        return is_integer(to) && ir_is_float(from);
    case IR_FLOAT_TO_FLOAT:
        return ir_is_float(to) && ir_is_float(from) && to != from;
    case IR_BITCAST:
        return ir_type_size(to) == ir_type_size(from) &&
               ((is_integer(to) && ir_is_float(from)) || (ir_is_float(to) && is_integer(from)));
    default:
        return is_word(to) && is_word(from);
    }
}

static const char *check_part(const IrInst *inst)
{
    IrType whole = inst->inputs[0]->type;
    if (!is_access(inst->access) || ir_is_traced(inst->access) || !ir_is_float_or_vector(whole))
        return "it takes a vector, and a part that is no pointer";
    uint32_t size = ir_type_size(inst->access);
    if (size >= ir_type_size(whole) || (uint32_t)inst->offset >= ir_type_size(whole) || inst->offset % size != 0)
        return "the part must be aligned, and inside the vector";
    IrType part = inst->op == IR_PART ? inst->type : inst->inputs[1]->type;
    return REQUIRE(part == ir_value_type(inst->access) && (inst->op == IR_PART || inst->type == whole),
                   "the types do not suit the part");
}

static const char *check_lanes(const IrInst *inst)
{
    IrLanes lanes = inst->lanes;
    if ((!ir_is_vector(lanes.vector) && lanes.vector != TY_F64) ||
        inst->input_count != lanes_input_count(lanes.operation))
        return "it works on vectors, and has the inputs of its operation";
    for (uint32_t i = 0; i < inst->input_count; i++)
        if (inst->inputs[i]->type != lanes_input_type(lanes, i))
            return "an input does not suit the operation";
    return REQUIRE(inst->type == lanes_result_type(lanes), "the type does not suit the operation");
}

static const char *check_mode(const IrInst *inst, unsigned base)
{
    bool has_index = inst->input_count > base + 1;
    if (!is_word(inst->inputs[base]->type))
        return "the base must be a pointer";
    if (has_index && inst->inputs[base + 1]->type != TY_I64)
        return "the index must be an i64";
    if (has_index && inst->scale != 1 && inst->scale != 2 && inst->scale != 4 && inst->scale != 8)
        return "the scale must be 1, 2, 4 or 8";
    if (inst->flags & IR_MAY_FAULT && (has_index || inst->offset < 0 || inst->offset >= NULL_GUARD_SIZE))
        return "an access that may fault has no index and stays in the null guard";
    return NULL;
}

static const char *check_access(const IrInst *inst, bool stores)
{
    if (!is_access(inst->access))
        return "the access has no memory type";
    if (stores)
        return REQUIRE(fits(ir_value_type(inst->access), inst->inputs[0]), "the value does not suit the access");
    return REQUIRE(inst->type == ir_value_type(inst->access), "the type does not suit the access");
}

static const char *check_local(const IrFunction *function, const IrInst *inst)
{
    const IrLocal *local = inst->local;
    if (!local || local->id >= function->locals.count || function->locals.items[local->id] != local)
        return "the local is not the function's";
    if (inst->op == IR_LOCAL_ADDRESS)
        return REQUIRE(inst->type == TY_I64, "the address of a local is an i64");
    const char *broken = check_access(inst, inst->op == IR_STORE_LOCAL);
    if (broken)
        return broken;
    return REQUIRE(inst->offset >= 0 && inst->offset + ir_type_size(inst->access) <= local->shape->size,
                   "the access leaves its local");
}

static const char *check_memory(const IrInst *inst)
{
    const IrInst *first = inst->inputs[0];
    const IrInst *last = inst->inputs[inst->input_count - 1];
    const char *broken = NULL;
    switch (inst->op) {
    case IR_ADDRESS:
        broken = REQUIRE(inst->type == TY_BYREF || (inst->type == TY_I64 && first->type == TY_I64),
                         "an address from a traced base must be a byref");
        return broken ? broken : check_mode(inst, 0);
    case IR_LOAD:
    case IR_STORE:
        broken = check_access(inst, inst->op == IR_STORE);
        return broken ? broken : check_mode(inst, inst->op == IR_STORE);
    case IR_BARRIER:
        return check_mode(inst, 0);
    case IR_COPY:
    case IR_ZERO:
        return REQUIRE(inst->shape && is_word(first->type) && is_word(last->type), "it takes a shape and pointers");
    case IR_TYPE_OF:
    case IR_LENGTH:
        return REQUIRE(is_word(first->type) && inst->type == (inst->op == IR_LENGTH ? TY_I32 : TY_I64),
                       "it reads an object, and gives an i32 length or an i64 type");
    default:
        broken = check_access(inst, true);
        if (!broken && inst->op == IR_COMPARE_EXCHANGE && !fits(inst->type, last))
            return "the comparand does not suit the access";
        return broken ? broken : REQUIRE(is_word(inst->inputs[1]->type), "the base must be a pointer");
    }
}

static const char *check_call(const IrInst *inst)
{
    const IrCall *call = inst->call;
    if (!call || inst->input_count != call->argument_count + (call->target ? 0 : 1))
        return "the inputs must be the arguments, then the target if it is computed";
    if (call->stack_bytes % 16 != 0 || (inst->op == IR_TAIL_CALL && call->kind != CALL_MANAGED))
        return "the call does not follow the convention";
    for (uint32_t i = 0; i < call->argument_count; i++) {
        const IrArgument *argument = &call->arguments[i];
        IrPlace place = argument->location.place;
        if (argument->shape && (place != PLACE_STACK || !is_word(inst->inputs[i]->type)))
            return "a struct goes on the stack, from its address";
        if (place != PLACE_STACK && (place == PLACE_FLOAT) != ir_is_float_or_vector(inst->inputs[i]->type))
            return "an argument is in the wrong kind of register";
    }
    return NULL;
}

static const char *check_other(const IrInst *inst)
{
    IrType first = inst->input_count ? inst->inputs[0]->type : TY_VOID;
    switch (inst->op) {
    case IR_CONST:
    case IR_POINTER:
        return REQUIRE(inst->type != TY_VOID && !ir_is_vector(inst->type) &&
                           (inst->type != TY_I32 || fits_int32(inst->integer)),
                       "a constant has a type and is sign-extended");
    case IR_PARAM:
    case IR_RESULT:
        return REQUIRE(inst->type != TY_VOID &&
                           (inst->location.place == PLACE_STACK ||
                            (inst->location.place == PLACE_FLOAT) == ir_is_float_or_vector(inst->type)),
                       "the value is in the wrong kind of register");
    case IR_VECTOR_CONST:
        return REQUIRE(ir_is_vector(inst->type) && inst->bytes, "it has a vector type and bytes");
    case IR_PART:
    case IR_WITH_PART:
        return check_part(inst);
    case IR_LANES:
        return check_lanes(inst);
    case IR_WIDEN:
        return REQUIRE(ir_is_float_or_vector(first) && ir_is_float_or_vector(inst->type) && first < inst->type,
                       "it makes a float or a vector wider");
    case IR_PHI:
        return REQUIRE(inputs_fit(inst, 0), "the inputs must have its type");
    case IR_COMPARE:
        return REQUIRE(inst->type == TY_I32 && are_comparable(inst), "it compares like with like and gives an i32");
    case IR_SELECT:
        return REQUIRE(are_comparable(inst) && !ir_is_float(first) && (is_integer(inst->type) || is_word(inst->type)) &&
                           inputs_fit(inst, 2),
                       "it compares like with like and chooses between values of its type, none a float");
    case IR_CHECK:
    case IR_BRANCH:
        return REQUIRE(are_comparable(inst), "it compares like with like");
    case IR_NULL_CHECK:
        return REQUIRE(is_word(first), "it checks a pointer");
    case IR_BOUNDS_CHECK:
        return REQUIRE(is_integer(first) && first == inst->inputs[1]->type, "it takes integers of one type");
    case IR_STACK_ALLOCATE:
        return REQUIRE(first == TY_I64 && inst->type == TY_I64, "it takes and gives an i64");
    case IR_NEW_OBJECT:
    case IR_NEW_ARRAY:
        return REQUIRE(inst->table && inst->type == TY_REF && (first == TY_VOID || first == TY_I64),
                       "it takes a table and any length as an i64, and gives a ref");
    case IR_CLASS_INIT:
        return REQUIRE(inst->table, "it takes a table");
    case IR_ENSURE:
        return REQUIRE(is_word(inst->type) && inputs_fit(inst, 0), "it takes a pointer of its type");
    case IR_SWITCH:
    case IR_END_FILTER:
        return REQUIRE(first == TY_I32, "it takes an i32");
    default:
        return NULL;
    }
}

const char *verify_operands(const IrFunction *function, const IrInst *inst)
{
    IrOp op = inst->op;
    bool can_fault = op == IR_LOAD || op == IR_STORE || (op >= IR_COPY && op <= IR_LENGTH);
    if (inst->type > TY_BYREF)
        return "no value has a narrow type";
    if (inst->flags & IR_MAY_FAULT && !can_fault)
        return "it cannot fault";
    if (inst->flags & IR_MAY_MISALIGN && !(ir_effects(inst) & FX_FENCE))
        return "only an ordered access needs alignment";
    if (op >= IR_ADD && op <= IR_MUL_OVF_UN)
        return check_arithmetic(inst);
    if (op >= IR_EXTEND && op <= IR_RETYPE)
        return REQUIRE(is_valid_conversion(inst), "it does not convert between these types");
    if (op >= IR_LOCAL_ADDRESS && op <= IR_STORE_LOCAL)
        return check_local(function, inst);
    if ((op >= IR_ADDRESS && op <= IR_LENGTH) || (op >= IR_EXCHANGE && op <= IR_COMPARE_EXCHANGE))
        return check_memory(inst);
    return op == IR_CALL || op == IR_TAIL_CALL ? check_call(inst) : check_other(inst);
}
