/* image/pieces.h: the code of this process that could be saved, gathered as it is compiled.
 * Threads: any, in either mode. */
#pragma once

#include "vm/saved_code.h"

typedef struct Piece {
    const Code *code;
    Linkage linkage;
    uint32_t binding_count; /* see types/binding_log.h */
    uint8_t grade;
    bool wants_profile;
} Piece;

typedef VECTOR(Piece) Pieces;

/* SavedCodeCallbacks.keep. */
void pieces_keep(const Code *code, Grade grade, const JitResult *result);

uint32_t pieces_count(void);

/* In the order of compiling. Of a method's baseline code, only the last is included. */
Pieces pieces_copy(Arena *arena);
