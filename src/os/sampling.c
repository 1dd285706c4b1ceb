#include "os/sampling.h"

#include "os/clock.h"
#include "os/sync.h"
#include "os/thread.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <time.h>
#include <unistd.h>

static InterruptHandler interrupt_handler;

static void on_interrupt(MAYBE_UNUSED int number, MAYBE_UNUSED siginfo_t *info, void *context)
{
    int saved_errno = errno;
    interrupt_handler(context_read(context));
    errno = saved_errno;
}

void os_interrupts_start(InterruptHandler handler)
{
    interrupt_handler = handler;
    struct sigaction action = {.sa_sigaction = on_interrupt, .sa_flags = SA_SIGINFO | SA_ONSTACK | SA_RESTART};
    sigaction(SIGPROF, &action, NULL);
}

void os_interrupt_thread(uint64_t thread_id)
{
    tgkill(getpid(), (pid_t)thread_id, SIGPROF);
}

uint64_t os_thread_processor_time(uint64_t thread_id)
{
    /* How the kernel numbers the scheduler's clock of one thread. */
    enum { THREAD_SCHEDULER_CLOCK = 6 };
    struct timespec time = {0};
    clock_gettime((clockid_t)(~thread_id << 3 | THREAD_SCHEDULER_CLOCK), &time);
    return (uint64_t)time.tv_sec * NANOSECONDS_PER_SECOND + (uint64_t)time.tv_nsec;
}

bool os_thread_is_runnable(uint64_t thread_id)
{
    char text[128];
    (void)snprintf(text, sizeof text, "/proc/self/task/%d/stat", (int)thread_id);
    int file = open(text, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return true;
    ssize_t length = read(file, text, sizeof text);
    close(file);
    /* The state follows the thread's name, which is in parentheses and may hold some. */
    const char *name_end = length > 2 ? memrchr(text, ')', (size_t)length - 2) : NULL;
    return !name_end || name_end[2] == 'R';
}

void os_thread_want_exact_timers(void)
{
    prctl(PR_SET_TIMERSLACK, 1);
}

static _Atomic uint32_t termination_signal;
static void (*termination_action)(void);

static void on_termination(int number)
{
    termination_signal = (uint32_t)number;
    futex_wake(&termination_signal, 1);
}

static void *await_termination(MAYBE_UNUSED void *unused)
{
    while (!termination_signal)
        futex_wait(&termination_signal, 0, NO_DEADLINE);
    int number = (int)termination_signal;
    termination_action();
    sigaction(number, &(struct sigaction){.sa_handler = SIG_DFL}, NULL);
    (void)raise(number);
    return NULL;
}

void os_before_termination(void (*before)(void))
{
    static const int numbers[] = {SIGINT, SIGTERM, SIGHUP};
    termination_action = before;
    Error ignored;
    if (!os_thread_start(await_termination, NULL, 0, &ignored))
        return;
    for (size_t i = 0; i < COUNT_OF(numbers); i++) {
        struct sigaction current;
        if (sigaction(numbers[i], NULL, &current) == 0 && current.sa_handler == SIG_DFL)
            sigaction(numbers[i], &(struct sigaction){.sa_handler = on_termination, .sa_flags = SA_RESTART}, NULL);
    }
}
