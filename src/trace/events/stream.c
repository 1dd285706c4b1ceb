#include "trace/events/stream.h"

#include "os/thread.h"
#include "trace/events/heap_dump.h"
#include "trace/events/nettrace.h"
#include "trace/events/rundown.h"

#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { FLUSH_MILLISECONDS = 100, PATIENCE_MILLISECONDS = 5000 };

typedef struct Stream {
    Session *session;
    uint64_t session_id;
    int descriptor;
    const char *path;
    Wire preamble;
    _Atomic bool is_stopping;
    struct Stream *next;
} Stream;

static Mutex lock;
static Condition stream_ended;
static Stream *streams;
static _Atomic bool has_runtime;
static _Atomic bool process_is_ending;

static bool has_hung_up(int descriptor)
{
    struct pollfd watched = {.fd = descriptor};
    return poll(&watched, 1, 0) > 0;
}

/* Leaves the events that come meanwhile, since they might never cease. */
static void drain(NettraceWriter *writer, EventQueue *queue)
{
    uint32_t goal = queue_sequence(queue);
    bool is_done = false;
    for (Batch *batch; !is_done && (batch = queue_take(queue));) {
        nettrace_add(writer, batch);
        is_done = (int32_t)(batch->last->sequence - goal) >= 0;
        free(batch);
    }
}

static void write_trace(Stream *stream)
{
    Session *session = stream->session;
    NettraceWriter writer;
    MAYBE_UNUSED bool is_sent =
        wire_send(stream->descriptor, wire_contents(&stream->preamble)); /* or the next fails too */
    nettrace_begin(&writer, stream->descriptor, session);
    if (has_runtime)
        heap_dump_serve(session);
    while (!stream->is_stopping && !writer.failure && !has_hung_up(stream->descriptor)) {
        queue_wait(&session->queue, false, deadline_after(FLUSH_MILLISECONDS));
        drain(&writer, &session->queue);
    }
    session_stop(session, !process_is_ending);
    if (has_runtime && stream->is_stopping && session->settings.wants_rundown)
        rundown_write(session);
    uint32_t last_sequence = queue_seal(&session->queue);
    drain(&writer, &session->queue);
    nettrace_end(&writer, last_sequence);
    if (writer.failure && stream->path)
        print_unlocked("claret: the trace %s is incomplete: %s\n", stream->path, strerror(writer.failure));
}

static void end_stream(Stream *stream)
{
    close(stream->descriptor);
    mutex_lock(&lock);
    Stream **link = &streams;
    while (*link != stream)
        link = &(*link)->next;
    *link = stream->next;
    session_close(stream->session);
    condition_broadcast(&stream_ended);
    mutex_unlock(&lock);
}

static void *run_stream(void *stream)
{
    os_thread_set_name("claret trace");
    write_trace(stream);
    end_stream(stream);
    return NULL;
}

bool stream_start(Session *session, int descriptor, const char *path, Bytes preamble, Error *err)
{
    Stream *stream = ARENA_NEW(&session->arena, Stream);
    stream->session = session;
    stream->session_id = session->id;
    stream->descriptor = descriptor;
    stream->path = path ? arena_string(&session->arena, path) : NULL;
    stream->preamble.arena = &session->arena;
    wire_add_bytes(&stream->preamble, preamble.data, preamble.size);
    mutex_lock(&lock);
    stream->next = streams;
    streams = stream;
    mutex_unlock(&lock);
    if (os_thread_start(run_stream, stream, 0, err))
        return true;
    session_stop(session, true);
    end_stream(stream);
    return false;
}

static Stream *find(uint64_t session_id)
{
    Stream *stream = streams;
    while (stream && stream->session_id != session_id)
        stream = stream->next;
    return stream;
}

static void ask_to_stop(Stream *stream)
{
    stream->is_stopping = true;
    queue_signal(&stream->session->queue);
}

bool stream_stop(uint64_t session_id)
{
    mutex_lock(&lock);
    Stream *stream = find(session_id);
    if (stream)
        ask_to_stop(stream);
    while (find(session_id))
        condition_wait(&stream_ended, &lock);
    mutex_unlock(&lock);
    return stream != NULL;
}

void streams_note_runtime_started(void)
{
    has_runtime = true;
}

static bool is_writing_file(void)
{
    const Stream *stream = streams;
    while (stream && !stream->path)
        stream = stream->next;
    return stream != NULL;
}

void streams_end_all(void)
{
    process_is_ending = true;
    mutex_lock(&lock);
    for (Stream *stream = streams; stream; stream = stream->next)
        ask_to_stop(stream);
    while (is_writing_file())
        condition_wait(&stream_ended, &lock);
    Deadline deadline = deadline_after(PATIENCE_MILLISECONDS);
    while (streams && !deadline_passed(deadline))
        condition_wait_until(&stream_ended, &lock, deadline);
    mutex_unlock(&lock);
}
