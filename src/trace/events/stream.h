/* trace/events/stream.h: sessions whose events a thread of their own writes to a file or socket.
 * Guarantees: a stream ends by itself when its reader goes away, and a reader that stalls holds up no other thread.
 * Threads: any, in MODE_NATIVE or not attached. */
#pragma once

#include "trace/events/session.h"

/* Takes over a started session and the descriptor, even if it fails. `path` is for messages; null for a socket.
 * `preamble` goes out before the trace, and only once stream_stop can find the stream. */
MUST_USE bool stream_start(Session *session, int descriptor, const char *path, Bytes preamble, Error *err);
/* Returns once the trace is complete. False if no stream has that session id. */
bool stream_stop(uint64_t session_id);

/* Until this is called there is no runtime to describe, and streams end without a rundown. */
void streams_note_runtime_started(void);
/* Completes every stream, for the end of the process. It gives up on a socket that takes too long. */
void streams_end_all(void);
