/* trace/events/providers.h: the sources of events, and which sessions want each event.
 * Guarantees: an event is never freed. No lock is held during a callback, and none comes once a provider is deleted.
 * Threads: any. What may call back or wait is for MODE_NATIVE or a thread that is not attached; the rest, any mode. */
#pragma once

#include "base/vector.h"

enum { MOST_SESSIONS = 64, LEVEL_ERROR = 2, LEVEL_INFORMATIONAL = 4, LEVEL_VERBOSE = 5 };

/* What a session wants of one provider. */
typedef struct Subscription {
    const char *provider; /* in any case; "*" stands for all */
    uint64_t keywords;
    uint32_t level;        /* 0 means every level */
    const char *arguments; /* "key=value;key=value", or null */
    /* The events with these ids are left out, or else are the only ones let in. */
    VECTOR(uint32_t) listed_ids;
    bool wants_only_listed;
} Subscription;

typedef VECTOR(Subscription) Subscriptions;

typedef struct FilterData {
    const char *pairs; /* keys and values, each ended by a NUL */
    uint32_t size;
    uint32_t kind;
} FilterData;

/* `session` points at 0 if the news is that a session has closed. Level and keywords sum up all open sessions. */
typedef void (*ProviderCallback)(const uint64_t *session, int32_t is_enabled, uint8_t level, uint64_t any_keywords,
                                 uint64_t all_keywords, const FilterData *filter, void *context);

typedef struct Provider {
    const char *name;
    ProviderCallback callback; /* or null */
    void *context;
    /* Private. */
    struct Event *events;
    uint32_t pending_calls;
    bool is_deleted;
    struct Provider *next;
} Provider;

typedef struct Event {
    Provider *provider;
    uint32_t id;
    uint32_t version;
    uint32_t level;
    uint64_t keywords;
    Bytes metadata; /* as a trace file has it; empty for an event that readers know by its id */
    bool has_stack;
    _Atomic uint64_t sessions; /* bit n: the session in slot n wants it */
    struct Event *next;
} Event;

static inline bool event_is_wanted(const Event *event)
{
    return atomic_load_explicit(&event->sessions, memory_order_relaxed) != 0;
}

/* Calls back for each open session that wants the provider. Null if memory has run out. */
Provider *provider_create(const char *name, ProviderCallback callback, void *context);
/* Waits for callbacks on other threads. */
void provider_delete(Provider *provider);
/* The event must last for good. */
void provider_add_event(Event *event);

const Subscription *subscriptions_find(const Subscriptions *subscriptions, const char *provider);

/* Both call back, but the second only if asked to. The subscriptions must last from one to the other. */
void providers_subscribe(unsigned slot, uint64_t session_id, const Subscriptions *subscriptions);
void providers_unsubscribe(unsigned slot, bool calls_back);
