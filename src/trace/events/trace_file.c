#include "trace/events/trace_file.h"

#include "base/options.h"
#include "trace/events/builtin_events.h"
#include "trace/events/stream.h"
#include "vm/thread.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { DEFAULT_BUFFER_MEGABYTES = 256 };

#define USUAL_KEYWORDS \
    (KEYWORD_GC | KEYWORD_LOADER | KEYWORD_JIT | KEYWORD_CONTENTION | KEYWORD_EXCEPTION | KEYWORD_THREADING)

static Subscription usual_subscriptions[] = {
    {.provider = RUNTIME_PROVIDER_NAME, .keywords = USUAL_KEYWORDS, .level = LEVEL_INFORMATIONAL},
    {.provider = SAMPLE_PROVIDER_NAME},
};

static SessionSettings usual_settings(uint32_t sample_rate)
{
    return (SessionSettings){
        .subscriptions = {.items = usual_subscriptions, .count = COUNT_OF(usual_subscriptions)},
        .buffer_megabytes = DEFAULT_BUFFER_MEGABYTES,
        .sample_rate = sample_rate,
        .wants_stacks = true,
        .wants_rundown = true,
    };
}

static bool start_stream(const char *path, const SessionSettings *settings, Error *err)
{
    int descriptor = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
    if (descriptor < 0)
        return error_set(err, ERR_ARGUMENT, "cannot write the trace %s: %s", path, strerror(errno));
    Session *session = session_open(settings, err);
    if (session && session_start(session, err))
        return stream_start(session, descriptor, path, (Bytes){0}, err);
    if (session)
        session_close(session);
    close(descriptor);
    return false;
}

static ThreadMode switch_mode_if_attached(ThreadMode mode)
{
    return thread_self() ? thread_switch_mode(thread_self(), mode) : mode;
}

static bool start(const char *path, const SessionSettings *settings, Error *err)
{
    ThreadMode former = switch_mode_if_attached(MODE_NATIVE);
    bool has_started = start_stream(path, settings, err);
    switch_mode_if_attached(former);
    return has_started;
}

bool trace_file_start(const char *path, uint32_t sample_rate, Error *err)
{
    SessionSettings settings = usual_settings(sample_rate);
    return start(path, &settings, err);
}

void trace_file_stop(void)
{
    ThreadMode former = switch_mode_if_attached(MODE_NATIVE);
    streams_end_all();
    switch_mode_if_attached(former);
}

/* Leaves `number` as it is if there is no text. */
static bool parse_number(const char *setting, const char *text, int base, uint64_t *number, Error *err)
{
    if (!text || !*text)
        return true;
    char *end;
    *number = strtoull(text, &end, base);
    return (!*end && *text != '-') || error_set(err, ERR_ARGUMENT, "DOTNET_%s has '%s' where a %s number belongs",
                                                setting, text, base == 16 ? "hexadecimal" : "decimal");
}

static bool read_number(const char *setting, uint64_t *number, Error *err)
{
    return parse_number(setting, options_stock_setting(setting), 16, number, err);
}

/* Entries of the form provider:keywords:level:arguments, between commas. All but the provider may be left out. */
static bool parse_subscriptions(Arena *arena, const char *text, Subscriptions *subscriptions, Error *err)
{
    *subscriptions = (Subscriptions){0};
    char *rest = arena_string(arena, text);
    for (char *entry; (entry = strsep(&rest, ","));) {
        Subscription subscription = {.provider = strsep(&entry, ":"), .keywords = UINT64_MAX};
        uint64_t level = LEVEL_VERBOSE;
        if (!*subscription.provider)
            return error_set(err, ERR_ARGUMENT, "DOTNET_EventPipeConfig has an entry that names no provider");
        if (!parse_number("EventPipeConfig", strsep(&entry, ":"), 16, &subscription.keywords, err) ||
            !parse_number("EventPipeConfig", strsep(&entry, ":"), 10, &level, err))
            return false;
        subscription.level = (uint32_t)MIN(level, LEVEL_VERBOSE);
        subscription.arguments = entry;
        VECTOR_PUSH(arena, subscriptions, subscription);
    }
    return true;
}

static bool read_settings(Arena *arena, SessionSettings *settings, Error *err)
{
    uint64_t megabytes = 0;
    uint64_t wants_stacks = true;
    uint64_t wants_rundown = true;
    if (!read_number("EventPipeCircularMB", &megabytes, err) ||
        !read_number("EventPipeEnableStackwalk", &wants_stacks, err) ||
        !read_number("EventPipeRundown", &wants_rundown, err))
        return false;
    if (megabytes)
        settings->buffer_megabytes = (uint32_t)MIN(megabytes, UINT32_MAX);
    settings->wants_stacks = wants_stacks;
    settings->wants_rundown = wants_rundown;
    const char *providers = options_stock_setting("EventPipeConfig");
    return !providers || parse_subscriptions(arena, providers, &settings->subscriptions, err);
}

static const char *choose_path(Arena *arena)
{
    static const char placeholder[] = "{pid}";
    const char *rest = options_stock_setting("EventPipeOutputPath");
    if (!rest)
        return "trace.nettrace";
    Text path = {.arena = arena};
    for (const char *found; (found = strstr(rest, placeholder)); rest = found + strlen(placeholder))
        text_format(&path, "%.*s%d", (int)(found - rest), rest, (int)getpid());
    text_add(&path, rest);
    return text_string(&path);
}

bool trace_file_start_from_environment(Error *err)
{
    uint64_t is_enabled = false;
    if (!read_number("EnableEventPipe", &is_enabled, err))
        return false;
    if (!is_enabled)
        return true;
    Arena scratch = arena_open();
    SessionSettings settings = usual_settings(SAMPLER_DEFAULT_RATE);
    bool has_started = read_settings(&scratch, &settings, err) && start(choose_path(&scratch), &settings, err);
    arena_close(&scratch);
    return has_started;
}
