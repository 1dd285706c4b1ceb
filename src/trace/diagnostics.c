#include "trace/diagnostics.h"

#include "abi/observers.h"
#include "os/signals.h"
#include "trace/events/stream.h"
#include "trace/events/trace_file.h"
#include "trace/port/port.h"

#include <stdlib.h>

static void (*earlier_observer)(void);

static void end_diagnostics(void)
{
    if (earlier_observer)
        earlier_observer();
    port_remove();
    trace_file_stop();
}

bool diagnostics_start(Thread *self, Error *err)
{
    earlier_observer = observers.process_end;
    observers.process_end = end_diagnostics;
    (void)atexit(port_remove); /* native code may end the process */
    signals_before_abort(port_remove);
    streams_note_runtime_started();
    ThreadMode former = thread_switch_mode(self, MODE_NATIVE);
    bool has_started = trace_file_start_from_environment(err) && port_start(err);
    thread_switch_mode(self, former);
    return has_started;
}
