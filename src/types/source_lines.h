/* types/source_lines.h: where in its source a method is, by the portable PDB that came with its assembly or lies
 * beside it. Nothing is cached. Threads: any, attached or not. */
#pragma once

#include "metadata/pdb.h"
#include "types/method.h"

/* The path is put in `arena`. */
MUST_USE bool method_find_source_line(Arena *arena, const Method *method, uint32_t il_offset, SourceLine *line);
