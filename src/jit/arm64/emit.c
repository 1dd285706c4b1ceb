/* What jit/regalloc/target.h asks of arm64: the demands of each operation, and the function that emits it. */
#include "jit/arm64/emitter.h"

#include "jit/arm64/guards.h"
#include "jit/regalloc/journal.h"

#define FROM_TO(first, last) (((RegisterSet)2 << (last)) - ((RegisterSet)1 << (first)))
#define KEPT_BY_C FROM_TO(X19, X27)

enum { LOOP_ALIGNMENT = 16 };

_Static_assert((int)NO_REGISTER == LOCATION_FOLDED, "a register is a Location");
_Static_assert((int)CELL_REGISTER == CELL_REGISTER_NUMBER && (int)HELPER_REGISTER == HELPER_REGISTER_NUMBER,
               "as the stubs expect");

const TargetRegisters target_registers = {
    .classes = {FROM_TO(X0, X13) | KEPT_BY_C, FROM_TO(V0, V22), FROM_TO(P0, P6)},
    .scratch = {SECOND_SCRATCH, V23, GOVERNING_SCRATCH},
};

/* Phis, arrivals and what is always rematerialized have no code, and no row. */
static EmitFunction *const operations[IR_OP_COUNT] = {
    [IR_PARAM] = emit_load,
    [IR_ADD] = emit_binary,
    [IR_SUB] = emit_binary,
    [IR_MUL] = emit_multiply,
    [IR_MUL_HIGH] = emit_multiply,
    [IR_MUL_HIGH_UN] = emit_multiply,
    [IR_AND] = emit_binary,
    [IR_OR] = emit_binary,
    [IR_XOR] = emit_binary,
    [IR_SHL] = emit_shift,
    [IR_SHR] = emit_shift,
    [IR_SHR_UN] = emit_shift,
    [IR_ROTATE_LEFT] = emit_shift,
    [IR_NEG] = emit_unary,
    [IR_NOT] = emit_unary,
    [IR_BYTE_SWAP] = emit_unary,
    [IR_HIGHEST_BIT] = emit_unary,
    [IR_LOWEST_BIT] = emit_unary,
    [IR_FLOAT_DIV] = emit_binary,
    [IR_SQRT] = emit_unary,
    [IR_ABS] = emit_unary,
    [IR_DIV] = emit_divide,
    [IR_DIV_UN] = emit_divide,
    [IR_REM] = emit_divide,
    [IR_REM_UN] = emit_divide,
    [IR_ADD_OVF] = emit_checked_sum,
    [IR_ADD_OVF_UN] = emit_checked_sum,
    [IR_SUB_OVF] = emit_checked_sum,
    [IR_SUB_OVF_UN] = emit_checked_sum,
    [IR_MUL_OVF] = emit_checked_product,
    [IR_MUL_OVF_UN] = emit_checked_product,
    [IR_EXTEND] = emit_extend,
    [IR_TRUNCATE] = emit_copy_of_input,
    [IR_INT_TO_FLOAT] = emit_conversion,
    [IR_UINT_TO_FLOAT] = emit_conversion,
    [IR_FLOAT_TO_INT] = emit_conversion,
    [IR_FLOAT_TO_UINT] = emit_conversion,
    [IR_FLOAT_TO_FLOAT] = emit_conversion,
    [IR_BITCAST] = emit_conversion,
    [IR_RETYPE] = emit_copy_of_input,
    [IR_VECTOR_CONST] = emit_vector_constant,
    [IR_PART] = emit_part,
    [IR_WITH_PART] = emit_with_part,
    [IR_WIDEN] = emit_copy_of_input,
    [IR_MACHINE] = emit_machine,
    [IR_MACHINE_LOAD] = emit_machine,
    [IR_MACHINE_STORE] = emit_machine,
    [IR_COMPARE] = emit_compare,
    [IR_SELECT] = emit_select,
    [IR_NULL_CHECK] = emit_null_check,
    [IR_BOUNDS_CHECK] = emit_bounds_check,
    [IR_CHECK] = emit_check,
    [IR_ADDRESS] = emit_address,
    [IR_LOAD] = emit_load,
    [IR_STORE] = emit_store_instruction,
    [IR_BARRIER] = emit_barrier,
    [IR_COPY] = emit_copy,
    [IR_ZERO] = emit_zero,
    [IR_TYPE_OF] = emit_load,
    [IR_LENGTH] = emit_load,
    [IR_LOAD_LOCAL] = emit_load,
    [IR_STORE_LOCAL] = emit_store_instruction,
    [IR_STACK_ALLOCATE] = emit_stack_allocate,
    [IR_EXCHANGE] = emit_exchange,
    [IR_FETCH_ADD] = emit_exchange,
    [IR_COMPARE_EXCHANGE] = emit_compare_exchange,
    [IR_FENCE] = emit_fence,
    [IR_POLL] = emit_poll,
    [IR_NEW_OBJECT] = emit_new_object,
    [IR_NEW_ARRAY] = emit_new_array,
    [IR_CLASS_INIT] = emit_class_init,
    [IR_ENSURE] = emit_ensure,
    [IR_COUNT] = emit_count,
    [IR_CALL] = emit_call,
    [IR_JUMP] = emit_jump,
    [IR_BRANCH] = emit_branch,
    [IR_SWITCH] = emit_switch,
    [IR_RETURN] = emit_return,
    [IR_TAIL_CALL] = emit_tail_call,
    [IR_END_FILTER] = emit_end_filter,
    [IR_UNREACHABLE] = emit_unreachable,
};

bool target_names_further(MAYBE_UNUSED const IrInst *inst)
{
    return false;
}

RegisterSet target_destroyed(const IrInst *inst)
{
    if (inst->op != IR_CALL)
        return 0;
    /* Nothing walks the stack for pointers or unwinds it during a leaf call, so C may keep what it saves. */
    return target_allocatable() & (inst->call->kind == CALL_LEAF ? ~KEPT_BY_C : ~(RegisterSet)0);
}

uint32_t target_overwritten_input(const IrInst *inst)
{
    return inst->op == IR_MACHINE ? machine_overwritten_input(inst) : 0;
}

Location target_preferred_input(const IrInst *inst, uint32_t index)
{
    if (inst->op == IR_RETURN)
        return (Location)result_register(returned_location(inst, index));
    bool is_argument = (inst->op == IR_CALL || inst->op == IR_TAIL_CALL) && index < inst->call->argument_count;
    return is_argument ? (Location)parameter_register(inst->call->arguments[index].location) : LOCATION_FOLDED;
}

Location target_preferred_result(const IrInst *inst)
{
    switch (inst->op) {
    case IR_PARAM:
        return (Location)parameter_register(inst->location);
    case IR_RESULT:
        return (Location)result_register(inst->location);
    case IR_CAUGHT:
        return inst->integer ? X1 : X0;
    default:
        return LOCATION_FOLDED;
    }
}

void emit_range(Emitter *emitter, const IrBlock *block)
{
    if (!codegen_starts_range(&emitter->gen, block))
        return;
    if (emitter->last_return_address == arm64_offset(&emitter->code))
        arm64_put(&emitter->code, A64_NOP, 0);
    codegen_note_range(&emitter->gen, arm64_offset(&emitter->code), block);
}

void target_begin_block(Codegen *gen, uint32_t layout_index, bool is_hot_loop_head)
{
    Emitter *emitter = (Emitter *)gen;
    const IrBlock *block = gen->layout.items[layout_index];
    bool is_depth_fixed = emitter->is_frame_final && !gen->stack_pointer_offset && !(block->flags & BLOCK_IN_FILTER);
    emitter->block = block;
    emitter->governing_constant = 0;
    emitter->next_block = layout_index + 1 < gen->layout.count ? gen->layout.items[layout_index + 1] : NULL;
    emitter->stack_depth = is_depth_fixed ? (uint32_t)align_up(gen->frame_size, STACK_ALIGNMENT) : 0;
    if (UNLIKELY(gen->journal))
        journal_begin_block(gen->journal, block);
    emit_range(emitter, block);
    while (is_hot_loop_head && arm64_offset(&emitter->code) % LOOP_ALIGNMENT)
        arm64_put(&emitter->code, A64_NOP, 0);
    arm64_bind(&emitter->code, block->id);
    if (block->flags & BLOCK_FILTER_ENTRY) {
        emit_link(emitter);
        emit_shadow_push(emitter);
    }
}

void target_emit(Codegen *gen, const IrInst *inst, Location result)
{
    Emitter *emitter = (Emitter *)gen;
    if (codegen_wants_position(gen, inst))
        emit_position(emitter, inst);
    if (UNLIKELY(gen->journal))
        journal_begin_instruction(gen, inst, result);
    operations[inst->op](emitter, inst, (Register)result);
    if (ir_op_info[inst->op].effects & FX_SAFEPOINT)
        emitter->governing_constant = 0;
    if (UNLIKELY(gen->journal))
        journal_end_instruction(gen->journal, inst, emitter->last_return_address);
}
