/* abi/runtime_events.h: how event tracing hears from the layers below it. A hook is null until a session first opens.
 * Hooks do not collect, and take no lock that a stopped thread can hold. */
#pragma once

#include "abi/code.h"

struct Assembly;

typedef enum PauseStep { PAUSE_STOPPING, PAUSE_STOPPED, PAUSE_RESTARTING, PAUSE_RESTARTED } PauseStep;

/* Of a concurrent full collection. */
typedef enum CycleStep { CYCLE_BEGUN, CYCLE_CLOSED, CYCLE_ABANDONED } CycleStep;

typedef struct RuntimeEvents {
    /* In either mode. */
    _Atomic(void (*)(const Method *method)) compilation_started;
    _Atomic(void (*)(const Code *code)) code_installed;
    _Atomic(void (*)(const struct Assembly *assembly)) assembly_loaded;
    /* In MODE_MANAGED. */
    _Atomic(void (*)(const Object *exception, bool is_rethrown)) exception_thrown;
    _Atomic(void (*)(const void *monitor, const Object *object)) contention_started;
    _Atomic(void (*)(void)) contention_ended;
    _Atomic(void (*)(void)) finalizers_started;
    _Atomic(void (*)(uint32_t count)) finalizers_ended;
    _Atomic(void (*)(PauseStep step)) pause_advanced;
    /* With the world stopped. The first also has the heap's lock. */
    _Atomic(void (*)(int generation, bool is_requested)) collection_started;
    _Atomic(void (*)(bool was_full)) collection_ended;
    _Atomic(void (*)(CycleStep step)) cycle_advanced; /* has the lock unless it has closed */
} RuntimeEvents;

extern RuntimeEvents runtime_events;

#define RUNTIME_EVENT(hook, ...) (UNLIKELY(runtime_events.hook) ? (*runtime_events.hook)(__VA_ARGS__) : (void)0)
