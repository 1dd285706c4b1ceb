/* Expands the X86 methods that work on vectors. */
#include "jit/import/x64/methods.h"
#include "os/cpu.h"

#include <ctype.h>
#include <string.h>

enum { MAX_INPUTS = 4, ROUNDING_MODES = 3 };

IrInst *x86_build(Importer *im, X64Simd row, IrType width, IrType type, IrInst *first, IrInst *second,
                  unsigned immediate)
{
    IrMachine machine = {.row = row, .width = width, .immediate = (uint8_t)immediate};
    return build_machine(im, IR_MACHINE, type, machine, (IrInst *[]){first, second}, second ? 2 : 1);
}

bool x86_give(const X86Call *site, IrInst *result)
{
    if (ir_is_vector(site->result))
        return give_vector(site->im, site->call, result);
    return site->result == TY_VOID || give(site->im, value_scalar(result, site->call->signature->return_type));
}

static IrInst *to_mask(const X86Call *site, IrInst *vector)
{
    return x86_build(site->im, x86_row(OPERATION_TO_MASK, site->lane), site->width, TY_MASK, vector, NULL, 0);
}

static IrInst *from_mask(const X86Call *site, IrInst *mask)
{
    return x86_build(site->im, x86_row(OPERATION_FROM_MASK, site->lane), site->width, site->width, mask, NULL, 0);
}

/* For a WG row: the widest integer that the instruction names, or reads through a pointer. */
static IrType general_width(const X86Call *site, uint32_t count)
{
    bool is_wide = site->result == TY_I64;
    for (uint32_t i = 0; i < count; i++) {
        const Type *type = site->call->signature->parameters[i];
        is_wide |= type->storage != STORAGE_STRUCT && lane_size(x86_lane(type)) == 8;
    }
    return is_wide ? TY_I64 : TY_I32;
}

static IrOp choose_op(const X86Call *site)
{
    if (site->result == TY_VOID)
        return IR_MACHINE_STORE;
    for (uint32_t i = 0; i < site->call->count; i++) {
        if (site->call->signature->parameters[i]->element == ELEMENT_PTR)
            return IR_MACHINE_LOAD;
    }
    return IR_MACHINE;
}

static uint32_t arrange_inputs(const X86Call *site, uint32_t count, IrInst **inputs)
{
    const char *order = site->method->order;
    for (uint32_t i = 0; i < count; i++) {
        IrInst *argument = site->arguments[order ? (uint32_t)(tolower(order[i]) - 'a') : i];
        inputs[i] = order && isupper(order[i]) ? to_mask(site, argument) : argument;
    }
    /* A scalar operation without a vector for the upper lanes takes them from its value. */
    if (count == 1 && simd_rows[site->row].form == FORM_BINARY)
        inputs[count++] = inputs[0];
    return count;
}

/* The immediate or the rounding mode. Returns false if it has to be an input. */
static bool take_constant(const X86Call *site, IrInst *value, IrMachine *machine)
{
    Importer *im = site->im;
    bool is_immediate = simd_rows[site->row].traits & SIMD_IMMEDIATE;
    unsigned most = !is_immediate ? ROUNDING_MODES : site->method->most ? site->method->most : UINT8_MAX;
    if (site->method->most)
        build_check(im, IR_ULE, value, build_integer(im, TY_I32, most), ERR_ARGUMENT_OUT_OF_RANGE);
    if (value->op != IR_CONST) {
        machine->immediate = (uint8_t)most;
        machine->detail = MACHINE_VARIES;
    } else if (is_immediate) {
        machine->immediate = (uint8_t)(value->integer & most);
    } else {
        machine->detail = SIMD_ROUND_TO_EVEN + (value->integer & most);
    }
    return value->op == IR_CONST;
}

static bool ends_in_constant(const X86Call *site)
{
    const SimdRow *row = &simd_rows[site->row];
    if (row->traits & SIMD_IMMEDIATE)
        return !site->method->is_fixed;
    return row->traits & SIMD_ROUNDS && site->call->signature->parameters[site->call->count - 1]->storage == STORAGE_U1;
}

bool expand_regular(X86Call *site)
{
    ASSERT(site->row != SIMD_NONE);
    const SimdRow *row = &simd_rows[site->row];
    bool has_constant = ends_in_constant(site);
    uint32_t plain_count = site->call->count - has_constant;
    IrMachine machine = {.row = site->row, .immediate = site->method->number, .width = MAX(site->width, TY_V128)};
    if (row->w == BIT_WG)
        machine.width = general_width(site, plain_count);
    IrInst *inputs[MAX_INPUTS];
    uint32_t count = arrange_inputs(site, plain_count, inputs);
    if (has_constant && !take_constant(site, site->arguments[plain_count], &machine))
        inputs[count++] = site->arguments[plain_count];
    bool gives_mask = row->traits & SIMD_GIVES_MASK;
    IrInst *result =
        build_machine(site->im, choose_op(site), gives_mask ? TY_MASK : site->result, machine, inputs, count);
    return x86_give(site, gives_mask ? from_mask(site, result) : result);
}

bool expand_shift(X86Call *site)
{
    IrInst **count = &site->arguments[1];
    if (!ir_is_vector((*count)->type))
        *count = x86_build(site->im, SIMD_MOVD, TY_I32, TY_V128, *count, NULL, 0);
    return expand_regular(site);
}

static IrInst *build_pair(const X86Call *site, X64Simd row, bool is_swapped, unsigned immediate)
{
    IrType type = simd_rows[row].traits & SIMD_GIVES_MASK ? TY_MASK : site->width;
    return x86_build(site->im, row, site->width, type, site->arguments[is_swapped], site->arguments[!is_swapped],
                     immediate);
}

static IrInst *compare_into_mask(const X86Call *site, unsigned predicate)
{
    X64Simd row = x86_row(OPERATION_COMPARE_MASK, site->lane);
    return from_mask(site, build_pair(site, row, false, lane_is_float(site->lane) ? predicate : predicate & 7));
}

static IrInst *compare_integers(const X86Call *site, unsigned predicate)
{
    X64Simd row = x86_row(predicate == IS_EQUAL ? OPERATION_EQUAL : OPERATION_GREATER, site->lane);
    if (row == SIMD_NONE || (predicate != IS_EQUAL && predicate != IS_LESS && predicate != IS_GREATER))
        return compare_into_mask(site, predicate);
    return build_pair(site, row, predicate == IS_LESS, 0);
}

static IrInst *compare_floats(const X86Call *site, unsigned predicate)
{
    if (predicate <= IS_ORDERED || cpu_has(CPU_AVX))
        return build_pair(site, site->row, false, predicate);
    IrInst *result = build_pair(site, site->row, true, IS_GREATER + IS_LESS - predicate);
    if (site->method->operation != OPERATION_COMPARE_SCALAR)
        return result;
    X64Simd move = x86_row(OPERATION_MOVE_SCALAR, site->lane);
    return x86_build(site->im, move, TY_V128, TY_V128, site->arguments[0], result, 0);
}

bool expand_comparison(X86Call *site)
{
    unsigned predicate = site->method->number;
    if (site->width == TY_V512)
        return x86_give(site, compare_into_mask(site, predicate));
    return x86_give(site, (lane_is_float(site->lane) ? compare_floats : compare_integers)(site, predicate));
}

static IrInst *first_lane(const X86Call *site, IrInst *vector)
{
    return build_part(site->im, lane_access(site->lane), vector, 0);
}

bool expand_scalar_comparison(X86Call *site)
{
    IrInst *left = first_lane(site, site->arguments[0]);
    IrInst *right = first_lane(site, site->arguments[1]);
    return x86_give(site, build_compare(site->im, site->method->number, left, right));
}

bool expand_first_lane(X86Call *site)
{
    return x86_give(site, first_lane(site, site->arguments[0]));
}

bool expand_mask_bits(X86Call *site)
{
    X64Simd move = site->result == TY_I64 ? SIMD_KMOVQ_TO_GENERAL : SIMD_KMOVD_TO_GENERAL;
    return x86_give(site, x86_build(site->im, move, TY_V128, site->result, to_mask(site, site->arguments[0]), NULL, 0));
}

/* Each of these rows is followed by the one that saturates. */
bool expand_dot_product(X86Call *site)
{
    static const uint16_t rows[LANES_U16 + 1][LANES_U16 + 1] = {
        [LANES_I8] = {[LANES_I8] = SIMD_PDPBSSD, [LANES_U8] = SIMD_PDPBSUD},
        [LANES_U8] = {[LANES_I8] = SIMD_PDPBUSD, [LANES_U8] = SIMD_PDPBUUD},
        [LANES_I16] = {[LANES_I16] = SIMD_PDPWSSD, [LANES_U16] = SIMD_PDPWSUD},
        [LANES_U16] = {[LANES_I16] = SIMD_PDPWUSD, [LANES_U16] = SIMD_PDPWUUD},
    };
    Type *const *parameters = site->call->signature->parameters;
    IrMachine machine = {.width = site->width};
    machine.row = rows[x86_lane(parameters[1])][x86_lane(parameters[2])] + site->method->number;
    return x86_give(site, build_machine(site->im, IR_MACHINE, site->result, machine, site->arguments, 3));
}

bool expand_load(X86Call *site)
{
    return x86_give(site, build_load(site->im, place_unchecked(site->arguments[0], 0), site->result));
}

static bool store(const X86Call *site, IrInst *value)
{
    build_store(site->im, place_unchecked(site->arguments[0], 0), value->type, value);
    return true;
}

/* The row's number is the part to store, or TY_VOID for the whole. */
bool expand_store(X86Call *site)
{
    IrType part = site->method->number;
    return store(site, part == TY_VOID ? site->arguments[1] : build_part(site->im, part, site->arguments[1], 0));
}

bool expand_scalar_store(X86Call *site)
{
    return store(site, first_lane(site, site->arguments[1]));
}

static IrInst *filled_vector(Importer *im, IrType type, uint8_t byte)
{
    uint8_t bytes[IR_MAX_VECTOR_SIZE];
    memset(bytes, byte, sizeof bytes);
    return build_vector_constant(im, type, bytes);
}

/* For any other scale, the method's IL chooses among calls with constant ones, or throws. */
bool expand_gather(X86Call *site)
{
    const IrInst *scale = site->arguments[site->call->count - 1];
    if (scale->op != IR_CONST || scale->integer > 8 || __builtin_popcountll((uint64_t)scale->integer) != 1)
        return false;
    bool has_mask = site->call->count == X86_MAX_ARGUMENTS;
    bool has_wide_indices = x86_lane(site->call->signature->parameters[1 + has_mask]) == LANES_I64;
    IrMachine machine = {.width = site->width, .immediate = (uint8_t)scale->integer};
    if (lane_size(site->lane) == 4)
        machine.row = has_wide_indices ? SIMD_PGATHERQD : SIMD_PGATHERDD;
    else
        machine.row = has_wide_indices ? SIMD_PGATHERQQ : SIMD_PGATHERDQ;
    if (!has_mask) {
        site->arguments[2] = site->arguments[1];
        site->arguments[1] = site->arguments[0];
        site->arguments[0] = filled_vector(site->im, site->result, 0);
        site->arguments[3] = filled_vector(site->im, site->result, UINT8_MAX);
    }
    return x86_give(site, build_machine(site->im, IR_MACHINE_LOAD, site->result, machine, site->arguments, MAX_INPUTS));
}
