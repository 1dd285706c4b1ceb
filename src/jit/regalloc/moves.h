/* jit/regalloc/moves.h: moves that all seem to happen at once. */
#pragma once

#include "jit/regalloc/codegen.h"

typedef struct Move {
    Location to;
    Location from; /* LOCATION_FOLDED only for a value that is rematerialized */
    const IrInst *value;
} Move;

/* No two moves have the same destination. Uses up the array. */
void moves_emit(Codegen *gen, Move *moves, uint32_t count);
