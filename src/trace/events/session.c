#include "trace/events/session.h"

#include "os/clock.h"
#include "trace/events/default_sources.h"
#include "trace/events/runtime_provider.h"
#include "trace/events/stacks.h"

#include <errno.h>
#include <string.h>
#include <time.h>

enum { THREAD_SAMPLE_EXTERNAL = 1, THREAD_SAMPLE_MANAGED = 2 };

/* Never freed, so that a writer that has just missed the closing of a session finds a closed queue. */
static Session sessions[MOST_SESSIONS];

static unsigned slot_of(const Session *session)
{
    return (unsigned)(session - sessions);
}

static Session *take_slot(void)
{
    static _Atomic uint64_t last_id;
    uint64_t id = ++last_id;
    for (Session *session = sessions; session < sessions + MOST_SESSIONS; session++) {
        uint64_t vacant = 0;
        if (atomic_compare_exchange_strong(&session->id, &vacant, id))
            return session;
    }
    return NULL;
}

static Subscriptions copy_subscriptions(Arena *arena, const Subscriptions *originals)
{
    Subscriptions copies = {0};
    VECTOR_EACH(original, originals) {
        Subscription copy = *original;
        copy.provider = arena_string(arena, original->provider);
        copy.arguments = original->arguments ? arena_string(arena, original->arguments) : NULL;
        if (copy.listed_ids.count > 0)
            copy.listed_ids.items = arena_copy(arena, copy.listed_ids.items, copy.listed_ids.count * sizeof(uint32_t));
        VECTOR_PUSH(arena, &copies, copy);
    }
    return copies;
}

Session *session_open(const SessionSettings *settings, Error *err)
{
    Session *session = take_slot();
    if (!session) {
        error_set(err, ERR_NOT_SUPPORTED, "%d tracing sessions are open, and there can be no more", MOST_SESSIONS);
        return NULL;
    }
    session->arena = arena_open();
    session->settings = *settings;
    session->settings.subscriptions = copy_subscriptions(&session->arena, &settings->subscriptions);
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    session->start_time = clock_nanoseconds();
    session->start_unix_time = (uint64_t)now.tv_sec * NANOSECONDS_PER_SECOND + (uint64_t)now.tv_nsec;
    queue_open(&session->queue, (size_t)settings->buffer_megabytes << 20);
    return session;
}

static void receive_sample(SampleSink *sink, const Sample *sample)
{
    EventStack stack;
    uint32_t kind = sample->kind == SAMPLE_MANAGED ? THREAD_SAMPLE_MANAGED : THREAD_SAMPLE_EXTERNAL;
    Occurrence occurrence = {
        .event = &builtin_events[EVENT_THREAD_SAMPLE],
        .time = sample->time,
        .thread_id = sample->os_thread_id,
        .stack = event_stack_of_sample(&stack, sample),
        .payload = {(const uint8_t *)&kind, sizeof kind},
    };
    if (occurrence.stack.size > 0)
        queue_add(&((Session *)sink)->queue, &occurrence);
}

bool session_start(Session *session, Error *err)
{
    const SessionSettings *settings = &session->settings;
    if (!default_sources_request(err))
        return false;
    runtime_provider_start();
    session->sink = (SampleSink){.receive = receive_sample, .rate = settings->sample_rate, .wants_waiting = true};
    session->is_sampling = subscriptions_find(&settings->subscriptions, SAMPLE_PROVIDER_NAME) != NULL;
    if (session->is_sampling && !sampler_add(&session->sink, err))
        return false;
    providers_subscribe(slot_of(session), session->id, &settings->subscriptions);
    runtime_provider_watch_allocations();
    return true;
}

void session_stop(Session *session, bool tells_sources)
{
    if (session->is_sampling)
        sampler_remove(&session->sink);
    providers_unsubscribe(slot_of(session), tells_sources);
}

void session_close(Session *session)
{
    queue_close(&session->queue);
    arena_close(&session->arena);
    session->id = 0;
}

void event_write(const Event *event, Bytes payload, const uint8_t *activity, const uint8_t *related_activity)
{
    int saved_errno = errno;
    const Thread *self = thread_self();
    Occurrence occurrence = {.event = event, .thread_id = self ? self->os_id : os_thread_id(), .payload = payload};
    if (activity || self)
        memcpy(occurrence.activity, activity ? activity : self->activity_id, GUID_SIZE);
    if (related_activity)
        memcpy(occurrence.related_activity, related_activity, GUID_SIZE);
    EventStack stack;
    Bytes addresses = {0};
    for (uint64_t rest = event->sessions; rest; rest &= rest - 1) {
        Session *session = &sessions[__builtin_ctzll(rest)];
        bool wants_stack = self && event->has_stack && session->settings.wants_stacks;
        if (wants_stack && !addresses.data)
            addresses = event_stack_of_thread(&stack, self);
        occurrence.stack = wants_stack ? addresses : (Bytes){0};
        queue_add(&session->queue, &occurrence);
    }
    errno = saved_errno;
}

void session_write_vital(Session *session, const Event *event, Bytes payload)
{
    queue_add_vital(&session->queue, &(Occurrence){.event = event, .thread_id = os_thread_id(), .payload = payload});
}
