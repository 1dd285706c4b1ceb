#include "metadata/pe_strip.h"

#include "base/vector.h"
#include "metadata/blob.h"
#include "metadata/il_body.h"
#include "metadata/pe_layout.h"

#include <stdlib.h>

enum {
    DATA_ALIGNMENT = 64, /* RVAs and file offsets agree modulo this, so field data stays aligned */
    SMALLEST_GAP = 8192, /* that is worth a section: finding an RVA takes a step for each */
    MOST_SECTIONS = 64,
    LARGEST_CLAUSE = 24,
    CLAUSES_OVERHEAD = 8, /* padding and a section's header */
    LARGEST_PRIMITIVE = 8,
};

/* Bytes of the original that stay. */
typedef struct Range {
    uint32_t rva;
    Bytes bytes;
} Range;

typedef struct Stripper {
    Arena *arena;
    const PeImage *image;
    size_t header_offset;   /* of the PE signature */
    size_t sections_offset; /* of the section table */
    size_t directories_offset;
    VECTOR(Range) ranges;
} Stripper;

static void store_u32(uint8_t *at, size_t value)
{
    memcpy(at, &(uint32_t){(uint32_t)value}, sizeof(uint32_t));
}

/* Keeps as much of it as its section holds. */
static void keep(Stripper *stripper, uint32_t rva, size_t size)
{
    Bytes bytes = pe_from_rva(stripper->image, rva);
    bytes.size = MIN(bytes.size, size);
    if (rva != 0 && bytes.size > 0)
        VECTOR_PUSH(stripper->arena, &stripper->ranges, (Range){rva, bytes});
}

/* Returns the bytes that the (RVA, size) pair describes. */
static Bytes keep_directory(Stripper *stripper, const uint8_t *directory)
{
    keep(stripper, load_u32(directory), load_u32(directory + 4));
    return bytes_slice(pe_from_rva(stripper->image, load_u32(directory)), 0, load_u32(directory + 4));
}

static size_t directory_offset(const Stripper *stripper, size_t index)
{
    return stripper->directories_offset + index * DIRECTORY_SIZE;
}

static void keep_headers(Stripper *stripper)
{
    const uint8_t *file = stripper->image->file.data;
    const uint8_t *cli = keep_directory(stripper, file + directory_offset(stripper, CLI_DIRECTORY_INDEX)).data;
    keep_directory(stripper, cli + CLI_METADATA);
    keep_directory(stripper, cli + CLI_RESOURCES);
    keep_directory(stripper, cli + CLI_NATIVE_HEADER);
    Bytes records = keep_directory(stripper, file + directory_offset(stripper, DEBUG_DIRECTORY_INDEX));
    for (size_t at = 0; at + DEBUG_RECORD_SIZE <= records.size; at += DEBUG_RECORD_SIZE)
        keep(stripper, load_u32(records.data + at + DEBUG_DATA_RVA), load_u32(records.data + at + DEBUG_DATA_SIZE));
}

/* The two sizes that follow may be too large, but never too small. */

static size_t body_size(Arena *arena, Bytes bytes)
{
    IlBody body;
    Error ignored;
    if (!il_body_read(arena, bytes, &body, &ignored))
        return SIZE_MAX;
    size_t code_end = (size_t)(body.code.data - bytes.data) + body.code.size;
    return code_end + CLAUSES_OVERHEAD + (size_t)body.clause_count * LARGEST_CLAUSE;
}

static size_t field_size(const Metadata *md, uint32_t field)
{
    BlobReader reader = blob_reader(md_blob(md, MD_FIELD_SIGNATURE, field));
    blob_u8(&reader);
    uint8_t element = blob_u8(&reader);
    if (element >= ELEMENT_BOOLEAN && element <= ELEMENT_R8)
        return LARGEST_PRIMITIVE;
    Token type = element == ELEMENT_VALUETYPE ? blob_type_token(&reader) : 0;
    if (token_table(type) != MD_TYPE_DEF || md_members(md, MD_TYPE_DEF_FIELDS, token_row(type)).count > 0)
        return SIZE_MAX;
    return MAX(md_cell(md, MD_CLASS_LAYOUT_SIZE, md_find(md, MD_CLASS_LAYOUT_PARENT, type)), 1);
}

static void keep_members(Stripper *stripper, const Metadata *md)
{
    for (uint32_t row = 1; row <= md_row_count(md, MD_METHOD_DEF); row++) {
        uint32_t rva = md_cell(md, MD_METHOD_DEF_RVA, row);
        if (rva != 0)
            keep(stripper, rva, body_size(stripper->arena, pe_from_rva(stripper->image, rva)));
    }
    for (uint32_t row = 1; row <= md_row_count(md, MD_FIELD_RVA); row++)
        keep(stripper, md_cell(md, MD_FIELD_RVA_RVA, row), field_size(md, md_cell(md, MD_FIELD_RVA_FIELD, row)));
}

static int compare_ranges(const void *left, const void *right)
{
    const Range *first = left;
    const Range *second = right;
    return (first->rva > second->rva) - (first->rva < second->rva);
}

/* Ranges of different sections stay apart: they are not as far apart in the file as their RVAs are. */
static void join_ranges(Stripper *stripper, size_t smallest_gap)
{
    Range *last = stripper->ranges.items;
    VECTOR_EACH(range, &stripper->ranges) {
        size_t distance = range->rva - last->rva;
        if (distance < last->bytes.size + smallest_gap && range->bytes.data - last->bytes.data == (ptrdiff_t)distance)
            last->bytes.size = MAX(last->bytes.size, distance + range->bytes.size);
        else
            *++last = *range;
    }
    stripper->ranges.count = (uint32_t)(last - stripper->ranges.items) + 1;
}

static size_t place_range(size_t end_of_former, const Range *range)
{
    return align_up(end_of_former, DATA_ALIGNMENT) + range->rva % DATA_ALIGNMENT;
}

static void write_headers(const Stripper *stripper, uint8_t *copy, size_t headers_size)
{
    memcpy(copy, stripper->image->file.data, stripper->sections_offset);
    memcpy(copy + stripper->header_offset + PE_SECTION_COUNT, &(uint16_t){(uint16_t)stripper->ranges.count},
           sizeof(uint16_t));
    store_u32(copy + stripper->header_offset + PE_HEADER_SIZE + OPTIONAL_HEADERS_SIZE, headers_size);
    for (size_t index = 0; index < CLI_DIRECTORY_INDEX; index++) {
        if (index != DEBUG_DIRECTORY_INDEX)
            memset(copy + directory_offset(stripper, index), 0, DIRECTORY_SIZE);
    }
}

static void write_section(const Stripper *stripper, uint8_t *copy, size_t index, size_t offset)
{
    const Range *range = &stripper->ranges.items[index];
    uint8_t *section = copy + stripper->sections_offset + index * SECTION_SIZE;
    memcpy(section, stripper->image->sections.data, SECTION_SIZE);
    store_u32(section + SECTION_VIRTUAL_SIZE, range->bytes.size);
    store_u32(section + SECTION_RVA, range->rva);
    store_u32(section + SECTION_RAW_SIZE, range->bytes.size);
    store_u32(section + SECTION_RAW_OFFSET, offset);
    memcpy(copy + offset, range->bytes.data, range->bytes.size);
}

/* They alone give file offsets as well as RVAs. */
static void move_debug_records(const Stripper *stripper, const PeImage *copy)
{
    const uint8_t *directory = copy->file.data + directory_offset(stripper, DEBUG_DIRECTORY_INDEX);
    size_t size = load_u32(directory + 4);
    uint8_t *records = (uint8_t *)pe_at_rva(copy, load_u32(directory), size);
    for (size_t at = 0; records && at + DEBUG_RECORD_SIZE <= size; at += DEBUG_RECORD_SIZE) {
        const uint8_t *data = pe_from_rva(copy, load_u32(records + at + DEBUG_DATA_RVA)).data;
        store_u32(records + at + DEBUG_DATA_OFFSET, data ? (size_t)(data - copy->file.data) : 0);
    }
}

static Bytes write_copy(const Stripper *stripper)
{
    size_t table_size = (size_t)stripper->ranges.count * SECTION_SIZE;
    size_t headers_size = stripper->sections_offset + table_size;
    size_t size = headers_size;
    VECTOR_EACH(range, &stripper->ranges)
        size = place_range(size, range) + range->bytes.size;
    uint8_t *copy = arena_allocate(stripper->arena, size);
    write_headers(stripper, copy, headers_size);
    size_t end = headers_size;
    for (size_t index = 0; index < stripper->ranges.count; index++) {
        size_t offset = place_range(end, &stripper->ranges.items[index]);
        write_section(stripper, copy, index, offset);
        end = offset + stripper->ranges.items[index].bytes.size;
    }
    PeImage image = {.file = {copy, size}, .sections = {copy + stripper->sections_offset, table_size}};
    move_debug_records(stripper, &image);
    return image.file;
}

Bytes pe_strip(Arena *arena, const PeImage *image, const Metadata *md)
{
    if (!image->is_ready_to_run)
        return image->file;
    Stripper stripper = {
        .arena = arena,
        .image = image,
        .header_offset = load_u32(image->file.data + DOS_PE_OFFSET),
        .sections_offset = (size_t)(image->sections.data - image->file.data),
    };
    size_t cli_directory = image->is_64_bit ? OPTIONAL_CLI_DIRECTORY_64 : OPTIONAL_CLI_DIRECTORY_32;
    stripper.directories_offset =
        stripper.header_offset + PE_HEADER_SIZE + cli_directory - (size_t)CLI_DIRECTORY_INDEX * DIRECTORY_SIZE;
    keep_headers(&stripper);
    keep_members(&stripper, md);
    if (stripper.ranges.count == 0)
        return image->file;
    qsort(stripper.ranges.items, stripper.ranges.count, sizeof(Range), compare_ranges);
    join_ranges(&stripper, SMALLEST_GAP);
    return stripper.ranges.count <= MOST_SECTIONS ? write_copy(&stripper) : image->file;
}
