/* Vectorization of counted loops of one block that cannot throw, and whose accesses all step by their own size.
 * A wide loop does each instruction for several trips before the next instruction. That changes the order of two
 * accesses only if the later one reaches the same memory on an earlier trip, which guards rule out. */
#include "jit/opt/alias.h"
#include "jit/opt/translation.h"
#include "os/cpu.h"

enum {
    MAX_LOOP_SIZE = 60,
    MAX_ACCESSES = 12,
    MAX_OVERLAP_GUARDS = 12,
    MAX_REDUCTIONS = 4,
    MAX_INDEX_DEPTH = 4,
    NARROWEST_VECTOR = 16,
    WIDEST_VECTOR = 32, /* wider ones leave too many trips over */
};

/* An access whose index is the counter, plus invariants. */
typedef struct Stream {
    IrInst *access;
    int64_t offset;    /* in bytes, with the constants of the index */
    bool has_unknowns; /* the index has other terms too */
} Stream;

typedef struct Candidate {
    CountedLoop counted;
    Stream streams[MAX_ACCESSES];
    uint32_t stream_count;
    Reduction reductions[MAX_REDUCTIONS];
    uint32_t reduction_count;
    uint32_t lane_size;
    uint32_t vector_size;
} Candidate;

static bool follows_counter(const Optimizer *opt, const CountedLoop *counted, const IrInst *index, unsigned depth,
                            Stream *stream)
{
    if (index == counted->counter)
        return true;
    if (depth == MAX_INDEX_DEPTH || opt_is_outside(opt, counted->loop, index))
        return false;
    if (index->op == IR_EXTEND && ir_type_size(index->access) == sizeof(int32_t))
        return follows_counter(opt, counted, index->inputs[0], depth + 1, stream);
    if (index->op != IR_ADD && index->op != IR_SUB)
        return false;
    unsigned side = index->op == IR_ADD && opt_is_outside(opt, counted->loop, index->inputs[0]);
    const IrInst *term = index->inputs[!side];
    if (index->op == IR_ADD && ir_is_constant(term) && fits_int32(term->integer))
        stream->offset += term->integer * stream->access->scale;
    else
        stream->has_unknowns = true;
    return opt_is_outside(opt, counted->loop, term) &&
           follows_counter(opt, counted, index->inputs[side], depth + 1, stream);
}

static bool add_stream(const Optimizer *opt, Candidate *candidate, IrInst *access)
{
    uint32_t size = ir_type_size(access->access);
    if (candidate->stream_count == MAX_ACCESSES || !ir_index(access) || access->scale != size ||
        ir_is_traced(access->access) || (candidate->lane_size && candidate->lane_size != size) ||
        !opt_is_outside(opt, candidate->counted.loop, ir_base(access)))
        return false;
    candidate->lane_size = size;
    Stream *stream = &candidate->streams[candidate->stream_count++];
    *stream = (Stream){access, access->offset, false};
    return follows_counter(opt, &candidate->counted, ir_index(access), 0, stream);
}

/* A store that is kept for a handler can wait for the trips that are left over, since nothing throws before them. */
static bool add_inst(const Optimizer *opt, const LocalUse *uses, Candidate *candidate, IrInst *inst)
{
    if (ir_effects(inst) & (FX_THROWS | FX_FENCE))
        return false;
    switch (inst->op) {
    case IR_PHI:
        if (inst != candidate->counted.counter && candidate->reduction_count < MAX_REDUCTIONS) {
            candidate->reductions[candidate->reduction_count++] = (Reduction){inst, LANE_OPERATION_COUNT, 0, NULL};
            return true;
        }
        return inst == candidate->counted.counter;
    case IR_LOAD:
    case IR_STORE:
        return add_stream(opt, candidate, inst);
    case IR_STORE_LOCAL:
        return !uses[inst->local->id].is_exposed;
    default:
        return ir_effects(inst) & (FX_PURE | FX_ENDS);
    }
}

/* The widest that the loop's usual number of trips fills. Without a profile, a loop over an array is taken to be long.
 */
static uint32_t choose_vector_size(const Candidate *candidate)
{
    const CountedLoop *counted = &candidate->counted;
    uint32_t size = MIN(cpu_preferred_vector_size(), WIDEST_VECTOR);
    float bytes = counted->loop->trip_count * (float)candidate->lane_size;
    while (size >= NARROWEST_VECTOR && counted->latch->probability >= 0 && bytes < 2 * (float)size)
        size /= 2;
    return size >= NARROWEST_VECTOR ? size : 0;
}

typedef enum Overlap { OVERLAP_HARMLESS, OVERLAP_HARMFUL, OVERLAP_UNKNOWN } Overlap;

static Overlap overlap_of(const Candidate *candidate, const Stream *earlier, const Stream *later)
{
    if (earlier->access->op == IR_LOAD && later->access->op == IR_LOAD)
        return OVERLAP_HARMLESS;
    bool has_unknowns = earlier->has_unknowns || later->has_unknowns;
    if (ir_base(earlier->access) != ir_base(later->access) ||
        (has_unknowns && ir_index(earlier->access) != ir_index(later->access)))
        return OVERLAP_UNKNOWN;
    int64_t lead = later->offset - earlier->offset;
    return lead > 0 && lead < candidate->vector_size ? OVERLAP_HARMFUL : OVERLAP_HARMLESS;
}

static bool may_be_independent(const Candidate *candidate)
{
    unsigned counts[OVERLAP_UNKNOWN + 1] = {0};
    for (uint32_t later = 0; later < candidate->stream_count; later++)
        for (uint32_t earlier = 0; earlier < later; earlier++)
            counts[overlap_of(candidate, &candidate->streams[earlier], &candidate->streams[later])]++;
    return counts[OVERLAP_HARMFUL] == 0 && counts[OVERLAP_UNKNOWN] <= MAX_OVERLAP_GUARDS;
}

/* A part of an address, for another value of the counter. */
static IrInst *copy_scalar(Optimizer *opt, const CountedLoop *counted, IrInst *value, IrInst *counter, IrInst *before)
{
    if (value == counted->counter)
        return counter;
    if (!opt_is_free(value) && opt_is_outside(opt, counted->loop, value))
        return value;
    IrInst *copy = ir_clone(opt->function, value);
    for (unsigned i = 0; i < copy->input_count; i++)
        copy->inputs[i] = copy_scalar(opt, counted, value->inputs[i], counter, before);
    ir_insert(before->block, before, copy);
    return copy;
}

static IrInst *first_address(const Guards *guards, const IrInst *access)
{
    const CountedLoop *counted = guards->counted;
    IrFunction *function = guards->opt->function;
    IrInst *start = counted->counter->inputs[counted->entry_edge];
    IrInst *base = opt_guard_value(guards, ir_base(access));
    IrInst *index = copy_scalar(guards->opt, counted, ir_index(access), start, guards->end);
    IrInst *address = ir_emit(function, guards->end, IR_ADDRESS, TY_BYREF, base, index);
    address->scale = access->scale;
    address->offset = access->offset;
    return ir_emit(function, guards->end, IR_RETYPE, TY_I64, address, NULL);
}

/* The collector may move two objects apart or together, but never into each other. */
static void guard_overlap(Guards *guards, const Candidate *candidate, const Stream *earlier, const Stream *later)
{
    IrFunction *function = guards->opt->function;
    IrInst *behind = first_address(guards, earlier->access);
    IrInst *lead = ir_emit(function, guards->end, IR_SUB, TY_I64, first_address(guards, later->access), behind);
    lead = ir_emit_with_integer(function, guards->end, IR_ADD, lead, -1);
    opt_guard(guards, lead, IR_UGE, ir_emit_integer(function, guards->end, TY_I64, candidate->vector_size - 1));
}

static void translate_access(Translation *translation, IrInst *access)
{
    IrInst *copy = ir_clone(translation->opt->function, access);
    if (access->op == IR_STORE) {
        copy->inputs[0] = translate_value(translation, access->inputs[0]);
    } else {
        copy->type = (uint8_t)translation->vector;
        translation->vectors[access->id] = copy;
    }
    for (unsigned i = ir_base_position(access); i < access->input_count; i++)
        copy->inputs[i] = copy_scalar(translation->opt, translation->counted, access->inputs[i], translation->counter,
                                      translation->before);
    copy->access = (uint8_t)translation->vector;
    copy->flags = 0;
    ir_insert(translation->before->block, translation->before, copy);
    translation->cost++;
}

static Translation new_translation(Optimizer *opt, const Candidate *candidate)
{
    return (Translation){.opt = opt,
                         .counted = &candidate->counted,
                         .vector = ir_vector_type(candidate->vector_size),
                         .lane_size = candidate->lane_size,
                         .vectors = OPT_ARRAY(opt, IrInst *, opt->function->inst_count)};
}

/* Also finds the operations of the reductions. */
static bool is_worth_translating(Optimizer *opt, Candidate *candidate)
{
    IrBlock nowhere = {0};
    Translation trial = new_translation(opt, candidate);
    trial.before = trial.before_loop = ir_new_inst(opt->function, IR_JUMP, TY_VOID, 0);
    ir_insert(&nowhere, NULL, trial.before);
    trial.counter = candidate->counted.counter;
    for (uint32_t i = 0; i < candidate->stream_count; i++)
        translate_access(&trial, candidate->streams[i].access);
    for (uint32_t i = 0; i < candidate->reduction_count; i++) {
        Reduction *reduction = &candidate->reductions[i];
        reduction->shares = ir_emit_integer(opt->function, trial.before, trial.vector, 0);
        IrInst *shares = translate_reduction(&trial, reduction);
        Translation outside = trial;
        if (!trial.has_failed) {
            reduction_first_shares(&outside, reduction, reduction->phi);
            reduction_total(&outside, reduction, shares, reduction->phi);
        }
        trial.has_failed |= outside.has_failed;
    }
    uint32_t width = candidate->vector_size / candidate->lane_size;
    return !trial.has_failed &&
           2 * (uint32_t)trial.cost <= width * opt_loop_size(candidate->counted.loop, MAX_LOOP_SIZE);
}

static bool consider(Optimizer *opt, const LocalUse *uses, const Loop *loop, Candidate *candidate)
{
    if (loop->blocks.count != 1 || !opt_is_long_loop(opt, loop) || opt_loop_size(loop, MAX_LOOP_SIZE) > MAX_LOOP_SIZE ||
        !opt_find_counter(opt, loop, &candidate->counted) || !ir_is_integer(candidate->counted.step, 1))
        return false;
    IR_EACH_INST(loop->header, inst)
        if (!add_inst(opt, uses, candidate, inst))
            return false;
    candidate->vector_size = candidate->stream_count > 0 ? choose_vector_size(candidate) : 0;
    return candidate->vector_size && may_be_independent(candidate) && is_worth_translating(opt, candidate);
}

static void add_reduction(Translation *translation, const WideLoop *wide, Reduction *reduction)
{
    IrInst *start = reduction->phi->inputs[translation->counted->entry_edge];
    Translation outside = *translation;
    outside.before = translation->before_loop;
    reduction->shares = opt_add_wide_phi(wide, reduction_first_shares(&outside, reduction, start));
    reduction->shares->inputs[1] = translate_reduction(translation, reduction);
    outside.before = wide->after;
    opt_resume_phi(wide, reduction->phi, reduction_total(&outside, reduction, reduction->shares->inputs[1], start));
}

static void vectorize(Optimizer *opt, Candidate *candidate)
{
    WideLoop wide = opt_open_wide_loop(opt, &candidate->counted, candidate->vector_size / candidate->lane_size);
    const Stream *streams = candidate->streams;
    for (const Stream *later = streams; later != streams + candidate->stream_count; later++)
        for (const Stream *earlier = streams; earlier != later; earlier++)
            if (overlap_of(candidate, earlier, later) == OVERLAP_UNKNOWN)
                guard_overlap(&wide.guards, candidate, earlier, later);
    opt_enter_wide_loop(&wide);
    Translation translation = new_translation(opt, candidate);
    translation.before = wide.end;
    translation.before_loop = wide.guards.end;
    translation.counter = wide.counter;
    for (uint32_t i = 0; i < candidate->stream_count; i++)
        translate_access(&translation, streams[i].access);
    for (uint32_t i = 0; i < candidate->reduction_count; i++)
        add_reduction(&translation, &wide, &candidate->reductions[i]);
    ASSERT(!translation.has_failed);
}

bool opt_vectorize_loops(Optimizer *opt)
{
    const LocalUse *uses = opt_prepare_loops(opt);
    VECTOR(Candidate) chosen = {0};
    VECTOR_EACH(loop, &opt->loops) {
        Candidate candidate = {0};
        if (consider(opt, uses, *loop, &candidate))
            VECTOR_PUSH(&opt->scratch, &chosen, candidate);
    }
    VECTOR_EACH(candidate, &chosen)
        vectorize(opt, candidate);
    return chosen.count > 0;
}
