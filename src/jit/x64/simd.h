/* jit/x64/simd.h: the rows of simd.def, which are the vector instructions and the other extensions to x86-64, and
 * their encoder. Knows nothing of the IR.
 * A `width` is in bytes: that of the widest vector operand, or for a WG row that of its general register. */
#pragma once

#include "jit/x64/assembler.h"

typedef enum X64Simd {
    SIMD_NONE,
#define SIMD(name, ...) SIMD_##name,
#include "jit/x64/simd.def"
#undef SIMD
    SIMD_COUNT
} X64Simd;

/* The inputs, in the order of the Intel manual, and the fields that name them. */
typedef enum SimdForm {
    FORM_UNARY,        /* operand */
    FORM_BINARY,       /* source, operand. Legacy SSE overwrites the source */
    FORM_REVERSED,     /* operand, source */
    FORM_TERNARY,      /* one that is overwritten, source, operand */
    FORM_FUSED,        /* a * b + c, in any of three orders */
    FORM_SHIFT,        /* operand; the result is in the source field. Legacy SSE overwrites the operand */
    FORM_OUTWARD,      /* reg; the result is the operand */
    FORM_BLEND,        /* source, operand, selector. Legacy SSE takes the selector in xmm0 */
    FORM_TEST,         /* reg, operand; the result is in the flags */
    FORM_GATHER,       /* one that is overwritten, base, indices, a source that picks the lanes and is destroyed */
    FORM_MASKED_STORE, /* operand, source that picks the lanes, reg */
    FORM_STORE_AT_RDI, /* rdi, reg, operand that picks the lanes */
    FORM_DIVISION,     /* rax, rdx, operand */
    FORM_ADDRESS,      /* operand; no result */
    FORM_FIXED,        /* none, though it has a ModRM byte */
    FORM_BARE,
} SimdForm;

typedef enum SimdTraits {
    SIMD_IMMEDIATE = 1 << 3, /* the bits below hold a digit for the ModRM byte */
    SIMD_HAS_DIGIT = 1 << 4,
    SIMD_COMMUTES = 1 << 5,
    SIMD_BROADCASTS = 1 << 6, /* under EVEX, the operand may be one lane in memory */
    SIMD_ROUNDS = 1 << 7,     /* takes a rounding mode, on whole zmm registers or on scalars */
    SIMD_XMM_ONLY = 1 << 8,
    SIMD_NO_XMM = 1 << 9,
    SIMD_ZMM_ONLY = 1 << 10,
    SIMD_REGISTER_ONLY = 1 << 11,
    SIMD_MEMORY_ONLY = 1 << 12,
    SIMD_UNALIGNED = 1 << 13, /* legacy SSE does not ask that 16 bytes of memory be aligned */
    SIMD_GIVES_MASK = 1 << 14,
    SIMD_SELECTS = 1 << 15, /* the mask chooses between the inputs */
    SIMD_LONG = 1 << 16,    /* VEX.L is set */
} SimdTraits;

/* The W bit: clear, set, set only under EVEX, or set for a general register of 8 bytes. */
typedef enum SimdW { BIT_W0, BIT_W1, BIT_WE, BIT_WG } SimdW;

/* What the operand covers in memory: a fixed number of bytes, or a part of the width. */
typedef enum SimdMemory {
    COVERS_M1,
    COVERS_M2,
    COVERS_M4,
    COVERS_M8,
    COVERS_M16,
    COVERS_M32,
    COVERS_FULL,
    COVERS_HALF,
    COVERS_QUARTER,
    COVERS_EIGHTH,
    COVERS_EVEN_LANES,
    COVERS_PACKED, /* as many lanes as the mask picks */
    COVERS_GENERAL,
} SimdMemory;

typedef enum SimdEncoding { ENCODING_LEGACY = 1, ENCODING_VEX = 2, ENCODING_EVEX = 4 } SimdEncoding;

typedef struct SimdRow {
    uint8_t prefix; /* these two as VEX numbers them */
    uint8_t map;
    uint8_t opcode;
    uint8_t w;
    uint8_t form;
    uint8_t memory;
    uint8_t feature;
    uint8_t encodings;
    uint32_t traits;
} SimdRow;

extern const SimdRow simd_rows[SIMD_COUNT];

const char *simd_name(X64Simd row);

/* Whether any processor has the row at that width, and whether this one does. Without AVX2, only the rows that AVX
 * brought are taken to have 32 bytes. */
bool simd_has_width(X64Simd row, unsigned width);
bool simd_has(X64Simd row, unsigned width);

/* The bytes that the operand covers if it is in memory, and that it covers if it is broadcast. */
unsigned simd_memory_size(X64Simd row, unsigned width);
unsigned simd_broadcast_size(X64Simd row);

/* Which inputs a FORM_FUSED row multiplies: the last digit names the addend, and the first is overwritten. */
typedef enum SimdOrder { ORDER_132 = -1, ORDER_213, ORDER_231 } SimdOrder;

/* Immediates of the RANGE rows, which put -0 below +0. */
enum { RANGE_MINIMUM = 4, RANGE_MAXIMUM = 5 };

/* Tables for the FIXUPIMM rows: for which kinds of second input that is the result. For the rest, the first is. */
enum { FIXUP_TAKES_NAN = 0x00000011, FIXUP_TAKES_NUMBER = 0x11111100 };

/* A rounding mode is this plus the processor's number for it. */
enum { SIMD_ROUND_TO_EVEN = 8 };

/* A field that the row has no use for stays zero. */
typedef struct X64SimdInsn {
    X64Simd row;
    unsigned width;
    X64Register reg;
    X64Register source;
    X64Operand operand;
    X64Register selector;
    uint8_t immediate;
    int8_t order;
    /* Any of these asks for EVEX. */
    X64Register mask;
    bool zeroes; /* the lanes that the mask leaves out */
    bool broadcasts;
    uint8_t rounding;
} X64SimdInsn;

static inline bool simd_is_legacy(const Assembler *code, X64Simd row)
{
    unsigned encodings = simd_rows[row].encodings;
    return encodings == ENCODING_LEGACY || (encodings & ENCODING_LEGACY && !code->uses_vex);
}

/* Takes VEX where that can say everything. Legacy SSE has no source field, so there `source` is ignored. */
void x64_simd(Assembler *code, const X64SimdInsn *insn);

/* Between vector registers, or one of them and memory of any alignment. */
void x64_vector_move(Assembler *code, unsigned width, X64Operand to, X64Operand from);
