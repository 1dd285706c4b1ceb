/* vm/stats.h: counts of the compiler's work, and the report that --stats prints.
 * Threads: any that is attached, in either mode. */
#pragma once

#include "abi/code.h"

/* Times one activity of this thread. An activity that nests in another is not charged to the outer one. */
typedef struct StatsTimer {
    struct StatsTimer *outer;
    int64_t start;
    int64_t nested;
} StatsTimer;

void stats_timer_start(StatsTimer *timer);
/* Returns the nanoseconds that were the activity's own. */
int64_t stats_timer_stop(StatsTimer *timer);

typedef struct CompileTotals {
    uint64_t methods;
    uint64_t il_bytes;
    uint64_t code_bytes;
    uint64_t nanoseconds;
} CompileTotals;

void stats_count_compilation(Tier tier, uint32_t il_bytes, uint32_t code_bytes, int64_t nanoseconds);
void stats_count_link(bool is_final); /* of a method from an image */
/* Over both tiers, as System.Runtime.JitInfo reports them. */
CompileTotals stats_compile_totals(bool this_thread_only);

/* Prints the report on stderr, if options.stats is set. Call it as the process exits; only the first call prints. */
void stats_report(void);
