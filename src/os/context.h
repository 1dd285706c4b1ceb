/* os/context.h: the registers of a thread that a signal has interrupted. `context` is a handler's third argument. */
#pragma once

#include "base/common.h"

#include <signal.h>

typedef struct Interruption {
    const uint8_t *pc;
    uintptr_t stack_pointer;
    uintptr_t frame_pointer;
    const uint8_t *link; /* the link register, without its signature; null where there is none */
} Interruption;

Interruption context_read(const void *context);
void context_continue_at(void *context, uintptr_t pc);

/* Whether the signal says that the processor refused a return address. */
bool context_is_refused_return(const void *context, const siginfo_t *info);
