/* jit/x64/encoding.h: the parts of an instruction that assembler.c and simd.c both write. Private to those two.
 * A function that takes `at` writes there, and returns where the next part goes. */
#pragma once

#include "jit/x64/assembler.h"

enum { REX = 0x40, REX_W = 0x48, OPERAND_SIZE_PREFIX = 0x66, MODE_REGISTER = 0xC0 };

/* As VEX and EVEX number them. */
typedef enum X64Prefix { PREFIX_NP, PREFIX_P66, PREFIX_PF3, PREFIX_PF2 } X64Prefix;
typedef enum X64Map { MAP_MNONE, MAP_M0F, MAP_M0F38, MAP_M0F3A } X64Map;

/* A register's number within its class; 0 for what is not a register. */
static inline unsigned x64_number(X64Register reg)
{
    if (reg < XMM0)
        return reg;
    return reg < NO_REGISTER ? (unsigned)(reg - XMM0) % 32 : 0;
}

/* The R, X and B bits of a REX prefix. */
static inline unsigned x64_extensions(X64Register reg, X64Operand operand)
{
    return (x64_number(reg) & 8) >> 1 | (x64_number(operand.index) & 8) >> 2 | (x64_number(operand.base) & 8) >> 3;
}

typedef struct X64Vex {
    unsigned extensions;
    X64Prefix prefix;
    X64Map map;
    unsigned source;
    bool w;
    bool is_long;
} X64Vex;

/* Makes room for one instruction. */
uint8_t *x64_begin(Assembler *code);
uint8_t *x64_put_vex(uint8_t *at, X64Vex vex);
/* The ModRM byte and what follows from it. A one-byte displacement counts in `unit`s; with 0 there is none. */
uint8_t *x64_put_operand(Assembler *code, uint8_t *at, unsigned field, X64Operand operand, unsigned unit);
