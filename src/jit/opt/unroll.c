/* Unrolling. A loop of a few known trips becomes straight code. A small loop of one block gets a wide loop before it,
 * which shares one test and one poll among several trips. */
#include "jit/opt/alias.h"
#include "jit/opt/counted.h"
#include "jit/opt/duplicate.h"

#include <stdlib.h>

enum { MAX_FLAT_TRIPS = 8, MAX_FLAT_SIZE = 120, FLAT_BUDGET = 400, MAX_WIDTH = 4, MAX_WIDE_SIZE = 40 };

static const float LEAST_FREQUENCY = 0.2F;
static const float LEAST_TRIPS_TO_WIDEN = 9;

typedef struct Flattening {
    CountedLoop counted;
    uint32_t trips;
} Flattening;

/* Zero unless it is known and small. */
static uint32_t count_trips(const CountedLoop *counted)
{
    const IrInst *start = counted->counter->inputs[counted->entry_edge];
    if (!ir_is_constant(start) || !ir_is_constant(counted->step) || !ir_is_constant(counted->limit))
        return 0;
    int64_t distance = (counted->limit->integer - start->integer) * (opt_counts_up(counted) ? 1 : -1);
    distance -= counted->stay == IR_LT || counted->stay == IR_GT;
    int64_t trips = 1 + distance / llabs(counted->step->integer);
    return distance >= 0 && trips <= MAX_FLAT_TRIPS ? (uint32_t)trips : 0;
}

/* This only peels. Folding then finds that the loop itself is never reached. */
static void peel_all(Duplicator *duplicator, const Flattening *flattening)
{
    const IrBlockList *blocks = &flattening->counted.loop->blocks;
    IrBlock *source = flattening->counted.preheader;
    for (uint32_t trip = 0; trip < flattening->trips; trip++) {
        duplicator_copy(duplicator, blocks->items, blocks->count, source);
        source = duplicator->block_copies[flattening->counted.latch->id];
    }
}

bool opt_flatten_loops(Optimizer *opt)
{
    opt_prepare_loops(opt);
    VECTOR(Flattening) chosen = {0};
    uint32_t budget = FLAT_BUDGET;
    VECTOR_EACH(at, &opt->loops) {
        const Loop *loop = *at;
        Flattening flattening = {0};
        if (!loop->has_call && opt_find_counter(opt, loop, &flattening.counted) &&
            flattening.counted.preheader->frequency >= LEAST_FREQUENCY)
            flattening.trips = count_trips(&flattening.counted);
        uint32_t size = flattening.trips * opt_loop_size(loop, MAX_FLAT_SIZE);
        if (size > 0 && size <= MIN(budget, MAX_FLAT_SIZE)) {
            budget -= size;
            VECTOR_PUSH(&opt->scratch, &chosen, flattening);
        }
    }
    if (chosen.count == 0)
        return false;
    Duplicator duplicator = duplicator_new(opt);
    VECTOR_EACH(flattening, &chosen)
        VECTOR_EACH(block, &flattening->counted.loop->blocks)
            duplicator_add(&duplicator, flattening->counted.loop->header, *block);
    duplicator_prepare(&duplicator);
    VECTOR_EACH(flattening, &chosen)
        peel_all(&duplicator, flattening);
    duplicator_finish(&duplicator);
    return true;
}

/* Each phi's copy for the trip in hand is in `copies`, like those of other instructions. */
typedef struct Unroller {
    Optimizer *opt;
    const IrBlock *block;
    IrInst **copies; /* by id */
    IrInst **onward; /* by the id of a phi: its value for the next trip */
    IrInst **wide_phis;
} Unroller;

static IrInst *copy_of(const Unroller *unroller, IrInst *value)
{
    return value->block == unroller->block ? unroller->copies[value->id] : value;
}

static void copy_trip(const Unroller *unroller, const WideLoop *wide)
{
    const IrBlock *block = unroller->block;
    IR_EACH_PHI(block, phi)
        unroller->copies[phi->id] = unroller->onward[phi->id];
    for (const IrInst *inst = opt_skip_fixed(block->first); inst != block->last; inst = inst->next) {
        IrInst *copy = ir_clone(unroller->opt->function, inst);
        for (unsigned i = 0; i < copy->input_count; i++)
            copy->inputs[i] = copy_of(unroller, copy->inputs[i]);
        ir_insert(wide->end->block, wide->end, copy);
        unroller->copies[inst->id] = copy;
    }
    IR_EACH_PHI(block, phi)
        unroller->onward[phi->id] = copy_of(unroller, phi->inputs[wide->guards.counted->back_edge]);
}

static void widen(const Unroller *unroller, const CountedLoop *counted, uint32_t width)
{
    WideLoop wide = opt_open_wide_loop(unroller->opt, counted, width);
    opt_enter_wide_loop(&wide);
    IR_EACH_PHI(unroller->block, phi) {
        IrInst *twin =
            phi == counted->counter ? wide.counter : opt_add_wide_phi(&wide, phi->inputs[counted->entry_edge]);
        twin->type = phi->type; /* a BYREF may start as an I64 */
        unroller->onward[phi->id] = unroller->wide_phis[phi->id] = twin;
    }
    for (uint32_t trip = 0; trip < width; trip++)
        copy_trip(unroller, &wide);
    IR_EACH_PHI(unroller->block, phi) {
        if (phi == counted->counter)
            continue;
        unroller->wide_phis[phi->id]->inputs[1] = unroller->onward[phi->id];
        opt_resume_phi(&wide, phi, unroller->onward[phi->id]);
    }
}

/* Beside these, the loop's own test costs nothing. */
static bool has_slow_instruction(const IrBlock *block)
{
    IR_EACH_INST(block, inst)
        if (ir_effects(inst) & (FX_SAFEPOINT | FX_FENCE) || (inst->op >= IR_DIV && inst->op <= IR_REM_UN) ||
            inst->op == IR_FLOAT_DIV || inst->op == IR_SQRT)
            return true;
    return false;
}

bool opt_unroll_loops(Optimizer *opt)
{
    opt_prepare_loops(opt);
    uint32_t count = opt->function->inst_count;
    Unroller unroller = {.opt = opt};
    VECTOR(CountedLoop) chosen = {0};
    VECTOR_EACH(at, &opt->loops) {
        const Loop *loop = *at;
        CountedLoop counted;
        if (loop->blocks.count == 1 && loop->trip_count >= LEAST_TRIPS_TO_WIDEN && opt_is_long_loop(opt, loop) &&
            opt_find_counter(opt, loop, &counted) && ir_is_constant(counted.step) &&
            2 * opt_loop_size(loop, MAX_WIDE_SIZE) <= MAX_WIDE_SIZE && !has_slow_instruction(loop->header))
            VECTOR_PUSH(&opt->scratch, &chosen, counted);
    }
    if (chosen.count == 0)
        return false;
    unroller.copies = OPT_ARRAY(opt, IrInst *, count);
    unroller.onward = OPT_ARRAY(opt, IrInst *, count);
    unroller.wide_phis = OPT_ARRAY(opt, IrInst *, count);
    VECTOR_EACH(counted, &chosen) {
        unroller.block = counted->loop->header;
        widen(&unroller, counted,
              MAX_WIDTH * opt_loop_size(counted->loop, MAX_WIDE_SIZE) <= MAX_WIDE_SIZE ? MAX_WIDTH : 2);
    }
    return true;
}
