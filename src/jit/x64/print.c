/* Listings of machine code. Zydis is loaded when the first is asked for, so that claret runs without it. */
#include "jit/backend.h"

#include <Zydis/Zydis.h>
#include <dlfcn.h>

#define DISASSEMBLER_LIBRARY "libZydis.so.4.0"

enum { BYTES_PER_LINE = 16 };

typedef __typeof__(ZydisDisassembleIntel) Disassembler;

static Disassembler *load_disassembler(void)
{
    void *library = dlopen(DISASSEMBLER_LIBRARY, RTLD_LAZY | RTLD_LOCAL);
    return library ? (Disassembler *)dlsym(library, "ZydisDisassembleIntel") : NULL;
}

static void print_bytes(Text *text, const Code *code, uint32_t from)
{
    for (uint32_t line = from; line < code->size; line += BYTES_PER_LINE) {
        text_format(text, "  %04x ", line);
        for (uint32_t at = line; at < MIN(line + BYTES_PER_LINE, code->size); at++)
            text_format(text, " %02x", code->start[at]);
        text_add_char(text, '\n');
    }
}

static void print_slots(Text *text, const FrameSlot *slots, uint32_t first, uint32_t count)
{
    static const char *const kinds[] = {"ref", "byref", "pinned-ref", "pinned-byref"};
    for (uint32_t i = first; i < first + count; i++) {
        int32_t offset = frame_slot_offset(slots[i]);
        text_format(text, " %s:[rbp%c0x%x]", kinds[frame_slot_kind(slots[i])], offset < 0 ? '-' : '+',
                    (unsigned)(offset < 0 ? -offset : offset));
    }
}

static void print_safepoint(Text *text, const Code *code, const Safepoint *safepoint)
{
    static const char *const names[REGISTER_COUNT] = {"rax", "rcx", "rdx", "rbx", "rsp", "rbp", "rsi", "rdi",
                                                      "r8",  "r9",  "r10", "r11", "r12", "r13", "r14", "r15"};
    text_add(text, "  ; live");
    for (unsigned reg = 0; reg < REGISTER_COUNT; reg++) {
        if (safepoint->reference_registers >> reg & 1)
            text_format(text, " ref:%s", names[reg]);
        if (safepoint->byref_registers >> reg & 1)
            text_format(text, " byref:%s", names[reg]);
    }
    print_slots(text, code->slots, safepoint->first_slot, safepoint->slot_count);
}

static void print_summary(Text *text, const Code *code)
{
    text_format(text, "; %u bytes of code, %u of frame", code->size, code->frame_size);
    print_slots(text, code->slots, 0, code->fixed_slot_count);
    text_add_char(text, '\n');
    for (uint32_t i = 0; i < code->handler_count; i++) {
        static const char *const kinds[] = {"catch", "filter", "finally"};
        const Handler *handler = &code->handlers[i];
        text_format(text, "; handler %u: %s at %04x", i, kinds[handler->kind], handler->entry);
        if (handler->kind == HANDLER_FILTER)
            text_format(text, ", test at %04x", handler->filter_entry);
        text_add_char(text, '\n');
    }
}

static void print_range(Text *text, const HandlerRange *range)
{
    if (range->handler == NO_HANDLER)
        text_add(text, "; under no handler");
    else
        text_format(text, "; under handler %u", range->handler);
    text_add(text, range->in_filter ? ", in a filter\n" : "\n");
}

/* Returns the offset of the data, which a ud2 sets off from the instructions. */
static uint32_t print_instructions(Text *text, const Code *code, Disassembler *disassemble)
{
    uint32_t offset = 0;
    uint32_t safepoint = 0;
    uint32_t range = 0;
    ZydisDisassembledInstruction decoded = {0};
    while (offset < code->size && decoded.info.mnemonic != ZYDIS_MNEMONIC_UD2) {
        if (range < code->range_count && code->ranges[range].offset == offset)
            print_range(text, &code->ranges[range++]);
        const uint8_t *bytes = code->start + offset;
        if (!ZYAN_SUCCESS(disassemble(ZYDIS_MACHINE_MODE_LONG_64, offset, bytes, code->size - offset, &decoded)))
            break;
        text_format(text, "  %04x  %s", offset, decoded.text);
        offset += decoded.info.length;
        if (safepoint < code->safepoint_count && code->safepoints[safepoint].offset == offset)
            print_safepoint(text, code, &code->safepoints[safepoint++]);
        text_add_char(text, '\n');
    }
    return offset;
}

void backend_print(Text *text, const Code *code)
{
    Disassembler *disassemble = load_disassembler();
    print_summary(text, code);
    if (!disassemble)
        text_add(text, "; install " DISASSEMBLER_LIBRARY " to see these bytes as instructions\n");
    print_bytes(text, code, disassemble ? print_instructions(text, code, disassemble) : 0);
}
