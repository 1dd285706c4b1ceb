/* os/signals.h: hardware faults, as calls to one handler.
 * Guarantees: the handler runs on the thread's fault stack if it has one, and errno survives it. A fault that it
 * declines goes to whoever handled the signal before us, or else ends the process by that signal. */
#pragma once

#include "base/common.h"

typedef enum FaultKind {
    FAULT_MEMORY,
    FAULT_ALIGNMENT,
    FAULT_ARITHMETIC,
    FAULT_INSTRUCTION,
    FAULT_CONTROL_FLOW, /* a return address is not the one on the processor's shadow stack, or is wrongly signed */
} FaultKind;

typedef struct Fault {
    FaultKind kind;
    bool has_address; /* false if the processor does not say, as for an address outside the address space */
    uintptr_t address;
    uintptr_t pc; /* the thread continues here if the handler returns true */
    uintptr_t stack_pointer;
    uintptr_t frame_pointer;
} Fault;

typedef struct FaultHandlers {
    bool (*handle)(Fault *fault);
    void (*report_crash)(const Fault *fault); /* nobody wants the fault, and the process is about to end */
    void (*report_abort)(void); /* this thread has called abort(), other than through signals_abort or fatal */
} FaultHandlers;

/* `handlers` must outlive the process's threads. Also makes writes to a closed pipe fail instead of killing us. */
void signals_start(const FaultHandlers *handlers);

/* Gives this thread a stack for handling faults. Returns what to close, or null if it has one or memory ran out. */
void *signals_open_fault_stack(void);
void signals_close_fault_stack(void *stack);

/* Ends the process by SIGABRT, whatever handler is installed. */
_Noreturn void signals_abort(void);
/* Has signals_abort call this first, maybe in a signal handler. There is one such function for the process. */
void signals_before_abort(void (*cleanup)(void));
