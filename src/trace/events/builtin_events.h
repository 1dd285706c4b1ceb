/* trace/events/builtin_events.h: writing the events of builtin_events.def.
 * Threads: any, in either mode. Nothing here collects. */
#pragma once

#include "trace/events/session.h"

#define RUNTIME_PROVIDER_NAME "Microsoft-Windows-DotNETRuntime"
#define RUNDOWN_PROVIDER_NAME "Microsoft-Windows-DotNETRuntimeRundown"
#define SAMPLE_PROVIDER_NAME "Microsoft-DotNETCore-SampleProfiler"

#define KEYWORD_GC 0x1u
#define KEYWORD_LOADER 0x8u
#define KEYWORD_JIT 0x10u
#define KEYWORD_CONTENTION 0x4000u
#define KEYWORD_EXCEPTION 0x8000u
#define KEYWORD_THREADING 0x10000u
#define KEYWORD_TYPE 0x80000u
#define KEYWORD_HEAP_DUMP 0x100000u
#define KEYWORD_HEAP_COLLECT 0x800000u
#define KEYWORD_THREAD_TRANSFER 0x80000000u
#define KEYWORD_MONITORING 0x200000000u
#define KEYWORD_WAIT_HANDLE 0x40000000000u

typedef enum BuiltinEvent {
#define EVENT(name, ...) EVENT_##name,
#include "trace/events/builtin_events.def"
#undef EVENT
    BUILTIN_EVENT_COUNT
} BuiltinEvent;

extern Event builtin_events[BUILTIN_EVENT_COUNT];

/* A value for each field that takes one. Pointers and doubles go through the next two functions. */
typedef struct Fields {
    const uint64_t *values;
    size_t count;
} Fields;

#define FIELDS(...) ((Fields){(const uint64_t[]){__VA_ARGS__}, COUNT_OF(((const uint64_t[]){__VA_ARGS__}))})
#define NO_FIELDS ((Fields){0})

static inline uint64_t field_pointer(const void *pointer)
{
    return (uintptr_t)pointer;
}

static inline uint64_t field_double(double number)
{
    union {
        double number;
        uint64_t bits;
    } value = {number};
    return value.bits;
}

/* Makes the providers, once. Fatal if memory has run out. */
void builtin_events_define(void);

static inline bool builtin_is_wanted(BuiltinEvent event)
{
    return event_is_wanted(&builtin_events[event]);
}

void builtin_encode(Wire *payload, BuiltinEvent event, Fields fields);
/* To every session that wants it. */
void builtin_write(BuiltinEvent event, Fields fields);
/* As session_write_vital; with a null session, as builtin_write. */
void builtin_write_to(Session *session, BuiltinEvent event, Fields fields);
