/* The tables of simd.h, and what follows from them. */
#include "jit/x64/simd.h"

#include "jit/x64/encoding.h"
#include "os/cpu.h"

enum {
    CPU_BASELINE = CPU_FEATURE_COUNT,
    L = ENCODING_LEGACY,
    V = ENCODING_VEX,
    E = ENCODING_EVEX,
    LV = L | V,
    VE = V | E,
    LVE = L | V | E,
    IMMEDIATE = SIMD_IMMEDIATE,
    COMMUTES = SIMD_COMMUTES,
    BROADCASTS = SIMD_BROADCASTS,
    ROUNDS = SIMD_ROUNDS,
    XMM_ONLY = SIMD_XMM_ONLY,
    NO_XMM = SIMD_NO_XMM,
    ZMM_ONLY = SIMD_ZMM_ONLY,
    REGISTER_ONLY = SIMD_REGISTER_ONLY,
    MEMORY_ONLY = SIMD_MEMORY_ONLY,
    UNALIGNED = SIMD_UNALIGNED,
    GIVES_MASK = SIMD_GIVES_MASK,
    SELECTS = SIMD_SELECTS,
    LONG = SIMD_LONG,
};

#define DIGIT(digit) (SIMD_HAS_DIGIT | (digit))

const SimdRow simd_rows[SIMD_COUNT] = {
    [SIMD_NONE] = {0},
#define SIMD(name, prefix, map, opcode, w, form, memory, feature, encodings, traits) \
    {PREFIX_##prefix, MAP_##map, opcode, BIT_##w, FORM_##form, COVERS_##memory, CPU_##feature, encodings, traits},
#include "jit/x64/simd.def"
#undef SIMD
};

const char *simd_name(X64Simd row)
{
    /* Arrays rather than pointers, which the loader would have to relocate. */
    static const char names[SIMD_COUNT][24] = {
        "NONE",
#define SIMD(name, ...) #name,
#include "jit/x64/simd.def"
#undef SIMD
    };
    return names[row];
}

bool simd_has_width(X64Simd row, unsigned width)
{
    const SimdRow *facts = &simd_rows[row];
    if (width <= 16)
        return !(facts->traits & (NO_XMM | ZMM_ONLY));
    if (facts->traits & XMM_ONLY || facts->w == BIT_WG)
        return false;
    return width == 32 ? !(facts->traits & ZMM_ONLY) : facts->encodings & ENCODING_EVEX;
}

bool simd_has(X64Simd row, unsigned width)
{
    unsigned feature = simd_rows[row].feature;
    if (row == SIMD_NONE || !simd_has_width(row, width) || (feature != CPU_BASELINE && !cpu_has(feature)))
        return false;
    return width <= 16 || (width == 32 ? feature == CPU_AVX || cpu_has(CPU_AVX2) : cpu_has(CPU_AVX512F));
}

unsigned simd_memory_size(X64Simd row, unsigned width)
{
    unsigned whole = MAX(width, 16);
    switch (simd_rows[row].memory) {
    case COVERS_FULL:
    case COVERS_PACKED:
        return whole;
    case COVERS_HALF:
        return whole / 2;
    case COVERS_QUARTER:
        return whole / 4;
    case COVERS_EIGHTH:
        return whole / 8;
    case COVERS_EVEN_LANES:
        return whole == 16 ? 8 : whole;
    case COVERS_GENERAL:
        return width;
    default:
        return 1u << simd_rows[row].memory;
    }
}

unsigned simd_broadcast_size(X64Simd row)
{
    return simd_rows[row].w == BIT_W0 ? 4 : 8;
}
