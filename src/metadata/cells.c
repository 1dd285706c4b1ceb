/* metadata/cells.c: decodes cells that point into heaps and other tables. */
#include "metadata/blob.h"
#include "metadata/schema.h"

static Bytes heap_entry(Bytes heap, uint32_t offset)
{
    if (offset >= heap.size)
        return (Bytes){0};
    BlobReader reader = blob_reader((Bytes){heap.data + offset, heap.size - offset});
    return blob_bytes(&reader, blob_compressed(&reader));
}

Bytes md_blob(const Metadata *md, MdColumn column, uint32_t row)
{
    return heap_entry(md->blobs, md_cell(md, column, row));
}

bool md_user_string(const Metadata *md, Token token, Bytes *units)
{
    *units = heap_entry(md->user_strings, token_row(token));
    units->size &= ~(size_t)1; /* the last byte only says whether the text is plain */
    return token_table(token) == MD_USER_STRING && units->data;
}

const uint8_t *md_guid(const Metadata *md, MdColumn column, uint32_t row)
{
    static const uint8_t zero[MD_GUID_SIZE];
    uint32_t index = md_cell(md, column, row) - 1;
    const uint8_t *guid = bytes_slice(md->guids, (size_t)index * MD_GUID_SIZE, MD_GUID_SIZE).data;
    return guid ? guid : zero;
}

Token md_token(const Metadata *md, MdColumn column, uint32_t row)
{
    const ColumnSchema *schema = &md_column_schemas[column];
    uint32_t cell = md_cell(md, column, row);
    /* No table has TOKEN_ROW_MASK rows, so a row that is too large stays invalid. */
    if (schema->kind == CELL_ROW)
        return token_make(schema->target, MIN(cell, TOKEN_ROW_MASK));
    ASSERT(schema->kind == CELL_CODED);
    const CodedSchema *coded = &md_coded_schemas[schema->target];
    uint32_t tag = cell & ((1u << coded->tag_bits) - 1);
    MdTable table = tag < coded->table_count ? coded->tables[tag] : MD_NO_TABLE;
    return token_make(table, MIN(cell >> coded->tag_bits, TOKEN_ROW_MASK));
}

static bool read_name(const Metadata *md, MdColumn name_column, uint32_t row, const char **name_space,
                      const char **name)
{
    *name = md_string(md, name_column, row);
    *name_space = md_string(md, name_column + 1, row); /* the next column in all three tables */
    return row - 1 < md->columns[name_column].count;
}

bool md_type_name(const Metadata *md, Token type, const char **name_space, const char **name)
{
    switch (token_table(type)) {
    case MD_TYPE_DEF:
        return read_name(md, MD_TYPE_DEF_NAME, token_row(type), name_space, name);
    case MD_TYPE_REF:
        return read_name(md, MD_TYPE_REF_NAME, token_row(type), name_space, name);
    case MD_EXPORTED_TYPE:
        return read_name(md, MD_EXPORTED_TYPE_NAME, token_row(type), name_space, name);
    default:
        *name_space = "";
        *name = "";
        return false;
    }
}
