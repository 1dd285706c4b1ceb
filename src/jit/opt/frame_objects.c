/* Rewrites the uses of an object that moves to the frame. All that changes is kept in locals, for promotion to sort
 * out. A holder is a local that only handlers read, as the enumerator of a `foreach` is. While it stands for the object
 * in the frame it is null and a flag is set, and a handler that finds the flag set makes the object in the heap. */
#include "jit/opt/objects.h"

static const IrPiece REFERENCE = {0, TY_REF};
static const IrPiece FLAG = {0, TY_I32};

typedef struct Mover {
    Optimizer *opt;
    IrFunction *function;
    const IrInst *allocation;
    IrLocal *contents;
    IrLocal *in_heap; /* the object, once it has escaped */
    IrLocal *holder;
    IrLocal *is_held;
} Mover;

static void store_integer(const Mover *mover, IrInst *before, IrLocal *local, uint32_t offset, int64_t integer)
{
    opt_store_local(mover->function, before, local, offset, ir_emit_integer(mover->function, before, TY_I32, integer));
}

static IrInst *contents_address(const Mover *mover, IrInst *before)
{
    IrInst *address = ir_emit(mover->function, before, IR_LOCAL_ADDRESS, TY_I64, NULL, NULL);
    address->local = mover->contents;
    return address;
}

/* An index can reach the header, as the accessors of an array of rank one do. */
static void start_contents(const Mover *mover, IrInst *before)
{
    IrFunction *function = mover->function;
    const IrInst *allocation = mover->allocation;
    ir_emit(function, before, IR_ZERO, TY_VOID, contents_address(mover, before), NULL)->shape = mover->contents->shape;
    if (mover->contents->shape->piece_count == 0 && allocation->op == IR_NEW_ARRAY)
        store_integer(mover, before, mover->contents, ARRAY_LENGTH_OFFSET, allocation->inputs[0]->integer);
}

static IrInst *make_in_heap(const Mover *mover, IrInst *before)
{
    IrFunction *function = mover->function;
    const IrShape *shape = mover->contents->shape;
    IrInst *object = ir_clone(function, mover->allocation);
    if (object->op == IR_NEW_ARRAY)
        object->inputs[0] = ir_emit_integer(function, before, TY_I64, object->inputs[0]->integer);
    ir_insert(before->block, before, object);
    for (const IrPiece *piece = shape->pieces; piece != shape->pieces + shape->piece_count; piece++) {
        if (piece->offset < OBJECT_DATA_OFFSET)
            continue;
        IrInst *value = opt_load_local(function, before, mover->contents, *piece);
        IrInst *store = ir_emit(function, before, IR_STORE, TY_VOID, value, object);
        store->access = (uint8_t)piece->type;
        store->offset = (int32_t)piece->offset;
        if (piece->type == TY_REF)
            ir_emit(function, before, IR_BARRIER, TY_VOID, object, NULL)->offset = store->offset;
    }
    return object;
}

static void add_exit(const Mover *mover, IrInst *before)
{
    IrFunction *function = mover->function;
    IrInst *object = make_in_heap(mover, before);
    opt_store_local(function, before, mover->in_heap, 0, object);
    if (!mover->holder)
        return;
    IrInst *other = opt_load_local(function, before, mover->holder, REFERENCE);
    IrInst *is_held = opt_load_local(function, before, mover->is_held, FLAG);
    IrInst *held = ir_emit(function, before, IR_SELECT, TY_REF, is_held, ir_emit_integer(function, before, TY_I32, 0));
    held->condition = IR_NE;
    ir_resize_inputs(function, held, 4);
    held->inputs[2] = object;
    held->inputs[3] = other;
    opt_store_local(function, before, mover->holder, 0, held);
    store_integer(mover, before, mover->is_held, 0, false);
}

static void add_handler_exit(const Mover *mover, IrBlock *entry)
{
    Optimizer *opt = mover->opt;
    IrBlock *rest = opt_split_block(opt, opt_skip_fixed(entry->first));
    IrBlock *maker = opt_new_block(opt, entry);
    IrInst *test = opt_end_with_jump(opt, entry, rest->first, rest);
    IrInst *is_held = opt_load_local(mover->function, test, mover->is_held, FLAG);
    opt_add_branch(opt, test, is_held, IR_EQ, ir_emit_integer(mover->function, test, TY_I32, 0), maker);
    IrInst *end = opt_end_with_jump(opt, maker, rest->first, rest);
    opt_store_local(mover->function, end, mover->holder, 0, make_in_heap(mover, end));
    store_integer(mover, end, mover->is_held, 0, false);
}

static void hold(Mover *mover, IrInst *store)
{
    IrFunction *function = mover->function;
    mover->holder = store->local;
    mover->is_held = ir_new_local(function, ir_scalar_shape(TY_I32), LOCAL_ZEROED);
    store->inputs[0] = ir_emit_integer(function, store, TY_REF, 0);
    IrBlockList readers = {0};
    IR_EACH_BLOCK(function, block) {
        bool reads = false;
        IR_EACH_INST(block, inst) {
            reads |= inst->op == IR_LOAD_LOCAL && inst->local == mover->holder;
            if (inst->op == IR_STORE_LOCAL && inst->local == mover->holder)
                store_integer(mover, inst, mover->is_held, 0, inst == store);
        }
        if (reads)
            VECTOR_PUSH(&mover->opt->scratch, &readers, block);
    }
    VECTOR_EACH(reader, &readers)
        add_handler_exit(mover, *reader);
}

/* The same address from another base. */
static IrInst *rebase(const Mover *mover, IrInst *before, const IrInst *address, IrInst *base)
{
    if (address == mover->allocation)
        return base;
    IrInst *copy = ir_clone(mover->function, address);
    copy->inputs[0] = rebase(mover, before, ir_base(address), base);
    ir_insert(before->block, before, copy);
    return copy;
}

/* Nothing else can hold an object that has not escaped. */
static void settle_comparison(const Mover *mover, IrInst *comparison)
{
    bool are_same = comparison->inputs[0] == comparison->inputs[1];
    comparison->inputs[0] = ir_emit_integer(mover->function, comparison, TY_I32, true);
    comparison->inputs[1] = ir_emit_integer(mover->function, comparison, TY_I32, are_same);
}

static void use_in_frame(const Mover *mover, const ObjectUse *use)
{
    IrInst *user = use->user;
    switch (use->kind) {
    case USE_ACCESS:
        user->inputs[use->position] = rebase(mover, user, user->inputs[use->position], contents_address(mover, user));
        user->flags &= ~IR_INVARIANT;
        break;
    case USE_IDLE:
        ir_remove(user);
        break;
    case USE_COMPARISON:
        settle_comparison(mover, user);
        break;
    default: /* folding answers a question about the header */
        break;
    }
}

static void use_in_heap(const Mover *mover, const ObjectUse *use)
{
    IrInst *point = opt_use_point(use);
    IrInst **input = &use->user->inputs[use->position];
    *input = rebase(mover, point, *input, opt_load_local(mover->function, point, mover->in_heap, REFERENCE));
}

void opt_move_to_frame(Optimizer *opt, const FramePlan *plan)
{
    IrFunction *function = opt->function;
    Mover mover = {
        .opt = opt,
        .function = function,
        .allocation = plan->object->value,
        .contents = ir_new_local(function, plan->shape, 0),
        .in_heap = ir_new_local(function, ir_scalar_shape(TY_REF), 0),
    };
    start_contents(&mover, plan->object->value);
    if (plan->holder)
        hold(&mover, plan->holder);
    VECTOR_EACH(exit, &plan->exits)
        add_exit(&mover, *exit);
    VECTOR_EACH(use, &plan->object->uses) {
        if (use->kind == USE_COMPARISON && use->user->inputs[use->position] != mover.allocation)
            continue; /* settled from its other side */
        if (use->is_in_frame)
            use_in_frame(&mover, use);
        else
            use_in_heap(&mover, use);
    }
}
