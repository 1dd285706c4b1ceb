/* Listings of machine code. Zydis is loaded when the first is asked for, so that claret runs without it. */
#include "jit/backend.h"

#include "jit/ir/syntax.h"
#include "jit/listing.h"

#include <Zydis/Zydis.h>
#include <dlfcn.h>

#define DISASSEMBLER_LIBRARY "libZydis.so.4.0"

const char target_row_names[] = "NONE "
#define SIMD(name, ...) #name " "
#include "jit/x64/simd.def"
#undef SIMD
    ;

typedef __typeof__(ZydisDisassembleIntel) Disassembler;

static _Atomic(Disassembler *) disassemble;

static Disassembler *load_disassembler(void)
{
    void *library = dlopen(DISASSEMBLER_LIBRARY, RTLD_LAZY | RTLD_LOCAL);
    return library ? (Disassembler *)dlsym(library, "ZydisDisassembleIntel") : NULL;
}

/* A ud2 sets the data off from the instructions. */
static uint32_t print_instruction(Text *text, const Code *code, uint32_t offset)
{
    ZydisDisassembledInstruction decoded;
    if (!disassemble ||
        !ZYAN_SUCCESS(
            disassemble(ZYDIS_MACHINE_MODE_LONG_64, offset, code->start + offset, code->size - offset, &decoded)) ||
        decoded.info.mnemonic == ZYDIS_MNEMONIC_UD2)
        return 0;
    text_add(text, decoded.text);
    return decoded.info.length;
}

void backend_print(Text *text, const Code *code)
{
    static const char *const names[REGISTER_COUNT] = {"rax", "rcx", "rdx", "rbx", "rsp", "rbp", "rsi", "rdi",
                                                      "r8",  "r9",  "r10", "r11", "r12", "r13", "r14", "r15"};
    disassemble = load_disassembler();
    if (!disassemble)
        text_add(text, "; install " DISASSEMBLER_LIBRARY " to see these bytes as instructions\n");
    listing_print(text, code, &(ListingSyntax){names, "rbp", print_instruction});
}
