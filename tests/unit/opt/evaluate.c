/* Runs the operations that random functions contain, or that the optimizer makes of them. It shares no arithmetic with
 * the folder. An I32 is held sign-extended, and a float as its bits. */
#include "random_ir.h"

#include "base/map.h"

#include <math.h>
#include <string.h>

enum { MEMORY_BYTES = 1 << 16, MOST_ELEMENTS = 64, ARGUMENT_COUNT = 6 };

typedef struct Machine {
    uint64_t *values;
    uint64_t *locals; /* their addresses */
    uint64_t arguments[ARGUMENT_COUNT];
    uint8_t *memory;
    size_t used;
    uint64_t trace;
    ErrorKind thrown;
    Ending ending;
} Machine;

static uint64_t narrow(IrType type, uint64_t bits)
{
    switch (type) {
    case TY_I8:
        return (uint64_t)(int8_t)bits;
    case TY_U8:
        return (uint8_t)bits;
    case TY_I16:
        return (uint64_t)(int16_t)bits;
    case TY_U16:
        return (uint16_t)bits;
    case TY_I32:
        return (uint64_t)(int32_t)bits;
    case TY_U32:
    case TY_F32:
        return (uint32_t)bits;
    default:
        return bits;
    }
}

typedef union Real {
    uint64_t bits;
    double wide;
    float single;
} Real;

static double to_real(IrType type, uint64_t bits)
{
    return type == TY_F32 ? (Real){bits}.single : (Real){bits}.wide;
}

static uint64_t from_real(IrType type, double real)
{
    return type == TY_F32 ? (uint32_t)(Real){.single = (float)real}.bits : (Real){.wide = real}.bits;
}

static uint64_t fail(Machine *machine, ErrorKind kind)
{
    machine->thrown = kind;
    return 0;
}

static uint64_t allocate(Machine *machine, size_t size)
{
    if (machine->used + size > MEMORY_BYTES) {
        machine->ending = RAN_TOO_LONG;
        return 0;
    }
    machine->used += align_up(size, 8);
    return (uintptr_t)machine->memory + machine->used - align_up(size, 8);
}

static uint64_t new_array(Machine *machine, uint64_t length)
{
    if ((int64_t)length < 0)
        return fail(machine, ERR_OVERFLOW);
    uint64_t array = allocate(machine, length > MOST_ELEMENTS ? MEMORY_BYTES + 1 : ARRAY_DATA_OFFSET + 4 * length);
    if (array)
        ((Array *)array)->length = (uint32_t)length;
    return array;
}

/* Null unless the access may go ahead. */
static void *reach(Machine *machine, const IrInst *inst, uint64_t address, size_t size)
{
    if (address < NULL_GUARD_SIZE && inst->flags & IR_MAY_FAULT)
        machine->thrown = ERR_NULL_REFERENCE;
    else if (address - (uintptr_t)machine->memory > machine->used - size)
        machine->ending = BROKE_MEMORY;
    else
        return (void *)address;
    return NULL;
}

static uint64_t input(const Machine *machine, const IrInst *inst, unsigned position)
{
    return position < inst->input_count ? machine->values[inst->inputs[position]->id] : 0;
}

static uint64_t address_of(const Machine *machine, const IrInst *inst)
{
    if (inst->op == IR_LOCAL_ADDRESS || inst->op == IR_LOAD_LOCAL || inst->op == IR_STORE_LOCAL)
        return machine->locals[inst->local->id] + (uint64_t)inst->offset;
    unsigned base = inst->op == IR_STORE;
    return input(machine, inst, base) + input(machine, inst, base + 1) * inst->scale + (uint64_t)inst->offset;
}

static uint64_t load(Machine *machine, const IrInst *inst, uint64_t address, IrType access)
{
    uint64_t bits = 0;
    const void *place = reach(machine, inst, address, ir_type_size(access));
    if (place)
        memcpy(&bits, place, ir_type_size(access));
    return narrow(access, bits);
}

static void store(Machine *machine, const IrInst *inst, uint64_t address, const void *data, size_t size)
{
    void *place = data ? reach(machine, inst, address, size) : NULL;
    if (place)
        memmove(place, data, size);
}

static bool holds(const Machine *machine, const IrInst *inst)
{
    uint64_t a = input(machine, inst, 0);
    uint64_t b = input(machine, inst, 1);
    IrType type = inst->inputs[0]->type;
    if (ir_is_float(type)) {
        double x = to_real(type, a);
        double y = to_real(type, b);
        return (bool[]){
            x == y, x != y, x<y, x >= y, x <= y, x> y, !(x >= y), !(x < y), !(x > y), !(x <= y)}[inst->condition];
    }
    int64_t x = (int64_t)a;
    int64_t y = (int64_t)b;
    return (bool[]){x == y, x != y, x<y, x >= y, x <= y, x> y, a<b, a >= b, a <= b, a> b}[inst->condition];
}

static uint64_t run_throwing(Machine *machine, const IrInst *inst, uint64_t a, uint64_t b)
{
    IrOp op = inst->op;
    bool is_signed = op == IR_DIV || op == IR_REM || op == IR_ADD_OVF || op == IR_SUB_OVF || op == IR_MUL_OVF;
    IrType reading = inst->type == TY_I32 ? TY_U32 : TY_I64;
    __int128 x = is_signed ? (__int128)(int64_t)a : narrow(reading, a);
    __int128 y = is_signed ? (__int128)(int64_t)b : narrow(reading, b);
    if (op <= IR_REM_UN && y == 0)
        return fail(machine, ERR_DIVIDE_BY_ZERO);
    __int128 exact = op <= IR_REM_UN ? x / y : op <= IR_ADD_OVF_UN ? x + y : x - y;
    if (op >= IR_MUL_OVF && __builtin_mul_overflow(x, y, &exact))
        return fail(machine, ERR_OVERFLOW);
    if (exact !=
        (is_signed ? (__int128)(int64_t)narrow(inst->type, (uint64_t)exact) : narrow(reading, (uint64_t)exact)))
        return fail(machine, ERR_OVERFLOW);
    return (uint64_t)(op == IR_REM || op == IR_REM_UN ? x % y : exact);
}

static uint64_t run_real(const IrInst *inst, uint64_t a, uint64_t b)
{
    double x = to_real(inst->inputs[0]->type, a);
    double y = to_real(inst->inputs[0]->type, b);
    if (inst->op == IR_INT_TO_FLOAT)
        return from_real(inst->type, inst->type == TY_F32 ? (float)(int64_t)a : (double)(int64_t)a);
    if (inst->op != IR_FLOAT_TO_INT)
        return from_real(inst->type, inst->op == IR_MUL ? x * y : inst->op == IR_SUB ? x - y : x / y);
    long double highest = inst->type == TY_I32 ? INT32_MAX : INT64_MAX;
    return isnan(x) ? 0 : (uint64_t)(int64_t)fminl(fmaxl(x, -highest - 1), highest);
}

static uint64_t run_arithmetic(const IrInst *inst, uint64_t a, uint64_t b)
{
    unsigned bits = inst->type == TY_I32 ? 32 : 64;
    unsigned count = b % bits;
    uint64_t plain = bits == 32 ? (uint32_t)a : a;
    const uint64_t results[IR_NOT + 1] = {
        [IR_ADD] = a + b,
        [IR_SUB] = a - b,
        [IR_MUL] = a * b,
        [IR_MUL_HIGH] = (uint64_t)((__int128)(int64_t)a * (int64_t)b >> 64),
        [IR_MUL_HIGH_UN] = (uint64_t)((unsigned __int128)a * b >> 64),
        [IR_AND] = a & b,
        [IR_OR] = a | b,
        [IR_XOR] = a ^ b,
        [IR_SHL] = a << count,
        [IR_SHR] = (uint64_t)((int64_t)a >> count),
        [IR_SHR_UN] = plain >> count,
        [IR_ROTATE_LEFT] = count ? plain << count | plain >> (bits - count) : a,
        [IR_NEG] = -a,
        [IR_NOT] = ~a,
    };
    ASSERT(inst->op >= IR_ADD && inst->op <= IR_NOT);
    return results[inst->op];
}

/* A callee notes what it is given, and changes what it can reach. */
static void run_call(Machine *machine, const IrInst *inst)
{
    const IrArgument *argument = &inst->call->arguments[0];
    uint64_t value = input(machine, inst, 0);
    if (argument->shape)
        value = hash_bytes((const void *)value, argument->shape->size);
    else if (argument->location.index == 1)
        value = ++*(uint32_t *)value;
    machine->trace = hash_combine(machine->trace, value);
    if (machine->arguments[4])
        ((uint32_t *)machine->arguments[4])[2] += 3;
    if (value % 16 == 7)
        machine->thrown = ERR_ARGUMENT;
}

static uint64_t run_inst(Machine *machine, const IrInst *inst)
{
    static const uint8_t zeros[OBJECT_BYTES];
    uint64_t a = input(machine, inst, 0);
    uint64_t b = input(machine, inst, 1);
    switch (inst->op) {
    case IR_CONST:
        return ir_is_float(inst->type) ? from_real(inst->type, inst->real) : (uint64_t)inst->integer;
    case IR_PARAM:
        return machine->arguments[inst->location.index];
    case IR_EXTEND:
        return narrow(inst->access, a);
    case IR_TRUNCATE:
    case IR_BITCAST:
    case IR_RETYPE:
    case IR_POLL:
    case IR_BARRIER:
        return a;
    case IR_COMPARE:
        return holds(machine, inst);
    case IR_SELECT:
        return input(machine, inst, holds(machine, inst) ? 2 : 3);
    case IR_NULL_CHECK:
        return a < NULL_GUARD_SIZE ? fail(machine, ERR_NULL_REFERENCE) : 0;
    case IR_BOUNDS_CHECK:
        return a >= b ? fail(machine, ERR_INDEX_OUT_OF_RANGE) : 0;
    case IR_ADDRESS:
    case IR_LOCAL_ADDRESS:
        return address_of(machine, inst);
    case IR_LOAD:
    case IR_LOAD_LOCAL:
        return load(machine, inst, address_of(machine, inst), inst->access);
    case IR_LENGTH:
        return load(machine, inst, a + ARRAY_LENGTH_OFFSET, TY_I32);
    case IR_STORE:
    case IR_STORE_LOCAL:
        store(machine, inst, address_of(machine, inst), &a, ir_type_size(inst->access));
        return 0;
    case IR_COPY:
    case IR_ZERO:
        store(machine, inst, a, inst->op == IR_ZERO ? zeros : reach(machine, inst, b, inst->shape->size),
              inst->shape->size);
        return 0;
    case IR_NEW_OBJECT:
        return allocate(machine, OBJECT_BYTES);
    case IR_NEW_ARRAY:
        return new_array(machine, a);
    case IR_CALL:
        run_call(machine, inst);
        return 0;
    default:
        if (inst->op >= IR_DIV && inst->op <= IR_MUL_OVF_UN)
            return run_throwing(machine, inst, a, b);
        return ir_is_float(inst->type) || inst->op == IR_FLOAT_TO_INT ? run_real(inst, a, b)
                                                                      : run_arithmetic(inst, a, b);
    }
}

/* Phis take their inputs all at once. Returns the first instruction after them. */
static const IrInst *enter(Machine *machine, const IrBlock *from, const IrBlock *block, uint64_t *incoming)
{
    const IrInst *inst = block->first;
    unsigned edge = 0;
    while (inst->op == IR_PHI && block->predecessors.items[edge] != from)
        edge++;
    for (; inst->op == IR_PHI; inst = inst->next)
        incoming[inst->id] = input(machine, inst, edge);
    for (const IrInst *phi = block->first; phi != inst; phi = phi->next)
        machine->values[phi->id] = incoming[phi->id];
    return inst;
}

static Outcome run(Machine *machine, const IrFunction *function, uint64_t *incoming, uint32_t most_steps)
{
    const IrInst *inst = function->blocks.items[0]->first;
    for (uint32_t step = 0; step < most_steps && machine->ending == RETURNED; step++) {
        const IrBlock *block = inst->block;
        if (inst->op == IR_RETURN)
            return (Outcome){RETURNED, input(machine, inst, 0), 0};
        if (inst == block->last) {
            uint64_t taken = inst->op == IR_BRANCH ? !holds(machine, inst) : input(machine, inst, 0);
            inst = enter(machine, block, block->successors.items[MIN(taken, block->successors.count - 1)], incoming);
            continue;
        }
        machine->values[inst->id] = narrow(inst->type, run_inst(machine, inst));
        if (machine->thrown && block->handler == NO_HANDLER)
            return (Outcome){THREW, machine->thrown, 0};
        inst = machine->thrown ? function->handlers.items[block->handler].entry->first : inst->next;
        machine->thrown = ERR_NONE;
    }
    return (Outcome){machine->ending == RETURNED ? RAN_TOO_LONG : machine->ending, 0, 0};
}

/* The bytes that hold scalars, in argument `index`, which is not null. */
static Bytes scalars_of(const Machine *machine, unsigned index)
{
    const uint8_t *object = (const uint8_t *)machine->arguments[index];
    if (index < 4)
        return (Bytes){object + ARRAY_DATA_OFFSET, (size_t)4 * ((const Array *)object)->length};
    return (Bytes){object + OBJECT_DATA_OFFSET, OBJECT_LINK - OBJECT_DATA_OFFSET};
}

static void make_arguments(Machine *machine, uint64_t state)
{
    for (unsigned i = 0; i < 2; i++)
        machine->arguments[i] = narrow(TY_I32, (uint64_t)random_integer(&state));
    for (unsigned i = 2; i < ARGUMENT_COUNT; i++) {
        uint32_t choice = random_below(&state, 24);
        if (choice == 0 || (i % 2 == 1 && choice < 8)) {
            machine->arguments[i] = choice ? machine->arguments[i - 1] : 0;
            continue;
        }
        machine->arguments[i] = i < 4 ? new_array(machine, random_below(&state, 12)) : allocate(machine, OBJECT_BYTES);
        Bytes scalars = scalars_of(machine, i);
        for (size_t k = 0; k < scalars.size / 4; k++)
            ((int32_t *)scalars.data)[k] = (int32_t)random_integer(&state);
    }
}

Outcome evaluate(const IrFunction *function, uint64_t seed, uint32_t most_steps)
{
    Arena arena = arena_open();
    Machine machine = {
        .values = ARENA_ARRAY(&arena, uint64_t, function->inst_count),
        .locals = ARENA_ARRAY(&arena, uint64_t, function->locals.count),
        .memory = arena_allocate(&arena, MEMORY_BYTES),
    };
    make_arguments(&machine, seed * 0x9E3779B97F4A7C15u);
    for (uint32_t i = 0; i < function->locals.count; i++)
        machine.locals[i] = allocate(&machine, function->locals.items[i]->shape->size);
    Outcome outcome = run(&machine, function, ARENA_ARRAY(&arena, uint64_t, function->inst_count), most_steps);
    outcome.trace = machine.trace;
    for (unsigned i = 2; i < ARGUMENT_COUNT; i++) {
        Bytes scalars = machine.arguments[i] ? scalars_of(&machine, i) : (Bytes){machine.memory, 0};
        outcome.trace = hash_combine(outcome.trace, hash_bytes(scalars.data, scalars.size));
    }
    arena_close(&arena);
    return outcome;
}
