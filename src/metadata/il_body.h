/* metadata/il_body.h: the header and exception clauses of a method body (ECMA-335 II.25.4).
 * Guarantees: the code lies inside the bytes given, and every clause inside the code. Whether clauses nest properly
 * and start on instructions is for the compiler to judge. */
#pragma once

#include "base/arena.h"
#include "base/error.h"
#include "metadata/token.h"

typedef enum IlClauseKind {
    IL_CLAUSE_CATCH = 0,
    IL_CLAUSE_FILTER = 1,
    IL_CLAUSE_FINALLY = 2,
    IL_CLAUSE_FAULT = 4,
} IlClauseKind;

/* Laid out as a fat clause, which is also how CoreLib describes the clauses of a DynamicMethod. */
typedef struct IlClause {
    uint32_t kind; /* an IlClauseKind */
    uint32_t try_offset;
    uint32_t try_length;
    uint32_t handler_offset;
    uint32_t handler_length;
    union {
        Token class_token;
        uint32_t filter_offset;
    };
} IlClause;

typedef struct IlBody {
    Bytes code;
    uint16_t max_stack;
    bool init_locals;
    Token locals_token; /* a StandAloneSig, or 0 */
    uint32_t clause_count;
    const IlClause *clauses; /* inner clauses first */
} IlBody;

/* `bytes` starts at the header and may run past the body, as pe_from_rva's result does. Only the clauses are put in
 * `arena`. Fails with ERR_BAD_IMAGE, or ERR_INVALID_PROGRAM for a clause; the caller adds which method it was. */
MUST_USE bool il_body_read(Arena *arena, Bytes bytes, IlBody *body, Error *err);
/* Reads exception sections alone, as DynamicILInfo supplies them, into a body whose code is set. */
MUST_USE bool il_body_read_clauses(Arena *arena, Bytes sections, IlBody *body, Error *err);
/* For bodies that were not read by the functions above. */
MUST_USE bool il_body_check_clauses(const IlBody *body, Error *err);
