/* What baseline code counts, so that hot code is found, and records, so that it is optimized well. */
#include "jit/import/importer.h"
#include "jit/replacement.h"
#include "jit/stress.h"
#include "types/known.h"
#include "types/loader.h"

/* Trips are counted in the frame, and passed on in batches. So only calls that themselves run long lead to a
 * replacement, which the running thread has to wait for. */
enum {
    TRIPS_IN_A_BATCH = 1000,
    CALLS_WORTH_A_BATCH = 50,
};

/* Returns the new count. */
static IrInst *add_to(Importer *im, Place counter, int32_t amount)
{
    IrInst *count = build_load(im, counter, TY_I32);
    count = build_binary(im, IR_ADD, TY_I32, count, build_integer(im, TY_I32, amount));
    build_store(im, counter, TY_I32, count);
    return count;
}

/* Under --jit-stress a loop is replaced within its first few trips. */
static int32_t batch_size(const Importer *im)
{
    return im->function->stress ? 1 : TRIPS_IN_A_BATCH;
}

static int32_t trips_before_replacement(Importer *im)
{
    if (im->function->stress)
        return 1 << jit_stress_draw(&im->function->stress, 6);
    return TRIPS_BEFORE_REPLACEMENT;
}

static void start_batch(Importer *im)
{
    build_store(im, place_of_local(im->trips), TY_I32, build_integer(im, TY_I32, batch_size(im)));
}

void counters_at_entry(Importer *im)
{
    const Unit *unit = im->unit;
    TierCounters *counters = im->request->counters;
    if (!counters)
        return;
    REFER(im, REFERENCE_COUNTERS, unit->method, 0, counters);
    build_leaf(im, IR_COUNT, TY_VOID)->integer = (intptr_t)&counters->calls_left;
    if (im->optimizing)
        return;
    if (im->request->record_profile || unit->scan.has_loop) {
        im->recording = profile_new(unit->method, unit->scan.block_count);
        refer(im, REFERENCE_PROFILE, unit->method, unit->scan.block_count,
              (Bytes){(const uint8_t *)im->recording, profile_size(unit->scan.block_count)});
        add_to(im, place_absolute(im, &im->recording->entries), 1);
    }
    /* A replacement's tail call would leave the baseline frame behind. */
    im->has_stuck_loop = unit->scan.has_loop && unit->scan.has_tail_call;
    if (!unit->scan.has_loop || im->has_stuck_loop)
        return;
    im->frame = loader_allocate_process(unit->method->loader,
                                        sizeof(BaselineFrame) + unit->variable_count * sizeof(FrameVariable));
    im->frame->variable_count = unit->variable_count;
    for (uint32_t i = 0; i < unit->variable_count; i++)
        im->frame->variables[i].has_address_taken = unit->scan.variables[i].has_address_taken;
    im->trips = ir_new_local(im->function, ir_scalar_shape(TY_I32), 0);
    start_batch(im);
}

/* Goes to `carry_on` if the condition holds against zero, and otherwise continues in a new block. */
static void carry_on_if(Importer *im, IrCondition condition, IrInst *value, IrBlock *carry_on, IrBlock *otherwise)
{
    IrInst *branch = build_new(im, IR_BRANCH, TY_VOID, 2);
    branch->condition = condition;
    branch->inputs[0] = value;
    branch->inputs[1] = build_integer(im, value->type, 0);
    block_end(im, branch, (IrBlock *[]){carry_on, otherwise}, 2);
    block_begin(im, otherwise);
}

/* The replacement has its own copy of the handlers, so none of this frame's covers the call. */
static void call_replacement(Importer *im, IrInst *cell)
{
    Type *word = type_primitive(ELEMENT_I);
    Signature signature = {.return_type = im->unit->signature->return_type, .parameters = &word, .parameter_count = 1};
    Value frame = value_scalar(build_leaf(im, IR_FRAME, TY_I64), NULL);
    im->block->handler = NO_HANDLER;
    lower_managed_call(im, &(Call){.signature = &signature, .count = 1, .arguments = &frame}, cell);
    import_return(im);
}

static void count_trip(Importer *im, const IlBlock *header)
{
    Method *method = im->unit->method;
    LoopCounter *loop = loader_allocate_process(method->loader, sizeof *loop);
    *loop = (LoopCounter){trips_before_replacement(im), header->offset, method, im->frame, NULL};
    REFER(im, REFERENCE_LOOP, method, header->offset, loop);
    Place cell = place_of_local(ir_new_local(im->function, ir_scalar_shape(TY_I64), 0));
    IrBlock *body = block_new(im);

    carry_on_if(im, IR_GT, add_to(im, place_of_local(im->trips), -1), body, block_new(im));
    start_batch(im);
    add_to(im, place_absolute(im, &im->request->counters->calls_left),
           -CALLS_WORTH_A_BATCH * batch_size(im) / TRIPS_IN_A_BATCH);
    carry_on_if(im, IR_GT, add_to(im, place_absolute(im, &loop->trips_left), -batch_size(im)), body, block_new(im));
    IrInst *frame = build_leaf(im, IR_FRAME, TY_I64);
    IrInst *found = lower_helper_call(im, HELPER_REPLACEMENT, TY_I64, build_pointer(im, loop), frame);
    build_store(im, cell, TY_I64, found);
    carry_on_if(im, IR_EQ, found, body, block_new(im));
    call_replacement(im, build_load(im, cell, TY_I64));
    block_begin(im, body);
}

void counters_at_block(Importer *im, const IlBlock *block)
{
    if (im->frame && block->is_loop_header) {
        /* A replacement can take over variables, but neither stack entries nor a handler's way back. */
        if (stack_depth(im) == 0 && !regions_in_handler(im->unit, block->offset))
            count_trip(im, block);
        else
            add_to(im, place_absolute(im, &im->request->counters->calls_left), -1);
    }
    if (im->recording)
        add_to(im, place_absolute(im, &im->recording->block_runs[im->unit->block_number]), 1);
}

static bool is_before_loop(const Unit *unit)
{
    const IlBlock *blocks = unit->scan.blocks;
    for (uint32_t i = unit->block_number; i < unit->scan.block_count; i++) {
        if (blocks[i].is_in_loop)
            return i != unit->block_number;
    }
    return false;
}

/* A callee that sets things up for a loop may keep a raw pointer to a variable, where no search of the frame finds
 * it. CoreLib keeps none. To assume it of `this`, or of calls inside loops, would leave most structs in memory. */
void counters_note_addresses(Importer *im, const Call *call)
{
    if (!im->frame || call->method->module == core_types.module)
        return;
    for (uint32_t i = call->count - call->signature->parameter_count; i < call->count; i++) {
        Value argument = call->arguments[i];
        bool is_address = argument.kind == VALUE_SCALAR && argument.inst->op == IR_LOCAL_ADDRESS;
        if (is_address && is_before_loop(im->unit))
            argument.inst->local->flags |= LOCAL_KEPT;
    }
}

static ReceiverSite *new_site(Importer *im)
{
    ReceiverSite *site = profile_add_site(im->unit->method, im->recording, im->unit->offset);
    return REFER(im, REFERENCE_RECEIVER_SITE, im->unit->method, im->unit->offset, site);
}

static void record(Importer *im, ReceiverSite *site, IrInst *target)
{
    IrInst *calls = add_to(im, place_absolute(im, &site->calls), 1);
    IrInst *slot = build_binary(im, IR_AND, TY_I32, calls, build_integer(im, TY_I32, RECEIVER_SAMPLES - 1));
    Place sample = place_indexed(im, place_absolute(im, site->samples), build_extend(im, TY_I64, TY_U32, slot),
                                 sizeof(LowPointer));
    build_store(im, sample, TY_I32, target);
}

void counters_record_target(Importer *im, IrInst *target)
{
    record(im, new_site(im), build_unary(im, IR_TRUNCATE, TY_I32, target));
}

/* Baseline code cannot branch within an instruction, so null repeats an earlier sample. */
void counters_record_class(Importer *im, IrInst *object)
{
    ReceiverSite *site = new_site(im);
    IrInst *address = build_unary(im, IR_RETYPE, TY_I64, object);
    IrInst *earlier = build_address(im, place_absolute(im, site->samples));
    address = build_select(im, IR_NE, address, build_integer(im, TY_I64, 0), address, earlier);
    record(im, site, build_load(im, (Place){.base = address, .is_off_heap = true}, TY_I32));
}
