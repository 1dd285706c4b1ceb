/* Zydis reads back every row of simd.def: in each encoding, at each width, and with each kind of operand. */
#include "jit/x64/simd.h"
#include "os/cpu.h"

#include <Zydis/Zydis.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

#include <cmocka.h>

static Arena arena;
static Assembler code;
static ZydisDisassembledInstruction decoded;
static unsigned checked_count;

#define EXPECT(insn, condition)                                                                                 \
    do {                                                                                                        \
        if (!(condition))                                                                                       \
            fail_msg("%s at width %u reads as \"%s\": %s", simd_name((insn)->row), (insn)->width, decoded.text, \
                     #condition);                                                                               \
    } while (0)

/* Where the mnemonic is not the row's name. */
static const char *const other_names[][2] = {
    {"MOVD", "movq"},
    {"PEXTRD", "pextrq"},
    {"PINSRD", "pinsrq"},
    {"PAND", "pandd"},
    {"PANDN", "pandnd"},
    {"POR", "pord"},
    {"PXOR", "pxord"},
    {"ROUNDPS", "rndscaleps"},
    {"ROUNDPD", "rndscalepd"},
    {"ROUNDSS", "rndscaless"},
    {"ROUNDSD", "rndscalesd"},
    {"BROADCASTF128", "broadcastf32x4"},
    {"INSERTF128", "insertf32x4"},
    {"INSERTI128", "inserti32x4"},
    {"EXTRACTF128", "extractf32x4"},
    {"EXTRACTI128", "extracti32x4"},
};

static bool is_mnemonic(const char *mnemonic, const char *name)
{
    return strcasecmp(mnemonic, name) == 0 || (mnemonic[0] == 'v' && strcasecmp(mnemonic + 1, name) == 0);
}

static bool has_right_mnemonic(const X64SimdInsn *insn)
{
    static const char *const orders[] = {"132", "213", "231"};
    const char *mnemonic = ZydisMnemonicGetString(decoded.info.mnemonic);
    const char *whole = simd_name(insn->row);
    int length = (int)strcspn(whole, "_");
    char name[32];
    if (simd_rows[insn->row].form == FORM_FUSED)
        snprintf(name, sizeof name, "%.*s%s%s", length - 2, whole, orders[insn->order + 1], whole + length - 2);
    else
        snprintf(name, sizeof name, "%.*s", length, whole);
    for (size_t i = 0; i < COUNT_OF(other_names); i++) {
        if (strcmp(other_names[i][0], name) == 0 && is_mnemonic(mnemonic, other_names[i][1]))
            return true;
    }
    return is_mnemonic(mnemonic, name);
}

static void read_back(const X64SimdInsn *insn)
{
    code.next = code.start;
    x64_simd(&code, insn);
    decoded = (ZydisDisassembledInstruction){0};
    ZyanStatus status = ZydisDisassembleIntel(ZYDIS_MACHINE_MODE_LONG_64, 0, code.start, x64_offset(&code), &decoded);
    EXPECT(insn, ZYAN_SUCCESS(status) && decoded.info.length == x64_offset(&code));
    EXPECT(insn, has_right_mnemonic(insn));
    checked_count++;
}

static const ZydisDecodedOperand *find_operand(ZydisOperandEncoding field)
{
    for (unsigned i = 0; i < decoded.info.operand_count; i++) {
        if (decoded.operands[i].encoding == field)
            return &decoded.operands[i];
    }
    return NULL;
}

/* The register with that number, or a lower one, in the class that Zydis found in the field. */
static X64Register register_for(ZydisOperandEncoding field, unsigned number)
{
    const ZydisDecodedOperand *operand = find_operand(field);
    if (!operand || operand->type != ZYDIS_OPERAND_TYPE_REGISTER)
        return RAX;
    ZydisRegisterClass class = ZydisRegisterGetClass(operand->reg.value);
    if (class == ZYDIS_REGCLASS_MASK)
        return K0 + number % 8;
    return class >= ZYDIS_REGCLASS_XMM && class <= ZYDIS_REGCLASS_ZMM ? XMM0 + number : number % 16;
}

static X64Register ours(ZydisRegister reg)
{
    if (ZydisRegisterGetClass(reg) == ZYDIS_REGCLASS_MASK)
        return K0 + (reg - ZYDIS_REGISTER_K0);
    ZydisRegister whole = ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, reg);
    if (whole >= ZYDIS_REGISTER_ZMM0 && whole <= ZYDIS_REGISTER_ZMM31)
        return XMM0 + (whole - ZYDIS_REGISTER_ZMM0);
    return whole == ZYDIS_REGISTER_NONE ? NO_REGISTER : (X64Register)(whole - ZYDIS_REGISTER_RAX);
}

static bool field_holds(ZydisOperandEncoding field, X64Register reg)
{
    const ZydisDecodedOperand *operand = find_operand(field);
    return !operand || operand->type != ZYDIS_OPERAND_TYPE_REGISTER || ours(operand->reg.value) == reg;
}

static void check(const X64SimdInsn *insn)
{
    const SimdRow *row = &simd_rows[insn->row];
    read_back(insn);
    EXPECT(insn, field_holds(ZYDIS_OPERAND_ENCODING_MODRM_REG, insn->reg));
    EXPECT(insn, field_holds(ZYDIS_OPERAND_ENCODING_NDSNDD, insn->source));
    EXPECT(insn, field_holds(ZYDIS_OPERAND_ENCODING_MODRM_RM, insn->operand.base));
    EXPECT(insn, field_holds(ZYDIS_OPERAND_ENCODING_IS4, insn->selector));
    const ZydisDecodedOperand *immediate = find_operand(ZYDIS_OPERAND_ENCODING_UIMM8);
    EXPECT(insn, row->traits & SIMD_IMMEDIATE ? immediate && immediate->imm.value.u == insn->immediate : !immediate);
    if (insn->width > 16)
        EXPECT(insn, decoded.info.avx.vector_length == insn->width * 8);
    if (insn->operand.kind != OPERAND_MEMORY)
        return;
    const ZydisDecodedOperand *memory = find_operand(ZYDIS_OPERAND_ENCODING_MODRM_RM);
    unsigned size = insn->broadcasts ? simd_broadcast_size(insn->row) : simd_memory_size(insn->row, insn->width);
    EXPECT(insn, ours(memory->mem.base) == insn->operand.base && ours(memory->mem.index) == insn->operand.index);
    EXPECT(insn, memory->mem.disp.value == insn->operand.value);
    EXPECT(insn, memory->size == size * 8 || row->form == FORM_ADDRESS);
}

static void check_memory(X64SimdInsn insn)
{
    static const int32_t displacements[] = {0, 1, -8, 64, 127, 128, -8192, 8128, 8192, 0x12345678};
    const SimdRow *row = &simd_rows[insn.row];
    for (unsigned i = 0; i < COUNT_OF(displacements); i++) {
        X64Register index = row->form == FORM_GATHER ? XMM0 + 4 + i % 2 * 8 : i % 3 ? NO_REGISTER : R9;
        insn.operand = x64_indexed(i % 2 ? R13 : RSP, index, 4, displacements[i]);
        check(&insn);
    }
}

static void check_evex_extras(X64SimdInsn insn)
{
    const SimdRow *row = &simd_rows[insn.row];
    if (row->traits & SIMD_BROADCASTS) {
        X64SimdInsn broadcast = insn;
        broadcast.broadcasts = true;
        check_memory(broadcast);
    }
    bool may_round = row->traits & SIMD_ROUNDS && (insn.width == 64 || !simd_has_width(insn.row, 64));
    /* Every I32 is exactly a double, so that conversion ignores the mode. */
    bool is_exact = insn.width == 4 && (insn.row == SIMD_CVTSI2SD || insn.row == SIMD_CVTUSI2SD);
    for (unsigned mode = 0; may_round && !is_exact && mode < 4; mode++) {
        X64SimdInsn rounded = insn;
        rounded.rounding = (uint8_t)(SIMD_ROUND_TO_EVEN + mode);
        check(&rounded);
        EXPECT(&insn, decoded.info.avx.rounding.mode == ZYDIS_ROUNDING_MODE_RN + mode);
    }
    check(&insn);
    if (!find_operand(ZYDIS_OPERAND_ENCODING_MASK))
        return;
    insn.mask = K0 + 5;
    insn.zeroes = !(row->traits & (SIMD_GIVES_MASK | SIMD_SELECTS));
    check(&insn);
    EXPECT(&insn, decoded.info.avx.mask.reg == ZYDIS_REGISTER_K5 && decoded.info.raw.evex.z == insn.zeroes);
}

/* Whether the form names a source, which is also what Zydis must find. */
static bool has_source(const SimdRow *row)
{
    return (row->form >= FORM_BINARY && row->form <= FORM_SHIFT) || row->form == FORM_BLEND ||
           row->form == FORM_GATHER || row->form == FORM_MASKED_STORE;
}

/* The three numbers are for the reg, source and operand fields. */
static void check_with_registers(X64Simd name, unsigned width, const unsigned numbers[3])
{
    const SimdRow *row = &simd_rows[name];
    X64SimdInsn insn = {.row = name, .width = width, .operand = x64_register(RAX), .immediate = 0x93};
    if (row->traits & SIMD_MEMORY_ONLY)
        insn.operand = x64_indexed(RAX, row->form == FORM_GATHER ? XMM14 : NO_REGISTER, 1, 0);
    insn.source = has_source(row) ? XMM0 + 2 : RAX;
    read_back(&insn);
    EXPECT(&insn, !find_operand(ZYDIS_OPERAND_ENCODING_NDSNDD) == (!has_source(row) || simd_is_legacy(&code, name)));
    insn.reg = register_for(ZYDIS_OPERAND_ENCODING_MODRM_REG, numbers[0]);
    insn.source = register_for(ZYDIS_OPERAND_ENCODING_NDSNDD, numbers[1]);
    insn.selector = register_for(ZYDIS_OPERAND_ENCODING_IS4, numbers[0]);
    if (!(row->traits & SIMD_MEMORY_ONLY))
        insn.operand = x64_register(register_for(ZYDIS_OPERAND_ENCODING_MODRM_RM, numbers[2]));
    check(&insn);
    if (decoded.info.encoding == ZYDIS_INSTRUCTION_ENCODING_EVEX)
        check_evex_extras(insn);
    if (!(row->traits & SIMD_REGISTER_ONLY) && row->form < FORM_FIXED)
        check_memory(insn);
    for (int order = ORDER_132; row->form == FORM_FUSED && order <= ORDER_231; order++) {
        insn.order = (int8_t)order;
        check(&insn);
    }
}

static void check_at_width(X64Simd name, unsigned width)
{
    static const unsigned numbers[][3] = {{1, 2, 6}, {9, 3, 5}, {7, 10, 15}, {17, 3, 28}, {24, 31, 4}, {2, 16, 19}};
    unsigned encodings = simd_rows[name].encodings;
    unsigned count = encodings & ENCODING_EVEX ? COUNT_OF(numbers) : 3;
    for (unsigned i = 0; i < count; i++) {
        code.uses_vex = true;
        check_with_registers(name, width, numbers[i]);
        code.uses_vex = false;
        if (i < 3 && width <= 16 && encodings & ENCODING_LEGACY)
            check_with_registers(name, width, numbers[i]);
    }
}

static bool is_newer_than_zydis(X64Simd row)
{
    return simd_rows[row].feature == CPU_AVXVNNIINT8 || simd_rows[row].feature == CPU_AVXVNNIINT16;
}

static void every_row_reads_back(MAYBE_UNUSED void **state)
{
    for (X64Simd row = SIMD_NONE + 1; row < SIMD_COUNT; row++) {
        bool is_general = simd_rows[row].w == BIT_WG;
        for (unsigned width = is_general ? 4 : 16; width <= (is_general ? 8 : 64); width *= 2) {
            if (simd_has_width(row, width) && !is_newer_than_zydis(row))
                check_at_width(row, width);
        }
    }
    assert_true(checked_count > 100 * SIMD_COUNT);
}

/* Zydis 4.0 does not know these. The bytes are what GNU as gives for `name ymm1, ymm2, ymm3`. */
static void newer_rows_have_the_bytes_of_another_assembler(MAYBE_UNUSED void **state)
{
    static const uint8_t expected[][2] = {
        {0x6F, 0x50}, {0x6F, 0x51}, {0x6E, 0x50}, {0x6E, 0x51}, {0x6C, 0x50}, {0x6C, 0x51},
        {0x6E, 0xD2}, {0x6E, 0xD3}, {0x6D, 0xD2}, {0x6D, 0xD3}, {0x6C, 0xD2}, {0x6C, 0xD3},
    };
    unsigned count = 0;
    for (X64Simd row = SIMD_NONE + 1; row < SIMD_COUNT; row++) {
        if (!is_newer_than_zydis(row))
            continue;
        assert_true(count < COUNT_OF(expected));
        code.next = code.start;
        X64SimdInsn insn = {.row = row, .width = 32, .reg = XMM0 + 1, .source = XMM0 + 2};
        insn.operand = x64_register(XMM0 + 3);
        x64_simd(&code, &insn);
        uint8_t bytes[] = {0xC4, 0xE2, expected[count][0], expected[count][1], 0xCB};
        assert_int_equal(x64_offset(&code), sizeof bytes);
        assert_memory_equal(code.start, bytes, sizeof bytes);
        count++;
    }
    assert_int_equal(count, COUNT_OF(expected));
}

static void a_label_is_reached_past_an_immediate(MAYBE_UNUSED void **state)
{
    Assembler local = x64_open(&arena, 0, 1);
    x64_simd(&local, &(X64SimdInsn){.row = SIMD_PSHUFD, .width = 16, .reg = XMM0, .operand = x64_at_label(0)});
    x64_bind(&local, 0);
    x64_resolve(&local);
    ZydisDisassembleIntel(ZYDIS_MACHINE_MODE_LONG_64, 0, local.start, x64_offset(&local), &decoded);
    assert_int_equal(decoded.operands[1].mem.base, ZYDIS_REGISTER_RIP);
    assert_int_equal(decoded.operands[1].mem.disp.value, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_row_reads_back),
        cmocka_unit_test(newer_rows_have_the_bytes_of_another_assembler),
        cmocka_unit_test(a_label_is_reached_past_an_immediate),
    };
    arena = arena_open();
    code = x64_open(&arena, 0, 0);
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    arena_close(&arena);
    return failures;
}
