/* metadata/schema.h: tables.def as data. Private to src/metadata. */
#pragma once

#include "metadata/metadata.h"

typedef enum CellKind { CELL_U16, CELL_U32, CELL_STRING, CELL_GUID, CELL_BLOB, CELL_ROW, CELL_CODED } CellKind;

typedef enum CodedIndex {
#define MD_CODED(name, bits, ...) CODED_##name,
#include "metadata/tables.def"
    CODED_COUNT
} CodedIndex;

typedef struct ColumnSchema {
    uint8_t table;
    uint8_t kind;   /* a CellKind */
    uint8_t target; /* an MdTable or a CodedIndex */
    bool is_key;
} ColumnSchema;

typedef struct CodedSchema {
    uint8_t tag_bits;
    uint8_t table_count;
    uint8_t tables[22];
} CodedSchema;

/* Columns ascend by table, and stand in the order of their cells. */
extern const ColumnSchema md_column_schemas[MD_COLUMN_COUNT];
extern const CodedSchema md_coded_schemas[CODED_COUNT];

/* The cell that points at `target`, or 0 if the column cannot. */
uint32_t md_encode_target(const ColumnSchema *schema, Token target);

/* The signature of the metadata root (II.24.2.1). */
enum { MD_SIGNATURE = 0x424A5342, MD_GUID_SIZE = 16 };
