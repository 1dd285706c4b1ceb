/* corelib/gc_queries.c: entry points that report on the collector. */
#include "corelib/entry_points.h"
#include "gc/statistics.h"
#include "os/limits.h"
#include "vm/objects.h"

#include "corelib/gc_known.def"

enum { NANOSECONDS_PER_TICK = 100, HIGH_LOAD_PERCENTAGE = 90 };
enum { LARGE_GENERATION = GC_MAX_GENERATION + 1 };

typedef enum InfoKind { INFO_ANY, INFO_EPHEMERAL, INFO_FULL_BLOCKING, INFO_BACKGROUND } InfoKind;
typedef enum SettingType { SETTING_INTEGER, SETTING_TEXT, SETTING_BOOLEAN } SettingType;

/* System.GCGenerationInfo. */
typedef struct GenerationInfo {
    uint64_t size_before;
    uint64_t fragmentation_before;
    uint64_t size_after;
    uint64_t fragmentation_after;
} GenerationInfo;

typedef void (*SettingCallback)(void *context, const char *name, const char *key, SettingType type, int64_t value);

static GcStatistics statistics(void)
{
    GcStatistics current;
    gc_statistics(&current);
    return current;
}

static GcRecord last_collection(InfoKind kind)
{
    GcStatistics current = statistics();
    if (kind == INFO_ANY)
        return current.last;
    if (kind == INFO_BACKGROUND)
        return current.last_cycle;
    return kind == INFO_EPHEMERAL ? current.last_nursery : current.last_full;
}

static int32_t max_generation(void)
{
    return GC_MAX_GENERATION;
}

static int32_t collection_count(int32_t generation)
{
    return generation > GC_MAX_GENERATION ? 0 : (int32_t)gc_collection_count(generation);
}

static uint64_t total_memory(void)
{
    GcSizes sizes = statistics().now;
    return gc_sizes_total(&sizes);
}

static uint64_t allocated_by_thread(void)
{
    return gc_bytes_allocated_by(&thread_self()->mutator);
}

static uint64_t allocated_in_all(void)
{
    return statistics().bytes_allocated;
}

static uint64_t total_pause(void)
{
    return statistics().total_pause / NANOSECONDS_PER_TICK;
}

static int32_t last_pause_percentage(void)
{
    GcRecord record = last_collection(INFO_ANY);
    return record.interval ? (int32_t)(record.pause * 100 / record.interval) : 0;
}

/* CoreLib also asks about a generation of pinned objects, which we count as old. */
static uint64_t size_of_generation(const GcSizes *sizes, int32_t generation)
{
    if (generation >= 0 && generation <= GC_MAX_GENERATION)
        return sizes->generations[generation];
    return generation == LARGE_GENERATION ? sizes->large : 0;
}

static uint64_t generation_size(int32_t generation)
{
    GcSizes sizes = last_collection(INFO_ANY).after;
    return size_of_generation(&sizes, generation);
}

static uint64_t generation_budget(int32_t generation)
{
    return generation < GC_MAX_GENERATION ? statistics().nursery_budget : statistics().old_budget;
}

static uint64_t heap_limit(void)
{
    return statistics().heap_limit;
}

static void describe_generations(GenerationInfo *generations, const GcRecord *record)
{
    for (int32_t generation = 0; generation <= LARGE_GENERATION; generation++) {
        generations[generation].size_before = size_of_generation(&record->before, generation);
        generations[generation].size_after = size_of_generation(&record->after, generation);
    }
    /* A generation's size includes its free space. */
    GenerationInfo *old = &generations[GC_MAX_GENERATION];
    old->fragmentation_before = record->before.fragmented;
    old->fragmentation_after = record->after.fragmented;
    old->size_before += old->fragmentation_before;
    old->size_after += old->fragmentation_after;
}

static void get_memory_info(Object *info, InfoKind kind)
{
    GcStatistics current = statistics();
    GcRecord record = last_collection(kind);
    OBJECT_FIELD(uint64_t, info, &FIELD_HIGH_LOAD) = limits_memory() / 100 * HIGH_LOAD_PERCENTAGE;
    OBJECT_FIELD(uint64_t, info, &FIELD_AVAILABLE) = current.heap_limit;
    if (record.index == 0)
        return;
    OBJECT_FIELD(uint64_t, info, &FIELD_LOAD) = limits_memory_in_use();
    OBJECT_FIELD(uint64_t, info, &FIELD_HEAP_SIZE) = gc_sizes_total(&record.after) + record.after.fragmented;
    OBJECT_FIELD(uint64_t, info, &FIELD_FRAGMENTED) = record.after.fragmented;
    OBJECT_FIELD(uint64_t, info, &FIELD_COMMITTED) = record.after.committed;
    OBJECT_FIELD(uint64_t, info, &FIELD_PROMOTED) = record.survived;
    OBJECT_FIELD(uint64_t, info, &FIELD_PINNED) = record.pinned_objects;
    OBJECT_FIELD(uint64_t, info, &FIELD_FINALIZATION_PENDING) = record.pending_finalizers;
    OBJECT_FIELD(uint64_t, info, &FIELD_INDEX) = record.index;
    OBJECT_FIELD(int32_t, info, &FIELD_GENERATION) = record.generation;
    OBJECT_FIELD(int32_t, info, &FIELD_PAUSE_PERCENTAGE) = (int32_t)(current.total_pause * 10000 / current.elapsed);
    OBJECT_FIELD(bool, info, &FIELD_COMPACTED) = record.index != current.last_cycle.index;
    OBJECT_FIELD(bool, info, &FIELD_CONCURRENT) = record.index == current.last_cycle.index;
    OBJECT_FIELD(uint64_t, info, &FIELD_FIRST_PAUSE) = record.pause / NANOSECONDS_PER_TICK;
    OBJECT_FIELD(uint64_t, info, &FIELD_SECOND_PAUSE) = record.closing_pause / NANOSECONDS_PER_TICK;
    describe_generations(object_field(info, &FIELD_FIRST_GENERATION), &record);
}

static void enumerate_configuration(void *context, SettingCallback report)
{
    Thread *self = thread_self();
    thread_enter_native(self);
    report(context, "ServerGC", "System.GC.Server", SETTING_BOOLEAN, false);
    report(context, "ConcurrentGC", "System.GC.Concurrent", SETTING_BOOLEAN, gc_allows_concurrency());
    report(context, "GCHeapHardLimit", "System.GC.HeapHardLimit", SETTING_INTEGER, (int64_t)heap_limit());
    thread_enter_managed(self);
}

#include "corelib/gc_queries.def"
