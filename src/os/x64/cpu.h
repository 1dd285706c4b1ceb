/* os/x64/cpu.h: what os/cpu.h has only on x86-64. */
#pragma once

#include "base/common.h"

/* cpu_vector_register_size, for assembly code. It is 0 until the first question, and so long no wide register is in
 * use. */
extern _Atomic uint32_t cpu_decided_register_size;

/* Runs CPUID, and gives eax, ebx, ecx and edx. */
void cpu_identify(uint32_t leaf, uint32_t subleaf, uint32_t words[4]);
