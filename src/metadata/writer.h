/* metadata/writer.h: metadata that grows, as AssemblyBuilder's does. It is read through metadata.h like any other.
 * Guarantees:
 *  - A row is visible only once it is complete. Rows are never removed or renumbered.
 *  - Whatever a reader was given stays valid: a table, heap or list that is full is copied, and the old one is kept.
 *  - Equal strings and equal blobs share one offset.
 * Threads: writers exclude one another, and all other users of the arena. Readers need no lock. */
#pragma once

#include "base/arena.h"
#include "metadata/metadata.h"

/* The content of one cell. A ROW or CODED column takes a token as its number, and a GUID column takes bytes. */
typedef struct MdValue {
    MdColumn column;
    uint32_t number;
    const char *text;
    Bytes bytes;
} MdValue;

/* Some cells of one table, at least one. The others are zero. */
typedef struct MdRow {
    const MdValue *values;
    size_t count;
} MdRow;

#define MD_NUMBER(name, value) ((MdValue){.column = (name), .number = (value)})
#define MD_TEXT(name, value) ((MdValue){.column = (name), .text = (value)})
#define MD_BYTES(name, ...) ((MdValue){.column = (name), .bytes = (__VA_ARGS__)})
#define MD_ROW(...) ((MdRow){(MdValue[]){__VA_ARGS__}, sizeof((MdValue[]){__VA_ARGS__}) / sizeof(MdValue)})

/* Makes `md` empty and able to grow into `arena`. */
void md_start_growing(Metadata *md, const char *name, Arena *arena);

MdTable md_column_table(MdColumn column);

/* These return 0 if the table or heap is full. */
Token md_append(Metadata *md, MdRow row);
/* Finds the equal row that an earlier call added, or adds it. */
Token md_intern(Metadata *md, MdRow row);
/* Adds a row to the members of `owner`: see md_members. */
Token md_append_member(Metadata *md, MdColumn list, uint32_t owner, MdRow row);
Token md_intern_user_string(Metadata *md, Bytes units);

/* Changes a cell by which no row is searched for. A row that does not exist is left so. */
void md_set(Metadata *md, uint32_t row, MdValue value);
