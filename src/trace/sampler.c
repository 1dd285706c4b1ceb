#include "trace/sampler.h"

#include "os/clock.h"
#include "os/sampling.h"
#include "trace/sample_walk.h"
#include "vm/thread_roster.h"
#include "vm/unloading.h"

#include <stdlib.h>

/* Where a thread's signal handler leaves its sample for the next tick. */
typedef struct SampleBox {
    struct SampleBox *next;
    uint64_t os_thread_id;
    uint64_t last_tick; /* at which its thread was still there */
    uint64_t processor_time;
    _Atomic bool is_full;
    RawSample raw;
} SampleBox;

/* The sampler's thread holds the lock except while it sleeps. */
static struct {
    Mutex lock;
    Condition changed;
    SampleSink *sinks;
    SampleBox *boxes;
    bool has_thread;
    bool wants_waiting;
    uint64_t tick;
    uint64_t now;
    uint64_t interval;
} sampler;

static void on_interrupt(Interruption at)
{
    Thread *self = thread_self();
    if (!self || self->mutator.sampling < SAMPLING_DECIDING)
        return;
    SampleBox *box = self->sample_box;
    if (box && !box->is_full) {
        sample_walk_interrupted(self, at, &box->raw);
        box->is_full = true;
    }
    self->mutator.sampling = SAMPLING_WATCHED;
}

/* A slower sink takes the ticks that are nearest to its own. */
static bool is_due(const SampleSink *sink)
{
    return sink->due <= sampler.now + sampler.interval / 2;
}

static void deliver(const RawSample *raw, uint64_t os_thread_id)
{
    static SampledFrame frames[SAMPLE_MOST_FRAMES];
    Sample sample = sample_resolve(raw, os_thread_id, frames);
    for (SampleSink *sink = sampler.sinks; sink; sink = sink->next) {
        if (is_due(sink) && (sample.kind != SAMPLE_WAITING || sink->wants_waiting))
            sink->receive(sink, &sample);
    }
}

static void sample_native_thread(const Thread *thread, SampleBox *box)
{
    static RawSample raw;
    uint64_t before = box->processor_time;
    box->processor_time = os_thread_processor_time(thread->os_id);
    bool has_run = box->processor_time != before;
    if ((!has_run && !sampler.wants_waiting) || !sample_walk_from_anchor(thread, &raw))
        return;
    if (!has_run || !os_thread_is_runnable(thread->os_id))
        raw.kind = SAMPLE_WAITING;
    /* If it has gone back to managed code, what we learnt of its state is not about this stack. */
    if (raw.kind != SAMPLE_WAITING || thread_mode(thread) == MODE_NATIVE)
        deliver(&raw, thread->os_id);
}

/* The thread is signalled only from the next tick on, by when it is sure to know that it is watched. */
static void start_watching(Thread *thread)
{
    SampleBox *box = calloc(1, sizeof *box);
    if (!box)
        return;
    box->next = sampler.boxes;
    box->os_thread_id = thread->os_id;
    box->last_tick = sampler.tick;
    box->processor_time = os_thread_processor_time(thread->os_id);
    sampler.boxes = box;
    thread->sample_box = box;
}

static void sample_thread(Thread *thread, MAYBE_UNUSED void *unused)
{
    _Atomic uint32_t *sampling = &thread->mutator.sampling;
    if (!thread->sample_box)
        start_watching(thread);
    SampleBox *box = thread->sample_box;
    if (!box)
        return;
    box->last_tick = sampler.tick;
    if (*sampling == SAMPLING_OFF) {
        *sampling = SAMPLING_WATCHED;
        return;
    }
    /* A thread that has not run since its last signal has nothing new to show. */
    if (*sampling != SAMPLING_WATCHED)
        return;
    *sampling = SAMPLING_DECIDING;
    if (atomic_load(&thread->mutator.mode) == MODE_NATIVE) {
        *sampling = SAMPLING_WATCHED;
        sample_native_thread(thread, box);
        return;
    }
    os_interrupt_thread(thread->os_id);
    uint32_t deciding = SAMPLING_DECIDING;
    atomic_compare_exchange_strong(sampling, &deciding, SAMPLING_SIGNALLED);
}

static void empty_boxes(void)
{
    for (SampleBox **link = &sampler.boxes; *link;) {
        SampleBox *box = *link;
        if (box->is_full) {
            deliver(&box->raw, box->os_thread_id);
            box->is_full = false;
        }
        if (box->last_tick == sampler.tick) {
            link = &box->next;
        } else {
            *link = box->next;
            free(box);
        }
    }
}

static void tick(void)
{
    sampler.now = clock_nanoseconds();
    unloading_hold_off();
    empty_boxes();
    sampler.tick++;
    roster_visit(sample_thread, NULL);
    unloading_allow();
    for (SampleSink *sink = sampler.sinks; sink; sink = sink->next) {
        if (is_due(sink))
            sink->due = MAX(sink->due + NANOSECONDS_PER_SECOND / sink->rate, sampler.now - sampler.interval);
    }
}

static void stop_watching(Thread *thread, MAYBE_UNUSED void *unused)
{
    uint32_t watched = SAMPLING_WATCHED;
    atomic_compare_exchange_strong(&thread->mutator.sampling, &watched, SAMPLING_OFF);
}

static void *run_sampler(MAYBE_UNUSED void *unused)
{
    os_thread_set_name("claret sampler");
    os_thread_want_exact_timers();
    mutex_lock(&sampler.lock);
    for (uint64_t next = 0;;) {
        if (!sampler.sinks) {
            roster_visit(stop_watching, NULL);
            condition_wait(&sampler.changed, &sampler.lock);
        } else if (!condition_wait_until(&sampler.changed, &sampler.lock, (Deadline)next) && sampler.sinks) {
            tick();
            /* When ticks take too long, some are skipped, so that the program keeps most of a processor. */
            uint64_t finished = clock_nanoseconds();
            next = MAX(next + sampler.interval, finished + MIN(finished - sampler.now, sampler.interval));
        }
    }
    return NULL;
}

static void review_sinks(void)
{
    uint32_t rate = 1;
    sampler.wants_waiting = false;
    for (const SampleSink *sink = sampler.sinks; sink; sink = sink->next) {
        rate = MAX(rate, sink->rate);
        sampler.wants_waiting |= sink->wants_waiting;
    }
    sampler.interval = NANOSECONDS_PER_SECOND / rate;
    condition_signal(&sampler.changed);
}

bool sampler_add(SampleSink *sink, Error *err)
{
    if (sink->rate == 0 || sink->rate > SAMPLER_HIGHEST_RATE)
        return error_set(err, ERR_ARGUMENT, "the sampling rate must be from 1 to %d Hz", SAMPLER_HIGHEST_RATE);
    mutex_lock(&sampler.lock);
    if (!sampler.has_thread) {
        os_interrupts_start(on_interrupt);
        sampler.has_thread = os_thread_start(run_sampler, NULL, 0, err);
    }
    bool is_running = sampler.has_thread;
    if (is_running) {
        sink->due = 0;
        sink->next = sampler.sinks;
        sampler.sinks = sink;
        review_sinks();
    }
    mutex_unlock(&sampler.lock);
    return is_running;
}

void sampler_remove(SampleSink *sink)
{
    mutex_lock(&sampler.lock);
    SampleSink **link = &sampler.sinks;
    while (*link && *link != sink)
        link = &(*link)->next;
    if (*link)
        *link = sink->next;
    review_sinks();
    mutex_unlock(&sampler.lock);
}
