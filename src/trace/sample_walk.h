/* trace/sample_walk.h: a thread's managed frames, from any instruction.
 * Unlike vm/stack_walk.h it trusts nothing: every frame is checked against the stack's bounds and the code table, and
 * a walk that meets nonsense just ends. It takes no lock and allocates nothing, so a signal handler may use it. */
#pragma once

#include "os/context.h"
#include "trace/sampler.h"
#include "vm/thread.h"

typedef struct RawSample {
    uint64_t time;
    SampleKind kind;
    Activity activity;
    uint32_t count;
    const uint8_t *pcs[SAMPLE_MOST_FRAMES + 1]; /* one more than is kept, to tell a cut stack from a full one */
} RawSample;

/* For the calling thread, which a signal interrupted there. */
void sample_walk_interrupted(const Thread *self, Interruption at, RawSample *sample);

/* For a thread that is in C. If it is another thread it may return to managed code meanwhile, and then this fails. */
bool sample_walk_from_anchor(const Thread *thread, RawSample *sample);

/* Finds each frame's code and drops leading polling helpers. `frames` has room for SAMPLE_MOST_FRAMES. The caller
 * keeps the code from being unloaded. */
Sample sample_resolve(const RawSample *raw, uint64_t os_thread_id, SampledFrame *frames);

/* Whether the method exists only to reach a safepoint. */
bool sample_is_polling_helper(const Method *method);
