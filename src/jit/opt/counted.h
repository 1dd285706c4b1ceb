/* jit/opt/counted.h: loops that step an I32 toward a fixed limit, and the ways to put faster versions before them.
 * Finding needs opt_add_preheaders. Building may go on for several loops of one analysis. */
#pragma once

#include "jit/opt/optimizer.h"

/* The body runs with `counter` at `start`, and again for as long as `counter + step` `stay` `limit` holds. */
typedef struct CountedLoop {
    const Loop *loop;
    IrBlock *preheader;
    IrBlock *latch;
    uint32_t entry_edge; /* among the header's predecessors */
    uint32_t back_edge;
    IrInst *counter;
    IrInst *step; /* a constant, or else an invariant value that guards must show to be positive */
    IrInst *limit;
    IrCondition stay; /* LT, LE, GT or GE. The loop's own test means this if the start passes opt_guard_start */
    bool is_unsigned;
} CountedLoop;

/* For a loop with no other inside it, whose only back edge has the test. */
bool opt_find_counter(const Optimizer *opt, const Loop *loop, CountedLoop *counted);

static inline bool opt_is_outside(const Optimizer *opt, const Loop *loop, const IrInst *value)
{
    return opt_is_free(value) || !opt_is_in_loop(opt, value->block, loop);
}

/* An invariant value for use outside its loop. A free one may be inside, and is made again. */
IrInst *opt_make_available(IrFunction *function, IrInst *before, IrInst *value);

static inline bool opt_counts_up(const CountedLoop *counted)
{
    return counted->stay == IR_LT || counted->stay == IR_LE;
}

/* What each trip adds to a phi of the header, or NULL if that is not one invariant integer. */
IrInst *opt_step_of(const Optimizer *opt, const Loop *loop, const IrInst *phi, uint32_t back_edge);
uint32_t opt_loop_size(const Loop *loop, uint32_t limit);
/* Whether it runs often and long enough to pay for more code. */
bool opt_is_busy_loop(const Optimizer *opt, const Loop *loop);
/* Whether it is busy, and has no call that would dwarf what a faster version gains. Needs opt_summarize_loops. */
bool opt_is_long_loop(const Optimizer *opt, const Loop *loop);

/* Tests before a loop. New instructions go before `end`, a jump that is reached if all tests so far have passed. */
typedef struct Guards {
    Optimizer *opt;
    const CountedLoop *counted;
    IrInst *end;
    IrBlock *fallback; /* the loop's new preheader, where a failed test leads, and at first `end` too */
} Guards;

Guards opt_open_guards(Optimizer *opt, const CountedLoop *counted);
void opt_guard(Guards *guards, IrInst *left, IrCondition condition, IrInst *right);
/* An invariant value of the loop, made available to the guards. */
IrInst *opt_guard_value(const Guards *guards, IrInst *value);
/* A copy of a read from an invariant object, behind a test that the object is not null. */
IrInst *opt_guard_read(Guards *guards, const IrInst *read);
/* An invariant I32, as a signed I64. */
IrInst *opt_guard_wide(const Guards *guards, IrInst *value);
/* Tests that the counter's start, moved on by `distance`, would stay in the loop. */
void opt_guard_start(Guards *guards, int64_t distance);

/* A loop of one block that goes before a loop of one block and does `width` of its trips at a time. It leaves the
 * original at least one trip, so the values that are used afterwards need no merging. */
typedef struct WideLoop {
    Guards guards;
    IrInst *end;   /* of its block */
    IrInst *after; /* the jump from where it exits to the original */
    IrInst *counter;
    IrInst *next; /* the counter after `width` trips */
    uint32_t width;
    int64_t distance;
} WideLoop;

/* The step must be constant. More guards may be added until opt_enter_wide_loop. */
WideLoop opt_open_wide_loop(Optimizer *opt, const CountedLoop *counted, uint32_t width);
void opt_enter_wide_loop(WideLoop *wide);
/* A phi of the wide loop. Its input 1, the value for the next trip, is for the caller to set. */
IrInst *opt_add_wide_phi(const WideLoop *wide, IrInst *start);
/* Says with what a phi of the original goes on after the wide loop. Each but the counter needs this. */
void opt_resume_phi(const WideLoop *wide, IrInst *phi, IrInst *value);
