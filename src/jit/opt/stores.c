/* Removes a store that a later one in its block overwrites, with no chance to see it in between. */
#include "jit/opt/alias.h"

enum { MAX_PENDING = 8 };

typedef struct Pending {
    IrInst *store;
    Access write;
} Pending;

/* The stores that nothing has seen yet. */
typedef struct Unseen {
    Pending items[MAX_PENDING];
    uint32_t count;
} Unseen;

static bool covers(const Access *later, const Access *earlier)
{
    return opt_have_same_origin(later, earlier) && later->offset <= earlier->offset &&
           earlier->offset + earlier->size <= later->offset + later->size;
}

/* Its barrier stays, since that may stand for other slots too. */
static void remove_store(IrFunction *function, IrInst *store)
{
    if (store->flags & IR_MAY_FAULT)
        ir_rewrite(function, store, IR_NULL_CHECK, ir_base(store), NULL);
    else
        ir_remove(store);
}

static bool add_store(IrFunction *function, const LocalUse *uses, Unseen *unseen, IrInst *store)
{
    Access write = opt_write_of(uses, store);
    bool changed = false;
    for (uint32_t i = unseen->count; i-- > 0;) {
        if (covers(&write, &unseen->items[i].write)) {
            remove_store(function, unseen->items[i].store);
            unseen->items[i] = unseen->items[--unseen->count];
            changed = true;
        }
    }
    /* Storing a reference may publish an object, and another thread must then find its fields as they were set. */
    if (ir_is_traced(store->access) && !ir_is_constant(store->inputs[0]) && !write.local)
        unseen->count = 0;
    if (unseen->count == MAX_PENDING)
        unseen->items[0] = unseen->items[--unseen->count];
    if (!write.local || !(write.local->flags & (LOCAL_PINNED | LOCAL_KEPT)))
        unseen->items[unseen->count++] = (Pending){store, write};
    return changed;
}

static void add_load(const LocalUse *uses, Unseen *unseen, const IrInst *load)
{
    Access read = opt_read_of(uses, load);
    for (uint32_t i = unseen->count; i-- > 0;)
        if (opt_may_alias(&read, &unseen->items[i].write))
            unseen->items[i] = unseen->items[--unseen->count];
}

bool opt_remove_dead_stores(Optimizer *opt)
{
    const LocalUse *uses = opt_survey_locals(opt);
    bool changed = false;
    IR_EACH_BLOCK(opt->function, block) {
        Unseen unseen;
        unseen.count = 0;
        IR_EACH_INST(block, inst) {
            unsigned effects = ir_effects(inst);
            if (effects & (FX_THROWS | FX_FENCE | FX_SAFEPOINT))
                unseen.count = 0;
            if ((inst->op == IR_STORE || inst->op == IR_STORE_LOCAL) && !(effects & FX_FENCE))
                changed |= add_store(opt->function, uses, &unseen, inst);
            else if (inst->op == IR_LOAD || inst->op == IR_LOAD_LOCAL)
                add_load(uses, &unseen, inst);
            else if (effects & (FX_READS | FX_WRITES) || inst->op == IR_LENGTH || inst->op == IR_TYPE_OF)
                unseen.count = 0;
        }
    }
    return changed;
}
