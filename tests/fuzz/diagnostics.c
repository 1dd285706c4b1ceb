/* diagnostics.c: a request to the diagnostics port, read from a file in memory. A tracing session that it describes
 * is opened and started, but streams nothing. */
#include "fuzz.h"

#include "trace/port/commands.h"

#include <sys/mman.h>
#include <unistd.h>

static int file;

static void start(void)
{
    fuzz_start_runtime(false);
    thread_enter_native(thread_self());
    file = memfd_create("request", MFD_CLOEXEC);
    ASSERT(file >= 0);
}

static void try_session(const SessionSettings *settings)
{
    Error err;
    error_clear(&err);
    Session *session = session_open(settings, &err);
    ASSERT(session);
    if (session_start(session, &err))
        session_stop(session, true);
    session_close(session);
}

static void run(Bytes input)
{
    ASSERT(ftruncate(file, 0) == 0 && pwrite(file, input.data, input.size, 0) == (ssize_t)input.size);
    ASSERT(lseek(file, 0, SEEK_SET) == 0);
    Arena arena = arena_open();
    Request request = {.arena = &arena, .connection = file};
    SessionSettings settings;
    if (request_receive(&request)) {
        if (!commands_starts_tracing(&request))
            commands_dispatch(&request);
        else if (commands_read_settings(&request, &settings) == 0)
            try_session(&settings);
    }
    arena_close(&arena);
}

const FuzzTarget fuzz_diagnostics = {"diagnostics", start, run, NULL};
