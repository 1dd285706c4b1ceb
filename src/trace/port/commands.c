#include "trace/port/commands.h"

#include "os/clock.h"
#include "os/files.h"
#include "trace/events/stream.h"
#include "types/binder.h"

#include <pthread.h>
#include <string.h>
#include <sys/random.h>
#include <unistd.h>

/* Each later version of a command adds to the one before. */
enum {
    STOP_TRACING = 0x0201,
    COLLECT_TRACING = 0x0202,
    COLLECT_WITH_RUNDOWN_CHOICE = 0x0203,
    COLLECT_WITH_STACK_CHOICE = 0x0204,
    COLLECT_WITH_RUNDOWN_KEYWORDS = 0x0205,
    COLLECT_WITH_FILTERS = 0x0206,
    PROCESS_INFO = 0x0400,
    RESUME_RUNTIME = 0x0401,
    PROCESS_ENVIRONMENT = 0x0402,
    PROCESS_INFO_WITH_VERSION = 0x0404,
    PROCESS_INFO_WITH_PLATFORM = 0x0408,
};

enum { FORMAT_NETTRACE = 1, SESSION_STREAMING = 0, PROCESS_INFO_LAYOUT = 1 };

static uint8_t cookie[GUID_SIZE];
static _Atomic uint32_t is_resumed;

static Subscription read_subscription(Request *request)
{
    Subscription subscription = {0};
    subscription.keywords = request_read_number(request, 8);
    subscription.level = (uint32_t)request_read_number(request, 4);
    subscription.provider = request_read_string(request);
    subscription.arguments = request_read_string(request);
    request->is_malformed |= !*subscription.provider;
    if (request->command >= COLLECT_WITH_FILTERS) {
        subscription.wants_only_listed = request_read_number(request, 1);
        for (uint64_t count = request_read_number(request, 4); count > 0 && !request->is_malformed; count--)
            VECTOR_PUSH(request->arena, &subscription.listed_ids, (uint32_t)request_read_number(request, 4));
    }
    return subscription;
}

bool commands_starts_tracing(const Request *request)
{
    return request->command >= COLLECT_TRACING && request->command <= COLLECT_WITH_FILTERS;
}

uint32_t commands_read_settings(Request *request, SessionSettings *settings)
{
    *settings = (SessionSettings){.sample_rate = SAMPLER_DEFAULT_RATE};
    unsigned version = request->command;
    if (version >= COLLECT_WITH_FILTERS && request_read_number(request, 4) != SESSION_STREAMING)
        return REFUSAL_NOT_SUPPORTED;
    settings->buffer_megabytes = (uint32_t)request_read_number(request, 4);
    uint64_t format = request_read_number(request, 4);
    settings->wants_rundown = version < COLLECT_WITH_RUNDOWN_CHOICE ||
                              request_read_number(request, version < COLLECT_WITH_RUNDOWN_KEYWORDS ? 1 : 8);
    settings->wants_stacks = version < COLLECT_WITH_STACK_CHOICE || request_read_number(request, 1);
    for (uint64_t count = request_read_number(request, 4); count > 0 && !request->is_malformed; count--)
        VECTOR_PUSH(request->arena, &settings->subscriptions, read_subscription(request));
    if (request->is_malformed || settings->buffer_megabytes == 0 || settings->subscriptions.count == 0)
        return REFUSAL_BAD_ENCODING;
    return format == FORMAT_NETTRACE ? 0 : REFUSAL_NOT_SUPPORTED;
}

static void collect_tracing(Request *request)
{
    SessionSettings settings;
    uint32_t refusal = commands_read_settings(request, &settings);
    Error err;
    error_clear(&err);
    Session *session = refusal ? NULL : session_open(&settings, &err);
    if (session && session_start(session, &err)) {
        if (!stream_start(session, request->connection, NULL, request_encode_answer(request, session->id), &err))
            print_unlocked("claret: cannot send a trace: %s\n", err.message);
        request->connection = -1;
        return;
    }
    if (session)
        session_close(session);
    request_refuse(request, refusal ? refusal : REFUSAL_FAILED);
}

static void stop_tracing(Request *request)
{
    uint64_t session_id = request_read_number(request, 8);
    if (request->is_malformed) {
        request_refuse(request, REFUSAL_BAD_ENCODING);
        return;
    }
    stream_stop(session_id); /* one that has already ended is as stopped as the client wishes */
    request_answer_number(request, session_id, 8);
}

static void make_cookie(void)
{
    uint64_t now = clock_nanoseconds();
    if (getrandom(cookie, sizeof cookie, GRND_NONBLOCK) != sizeof cookie)
        memcpy(cookie, &now, sizeof now);
}

const uint8_t *commands_cookie(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, make_cookie);
    return cookie;
}

/* The NUL-ended entries of a file in /proc. Unlike the C library's copies, no other thread can be changing them. */
static Strings read_entries(Arena *arena, const char *path)
{
    Strings entries = {0};
    Bytes contents;
    Error ignored;
    if (!file_read(arena, path, &contents, &ignored))
        return entries;
    const char *text = (const char *)contents.data;
    for (size_t offset = 0; offset < contents.size; offset += strlen(text + offset) + 1)
        VECTOR_PUSH(arena, &entries, text + offset);
    return entries;
}

static const char *command_line(Arena *arena)
{
    Strings words = read_entries(arena, "/proc/self/cmdline");
    Text line = {.arena = arena};
    VECTOR_EACH(word, &words)
        text_format(&line, "%s%s", word == words.items ? "" : " ", *word);
    return text_string(&line);
}

static void describe_process(Request *request)
{
    Wire answer = {.arena = request->arena};
    if (request->command >= PROCESS_INFO_WITH_PLATFORM)
        wire_add_number(&answer, PROCESS_INFO_LAYOUT, 4);
    wire_add_number(&answer, (uint64_t)getpid(), 8);
    wire_add_bytes(&answer, commands_cookie(), GUID_SIZE);
    wire_add_counted_string(&answer, command_line(request->arena));
    wire_add_counted_string(&answer, "Linux");
    wire_add_counted_string(&answer, TARGET_NAME);
    if (request->command >= PROCESS_INFO_WITH_VERSION) {
        const Assembly *entry = binder_entry_assembly();
        const AssemblyName *corelib = &binder_corelib()->name;
        wire_add_counted_string(&answer, entry ? entry->name.name : "");
        wire_add_counted_string(&answer, arena_format(request->arena, "%u.%u.%u", corelib->version[0],
                                                      corelib->version[1], corelib->version[2]));
    }
    if (request->command >= PROCESS_INFO_WITH_PLATFORM)
        wire_add_counted_string(&answer, "linux-" TARGET_NAME);
    request_answer(request, &answer);
}

/* The variables follow the answer, which could not hold them all. */
static void describe_environment(Request *request)
{
    Strings variables = read_entries(request->arena, "/proc/self/environ");
    Wire block = {.arena = request->arena};
    wire_add_number(&block, variables.count, 4);
    VECTOR_EACH(variable, &variables)
        wire_add_counted_string(&block, *variable);
    request_answer_number(request, block.length, sizeof(uint32_t) + sizeof(uint16_t)); /* the last two are spare */
    MAYBE_UNUSED bool was_heard = wire_send(request->connection, wire_contents(&block));
}

static void resume_runtime(Request *request)
{
    request_answer_number(request, 0, 4);
    is_resumed = true;
    futex_wake(&is_resumed, 1);
}

void commands_wait_for_resume(void)
{
    while (!is_resumed)
        futex_wait(&is_resumed, false, NO_DEADLINE);
}

void commands_dispatch(Request *request)
{
    static const struct {
        uint16_t command;
        void (*serve)(Request *request);
    } commands[] = {
        {STOP_TRACING, stop_tracing},
        {PROCESS_INFO, describe_process},
        {PROCESS_INFO_WITH_VERSION, describe_process},
        {PROCESS_INFO_WITH_PLATFORM, describe_process},
        {PROCESS_ENVIRONMENT, describe_environment},
        {RESUME_RUNTIME, resume_runtime},
    };
    if (commands_starts_tracing(request)) {
        collect_tracing(request);
        return;
    }
    for (size_t index = 0; index < COUNT_OF(commands); index++) {
        if (commands[index].command == request->command) {
            commands[index].serve(request);
            return;
        }
    }
    request_refuse(request, REFUSAL_UNKNOWN_COMMAND);
}

void commands_serve(int connection)
{
    Arena arena = arena_open();
    Request request = {.arena = &arena, .connection = connection};
    if (request_receive(&request))
        commands_dispatch(&request);
    if (request.connection >= 0)
        close(request.connection);
    arena_close(&arena);
}
