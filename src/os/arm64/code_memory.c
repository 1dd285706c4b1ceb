#include "os/code_memory.h"

#include <linux/membarrier.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

int code_memory_guard_protection(void)
{
    return getauxval(AT_HWCAP2) & HWCAP2_BTI ? PROT_BTI : 0;
}

static void call_membarrier(int command)
{
    if (syscall(SYS_membarrier, command, 0, 0) != 0)
        fatal("on arm64, generated code needs the membarrier system call of Linux 4.16 or later");
}

/* Registering takes milliseconds once the process has a second thread. */
void code_memory_prepare(void)
{
    call_membarrier(MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED_SYNC_CORE);
}

/* Cleaning the data cache and invalidating the instruction cache reaches every core, and either view will do, since
 * data caches go by physical address. But a core may already have fetched the old bytes into its pipeline, and only
 * an `isb` or an exception of its own discards those. The kernel interrupts each core that runs us, which is also a
 * full fence there. */
void code_memory_synchronize(Bytes code)
{
    __builtin___clear_cache((char *)code.data, (char *)code.data + code.size);
    call_membarrier(MEMBARRIER_CMD_PRIVATE_EXPEDITED_SYNC_CORE);
}
