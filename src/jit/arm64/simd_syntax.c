/* Writes the rows of simd.def and sve.def as text. The escapes of simd_forms.def are:
 *   d n m   the number of that register. After a capital, the whole operand: T as the variant has it, B as bytes,
 *           W widened to a whole register, P and F with lanes of twice and four times the size, Z as an SVE vector
 *   e w q   the letter of a lane, of one twice its size, of one a quarter of it;  a  the count and the letter
 *   g       the letter of a general register;  u  "2" for an upper half;  s k  the letter of an access of a lane, and
 *           of the size that the immediate gives
 *   p       the number of a predicate register in the field d
 *   i       the immediate;  b  in bytes;  t o  in degrees */
#include "jit/arm64/simd.h"

#include <ctype.h>

enum { PREDICATE_FIELD = 15 };

static const char lane_letters[] = "bhsdq";
static const char access_letters[] = "bhwd";

/* Negative unless the letter names a register. */
static int register_position(char letter)
{
    return letter == 'd' ? 0 : letter == 'n' ? 5 : letter == 'm' ? 16 : -1;
}

uint32_t simd_register_fields(Arm64Simd row)
{
    uint32_t fields = 0;
    for (const char *at = simd_form(row)->syntax; *at; at++) {
        int position = *at == '%' ? register_position(at[isupper(at[1]) ? 2 : 1]) : -1;
        fields |= position < 0 ? 0 : 31u << position;
        fields |= *at == '%' && at[1] == 'p' ? PREDICATE_FIELD : 0;
    }
    return fields;
}

static unsigned size_of_shape(SimdVariant variant)
{
    return variant.shape == SHAPE_SHORT ? 8 : 16;
}

static void print_operand(Text *text, SimdVariant variant, char view, unsigned number)
{
    unsigned scale = view == 'B' ? 0 : variant.scale + (view == 'W' || view == 'P') + 2 * (view == 'F');
    unsigned size = view == 'W' ? 16 : size_of_shape(variant);
    if (view == 'Z')
        text_format(text, "z%u.%c", number, lane_letters[scale]);
    else if (variant.shape == SHAPE_SCALAR)
        text_format(text, "%c%u", lane_letters[scale], number);
    else
        text_format(text, "v%u.%u%c", number, size >> scale, lane_letters[scale]);
}

static void print_escape(Text *text, SimdVariant variant, int immediate, char escape)
{
    switch (escape) {
    case 'e':
    case 'w':
    case 'q':
        text_add_char(text, lane_letters[variant.scale + (escape == 'w') - 2 * (escape == 'q')]);
        break;
    case 'a':
        text_format(text, "%u%c", size_of_shape(variant) >> variant.scale, lane_letters[variant.scale]);
        break;
    case 'g':
        text_add_char(text, variant.scale == LONG_SCALE ? 'x' : 'w');
        break;
    case 'u':
        text_add(text, variant.shape == SHAPE_FULL ? "2" : "");
        break;
    case 's':
    case 'k':
        text_add_char(text, access_letters[escape == 's' ? variant.scale : immediate]);
        break;
    case 't':
    case 'o':
        text_format(text, "%d", 90 * (escape == 't' ? immediate : 2 * immediate + 1));
        break;
    default:
        text_format(text, "%d", escape == 'b' ? immediate << variant.scale : immediate);
    }
}

void simd_print(Text *text, SimdVariant variant, int immediate, uint32_t word)
{
    text_add(text, simd_mnemonic(variant.row));
    for (const char *at = simd_form(variant.row)->syntax; *at; at++) {
        if (*at != '%') {
            text_add_char(text, *at);
            continue;
        }
        char escape = *++at;
        if (isupper(escape))
            print_operand(text, variant, escape, word >> register_position(*++at) & 31);
        else if (escape == 'p')
            text_format(text, "%u", word & PREDICATE_FIELD);
        else if (register_position(escape) >= 0)
            text_format(text, "%u", word >> register_position(escape) & 31);
        else
            print_escape(text, variant, immediate, escape);
    }
}

static bool print_if_variant(Text *text, SimdVariant variant, uint32_t word)
{
    uint32_t fixed = word & ~simd_register_fields(variant.row);
    SimdRange range = simd_range(variant);
    for (int immediate = range.least; immediate <= range.most; immediate++) {
        if (simd_word(variant, immediate) == fixed) {
            simd_print(text, variant, immediate, word);
            return true;
        }
    }
    return false;
}

bool simd_print_word(Text *text, uint32_t word)
{
    for (int row = SIMD_NONE + 1; row < SIMD_END; row++) {
        for (int i = 0; i < SHAPE_COUNT * SCALE_COUNT; i++) {
            SimdVariant variant = {row, i / SCALE_COUNT, i % SCALE_COUNT};
            if (simd_exists(variant) && print_if_variant(text, variant, word))
                return true;
        }
    }
    return false;
}
