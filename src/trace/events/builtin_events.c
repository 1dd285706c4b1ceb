#include "trace/events/builtin_events.h"

#include <pthread.h>

typedef enum BuiltinProvider { PROVIDER_RUNTIME, PROVIDER_RUNDOWN, PROVIDER_SAMPLE, PROVIDER_COUNT } BuiltinProvider;

Event builtin_events[BUILTIN_EVENT_COUNT] = {
#define EVENT(name, provider, number, edition, severity, mask, stack, layout) \
    {.id = (number), .version = (edition), .level = LEVEL_##severity, .keywords = (mask), .has_stack = (stack)},
#include "trace/events/builtin_events.def"
#undef EVENT
};

static const struct {
    BuiltinProvider provider;
    char layout[20];
} rows[BUILTIN_EVENT_COUNT] = {
#define EVENT(name, provider, number, edition, severity, mask, stack, layout) {PROVIDER_##provider, layout},
#include "trace/events/builtin_events.def"
#undef EVENT
};

static void define_all(void)
{
    Provider *providers[PROVIDER_COUNT] = {
        [PROVIDER_RUNTIME] = provider_create(RUNTIME_PROVIDER_NAME, NULL, NULL),
        [PROVIDER_RUNDOWN] = provider_create(RUNDOWN_PROVIDER_NAME, NULL, NULL),
        [PROVIDER_SAMPLE] = provider_create(SAMPLE_PROVIDER_NAME, NULL, NULL),
    };
    for (int index = 0; index < BUILTIN_EVENT_COUNT; index++) {
        builtin_events[index].provider = providers[rows[index].provider];
        if (!builtin_events[index].provider)
            fatal("out of memory while starting to trace");
        provider_add_event(&builtin_events[index]);
    }
}

void builtin_events_define(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, define_all);
}

static void encode_field(Wire *payload, char kind, uint64_t value)
{
    static const uint8_t no_guid[GUID_SIZE];
    if (kind == 's')
        wire_add_string(payload, value ? (const char *)value : "");
    else if (kind == 'g')
        wire_add_bytes(payload, value ? (const uint8_t *)value : no_guid, GUID_SIZE);
    else
        wire_add_number(payload, value, (size_t)(kind - '0'));
}

void builtin_encode(Wire *payload, BuiltinEvent event, Fields fields)
{
    size_t used = 0;
    for (const char *kind = rows[event].layout; *kind; kind++) {
        if (*kind == 'i') {
            wire_add_number(payload, 0, sizeof(uint16_t));
        } else {
            ASSERT(used < fields.count);
            encode_field(payload, *kind, fields.values[used++]);
        }
    }
    ASSERT(used == fields.count);
}

void builtin_write_to(Session *session, BuiltinEvent event, Fields fields)
{
    if (!session && !builtin_is_wanted(event))
        return;
    Arena scratch = arena_open();
    Wire payload = {.arena = &scratch};
    builtin_encode(&payload, event, fields);
    if (session)
        session_write_vital(session, &builtin_events[event], wire_contents(&payload));
    else
        event_write(&builtin_events[event], wire_contents(&payload), NULL, NULL);
    arena_close(&scratch);
}

void builtin_write(BuiltinEvent event, Fields fields)
{
    builtin_write_to(NULL, event, fields);
}
