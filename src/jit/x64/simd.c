/* Encodes the rows of simd.def, as legacy SSE, VEX or EVEX. */
#include "jit/x64/simd.h"

#include "jit/x64/encoding.h"

enum { EVEX_PREFIX = 0x62, ORDER_STEP = 0x10 };

static bool is_wide(const SimdRow *row, unsigned width, SimdEncoding encoding)
{
    if (row->w == BIT_WG)
        return width == 8;
    return row->w == BIT_W1 ? encoding != ENCODING_LEGACY : row->w == BIT_WE && encoding == ENCODING_EVEX;
}

static uint8_t *put_legacy(uint8_t *at, const SimdRow *row, const X64SimdInsn *insn, X64Map map)
{
    static const uint8_t prefixes[] = {[PREFIX_P66] = 0x66, [PREFIX_PF3] = 0xF3, [PREFIX_PF2] = 0xF2};
    unsigned rex = x64_extensions(insn->reg, insn->operand) | (is_wide(row, insn->width, ENCODING_LEGACY) ? REX_W : 0);
    if (insn->row == SIMD_CRC32_WORD)
        *at++ = OPERAND_SIZE_PREFIX;
    if (row->prefix)
        *at++ = prefixes[row->prefix];
    /* Without a REX prefix, byte registers 4 to 7 are ah to bh. */
    if (rex || insn->row == SIMD_CRC32_BYTE)
        *at++ = (uint8_t)(REX | rex);
    if (map != MAP_MNONE)
        *at++ = 0x0F;
    if (map > MAP_M0F)
        *at++ = map == MAP_M0F38 ? 0x38 : 0x3A;
    return at;
}

static uint8_t *put_vex(uint8_t *at, const SimdRow *row, const X64SimdInsn *insn)
{
    X64Vex vex = {
        .extensions = x64_extensions(insn->reg, insn->operand),
        .prefix = row->prefix,
        .map = row->map,
        .source = x64_number(insn->source),
        .w = is_wide(row, insn->width, ENCODING_VEX),
        .is_long = insn->width == 32 || row->traits & SIMD_LONG,
    };
    return x64_put_vex(at, vex);
}

/* The fifth bit of a register's number is in R' for `reg`, in X for the operand and in V' for the source. A rounding
 * mode takes the place of the length. */
static uint8_t *put_evex(uint8_t *at, const SimdRow *row, const X64SimdInsn *insn)
{
    unsigned source = x64_number(insn->source);
    unsigned extensions = x64_extensions(insn->reg, insn->operand) | (x64_number(insn->operand.base) & 16) >> 3;
    unsigned length = insn->rounding ? insn->rounding & 3u : insn->width / 32;
    bool b = insn->rounding || insn->broadcasts;
    *at++ = EVEX_PREFIX;
    *at++ = (uint8_t)((~extensions & 7) << 5 | (~x64_number(insn->reg) & 16) | row->map);
    *at++ = (uint8_t)(is_wide(row, insn->width, ENCODING_EVEX) << 7 | (~source & 15) << 3 | 4 | row->prefix);
    *at++ = (uint8_t)(insn->zeroes << 7 | length << 5 | b << 4 | (~source & 16) >> 1 | x64_number(insn->mask));
    return at;
}

static bool needs_evex(const SimdRow *row, const X64SimdInsn *insn)
{
    unsigned numbers = x64_number(insn->reg) | x64_number(insn->source) | x64_number(insn->operand.base);
    return row->encodings == ENCODING_EVEX || insn->width == 64 || numbers & 16 || insn->mask || insn->broadcasts ||
           insn->rounding;
}

static unsigned displacement_unit(const SimdRow *row, const X64SimdInsn *insn)
{
    if (insn->broadcasts)
        return simd_broadcast_size(insn->row);
    return row->memory == COVERS_PACKED ? 0 : simd_memory_size(insn->row, insn->width);
}

/* With its selector fixed in xmm0, a blend is another instruction. */
static unsigned legacy_blend_opcode(X64Simd row)
{
    return row == SIMD_PBLENDVB ? 0x10 : row == SIMD_BLENDVPS ? 0x14 : 0x15;
}

static uint8_t *put_immediate(Assembler *code, uint8_t *at, X64Operand operand, unsigned immediate)
{
    /* A label's distance is counted from the end of the instruction. */
    if (operand.base == LABEL_BASE)
        code->fixups.items[code->fixups.count - 1].origin++;
    *at++ = (uint8_t)immediate;
    return at;
}

void x64_simd(Assembler *code, const X64SimdInsn *insn)
{
    const SimdRow *row = &simd_rows[insn->row];
    bool is_evex = needs_evex(row, insn);
    bool is_legacy = !is_evex && simd_is_legacy(code, insn->row);
    bool is_legacy_blend = is_legacy && row->form == FORM_BLEND;
    ASSERT(row->encodings & (is_evex ? ENCODING_EVEX : is_legacy ? ENCODING_LEGACY : ENCODING_VEX));

    uint8_t *at = x64_begin(code);
    if (is_legacy)
        at = put_legacy(at, row, insn, is_legacy_blend ? MAP_M0F38 : row->map);
    else
        at = is_evex ? put_evex(at, row, insn) : put_vex(at, row, insn);
    *at++ = (uint8_t)(is_legacy_blend ? legacy_blend_opcode(insn->row)
                                      : (unsigned)(row->opcode + insn->order * ORDER_STEP));

    unsigned field = row->traits & SIMD_HAS_DIGIT ? row->traits : insn->reg;
    if (row->form != FORM_BARE)
        at = x64_put_operand(code, at, field, insn->operand, is_evex ? displacement_unit(row, insn) : 1);
    if (row->traits & SIMD_IMMEDIATE)
        at = put_immediate(code, at, insn->operand, insn->immediate);
    else if (row->form == FORM_BLEND && !is_legacy)
        at = put_immediate(code, at, insn->operand, x64_number(insn->selector) << 4);
    code->next = at;
}

void x64_vector_move(Assembler *code, unsigned width, X64Operand to, X64Operand from)
{
    if (to.kind == OPERAND_MEMORY)
        x64_simd(code, &(X64SimdInsn){.row = SIMD_MOVUPS_TO, .width = width, .reg = from.base, .operand = to});
    else if (from.kind == OPERAND_MEMORY)
        x64_simd(code, &(X64SimdInsn){.row = SIMD_MOVUPS, .width = width, .reg = to.base, .operand = from});
    else if (to.base != from.base)
        x64_simd(code, &(X64SimdInsn){.row = SIMD_MOVAPS, .width = width, .reg = to.base, .operand = from});
}
