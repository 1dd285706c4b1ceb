#include "os/signals.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

#include "os/context.h"
#include "os/memory.h"

enum { FAULT_STACK_SIZE = 256 << 10 };
#define FAULT_MAPPING_SIZE (FAULT_STACK_SIZE + MEMORY_PAGE_SIZE)

typedef struct FaultSignal {
    int number;
    FaultKind kind;
    struct sigaction previous;
} FaultSignal;

static FaultSignal fault_signals[] = {
    {.number = SIGSEGV, .kind = FAULT_MEMORY},      {.number = SIGBUS, .kind = FAULT_MEMORY},
    {.number = SIGFPE, .kind = FAULT_ARITHMETIC},   {.number = SIGILL, .kind = FAULT_INSTRUCTION},
    {.number = SIGTRAP, .kind = FAULT_INSTRUCTION},
};

static const FaultHandlers *fault_handlers;

static void set_disposition(int number, void (*disposition)(int))
{
    struct sigaction action = {.sa_handler = disposition};
    sigaction(number, &action, NULL);
}

static bool chain(const FaultSignal *signal, siginfo_t *info, void *context)
{
    const struct sigaction *previous = &signal->previous;
    if (previous->sa_handler == SIG_DFL || previous->sa_handler == SIG_IGN)
        return false;
    if (previous->sa_flags & SA_SIGINFO)
        previous->sa_sigaction(signal->number, info, context);
    else
        previous->sa_handler(signal->number);
    return true;
}

static FaultKind kind_of(const FaultSignal *signal, const siginfo_t *info, const void *context)
{
    if (context_is_refused_return(context, info))
        return FAULT_CONTROL_FLOW;
    return signal->number == SIGBUS && info->si_code == BUS_ADRALN ? FAULT_ALIGNMENT : signal->kind;
}

static void on_signal(int number, siginfo_t *info, void *context)
{
    int saved_errno = errno;
    const FaultSignal *signal = fault_signals;
    while (signal->number != number)
        signal++;
    Interruption at = context_read(context);
    bool is_from_hardware = info->si_code > 0;
    Fault fault = {
        .kind = kind_of(signal, info, context),
        .has_address = is_from_hardware && info->si_code != SI_KERNEL,
        .address = (uintptr_t)info->si_addr,
        .pc = (uintptr_t)at.pc,
        .stack_pointer = at.stack_pointer,
        .frame_pointer = at.frame_pointer,
    };
    if (is_from_hardware && fault_handlers->handle(&fault)) {
        context_continue_at(context, fault.pc);
    } else if (!chain(signal, info, context)) {
        set_disposition(number, SIG_DFL);
        if (is_from_hardware)
            fault_handlers->report_crash(&fault);
        (void)raise(number); /* delivered as this handler returns, so a core dump shows the faulting instruction */
    }
    errno = saved_errno;
}

/* A handler that was installed later may pass the signal on to this one, and then decides what becomes of it. */
static void on_abort(int number, siginfo_t *info, MAYBE_UNUSED void *context)
{
    struct sigaction current;
    if (sigaction(number, NULL, &current) != 0 || current.sa_sigaction != on_abort)
        return;
    set_disposition(number, SIG_DFL);
    if (info->si_code == SI_TKILL && info->si_pid == getpid())
        fault_handlers->report_abort();
    (void)raise(number);
}

static void watch_for_abort(void)
{
    struct sigaction action;
    if (sigaction(SIGABRT, NULL, &action) != 0 || action.sa_handler != SIG_DFL)
        return;
    action = (struct sigaction){.sa_sigaction = on_abort, .sa_flags = SA_SIGINFO | SA_ONSTACK};
    sigaction(SIGABRT, &action, NULL);
}

void signals_start(const FaultHandlers *handlers)
{
    fault_handlers = handlers;
    struct sigaction action = {.sa_sigaction = on_signal, .sa_flags = SA_SIGINFO | SA_ONSTACK | SA_RESTART};
    for (size_t i = 0; i < COUNT_OF(fault_signals); i++)
        sigaction(fault_signals[i].number, &action, &fault_signals[i].previous);
    struct sigaction for_pipes;
    if (sigaction(SIGPIPE, NULL, &for_pipes) == 0 && for_pipes.sa_handler == SIG_DFL) /* a host's handler stays */
        set_disposition(SIGPIPE, SIG_IGN);
    watch_for_abort();
}

void *signals_open_fault_stack(void)
{
    stack_t current;
    if (sigaltstack(NULL, &current) != 0 || !(current.ss_flags & SS_DISABLE))
        return NULL;
    uint8_t *mapping = memory_reserve(FAULT_MAPPING_SIZE, 0);
    if (!mapping)
        return NULL;
    stack_t stack = {.ss_sp = mapping + MEMORY_PAGE_SIZE, .ss_size = FAULT_STACK_SIZE};
    if (memory_protect(stack.ss_sp, stack.ss_size, MEMORY_READ_WRITE) && sigaltstack(&stack, NULL) == 0)
        return mapping;
    memory_unmap(mapping, FAULT_MAPPING_SIZE);
    return NULL;
}

void signals_close_fault_stack(void *stack)
{
    stack_t none = {.ss_flags = SS_DISABLE};
    if (stack && sigaltstack(&none, NULL) == 0)
        memory_unmap(stack, FAULT_MAPPING_SIZE);
}

static void (*abort_cleanup)(void);

void signals_before_abort(void (*cleanup)(void))
{
    abort_cleanup = cleanup;
}

void signals_abort(void)
{
    if (abort_cleanup)
        abort_cleanup();
    set_disposition(SIGABRT, SIG_DFL);
    abort();
}
