#include "jit/opt/opt.h"
#include "jit/opt/optimizer.h"
#include "jit/stress.h"
#include "jit/switches.h"
#include "jit/verify/barriers.h"
#include "jit/verify/verify.h"

#include <string.h>

typedef enum PassId {
#define OPT_PASS(name, text, function, need, limit) PASS_##name,
#include "jit/opt/passes.def"
#undef OPT_PASS
    PASS_COUNT
} PassId;

typedef enum Need { REQUIRED, OPTIONAL } Need;

enum { ANY_SIZE = INT32_MAX };

typedef struct Pass {
    const char *name;
    bool (*run)(Optimizer *opt);
    Need need;
    uint32_t most_blocks;
} Pass;

static const Pass passes[PASS_COUNT] = {
#define OPT_PASS(name, text, function, need, limit) {text, function, need, limit},
#include "jit/opt/passes.def"
#undef OPT_PASS
};

typedef uint64_t PassSet;

#define ONLY(id) ((PassSet)1 << (id))
#define AFTER(name) ONLY(PASS_##name)

typedef struct Step {
    PassId pass;
    PassSet triggers; /* if not empty, the step runs only if one of these changed something when it last ran */
} Step;

static const Step pipeline[] = {
    {PASS_GATHER, 0},
    {PASS_UNPOLL, 0},
    {PASS_CLEANUP, 0},
    {PASS_PROMOTE, 0},
    {PASS_PACK, 0},
    {PASS_THREAD, 0},
    {PASS_NUMBER, 0},
    /* Numbering has removed dead paths and forwarded addresses, which frees more locals and settles more branches. */
    {PASS_COPIES, 0},
    {PASS_DEAD, AFTER(COPIES)},
    {PASS_PROMOTE, 0},
    {PASS_THREAD, 0},
    {PASS_NUMBER, AFTER(PROMOTE) | AFTER(THREAD)},
    {PASS_SEPARATE, 0},
    {PASS_NUMBER, AFTER(SEPARATE)},
    {PASS_ESCAPE, 0},
    {PASS_THREAD, AFTER(ESCAPE)},
    {PASS_NUMBER, AFTER(ESCAPE)},
    {PASS_LANES, 0},
    {PASS_NUMBER, AFTER(LANES)},
    {PASS_MASKS, 0},
    {PASS_NUMBER, AFTER(MASKS)},
    {PASS_RANGES, 0},
    {PASS_DIVIDE, 0},
    {PASS_INVERT, 0},
    {PASS_NUMBER, AFTER(DIVIDE) | AFTER(INVERT)},
    {PASS_FLATTEN, 0},
    {PASS_PROMOTE, AFTER(FLATTEN)},
    {PASS_UNSWITCH, 0},
    {PASS_NUMBER, AFTER(FLATTEN) | AFTER(UNSWITCH)},
    {PASS_HOIST, 0},
    {PASS_PEEL, 0},
    {PASS_NUMBER, AFTER(HOIST) | AFTER(PEEL)},
    {PASS_RANGES, AFTER(INVERT) | AFTER(HOIST) | AFTER(PEEL)},
    {PASS_HOIST, AFTER(PEEL)},
    {PASS_CLONE, 0},
    {PASS_NUMBER, AFTER(CLONE)},
    {PASS_HOIST, AFTER(CLONE)},
    {PASS_CLEANUP, 0},
    {PASS_SELECT, 0},
    {PASS_VECTORIZE, 0},
    {PASS_NUMBER, AFTER(VECTORIZE)},
    {PASS_LANES, AFTER(VECTORIZE)},
    {PASS_NUMBER, AFTER(VECTORIZE)},
    {PASS_HOIST, AFTER(VECTORIZE)},
    {PASS_REDUCE, 0},
    {PASS_UNROLL, 0},
    {PASS_SINK, 0},
    {PASS_REPEAT, 0},
    {PASS_NUMBER, AFTER(UNROLL) | AFTER(REPEAT)},
    {PASS_RANGES, AFTER(CLONE) | AFTER(UNROLL)},
    {PASS_DISPLACE, 0},
    {PASS_STORES, 0},
    {PASS_TAIL, 0},
    {PASS_POLLS, 0},
    {PASS_BARRIERS, 0},
    {PASS_PACE, 0},
    {PASS_DEAD, 0},
    {PASS_FAULTS, 0},
    {PASS_LAYOUT, 0},
};

_Static_assert(PASS_COUNT <= 64, "a set of passes is one word");

/* Takes the next name from a comma-separated list, if it is this one. */
static bool take_name(const char **names, const char *name)
{
    size_t length = strcspn(*names, ",");
    if (strlen(name) != length || memcmp(name, *names, length) != 0)
        return false;
    *names += length + ((*names)[length] == ',');
    return true;
}

static bool next_pass(const char **names, PassId *id, Error *err)
{
    for (*id = 0; *id < PASS_COUNT; ++*id)
        if (take_name(names, passes[*id].name))
            return true;
    return error_set(err, ERR_ARGUMENT, "the optimizer has no pass named \"%.*s\"", (int)strcspn(*names, ","), *names);
}

static bool take_switch(const char **names)
{
    for (JitSwitch which = 0; which < SWITCH_COUNT; which++)
        if (take_name(names, jit_switch_names[which]))
            return true;
    return false;
}

static bool read_skipped_passes(PassSet *skipped, Error *err)
{
    for (const char *names = jit_skipped_names(); *names;) {
        PassId id = 0;
        if (take_switch(&names))
            continue;
        if (!next_pass(&names, &id, err))
            return error_note(err, "in CLARET_SKIP_PASSES");
        if (passes[id].need == REQUIRED)
            return error_set(err, ERR_ARGUMENT, "CLARET_SKIP_PASSES names %s, which cannot be skipped",
                             passes[id].name);
        *skipped |= ONLY(id);
    }
    return true;
}

static bool is_skipped_for_stress(IrFunction *function, PassId id)
{
    enum { ONE_IN = 6 };
    return function->stress && passes[id].need == OPTIONAL && jit_stress_draw(&function->stress, ONE_IN) == 0;
}

static bool run_pass(Optimizer *opt, PassId id)
{
    opt->scratch = arena_open();
    bool changed = opt->function->blocks.count <= passes[id].most_blocks && passes[id].run(opt);
    arena_close(&opt->scratch);
    return changed;
}

static bool verify_after(const Optimizer *opt, PassId id, Error *err)
{
    return ir_verify(opt->function, err) || error_note(err, "after the pass %s", passes[id].name);
}

/* Not after each pass, since one may copy the parts of an address that a later one joins again. */
static bool verify_at_end(const IrFunction *function, Error *err)
{
    return verify_barriers(function, err) || error_note(err, "once optimized,");
}

static Optimizer open_optimizer(IrFunction *function)
{
    opt_find_predecessors(function);
    return (Optimizer){.function = function, .graph = arena_open()};
}

bool opt_run(IrFunction *function, bool verify, Error *err)
{
    PassSet skipped = 0;
    if (!read_skipped_passes(&skipped, err))
        return false;
    Optimizer opt = open_optimizer(function);
    PassSet changed = 0;
    bool is_valid = true;
    for (const Step *step = pipeline; is_valid && step != pipeline + COUNT_OF(pipeline); step++) {
        PassSet bit = ONLY(step->pass);
        if (skipped & bit || (step->triggers && !(step->triggers & changed)) ||
            is_skipped_for_stress(function, step->pass))
            continue;
        changed = run_pass(&opt, step->pass) ? changed | bit : changed & ~bit;
        is_valid = !verify || verify_after(&opt, step->pass, err);
    }
    arena_close(&opt.graph);
    return is_valid && (!verify || verify_at_end(function, err));
}

bool opt_run_passes(IrFunction *function, const char *names, Error *err)
{
    Optimizer opt = open_optimizer(function);
    bool is_valid = true;
    for (PassId id = 0; is_valid && *names;) {
        is_valid = next_pass(&names, &id, err);
        if (is_valid) {
            run_pass(&opt, id);
            is_valid = verify_after(&opt, id, err);
        }
    }
    arena_close(&opt.graph);
    return is_valid && verify_at_end(function, err);
}
