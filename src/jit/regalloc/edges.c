/* The transfers that take each block's exit state to its successors' entry states. No edge is critical, so they fit
 * at the end of the predecessor or at the start of the successor. */
#include "jit/regalloc/plan.h"

static void reconcile_value(Plan *plan, const BlockPlan *from, const BlockPlan *to, Value *value, const IrBlock *host)
{
    Location before = snapshot_find(&from->exit, value);
    Location after = snapshot_find(&to->entry, value);
    if (is_saved_among(after, to->entry.saved) && !is_saved_among(before, from->exit.saved))
        slots_save(plan, value, before, host);
    if (after != IN_SLOT && after != before)
        VECTOR_PUSH(plan->arena, &plan->transfers, (Transfer){value, value, (int8_t)before, (int8_t)after, false});
}

static void feed_phi(Plan *plan, const BlockPlan *from, const Step *phi)
{
    if (phi->result == LOCATION_FOLDED)
        return;
    Value *input = phi_input(plan, phi, from);
    Location before = plan->folded[input->inst->id] ? LOCATION_FOLDED : snapshot_find(&from->exit, input);
    if (phi->result == IN_SLOT) {
        slots_require(plan, phi->value);
        phi->value->is_saved_at_definition = true;
    }
    Transfer transfer = {input, phi->value, (int8_t)before, (int8_t)phi->result,
                         is_saved_among(before, from->exit.saved)};
    VECTOR_PUSH(plan->arena, &plan->transfers, transfer);
}

static void resolve_edge(Plan *plan, BlockPlan *from, BlockPlan *to)
{
    bool at_exit = from->block->successors.count == 1;
    ASSERT(at_exit || to->block->predecessors.count <= 1);
    Span *span = at_exit ? &from->exit_transfers : &to->entry_transfers;
    span->first = plan->transfers.count;
    VECTOR_EACH(live, &to->live_in)
        reconcile_value(plan, from, to, live->value, at_exit ? from->block : to->block);
    for (uint32_t i = 0; i < to->phi_count; i++)
        feed_phi(plan, from, &to->steps[i]);
    span->count = plan->transfers.count - span->first;
}

void edges_resolve(Plan *plan)
{
    IR_EACH_BLOCK(plan->gen->function, block) {
        VECTOR_EACH(successor, &block->successors)
            resolve_edge(plan, block_plan(plan, block), block_plan(plan, *successor));
    }
}
