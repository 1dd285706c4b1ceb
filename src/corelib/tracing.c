/* corelib/tracing.c: EventPipe for event sources, and the sessions through which an EventListener hears the runtime.
 * CoreLib itself carries events from managed sources to listeners. */
#include "corelib/bodies.h"
#include "corelib/entry_points.h"
#include "os/clock.h"
#include "trace/events/builtin_events.h"
#include "trace/events/default_sources.h"
#include "vm/il_builder.h"
#include "vm/thread.h"

#include <stdlib.h>
#include <string.h>

enum { ACTIVITY_GET = 1, ACTIVITY_SET = 2, ACTIVITY_EXCHANGE = 4, NANOSECONDS_PER_TICK = 100 };

#define TICKS_FROM_1601_TO_1970 116444736000000000u
/* Every event of an EventSource has these, which are for Windows' sessions and select nothing. */
#define SESSION_KEYWORDS 0xF00000000000u

/* The next four are laid out as CoreLib has them. */
typedef struct PayloadPart {
    const void *data;
    uint32_t size;
    uint32_t reserved;
} PayloadPart;

typedef struct ProviderRequest {
    const uint16_t *name;
    uint64_t keywords;
    uint32_t level;
    const uint16_t *arguments;
} ProviderRequest;

typedef struct SessionClock {
    uint64_t start_ticks;
    uint64_t start_time;
    uint64_t frequency;
} SessionClock;

typedef struct HeardEvent {
    const Provider *provider;
    uint32_t id;
    uint32_t thread_id;
    uint64_t time;
    uint8_t activity[GUID_SIZE];
    uint8_t related_activity[GUID_SIZE];
    const uint8_t *payload;
    uint32_t payload_size;
} HeardEvent;

/* Its address is what CoreLib takes for the session's id. */
typedef struct Listener {
    Session *session;
    Batch *batch;
    const Record *next;
} Listener;

static const char *to_utf8(Arena *arena, const uint16_t *text)
{
    return text ? utf16_to_utf8(arena, text, utf16_length(text)) : NULL;
}

static Provider *create_provider(const uint16_t *name, ProviderCallback callback, void *context)
{
    Arena scratch = arena_open();
    const char *utf8 = to_utf8(&scratch, name);
    thread_enter_native(thread_self());
    Provider *provider = provider_create(utf8, callback, context);
    thread_enter_managed(thread_self());
    arena_close(&scratch);
    return provider;
}

static void delete_provider(Provider *provider)
{
    thread_enter_native(thread_self());
    provider_delete(provider);
    thread_enter_managed(thread_self());
}

/* CoreLib asks only for the runtime's. */
static const Provider *find_provider(const uint16_t *name)
{
    Arena scratch = arena_open();
    bool is_runtime = strcmp(to_utf8(&scratch, name), RUNTIME_PROVIDER_NAME) == 0;
    arena_close(&scratch);
    builtin_events_define();
    return is_runtime ? builtin_events[EVENT_GC_START].provider : NULL;
}

static Event *define_event(Provider *provider, uint32_t id, uint64_t keywords, uint32_t version, uint32_t level,
                           const uint8_t *metadata, uint32_t metadata_size, Error *err)
{
    Event *event = malloc(sizeof *event + metadata_size);
    if (!event) {
        error_set_kind(err, ERR_OUT_OF_MEMORY);
        return NULL;
    }
    *event = (Event){.provider = provider,
                     .id = id,
                     .version = version,
                     .level = level,
                     .keywords = keywords & ~SESSION_KEYWORDS,
                     .has_stack = true};
    if (metadata)
        event->metadata = (Bytes){memcpy(event + 1, metadata, metadata_size), metadata_size};
    provider_add_event(event);
    return event;
}

static void write_event(const Event *event, const PayloadPart *parts, uint32_t count, const uint8_t *activity,
                        const uint8_t *related_activity)
{
    if (!event_is_wanted(event))
        return;
    Arena scratch = arena_open();
    Wire payload = {.arena = &scratch};
    for (uint32_t index = 0; index < count; index++)
        wire_add_bytes(&payload, parts[index].data, parts[index].size);
    event_write(event, wire_contents(&payload), activity, related_activity);
    arena_close(&scratch);
}

/* Returns 0 for success. */
static int32_t control_activity_id(uint32_t operation, uint8_t *id)
{
    if (operation != ACTIVITY_GET && operation != ACTIVITY_SET && operation != ACTIVITY_EXCHANGE)
        return 1;
    uint8_t *current = thread_self()->activity_id;
    uint8_t former[GUID_SIZE];
    memcpy(former, current, sizeof former);
    if (operation != ACTIVITY_GET)
        memcpy(current, id, sizeof former);
    if (operation != ACTIVITY_SET)
        memcpy(id, former, sizeof former);
    return 0;
}

static Listener *start_listener(const SessionSettings *settings, Error *err)
{
    Session *session = session_open(settings, err);
    if (!session)
        return NULL;
    if (!session_start(session, err)) {
        session_close(session);
        return NULL;
    }
    Listener *listener = ARENA_NEW(&session->arena, Listener);
    listener->session = session;
    return listener;
}

static Listener *open_listener(const uint16_t *path, MAYBE_UNUSED uint32_t format, uint32_t megabytes,
                               const ProviderRequest *requests, uint32_t count, Error *err)
{
    if (path) {
        error_set(err, ERR_NOT_SUPPORTED, "A program cannot trace itself to a file; set DOTNET_EnableEventPipe.");
        return NULL;
    }
    Arena scratch = arena_open();
    SessionSettings settings = {.buffer_megabytes = megabytes, .sample_rate = SAMPLER_DEFAULT_RATE};
    for (const ProviderRequest *request = requests; request < requests + count; request++) {
        Subscription subscription = {.keywords = request->keywords, .level = request->level};
        subscription.provider = to_utf8(&scratch, request->name);
        subscription.arguments = to_utf8(&scratch, request->arguments);
        VECTOR_PUSH(&scratch, &settings.subscriptions, subscription);
    }
    thread_enter_native(thread_self());
    Listener *listener = start_listener(&settings, err);
    thread_enter_managed(thread_self());
    arena_close(&scratch);
    return listener;
}

static void close_listener(Listener *listener)
{
    thread_enter_native(thread_self());
    free(listener->batch);
    session_stop(listener->session, true);
    session_close(listener->session);
    thread_enter_managed(thread_self());
}

static int32_t read_clock(const Listener *listener, SessionClock *clock)
{
    const Session *session = listener->session;
    *clock = (SessionClock){TICKS_FROM_1601_TO_1970 + session->start_unix_time / NANOSECONDS_PER_TICK,
                            session->start_time, NANOSECONDS_PER_SECOND};
    return true;
}

/* The payload lasts until the next call. */
static int32_t hear_next_event(Listener *listener, HeardEvent *heard)
{
    if (!listener->next) {
        free(listener->batch);
        listener->batch = queue_take(&listener->session->queue);
        if (!listener->batch)
            return false;
        listener->next = listener->batch->first;
    }
    const Occurrence *occurrence = &listener->next->occurrence;
    listener->next = listener->next->next;
    heard->provider = occurrence->event->provider;
    heard->id = occurrence->event->id;
    heard->thread_id = (uint32_t)occurrence->thread_id;
    heard->time = occurrence->time;
    memcpy(heard->activity, occurrence->activity, GUID_SIZE);
    memcpy(heard->related_activity, occurrence->related_activity, GUID_SIZE);
    heard->payload = occurrence->payload.data;
    heard->payload_size = (uint32_t)occurrence->payload.size;
    return true;
}

static int32_t signal_listener(Listener *listener)
{
    queue_signal(&listener->session->queue);
    return true;
}

static int32_t wait_for_events(Listener *listener, int32_t timeout)
{
    thread_enter_native(thread_self());
    bool is_in_time = queue_wait(&listener->session->queue, true, deadline_after(timeout));
    thread_enter_managed(thread_self());
    return is_in_time;
}

/* Binding is not traced, and there is no LTTng. This serves many signatures, since C may ignore arguments. */
static uintptr_t not_traced(void)
{
    return 0;
}

/* The method's own IL runs as a stub, once CoreLib's event sources exist. */
static Method *after_default_sources(Method *method, MAYBE_UNUSED Error *err)
{
    const Signature *signature = method->signature;
    IlBuilder il = il_open();
    il_call_c(&il, SOURCE_RUNTIME_CALL, (const void *)default_sources_make,
              il_signature(&il, type_primitive(ELEMENT_VOID), 0));
    il_load_arguments(&il, 0, signature->parameter_count + signature->has_this);
    il_method(&il, IL_CALL, stub_for_source(method->name, signature, method->owner, (MethodSource){.body = method}));
    il_op(&il, IL_RET);
    return il_finish_like(&il, method);
}

#include "corelib/tracing.def"
