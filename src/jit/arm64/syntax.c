/* Reads the syntax column of insns.def: which bits a row's fields take, and how they are written. */
#include "jit/arm64/insns.h"

#include <inttypes.h>
#include <string.h>

#define BITS(low, count) ((uint32_t)(((uint64_t)1 << (count)) - 1) << (low))

static const char *const syntaxes[A64_INSN_COUNT] = {
#define ARM64_INSN(name, bits, syntax) (syntax),
#include "jit/arm64/insns.def"
#undef ARM64_INSN
};

typedef struct Printer {
    Text *text;
    uint32_t word;
    int64_t offset;
} Printer;

static unsigned bits_at(const Printer *printer, unsigned low, unsigned count)
{
    return (printer->word & BITS(low, count)) >> low;
}

static int signed_at(const Printer *printer, unsigned low, unsigned count)
{
    return (int32_t)(printer->word << (32 - low - count)) >> (32 - count);
}

static bool is_wide(const Printer *printer)
{
    return bits_at(printer, 31, 1);
}

static unsigned lane_scale(const Printer *printer)
{
    return (unsigned)__builtin_ctz(bits_at(printer, 16, 5) | 16);
}

/* Registers. A field is a capital for the kind, a letter for the place, and `p` if 31 is the stack pointer.
 * R is w or x, F is s or d, A goes by an atomic access's size, and L and G by a lane's. Other kinds are literal. */

static unsigned register_position(char place)
{
    static const uint8_t positions[] = {['d'] = 0, ['n'] = 5, ['a'] = 10, ['m'] = 16};
    return positions[(size_t)place];
}

static uint32_t register_bits(const char *field)
{
    return BITS(register_position(field[1]), 5) | (field[0] == 'R' ? BITS(31, 1) : 0) |
           (field[0] == 'F' ? BITS(22, 1) : 0);
}

static int register_prefix(const Printer *printer, char kind)
{
    switch (kind) {
    case 'R':
        return "wx"[is_wide(printer)];
    case 'F':
        return "sd"[bits_at(printer, 22, 1)];
    case 'A':
        return "wwwx"[bits_at(printer, 30, 2)];
    case 'L':
        return "bhsdq"[lane_scale(printer)];
    case 'G':
        return "wwwxx"[lane_scale(printer)];
    default:
        return kind - 'A' + 'a';
    }
}

static void print_register(const Printer *printer, const char *field)
{
    int prefix = register_prefix(printer, field[0]);
    unsigned number = bits_at(printer, register_position(field[1]), 5);
    if (number != 31 || (prefix != 'w' && prefix != 'x'))
        text_format(printer->text, "%c%u", prefix, number);
    else if (field[2] == 'p')
        text_add(printer->text, prefix == 'w' ? "wsp" : "sp");
    else
        text_format(printer->text, "%czr", prefix);
}

/* Other fields */

static void print_shift(const Printer *printer)
{
    static const char *const names[] = {"lsl", "lsr", "asr", "ror"};
    if (bits_at(printer, 10, 6) || bits_at(printer, 22, 2))
        text_format(printer->text, ", %s #%u", names[bits_at(printer, 22, 2)], bits_at(printer, 10, 6));
}

static void print_immediate(const Printer *printer)
{
    text_format(printer->text, "#%u%s", bits_at(printer, 10, 12), bits_at(printer, 22, 1) ? ", lsl #12" : "");
}

static const char *const extension_names[] = {"uxtb", "uxth", "uxtw", "uxtx", "sxtb", "sxth", "sxtw", "sxtx"};

static void print_extended(const Printer *printer)
{
    print_register(printer, is_wide(printer) && bits_at(printer, 13, 2) == EXTEND_NONE ? "Xm" : "Wm");
    text_format(printer->text, ", %s #%u", extension_names[bits_at(printer, 13, 3)], bits_at(printer, 10, 3));
}

static void print_index(const Printer *printer)
{
    unsigned extension = bits_at(printer, 13, 3);
    bool is_scaled = bits_at(printer, 12, 1);
    print_register(printer, extension & 1 ? "Xm" : "Wm");
    if (extension != EXTEND_NONE || is_scaled)
        text_format(printer->text, ", %s", extension == EXTEND_NONE ? "lsl" : extension_names[extension]);
    if (is_scaled)
        text_format(printer->text, " #%u", access_scale(printer->word));
}

/* A run of ones, rotated within an element that then repeats. */
static void print_bitmask(const Printer *printer)
{
    unsigned top = bits_at(printer, 10, 6);
    unsigned element = 1u << (31 - __builtin_clz(bits_at(printer, 22, 1) << 6 | (~top & 63) | 1));
    uint64_t value = 0;
    for (unsigned bit = 0; bit < (is_wide(printer) ? 64u : 32u); bit++)
        value |= (uint64_t)((bit + bits_at(printer, 16, 6)) % element <= top % element) << bit;
    text_format(printer->text, "#0x%" PRIx64, value);
}

static void print_halfword(const Printer *printer)
{
    text_format(printer->text, "#0x%x", bits_at(printer, 5, 16));
    if (bits_at(printer, 21, 2))
        text_format(printer->text, ", lsl #%u", 16 * bits_at(printer, 21, 2));
}

static void print_rotation(const Printer *printer)
{
    text_format(printer->text, "#%u", bits_at(printer, 16, 6));
}

static void print_top(const Printer *printer)
{
    text_format(printer->text, "#%u", bits_at(printer, 10, 6));
}

static const char *const condition_names[] = {"eq", "ne", "hs", "lo", "mi", "pl", "vs", "vc",
                                              "hi", "ls", "ge", "lt", "gt", "le", "al", "nv"};

static void print_condition(const Printer *printer)
{
    text_add(printer->text, condition_names[bits_at(printer, 12, 4)]);
}

static void print_when(const Printer *printer)
{
    text_add(printer->text, condition_names[bits_at(printer, 0, 4)]);
}

static void print_target(const Printer *printer, int distance)
{
    if (printer->offset < 0)
        text_format(printer->text, "#%d", distance * INSN_SIZE);
    else
        text_format(printer->text, "%04" PRIx64, printer->offset + (int64_t)distance * INSN_SIZE);
}

static void print_far(const Printer *printer)
{
    print_target(printer, signed_at(printer, 0, 26));
}

static void print_near(const Printer *printer)
{
    print_target(printer, signed_at(printer, 5, 19));
}

static void print_scaled(const Printer *printer)
{
    if (bits_at(printer, 10, 12))
        text_format(printer->text, ", #%u", bits_at(printer, 10, 12) << access_scale(printer->word));
}

static void print_unscaled(const Printer *printer)
{
    text_format(printer->text, "#%d", signed_at(printer, 12, 9));
}

static void print_pair(const Printer *printer)
{
    text_format(printer->text, "#%d", signed_at(printer, 15, 7) * pair_unit(printer->word));
}

static void print_size(const Printer *printer)
{
    static const char *const suffixes[] = {"b", "h", "", ""};
    text_add(printer->text, suffixes[bits_at(printer, 30, 2)]);
}

static void print_lane(const Printer *printer)
{
    unsigned index = bits_at(printer, 16, 5) >> (lane_scale(printer) + 1);
    text_format(printer->text, ".%c[%u]", register_prefix(printer, 'L'), index);
}

static void print_lowest(const Printer *printer)
{
    text_format(printer->text, ".%c[0]", register_prefix(printer, 'L'));
}

typedef struct NamedField {
    const char *name; /* with its closing brace */
    uint32_t bits;
    void (*print)(const Printer *printer);
} NamedField;

static const NamedField named_fields[] = {
    {"shift}", BITS(22, 2) | BITS(10, 6), print_shift},
    {"immediate}", BITS(10, 13), print_immediate},
    {"extended}", BITS(10, 11), print_extended},
    {"index}", BITS(12, 9), print_index},
    {"bitmask}", BITS(10, 13), print_bitmask},
    {"halfword}", BITS(5, 18), print_halfword},
    {"rotation}", BITS(16, 6), print_rotation},
    {"top}", BITS(22, 1) | BITS(10, 6), print_top},
    {"condition}", BITS(12, 4), print_condition},
    {"when}", BITS(0, 4), print_when},
    {"far}", BITS(0, 26), print_far},
    {"near}", BITS(5, 19), print_near},
    {"scaled}", BITS(10, 12), print_scaled},
    {"unscaled}", BITS(12, 9), print_unscaled},
    {"pair}", BITS(15, 7), print_pair},
    {"size}", BITS(30, 2), print_size},
    {"lane}", BITS(16, 5), print_lane},
    {"lowest}", 0, print_lowest},
};

/* Null for a register. */
static const NamedField *find_field(const char *field)
{
    if (field[0] >= 'A' && field[0] <= 'Z')
        return NULL;
    for (const NamedField *named = named_fields; named != named_fields + COUNT_OF(named_fields); named++) {
        if (strncmp(field, named->name, strlen(named->name)) == 0)
            return named;
    }
    UNREACHABLE();
}

uint32_t arm64_insn_fields(Arm64Insn insn)
{
    uint32_t bits = 0;
    for (const char *brace = strchr(syntaxes[insn], '{'); brace; brace = strchr(brace + 1, '{')) {
        const NamedField *named = find_field(brace + 1);
        bits |= named ? named->bits : register_bits(brace + 1);
    }
    return bits;
}

Arm64Insn arm64_decode(uint32_t word)
{
    Arm64Insn insn = 0;
    while (insn < A64_INSN_COUNT &&
           (arm64_insn_bits[insn] & ~word || (word & ~arm64_insn_fields(insn)) != arm64_insn_bits[insn]))
        insn++;
    return insn;
}

void arm64_print(Text *text, Arm64Insn insn, uint32_t word, int64_t offset)
{
    Printer printer = {text, word, offset};
    for (const char *at = syntaxes[insn]; *at; at++) {
        if (*at != '{') {
            text_add_char(text, *at);
            continue;
        }
        const NamedField *named = find_field(at + 1);
        if (named)
            named->print(&printer);
        else
            print_register(&printer, at + 1);
        at = strchr(at, '}');
    }
}
