#include "corelib/process.h"

#include "abi/observers.h"
#include "corelib/entry_points.h"
#include "os/limits.h"
#include "types/known.h"
#include "vm/call.h"
#include "vm/retention.h"
#include "vm/saved_code.h"
#include "vm/stats.h"

#include <stdlib.h>

#include "corelib/process_known.def"

static _Atomic int32_t exit_code;

void process_set_exit_code(int32_t code)
{
    exit_code = code;
}

int32_t process_exit_code(void)
{
    return exit_code;
}

void process_shut_down(Thread *self)
{
    static _Atomic(Thread *) exiting_thread;
    Thread *first = NULL;
    if (atomic_compare_exchange_strong(&exiting_thread, &first, self))
        vm_call_top(known_method(&METHOD_ON_PROCESS_EXIT), NULL, NULL);
    while (exiting_thread != self)
        thread_park(self, NO_DEADLINE, false);
    retention_report_remaining(self);
    stats_report();
    thread_enter_native(self);
    if (observers.process_end)
        observers.process_end();
    if (saved_code.finish)
        saved_code.finish();
}

void process_exit(Thread *self)
{
    process_shut_down(self);
    exit(exit_code);
}

static void environment_exit(int32_t code)
{
    process_set_exit_code(code);
    process_exit(thread_self());
}

/* Linux has no table of Win32 messages. Given no text, CoreLib shows the number. */
static int32_t describe_win32_error(void)
{
    return 0;
}

#include "corelib/process.def"
