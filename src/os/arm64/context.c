#include "os/context.h"

#include "os/arm64/processor.h"

#include <ucontext.h>

enum { FRAME_REGISTER = 29, LINK_REGISTER = 30 };

#define AUTIASP 0xD50323BFu
#define AUTIA1716 0xD503219Fu

Interruption context_read(const void *context)
{
    const mcontext_t *machine = &((const ucontext_t *)context)->uc_mcontext;
    return (Interruption){(const uint8_t *)machine->pc, machine->sp, machine->regs[FRAME_REGISTER],
                          without_signature((const uint8_t *)machine->regs[LINK_REGISTER])};
}

void context_continue_at(void *context, uintptr_t pc)
{
    ((ucontext_t *)context)->uc_mcontext.pc = pc;
}

/* Newer processors trap at the instruction that checks the signature. Older ones spoil the address, so that the
 * return to it faults. */
bool context_is_refused_return(const void *context, const siginfo_t *info)
{
    const mcontext_t *machine = &((const ucontext_t *)context)->uc_mcontext;
    const uint8_t *pc = (const uint8_t *)machine->pc;
    if (info->si_signo == SIGILL && info->si_code > 0)
        return *(const uint32_t *)pc == AUTIASP || *(const uint32_t *)pc == AUTIA1716;
    return machine->pc == machine->regs[LINK_REGISTER] && without_signature(pc) != pc;
}
