/* metadata/metadata.h: the tables and heaps of one module (ECMA-335 II.22 and II.24).
 * Guarantees:
 *  - Opening reads only headers, so its cost does not depend on the module's size.
 *  - No argument and no content makes an accessor read outside the metadata. A row that does not exist reads as
 *    zeros, a bad string as "" and a bad blob as empty. But a token read from a cell may name a row that does not
 *    exist: test it with md_has_token before using it as an index.
 *  - Sets of rows come as MdRows, so that callers depend neither on the order of a table nor on its being fixed.
 * Threads: any thread may read at any time. */
#pragma once

#include "base/error.h"
#include "base/limits.h"
#include "metadata/bytes.h"
#include "metadata/flags.h"
#include "metadata/token.h"

/* MD_<table>_<column>, such as MD_TYPE_DEF_NAME. */
typedef enum MdColumn {
#define MD_COLUMN(table, name, kind, target) MD_##table##_##name,
#include "metadata/tables.def"
    MD_COLUMN_COUNT
} MdColumn;

typedef struct MdCells {
    const uint8_t *first;
    uint32_t count;
    uint8_t stride;
    uint8_t width; /* 2 or 4 */
} MdCells;

typedef struct Metadata {
    const char *name; /* for messages; borrowed */
    Bytes strings;    /* ends in a NUL */
    Bytes blobs;
    Bytes guids;
    Bytes user_strings;
    Bytes runtime_version;   /* such as "v4.0.30319"; not terminated */
    uint32_t stream_version; /* major << 16 | minor */
    uint64_t sorted_tables;
    uint32_t row_counts[MD_TABLE_COUNT];
    MdCells columns[MD_COLUMN_COUNT];
    _Atomic(uint32_t *) orders[MD_COLUMN_COUNT]; /* rows by ascending cell, made when an unsorted column is searched */
    struct MdGrowth *growth;                     /* null unless the tables grow: see metadata/writer.h */
} Metadata;

/* `root` starts at the metadata signature. It and `name` must outlive `md`. */
MUST_USE bool md_open(Metadata *md, const char *name, Bytes root, Error *err);
void md_close(Metadata *md);

const char *md_table_name(MdTable table);

static inline uint32_t md_row_count(const Metadata *md, MdTable table)
{
    return table < MD_TABLE_COUNT ? __atomic_load_n(&md->row_counts[table], __ATOMIC_ACQUIRE) : 0;
}

static inline bool md_has_token(const Metadata *md, Token token)
{
    return token_row(token) - 1 < md_row_count(md, token_table(token));
}

/* The raw value: a number, flags, a heap offset, or the row that a ROW column points at. */
static inline uint32_t md_cell(const Metadata *md, MdColumn column, uint32_t row)
{
    const MdCells *cells = &md->columns[column];
    if (UNLIKELY(row - 1 >= __atomic_load_n(&cells->count, __ATOMIC_ACQUIRE)))
        return 0;
    const uint8_t *cell = cells->first + (size_t)(row - 1) * cells->stride;
    return cells->width == 2 ? load_u16(cell) : load_u32(cell);
}

static inline const char *md_string_at(const Metadata *md, uint32_t offset)
{
    return offset < md->strings.size ? (const char *)md->strings.data + offset : "";
}

static inline const char *md_string(const Metadata *md, MdColumn column, uint32_t row)
{
    return md_string_at(md, md_cell(md, column, row));
}

Bytes md_blob(const Metadata *md, MdColumn column, uint32_t row);
/* The target of a ROW or CODED column. Test for "none" with token_is_nil. */
Token md_token(const Metadata *md, MdColumn column, uint32_t row);
/* 16 bytes, zero if the cell is. */
const uint8_t *md_guid(const Metadata *md, MdColumn column, uint32_t row);
/* The UTF-16 units of a string token, which may be unaligned. `units->size` counts bytes. */
MUST_USE bool md_user_string(const Metadata *md, Token token, Bytes *units);

/* Rows that exist, in table order:  for (i = 0; i < rows.count; i++) use(md_rows_at(rows, i)); */
typedef struct MdRows {
    const uint32_t *list; /* null if the rows are consecutive from `first` */
    uint32_t first;
    uint32_t count;
} MdRows;

static inline uint32_t md_rows_at(MdRows rows, uint32_t index)
{
    return rows.list ? rows.list[index] : rows.first + index;
}

/* The members that `row` owns through MD_TYPE_DEF_FIELDS, MD_TYPE_DEF_METHODS, MD_METHOD_DEF_PARAMS,
 * MD_PROPERTY_MAP_PROPERTIES or MD_EVENT_MAP_EVENTS. */
MdRows md_members(const Metadata *md, MdColumn list, uint32_t row);
/* The reverse: the row whose members include `member`, or 0. */
uint32_t md_member_owner(const Metadata *md, MdColumn list, uint32_t member);

/* The rows whose ROW or CODED `column` points at `target`, in logarithmic time. For example:
 *   md_find_all(md, MD_INTERFACE_IMPL_CLASS, type)     md_find_all(md, MD_METHOD_IMPL_CLASS, type)
 *   md_find_all(md, MD_GENERIC_PARAM_OWNER, owner)     md_find_all(md, MD_NESTED_CLASS_ENCLOSING, type)
 *   md_find(md, MD_CLASS_LAYOUT_PARENT, type)          md_find(md, MD_FIELD_RVA_FIELD, field)
 *   md_find(md, MD_IMPL_MAP_MEMBER, method)            md_find(md, MD_CONSTANT_PARENT, field) */
MdRows md_find_all(const Metadata *md, MdColumn column, Token target);
/* The first such row, or 0. */
uint32_t md_find(const Metadata *md, MdColumn column, Token target);

/* These take and return TypeDef rows; 0 is none. A bad file can nest types in a cycle, so bound any climb. */
uint32_t md_enclosing_type(const Metadata *md, uint32_t type_row);
MdRows md_properties(const Metadata *md, uint32_t type_row);
MdRows md_events(const Metadata *md, uint32_t type_row);

/* The names of a TypeDef, TypeRef or ExportedType. False for any other token. */
bool md_type_name(const Metadata *md, Token type, const char **name_space, const char **name);
