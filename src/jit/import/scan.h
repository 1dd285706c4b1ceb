/* jit/import/scan.h: one pass over a method's IL that finds its blocks and how it uses its variables.
 * Guarantees: every instruction decodes and suits its prefixes, every branch and clause boundary is the start of an
 * instruction, and the rules of structure.h hold. The result depends on the IL alone,
 * so profiles can count by block number. */
#pragma once

#include "metadata/il_body.h"

/* The innermost exception clauses around some code. Of clauses that share a try block, the first is innermost. */
typedef struct Surroundings {
    const IlClause *guard;   /* whose try block holds it, or null */
    const IlClause *handler; /* whose handler holds it, or null */
    bool is_in_filter;
} Surroundings;

typedef struct ClausePlace {
    Surroundings around;        /* its try block and its handler alike */
    const IlClause *next_guard; /* what an exception in its try block meets next */
} ClausePlace;

typedef struct IlBlock {
    uint32_t offset;
    bool is_join;        /* reached in more than one way, or at the edge of a region */
    bool is_loop_header; /* the target of a backward branch */
    bool is_in_loop;
    bool throws; /* ends in `throw` */
} IlBlock;

typedef struct VariableUse {
    uint8_t stores; /* 0, 1, or 2 for more */
    bool has_address_taken;
} VariableUse;

typedef struct IlScan {
    uint32_t block_count;
    IlBlock *blocks;
    uint32_t *block_numbers; /* by offset, up to the code's size: the block that starts there plus one, or 0 */
    VariableUse *variables;  /* the arguments, then the locals */
    /* Null without clauses. */
    Surroundings *block_surroundings;
    ClausePlace *clause_places;
    bool has_loop;
    bool has_return;
    bool has_virtual_call;
    bool has_rethrow;
    bool has_localloc;
    bool has_tail_call; /* `tail.` or `jmp` */
} IlScan;

MUST_USE bool scan_body(Arena *arena, const IlBody *body, uint32_t argument_count, uint32_t local_count, IlScan *scan,
                        Error *err);

/* Those of the block that holds `offset`. */
Surroundings scan_surroundings(const IlScan *scan, uint32_t offset);

typedef enum VariableAction { VARIABLE_NONE, VARIABLE_LOAD, VARIABLE_STORE, VARIABLE_ADDRESS } VariableAction;

/* What the instructions on arguments and locals do, by IL_INDEX. The number is `implied` plus the operand. */
typedef struct VariableOpcode {
    uint8_t action;
    bool is_local;
    uint8_t implied;
} VariableOpcode;

extern const VariableOpcode variable_opcodes[];
