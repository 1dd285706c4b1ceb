#include "vm/stats.h"

#include "base/options.h"
#include "gc/statistics.h"
#include "os/clock.h"
#include "os/return_stack.h"
#include "os/sync.h"
#include "vm/shadow_stack.h"

#include <inttypes.h>
#include <stdio.h>

static _Atomic unsigned linked_methods[2];
static Mutex lock;
static CompileTotals tier_totals[TIER_COUNT];
static _Thread_local CompileTotals thread_totals;
static _Thread_local StatsTimer *running_timer;

void stats_timer_start(StatsTimer *timer)
{
    *timer = (StatsTimer){.outer = running_timer, .start = (int64_t)clock_nanoseconds()};
    running_timer = timer;
}

int64_t stats_timer_stop(StatsTimer *timer)
{
    int64_t elapsed = (int64_t)clock_nanoseconds() - timer->start;
    running_timer = timer->outer;
    if (running_timer)
        running_timer->nested += elapsed;
    return elapsed - timer->nested;
}

static void add_totals(CompileTotals *sum, const CompileTotals *part)
{
    sum->methods += part->methods;
    sum->il_bytes += part->il_bytes;
    sum->code_bytes += part->code_bytes;
    sum->nanoseconds += part->nanoseconds;
}

void stats_count_compilation(Tier tier, uint32_t il_bytes, uint32_t code_bytes, int64_t nanoseconds)
{
    CompileTotals one = {1, il_bytes, code_bytes, (uint64_t)nanoseconds};
    add_totals(&thread_totals, &one);
    mutex_lock(&lock);
    add_totals(&tier_totals[tier], &one);
    mutex_unlock(&lock);
}

void stats_count_link(bool is_final)
{
    atomic_fetch_add_explicit(&linked_methods[is_final], 1, memory_order_relaxed);
}

static CompileTotals totals_of(Tier tier)
{
    mutex_lock(&lock);
    CompileTotals totals = tier_totals[tier];
    mutex_unlock(&lock);
    return totals;
}

CompileTotals stats_compile_totals(bool this_thread_only)
{
    if (this_thread_only)
        return thread_totals;
    CompileTotals totals = totals_of(TIER_BASELINE);
    CompileTotals optimized = totals_of(TIER_OPTIMIZED);
    add_totals(&totals, &optimized);
    return totals;
}

static double milliseconds(uint64_t nanoseconds)
{
    return (double)nanoseconds / NANOSECONDS_PER_MILLISECOND;
}

static void report_tier(const char *name, Tier tier)
{
    CompileTotals totals = totals_of(tier);
    double time = milliseconds(totals.nanoseconds);
    double rate = time > 0 ? (double)totals.il_bytes / time / 1000 : 0;
    (void)fprintf(stderr,
                  "  %-10s %" PRIu64 " methods, %" PRIu64 " bytes of IL, %" PRIu64
                  " bytes of code, %.1f ms, %.2f MB of IL a second\n",
                  name, totals.methods, totals.il_bytes, totals.code_bytes, time, rate);
}

static void report_images(void)
{
    (void)fprintf(stderr, "  images:    %u methods, %u of them with their final code\n",
                  linked_methods[false] + linked_methods[true], linked_methods[true]);
}

static void report_collector(void)
{
    GcStatistics collector;
    gc_statistics(&collector);
    (void)fprintf(stderr,
                  "  collector: %" PRIu64 " collections (%" PRIu64 " full), paused %.1f ms (longest %.1f ms), %" PRIu64
                  " objects moved, %" PRIu64 " bytes allocated\n",
                  collector.collections[0], collector.collections[GC_MAX_GENERATION],
                  milliseconds(collector.total_pause), milliseconds(collector.longest_pause), collector.objects_moved,
                  collector.bytes_allocated);
    if (collector.cycles > 0 || collector.shared_collections > 0)
        (void)fprintf(stderr,
                      "             %" PRIu64 " parallel, %" PRIu64
                      " concurrent, %.1f ms in the background, %.1f ms of assists\n",
                      collector.shared_collections, collector.cycles, milliseconds(collector.background_time),
                      milliseconds(collector.assist_time));
}

static void report_shadow_stack(void)
{
    if (return_stack_top())
        (void)fputs("  shadow stack: hardware\n", stderr);
    if (options.shadow_stack != SHADOW_STACK_SOFTWARE)
        return;
    ShadowTotals totals = shadow_stack_totals();
    (void)fprintf(stderr, "  shadow stack: software, %zu entries at its deepest, %zu left over\n", totals.deepest,
                  totals.left_over);
}

void stats_report(void)
{
    static atomic_flag reported = ATOMIC_FLAG_INIT;
    if (!options.stats || atomic_flag_test_and_set(&reported))
        return;
    (void)fputs("claret statistics\n", stderr);
    report_tier("baseline:", TIER_BASELINE);
    report_tier("optimized:", TIER_OPTIMIZED);
    report_images();
    report_collector();
    report_shadow_stack();
}
