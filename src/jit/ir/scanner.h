/* jit/ir/scanner.h: the tokens of one line of IR text. Each `scan_` function skips blanks and commas, then either
 * consumes what it names and returns true, or consumes nothing. */
#pragma once

#include "jit/ir/ir.h"

typedef struct Scanner {
    Arena *arena;
    const char *at;
} Scanner;

/* A comment, from `;`, counts as the end. Consumes nothing. */
bool scan_line_end(Scanner *scanner);
void scan_next_line(Scanner *scanner);

bool scan_symbol(Scanner *scanner, const char *symbol);
bool scan_word(Scanner *scanner, const char *word);
/* One of a list from jit/ir/syntax.h. */
bool scan_choice(Scanner *scanner, const char *const *words, unsigned *index);
bool scan_integer(Scanner *scanner, int64_t *value);
bool scan_real(Scanner *scanner, double *value);
bool scan_string(Scanner *scanner, const char **value);
/* A prefix and digits, such as `v12`. */
bool scan_numbered(Scanner *scanner, const char *prefix, uint32_t *number);
/* `key=integer` */
bool scan_setting(Scanner *scanner, const char *key, int64_t *value);
bool scan_location(Scanner *scanner, IrLocation *location);
bool scan_shape(Scanner *scanner, const IrShape **result);
