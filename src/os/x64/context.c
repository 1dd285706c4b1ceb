#include "os/context.h"

#include <ucontext.h>

enum { CONTROL_PROTECTION_CODE = 10 }; /* SEGV_CPERR, which older headers lack */

Interruption context_read(const void *context)
{
    const greg_t *registers = ((const ucontext_t *)context)->uc_mcontext.gregs;
    return (Interruption){(const uint8_t *)registers[REG_RIP], (uintptr_t)registers[REG_RSP],
                          (uintptr_t)registers[REG_RBP], NULL};
}

void context_continue_at(void *context, uintptr_t pc)
{
    ((ucontext_t *)context)->uc_mcontext.gregs[REG_RIP] = (greg_t)pc;
}

bool context_is_refused_return(MAYBE_UNUSED const void *context, const siginfo_t *info)
{
    return info->si_signo == SIGSEGV && info->si_code == CONTROL_PROTECTION_CODE;
}
