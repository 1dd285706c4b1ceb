/* The MACHINE operations. For a row of insns.def, the inputs go to the fields n, m and a, the result to d, and
 * IrMachine.detail has the bits of all other fields. For the rows of simd.h, each input has a role:
 *   n m v    a register in the field n, m or d          d     what the result starts as
 *   c r      as n, with zeros or with copies of itself in any bits above the 128
 *   t u      the two registers of a table               i o   the address that v28 and on come from, or go to
 *   g 1 2 3  a vector whose lanes that are not zero become the predicate p0, p1, p2 or p3
 * SVE works on the low 128 bits however long its registers are: p0 never has more lanes than those, and the bits above
 * are undefined. No predicate, nor the first-fault register, holds anything from one operation to the next. */
#include "jit/arm64/emitter.h"

#include "jit/arm64/simd.h"

#include <string.h>

#define LIST_START (V31 - 3)
#define RESULT_SCRATCH LIST_START

enum { PATTERN_OF_SIXTEEN = 9, COPY_SHIFT = 4 };

typedef struct Assembly {
    Emitter *emitter;
    Assembler *code;
    SimdVariant variant;
    const SimdForm *form;
    const char *roles;
    Register inputs[4];
    Register d, n, m;
} Assembly;

static void put(Assembler *code, Arm64Simd row, unsigned scale, Register d, Register n)
{
    arm64_word(code, simd_word((SimdVariant){row, SHAPE_ONLY, (uint8_t)scale}, 0) | field_registers(d, n, X0));
}

static Register input_with_role(const Assembly *assembly, char role)
{
    const char *found = strchr(assembly->roles, role);
    return found ? assembly->inputs[found - assembly->roles] : NO_REGISTER;
}

/* The governing predicate comes last, since the others are made under the one that has every lane. */
static void make_predicates(const Assembly *assembly)
{
    static const char roles[] = "g123";
    uint8_t scale = assembly->variant.scale;
    int pattern = scale ? VECTOR_SIZE >> scale : PATTERN_OF_SIXTEEN;
    arm64_word(assembly->code, simd_word((SimdVariant){A64_Z_PTRUE, SHAPE_ONLY, scale}, pattern));
    for (unsigned number = sizeof roles - 1; number-- > 0;) {
        Register vector = input_with_role(assembly, roles[number]);
        if (vector != NO_REGISTER)
            put(assembly->code, A64_Z_TO_PREDICATE, scale, (Register)number, vector);
    }
}

static void move_list(const Assembly *assembly, Arm64Insn access, Register address)
{
    for (int i = 0; i < (assembly->form->traits & SIMD_LIST_LENGTH); i++)
        arm64_access(assembly->code, access, LIST_START + i, arm64_memory(address, (int64_t)i * VECTOR_SIZE));
}

static void place_input(Assembly *assembly, char role, Register input)
{
    switch (role) {
    case 'n':
        assembly->n = input;
        break;
    case 'm':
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
        put(assembly->code, A64_Z_REPLICATE, 0, V31, input);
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

static void start_result(Assembly *assembly, Register result)
{
    Register start = input_with_role(assembly, 'd');
    assembly->d = result;
    if (start == NO_REGISTER)
        return;
    if (start != result && (assembly->n == result || assembly->m == result))
        assembly->d = RESULT_SCRATCH;
    emit_move(assembly->emitter, TY_V128, assembly->d, start);
}

static void put_instruction(const Assembly *assembly, int immediate)
{
    uint32_t registers = field_registers(assembly->d, assembly->n, assembly->m);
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

/* The load has started with every bit of the register set. The thread's copy loses the bits that it cleared. */
static void record_faults(Assembler *code)
{
    arm64_arithmetic_constant(code, A64_ADD, 8, LR, THREAD_REGISTER, offsetof(Mutator, first_fault));
    put(code, A64_Z_LDR, 0, X0, LR);
    put(code, A64_Z_RDFFR, 0, X0, X0);
    put(code, A64_Z_STR, 0, X0, LR);
}

static void finish_result(const Assembly *assembly, Register result)
{
    static const Arm64Condition opposites[] = {
        [RESULT_IF_ANY] = CC_EQUAL, [RESULT_IF_FIRST] = CC_PLUS, [RESULT_IF_LAST] = CC_ABOVE_EQUAL};
    SimdResult kind = assembly->form->result;
    if (kind == RESULT_PREDICATE)
        put(assembly->code, A64_Z_FROM_PREDICATE, assembly->variant.scale, result, X0);
    else if (kind >= RESULT_IF_ANY)
        arm64_put(assembly->code, A64_CSINC, field_registers(result, ZR, ZR) | field_condition(opposites[kind]));
    else if (kind == RESULT_REGISTER && assembly->d != result)
        emit_move(assembly->emitter, TY_V128, result, assembly->d);
    else if (input_with_role(assembly, 'o') != NO_REGISTER)
        move_list(assembly, A64_STR_Q, input_with_role(assembly, 'o'));
}

static void emit_simd(Emitter *emitter, const IrInst *inst, Register result)
{
    Assembly assembly = {.emitter = emitter, .code = &emitter->code, .variant = simd_variant_of(inst->machine)};
    assembly.form = simd_form(assembly.variant.row);
    assembly.roles = simd_roles(assembly.variant);
    size_t role_count = strlen(assembly.roles);
    for (unsigned i = 0; i < inst->input_count; i++) {
        if (i < role_count || inst->inputs[i]->op != IR_CONST)
            assembly.inputs[i] = emit_input(emitter, inst, i);
    }
    if (assembly.form->traits & SIMD_GOVERNED)
        make_predicates(&assembly);
    for (size_t i = 0; i < role_count; i++)
        place_input(&assembly, assembly.roles[i], assembly.inputs[i]);
    if (assembly.form->result == RESULT_REGISTER)
        start_result(&assembly, result);
    if (simd_is_first_faulting(assembly.variant.row))
        put(assembly.code, A64_Z_SETFFR, 0, X0, X0);
    put_with_immediate(&assembly, inst);
    if (simd_is_first_faulting(assembly.variant.row))
        record_faults(assembly.code);
    finish_result(&assembly, result);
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
