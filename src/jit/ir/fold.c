#include "jit/ir/fold_rules.h"

static FoldRule *const rules[IR_OP_COUNT] = {
    [IR_ADD] = fold_add,
    [IR_SUB] = fold_subtract,
    [IR_MUL] = fold_multiply,
    [IR_AND] = fold_and,
    [IR_OR] = fold_or,
    [IR_XOR] = fold_xor,
    [IR_SHL] = fold_shift,
    [IR_SHR] = fold_shift,
    [IR_SHR_UN] = fold_shift,
    [IR_ROTATE_LEFT] = fold_shift,
    [IR_NEG] = fold_unary,
    [IR_NOT] = fold_unary,
    [IR_BYTE_SWAP] = fold_unary,
    [IR_BITCAST] = fold_unary,
    [IR_DIV] = fold_divide,
    [IR_DIV_UN] = fold_divide,
    [IR_REM] = fold_divide,
    [IR_REM_UN] = fold_divide,
    [IR_ADD_OVF] = fold_checked,
    [IR_ADD_OVF_UN] = fold_checked,
    [IR_SUB_OVF] = fold_checked,
    [IR_SUB_OVF_UN] = fold_checked,
    [IR_MUL_OVF] = fold_checked,
    [IR_MUL_OVF_UN] = fold_checked,
    [IR_EXTEND] = fold_extend,
    [IR_TRUNCATE] = fold_truncate,
    [IR_RETYPE] = fold_retype,
    [IR_PART] = fold_part,
    [IR_WITH_PART] = fold_with_part,
    [IR_WIDEN] = fold_widen,
    [IR_LANES] = fold_lanes,
    [IR_MACHINE] = fold_machine,
    [IR_COMPARE] = fold_compare,
    [IR_SELECT] = fold_select,
    [IR_BRANCH] = fold_branch,
    [IR_CHECK] = fold_check,
    [IR_BOUNDS_CHECK] = fold_bounds_check,
    [IR_NULL_CHECK] = fold_null_check,
    [IR_ADDRESS] = fold_address,
    [IR_LOAD] = fold_load,
    [IR_STORE] = fold_store,
    [IR_STORE_LOCAL] = fold_store_local,
    [IR_BARRIER] = fold_barrier,
    [IR_COPY] = fold_block_write,
    [IR_ZERO] = fold_block_write,
    [IR_TYPE_OF] = fold_header_read,
    [IR_LENGTH] = fold_header_read,
    [IR_ENSURE] = fold_ensure,
};

IrInst *ir_fold(IrFunction *function, IrInst *inst)
{
    if (inst->input_count == 0)
        return inst;
    unsigned effects = ir_op_info[inst->op].effects;
    if (effects & FX_PURE && ir_is_constant(inst->inputs[0])) {
        if (ir_is_constant(inst->inputs[inst->input_count - 1])) {
            if (fold_constants(inst))
                return inst;
        } else if (effects & FX_COMMUTES) {
            fold_exchange_inputs(inst);
        }
    }
    FoldRule *rule = rules[inst->op];
    return rule ? rule(function, inst) : inst;
}
