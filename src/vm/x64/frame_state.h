/* vm/x64/frame_state.h: what an interrupted instruction says about its frame. */
#pragma once

#include "abi/code.h"

/* Negative where the frame pointer is the method's own. Before the prolog has set it and after the epilog has restored
 * it, it is the caller's, and the result is how far above the stack pointer the return address lies. */
static inline int frameless_return_offset(const Code *code, const uint8_t *pc)
{
    enum { RETURN = 0xC3, RETURN_AND_POP = 0xC2, REX_B = 0x41, GROUP_5 = 0xFF, JUMP = 4, REGISTER_OPERAND = 3 };
    enum { SET_FRAME_POINTER_SIZE = 3 }; /* the prolog's last instruction, which follows the push */
    const uint8_t *body = code->start + code->prolog_size;
    if (pc < body)
        return pc < body - SET_FRAME_POINTER_SIZE ? 0 : (int)sizeof(void *);
    if (*pc == RETURN || *pc == RETURN_AND_POP)
        return 0;
    /* A tail call jumps through a cell in memory. A switch jumps through a register. */
    const uint8_t *opcode = pc + (*pc == REX_B);
    return opcode[0] == GROUP_5 && (opcode[1] >> 3 & 7) == JUMP && opcode[1] >> 6 != REGISTER_OPERAND ? 0 : -1;
}
