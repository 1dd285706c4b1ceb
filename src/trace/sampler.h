/* trace/sampler.h: samples every thread's managed stack at the instruction where it is, at a steady rate.
 * A thread in MODE_MANAGED is sent a signal, whose handler only copies return addresses. A thread in MODE_NATIVE has a
 * stack that stands still below its anchor, so the sampler reads that itself.
 * Guarantees: no thread waits for another's sample, and no native call is interrupted by one.
 * Threads: any. Sinks are called on the sampler's own thread, which is not attached, one call at a time. */
#pragma once

#include "abi/code.h"
#include "abi/mutator.h"

enum { SAMPLE_MOST_FRAMES = 512, SAMPLER_DEFAULT_RATE = 1000, SAMPLER_HIGHEST_RATE = 20000 };

typedef enum SampleKind {
    SAMPLE_MANAGED,  /* in generated code */
    SAMPLE_EXTERNAL, /* running in C, ours or the program's */
    SAMPLE_WAITING,
} SampleKind;

/* `pc` is a return address, or the interrupted instruction's address plus one. */
typedef struct SampledFrame {
    const Code *code;
    const uint8_t *pc;
} SampledFrame;

/* Valid, with the code and methods that it names, only during the sink's call. */
typedef struct Sample {
    uint64_t time; /* by clock_nanoseconds */
    uint64_t os_thread_id;
    SampleKind kind;
    Activity activity;
    bool is_cut; /* the oldest frames are missing */
    uint32_t frame_count;
    const SampledFrame *frames; /* newest first, and never led by a polling helper */
} Sample;

typedef struct SampleSink {
    void (*receive)(struct SampleSink *sink, const Sample *sample);
    uint32_t rate; /* samples a second; with several sinks, each gets about its own */
    bool wants_waiting;
    /* The sampler's. */
    uint64_t due;
    struct SampleSink *next;
} SampleSink;

MUST_USE bool sampler_add(SampleSink *sink, Error *err);
/* The sink is not called after this returns. Not for use inside a sink. */
void sampler_remove(SampleSink *sink);
