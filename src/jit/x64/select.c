/* Instruction selection for optimized code: finds the values that can be part of their user's instruction. */
#include "jit/x64/emitter.h"

#include "jit/ir/build.h"
#include "jit/ir/fold.h"
#include "jit/regalloc/selection.h"
#include "jit/switches.h"
#include "jit/x64/machine.h"
#include "os/cpu.h"

enum { MAX_SINK_DISTANCE = 10 };

/* Whatever writes a 32-bit register clears the rest of it, and moves and reloads keep that. */
static bool may_leave_upper_half(const IrInst *inst)
{
    return inst->op == IR_PARAM || inst->op == IR_RESULT || inst->op == IR_TRUNCATE || inst->op == IR_ENSURE ||
           inst->op == IR_HIGHEST_BIT || inst->op == IR_LOWEST_BIT;
}

static bool has_dirty_input(const bool *is_dirty, const IrInst *phi)
{
    for (uint32_t i = 0; i < phi->input_count; i++) {
        if (is_dirty[phi->inputs[i]->id])
            return true;
    }
    return false;
}

static void find_dirty_phis(bool *is_dirty, const IrFunction *function)
{
    for (bool has_changed = true; has_changed;) {
        has_changed = false;
        IR_EACH_BLOCK(function, block) {
            for (const IrInst *phi = block->first; phi->op == IR_PHI; phi = phi->next) {
                if (!is_dirty[phi->id] && has_dirty_input(is_dirty, phi))
                    is_dirty[phi->id] = has_changed = true;
            }
        }
    }
}

/* The optimizer keeps the base of such an access whole, because passing it proves that base not null. */
static void widen_faulting_access(IrFunction *function, IrInst *access)
{
    if ((access->op != IR_LOAD && access->op != IR_STORE) ||
        (access->flags & (IR_MAY_FAULT | IR_INVARIANT)) != IR_MAY_FAULT)
        return;
    access->flags &= ~IR_MAY_FAULT;
    ir_fold(function, access);
    if (access->op == IR_LOAD || access->op == IR_STORE)
        access->flags |= IR_MAY_FAULT;
}

static bool reads_memory(const IrInst *inst)
{
    return inst->op == IR_LOAD || inst->op == IR_LOAD_LOCAL || inst->op == IR_TYPE_OF || inst->op == IR_LENGTH;
}

/* Whether `value` can wait until `user`. One that may fault is also the null check that later reads rely on. */
static bool can_sink(const Selection *selection, const IrInst *value, const IrInst *user)
{
    if (selection->use_counts[value->id] != 1 || value->flags & IR_VOLATILE || !selection->folds_operands)
        return false;
    bool faults = value->flags & IR_MAY_FAULT;
    unsigned harmless = FX_PURE | FX_COMMUTES | (faults ? 0 : FX_READS | FX_THROWS);
    const IrInst *between = user->previous;
    for (unsigned distance = 0; between && between != value && distance < MAX_SINK_DISTANCE; distance++) {
        if (ir_effects(between) & ~harmless || (faults && reads_memory(between)))
            return false;
        between = between->previous;
    }
    return between == value;
}

static unsigned loaded_size(const IrInst *load)
{
    return load->op == IR_LOAD || load->op == IR_LOAD_LOCAL ? ir_type_size(load->access) : sizeof(uint32_t);
}

static bool fold_load(const Selection *selection, const IrInst *load, const IrInst *user, unsigned least_size)
{
    if (reads_memory(load) && loaded_size(load) >= least_size && can_sink(selection, load, user))
        selection->folded[load->id] = true;
    return reads_memory(load) && selection->folded[load->id];
}

/* A narrow load can be tested for equality with a constant that is the same at that width. */
static bool fold_compared_load(const Selection *selection, const IrInst *load, const IrInst *other, const IrInst *user)
{
    bool is_equality = user->op != IR_BOUNDS_CHECK && user->condition <= IR_NE;
    int64_t limit = load->op == IR_TYPE_OF ? INT32_MAX : INT8_MAX;
    bool may_be_narrow = is_equality && is_small_constant(other) && other->integer >= 0 && other->integer <= limit;
    return fold_load(selection, load, user, may_be_narrow ? 1 : size_of(load));
}

static void select_comparison(const Selection *selection, const IrInst *inst)
{
    const IrInst *pair = inst;
    const IrInst *left = inst->inputs[0];
    bool tests_for_zero = inst->op != IR_BOUNDS_CHECK && inst->condition <= IR_NE && ir_is_integer(inst->inputs[1], 0);
    if (tests_for_zero && machine_is_test(left) && can_sink(selection, left, inst)) {
        selection->folded[left->id] = true;
        return;
    }
    if (tests_for_zero && left->op == IR_AND && can_sink(selection, left, inst)) {
        selection->folded[left->id] = true;
        pair = left;
    }
    if (!fold_compared_load(selection, pair->inputs[1], pair->inputs[0], inst))
        fold_compared_load(selection, pair->inputs[0], pair->inputs[1], inst);
}

static void select_binary(const Selection *selection, const IrInst *inst)
{
    bool commutes = ir_op_info[inst->op].effects & FX_COMMUTES;
    if (!fold_load(selection, inst->inputs[1], inst, size_of(inst)) && commutes && inst->inputs[1]->op != IR_CONST)
        fold_load(selection, inst->inputs[0], inst, size_of(inst));
}

static bool loads_what_is_stored_to(const IrInst *load, const IrInst *store)
{
    if (load->op != (store->op == IR_STORE ? IR_LOAD : IR_LOAD_LOCAL) || load->offset != store->offset ||
        load->access != store->access)
        return false;
    if (store->op == IR_STORE_LOCAL)
        return load->local == store->local;
    return ir_base(load) == ir_base(store) && ir_index(load) == ir_index(store) &&
           (!ir_index(load) || load->scale == store->scale);
}

/* The low bits of these depend only on the low bits of their inputs, so they work at any width. */
static bool can_modify_memory(const IrInst *inst)
{
    return !ir_is_float(inst->type) &&
           (inst->op == IR_ADD || inst->op == IR_SUB || inst->op == IR_AND || inst->op == IR_OR || inst->op == IR_XOR);
}

/* What a store can take straight from the vector's register. */
static bool is_low_part(const IrInst *value, IrType access)
{
    return value->op == IR_PART && value->offset == 0 && value->access == access && access == value->type &&
           (ir_is_vector(access) || value->inputs[0]->type != TY_V512);
}

static void select_store(const Selection *selection, const IrInst *store)
{
    IrInst *operation = store->inputs[0];
    if (is_low_part(operation, store->access) && can_sink(selection, operation, store))
        selection->folded[operation->id] = true;
    if (!can_modify_memory(operation) || store->flags & IR_VOLATILE || !can_sink(selection, operation, store))
        return;
    unsigned side = operation->op != IR_SUB && loads_what_is_stored_to(operation->inputs[1], store);
    IrInst *load = operation->inputs[side];
    if (!loads_what_is_stored_to(load, store) || !fold_load(selection, load, store, 1))
        return;
    operation->inputs[1] = operation->inputs[!side];
    operation->inputs[0] = load;
    selection->folded[operation->id] = true;
}

/* Under EVEX, the operand can be one lane in memory. */
static bool fold_broadcast(const Selection *selection, const IrInst *value, const IrInst *user)
{
    unsigned size = simd_broadcast_size(user->machine.row);
    if (machine_broadcast_size(value) != size || !(machine_row(user)->traits & SIMD_BROADCASTS) ||
        !cpu_has(CPU_AVX512F) || !machine_may_read_memory(user, size_of(value)) || !can_sink(selection, value, user))
        return false;
    selection->folded[value->id] = fold_load(selection, value->inputs[0], user, size);
    return selection->folded[value->id];
}

static bool fold_operand(const Selection *selection, const IrInst *value, const IrInst *user)
{
    if (!reads_memory(value))
        return fold_broadcast(selection, value, user);
    return machine_may_read_memory(user, loaded_size(value)) && fold_load(selection, value, user, 1);
}

static void select_machine(const Selection *selection, IrInst *inst)
{
    IrInst **inputs = inst->inputs;
    SimdForm form = machine_row(inst)->form;
    int operand = form == FORM_FUSED ? 1 : machine_roles[form].operand;
    if (operand == NO_INPUT || operand >= inst->input_count || machine_has_copies(inst) ||
        fold_operand(selection, inputs[operand], inst))
        return;
    if (machine_commutes(inst) && fold_operand(selection, inputs[0], inst)) {
        IrInst *folded = inputs[0];
        inputs[0] = inputs[1];
        inputs[1] = folded;
    } else if (form == FORM_FUSED && reads_memory(inputs[2])) {
        fold_operand(selection, inputs[2], inst);
    }
}

/* A null check by the load is still one, since the part lies close to its start. */
static void fold_part_of_load(const Selection *selection, const IrInst *part)
{
    if (part->inputs[0]->offset < NULL_GUARD_SIZE - IR_MAX_VECTOR_SIZE)
        fold_load(selection, part->inputs[0], part, 1);
}

static void select_inputs(const Selection *selection, IrInst *inst)
{
    switch (inst->op) {
    case IR_COMPARE:
    case IR_SELECT:
    case IR_CHECK:
    case IR_BOUNDS_CHECK:
    case IR_BRANCH:
        select_comparison(selection, inst);
        break;
    case IR_STORE:
    case IR_STORE_LOCAL:
        select_store(selection, inst);
        break;
    case IR_MACHINE:
        machine_merge_logic(selection, inst);
        select_machine(selection, inst);
        break;
    case IR_PART:
        fold_part_of_load(selection, inst);
        break;
    case IR_EXTEND:
        fold_load(selection, inst->inputs[0], inst, ir_type_size(inst->access));
        break;
    default:
        if (is_two_address(inst))
            select_binary(selection, inst);
    }
}

static void use_original_masks(IrInst *inst)
{
    for (uint32_t i = 0; i < inst->input_count; i++) {
        if (inst->inputs[i]->type == TY_MASK)
            inst->inputs[i] = machine_original_mask(inst->inputs[i]);
    }
}

const bool *select_instructions(Codegen *gen)
{
    IrFunction *function = gen->function;
    bool folds_operands = !jit_is_off(SWITCH_OPERANDS);
    IR_EACH_BLOCK(function, block)
        for (IrInst *inst = block->first; folds_operands && inst; inst = inst->next)
            widen_faulting_access(function, inst);
    /* By value id: an I32 whose register may not have a zero upper half. */
    bool *is_dirty = ARENA_ARRAY(gen->arena, bool, function->inst_count);
    IR_EACH_BLOCK(function, block) {
        IR_EACH_INST(block, inst) {
            use_original_masks(inst);
            is_dirty[inst->id] = may_leave_upper_half(inst);
        }
    }
    find_dirty_phis(is_dirty, function);
    Selection selection = selection_open(gen);
    selection_narrow_indexes(&selection, function, is_dirty);
    selection_run(&selection, function, select_inputs);
    return selection.folded;
}
