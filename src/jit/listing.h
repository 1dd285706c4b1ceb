/* jit/listing.h: machine code as text, with its handlers and stack maps. The target reads the instructions. */
#pragma once

#include "abi/code.h"
#include "base/text.h"

typedef struct ListingSyntax {
    const char *const *register_names; /* REGISTER_COUNT of them */
    const char *frame_pointer;
    /* Appends one instruction and returns its size; or returns 0 where the data starts, or if it cannot read it. */
    uint32_t (*print_instruction)(Text *text, const Code *code, uint32_t offset);
} ListingSyntax;

void listing_print(Text *text, const Code *code, const ListingSyntax *syntax);
