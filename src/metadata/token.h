/* metadata/token.h: a token names a row of a table (ECMA-335 II.22). Rows count from 1; row 0 means none. */
#pragma once

#include "base/common.h"

typedef uint32_t Token;

/* MD_TYPE_DEF, MD_METHOD_DEF and so on. */
typedef enum MdTable {
#define MD_TABLE(name, number, text) MD_##name = (number),
#include "metadata/tables.def"
    MD_TABLE_COUNT,
    MD_USER_STRING = 0x70, /* the "row" is an offset into the user string heap */
    MD_NO_TABLE = 0xFF,    /* the table of a token decoded from an undefined tag */
} MdTable;

enum { TOKEN_ROW_MASK = 0xFFFFFF };

static inline Token token_make(MdTable table, uint32_t row)
{
    return (uint32_t)table << 24 | row;
}

static inline MdTable token_table(Token token)
{
    return (MdTable)(token >> 24);
}

static inline uint32_t token_row(Token token)
{
    return token & TOKEN_ROW_MASK;
}

static inline bool token_is_nil(Token token)
{
    return token_row(token) == 0;
}
