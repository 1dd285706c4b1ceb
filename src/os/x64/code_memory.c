#include "os/code_memory.h"

/* Branch tracking is a setting of the whole process, which Linux does not offer. */
int code_memory_guard_protection(void)
{
    return 0;
}

void code_memory_prepare(void)
{
}

/* Instruction fetch sees stores, by physical address. */
void code_memory_synchronize(MAYBE_UNUSED Bytes code)
{
}
