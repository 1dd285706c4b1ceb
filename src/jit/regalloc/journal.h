/* jit/regalloc/journal.h: a record of what the emitter was told to do, for jit/verify/allocation.h to check.
 * It holds facts and no conclusions: which places each step reads and writes, and where its calls return to.
 * Codegen.journal is null unless the function is being verified. */
#pragma once

#include "jit/regalloc/codegen.h"

typedef enum EventKind {
    EVENT_ARRIVAL,     /* the calling convention has left `inst` in `to` */
    EVENT_MOVE,        /* `inst` is copied from `from` to `to`, or computed there if `from` is LOCATION_FOLDED */
    EVENT_READ,        /* the next instruction expects `inst` in `from` */
    EVENT_INSTRUCTION, /* `inst` runs, destroys some registers, and leaves any result in `to` */
} EventKind;

typedef struct Event {
    EventKind kind;
    Location to;
    Location from;
    RegisterSet destroyed;
    const IrInst *inst;
} Event;

typedef VECTOR(Event) EventList;

struct Journal {
    Arena *arena;
    EventList *blocks;        /* by block id; empty for a block that got no code */
    EventList *current;       /* null while the emitter makes moves of its own, within an instruction */
    uint32_t *return_offsets; /* by value id: where the instruction's call or slow path returns to, or 0 */
    bool *has_code;           /* by value id: emitted, by itself or as part of its user */
};

/* Empties the journal, and has `gen` keep it from now on. */
void journal_open(Codegen *gen, Journal *journal);
void journal_begin_block(Journal *journal, const IrBlock *block);
void journal_move(Journal *journal, Location to, Location from, const IrInst *value);
/* Moves are recorded again after the next journal_begin_block or journal_end_instruction. */
void journal_begin_instruction(Codegen *gen, const IrInst *inst, Location result);
/* `return_offset` counts only if the instruction is a call. */
void journal_end_instruction(Journal *journal, const IrInst *inst, uint32_t return_offset);
