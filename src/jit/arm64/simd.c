#include "jit/arm64/simd.h"

/* Where the scale goes. */
typedef enum Sizing { UNSIZED, SIZED, PRECISION, SHIFTED, INDEXED, STRUCTURE, Z_ACCESS, Z_STRUCTURE } Sizing;

/* Sets of scales, and of variants: four bits for each SimdShape. */
enum { B = 1, H = 2, S = 4, D = 8, BH = B | H, HS = H | S, SD = S | D, BHS = BH | S, HSD = H | SD, ANY = BH | SD };
#define VECTORS(scales) (((scales) & ~D) | (scales) << 4)
#define HALVES(scales) ((scales) | (scales) << 4)
#define FULL(scales) ((scales) << 4)
#define SCALARS(scales) ((scales) << 8)
#define ONLY(scales) ((scales) << 12)

typedef enum FormName {
#define SIMD_FORM(name, ...) FORM_##name,
#include "jit/arm64/simd_forms.def"
#undef SIMD_FORM
} FormName;

static const SimdForm forms[] = {
#define SIMD_FORM(name, roles, result, immediate, traits, syntax) \
    {roles, syntax, RESULT_##result, IMMEDIATE_##immediate, traits},
#include "jit/arm64/simd_forms.def"
#undef SIMD_FORM
};

typedef struct Row {
    char mnemonic[12];
    uint32_t bits;
    uint8_t form;
    uint8_t sizing;
    uint16_t variants;
} Row;

static const Row rows[] = {
#define SIMD(name, mnemonic, bits, form, sizing, variants) {mnemonic, bits, FORM_##form, sizing, variants},
#include "jit/arm64/simd.def"
#include "jit/arm64/sve.def"
#undef SIMD
};

static const Row *row_of(Arm64Simd row)
{
    ASSERT(row > SIMD_NONE && row < SIMD_END);
    return &rows[row - SIMD_NONE - 1];
}

const SimdForm *simd_form(Arm64Simd row)
{
    return &forms[row_of(row)->form];
}

const char *simd_mnemonic(Arm64Simd row)
{
    return row_of(row)->mnemonic;
}

bool simd_has_shape(Arm64Simd row, SimdShape shape)
{
    return row_of(row)->variants >> shape * SCALE_COUNT & ANY;
}

bool simd_exists(SimdVariant variant)
{
    if (variant.shape == SHAPE_MASKED && simd_form(variant.row)->traits & SIMD_MASKABLE)
        variant.shape = SHAPE_ONLY;
    return row_of(variant.row)->variants >> (variant.shape * SCALE_COUNT + variant.scale) & 1;
}

bool simd_is_unsized(Arm64Simd row)
{
    return row_of(row)->sizing == UNSIZED;
}

bool simd_is_first_faulting(Arm64Simd row)
{
    return row >= A64_Z_LDFF1;
}

const char *simd_roles(SimdVariant variant)
{
    const SimdForm *form = simd_form(variant.row);
    if (form->traits & SIMD_MASKABLE && variant.shape != SHAPE_MASKED)
        return form->roles + (form->traits & SIMD_UNARY ? 2 : 1);
    return form->roles + (form->traits & SIMD_NARROWS && variant.shape != SHAPE_FULL);
}

typedef struct ImmediateField {
    SimdRange range;
    int position;
} ImmediateField;

static ImmediateField immediate_field(SimdVariant variant)
{
    int scale = variant.scale;
    int bits = 8 << scale;
    const ImmediateField fields[] = {
        [IMMEDIATE_LEFT] = {{0, bits - 1}, 16},
        [IMMEDIATE_RIGHT] = {{1, bits}, 16},
        [IMMEDIATE_DIVIDE] = {{1, bits}, 5},
        [IMMEDIATE_LANE] = {{0, 15 >> scale}, 17 + scale},
        [IMMEDIATE_START] = {{0, (variant.shape == SHAPE_FULL ? 15 : 7) >> scale}, 11 + scale},
        [IMMEDIATE_TURN] = {{0, 3}, 13},
        [IMMEDIATE_ODD_TURN] = {{0, 1}, 16},
        [IMMEDIATE_COEFFICIENT] = {{0, 7}, 16},
        [IMMEDIATE_STRIDE] = {{0, 3}, 10},
        [IMMEDIATE_PATTERN] = {{0, 31}, 5},
        [IMMEDIATE_HINT] = {{0, 15}, 0},
        [IMMEDIATE_PLACE] = {{0, 7}, 10},
        [IMMEDIATE_ACCESS] = {{0, scale}, 23},
        [IMMEDIATE_NARROW_ACCESS] = {{0, scale - 1}, 23},
        [IMMEDIATE_SCALED_ACCESS] = {{1, scale}, 23},
        [IMMEDIATE_SCALED_NARROW_ACCESS] = {{1, scale - 1}, 23},
    };
    return fields[simd_form(variant.row)->immediate];
}

SimdRange simd_range(SimdVariant variant)
{
    return immediate_field(variant).range;
}

static uint32_t immediate_bits(SimdVariant variant, int immediate)
{
    ImmediateField field = immediate_field(variant);
    ASSERT(immediate >= field.range.least && immediate <= field.range.most);
    switch (simd_form(variant.row)->immediate) {
    case IMMEDIATE_RIGHT:
        return (uint32_t)(field.range.most - immediate) << field.position;
    case IMMEDIATE_DIVIDE: {
        uint32_t with_size = (uint32_t)(2 * field.range.most - immediate);
        return (with_size & 31) << field.position | with_size >> 5 << 22;
    }
    default:
        return (uint32_t)immediate << field.position;
    }
}

/* Fields are joined by exclusive or, because a load that extends the sign has its sizes inverted. */
uint32_t simd_word(SimdVariant variant, int immediate)
{
    static const uint32_t shapes[SHAPE_MASKED + 1] = {[SHAPE_FULL] = 0x40000000, [SHAPE_SCALAR] = 0x50000000};
    ASSERT(simd_exists(variant));
    const Row *row = row_of(variant.row);
    uint32_t scale = variant.scale;
    const uint32_t sizes[] = {
        [SIZED] = scale << 22,         [PRECISION] = (scale & 1) << 22, [SHIFTED] = 8u << scale << 16,
        [INDEXED] = 1u << scale << 16, [STRUCTURE] = scale << 10,       [Z_ACCESS] = scale << 21,
        [Z_STRUCTURE] = scale << 23,
    };
    return row->bits ^ shapes[variant.shape] ^ sizes[row->sizing] ^ immediate_bits(variant, immediate);
}

/* The patterns up to 8 are their count of lanes. The word is 0 if no pattern gives the bits. */
uint32_t simd_constant_mask_word(uint32_t bits)
{
    enum { LAST_COUNTED_PATTERN = 8, PATTERN_OF_SIXTEEN = 9 };
    int count = __builtin_popcount(bits);
    if (count == 0)
        return simd_word((SimdVariant){A64_Z_PFALSE, SHAPE_ONLY, 0}, 0);
    if (count > LAST_COUNTED_PATTERN)
        return bits == simd_all_lanes(0) ? simd_word((SimdVariant){A64_Z_PTRUE, SHAPE_ONLY, 0}, PATTERN_OF_SIXTEEN) : 0;
    for (uint8_t scale = 0; scale < SCALE_COUNT && count << scale <= 16; scale++) {
        if (bits == (simd_all_lanes(scale) & ((1u << (count << scale)) - 1)))
            return simd_word((SimdVariant){A64_Z_PTRUE, SHAPE_ONLY, scale}, count);
    }
    return 0;
}

bool simd_is_constant_mask(uint32_t bits)
{
    return simd_constant_mask_word(bits) != 0;
}
