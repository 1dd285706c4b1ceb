#include "host/publish/archive.h"

#include "os/memory.h"

#include <libdeflate.h>
#include <string.h>
#include <unistd.h>

#define MAGIC "claret archive 1"

enum { CONTENTS_ALIGNMENT = 64, DEFLATE_LEVEL = 7 };

/* The texts follow the table: each entry's name, then its value, each ended by a NUL. */
typedef struct TableRow {
    uint64_t kind;
    uint64_t offset;
    uint64_t size;
    uint64_t deflated_size;
} TableRow;

typedef struct Trailer {
    uint64_t table_offset;
    uint64_t row_count;
    char magic[sizeof MAGIC - 1];
} Trailer;

static void add_bytes(ArchiveWriter *writer, const void *data, size_t size)
{
    if (size > 0)
        text_add_bytes(&writer->bytes, data, size);
}

static void pad(ArchiveWriter *writer, size_t alignment)
{
    static const char zeros[MEMORY_LARGEST_PAGE_SIZE];
    add_bytes(writer, zeros, align_up(writer->bytes.length, alignment) - writer->bytes.length);
}

void archive_add_text(ArchiveWriter *writer, EntryKind kind, const char *name, const char *value)
{
    VECTOR_PUSH(writer->bytes.arena, &writer->entries, (ArchiveEntry){.kind = kind, .name = name, .value = value});
}

/* Returns the size of what it added, which is 0 if deflating gains nothing. */
static size_t add_deflated(ArchiveWriter *writer, Bytes contents)
{
    Arena scratch = arena_open();
    struct libdeflate_compressor *deflater = libdeflate_alloc_compressor(DEFLATE_LEVEL);
    ASSERT(deflater);
    void *deflated = arena_allocate(&scratch, contents.size);
    size_t size = libdeflate_deflate_compress(deflater, contents.data, contents.size, deflated, contents.size);
    libdeflate_free_compressor(deflater);
    add_bytes(writer, deflated, size);
    arena_close(&scratch);
    return size;
}

void archive_add_file(ArchiveWriter *writer, EntryKind kind, const char *name, Bytes contents, bool deflates)
{
    VECTOR_EACH(known, &writer->entries) {
        if (known->size > 0 && strcmp(known->name, name) == 0)
            return;
    }
    pad(writer, kind == ENTRY_IMAGE ? MEMORY_LARGEST_PAGE_SIZE : CONTENTS_ALIGNMENT);
    ArchiveEntry entry = {kind, name, "", writer->bytes.length, contents.size, 0};
    if (deflates && contents.size > 0)
        entry.deflated_size = add_deflated(writer, contents);
    if (entry.deflated_size == 0)
        add_bytes(writer, contents.data, contents.size);
    VECTOR_PUSH(writer->bytes.arena, &writer->entries, entry);
}

Bytes archive_finish(ArchiveWriter *writer)
{
    Trailer trailer = {writer->bytes.length, writer->entries.count, MAGIC};
    VECTOR_EACH(entry, &writer->entries)
        add_bytes(writer, &(TableRow){entry->kind, entry->offset, entry->size, entry->deflated_size}, sizeof(TableRow));
    VECTOR_EACH(entry, &writer->entries) {
        add_bytes(writer, entry->name, strlen(entry->name) + 1);
        add_bytes(writer, entry->value, strlen(entry->value) + 1);
    }
    add_bytes(writer, &trailer, sizeof trailer);
    return (Bytes){(const uint8_t *)writer->bytes.data, writer->bytes.length};
}

bool archive_ends(Bytes file)
{
    return file.size >= sizeof(Trailer) && memcmp(file.data + file.size - strlen(MAGIC), MAGIC, strlen(MAGIC)) == 0;
}

/* A NUL follows `end`. Null if the texts have run out. */
static const char *next_text(const char **cursor, const char *end)
{
    const char *text = *cursor;
    if (text >= end)
        return NULL;
    *cursor += strlen(text) + 1;
    return text;
}

static bool read_rows(Arena *arena, const Trailer *trailer, const TableRow *rows, const char *end,
                      ArchiveEntries *entries)
{
    const char *cursor = (const char *)(rows + trailer->row_count);
    for (const TableRow *row = rows; row != rows + trailer->row_count; row++) {
        const char *name = next_text(&cursor, end);
        const char *value = next_text(&cursor, end);
        uint64_t extent = row->deflated_size ? row->deflated_size : row->size;
        if (!value || row->kind >= ENTRY_KIND_COUNT || row->offset > trailer->table_offset ||
            extent > trailer->table_offset - row->offset)
            return false;
        VECTOR_PUSH(arena, entries, (ArchiveEntry){row->kind, name, value, row->offset, row->size, row->deflated_size});
    }
    return true;
}

static bool read_table(Arena *arena, int descriptor, ArchiveEntries *entries)
{
    Trailer trailer;
    off_t end = lseek(descriptor, -(off_t)sizeof trailer, SEEK_END);
    if (end < 0 || pread(descriptor, &trailer, sizeof trailer, end) != sizeof trailer ||
        !archive_ends((Bytes){(const uint8_t *)&trailer, sizeof trailer}) || trailer.table_offset > (uint64_t)end)
        return false;
    size_t size = (size_t)end - trailer.table_offset;
    void *table = arena_allocate(arena, size + 1);
    return trailer.row_count <= size / sizeof(TableRow) &&
           pread(descriptor, table, size, (off_t)trailer.table_offset) == (ssize_t)size &&
           read_rows(arena, &trailer, table, (const char *)table + size, entries);
}

bool archive_read(Arena *arena, int descriptor, ArchiveEntries *entries, Error *err)
{
    return read_table(arena, descriptor, entries) ||
           error_set(err, ERR_FILE_LOAD,
                     "it is cut short or damaged\n"
                     "  to fix:       copy or publish it again, and do not strip or otherwise edit it");
}
