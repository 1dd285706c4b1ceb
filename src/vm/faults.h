/* vm/faults.h: hardware faults and stack overflow.
 * Guarantees: in generated code, an access near null throws NullReferenceException, one that is refused for its
 * alignment DataMisalignedException, and a division fault DivideByZeroException, after the signal handler has returned.
 * Overflowing a stack, or any other fault that nobody handles, prints the managed stack and ends the process. */
#pragma once

#include "vm/thread.h"

/* Null, or told of each access fault before it is handled, in the signal handler. The thread's stack can be walked. */
extern void (*faults_observer)(const void *address, bool is_managed);

/* Installs the signal handlers. Needs nothing else to have started. */
void faults_start(void);

_Noreturn void faults_report_stack_overflow(const Thread *self);

/* Prints the calling thread's managed frames on stderr, folding repeats. Runs no managed code. */
void faults_print_stack(const Thread *self);
/* The same for the frames that these addresses, all in generated code, return to. */
void faults_print_callers(const uint8_t *const *return_addresses, size_t count);
