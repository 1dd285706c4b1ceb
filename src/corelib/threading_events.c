/* corelib/threading_events.c: the runtime provider's events that CoreLib's locks, waits and thread pool raise.
 * Most calls end with the runtime's instance, which is always 0 and is left out here. */
#include "corelib/entry_points.h"
#include "trace/events/builtin_events.h"

static void log_lock_created(uintptr_t lock, uintptr_t object)
{
    builtin_write(EVENT_LOCK_CREATED, FIELDS(lock, object));
}

static void log_contention_start(uint8_t flags, MAYBE_UNUSED uint16_t instance, uintptr_t lock, uintptr_t object,
                                 uint64_t owner)
{
    builtin_write(EVENT_CONTENTION_START, FIELDS(flags, lock, object, owner));
}

static void log_contention_stop(uint8_t flags, MAYBE_UNUSED uint16_t instance, double nanoseconds)
{
    builtin_write(EVENT_CONTENTION_STOP, FIELDS(flags, field_double(nanoseconds)));
}

static void log_io_dequeue(uintptr_t native, uintptr_t overlapped)
{
    builtin_write(EVENT_IO_DEQUEUE, FIELDS(native, overlapped));
}

static void log_io_enqueue(uintptr_t native, uintptr_t overlapped, uint32_t dequeues_often)
{
    builtin_write(EVENT_IO_ENQUEUE, FIELDS(native, overlapped, dequeues_often));
}

static void log_io_pack(uintptr_t native, uintptr_t overlapped)
{
    builtin_write(EVENT_IO_PACK, FIELDS(native, overlapped));
}

static void log_pool_limits(uint16_t least_workers, uint16_t most_workers, uint16_t least_for_io, uint16_t most_for_io)
{
    builtin_write(EVENT_POOL_LIMITS, FIELDS(least_workers, most_workers, least_for_io, most_for_io));
}

static void log_pool_adjustment(double throughput, uint32_t workers, uint32_t reason)
{
    builtin_write(EVENT_POOL_ADJUSTMENT, FIELDS(field_double(throughput), workers, reason));
}

static void log_pool_sample(double throughput)
{
    builtin_write(EVENT_POOL_SAMPLE, FIELDS(field_double(throughput)));
}

static void log_pool_statistics(double duration, double throughput, double thread_wave, double throughput_wave,
                                double error, double average_error, double ratio, double confidence, double setting,
                                uint16_t magnitude)
{
    builtin_write(EVENT_POOL_STATISTICS,
                  FIELDS(field_double(duration), field_double(throughput), field_double(thread_wave),
                         field_double(throughput_wave), field_double(error), field_double(average_error),
                         field_double(ratio), field_double(confidence), field_double(setting), magnitude));
}

static void log_worker_start(uint32_t active, uint32_t retired)
{
    builtin_write(EVENT_WORKER_START, FIELDS(active, retired));
}

static void log_worker_stop(uint32_t active, uint32_t retired)
{
    builtin_write(EVENT_WORKER_STOP, FIELDS(active, retired));
}

static void log_worker_wait(uint32_t active, uint32_t retired)
{
    builtin_write(EVENT_WORKER_WAIT, FIELDS(active, retired));
}

static void log_working_count(uint32_t count)
{
    builtin_write(EVENT_WORKING_COUNT, FIELDS(count));
}

static void log_wait_start(uint8_t source, uintptr_t object)
{
    builtin_write(EVENT_WAIT_START, FIELDS(source, object));
}

static void log_wait_stop(void)
{
    builtin_write(EVENT_WAIT_STOP, NO_FIELDS);
}

#include "corelib/threading_events.def"
