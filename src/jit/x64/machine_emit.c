/* Emits the MACHINE operations. Of each class of registers, one scratch register is for the operand field and the other
 * for the rest, so any input may be anywhere. */
#include "jit/x64/machine.h"

#include "jit/x64/emitter.h"
#include "jit/x64/guards.h"

#include <string.h>

enum { COPY_SIZE_BITS = 4 }; /* an instruction with a frame or pool operand, and a jump, take up to 16 bytes */

static const MachineRoles outward_store_roles = {2, NO_INPUT, NO_INPUT, 0, 1};

/* An instruction whose fields are being filled. */
typedef struct Assembly {
    Emitter *emitter;
    const IrInst *inst;
    const SimdRow *row;
    X64Register result;
    MachineRoles roles;
    X64SimdInsn insn;
} Assembly;

static X64Register operand_scratch(const IrInst *value)
{
    return value->type == TY_MASK ? MASK_SCRATCH : ir_is_float_or_vector(value->type) ? FLOAT_SCRATCH : ADDRESS_SCRATCH;
}

static X64Register other_scratch(const Assembly *assembly, const IrInst *value)
{
    if (value->type != TY_MASK)
        return ir_is_float_or_vector(value->type) ? SECOND_FLOAT_SCRATCH : VALUE_SCRATCH;
    /* If the operand took the only scratch mask, then no input is in the result's register. */
    return assembly->insn.operand.base == MASK_SCRATCH ? assembly->result : MASK_SCRATCH;
}

static Location place_of(const Assembly *assembly, int input)
{
    return location_of(assembly->emitter, assembly->inst->inputs[input]);
}

static bool is_in_result(const Assembly *assembly, int input)
{
    return place_of(assembly, input) == (Location)assembly->result;
}

/* Of the first two inputs. What select.c has folded into the second place stays there. */
static bool is_better_exchanged(const Assembly *assembly)
{
    if (is_in_result(assembly, 0) || place_of(assembly, 1) == LOCATION_FOLDED)
        return false;
    return is_in_result(assembly, 1) || !location_is_register(place_of(assembly, 0));
}

/* Picks the order that overwrites what is in the result's register, and has an input that is in memory last. */
static void choose_fused_order(Assembly *assembly)
{
    bool is_free = machine_commutes(assembly->inst);
    int kept = is_free && is_better_exchanged(assembly);
    int factor = !kept;
    if (is_free && is_in_result(assembly, 2) && !is_in_result(assembly, kept)) {
        assembly->roles = (MachineRoles){3, 2, kept, factor, NO_INPUT};
        assembly->insn.order = ORDER_231;
    } else if (!location_is_register(place_of(assembly, factor))) {
        assembly->roles = (MachineRoles){3, kept, 2, factor, NO_INPUT};
        assembly->insn.order = ORDER_132;
    } else {
        assembly->roles = (MachineRoles){3, kept, factor, 2, NO_INPUT};
    }
}

static void choose_roles(Assembly *assembly)
{
    const IrInst *inst = assembly->inst;
    SimdForm form = assembly->row->form;
    MachineRoles *roles = &assembly->roles;
    bool is_legacy = simd_is_legacy(&assembly->emitter->code, inst->machine.row);
    *roles = form == FORM_OUTWARD && inst->op == IR_MACHINE_STORE ? outward_store_roles : machine_roles[form];
    if (form == FORM_FUSED) {
        choose_fused_order(assembly);
    } else if (form == FORM_TEST && inst->input_count == 1) {
        roles->operand = 0;
    } else if (machine_commutes(inst) && is_better_exchanged(assembly)) {
        roles->source = 1;
        roles->operand = 0;
    }
    if (is_legacy && (form == FORM_BINARY || form == FORM_SHIFT)) {
        roles->overwritten = form == FORM_SHIFT ? 0 : roles->source;
        roles->source = NO_INPUT;
    }
    if (is_legacy && form == FORM_SHIFT)
        roles->operand = NO_INPUT;
}

static bool can_name(const Assembly *assembly, X64Register reg)
{
    return reg < XMM16 || reg > XMM31 || assembly->row->encodings & ENCODING_EVEX;
}

static X64Register input_register(const Assembly *assembly, const IrInst *value, X64Register scratch)
{
    X64Register reg = emit_in_register(assembly->emitter, value, scratch);
    if (can_name(assembly, reg))
        return reg;
    emit_into(assembly->emitter, scratch, value);
    return scratch;
}

static bool repeats(const uint8_t *bytes, unsigned size, unsigned period)
{
    return memcmp(bytes, bytes + period, size - period) == 0;
}

/* A constant of one repeated lane takes less room in the pool, and select.c may have folded a broadcast in. */
static bool place_broadcast(Assembly *assembly, const IrInst *value)
{
    X64SimdInsn *insn = &assembly->insn;
    if (value->op == IR_MACHINE) {
        insn->operand = emit_operand(assembly->emitter, value->inputs[0], ADDRESS_SCRATCH);
    } else if (value->op == IR_VECTOR_CONST && insn->width == 64 && assembly->row->traits & SIMD_BROADCASTS &&
               repeats(value->bytes, size_of(value), simd_broadcast_size(insn->row))) {
        uint64_t bits;
        memcpy(&bits, value->bytes, sizeof bits);
        insn->operand = emit_pooled(assembly->emitter, bits);
    } else {
        return false;
    }
    insn->broadcasts = true;
    return true;
}

static void place_operand(Assembly *assembly, const IrInst *value)
{
    Emitter *emitter = assembly->emitter;
    const IrInst *inst = assembly->inst;
    X64Operand *operand = &assembly->insn.operand;
    Location location = location_of(emitter, value);
    if (inst->op != IR_MACHINE && !(assembly->row->traits & SIMD_REGISTER_ONLY))
        *operand = emit_pointee(emitter, value, 0, ADDRESS_SCRATCH);
    else if (location_is_register(location) || !machine_may_read_memory(inst, size_of(value)))
        *operand = x64_register(input_register(assembly, value, operand_scratch(value)));
    else if (location != LOCATION_FOLDED || !place_broadcast(assembly, value))
        *operand = emit_register_or_memory(emitter, value, operand_scratch(value));
}

/* Moves whatever else is in the result's register out of the way. */
static void place_overwritten(Assembly *assembly, int input)
{
    Emitter *emitter = assembly->emitter;
    IrInst *const *inputs = assembly->inst->inputs;
    X64SimdInsn *insn = &assembly->insn;
    MachineRoles roles = assembly->roles;
    if (is_in_result(assembly, input))
        return;
    if (roles.operand != NO_INPUT && x64_mentions(insn->operand, assembly->result)) {
        X64Register scratch = operand_scratch(inputs[roles.operand]);
        bool is_memory = insn->operand.kind == OPERAND_MEMORY;
        if (is_memory)
            x64_op(&emitter->code, X64_LEA, 8, scratch, insn->operand);
        else
            emit_into(emitter, scratch, inputs[roles.operand]);
        insn->operand = is_memory ? x64_memory(scratch, 0) : x64_register(scratch);
    }
    int other = roles.source != NO_INPUT ? roles.source : roles.reg;
    if (other != NO_INPUT && is_in_result(assembly, other)) {
        X64Register *field = roles.source != NO_INPUT ? &insn->source : &insn->reg;
        *field = other_scratch(assembly, inputs[other]);
        emit_into(emitter, *field, inputs[other]);
    }
    emit_into(emitter, assembly->result, inputs[input]);
}

static void place_mask(Assembly *assembly)
{
    const IrInst *inst = assembly->inst;
    int first = assembly->roles.count;
    int count = inst->input_count - (inst->machine.detail & MACHINE_VARIES ? 1 : 0);
    if (count <= first)
        return;
    assembly->insn.mask = emit_in_register(assembly->emitter, inst->inputs[first], MASK_SCRATCH);
    if (count > first + 1)
        assembly->roles.overwritten = first + 1;
    else
        assembly->insn.zeroes =
            inst->op != IR_MACHINE_STORE && !(assembly->row->traits & (SIMD_GIVES_MASK | SIMD_SELECTS));
}

static void place_result(Assembly *assembly)
{
    X64SimdInsn *insn = &assembly->insn;
    SimdForm form = assembly->row->form;
    if (form == FORM_SHIFT)
        insn->source = assembly->result;
    if ((form == FORM_SHIFT || form == FORM_OUTWARD) && assembly->roles.operand == NO_INPUT)
        insn->operand = x64_register(assembly->result);
    if (form != FORM_SHIFT && assembly->roles.reg == NO_INPUT && assembly->inst->type != TY_VOID)
        insn->reg = assembly->result;
}

static X64Register place_in_register(const Assembly *assembly, int input)
{
    const IrInst *value = assembly->inst->inputs[input];
    /* A masked store has two registers to fill, and its operand is an address. */
    bool is_second = input == assembly->roles.reg && assembly->roles.source != NO_INPUT;
    return input_register(assembly, value, is_second ? FLOAT_SCRATCH : other_scratch(assembly, value));
}

/* An input that is overwritten comes last, when the result's register can be freed. */
static void place_inputs(Assembly *assembly)
{
    X64SimdInsn *insn = &assembly->insn;
    place_mask(assembly);
    MachineRoles roles = assembly->roles;
    if (roles.operand != NO_INPUT)
        place_operand(assembly, assembly->inst->inputs[roles.operand]);
    if (roles.source != NO_INPUT)
        insn->source = place_in_register(assembly, roles.source);
    if (roles.reg != NO_INPUT) {
        bool is_operand = roles.reg == roles.operand && insn->operand.kind == OPERAND_REGISTER;
        insn->reg = is_operand ? insn->operand.base : place_in_register(assembly, roles.reg);
    }
    if (roles.overwritten != NO_INPUT)
        place_overwritten(assembly, roles.overwritten);
    place_result(assembly);
}

static void set_variable_part(Assembly *assembly, unsigned value)
{
    if (assembly->row->traits & SIMD_IMMEDIATE)
        assembly->insn.immediate = (uint8_t)value;
    else
        assembly->insn.rounding = (uint8_t)(SIMD_ROUND_TO_EVEN + value);
}

/* Jumps into a row of copies of the instruction, all of one size. */
static void emit_copies(Assembly *assembly, const IrInst *selector)
{
    Assembler *code = &assembly->emitter->code;
    X64Operand target = x64_register(VALUE_SCRATCH);
    X64Label first = x64_new_label(code);
    unsigned last = assembly->inst->machine.immediate;
    emit_into(assembly->emitter, VALUE_SCRATCH, selector);
    x64_binary(code, X64_AND, 4, target, x64_immediate((int32_t)last));
    x64_with_immediate(code, X64_SHL_IMMEDIATE, 4, target, COPY_SIZE_BITS);
    x64_op(code, X64_LEA, 8, ADDRESS_SCRATCH, x64_at_label(first));
    x64_binary(code, X64_ADD, 8, target, x64_register(ADDRESS_SCRATCH));
    place_inputs(assembly);
    emit_untracked_prefix(assembly->emitter);
    x64_unary(code, X64_JMP, 4, target);
    x64_bind(code, first);
    uint32_t done = x64_offset(code) + ((last + 1) << COPY_SIZE_BITS);
    for (unsigned value = 0; value <= last; value++) {
        uint32_t end = x64_offset(code) + (1 << COPY_SIZE_BITS);
        set_variable_part(assembly, value);
        x64_simd(code, &assembly->insn);
        x64_jump_to(code, CC_ALWAYS, done);
        ASSERT(x64_offset(code) <= end);
        x64_nops(code, end - x64_offset(code));
    }
}

static void emit_regular(Assembly *assembly)
{
    const IrInst *inst = assembly->inst;
    choose_roles(assembly);
    if (machine_has_copies(inst)) {
        emit_copies(assembly, inst->inputs[inst->input_count - 1]);
        return;
    }
    if (inst->machine.detail & MACHINE_VARIES)
        set_variable_part(assembly, inst->inputs[inst->input_count - 1]->integer & inst->machine.immediate);
    place_inputs(assembly);
    x64_simd(&assembly->emitter->code, &assembly->insn);
}

static void emit_legacy_blend(Assembly *assembly)
{
    Emitter *emitter = assembly->emitter;
    IrInst *const *inputs = assembly->inst->inputs;
    emit_into(emitter, SECOND_FLOAT_SCRATCH, inputs[0]);
    emit_into(emitter, FLOAT_SCRATCH, inputs[1]);
    emit_into(emitter, XMM0, inputs[2]);
    assembly->insn.reg = SECOND_FLOAT_SCRATCH;
    assembly->insn.operand = x64_register(FLOAT_SCRATCH);
    x64_simd(&emitter->code, &assembly->insn);
    emit_move(emitter, assembly->result, assembly->inst->type, x64_register(SECOND_FLOAT_SCRATCH));
}

/* The operand can always stay where it is, which leaves its scratch register to the selector. */
static void emit_blend(Assembly *assembly)
{
    Emitter *emitter = assembly->emitter;
    IrInst *const *inputs = assembly->inst->inputs;
    X64SimdInsn *insn = &assembly->insn;
    insn->reg = assembly->result;
    insn->source = emit_in_register(emitter, inputs[0], SECOND_FLOAT_SCRATCH);
    insn->selector = emit_in_register(emitter, inputs[2], FLOAT_SCRATCH);
    insn->operand = emit_register_or_memory(emitter, inputs[1], NO_REGISTER);
    x64_simd(&emitter->code, insn);
}

/* The processor wants three different registers, and clears the one that picks the lanes. */
static void emit_gather(Assembly *assembly)
{
    Emitter *emitter = assembly->emitter;
    IrInst *const *inputs = assembly->inst->inputs;
    X64SimdInsn *insn = &assembly->insn;
    X64Register index = SECOND_FLOAT_SCRATCH;
    if (is_in_result(assembly, 2))
        emit_into(emitter, index, inputs[2]);
    else
        index = emit_in_register(emitter, inputs[2], index);
    emit_into(emitter, FLOAT_SCRATCH, inputs[3]);
    emit_into(emitter, assembly->result, inputs[0]);
    X64Operand base = emit_pointee(emitter, inputs[1], 0, ADDRESS_SCRATCH);
    insn->reg = assembly->result;
    insn->source = FLOAT_SCRATCH;
    insn->operand = x64_indexed(base.base, index, insn->immediate, base.value);
    x64_simd(&emitter->code, insn);
}

static void emit_division(Assembly *assembly)
{
    Emitter *emitter = assembly->emitter;
    IrInst *const *inputs = assembly->inst->inputs;
    emit_into(emitter, VALUE_SCRATCH, inputs[2]);
    emit_into(emitter, ADDRESS_SCRATCH, inputs[1]);
    emit_into(emitter, RAX, inputs[0]);
    emit_move(emitter, RDX, TY_I64, x64_register(ADDRESS_SCRATCH));
    assembly->insn.operand = x64_register(VALUE_SCRATCH);
    x64_simd(&emitter->code, &assembly->insn);
    emit_move(emitter, assembly->result, assembly->inst->type, x64_register(RAX));
}

static Assembly begin_assembly(Emitter *emitter, const IrInst *inst, X64Register result)
{
    IrMachine machine = inst->machine;
    X64SimdInsn insn = {.row = machine.row, .width = machine_width(inst), .operand = x64_register(RAX)};
    insn.immediate = machine.immediate;
    insn.rounding = machine.detail & MACHINE_ROUNDING;
    return (Assembly){.emitter = emitter, .inst = inst, .row = machine_row(inst), .result = result, .insn = insn};
}

X64Condition emit_machine_test(Emitter *emitter, const IrInst *inst)
{
    Assembly assembly = begin_assembly(emitter, inst, NO_REGISTER);
    emit_regular(&assembly);
    return inst->machine.immediate;
}

void emit_machine(Emitter *emitter, const IrInst *inst, X64Register result)
{
    Assembly assembly = begin_assembly(emitter, inst, result);
    if (inst->op != IR_MACHINE)
        emit_position(emitter, inst);
    switch (assembly.row->form) {
    case FORM_BLEND:
        (emitter->code.uses_vex ? emit_blend : emit_legacy_blend)(&assembly);
        break;
    case FORM_TEST:
        x64_with_immediate(&emitter->code, X64_SET, 1, x64_register(result), emit_machine_test(emitter, inst));
        x64_op(&emitter->code, X64_MOVZX_BYTE, 4, result, x64_register(result));
        break;
    case FORM_GATHER:
        emit_gather(&assembly);
        break;
    case FORM_DIVISION:
        emit_division(&assembly);
        break;
    case FORM_STORE_AT_RDI:
        emit_into(emitter, RDI, inst->inputs[0]);
        emit_regular(&assembly);
        break;
    default:
        emit_regular(&assembly);
    }
}
