/* The MACHINE operations. For a row of insns.def, the inputs go to the fields n, m and a, the result to d, and
 * IrMachine.detail has the bits of all other fields. For the rows of simd.h, each input has a role:
 *   n m v    a register in the field n, m or d          d     what the result starts as
 *   c r      as n, with zeros or with copies of itself in any bits above the 128
 *   t u      the two registers of a table               i o   the address that v28 and on come from, or go to
 *   N M D    as n, m and d, for a mask                  G     the mask that governs
 * SVE works on the low 128 bits however long its registers are: no mask has more lanes than those, and the bits of a
 * vector above them are undefined.
 * A load that reports to the first-fault register sets all of it first. The Z_RDFFR that follows in its block, with no
 * safepoint between, gives the lanes of its input that are still set. The register holds nothing at other times. */
#include "jit/arm64/emitter.h"

#include "jit/arm64/simd.h"

#include <string.h>

#define LIST_START (V31 - 3)

enum { COPY_SHIFT = 4 };

typedef struct Assembly {
    Emitter *emitter;
    Assembler *code;
    SimdVariant variant;
    const SimdForm *form;
    const char *roles;
    Register inputs[4];
    Register d, n, m, governing;
} Assembly;

static void put(Assembler *code, Arm64Simd row, Register d, Register n)
{
    arm64_word(code, simd_word((SimdVariant){row, SHAPE_ONLY, 0}, 0) | field_registers(d, n, X0));
}

static Register input_with_role(const Assembly *assembly, char role)
{
    const char *found = strchr(assembly->roles, role);
    return found ? assembly->inputs[found - assembly->roles] : NO_REGISTER;
}

static Register every_lane(const Assembly *assembly)
{
    emit_predicate_constant(assembly->emitter, GOVERNING_SCRATCH, simd_all_lanes(assembly->variant.scale));
    return GOVERNING_SCRATCH;
}

static void move_list(const Assembly *assembly, Arm64Insn access, Register address)
{
    for (int i = 0; i < (assembly->form->traits & SIMD_LIST_LENGTH); i++)
        arm64_access(assembly->code, access, LIST_START + i, arm64_memory(address, (int64_t)i * VECTOR_SIZE));
}

static void place_input(Assembly *assembly, char role, Register input)
{
    switch (role) {
    case 'G':
        assembly->governing = input;
        break;
    case 'n':
    case 'N':
        assembly->n = input;
        break;
    case 'm':
    case 'M':
        assembly->m = input;
        break;
    case 'v':
        assembly->d = input;
        break;
    case 'c':
        assembly->n = V31;
        emit_move(assembly->emitter, TY_V128, V31, input);
        break;
    case 'r':
        assembly->n = V31;
        put(assembly->code, A64_Z_REPLICATE, V31, input);
        break;
    case 't':
    case 'u':
        emit_move(assembly->emitter, TY_V128, role == 't' ? V31 - 1 : V31, input);
        break;
    case 'i':
        move_list(assembly, A64_LDR_Q, input);
        break;
    default:
        break;
    }
}

static void start_result(Assembly *assembly, IrType type, Register result)
{
    Register start = input_with_role(assembly, type == TY_MASK ? 'D' : 'd');
    assembly->d = result;
    if (start == NO_REGISTER)
        return;
    if (start != result && (assembly->n == result || assembly->m == result))
        assembly->d = type == TY_MASK ? P15 : LIST_START;
    emit_move(assembly->emitter, type, assembly->d, start);
}

static void put_instruction(const Assembly *assembly, int immediate)
{
    uint32_t registers = simd_fields(assembly->d, assembly->n, assembly->m) | simd_governing_field(assembly->governing);
    arm64_word(assembly->code, simd_word(assembly->variant, immediate) | registers);
}

/* Jumps into a row of copies, one for each value of the immediate. */
static void put_copies(const Assembly *assembly, Register immediate)
{
    Assembler *code = assembly->code;
    SimdRange range = simd_range(assembly->variant);
    Label copies = arm64_new_label(code);
    Label end = arm64_new_label(code);
    arm64_refer(code, A64_ADR, LR, copies);
    arm64_put(code, A64_ADD_EXTENDED,
              field_width(8) | field_registers(LR, LR, immediate) | field_extension(EXTEND_U8, COPY_SHIFT));
    arm64_put(code, A64_BR, field_registers(X0, LR, X0));
    arm64_bind(code, copies);
    for (int value = 0; value <= range.most; value++) {
        arm64_put(code, A64_BTI_JUMP, 0);
        put_instruction(assembly, MAX(value, range.least));
        arm64_jump(code, jump_always(), end);
        arm64_put(code, A64_NOP, 0);
    }
    arm64_bind(code, end);
}

/* A constant that is out of range follows a check that fails, so any instruction will do. */
static void put_with_immediate(const Assembly *assembly, const IrInst *inst)
{
    size_t index = strlen(assembly->roles);
    SimdRange range = simd_range(assembly->variant);
    if (index == inst->input_count)
        put_instruction(assembly, inst->machine.immediate);
    else if (inst->inputs[index]->op == IR_CONST)
        put_instruction(assembly, (int)MIN(MAX(inst->inputs[index]->integer, range.least), range.most));
    else
        put_copies(assembly, assembly->inputs[index]);
}

static void finish_result(const Assembly *assembly, IrType type, Register result)
{
    SimdResult kind = assembly->form->result;
    if (kind == RESULT_PREDICATE)
        note_predicate_written(assembly->emitter, result);
    if (assembly->form->traits & SIMD_OVERSHOOTS)
        emit_predicate_and(assembly->emitter, result, every_lane(assembly), result);
    else if (kind != RESULT_NOTHING && assembly->d != result)
        emit_move(assembly->emitter, type, result, assembly->d);
    else if (input_with_role(assembly, 'o') != NO_REGISTER)
        move_list(assembly, A64_STR_Q, input_with_role(assembly, 'o'));
}

static Assembly place_inputs(Emitter *emitter, const IrInst *inst)
{
    Assembly assembly = {.emitter = emitter, .code = &emitter->code, .variant = simd_variant_of(inst->machine)};
    assembly.form = simd_form(assembly.variant.row);
    assembly.roles = simd_roles(assembly.variant);
    size_t role_count = strlen(assembly.roles);
    for (unsigned i = 0; i < inst->input_count; i++) {
        if (i < role_count && assembly.roles[i] == 'G')
            assembly.inputs[i] = emit_in_register(emitter, inst->inputs[i], GOVERNING_SCRATCH);
        else if (i < role_count || inst->inputs[i]->op != IR_CONST)
            assembly.inputs[i] = emit_input(emitter, inst, i);
    }
    if (assembly.form->traits & (SIMD_GOVERNED | SIMD_MASKABLE) && assembly.variant.shape != SHAPE_MASKED)
        assembly.governing = every_lane(&assembly);
    for (size_t i = 0; i < role_count; i++)
        place_input(&assembly, assembly.roles[i], assembly.inputs[i]);
    return assembly;
}

Arm64Condition emit_mask_test(Emitter *emitter, const IrInst *inst)
{
    static const Arm64Condition conditions[] = {
        [RESULT_IF_ANY] = CC_NOT_EQUAL, [RESULT_IF_FIRST] = CC_MINUS, [RESULT_IF_LAST] = CC_BELOW};
    Assembly assembly = place_inputs(emitter, inst);
    put_instruction(&assembly, 0);
    return conditions[assembly.form->result];
}

static bool follows_its_load(const IrInst *read)
{
    const IrInst *inst = read->previous;
    while (inst && inst->op != IR_MACHINE_STORE && !(ir_effects(inst) & FX_SAFEPOINT))
        inst = inst->previous;
    return inst && inst->op == IR_MACHINE_STORE && simd_is_first_faulting(inst->machine.row);
}

static void emit_simd(Emitter *emitter, const IrInst *inst, Register result)
{
    if (simd_form(inst->machine.row)->result >= RESULT_IF_ANY) {
        Arm64Condition fails = emit_mask_test(emitter, inst) ^ 1;
        arm64_put(&emitter->code, A64_CSINC, field_registers(result, ZR, ZR) | field_condition(fails));
        return;
    }
    ASSERT(inst->machine.row != A64_Z_RDFFR || follows_its_load(inst));
    Assembly assembly = place_inputs(emitter, inst);
    if (assembly.form->result != RESULT_NOTHING)
        start_result(&assembly, inst->type, result);
    if (simd_is_first_faulting(assembly.variant.row))
        put(assembly.code, A64_Z_SETFFR, X0, X0);
    put_with_immediate(&assembly, inst);
    finish_result(&assembly, inst->type, result);
}

uint32_t machine_overwritten_input(const IrInst *inst)
{
    const char *roles = inst->machine.row > SIMD_NONE ? simd_roles(simd_variant_of(inst->machine)) : "";
    const char *start = strpbrk(roles, "dD");
    return start ? (uint32_t)(start - roles) : 0;
}

static void emit_scalar(Emitter *emitter, const IrInst *inst, Register result)
{
    Register inputs[] = {X0, X0, X0};
    ASSERT(inst->input_count <= COUNT_OF(inputs));
    for (unsigned i = 0; i < inst->input_count; i++)
        inputs[i] = emit_input(emitter, inst, i);
    uint32_t registers = field_registers(inst->type == TY_VOID ? X0 : result, inputs[0], inputs[1]);
    arm64_put(&emitter->code, inst->machine.row, inst->machine.detail | registers | field_fourth(inputs[2]));
}

void emit_machine(Emitter *emitter, const IrInst *inst, Register result)
{
    if (inst->op != IR_MACHINE)
        emit_position(emitter, inst);
    (inst->machine.row < A64_INSN_COUNT ? emit_scalar : emit_simd)(emitter, inst, result);
}
