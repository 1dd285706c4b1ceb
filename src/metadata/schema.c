#include "metadata/schema.h"

const ColumnSchema md_column_schemas[MD_COLUMN_COUNT] = {
#define MD_COLUMN(table, name, kind, target) {MD_##table, CELL_##kind, target, false},
#define MD_KEY(table, name, kind, target) {MD_##table, CELL_##kind, target, true},
#include "metadata/tables.def"
};

const CodedSchema md_coded_schemas[CODED_COUNT] = {
#define MD_CODED(name, bits, ...) {bits, sizeof((uint8_t[]){__VA_ARGS__}), {__VA_ARGS__}},
#include "metadata/tables.def"
};

const char *md_table_name(MdTable table)
{
    static const char *const names[MD_TABLE_COUNT] = {
#define MD_TABLE(name, number, text) [number] = (text),
#include "metadata/tables.def"
    };
    return table < MD_TABLE_COUNT ? names[table] : "unknown";
}
