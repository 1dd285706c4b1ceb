/* Writes the rows of simd.def and sve.def as text. The escapes of simd_forms.def are:
 *   d n m   the number of that register. After a capital, the whole operand: T as the variant has it, B as bytes,
 *           W widened to a whole register, P and F with lanes of twice and four times the size, Z as an SVE vector,
 *           X as an address, M as a predicate. After M there may also be g or h: the governing predicate, in three bits
 * or in four e w q   the letter of a lane, of one twice its size, of one a quarter of it;  a  the count and the letter
 *   g       the letter of a general register;  u  "2" for an upper half;  s k  the letter of an access of a lane, and
 *           of the size that the immediate gives
 *   i       the immediate;  b  in bytes;  t o  in degrees */
#include "jit/arm64/simd.h"

#include <ctype.h>

static const char lane_letters[] = "bhsdq";
static const char access_letters[] = "bhwd";

/* The bits of the register that an escape names, if it names one. */
static uint32_t register_field(const char *escape)
{
    char letter = escape[isupper(*escape) != 0];
    if (*escape == 'M' && (letter == 'g' || letter == 'h'))
        return field_fourth(letter == 'g' ? 7 : 15);
    Register all = *escape == 'M' ? 15 : 31;
    return field_registers(letter == 'd' ? all : X0, letter == 'n' ? all : X0, letter == 'm' ? all : X0);
}

uint32_t simd_register_fields(Arm64Simd row)
{
    uint32_t fields = 0;
    for (const char *at = simd_form(row)->syntax; *at; at++)
        fields |= *at == '%' ? register_field(at + 1) : 0;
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
    else if (view == 'X' && number == SP)
        text_add(text, "sp");
    else if (view == 'X')
        text_format(text, "x%u", number);
    else if (view == 'M')
        text_format(text, "p%u", number);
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
        uint32_t field = register_field(++at);
        unsigned number = field ? (word & field) >> __builtin_ctz(field) : 0;
        if (isupper(*at))
            print_operand(text, variant, *at++, number);
        else if (field)
            text_format(text, "%u", number);
        else
            print_escape(text, variant, immediate, *at);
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
