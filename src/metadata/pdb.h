/* metadata/pdb.h: source lines from a portable PDB.
 * Guarantees: no content makes it read outside the file. A damaged file gives no line, or a wrong one. */
#pragma once

#include "base/arena.h"
#include "metadata/token.h"

typedef struct SourceLine {
    const char *path;
    uint32_t line;
} SourceLine;

/* The statement that holds an IL offset of a MethodDef. The path is put in `arena`. False if there is none. */
MUST_USE bool pdb_find_line(Arena *arena, Bytes file, Token method, uint32_t il_offset, SourceLine *found);
