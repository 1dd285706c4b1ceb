#include "jit/opt/duplicate.h"

Duplicator duplicator_new(Optimizer *opt)
{
    uint32_t count = opt->function->block_count;
    return (Duplicator){opt, OPT_ARRAY(opt, const IrBlock *, count), count, OPT_ARRAY(opt, IrBlock *, count), NULL};
}

void duplicator_add(Duplicator *duplicator, const IrBlock *head, const IrBlock *block)
{
    duplicator->heads[block->id] = head;
}

static const IrBlock *head_of(const Duplicator *duplicator, const IrBlock *block)
{
    return block->id < duplicator->block_count ? duplicator->heads[block->id] : NULL;
}

/* The value, as fetched just before `user`. */
static IrInst *fetch(IrFunction *function, IrLocal **locals, IrInst *value, IrInst *user)
{
    if (opt_is_free(value)) {
        IrInst *copy = ir_clone(function, value);
        ir_insert(user->block, user, copy);
        return copy;
    }
    if (!locals[value->id]) {
        locals[value->id] = ir_new_local(function, ir_scalar_shape(value->type), 0);
        opt_store_local(function, opt_skip_fixed(value->next), locals[value->id], 0, value);
    }
    return opt_load_local(function, user, locals[value->id], (IrPiece){0, value->type});
}

static void detach_inputs(const Duplicator *duplicator, IrLocal **locals, IrInst *inst)
{
    for (unsigned i = 0; i < inst->input_count; i++) {
        IrInst *input = inst->inputs[i];
        const IrBlock *head = duplicator->heads[input->block->id];
        if (!head)
            continue;
        IrInst *user = inst->op == IR_PHI ? inst->block->predecessors.items[i]->last : inst;
        if (duplicator->heads[user->block->id] != head)
            inst->inputs[i] = fetch(duplicator->opt->function, locals, input, user);
    }
}

void duplicator_prepare(Duplicator *duplicator)
{
    Optimizer *opt = duplicator->opt;
    IrLocal **locals = OPT_ARRAY(opt, IrLocal *, opt->function->inst_count);
    IR_EACH_BLOCK(opt->function, block)
        IR_EACH_INST(block, inst)
            detach_inputs(duplicator, locals, inst);
    duplicator->copies = OPT_ARRAY(opt, IrInst *, opt->function->inst_count);
}

static IrInst *copy_of(const Duplicator *duplicator, const IrBlock *head, IrInst *value)
{
    return head_of(duplicator, value->block) == head ? duplicator->copies[value->id] : value;
}

static void copy_insts(Duplicator *duplicator, const IrBlock *block, int entry)
{
    IrBlock *copy = opt_new_block(duplicator->opt, block);
    copy->flags = block->flags;
    copy->probability = block->probability;
    duplicator->block_copies[block->id] = copy;
    for (const IrInst *inst = block->first; inst; inst = inst->next) {
        if (inst->op == IR_PHI && entry >= 0) {
            duplicator->copies[inst->id] = inst->inputs[entry];
            continue;
        }
        IrInst *twin = ir_clone(duplicator->opt->function, inst);
        duplicator->copies[inst->id] = twin;
        ir_insert(copy, NULL, twin);
    }
}

static void connect_copy(const Duplicator *duplicator, const IrBlock *head, const IrBlock *block)
{
    Arena *arena = duplicator->opt->function->arena;
    IrBlock *copy = duplicator->block_copies[block->id];
    IR_EACH_INST(copy, inst)
        for (unsigned i = 0; i < inst->input_count; i++)
            inst->inputs[i] = copy_of(duplicator, head, inst->inputs[i]);
    for (uint32_t i = 0; block != head && i < block->predecessors.count; i++)
        VECTOR_PUSH(arena, &copy->predecessors, duplicator->block_copies[block->predecessors.items[i]->id]);
    VECTOR_EACH(at, &block->successors) {
        IrBlock *successor = *at;
        bool is_inside = successor != head && head_of(duplicator, successor) == head;
        VECTOR_PUSH(arena, &copy->successors, is_inside ? duplicator->block_copies[successor->id] : successor);
        if (is_inside)
            continue;
        opt_add_predecessor(duplicator->opt, successor, copy, opt_predecessor_index(successor, block));
        IR_EACH_PHI(successor, phi)
            phi->inputs[phi->input_count - 1] = copy_of(duplicator, head, phi->inputs[phi->input_count - 1]);
    }
}

IrBlock *duplicator_copy(Duplicator *duplicator, IrBlock *const *blocks, uint32_t count, IrBlock *source)
{
    IrBlock *head = blocks[0];
    uint32_t entry = opt_predecessor_index(head, source);
    for (uint32_t i = 0; i < count; i++)
        copy_insts(duplicator, blocks[i], i == 0 ? (int)entry : -1);
    for (uint32_t i = 0; i < count; i++)
        connect_copy(duplicator, head, blocks[i]);
    IrBlock *copy = duplicator->block_copies[head->id];
    opt_retarget(source, head, copy);
    VECTOR_PUSH(duplicator->opt->function->arena, &copy->predecessors, source);
    opt_remove_predecessor(duplicator->opt, head, entry);
    return copy;
}

void duplicator_finish(Duplicator *duplicator)
{
    if (opt_promote(duplicator->opt))
        return;
    opt_fold(duplicator->opt);
    opt_remove_dead_code(duplicator->opt);
}
