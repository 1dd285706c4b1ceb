/* vm/arm64/frame_state.h: what an interrupted instruction says about its frame. */
#pragma once

#include "abi/code.h"
#include "jit/arm64/insns.h"

static inline bool pops_arguments(uint32_t word)
{
    uint32_t fixed = arm64_insn_bits[A64_ADD_IMMEDIATE] | field_width(8) | field_registers(SP, SP, X0);
    return (word & 0xFF8003FF) == fixed;
}

/* Negative where the frame pointer is the method's own. Before the prolog has set it and after the epilog has restored
 * it, it is the caller's, and the return address is in the link register. */
static inline int frameless_return_offset(const Code *code, const uint8_t *pc)
{
    if (pc < code->start + code->prolog_size)
        return 0;
    const uint32_t *word = (const uint32_t *)pc;
    while (*word == arm64_insn_bits[A64_AUTIASP] || pops_arguments(*word))
        word++;
    /* Only a tail call jumps through x16. */
    bool leaves =
        *word == arm64_insn_bits[A64_RET] || *word == (arm64_insn_bits[A64_BR] | field_registers(X0, X16, X0));
    return leaves ? 0 : -1;
}
