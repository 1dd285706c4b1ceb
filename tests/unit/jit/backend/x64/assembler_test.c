/* An independent disassembler reads back what the assembler writes. */
#include "jit/x64/assembler.h"

#include <Zydis/Zydis.h>
#include <setjmp.h>
#include <stdarg.h>
#include <string.h>

#include <cmocka.h>

static Arena arena;

/* Decodes the only instruction in the buffer, and empties it. */
static ZydisDisassembledInstruction take(Assembler *code)
{
    ZydisDisassembledInstruction decoded;
    assert_true(
        ZYAN_SUCCESS(ZydisDisassembleIntel(ZYDIS_MACHINE_MODE_LONG_64, 0, code->start, x64_offset(code), &decoded)));
    assert_int_equal(decoded.info.length, x64_offset(code));
    code->next = code->start;
    return decoded;
}

static void every_row_is_the_instruction_that_it_names(MAYBE_UNUSED void **state)
{
    static const struct {
        const char *text;
        const char *traits;
    } rows[] = {
#define X64_INSN(name, text, prefix, opcode, digit, traits) {text, #traits},
#include "jit/x64/insns.def"
#undef X64_INSN
    };
    Assembler code = x64_open(&arena, 0, 0);
    for (unsigned i = 0; i < 2 * X64_INSN_COUNT; i++) {
        X64Insn insn = i / 2;
        code.uses_vex = i % 2;
        X64Operand operand = strstr(rows[insn].traits, "BARE") ? x64_register(RBX) : x64_memory(R12, 8);
        x64_encode(&code, insn, 8, RCX, operand, strstr(rows[insn].traits, "CONDITIONAL") ? CC_OVERFLOW : 1000);
        ZydisDisassembledInstruction decoded = take(&code);
        const char *text = decoded.text + (code.uses_vex && insn >= X64_MOVS);
        size_t length = strlen(rows[insn].text);
        if (strncmp(text, rows[insn].text, length) != 0 || (text[length] && text[length] != ' '))
            fail_msg("\"%s\" reads back as \"%s\"", rows[insn].text, decoded.text);
    }
}

static ZydisRegister wide_register(X64Register reg)
{
    return reg == NO_REGISTER ? ZYDIS_REGISTER_NONE : ZYDIS_REGISTER_RAX + reg;
}

static void check_address(Assembler *code, X64Operand memory)
{
    x64_op(code, X64_LEA, 8, R9, memory);
    ZydisDisassembledInstruction decoded = take(code);
    assert_int_equal(decoded.operands[0].reg.value, ZYDIS_REGISTER_R9);
    assert_int_equal(decoded.operands[1].mem.base, wide_register(memory.base));
    assert_int_equal(decoded.operands[1].mem.index, wide_register(memory.index));
    assert_int_equal(decoded.operands[1].mem.scale, memory.index == NO_REGISTER ? 0 : memory.scale);
    assert_int_equal(decoded.operands[1].mem.disp.value, memory.value);
}

static void every_address_form_reads_back(MAYBE_UNUSED void **state)
{
    static const int32_t displacements[] = {0, 127, 128, -128, -129};
    Assembler code = x64_open(&arena, 0, 0);
    /* The number after the last general register stands for none. */
    for (X64Register base = RAX; base <= XMM0; base++) {
        for (X64Register index = RAX; index <= XMM0; index++) {
            for (unsigned i = 0; index != RSP && i < COUNT_OF(displacements); i++)
                check_address(&code, x64_indexed(base == XMM0 ? NO_REGISTER : base, index == XMM0 ? NO_REGISTER : index,
                                                 1 << i % 4, displacements[i]));
        }
    }
}

static void narrow_sizes_name_the_low_part_of_a_register(MAYBE_UNUSED void **state)
{
    Assembler code = x64_open(&arena, 0, 0);
    x64_op(&code, X64_MOV_TO, 1, RSI, x64_memory(RAX, 0));
    assert_string_equal(take(&code).text, "mov [rax], sil");
    x64_op(&code, X64_MOVZX_BYTE, 4, RAX, x64_register(RDI));
    assert_string_equal(take(&code).text, "movzx eax, dil");
    x64_op(&code, X64_LOCK_CMPXCHG, 2, R10, x64_memory(RAX, 0));
    assert_string_equal(take(&code).text, "lock cmpxchg [rax], r10w");
    code.uses_vex = true;
    x64_op(&code, X64_ADDS, 4, XMM15, x64_register(XMM0));
    assert_string_equal(take(&code).text, "vaddss xmm15, xmm15, xmm0");
    code.uses_vex = false;
    x64_op(&code, X64_UCOMIS, 4, XMM15, x64_register(XMM0));
    assert_string_equal(take(&code).text, "ucomiss xmm15, xmm0");
}

static void padding_is_one_instruction_for_up_to_eight_bytes(MAYBE_UNUSED void **state)
{
    Assembler code = x64_open(&arena, 0, 0);
    for (uint32_t size = 1; size <= 8; size++) {
        x64_nops(&code, size);
        assert_int_equal(take(&code).info.mnemonic, ZYDIS_MNEMONIC_NOP);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_row_is_the_instruction_that_it_names),
        cmocka_unit_test(every_address_form_reads_back),
        cmocka_unit_test(narrow_sizes_name_the_low_part_of_a_register),
        cmocka_unit_test(padding_is_one_instruction_for_up_to_eight_bytes),
    };
    arena = arena_open();
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    arena_close(&arena);
    return failures;
}
