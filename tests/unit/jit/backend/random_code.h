/* The straight-line half of random_program.h. */
#pragma once

#include "jit/ir/ir.h"

enum { MAX_VARIABLES = 64, RECENT_VALUES = 24, FUEL_VARIABLE = 0 };

typedef struct Author {
    IrFunction *function;
    IrBlock *block;
    uint64_t seed;
    unsigned call_rarity;
    unsigned risk_rarity; /* of an operation that is likely to throw */
    uint32_t variable_count;
    IrType types[MAX_VARIABLES];
    IrLocal *homes[MAX_VARIABLES];  /* baseline */
    IrInst *current[MAX_VARIABLES]; /* optimized */
    IrInst *recent[RECENT_VALUES];  /* of this block */
    IrLocal *buffer;
    MethodTable *table;
} Author;

unsigned author_choose(Author *author, unsigned count);
IrType author_type(Author *author);
IrInst *author_emit(Author *author, IrOp op, IrType type, uint32_t input_count, IrInst *const *inputs);
#define AUTHOR_EMIT(author, op, type, ...) \
    author_emit(author, op, type, COUNT_OF(((IrInst *[]){__VA_ARGS__})), (IrInst *[]){__VA_ARGS__})
IrInst *author_integer(Author *author, IrType type, int64_t integer);

IrInst *author_get(Author *author, uint32_t variable);
void author_set(Author *author, uint32_t variable, IrInst *value);

IrInst *author_expression(Author *author, IrType type, unsigned depth);
/* An instruction with a condition on two new inputs, and the other two if they are not null. */
IrInst *author_comparison(Author *author, IrOp op, IrType type, IrInst *third, IrInst *fourth);
void author_call(Author *author, uint32_t argument_count, IrInst **arguments);
void author_statement(Author *author);
