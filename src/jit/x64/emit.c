/* What jit/regalloc/target.h asks of x86-64: the demands of each operation, and the function that emits it. */
#include "base/options.h"
#include "jit/x64/emitter.h"
#include "jit/x64/guards.h"
#include "jit/x64/machine.h"

#include "jit/regalloc/journal.h"
#include "os/cpu.h"

#define BIT(reg) ((RegisterSet)1 << (reg))
#define FROM_TO(first, last) (BIT((last) + 1) - BIT(first))
#define RESERVED_REGISTERS                                                                                         \
    (BIT(RSP) | BIT(RBP) | BIT(THREAD_REGISTER) | BIT(ADDRESS_SCRATCH) | BIT(VALUE_SCRATCH) | BIT(FLOAT_SCRATCH) | \
     BIT(SECOND_FLOAT_SCRATCH) | BIT(K0) | BIT(MASK_SCRATCH))
#define ALLOCATABLE(first, last) (FROM_TO(first, last) & ~RESERVED_REGISTERS)
#define KEPT_BY_C (BIT(RBX) | BIT(R12) | BIT(R13) | BIT(R14))
#define WIDE_PAIR (BIT(RAX) | BIT(RDX))

enum { LOOP_ALIGNMENT = 16 };

_Static_assert((int)K7 + 1 == ALL_REGISTER_COUNT && (int)NO_REGISTER == LOCATION_FOLDED, "a register is a Location");

const TargetRegisters target_registers = {
    .classes = {ALLOCATABLE(RAX, R15), ALLOCATABLE(XMM0, XMM15), ALLOCATABLE(K0, K7)},
    .further = ALLOCATABLE(XMM16, XMM31),
    .scratch = {ADDRESS_SCRATCH, SECOND_FLOAT_SCRATCH, MASK_SCRATCH},
};

/* Phis, arrivals and what is always rematerialized have no code, and no row. */
static const struct {
    EmitFunction *emit;
    RegisterSet destroyed; /* at most */
} operations[IR_OP_COUNT] = {
    [IR_PARAM] = {emit_load, 0},
    [IR_ADD] = {emit_binary, 0},
    [IR_SUB] = {emit_binary, 0},
    [IR_MUL] = {emit_binary, 0},
    [IR_MUL_HIGH] = {emit_multiply_wide, WIDE_PAIR},
    [IR_MUL_HIGH_UN] = {emit_multiply_wide, WIDE_PAIR},
    [IR_AND] = {emit_binary, 0},
    [IR_OR] = {emit_binary, 0},
    [IR_XOR] = {emit_binary, 0},
    [IR_SHL] = {emit_shift, BIT(RCX)},
    [IR_SHR] = {emit_shift, BIT(RCX)},
    [IR_SHR_UN] = {emit_shift, BIT(RCX)},
    [IR_ROTATE_LEFT] = {emit_shift, BIT(RCX)},
    [IR_NEG] = {emit_unary, 0},
    [IR_NOT] = {emit_unary, 0},
    [IR_BYTE_SWAP] = {emit_unary, 0},
    [IR_HIGHEST_BIT] = {emit_unary, 0},
    [IR_LOWEST_BIT] = {emit_unary, 0},
    [IR_FLOAT_DIV] = {emit_binary, 0},
    [IR_SQRT] = {emit_unary, 0},
    [IR_ABS] = {emit_unary, 0},
    [IR_DIV] = {emit_divide, WIDE_PAIR},
    [IR_DIV_UN] = {emit_divide, WIDE_PAIR},
    [IR_REM] = {emit_divide, WIDE_PAIR},
    [IR_REM_UN] = {emit_divide, WIDE_PAIR},
    [IR_ADD_OVF] = {emit_checked_binary, 0},
    [IR_ADD_OVF_UN] = {emit_checked_binary, 0},
    [IR_SUB_OVF] = {emit_checked_binary, 0},
    [IR_SUB_OVF_UN] = {emit_checked_binary, 0},
    [IR_MUL_OVF] = {emit_checked_binary, 0},
    [IR_MUL_OVF_UN] = {emit_multiply_wide, WIDE_PAIR},
    [IR_EXTEND] = {emit_extend, 0},
    [IR_TRUNCATE] = {emit_copy_of_input, 0},
    [IR_INT_TO_FLOAT] = {emit_int_to_float, 0},
    [IR_UINT_TO_FLOAT] = {emit_uint_to_float, 0},
    [IR_FLOAT_TO_INT] = {emit_float_to_int, 0},
    [IR_FLOAT_TO_UINT] = {emit_float_to_uint, 0},
    [IR_FLOAT_TO_FLOAT] = {emit_float_to_float, 0},
    [IR_BITCAST] = {emit_bitcast, 0},
    [IR_RETYPE] = {emit_copy_of_input, 0},
    [IR_VECTOR_CONST] = {emit_vector_constant, 0},
    [IR_PART] = {emit_part, 0},
    [IR_WITH_PART] = {emit_with_part, 0},
    [IR_WIDEN] = {emit_widen, 0},
    [IR_MACHINE] = {emit_machine, 0},
    [IR_MACHINE_LOAD] = {emit_machine, 0},
    [IR_MACHINE_STORE] = {emit_machine, 0},
    [IR_COMPARE] = {emit_compare, 0},
    [IR_SELECT] = {emit_select, 0},
    [IR_NULL_CHECK] = {emit_null_check, 0},
    [IR_BOUNDS_CHECK] = {emit_bounds_check, 0},
    [IR_CHECK] = {emit_check, 0},
    [IR_ADDRESS] = {emit_address, 0},
    [IR_LOAD] = {emit_load, 0},
    [IR_STORE] = {emit_store_instruction, 0},
    [IR_BARRIER] = {emit_barrier, 0},
    [IR_COPY] = {emit_copy, BIT(RAX)},
    [IR_ZERO] = {emit_zero, 0},
    [IR_TYPE_OF] = {emit_load, 0},
    [IR_LENGTH] = {emit_load, 0},
    [IR_LOAD_LOCAL] = {emit_load_local, 0},
    [IR_STORE_LOCAL] = {emit_store_local, 0},
    [IR_STACK_ALLOCATE] = {emit_stack_allocate, 0},
    [IR_EXCHANGE] = {emit_exchange, 0},
    [IR_FETCH_ADD] = {emit_exchange, 0},
    [IR_COMPARE_EXCHANGE] = {emit_compare_exchange, BIT(RAX)},
    [IR_FENCE] = {emit_fence, 0},
    [IR_POLL] = {emit_poll, 0},
    [IR_NEW_OBJECT] = {emit_new_object, 0},
    [IR_NEW_ARRAY] = {emit_new_array, 0},
    [IR_CLASS_INIT] = {emit_class_init, 0},
    [IR_ENSURE] = {emit_ensure, 0},
    [IR_COUNT] = {emit_count, 0},
    [IR_CALL] = {emit_call, ALLOCATABLE(RAX, K7)},
    [IR_JUMP] = {emit_jump, 0},
    [IR_BRANCH] = {emit_branch, 0},
    [IR_SWITCH] = {emit_switch, 0},
    [IR_RETURN] = {emit_return, 0},
    [IR_TAIL_CALL] = {emit_tail_call, 0},
    [IR_END_FILTER] = {emit_end_filter, 0},
    [IR_UNREACHABLE] = {emit_unreachable, 0},
};

bool is_two_address(const IrInst *inst)
{
    return operations[inst->op].emit == emit_binary || operations[inst->op].emit == emit_checked_binary;
}

RegisterSet target_destroyed(const IrInst *inst)
{
    RegisterSet destroyed = operations[inst->op].destroyed;
    if (!destroyed)
        return operations[inst->op].emit == emit_machine ? machine_destroyed(inst) : 0;
    if (operations[inst->op].emit == emit_shift && !shift_needs_rcx(inst))
        return 0;
    if (inst->op == IR_COPY && !copy_needs_rax(inst->shape))
        return 0;
    /* Nothing walks the stack for pointers or unwinds it during a leaf call, so C may keep what it saves. */
    if (inst->op == IR_CALL && inst->call->kind == CALL_LEAF)
        return destroyed & ~KEPT_BY_C;
    return destroyed;
}

/* The upper 16 vector registers take EVEX. A store of a part that was folded in may be of a float, and use VEX. */
bool target_names_further(const IrInst *inst)
{
    if (!cpu_has(CPU_AVX512F))
        return false;
    switch (inst->op) {
    case IR_MACHINE:
    case IR_MACHINE_LOAD:
    case IR_MACHINE_STORE:
        return machine_row(inst)->encodings & ENCODING_EVEX;
    case IR_STORE:
    case IR_STORE_LOCAL:
        return ir_is_vector(inst->access);
    case IR_PHI:
    case IR_VECTOR_CONST:
    case IR_LOAD:
    case IR_LOAD_LOCAL:
    case IR_PART:
    case IR_CALL:
    case IR_RETURN:
        return true;
    default:
        return false;
    }
}

static X64Register preferred_input(const IrInst *inst, uint32_t index)
{
    if (inst->op == IR_CALL || inst->op == IR_TAIL_CALL)
        return index < inst->call->argument_count ? parameter_register(inst->call->arguments[index].location)
                                                  : NO_REGISTER;
    if (inst->op == IR_RETURN)
        return result_register(returned_location(inst, index));
    if (operations[inst->op].emit == emit_shift)
        return index == 1 && shift_needs_rcx(inst) ? RCX : NO_REGISTER;
    return operations[inst->op].destroyed == WIDE_PAIR && index == 0 ? RAX : NO_REGISTER;
}

Location target_preferred_input(const IrInst *inst, uint32_t index)
{
    return (Location)preferred_input(inst, index);
}

Location target_preferred_result(const IrInst *inst)
{
    switch (inst->op) {
    case IR_PARAM:
        return (Location)parameter_register(inst->location);
    case IR_RESULT:
        return (Location)result_register(inst->location);
    case IR_CAUGHT:
        return inst->integer ? RDX : RAX;
    case IR_DIV:
    case IR_DIV_UN:
    case IR_MUL_OVF_UN:
    case IR_COMPARE_EXCHANGE:
        return RAX;
    default:
        return operations[inst->op].destroyed == WIDE_PAIR ? RDX : LOCATION_FOLDED;
    }
}

/* A fused operation usually accumulates, and a masked one may merge into its last input. */
uint32_t target_overwritten_input(const IrInst *inst)
{
    if (inst->op != IR_MACHINE || inst->input_count < 3)
        return 0;
    if (machine_row(inst)->form == FORM_FUSED)
        return machine_commutes(inst) ? 2 : 0;
    return inst->inputs[inst->input_count - 2]->type == TY_MASK ? inst->input_count - 1u : 0;
}

void emit_range(Emitter *emitter, const IrBlock *block)
{
    if (!codegen_starts_range(&emitter->gen, block))
        return;
    if (emitter->last_return_address == x64_offset(&emitter->code))
        x64_nops(&emitter->code, 1);
    codegen_note_range(&emitter->gen, x64_offset(&emitter->code), block);
}

/* Jumps are measured with the most padding that there can be, so that none is too short in the end. */
static void align_loop(Assembler *code)
{
    x64_nops(code, code->short_jumps ? -x64_offset(code) % LOOP_ALIGNMENT : LOOP_ALIGNMENT - 1);
}

void target_begin_block(Codegen *gen, uint32_t layout_index, bool is_hot_loop_head)
{
    Emitter *emitter = (Emitter *)gen;
    const IrBlock *block = gen->layout.items[layout_index];
    emitter->block = block;
    emitter->next_block = layout_index + 1 < gen->layout.count ? gen->layout.items[layout_index + 1] : NULL;
    if (UNLIKELY(gen->journal))
        journal_begin_block(gen->journal, block);
    emit_range(emitter, block);
    if (is_hot_loop_head)
        align_loop(&emitter->code);
    x64_bind(&emitter->code, block->id);
    /* A filter is called, and this aligns the stack again. */
    if (block->flags & BLOCK_FILTER_ENTRY) {
        x64_unary(&emitter->code, X64_PUSH, 4, x64_register(RBP));
        emit_shadow_push(emitter, RSP, VALUE_SCRATCH);
    }
}

static void emit_and_record(Emitter *emitter, const IrInst *inst, Location result)
{
    journal_begin_instruction(&emitter->gen, inst, result);
    operations[inst->op].emit(emitter, inst, (X64Register)result);
    journal_end_instruction(emitter->gen.journal, inst, emitter->last_return_address);
}

void target_emit(Codegen *gen, const IrInst *inst, Location result)
{
    if (codegen_wants_position(gen, inst))
        emit_position((Emitter *)gen, inst);
    if (UNLIKELY(gen->journal))
        emit_and_record((Emitter *)gen, inst, result);
    else
        operations[inst->op].emit((Emitter *)gen, inst, (X64Register)result);
}
