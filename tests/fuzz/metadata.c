/* metadata.c: a PE file, and every cell, list, body and resource in it. */
#include "fuzz.h"

#include "metadata/attributes.h"
#include "metadata/blob.h"
#include "metadata/il_reader.h"
#include "metadata/schema.h"

/* Rows past these hold nothing new, and one file may claim millions. */
enum { MOST_ROWS = 48 };

static uint32_t rows_to_read(const Metadata *md, MdTable table)
{
    return MIN(md_row_count(md, table), (uint32_t)MOST_ROWS) + 1; /* with one that may not exist */
}

static void check_rows(const Metadata *md, MdTable table, MdRows rows)
{
    if (rows.count > 0)
        ASSERT(md_rows_at(rows, 0) > 0 && md_rows_at(rows, rows.count - 1) <= md_row_count(md, table));
}

static void skip_signature(Bytes blob)
{
    BlobReader reader = blob_reader(blob);
    SigHeader header = blob_method_header(&reader);
    for (uint32_t index = 0; index <= header.parameter_count && !reader.failed; index++)
        blob_skip_type(&reader);
    ASSERT(reader.next <= reader.end);
}

static void read_cell(const Metadata *md, MdColumn column, uint32_t row)
{
    const ColumnSchema *schema = &md_column_schemas[column];
    switch (schema->kind) {
    case CELL_STRING:
        fuzz_touch_text(md_string(md, column, row));
        break;
    case CELL_GUID:
        fuzz_touch((Bytes){md_guid(md, column, row), MD_GUID_SIZE});
        break;
    case CELL_BLOB:
        fuzz_touch(md_blob(md, column, row));
        skip_signature(md_blob(md, column, row));
        break;
    case CELL_ROW:
    case CELL_CODED:
        check_rows(md, schema->table, md_find_all(md, column, md_token(md, column, row)));
        break;
    default:
        md_cell(md, column, row);
    }
}

static void read_lists(const Metadata *md)
{
    for (uint32_t row = 0; row <= rows_to_read(md, MD_TYPE_DEF); row++) {
        check_rows(md, MD_FIELD, md_members(md, MD_TYPE_DEF_FIELDS, row));
        check_rows(md, MD_METHOD_DEF, md_members(md, MD_TYPE_DEF_METHODS, row));
        check_rows(md, MD_PARAM, md_members(md, MD_METHOD_DEF_PARAMS, row));
        check_rows(md, MD_PROPERTY, md_properties(md, row));
        check_rows(md, MD_EVENT, md_events(md, row));
        ASSERT(md_member_owner(md, MD_TYPE_DEF_METHODS, row) <= md_row_count(md, MD_TYPE_DEF));
        md_enclosing_type(md, row);
        Bytes arguments;
        if (md_find_attribute(md, token_make(MD_TYPE_DEF, row), "System", "FlagsAttribute", &arguments))
            fuzz_touch(arguments);
    }
}

static void read_body(const Metadata *md, Bytes bytes)
{
    Arena arena = arena_open();
    IlBody body;
    Error err;
    IlInstruction instruction;
    if (!il_body_read(&arena, bytes, &body, &err))
        body.code = (Bytes){0};
    fuzz_touch(body.code);
    for (uint32_t offset = 0; il_decode(body.code, offset, &instruction); offset = instruction.next) {
        Bytes units;
        if (instruction.opcode == IL_SWITCH && instruction.case_count)
            il_switch_target(body.code, &instruction, 0);
        if (instruction.opcode == IL_LDSTR && md_user_string(md, instruction.token, &units))
            fuzz_touch(units);
    }
    arena_close(&arena);
}

static void read_contents(const PeImage *image, const Metadata *md)
{
    for (uint32_t row = 1; row <= rows_to_read(md, MD_METHOD_DEF); row++)
        read_body(md, pe_from_rva(image, md_cell(md, MD_METHOD_DEF_RVA, row)));
    for (uint32_t row = 1; row <= rows_to_read(md, MD_MANIFEST_RESOURCE); row++) {
        Bytes content;
        Error err;
        if (pe_resource(image, md_cell(md, MD_MANIFEST_RESOURCE_OFFSET, row), &content, &err))
            fuzz_touch(content);
    }
    for (uint32_t row = 1; row <= rows_to_read(md, MD_FIELD_RVA); row++)
        fuzz_touch(pe_from_rva(image, md_cell(md, MD_FIELD_RVA_RVA, row)));
}

static void run(Bytes input)
{
    PeImage image;
    Metadata md;
    Error err;
    if (!pe_open_memory(&image, "input", input, &err) || !md_open(&md, "input", image.metadata, &err))
        return;
    fuzz_touch(md.runtime_version);
    for (MdColumn column = 0; column < MD_COLUMN_COUNT; column++) {
        for (uint32_t row = 1; row <= rows_to_read(&md, md_column_schemas[column].table); row++)
            read_cell(&md, column, row);
    }
    read_lists(&md);
    read_contents(&image, &md);
    md_close(&md);
}

/* Every other change is libFuzzer's, which are the ones that reach the headers and cut the file short. */
static bool mutate(uint8_t *data, size_t size)
{
    static unsigned turn;
    return turn++ % 2 && fuzz_mutate_metadata(data, size);
}

const FuzzTarget fuzz_metadata = {"metadata", NULL, run, mutate};
