/* Unswitching. A branch that nearly always goes one way, on values that the loop does not change, is made once before
 * a copy of the loop that lacks the other way. Most are guards on a class or a delegate. The other way holds a call,
 * so the copy can also keep in registers what that call might have changed. */
#include "jit/opt/alias.h"
#include "jit/opt/versions.h"

enum { MAX_LOOP_SIZE = 160, BUDGET = 400 };

static const float LEAST_BIAS = 0.9F;

/* A question about an object that has the same answer at any time. */
static bool reads_fixed_part(const IrInst *value)
{
    bool is_fixed_load = value->op == IR_LOAD && value->flags & IR_INVARIANT && !ir_index(value) &&
                         value->offset >= 0 && !ir_is_traced(value->type);
    return (value->op == IR_TYPE_OF || is_fixed_load) && value->inputs[0]->type == TY_REF;
}

static bool is_known_before(const Optimizer *opt, const Loop *loop, const IrInst *value)
{
    return opt_is_outside(opt, loop, value) || (reads_fixed_part(value) && opt_is_outside(opt, loop, value->inputs[0]));
}

static void consider(const Optimizer *opt, LoopVersion *version, const IrBlock *block)
{
    const Loop *loop = version->counted.loop;
    IrInst *branch = block->last;
    if (branch->op != IR_BRANCH || block->frequency * 2 < loop->header->frequency ||
        !is_known_before(opt, loop, branch->inputs[0]) || !is_known_before(opt, loop, branch->inputs[1]))
        return;
    uint32_t usual = opt_edge_probability(opt, block, 0) < 0.5F;
    /* Peeling deals with a way out of the loop. */
    if (opt_edge_probability(opt, block, usual) >= LEAST_BIAS && version->settled_count < MAX_SETTLED &&
        opt_is_in_loop(opt, block->successors.items[0], loop) && opt_is_in_loop(opt, block->successors.items[1], loop))
        version->settled[version->settled_count++] = (Settled){branch, usual};
}

/* The loop may test the object's class before it reads the field, so the guards must see that there is such a place. */
static void guard_size(Guards *guards, const IrInst *load)
{
    IrFunction *function = guards->opt->function;
    IrInst *type_of = ir_new_inst(function, IR_TYPE_OF, TY_I64, 1);
    type_of->inputs[0] = load->inputs[0];
    IrInst *table = opt_guard_read(guards, type_of);
    IrInst *size = ir_emit(function, guards->end, IR_LOAD, TY_I32, table, NULL);
    size->access = TY_I32;
    size->offset = offsetof(MethodTable, base_size);
    int64_t needed = (int64_t)load->offset + ir_type_size(load->access) + BASE_SIZE_BIAS;
    opt_guard(guards, size, IR_UGE, ir_emit_integer(function, guards->end, TY_I32, needed));
}

static IrInst *guard_input(Guards *guards, IrInst *value)
{
    if (opt_is_outside(guards->opt, guards->counted->loop, value))
        return opt_guard_value(guards, value);
    if (value->op == IR_LOAD)
        guard_size(guards, value);
    return opt_guard_read(guards, value);
}

static void add_guards(Optimizer *opt, LoopVersion *version)
{
    Guards *guards = &version->guards;
    *guards = opt_open_guards(opt, &version->counted);
    for (const Settled *settled = version->settled; settled != version->settled + version->settled_count; settled++) {
        const IrInst *branch = settled->test;
        IrInst *left = guard_input(guards, branch->inputs[0]);
        IrInst *right = guard_input(guards, branch->inputs[1]);
        opt_guard(guards, left, settled->successor ? ir_negate(branch->condition, left->type) : branch->condition,
                  right);
    }
}

bool opt_unswitch_loops(Optimizer *opt)
{
    opt_prepare_loops(opt);
    VECTOR(LoopVersion) versions = {0};
    uint32_t budget = BUDGET;
    VECTOR_EACH(at, &opt->loops) {
        const Loop *loop = *at;
        if (loop->has_inner_loop || !opt_is_long_loop(opt, loop))
            continue;
        LoopVersion version = {.counted = {.loop = loop, .preheader = loop->header->dominator}};
        VECTOR_EACH(block, &loop->blocks)
            consider(opt, &version, *block);
        uint32_t size = opt_loop_size(loop, MAX_LOOP_SIZE);
        if (version.settled_count > 0 && size <= MIN(budget, MAX_LOOP_SIZE)) {
            budget -= size;
            VECTOR_PUSH(&opt->scratch, &versions, version);
        }
    }
    if (versions.count == 0)
        return false;
    VECTOR_EACH(version, &versions)
        add_guards(opt, version);
    opt_make_versions(opt, versions.items, versions.count);
    return true;
}
