#include "gc/pacer.h"

#include "base/options.h"
#include "gc/background.h"
#include "gc/team.h"
#include "gc/trace.h"
#include "os/clock.h"
#include "os/limits.h"

enum {
    DEFAULT_BUDGET = 4 * NANOSECONDS_PER_MILLISECOND,
    THROUGHPUT_BUDGET = 32 * NANOSECONDS_PER_MILLISECOND,
    LOW_LATENCY_BUDGET = NANOSECONDS_PER_MILLISECOND,
    /* Cautious guesses, for the work that is too rare to be timed. */
    NANOSECONDS_PER_MARKING_UNIT = 40,
    BYTES_EVACUATED_PER_MICROSECOND = 500,
    BYTES_TRACED_PER_MICROSECOND = 1000,
    BYTES_TRIMMED_PER_MICROSECOND = 8000,
    EXAMINED_PER_COPIED = 4,     /* copying a byte costs about as much as examining this many */
    WORK_PER_MEMBER = 256 << 10, /* less is done before a thread has woken up */
    SMALLEST_NURSERY = MEGABYTE,
    SMALLEST_STRICT_NURSERY = 2 * BLOCK_SIZE,
    LENIENCE = 6,
    SMALL_HEAP = 128 * MEGABYTE,
    TRIAL_INTERVAL = 64, /* how often the slower of working alone and in a team is timed again */
};

#define UNBOUNDED ((uint64_t)1 << 40)

static _Atomic GcLatency latency = GC_LATENCY_INTERACTIVE;
static _Atomic bool forbids_cycles;
static _Atomic uint64_t interactive_budget = DEFAULT_BUDGET;

static struct {
    uint64_t stopping_time;
    uint64_t started;
    uint64_t processor_time_at_start;
    unsigned team_size;
    size_t last_work;
    size_t cap;
    double nanoseconds_per_work[2]; /* alone, and in a team; 0 until timed */
    unsigned choices;
} nursery = {.cap = UNBOUNDED};

static struct {
    size_t expected;
    size_t possible;
    size_t runway;
    size_t goal;
    size_t step;
    _Atomic size_t required;
} marking;

void gc_set_latency(GcLatency wanted)
{
    latency = wanted;
}

void gc_forbid_concurrency(void)
{
    forbids_cycles = true;
}

bool pacer_avoids_full(void)
{
    return latency == GC_LATENCY_LOW;
}

void gc_favour_throughput(void)
{
    interactive_budget = THROUGHPUT_BUDGET;
}

bool gc_allows_concurrency(void)
{
    return !forbids_cycles;
}

bool pacer_is_concurrent(void)
{
    return !forbids_cycles && latency != GC_LATENCY_BATCH;
}

/* Whether the program or its user has asked for short pauses. */
static bool is_strict(void)
{
    return options.pause_budget || latency >= GC_LATENCY_LOW;
}

/* In nanoseconds. */
static uint64_t budget(void)
{
    if (options.pause_budget)
        return options.pause_budget;
    if (latency == GC_LATENCY_BATCH)
        return UNBOUNDED;
    return latency == GC_LATENCY_INTERACTIVE ? interactive_budget : LOW_LATENCY_BUDGET;
}

/* The nursery aims at half of the budget. The other half is for its errors and for one of these chores. */
static size_t bytes_in_quarter_budget(size_t bytes_per_microsecond)
{
    return budget() / 4 * bytes_per_microsecond / 1000;
}

size_t pacer_largest_young_array(void)
{
    return MAX(bytes_in_quarter_budget((size_t)BYTES_TRACED_PER_MICROSECOND * EXAMINED_PER_COPIED), (size_t)MEGABYTE);
}

size_t pacer_closing_work(void)
{
    return MIN(budget(), (uint64_t)NANOSECONDS_PER_SECOND) / 4 / NANOSECONDS_PER_MARKING_UNIT + 1;
}

size_t pacer_evacuation_bytes(void)
{
    return bytes_in_quarter_budget(BYTES_EVACUATED_PER_MICROSECOND);
}

size_t pacer_trimmed_bytes(void)
{
    return MAX(bytes_in_quarter_budget(BYTES_TRIMMED_PER_MICROSECOND), (size_t)BLOCK_SIZE);
}

size_t pacer_blocking_bytes(void)
{
    return 4 * bytes_in_quarter_budget(BYTES_TRACED_PER_MICROSECOND);
}

uint64_t pacer_longest_assist(void)
{
    return budget() / 8;
}

/* The nursery */

/* A team loses when its members have to wait for processors, and when the objects form one chain. */
static bool team_is_worth_trying(void)
{
    const double *cost = nursery.nanoseconds_per_work;
    bool has_been_faster = cost[true] < cost[false];
    return ++nursery.choices % TRIAL_INTERVAL == 0 ? !has_been_faster : has_been_faster;
}

static unsigned choose_team_size(void)
{
    size_t wanted = MIN(nursery.last_work / WORK_PER_MEMBER, (size_t)LARGEST_TEAM);
    if (wanted < 2)
        return 1;
    unsigned processors = limits_processor_count() - background_is_busy();
    return processors >= 2 && team_is_worth_trying() ? (unsigned)MIN(wanted, processors) : 1;
}

void pacer_note_stop(uint64_t nanoseconds)
{
    nursery.stopping_time = nanoseconds;
}

unsigned pacer_begin_nursery(void)
{
    nursery.team_size = choose_team_size();
    nursery.started = clock_nanoseconds();
    nursery.processor_time_at_start = clock_thread_nanoseconds();
    return nursery.team_size;
}

static void note_speed(size_t work)
{
    if (work < 2 * (size_t)WORK_PER_MEMBER)
        return;
    double *average = &nursery.nanoseconds_per_work[nursery.team_size > 1];
    double cost = (double)(clock_nanoseconds() - nursery.started) / (double)work;
    *average = *average > 0 ? (3 * *average + cost) / 4 : cost;
}

/* Processor time, since a smaller nursery would not make up for being descheduled. A team that has had every processor
 * may lose one to the marker. */
static double time_to_expect(void)
{
    double time = (double)(clock_thread_nanoseconds() - nursery.processor_time_at_start) + 1;
    if (nursery.team_size > 1 && nursery.team_size == limits_processor_count())
        time += time / 2 / (nursery.team_size - 1);
    return time;
}

/* The pauses of a small heap are bounded by its size. */
static double longest_lenient_pause(void)
{
    return (double)(heap.small_bytes[AGE_OLD] < SMALL_HEAP ? UNBOUNDED : budget());
}

/* Some of a pause does not shrink with the nursery: stopping the threads, the roots, the card table, and cards that are
 * dirty every time. The rest may always take as long as that part, and by default several times as long once it takes
 * much of the budget, or else the program would spend most of its time on repeating it. */
size_t pacer_end_nursery(size_t allocated, bool is_futile)
{
    const TraceCounts *counts = &trace_counts;
    size_t fixed_work = (counts->bytes_examined / EXAMINED_PER_COPIED + counts->bytes_rescanned) / EXAMINED_PER_COPIED;
    size_t work = counts->bytes_copied + (counts->bytes_scanned - counts->bytes_rescanned) / EXAMINED_PER_COPIED + 1;
    nursery.last_work = work + fixed_work;
    note_speed(nursery.last_work);
    if (options.verify_heap && !is_strict()) /* each pause reads the whole heap, so the fewer the better */
        return UNBOUNDED;
    double time = time_to_expect();
    double fixed_time = time * (double)fixed_work / (double)nursery.last_work;
    double variable_time = time - fixed_time;
    if (!is_strict())
        fixed_time += (double)nursery.stopping_time;
    double aim = (double)budget() / (is_futile && !is_strict() ? 4 : 2);
    double allowed = MAX(aim - fixed_time, fixed_time);
    if (!is_strict() && fixed_time > aim / 2)
        allowed = MAX(allowed, MIN(fixed_time * LENIENCE, longest_lenient_pause() - fixed_time));
    double fitting = MIN((double)allocated * allowed / variable_time, (double)UNBOUNDED);
    nursery.cap = MIN((size_t)fitting, nursery.cap + nursery.cap / 2);
    nursery.cap = MAX(nursery.cap, (size_t)(is_strict() ? SMALLEST_STRICT_NURSERY : SMALLEST_NURSERY));
    return nursery.cap;
}

/* Marking */

void pacer_begin_marking(size_t expected, size_t possible, size_t runway)
{
    marking.expected = MIN(expected, possible);
    marking.possible = possible;
    marking.runway = runway;
    marking.goal = 0;
    marking.required = 0;
}

void pacer_note_growth(size_t growth, size_t buffers)
{
    double progress = (double)growth / (double)marking.runway;
    double goal = (double)marking.expected * MIN(progress, 1.0);
    if (progress > 1)
        goal += (double)(marking.possible - marking.expected + marking.runway) * (progress - 1);
    marking.required = marking.goal;
    marking.goal = MAX(marking.goal, (size_t)goal);
    marking.step = (marking.goal - marking.required) / MAX(buffers, (size_t)1);
}

void pacer_note_buffer(void)
{
    marking.required = MIN(marking.required + marking.step, marking.goal);
}

size_t pacer_bytes_to_have_marked(void)
{
    return marking.required;
}
