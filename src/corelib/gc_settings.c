#include "corelib/gc_settings.h"

#include "corelib/entry_points.h"
#include "gc/alerts.h"
#include "gc/statistics.h"
#include "os/limits.h"
#include "vm/finalizer.h"
#include "vm/thread.h"

#define NOT_GIVEN UINT64_MAX

typedef enum Latency { LATENCY_BATCH, LATENCY_INTERACTIVE, LATENCY_LOW, LATENCY_SUSTAINED, LATENCY_REGION } Latency;
typedef enum RegionStart { START_DONE, START_NO_MEMORY, START_TOO_LARGE, START_IN_PROGRESS } RegionStart;
typedef enum RegionEnd { END_DONE, END_NOT_IN_PROGRESS, END_INDUCED, END_EXCEEDED } RegionEnd;
typedef enum CallbackStatus { CALLBACK_ADDED, CALLBACK_NO_REGION, CALLBACK_TOO_LATE, CALLBACK_TAKEN } CallbackStatus;
typedef enum RefreshStatus { REFRESH_DONE, REFRESH_TOO_LOW, REFRESH_INVALID } RefreshStatus;

/* GC.NoGCRegionCallbackFinalizerWorkItem. The job frees it, so it must run even if it is abandoned. */
typedef struct RegionCallback {
    FinalizerJob job;
    bool is_scheduled;
    bool is_abandoned;
} RegionCallback;

/* GC.GCHeapHardLimitInfo. The stock heap has three parts, for small, large and pinned objects. */
typedef struct GivenLimits {
    uint64_t bytes;
    uint64_t percentage;
    uint64_t part_bytes[3];
    uint64_t part_percentages[3];
} GivenLimits;

typedef struct Limit {
    uint64_t bytes;
    uint64_t percentage;
} Limit;

/* What GC.TryStartNoGCRegion opens. Any collection spoils it. */
static struct {
    _Atomic bool is_open;
    _Atomic bool has_callback;
    _Atomic uint64_t size;
    _Atomic uint64_t allocated_before;
    _Atomic uint64_t collections;
    _Atomic uint64_t requested_collections;
} region;

static _Atomic Latency latency = LATENCY_INTERACTIVE;
static Limit configured_limit;

static size_t limit_in_bytes(Limit limit)
{
    bool has_percentage = limit.percentage > 0 && limit.percentage < 100;
    return limit.bytes == 0 && has_percentage ? limits_memory() / 100 * limit.percentage : limit.bytes;
}

size_t gc_settings_start(uint64_t limit, uint64_t limit_percentage, bool is_concurrent)
{
    latency = is_concurrent ? LATENCY_INTERACTIVE : LATENCY_BATCH;
    gc_set_latency((GcLatency)latency);
    if (!is_concurrent)
        gc_forbid_concurrency();
    configured_limit = (Limit){limit, limit_percentage};
    return limit_in_bytes(configured_limit);
}

static uint64_t given_or_sum(uint64_t whole, const uint64_t *parts, size_t count)
{
    uint64_t sum = 0;
    for (size_t index = 0; index < count; index++)
        sum += parts[index] == NOT_GIVEN ? 0 : parts[index];
    return sum > 0 || whole == NOT_GIVEN ? sum : whole;
}

static RefreshStatus refresh_limit(GivenLimits given)
{
    Limit limit = {given_or_sum(given.bytes, given.part_bytes, COUNT_OF(given.part_bytes)),
                   given_or_sum(given.percentage, given.part_percentages, COUNT_OF(given.part_percentages))};
    if (limit.percentage >= 100)
        return REFRESH_INVALID;
    limits_refresh_memory();
    size_t bytes = limit_in_bytes(limit.bytes || limit.percentage ? limit : configured_limit);
    return gc_change_limit(bytes) ? REFRESH_DONE : REFRESH_TOO_LOW;
}

static bool region_is_intact(void)
{
    return region.is_open && region.collections == gc_collection_count(0);
}

static RegionStart start_quiet_region(int64_t size)
{
    GcStatistics statistics;
    gc_statistics(&statistics);
    if ((uint64_t)size > statistics.heap_limit)
        return START_TOO_LARGE;
    if (atomic_exchange(&region.is_open, true))
        return START_IN_PROGRESS;
    bool has_room = gc_postpone_collections(&thread_self()->mutator, (size_t)size);
    gc_statistics(&statistics);
    region.has_callback = false;
    region.size = (uint64_t)size;
    region.allocated_before = statistics.bytes_allocated;
    region.collections = statistics.collections[0];
    region.requested_collections = statistics.requested_collections;
    region.is_open = has_room;
    return has_room ? START_DONE : START_NO_MEMORY;
}

static RegionEnd end_quiet_region(void)
{
    if (!atomic_exchange(&region.is_open, false))
        return END_NOT_IN_PROGRESS;
    gc_cancel_alarm();
    GcStatistics statistics;
    gc_statistics(&statistics);
    if (statistics.collections[0] == region.collections)
        return END_DONE;
    return statistics.requested_collections == region.requested_collections ? END_EXCEEDED : END_INDUCED;
}

static void schedule_callback(void *context, bool is_cancelled)
{
    RegionCallback *callback = context;
    callback->is_scheduled = true;
    callback->is_abandoned = is_cancelled;
    finalizer_post(&callback->job);
}

static CallbackStatus add_region_callback(RegionCallback *callback, int64_t size)
{
    if (!region_is_intact())
        return CALLBACK_NO_REGION;
    if ((uint64_t)size > region.size)
        return CALLBACK_TOO_LATE;
    if (atomic_exchange(&region.has_callback, true))
        return CALLBACK_TAKEN;
    gc_set_alarm(region.allocated_before + (uint64_t)size, schedule_callback, callback);
    return CALLBACK_ADDED;
}

static bool is_server(void)
{
    return false;
}

static Latency get_latency_mode(void)
{
    return region_is_intact() ? LATENCY_REGION : latency;
}

/* Returns whether it has refused. */
static WideBool set_latency_mode(Latency mode)
{
    if (region_is_intact())
        return true;
    latency = mode;
    gc_set_latency((GcLatency)mode);
    return false;
}

/* Large objects count towards the old space, so the earlier of the two warnings applies. */
static bool ask_for_alerts(int32_t old_percentage, int32_t large_percentage)
{
    gc_ask_for_alerts(MAX(old_percentage, large_percentage));
    return true;
}

static bool cancel_alerts(void)
{
    gc_ask_for_alerts(0);
    return true;
}

static GcAlertStatus wait_for_alert(GcAlert alert, int32_t timeout)
{
    Thread *self = thread_self();
    thread_enter_native(self);
    GcAlertStatus status = gc_wait_for_alert(alert, deadline_after(timeout));
    thread_enter_managed(self);
    return status;
}

static GcAlertStatus wait_for_approach(int32_t timeout)
{
    return wait_for_alert(GC_FULL_APPROACHES, timeout);
}

static GcAlertStatus wait_for_completion(int32_t timeout)
{
    return wait_for_alert(GC_FULL_COMPLETED, timeout);
}

#include "corelib/gc_settings.def"
