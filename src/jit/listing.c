#include "jit/listing.h"

enum { BYTES_PER_LINE = 16 };

static void print_bytes(Text *text, const Code *code, uint32_t from)
{
    for (uint32_t line = from; line < code->size; line += BYTES_PER_LINE) {
        text_format(text, "  %04x ", line);
        for (uint32_t at = line; at < MIN(line + BYTES_PER_LINE, code->size); at++)
            text_format(text, " %02x", code->start[at]);
        text_add_char(text, '\n');
    }
}

static void print_slots(Text *text, const ListingSyntax *syntax, const FrameSlot *slots, uint32_t first, uint32_t count)
{
    static const char *const kinds[] = {"ref", "byref", "pinned-ref", "pinned-byref"};
    for (uint32_t i = first; i < first + count; i++) {
        int32_t offset = frame_slot_offset(slots[i]);
        text_format(text, " %s:[%s%c0x%x]", kinds[frame_slot_kind(slots[i])], syntax->frame_pointer,
                    offset < 0 ? '-' : '+', (unsigned)(offset < 0 ? -offset : offset));
    }
}

static void print_safepoint(Text *text, const ListingSyntax *syntax, const Code *code, const Safepoint *safepoint)
{
    text_add(text, "  ; live");
    for (unsigned reg = 0; reg < REGISTER_COUNT; reg++) {
        if (safepoint->reference_registers >> reg & 1)
            text_format(text, " ref:%s", syntax->register_names[reg]);
        if (safepoint->byref_registers >> reg & 1)
            text_format(text, " byref:%s", syntax->register_names[reg]);
    }
    print_slots(text, syntax, code->slots, safepoint->first_slot, safepoint->slot_count);
}

static void print_summary(Text *text, const ListingSyntax *syntax, const Code *code)
{
    text_format(text, "; %u bytes of code, %u of frame", code->size, code->frame_size);
    print_slots(text, syntax, code->slots, 0, code->fixed_slot_count);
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

void listing_print(Text *text, const Code *code, const ListingSyntax *syntax)
{
    uint32_t offset = 0;
    uint32_t safepoint = 0;
    uint32_t range = 0;
    print_summary(text, syntax, code);
    while (offset < code->size) {
        Text instruction = {.arena = text->arena};
        uint32_t size = syntax->print_instruction(&instruction, code, offset);
        if (!size)
            break;
        if (range < code->range_count && code->ranges[range].offset == offset)
            print_range(text, &code->ranges[range++]);
        text_format(text, "  %04x  %s", offset, text_string(&instruction));
        offset += size;
        if (safepoint < code->safepoint_count && code->safepoints[safepoint].offset == offset)
            print_safepoint(text, syntax, code, &code->safepoints[safepoint++]);
        text_add_char(text, '\n');
    }
    print_bytes(text, code, offset);
}
