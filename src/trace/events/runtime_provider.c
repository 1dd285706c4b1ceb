#include "trace/events/runtime_provider.h"

#include "abi/observers.h"
#include "abi/runtime_events.h"
#include "gc/statistics.h"
#include "os/clock.h"
#include "trace/events/heap_dump.h"
#include "trace/events/rundown.h"
#include "types/known.h"
#include "types/names.h"
#include "vm/objects.h"

#include "trace/events/runtime_provider_known.def"

enum { REASON_ALLOCATION = 0, REASON_INDUCED = 1, SUSPENDED_FOR_COLLECTION = 1 };
enum { COLLECTION_BLOCKING = 0, COLLECTION_BACKGROUND = 1, COLLECTION_DURING_BACKGROUND = 2 };
enum { EXCEPTION_HAS_INNER = 0x1, EXCEPTION_RETHROWN = 0x4, EXCEPTION_CLS_COMPLIANT = 0x10 };
enum { CONTENTION_MANAGED = 0, MOST_MESSAGE_UNITS = 8192 };
enum { TICK_BYTES = 100 * 1024, TICK_SMALL = 0, TICK_LARGE = 1 };

static _Thread_local uint64_t contention_start;
static _Thread_local uint64_t allocated_at_last_tick;

static uint64_t open_cycle; /* the index of the one whose start has been written, or 0 */

static void exception_thrown(const Object *exception, bool is_rethrown)
{
    if (!builtin_is_wanted(EVENT_EXCEPTION_THROWN))
        return;
    Arena scratch = arena_open();
    const String *text = (const String *)object_get_reference(exception, &FIELD_EXCEPTION_MESSAGE);
    const char *message = text ? utf16_to_utf8(&scratch, text->characters, MIN(text->length, MOST_MESSAGE_UNITS)) : "";
    const char *type = names_type(&scratch, type_of(exception));
    uint32_t result = OBJECT_FIELD(uint32_t, exception, &FIELD_EXCEPTION_RESULT_CODE);
    unsigned flags = EXCEPTION_CLS_COMPLIANT | (is_rethrown ? EXCEPTION_RETHROWN : 0) |
                     (object_get_reference(exception, &FIELD_EXCEPTION_INNER) ? EXCEPTION_HAS_INNER : 0);
    const uint8_t *pc = thread_self()->mutator.anchor.pc;
    builtin_write(EVENT_EXCEPTION_THROWN,
                  FIELDS(field_pointer(type), field_pointer(message), field_pointer(pc), result, flags));
    arena_close(&scratch);
}

/* A monitor knows its owner only by managed id, so the event names none. */
static void contention_started(const void *monitor, const Object *object)
{
    contention_start = clock_nanoseconds();
    builtin_write(EVENT_CONTENTION_START, FIELDS(CONTENTION_MANAGED, field_pointer(monitor), field_pointer(object), 0));
}

static void contention_ended(void)
{
    if (contention_start) /* the wait may be older than the hooks */
        builtin_write(EVENT_CONTENTION_STOP,
                      FIELDS(CONTENTION_MANAGED, field_double((double)(clock_nanoseconds() - contention_start))));
}

static void pause_advanced(PauseStep step)
{
    static const BuiltinEvent events[] = {
        [PAUSE_STOPPED] = EVENT_GC_SUSPEND_END,
        [PAUSE_RESTARTING] = EVENT_GC_RESTART_BEGIN,
        [PAUSE_RESTARTED] = EVENT_GC_RESTART_END,
    };
    if (step == PAUSE_STOPPING)
        builtin_write(EVENT_GC_SUSPEND_BEGIN, FIELDS(SUSPENDED_FOR_COLLECTION, gc_collection_count(0)));
    else
        builtin_write(events[step], NO_FIELDS);
}

static void collection_started(int generation, bool is_requested)
{
    unsigned reason = is_requested ? REASON_INDUCED : REASON_ALLOCATION;
    builtin_write(EVENT_GC_TRIGGERED, FIELDS(reason));
    uint64_t index = gc_collection_count(0);
    unsigned kind = open_cycle && index > open_cycle + 1 ? COLLECTION_DURING_BACKGROUND : COLLECTION_BLOCKING;
    builtin_write(EVENT_GC_START, FIELDS(index, generation, reason, kind, 0));
}

/* The collector counts survivors as one sum, which goes to the oldest generation that was collected. */
static void write_heap_statistics(const GcRecord *record)
{
    const size_t *sizes = record->after.generations;
    size_t survived[GC_MAX_GENERATION + 1] = {0};
    survived[record->generation] = record->survived;
    builtin_write(EVENT_GC_HEAP_STATISTICS,
                  FIELDS(sizes[0], survived[0], sizes[1], survived[1], sizes[2], survived[2], record->after.large, 0, 0,
                         record->pending_finalizers, record->pinned_objects, 0, 0, 0, 0));
}

static void write_end(const GcRecord *record)
{
    builtin_write(EVENT_GC_END, FIELDS(record->index, record->generation));
    write_heap_statistics(record);
}

static void collection_ended(bool was_full)
{
    heap_dump_write_if_due();
    if (!builtin_is_wanted(EVENT_GC_END) && !builtin_is_wanted(EVENT_GC_HEAP_STATISTICS))
        return;
    GcStatistics totals;
    gc_statistics(&totals);
    write_end(was_full ? &totals.last_full : &totals.last_nursery);
}

static void cycle_advanced(CycleStep step)
{
    uint64_t index = open_cycle;
    open_cycle = step == CYCLE_BEGUN ? gc_collection_count(0) : 0;
    if (step == CYCLE_BEGUN) {
        builtin_write(EVENT_GC_START,
                      FIELDS(open_cycle, GC_MAX_GENERATION, REASON_ALLOCATION, COLLECTION_BACKGROUND, 0));
    } else if (index && step == CYCLE_CLOSED) {
        GcStatistics totals;
        gc_statistics(&totals);
        write_end(&totals.last_cycle);
    } else if (index) {
        builtin_write(EVENT_GC_END, FIELDS(index, GC_MAX_GENERATION));
    }
}

static void finalizers_started(void)
{
    builtin_write(EVENT_FINALIZERS_BEGIN, NO_FIELDS);
}

static void finalizers_ended(uint32_t count)
{
    builtin_write(EVENT_FINALIZERS_END, FIELDS(count));
}

/* A tick stands for all that its thread has allocated since the last, or since it was first seen in this session. */
static void object_allocated(Mutator *self, const Object *object)
{
    if (!builtin_is_wanted(EVENT_ALLOCATION_TICK)) {
        allocated_at_last_tick = 0;
        return;
    }
    uint64_t allocated = gc_bytes_allocated_by(self);
    size_t size = object_size(object);
    if (allocated_at_last_tick == 0)
        allocated_at_last_tick = allocated - MIN(size, allocated);
    uint64_t amount = allocated - allocated_at_last_tick;
    if (amount < TICK_BYTES)
        return;
    allocated_at_last_tick = allocated;
    Arena scratch = arena_open();
    const Type *type = type_of(object);
    builtin_write(EVENT_ALLOCATION_TICK,
                  FIELDS(MIN(amount, UINT32_MAX), size >= LARGE_OBJECT_SIZE ? TICK_LARGE : TICK_SMALL, amount,
                         field_pointer(type), field_pointer(names_type(&scratch, type)), 0, field_pointer(object),
                         size));
    arena_close(&scratch);
}

void runtime_provider_watch_allocations(void)
{
    if (builtin_is_wanted(EVENT_ALLOCATION_TICK) && !observers.allocation)
        observers.allocation = object_allocated;
}

void runtime_provider_start(void)
{
    builtin_events_define();
    runtime_events.compilation_started = rundown_announce_compilation;
    runtime_events.finalizers_started = finalizers_started;
    runtime_events.finalizers_ended = finalizers_ended;
    runtime_events.code_installed = rundown_announce_code;
    runtime_events.assembly_loaded = rundown_announce_assembly;
    runtime_events.exception_thrown = exception_thrown;
    runtime_events.contention_started = contention_started;
    runtime_events.contention_ended = contention_ended;
    runtime_events.pause_advanced = pause_advanced;
    runtime_events.collection_started = collection_started;
    runtime_events.cycle_advanced = cycle_advanced;
    runtime_events.collection_ended = collection_ended;
}
