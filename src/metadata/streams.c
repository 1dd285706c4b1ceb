/* metadata/streams.c: finds the heaps and lays out the tables (ECMA-335 II.24.2). */
#include "metadata/blob.h"
#include "metadata/pe.h"
#include "metadata/schema.h"

#include <stdlib.h>

enum { WIDE_STRINGS = 0x1, WIDE_GUIDS = 0x2, WIDE_BLOBS = 0x4, HAS_EXTRA_WORD = 0x40 };

static Bytes *stream_named(Metadata *md, Bytes *tables, const char *name)
{
    if (strcmp(name, "#~") == 0 || strcmp(name, "#-") == 0)
        return tables;
    if (strcmp(name, "#Strings") == 0)
        return &md->strings;
    if (strcmp(name, "#Blob") == 0)
        return &md->blobs;
    if (strcmp(name, "#GUID") == 0)
        return &md->guids;
    return strcmp(name, "#US") == 0 ? &md->user_strings : NULL;
}

static bool read_stream_header(Metadata *md, Bytes root, BlobReader *reader, Bytes *tables, Error *err)
{
    uint32_t offset = blob_u32(reader);
    uint32_t size = blob_u32(reader);
    const char *name = (const char *)reader->next;
    blob_bytes(reader, align_up(strnlen(name, blob_remaining(reader)) + 1, 4));
    Bytes content = bytes_slice(root, offset, size);
    if (reader->failed || !content.data)
        return pe_bad_image(md->name, err, "a stream lies outside its metadata");
    Bytes *stream = stream_named(md, tables, name);
    if (stream)
        *stream = content;
    return true;
}

static bool read_root(Metadata *md, Bytes root, Bytes *tables, Error *err)
{
    BlobReader reader = blob_reader(root);
    uint32_t signature = blob_u32(&reader);
    blob_u64(&reader); /* version and a reserved word */
    Bytes version = blob_bytes(&reader, blob_u32(&reader));
    blob_u16(&reader); /* flags */
    uint16_t stream_count = blob_u16(&reader);
    if (reader.failed || signature != MD_SIGNATURE)
        return pe_bad_image(md->name, err, "its metadata header is damaged");
    md->runtime_version = (Bytes){version.data, strnlen((const char *)version.data, version.size)};
    for (uint16_t i = 0; i < stream_count; i++) {
        if (!read_stream_header(md, root, &reader, tables, err))
            return false;
    }
    if (md->strings.size > 0 && md->strings.data[md->strings.size - 1] != '\0')
        return pe_bad_image(md->name, err, "its string heap is not terminated");
    return tables->data || pe_bad_image(md->name, err, "it has no metadata tables");
}

static bool coded_is_wide(const Metadata *md, const CodedSchema *coded)
{
    for (unsigned i = 0; i < coded->table_count; i++) {
        if (md_row_count(md, coded->tables[i]) >= 0x10000u >> coded->tag_bits)
            return true;
    }
    return false;
}

static bool cell_is_wide(const Metadata *md, const ColumnSchema *column, uint8_t heap_flags)
{
    switch (column->kind) {
    case CELL_U16:
        return false;
    case CELL_STRING:
        return heap_flags & WIDE_STRINGS;
    case CELL_GUID:
        return heap_flags & WIDE_GUIDS;
    case CELL_BLOB:
        return heap_flags & WIDE_BLOBS;
    case CELL_ROW:
        return md->row_counts[column->target] > UINT16_MAX;
    case CELL_CODED:
        return coded_is_wide(md, &md_coded_schemas[column->target]);
    default:
        return true;
    }
}

/* Places the table whose columns start at `first`, and returns the next table's first column. */
static unsigned place_table(Metadata *md, unsigned first, uint8_t heap_flags, BlobReader *reader)
{
    MdTable table = md_column_schemas[first].table;
    unsigned end = first;
    uint8_t stride = 0;
    for (; end < MD_COLUMN_COUNT && md_column_schemas[end].table == table; end++) {
        md->columns[end].width = cell_is_wide(md, &md_column_schemas[end], heap_flags) ? 4 : 2;
        stride += md->columns[end].width;
    }
    Bytes rows = blob_bytes(reader, (size_t)stride * md->row_counts[table]);
    size_t offset = 0;
    for (unsigned column = first; column < end && rows.size > 0; column++) {
        MdCells *cells = &md->columns[column];
        cells->first = rows.data + offset;
        cells->count = md->row_counts[table];
        cells->stride = stride;
        offset += cells->width;
    }
    return end;
}

/* Only edit-and-continue leaves these tables, which reorder the members of types. */
static bool has_indirection(const Metadata *md)
{
    const uint32_t *counts = md->row_counts;
    return counts[MD_FIELD_PTR] || counts[MD_METHOD_PTR] || counts[MD_PARAM_PTR] || counts[MD_EVENT_PTR] ||
           counts[MD_PROPERTY_PTR];
}

static bool read_tables(Metadata *md, Bytes tables, Error *err)
{
    BlobReader reader = blob_reader(tables);
    blob_u32(&reader); /* reserved */
    md->stream_version = (uint32_t)blob_u8(&reader) << 16;
    md->stream_version |= blob_u8(&reader);
    uint8_t heap_flags = blob_u8(&reader);
    blob_u8(&reader); /* reserved */
    uint64_t present = blob_u64(&reader);
    md->sorted_tables = blob_u64(&reader);
    if (present >> MD_TABLE_COUNT)
        return pe_bad_image(md->name, err, "it has a metadata table of an unknown kind");
    for (unsigned table = 0; table < MD_TABLE_COUNT; table++) {
        md->row_counts[table] = present >> table & 1 ? blob_u32(&reader) : 0;
        if (md->row_counts[table] >= TOKEN_ROW_MASK)
            return pe_bad_image(md->name, err, "its %s table has too many rows", md_table_name(table));
    }
    if (heap_flags & HAS_EXTRA_WORD)
        blob_u32(&reader);
    for (unsigned column = 0; column < MD_COLUMN_COUNT;)
        column = place_table(md, column, heap_flags, &reader);
    if (reader.failed)
        return pe_bad_image(md->name, err, "its metadata tables are cut short");
    if (has_indirection(md))
        return pe_bad_image(md->name, err, "it has edit-and-continue tables, which are not supported");
    return md->row_counts[MD_MODULE] > 0 || pe_bad_image(md->name, err, "its Module table is empty");
}

bool md_open(Metadata *md, const char *name, Bytes root, Error *err)
{
    *md = (Metadata){.name = name};
    Bytes tables = {0};
    return read_root(md, root, &tables, err) && read_tables(md, tables, err);
}

void md_close(Metadata *md)
{
    for (unsigned column = 0; column < MD_COLUMN_COUNT; column++)
        free(atomic_exchange(&md->orders[column], NULL));
}
