/* Value numbering: one walk down the dominator tree that folds each instruction, applies what is known at that
 * point, and replaces it with an earlier twin. Edges that prove dead go at once, so what follows sees fewer of them. */
#include "jit/opt/facts.h"
#include "jit/opt/history.h"
#include "jit/switches.h"

typedef struct Numbering {
    Optimizer *opt;
    ScopedTable twins;
    Facts facts;
    History history;
} Numbering;

static Key key_of(const IrInst *inst)
{
    Key key = {.payload = (uint64_t)inst->integer};
    key.operation = inst->op | inst->type << 8 | inst->access << 16 | (uint32_t)inst->scale << 24 |
                    (uint64_t)(uint32_t)inst->offset << 32;
    for (unsigned i = 0; inst->op != IR_ENSURE && i < inst->input_count; i++)
        key.inputs[i] = inst->inputs[i]->id + 1;
    if (ir_op_info[inst->op].effects & FX_COMMUTES && !ir_is_float(inst->type) && key.inputs[0] > key.inputs[1]) {
        key.inputs[0] = inst->inputs[1]->id + 1;
        key.inputs[1] = inst->inputs[0]->id + 1;
    }
    return key;
}

static IrInst *find_twin(const Numbering *numbering, IrInst *inst, const Key *key)
{
    const ScopedEntry *entry = scoped_table_find(&numbering->twins, key, inst->block);
    if (entry)
        return entry->value;
    scoped_table_add(&numbering->twins, key, inst->block)->value = inst;
    return inst;
}

static IrInst *number_load(const Numbering *numbering, IrInst *load)
{
    Key key = key_of(load);
    if (load->flags & IR_VOLATILE || jit_is_off(SWITCH_LOADS))
        return load;
    if (load->flags & IR_INVARIANT && (load->op != IR_LOAD || ir_base(load)->op != IR_NEW_OBJECT))
        return find_twin(numbering, load, &key);
    Access read = opt_read_of(numbering->history.uses, load);
    const Event *event = opt_history_find(&numbering->history, &read);
    IrInst *value = opt_history_forward(&numbering->history, event, &read, load);
    if (value)
        return value;
    key.inputs[2] = (uint32_t)(uintptr_t)event;
    key.inputs[3] = (uint32_t)((uintptr_t)event >> 32);
    return find_twin(numbering, load, &key);
}

/* Constructors often clear what is clear already. */
static IrInst *number_store(const Numbering *numbering, IrInst *store)
{
    const IrInst *base = ir_base(store);
    if (base->op != IR_NEW_OBJECT || !ir_is_integer(store->inputs[0], 0) || store->flags & IR_VOLATILE ||
        ir_index(store) || store->offset < OBJECT_DATA_OFFSET)
        return store;
    Access write = opt_write_of(numbering->history.uses, store);
    return opt_history_find(&numbering->history, &write)->inst == base ? NULL : store;
}

static IrInst *number_comparison(const Numbering *numbering, IrInst *inst)
{
    int outcome = facts_decide(&numbering->facts, inst);
    if (inst->op == IR_CHECK || inst->op == IR_BOUNDS_CHECK)
        return outcome == 1 ? NULL : inst;
    if (outcome >= 0 && inst->op == IR_SELECT)
        return inst->inputs[3 - outcome];
    if (outcome >= 0)
        ir_rewrite_integer(inst, outcome);
    Key key = key_of(inst);
    return find_twin(numbering, inst, &key);
}

/* Answers as ir_fold does. */
static IrInst *number_folded(const Numbering *numbering, IrInst *inst)
{
    switch (inst->op) {
    case IR_LOAD:
    case IR_LOAD_LOCAL:
        return number_load(numbering, inst);
    case IR_STORE:
        return number_store(numbering, inst);
    case IR_COMPARE:
    case IR_SELECT:
    case IR_CHECK:
    case IR_BOUNDS_CHECK:
        return number_comparison(numbering, inst);
    case IR_NULL_CHECK:
        return facts_is_non_null(&numbering->facts, inst->inputs[0], inst->block) ? NULL : inst;
    default:
        if (!(ir_op_info[inst->op].effects & FX_PURE) && inst->op != IR_ENSURE && inst->op != IR_CLASS_INIT)
            return inst;
        Key key = key_of(inst);
        return find_twin(numbering, inst, &key);
    }
}

static void apply_facts(const Numbering *numbering, IrInst *inst)
{
    for (unsigned i = 0; i < inst->input_count; i++)
        inst->inputs[i] = facts_substitute(&numbering->facts, opt_resolve(inst->inputs[i]), inst->block);
    if (!(inst->flags & IR_MAY_FAULT))
        return;
    for (unsigned i = ir_base_position(inst); i < inst->input_count; i++)
        if (!facts_is_non_null(&numbering->facts, inst->inputs[i], inst->block))
            return;
    inst->flags &= ~IR_MAY_FAULT;
}

/* Folding and forwarding make instructions just before the one at hand. They are numbered first. */
static void number_inst(Numbering *numbering, IrInst *inst, bool may_recur);

static void number_new_insts(Numbering *numbering, const IrInst *last_old, IrInst *end)
{
    IrInst *next = last_old ? last_old->next : end->block->first;
    while (next != end) {
        IrInst *inst = next;
        next = inst->next;
        number_inst(numbering, inst, false);
    }
}

static void number_inst(Numbering *numbering, IrInst *inst, bool may_recur)
{
    IrBlock *block = inst->block;
    const IrInst *last_old = inst->previous;
    apply_facts(numbering, inst);
    IrInst *result = ir_fold(numbering->opt->function, inst);
    if (may_recur && inst->previous != last_old) {
        number_new_insts(numbering, last_old, inst);
        opt_resolve_inputs(inst);
        last_old = inst->previous;
    }
    if (result == inst)
        result = number_folded(numbering, inst);
    if (may_recur && inst->previous != last_old)
        number_new_insts(numbering, last_old, inst);
    if (result == inst) {
        facts_pass(&numbering->facts, inst);
        opt_history_record(&numbering->history, inst);
        return;
    }
    result = result ? opt_resolve(result) : NULL;
    if (result && inst->flags & IR_NON_NULL)
        facts_add_non_null(&numbering->facts, result, block);
    opt_replace(numbering->opt, inst, result);
}

/* What holds for every input holds for the phi. A predecessor that is still to be visited has told nothing. */
static void learn_about_phi(const Numbering *numbering, IrInst *phi)
{
    bool is_non_null = ir_is_traced(phi->type);
    for (unsigned i = 0; is_non_null && i < phi->input_count; i++)
        is_non_null = facts_is_non_null(&numbering->facts, phi->inputs[i], phi->block->predecessors.items[i]);
    if (is_non_null)
        phi->flags |= IR_NON_NULL;
}

static void number_phi(const Numbering *numbering, IrInst *phi)
{
    if (opt_simplify_phi(numbering->opt, phi))
        return;
    learn_about_phi(numbering, phi);
    if (phi->input_count > KEY_INPUTS)
        return;
    Key key = key_of(phi);
    key.payload = phi->block->id;
    IrInst *twin = find_twin(numbering, phi, &key);
    if (twin != phi)
        opt_replace(numbering->opt, phi, twin);
}

static void number_block(Numbering *numbering, IrBlock *block)
{
    facts_enter(&numbering->facts, block);
    opt_history_enter(&numbering->history, block);
    IR_EACH_PHI(block, phi)
        number_phi(numbering, phi);
    IR_EACH_INST(block, inst)
        if (inst->op != IR_PHI)
            number_inst(numbering, inst, true);
    opt_history_leave(&numbering->history, block);
    int outcome = block->last->op == IR_BRANCH ? facts_decide(&numbering->facts, block->last) : -1;
    if (outcome >= 0)
        opt_keep_successor(numbering->opt, block, 1 - (uint32_t)outcome);
    else
        opt_simplify_branch(numbering->opt, block);
}

bool opt_number_values(Optimizer *opt)
{
    opt_analyze(opt);
    Numbering numbering = {opt, scoped_table_new(opt), facts_new(opt), opt_history_start(opt)};
    for (uint32_t i = 0; i < opt->function->blocks.count; i++) {
        IrBlock *block = opt->tree_order[i];
        if (block->dominator && !numbering.history.at_end[block->dominator->id])
            opt_drop_successors(opt, block, IR_UNREACHABLE); /* its dominator was dead */
        else if (!opt_prune_block(opt, block))
            number_block(&numbering, block);
    }
    opt_clean_up(opt);
    opt_remove_dead_code(opt);
    return true;
}
