#include "jit/opt/optimizer.h"

void opt_find_predecessors(IrFunction *function)
{
    IR_EACH_BLOCK(function, block)
        if (block->predecessors.count > 0)
            return;
    IR_EACH_BLOCK(function, block)
        VECTOR_EACH(successor, &block->successors)
            (*successor)->predecessors.capacity++;
    IR_EACH_BLOCK(function, block)
        block->predecessors.items = ARENA_ARRAY(function->arena, IrBlock *, block->predecessors.capacity);
    IR_EACH_BLOCK(function, block)
        VECTOR_EACH(successor, &block->successors)
            VECTOR_PUSH(function->arena, &(*successor)->predecessors, block);
}

uint32_t opt_predecessor_index(const IrBlock *block, const IrBlock *predecessor)
{
    for (uint32_t i = 0; i < block->predecessors.count; i++)
        if (block->predecessors.items[i] == predecessor)
            return i;
    UNREACHABLE();
}

void opt_add_predecessor(Optimizer *opt, IrBlock *block, IrBlock *predecessor, uint32_t like)
{
    uint32_t count = block->predecessors.count;
    VECTOR_PUSH(opt->function->arena, &block->predecessors, predecessor);
    IR_EACH_PHI(block, phi) {
        ASSERT(count < IR_MANY);
        if (count >= phi->integer) {
            phi->integer = MIN(2 * count + 1, IR_MANY);
            ir_resize_inputs(opt->function, phi, (uint32_t)phi->integer);
        }
        phi->input_count = (uint16_t)(count + 1);
        phi->inputs[count] = phi->inputs[like];
    }
    opt->known = KNOWS_NOTHING;
}

void opt_remove_predecessor(Optimizer *opt, IrBlock *block, uint32_t index)
{
    uint32_t last = --block->predecessors.count;
    block->predecessors.items[index] = block->predecessors.items[last];
    IR_EACH_PHI(block, phi) {
        phi->inputs[index] = phi->inputs[last];
        phi->input_count--;
    }
    opt->known = KNOWS_NOTHING;
}

void opt_drop_successors(Optimizer *opt, IrBlock *block, IrOp ending)
{
    VECTOR_EACH(successor, &block->successors)
        opt_remove_predecessor(opt, *successor, opt_predecessor_index(*successor, block));
    block->successors.count = 0;
    block->probability = -1;
    ir_rewrite(opt->function, block->last, ending, NULL, NULL);
    opt->known = KNOWS_NOTHING;
}

void opt_keep_successor(Optimizer *opt, IrBlock *block, uint32_t kept)
{
    IrBlock *target = block->successors.items[kept];
    block->successors.items[kept] = VECTOR_POP(&block->successors);
    opt_drop_successors(opt, block, IR_JUMP);
    block->successors.items[block->successors.count++] = target;
}

void opt_retarget(IrBlock *block, const IrBlock *old, IrBlock *target)
{
    IrBlock **successor = block->successors.items;
    while (*successor != old)
        successor++;
    *successor = target;
}

IrBlock *opt_new_block(Optimizer *opt, const IrBlock *like)
{
    IrBlock *block = ir_new_block(opt->function);
    block->handler = like->handler;
    block->flags = like->flags & BLOCK_IN_FILTER;
    VECTOR_PUSH(opt->function->arena, &opt->function->blocks, block);
    opt->known = KNOWS_NOTHING;
    return block;
}

IrBlock *opt_split_block(Optimizer *opt, IrInst *inst)
{
    IrBlock *block = inst->block;
    IrBlock *rest = opt_new_block(opt, block);
    while (inst) {
        IrInst *next = inst->next;
        ir_remove(inst);
        ir_insert(rest, NULL, inst);
        inst = next;
    }
    rest->successors = block->successors;
    rest->probability = block->probability;
    block->successors = (IrBlockList){0};
    block->probability = -1;
    VECTOR_EACH(successor, &rest->successors)
        (*successor)->predecessors.items[opt_predecessor_index(*successor, block)] = rest;
    return rest;
}

static void add_edge(Optimizer *opt, IrBlock *block, IrBlock *target)
{
    VECTOR_PUSH(opt->function->arena, &block->successors, target);
    if (target->first && target->predecessors.count > 0)
        opt_add_predecessor(opt, target, block, 0);
    else
        VECTOR_PUSH(opt->function->arena, &target->predecessors, block);
    opt->known = KNOWS_NOTHING;
}

IrInst *opt_end_with_jump(Optimizer *opt, IrBlock *block, const IrInst *like, IrBlock *target)
{
    IrInst *jump = ir_new_inst(opt->function, IR_JUMP, TY_VOID, 0);
    jump->il_offset = like->il_offset;
    jump->inline_frame = like->inline_frame;
    ir_insert(block, NULL, jump);
    add_edge(opt, block, target);
    return jump;
}

void opt_add_branch(Optimizer *opt, IrInst *jump, IrInst *left, IrCondition condition, IrInst *right,
                    IrBlock *otherwise)
{
    ir_rewrite(opt->function, jump, IR_BRANCH, left, right)->condition = (uint8_t)condition;
    add_edge(opt, jump->block, otherwise);
}

/* The target's predecessors are for the caller to change. */
static IrBlock *new_jump_to(Optimizer *opt, IrBlock *target)
{
    IrBlock *block = opt_new_block(opt, target);
    IrInst *jump = ir_new_inst(opt->function, IR_JUMP, TY_VOID, 0);
    jump->il_offset = opt_skip_fixed(target->first)->il_offset;
    jump->inline_frame = opt_skip_fixed(target->first)->inline_frame;
    ir_insert(block, NULL, jump);
    VECTOR_PUSH(opt->function->arena, &block->successors, target);
    return block;
}

static void add_preheader(Optimizer *opt, IrBlock *header, const uint32_t *entries, uint32_t count)
{
    IrBlock *preheader = new_jump_to(opt, header);
    IR_EACH_PHI(header, phi) {
        IrInst *merged = ir_new_inst(opt->function, IR_PHI, phi->type, count);
        for (uint32_t i = 0; i < count; i++)
            merged->inputs[i] = phi->inputs[entries[i]];
        if (count > 1) {
            ir_insert(preheader, preheader->last, merged);
            phi->inputs[entries[0]] = merged;
        }
    }
    for (uint32_t i = 0; i < count; i++) {
        IrBlock *predecessor = header->predecessors.items[entries[i]];
        VECTOR_PUSH(opt->function->arena, &preheader->predecessors, predecessor);
        opt_retarget(predecessor, header, preheader);
    }
    header->predecessors.items[entries[0]] = preheader;
    while (--count > 0)
        opt_remove_predecessor(opt, header, entries[count]);
}

void opt_add_preheaders(Optimizer *opt)
{
    opt_analyze(opt);
    VECTOR_EACH(loop, &opt->loops) {
        IrBlock *header = (*loop)->header;
        uint32_t *entries = OPT_ARRAY(opt, uint32_t, header->predecessors.count);
        uint32_t count = 0;
        for (uint32_t i = 0; i < header->predecessors.count; i++)
            if (!opt_dominates(opt, header, header->predecessors.items[i]))
                entries[count++] = i;
        const IrBlock *first = header->predecessors.items[entries[0]];
        if (count > 1 || first->last->op != IR_JUMP || first->handler != header->handler)
            add_preheader(opt, header, entries, count);
    }
    opt_analyze(opt);
}

void opt_split_critical_edges(Optimizer *opt)
{
    uint32_t count = opt->function->blocks.count;
    for (uint32_t i = 0; i < count; i++) {
        IrBlock *block = opt->function->blocks.items[i];
        for (uint32_t k = 0; block->predecessors.count > 1 && k < block->predecessors.count; k++) {
            IrBlock *predecessor = block->predecessors.items[k];
            if (predecessor->successors.count < 2)
                continue;
            IrBlock *middle = new_jump_to(opt, block);
            VECTOR_PUSH(opt->function->arena, &middle->predecessors, predecessor);
            opt_retarget(predecessor, block, middle);
            block->predecessors.items[k] = middle;
        }
    }
}
