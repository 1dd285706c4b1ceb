/* trace/events/session.h: one listener's choice of events, and the queue that they go to.
 * Threads: any. Writing is for either mode and never collects; the rest is for MODE_NATIVE or an unattached thread. */
#pragma once

#include "trace/events/queue.h"
#include "trace/sampler.h"

typedef struct SessionSettings {
    Subscriptions subscriptions;
    uint32_t buffer_megabytes;
    uint32_t sample_rate; /* which counts if the sample profiler's provider is among the subscriptions */
    bool wants_stacks;
    bool wants_rundown;
} SessionSettings;

typedef struct Session {
    SampleSink sink;
    _Atomic uint64_t id; /* 0 in a free slot; never used twice */
    Arena arena;
    SessionSettings settings;
    uint64_t start_time;      /* by clock_nanoseconds */
    uint64_t start_unix_time; /* the same moment, in nanoseconds since 1970 */
    bool is_sampling;
    EventQueue queue;
} Session;

/* A session is opened, started, stopped and closed, in that order; one that never started is only closed.
 * Opening copies the settings. */
Session *session_open(const SessionSettings *settings, Error *err);
MUST_USE bool session_start(Session *session, Error *err);
/* Event sources are not told when the process is ending, since their locks may never be released. */
void session_stop(Session *session, bool tells_sources);
void session_close(Session *session);

/* Sends an event of the calling thread to every session that wants it. A null activity stands for the thread's
 * current one, and a null related activity for none. */
void event_write(const Event *event, Bytes payload, const uint8_t *activity, const uint8_t *related_activity);
/* Sends one to this session, wanted or not, with no stack and whatever the room. */
void session_write_vital(Session *session, const Event *event, Bytes payload);
