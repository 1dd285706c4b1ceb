/* Arm's guarded control stack is not used. Return addresses are signed instead: see jit/arm64/guards.h. */
#include "os/return_stack.h"

#include "os/cpu.h"

const uint8_t *const *return_stack_top(void)
{
    return NULL;
}

bool return_stack_is_signed(void)
{
    return cpu_has(CPU_SIGNING);
}

bool return_stack_is_offered(Error *err)
{
    return error_set(err, ERR_NOT_SUPPORTED, "claret does not use the guarded control stack of arm64");
}

bool return_stack_suits_libraries(MAYBE_UNUSED const Strings *folders)
{
    return false;
}

void return_stack_restart(MAYBE_UNUSED Error *err)
{
    UNREACHABLE();
}

bool return_stack_finish_restart(void)
{
    return false;
}
