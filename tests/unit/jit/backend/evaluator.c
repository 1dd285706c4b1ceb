#include "evaluator.h"

#include <math.h>
#include <string.h>

/* Integers are kept sign-extended, and floats as their bits. */
typedef struct Evaluator {
    int64_t *values;
    int64_t *arriving; /* the phis' next values */
    uint8_t **locals;
    ErrorKind error;
} Evaluator;

static int64_t wrap(IrType type, uint64_t bits)
{
    unsigned unused = 64 - 8 * ir_type_size(type);
    bool is_signed = type != TY_U8 && type != TY_U16 && type != TY_U32 && type != TY_F32;
    return is_signed ? (int64_t)(bits << unused) >> unused : (int64_t)(bits << unused >> unused);
}

static uint64_t as_unsigned(IrType type, int64_t value)
{
    return type == TY_I32 ? (uint32_t)value : (uint64_t)value;
}

static double as_real(IrType type, int64_t bits)
{
    union {
        int64_t bits;
        float single;
        double real;
    } view = {bits};
    return type == TY_F32 ? view.single : view.real;
}

static int64_t from_real(IrType type, long double real)
{
    int64_t bits = 0;
    if (type == TY_F32)
        memcpy(&bits, &(float){(float)real}, sizeof(float));
    else
        memcpy(&bits, &(double){(double)real}, sizeof(double));
    return bits;
}

static int64_t input(const Evaluator *state, const IrInst *inst, unsigned index)
{
    return index < inst->input_count ? state->values[inst->inputs[index]->id] : 0;
}

static int64_t fail_if(Evaluator *state, bool fails, ErrorKind error)
{
    if (fails)
        state->error = error;
    return fails;
}

static bool holds(const Evaluator *state, const IrInst *inst, IrCondition condition)
{
    IrType type = inst->inputs[0]->type;
    long double left = input(state, inst, 0);
    long double right = input(state, inst, 1);
    if (ir_is_float(type)) {
        left = as_real(type, input(state, inst, 0));
        right = as_real(type, input(state, inst, 1));
    } else if (condition >= IR_ULT) {
        left = as_unsigned(type, input(state, inst, 0));
        right = as_unsigned(type, input(state, inst, 1));
    }
    const bool answers[] = {
        [IR_EQ] = left == right,     [IR_NE] = left != right,    [IR_LT] = (left < right),
        [IR_GE] = left >= right,     [IR_LE] = left <= right,    [IR_GT] = (left > right),
        [IR_ULT] = !(left >= right), [IR_UGE] = !(left < right), [IR_ULE] = !(left > right),
        [IR_UGT] = !(left <= right),
    };
    return answers[condition];
}

static double float_arithmetic(IrOp op, double left, double right)
{
    const double answers[] = {
        [IR_ADD] = left + right, [IR_SUB] = left - right, [IR_MUL] = left * right, [IR_FLOAT_DIV] = left / right,
        [IR_NEG] = -left,        [IR_ABS] = fabs(left),   [IR_SQRT] = sqrt(left),
    };
    return answers[op];
}

static uint64_t integer_arithmetic(const IrInst *inst, int64_t left, int64_t right)
{
    uint64_t first = as_unsigned(inst->type, left);
    uint64_t second = as_unsigned(inst->type, right);
    unsigned width = 8 * ir_type_size(inst->type);
    unsigned count = second % width;
    const uint64_t answers[] = {
        [IR_ADD] = first + second,
        [IR_SUB] = first - second,
        [IR_MUL] = first * second,
        [IR_MUL_HIGH] = (uint64_t)((__int128)left * right >> 64),
        [IR_MUL_HIGH_UN] = (uint64_t)((unsigned __int128)first * second >> 64),
        [IR_AND] = first & second,
        [IR_OR] = first | second,
        [IR_XOR] = first ^ second,
        [IR_SHL] = first << count,
        [IR_SHR] = (uint64_t)(left >> count),
        [IR_SHR_UN] = first >> count,
        [IR_ROTATE_LEFT] = first << count | first >> (width - count) % width,
        [IR_NEG] = -first,
        [IR_NOT] = ~first,
        [IR_BYTE_SWAP] = __builtin_bswap64(first) >> (64 - width),
        [IR_HIGHEST_BIT] = 63 - __builtin_clzll(first | 1),
        [IR_LOWEST_BIT] = first ? __builtin_ctzll(first) : 0,
    };
    return answers[inst->op];
}

static uint64_t checked_arithmetic(Evaluator *state, const IrInst *inst, __int128 left, __int128 right)
{
    IrOp op = inst->op;
    bool is_unsigned =
        op == IR_DIV_UN || op == IR_REM_UN || op == IR_ADD_OVF_UN || op == IR_SUB_OVF_UN || op == IR_MUL_OVF_UN;
    if (is_unsigned) {
        left = as_unsigned(inst->type, (int64_t)left);
        right = as_unsigned(inst->type, (int64_t)right);
    }
    __int128 exact = (__int128)((unsigned __int128)left * (unsigned __int128)right);
    if (op <= IR_REM_UN && fail_if(state, !right, ERR_DIVIDE_BY_ZERO))
        return 0;
    if (op <= IR_REM_UN)
        exact = left / right;
    else if (op <= IR_SUB_OVF_UN)
        exact = op <= IR_ADD_OVF_UN ? left + right : left - right;
    __int128 kept = wrap(inst->type, (uint64_t)exact);
    fail_if(state, exact != (is_unsigned ? as_unsigned(inst->type, (int64_t)kept) : kept), ERR_OVERFLOW);
    return (uint64_t)(op == IR_REM || op == IR_REM_UN ? left % right : exact);
}

static uint64_t saturate(const IrInst *inst, long double real)
{
    long double count = ldexpl(1, 8 * (int)ir_type_size(inst->type));
    long double least = inst->op == IR_FLOAT_TO_INT ? -count / 2 : 0;
    return isnan(real) ? 0 : (uint64_t)(__int128)fminl(fmaxl(real, least), least + count - 1);
}

static uint64_t convert(const IrInst *inst, int64_t value)
{
    IrType from = inst->inputs[0]->type;
    switch (inst->op) {
    case IR_EXTEND:
        return wrap(inst->access, value);
    case IR_INT_TO_FLOAT:
        return from_real(inst->type, value);
    case IR_UINT_TO_FLOAT:
        return from_real(inst->type, (uint64_t)value);
    case IR_FLOAT_TO_INT:
    case IR_FLOAT_TO_UINT:
        return saturate(inst, as_real(from, value));
    case IR_FLOAT_TO_FLOAT:
        return from_real(inst->type, as_real(from, value));
    default:
        return value;
    }
}

static uint8_t *address(const Evaluator *state, const IrInst *inst)
{
    if (inst->op >= IR_LOCAL_ADDRESS && inst->op <= IR_STORE_LOCAL)
        return state->locals[inst->local->id] + inst->offset;
    unsigned base = inst->op == IR_STORE || inst->op >= IR_EXCHANGE;
    int64_t index = inst->op >= IR_EXCHANGE ? 0 : input(state, inst, base + 1);
    return (uint8_t *)((uint64_t)input(state, inst, base) + (uint64_t)index * inst->scale + inst->offset);
}

static int64_t load(const uint8_t *from, IrType access)
{
    uint64_t bits = 0;
    memcpy(&bits, from, ir_type_size(access));
    return wrap(access, bits);
}

static int64_t update(const Evaluator *state, const IrInst *inst, uint8_t *at)
{
    int64_t old = load(at, inst->access);
    uint64_t value = (uint64_t)input(state, inst, 0) + (inst->op == IR_FETCH_ADD ? old : 0);
    if (inst->op != IR_COMPARE_EXCHANGE || old == wrap(inst->access, input(state, inst, 2)))
        memcpy(at, &value, ir_type_size(inst->access));
    return old;
}

static int64_t access_memory(Evaluator *state, const IrInst *inst)
{
    uint8_t *at = address(state, inst);
    if (fail_if(state, inst->flags & IR_MAY_FAULT && !input(state, inst, inst->op == IR_STORE), ERR_NULL_REFERENCE))
        return 0;
    switch (inst->op) {
    case IR_ADDRESS:
    case IR_LOCAL_ADDRESS:
        return (intptr_t)at;
    case IR_LOAD:
    case IR_LOAD_LOCAL:
        return load(at, inst->access);
    case IR_TYPE_OF:
    case IR_LENGTH:
        return load(at + (inst->op == IR_LENGTH ? ARRAY_LENGTH_OFFSET : 0), TY_U32);
    case IR_COPY:
        return (intptr_t)memmove(at, (const void *)input(state, inst, 1), inst->shape->size);
    case IR_ZERO:
        return (intptr_t)memset(at, 0, inst->shape->size);
    default:
        return update(state, inst, at);
    }
}

static void call(const Evaluator *state, const IrInst *inst)
{
    world_observe(TY_I32, inst->il_offset);
    world_observe(TY_I32, inst->block->handler);
    for (uint32_t i = 0; i < inst->call->argument_count; i++) {
        if (inst->call->arguments[i].shape)
            world_observe_bytes((const void *)input(state, inst, i), inst->call->arguments[i].shape->size);
        else
            world_observe(inst->inputs[i]->type, input(state, inst, i));
    }
}

static uint64_t compute_other(Evaluator *state, const IrInst *inst)
{
    switch (inst->op) {
    case IR_CONST:
        return ir_is_float(inst->type) ? from_real(inst->type, inst->real) : inst->integer;
    case IR_PARAM:
    case IR_RESULT:
        return world_invent(inst->type, location_salt(inst->location));
    case IR_PHI:
        return state->arriving[inst->id];
    case IR_COMPARE:
        return holds(state, inst, inst->condition);
    case IR_SELECT:
        return input(state, inst, holds(state, inst, inst->condition) ? 2 : 3);
    case IR_NULL_CHECK:
        return fail_if(state, !input(state, inst, 0), ERR_NULL_REFERENCE);
    case IR_BOUNDS_CHECK:
        return fail_if(state, !holds(state, inst, IR_ULT), ERR_INDEX_OUT_OF_RANGE);
    case IR_CHECK:
        return fail_if(state, !holds(state, inst, inst->condition), (ErrorKind)inst->integer);
    case IR_ENSURE:
        return input(state, inst, 0) ? (uint64_t)input(state, inst, 0) : world_invent(TY_REF, 0);
    case IR_NEW_OBJECT:
        return world_invent(TY_REF, 0);
    case IR_CALL:
        call(state, inst);
        return 0;
    case IR_RETURN:
        for (uint32_t i = 0; i < inst->input_count; i++)
            world_observe(inst->inputs[i]->type, input(state, inst, i));
        return 0;
    default:
        return 0;
    }
}

/* ops.def lists the operations by family. */
static uint64_t compute(Evaluator *state, const IrInst *inst)
{
    IrType type = inst->type;
    int64_t left = input(state, inst, 0);
    int64_t right = input(state, inst, 1);
    if (inst->op >= IR_ADD && inst->op <= IR_ABS && ir_is_float(type))
        return from_real(type, float_arithmetic(inst->op, as_real(type, left), as_real(type, right)));
    if (inst->op >= IR_ADD && inst->op <= IR_ABS)
        return integer_arithmetic(inst, left, right);
    if (inst->op >= IR_DIV && inst->op <= IR_MUL_OVF_UN)
        return checked_arithmetic(state, inst, left, right);
    if (inst->op >= IR_EXTEND && inst->op <= IR_RETYPE)
        return convert(inst, left);
    if (inst->op >= IR_ADDRESS && inst->op <= IR_COMPARE_EXCHANGE)
        return access_memory(state, inst);
    return compute_other(state, inst);
}

static const IrBlock *leave(Evaluator *state, const IrBlock *block)
{
    const IrInst *last = block->last;
    if (!block->successors.count)
        return NULL;
    uint32_t taken = MIN((uint32_t)input(state, last, 0), block->successors.count - 1);
    if (last->op == IR_BRANCH)
        taken = !holds(state, last, last->condition);
    const IrBlock *next = block->successors.items[taken];
    for (const IrInst *phi = next->first; phi->op == IR_PHI; phi = phi->next) {
        for (uint32_t i = 0; i < phi->input_count; i++) {
            if (next->predecessors.items[i] == block)
                state->arriving[phi->id] = input(state, phi, i);
        }
    }
    return next;
}

ErrorKind evaluate(const IrFunction *function, const IrInst **thrower)
{
    Evaluator state = {
        .values = ARENA_ARRAY(function->arena, int64_t, function->inst_count),
        .arriving = ARENA_ARRAY(function->arena, int64_t, function->inst_count),
        .locals = ARENA_ARRAY(function->arena, uint8_t *, function->locals.count),
    };
    VECTOR_EACH(local, &function->locals)
        state.locals[(*local)->id] = arena_allocate(function->arena, (*local)->shape->size);
    for (const IrBlock *block = function->blocks.items[0]; block; block = leave(&state, block)) {
        for (const IrInst *inst = block->first; inst; inst = inst->next) {
            uint64_t bits = compute(&state, inst);
            *thrower = inst;
            if (state.error)
                return state.error;
            if (inst->type != TY_VOID)
                state.values[inst->id] = wrap(inst->type, bits);
        }
    }
    return ERR_NONE;
}
