/* A portable PDB is metadata with tables of its own, of which the first two are all that lines need. */
#include "metadata/pdb.h"

#include "base/text.h"
#include "metadata/blob.h"
#include "metadata/schema.h"

enum { DOCUMENT_TABLE = 0x30, METHOD_TABLE = 0x31, WIDE_GUIDS = 0x2, WIDE_BLOBS = 0x4 };
enum { LONGEST_PATH = 4096 }; /* a longer one names no file, and is cut */

typedef struct Table {
    Bytes rows;
    uint32_t count;
    size_t stride;
} Table;

typedef struct Pdb {
    Bytes blobs;
    Table documents; /* name, hash algorithm, hash, language */
    Table methods;   /* document, sequence points */
    bool has_wide_blobs;
} Pdb;

typedef struct Point {
    uint32_t document;
    uint32_t line; /* 0 until the first statement */
} Point;

static Bytes find_stream(Bytes file, const char *wanted)
{
    BlobReader reader = blob_reader(file);
    if (blob_u32(&reader) != MD_SIGNATURE)
        return (Bytes){0};
    blob_u64(&reader); /* version and a reserved word */
    blob_bytes(&reader, blob_u32(&reader));
    blob_u16(&reader); /* flags */
    for (uint16_t left = blob_u16(&reader); left > 0 && !reader.failed; left--) {
        uint32_t offset = blob_u32(&reader);
        uint32_t size = blob_u32(&reader);
        const char *name = (const char *)reader.next;
        blob_bytes(&reader, align_up(strnlen(name, blob_remaining(&reader)) + 1, 4));
        if (!reader.failed && strcmp(name, wanted) == 0)
            return bytes_slice(file, offset, size);
    }
    return (Bytes){0};
}

static bool has_wide_documents(const Pdb *pdb)
{
    return pdb->documents.count > UINT16_MAX;
}

static bool open_pdb(Pdb *pdb, Bytes file)
{
    pdb->blobs = find_stream(file, "#Blob");
    Bytes tables = find_stream(file, "#~");
    if (!pdb->blobs.data || !tables.data)
        return false;
    BlobReader reader = blob_reader(tables);
    blob_bytes(&reader, 6); /* a reserved word and the version */
    uint8_t heap_flags = blob_u8(&reader);
    blob_u8(&reader); /* reserved */
    uint64_t present = blob_u64(&reader);
    blob_u64(&reader); /* which tables are sorted */
    uint32_t counts[64] = {0};
    for (unsigned table = DOCUMENT_TABLE; table < COUNT_OF(counts); table++)
        counts[table] = present >> table & 1 ? blob_u32(&reader) : 0;

    pdb->has_wide_blobs = heap_flags & WIDE_BLOBS;
    size_t blob_width = pdb->has_wide_blobs ? 4 : 2;
    size_t guid_width = heap_flags & WIDE_GUIDS ? 4 : 2;
    pdb->documents = (Table){.count = counts[DOCUMENT_TABLE], .stride = 2 * (blob_width + guid_width)};
    pdb->methods = (Table){.count = counts[METHOD_TABLE], .stride = (has_wide_documents(pdb) ? 4 : 2) + blob_width};
    pdb->documents.rows = blob_bytes(&reader, pdb->documents.count * pdb->documents.stride);
    pdb->methods.rows = blob_bytes(&reader, pdb->methods.count * pdb->methods.stride);
    return !reader.failed && present << (64 - DOCUMENT_TABLE) == 0;
}

/* A row that does not exist reads as zeros. */
static BlobReader read_row(const Table *table, uint32_t row)
{
    bool exists = row - 1 < table->count;
    return blob_reader(
        (Bytes){table->rows.data + (exists ? (row - 1) * table->stride : 0), exists ? table->stride : 0});
}

static uint32_t read_cell(BlobReader *row, bool is_wide)
{
    return is_wide ? blob_u32(row) : blob_u16(row);
}

static Bytes blob_at(const Pdb *pdb, uint32_t offset)
{
    BlobReader reader = blob_reader(pdb->blobs);
    blob_bytes(&reader, offset);
    Bytes blob = blob_bytes(&reader, blob_compressed(&reader));
    return reader.failed ? (Bytes){pdb->blobs.data, 0} : blob;
}

/* A name is a separator, then the blobs of the parts that it joins. It may repeat one, so its size is no bound. */
static const char *document_path(Arena *arena, const Pdb *pdb, uint32_t document)
{
    BlobReader row = read_row(&pdb->documents, document);
    BlobReader name = blob_reader(blob_at(pdb, read_cell(&row, pdb->has_wide_blobs)));
    char separator = (char)blob_u8(&name);
    Text path = {.arena = arena};
    while (blob_remaining(&name) > 0 && path.length < LONGEST_PATH) {
        Bytes part = blob_at(pdb, blob_compressed(&name));
        text_add_bytes(&path, (const char *)part.data, MIN(part.size, (size_t)LONGEST_PATH));
        if (separator && blob_remaining(&name) > 0)
            text_add_char(&path, separator);
    }
    return text_string(&path);
}

/* Moves `point` on by one record. A hidden one, for code that the compiler made up, leaves it as it is. */
static void read_position(BlobReader *reader, uint32_t document, Point *point)
{
    uint32_t lines = blob_compressed(reader);
    uint32_t columns = blob_compressed(reader);
    if (lines == 0 && columns == 0)
        return;
    point->line += point->line ? (uint32_t)blob_compressed_signed(reader) : blob_compressed(reader);
    point->document = document;
    blob_compressed(reader); /* the first column */
}

static Point find_point(const Pdb *pdb, uint32_t method_row, uint32_t il_offset)
{
    BlobReader row = read_row(&pdb->methods, method_row);
    uint32_t document = read_cell(&row, has_wide_documents(pdb));
    BlobReader reader = blob_reader(blob_at(pdb, read_cell(&row, pdb->has_wide_blobs)));
    blob_compressed(&reader); /* the locals' signature */
    if (document == 0)
        document = blob_compressed(&reader);
    Point point = {0};
    uint32_t offset = 0;
    for (bool is_first = true; blob_remaining(&reader) > 0; is_first = false) {
        uint32_t distance = blob_compressed(&reader);
        offset += distance;
        if (offset > il_offset && point.line)
            break;
        if (distance == 0 && !is_first)
            document = blob_compressed(&reader);
        else
            read_position(&reader, document, &point);
    }
    return reader.failed ? (Point){0} : point;
}

bool pdb_find_line(Arena *arena, Bytes file, Token method, uint32_t il_offset, SourceLine *found)
{
    Pdb pdb;
    if (!open_pdb(&pdb, file))
        return false;
    Point point = find_point(&pdb, token_row(method), il_offset);
    *found = (SourceLine){point.line ? document_path(arena, &pdb, point.document) : "", point.line};
    return point.line != 0;
}
