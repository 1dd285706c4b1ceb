#include "jit/ir/scanner.h"
#include "jit/ir/syntax.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_NUMBER = 1 << 24 };

static const char *skip_blanks(Scanner *scanner)
{
    scanner->at += strspn(scanner->at, " \t\r,");
    return scanner->at;
}

static bool back_to(Scanner *scanner, const char *start)
{
    scanner->at = start;
    return false;
}

bool scan_line_end(Scanner *scanner)
{
    char next = *skip_blanks(scanner);
    return next == '\0' || next == '\n' || next == ';';
}

void scan_next_line(Scanner *scanner)
{
    scanner->at += strcspn(scanner->at, "\n");
    scanner->at += *scanner->at == '\n';
}

bool scan_symbol(Scanner *scanner, const char *symbol)
{
    if (strncmp(skip_blanks(scanner), symbol, strlen(symbol)) != 0)
        return false;
    scanner->at += strlen(symbol);
    return true;
}

bool scan_word(Scanner *scanner, const char *word)
{
    const char *start = scanner->at;
    if (scan_symbol(scanner, word) && !isalnum((unsigned char)*scanner->at) && *scanner->at != '_')
        return true;
    return back_to(scanner, start);
}

bool scan_choice(Scanner *scanner, const char *const *words, unsigned *index)
{
    for (*index = 0; words[*index]; ++*index)
        if (scan_word(scanner, words[*index]))
            return true;
    return false;
}

bool scan_integer(Scanner *scanner, int64_t *value)
{
    const char *start = skip_blanks(scanner);
    if (!isdigit((unsigned char)start[*start == '-']))
        return false;
    char *end = NULL;
    *value = (int64_t)strtoull(start, &end, 0);
    scanner->at = end;
    return true;
}

bool scan_real(Scanner *scanner, double *value)
{
    if (scan_line_end(scanner))
        return false;
    const char *start = scanner->at;
    char *end = NULL;
    *value = strtod(start, &end);
    scanner->at = end;
    return end != start;
}

bool scan_string(Scanner *scanner, const char **value)
{
    const char *start = skip_blanks(scanner);
    size_t length = *start == '"' ? strcspn(start + 1, "\"\n") : 0;
    if (*start != '"' || start[length + 1] != '"')
        return false;
    *value = arena_format(scanner->arena, "%.*s", (int)length, start + 1);
    scanner->at += length + 2;
    return true;
}

bool scan_numbered(Scanner *scanner, const char *prefix, uint32_t *number)
{
    const char *start = scanner->at;
    int64_t value = 0;
    if (!scan_symbol(scanner, prefix) || !isdigit((unsigned char)*scanner->at) || !scan_integer(scanner, &value) ||
        (uint64_t)value >= MAX_NUMBER)
        return back_to(scanner, start);
    *number = (uint32_t)value;
    return true;
}

bool scan_setting(Scanner *scanner, const char *key, int64_t *value)
{
    const char *start = scanner->at;
    if (scan_word(scanner, key) && scan_symbol(scanner, "=") && scan_integer(scanner, value))
        return true;
    return back_to(scanner, start);
}

bool scan_location(Scanner *scanner, IrLocation *location)
{
    const char *start = scanner->at;
    if (!scan_symbol(scanner, "@"))
        return false;
    for (location->place = 0; ir_place_words[location->place]; location->place++)
        if (scan_numbered(scanner, ir_place_words[location->place], &location->index))
            return true;
    return back_to(scanner, start);
}

bool scan_shape(Scanner *scanner, const IrShape **result)
{
    const char *start = scanner->at;
    IrShape shape = {0};
    if (!scan_numbered(scanner, "{", &shape.size) || !scan_numbered(scanner, "/", &shape.alignment))
        return back_to(scanner, start);
    bool is_opaque = scan_word(scanner, "opaque");
    VECTOR(IrPiece) pieces = {0};
    VECTOR(FrameSlot) pointers = {0};
    unsigned type = 0;
    uint32_t offset = 0;
    while (scan_choice(scanner, ir_type_words, &type) && scan_numbered(scanner, "@", &offset)) {
        if (!is_opaque)
            VECTOR_PUSH(scanner->arena, &pieces, (IrPiece){offset, type});
        if (ir_is_traced(type))
            VECTOR_PUSH(scanner->arena, &pointers,
                        frame_slot((int32_t)offset, type == TY_REF ? SLOT_REFERENCE : SLOT_BYREF));
    }
    if (!scan_symbol(scanner, "}") || pieces.count > IR_MAX_PIECES)
        return back_to(scanner, start);
    shape.piece_count = pieces.count;
    shape.pieces = pieces.items;
    shape.pointer_count = pointers.count;
    shape.pointers = pointers.items;
    *result = arena_copy(scanner->arena, &shape, sizeof shape);
    return true;
}
