#include "gc/background.h"

#include "base/options.h"
#include "gc/cycle.h"
#include "gc/history.h"
#include "gc/marker.h"
#include "gc/pacer.h"
#include "os/clock.h"
#include "os/limits.h"
#include "os/memory.h"
#include "os/thread.h"

enum {
    MARKING_STEP = 2048, /* in the marker's units: some tens of microseconds */
    SWEEPING_STEP = 64,  /* blocks; likewise */
    OWN_STEP_FRACTION = 8,
    NAP_NANOSECONDS = 20000,
    THREAD_STACK_SIZE = 256 << 10,
    BLOCKS_PER_HUGE_PAGE = MEMORY_HUGE_PAGE_SIZE / BLOCK_SIZE,
};

static struct {
    atomic_flag was_started;
    _Atomic bool is_running;
    _Atomic uint32_t calls;
} thread = {.was_started = ATOMIC_FLAG_INIT};

/* The blocks that are still to be mapped. Touching a huge page for the first time can take milliseconds. */
static struct {
    _Atomic BlockIndex next;
    _Atomic BlockIndex end;
    _Atomic BlockIndex tolerated; /* so many of them are not needed by the next pause */
} cold;

static bool may_have_thread(void)
{
    return !options.gc_stress && limits_processor_count() > 1;
}

static BlockIndex cold_blocks(void)
{
    BlockIndex next = cold.next;
    BlockIndex end = cold.end;
    return end - MIN(end, next);
}

void background_prepare_memory(size_t bytes, size_t urgent_bytes)
{
    cold.tolerated = (BlockIndex)blocks_for(bytes - urgent_bytes);
    BlockRange range = may_have_thread() ? heap_commit_ahead(bytes) : (BlockRange){0};
    if (range.first == range.end)
        return;
    if (range.first != cold.end) {
        cold.end = 0;
        cold.next = range.first;
    }
    cold.end = range.end;
}

static void map_some_memory(void)
{
    BlockIndex first = cold.next;
    BlockIndex limit = cold.end;
    BlockIndex end = MIN((BlockIndex)align_up(first + 1, BLOCKS_PER_HUGE_PAGE), limit);
    if (first < end) {
        heap_populate((BlockRange){first, end});
        atomic_compare_exchange_strong(&cold.next, &first, end);
    }
}

static void sweep(size_t count)
{
    mutex_lock(&heap.lock);
    cycle_sweep(count);
    mutex_unlock(&heap.lock);
}

static void nap(void)
{
    _Atomic uint32_t never_changed = 0;
    futex_wait(&never_changed, 0, deadline_after(0) + NAP_NANOSECONDS);
}

bool background_is_busy(void)
{
    return !marker_is_idle() || cycle_has_unswept() || cold_blocks() > 0;
}

/* It naps after using the heap's lock, which is not fair to those who wait for it. */
static void take_step(void)
{
    if (cold_blocks() > 0) {
        map_some_memory();
    } else if (cycle_has_unswept()) {
        sweep(SWEEPING_STEP);
        nap();
    } else if (!marker_try_step(MARKING_STEP)) {
        nap();
    }
}

static void *run_thread(MAYBE_UNUSED void *unused)
{
    os_thread_set_name("claret marker");
    os_thread_defer_to_others();
    for (;;) {
        uint32_t calls = thread.calls;
        while (background_is_busy())
            take_step();
        history_set_background_time(clock_thread_nanoseconds());
        futex_wait(&thread.calls, calls, NO_DEADLINE);
    }
    return NULL;
}

void background_resume(void)
{
    if (!background_is_busy() || !may_have_thread())
        return;
    Error ignored;
    if (!atomic_flag_test_and_set(&thread.was_started))
        thread.is_running = os_thread_start(run_thread, NULL, THREAD_STACK_SIZE, &ignored);
    thread.calls++;
    futex_wake(&thread.calls, 1);
}

static bool marking_lags(void)
{
    return !marker_is_idle() && marker_bytes_marked() < pacer_bytes_to_have_marked();
}

static bool mapping_lags(void)
{
    return thread.is_running && cold_blocks() > cold.tolerated;
}

/* Waiting helps too: it slows the program, and may free a processor. */
static void catch_up(void)
{
    uint64_t started = clock_nanoseconds();
    uint64_t spent = 0;
    for (; (marking_lags() || mapping_lags()) && spent < pacer_longest_assist();
         spent = clock_nanoseconds() - started) {
        if (marker_is_idle() || !marker_try_step(MARKING_STEP))
            nap();
    }
    history_add_assist_time(spent);
}

void background_assist(void)
{
    if (!background_is_busy() || options.gc_stress)
        return;
    if (cycle_has_unswept())
        sweep(SWEEPING_STEP / OWN_STEP_FRACTION);
    if (!thread.is_running && !marker_is_idle())
        marker_try_step(MARKING_STEP / OWN_STEP_FRACTION);
    if (marking_lags() || mapping_lags())
        catch_up();
}
