#include "metadata/writer.h"

#include "base/map.h"
#include "metadata/blob.h"
#include "metadata/growth.h"
#include "metadata/schema.h"

enum { MOST_COLUMNS = 9, FIRST_CAPACITY = 4, STREAM_VERSION = 2 << 16 };

typedef struct Heap {
    Bytes *view; /* in the Metadata */
    size_t capacity;
    Map offsets; /* by content */
} Heap;

typedef struct Table {
    uint32_t *cells;
    uint32_t capacity;
    uint16_t first_column;
    uint16_t column_count;
    Map interned; /* row numbers, by their cells */
} Table;

typedef struct RowList {
    _Atomic(uint32_t *) rows;
    _Atomic uint32_t count;
} RowList;

typedef struct MdGrowth {
    Arena *arena;
    Heap strings;
    Heap blobs;
    Heap guids;
    Heap user_strings;
    Table tables[MD_TABLE_COUNT];
    Map lists;  /* a RowList for each column and value */
    Map owners; /* for each list column and member */
} MdGrowth;

static uint64_t index_key(MdColumn column, uint32_t value)
{
    return (uint64_t)column << 32 | value;
}

MdRows growth_rows(const Metadata *md, MdColumn column, uint32_t value)
{
    const RowList *list = map_get(&md->growth->lists, index_key(column, value));
    if (!list)
        return (MdRows){0};
    uint32_t count = list->count; /* first, since the rows are published before it */
    return (MdRows){.list = list->rows, .count = count};
}

uint32_t growth_member_owner(const Metadata *md, MdColumn list, uint32_t member)
{
    return (uint32_t)(uintptr_t)map_get(&md->growth->owners, index_key(list, member));
}

static void *enlarged(Arena *arena, const void *old, size_t used, size_t capacity)
{
    void *block = arena_allocate(arena, capacity);
    return used ? memcpy(block, old, used) : block;
}

/* A list is full when its count is a power of two. */
static void index_row(MdGrowth *growth, MdColumn column, uint32_t value, uint32_t row)
{
    RowList *list = map_get(&growth->lists, index_key(column, value));
    if (!list) {
        list = ARENA_NEW(growth->arena, RowList);
        map_put(growth->arena, &growth->lists, index_key(column, value), list);
    }
    uint32_t count = list->count;
    if ((count & (count - 1)) == 0)
        list->rows = enlarged(growth->arena, list->rows, count * sizeof row, MAX(count, 1) * sizeof row * 2);
    list->rows[count] = row;
    list->count = count + 1;
}

static uint32_t heap_append(Arena *arena, Heap *heap, Bytes entry)
{
    Bytes *view = heap->view;
    size_t offset = view->size;
    if (offset + entry.size > heap->capacity) {
        heap->capacity = 2 * (offset + entry.size);
        __atomic_store_n(&view->data, enlarged(arena, view->data, offset, heap->capacity), __ATOMIC_RELEASE);
    }
    memcpy((uint8_t *)view->data + offset, entry.data, entry.size);
    __atomic_store_n(&view->size, offset + entry.size, __ATOMIC_RELEASE);
    return (uint32_t)offset;
}

typedef struct EntryKey {
    const Heap *heap;
    Bytes entry;
} EntryKey;

static bool entry_matches(const void *offset, const void *key)
{
    const EntryKey *wanted = key;
    Bytes found = bytes_slice(*wanted->heap->view, (uintptr_t)offset, wanted->entry.size);
    return found.data && bytes_equal(found, wanted->entry);
}

/* An entry includes its length or its terminator. */
static uint32_t heap_intern(Arena *arena, Heap *heap, Bytes entry)
{
    uint64_t hash = hash_bytes(entry.data, entry.size);
    uintptr_t offset = (uintptr_t)map_find(&heap->offsets, hash, entry_matches, &(EntryKey){heap, entry});
    if (!offset) {
        offset = heap_append(arena, heap, entry);
        map_add(arena, &heap->offsets, hash, (void *)offset);
    }
    return (uint32_t)offset;
}

/* `padding` zero bytes follow the content, and count towards its length. */
static uint32_t intern_counted(Arena *arena, Heap *heap, Bytes content, size_t padding)
{
    Arena scratch = arena_open();
    size_t length = content.size + padding;
    uint8_t *entry = arena_allocate(&scratch, BLOB_COMPRESSED_LIMIT + length);
    size_t prefix = blob_compress((uint32_t)length, entry);
    if (content.size)
        memcpy(entry + prefix, content.data, content.size);
    uint32_t offset = heap_intern(arena, heap, (Bytes){entry, prefix + length});
    arena_close(&scratch);
    return offset;
}

Token md_intern_user_string(Metadata *md, Bytes units)
{
    if (md->user_strings.size > TOKEN_ROW_MASK)
        return 0;
    return token_make(MD_USER_STRING, intern_counted(md->growth->arena, &md->growth->user_strings, units, 1));
}

static uint32_t encode_value(MdGrowth *growth, const MdValue *value)
{
    const ColumnSchema *schema = &md_column_schemas[value->column];
    const char *text = value->text ? value->text : "";
    switch (schema->kind) {
    case CELL_STRING:
        return heap_intern(growth->arena, &growth->strings, (Bytes){(const uint8_t *)text, strlen(text) + 1});
    case CELL_BLOB:
        return intern_counted(growth->arena, &growth->blobs, value->bytes, 0);
    case CELL_GUID:
        return heap_append(growth->arena, &growth->guids, value->bytes) / MD_GUID_SIZE + 1;
    case CELL_ROW:
    case CELL_CODED:
        return md_encode_target(schema, value->number);
    case CELL_U16:
        return (uint16_t)value->number;
    default:
        return value->number;
    }
}

MdTable md_column_table(MdColumn column)
{
    return md_column_schemas[column].table;
}

typedef struct EncodedRow {
    MdTable number;
    Table *table;
    uint32_t cells[MOST_COLUMNS];
} EncodedRow;

static EncodedRow encode_row(MdGrowth *growth, MdRow row)
{
    MdTable number = md_column_table(row.values[0].column);
    EncodedRow encoded = {.number = number, .table = &growth->tables[number]};
    for (size_t i = 0; i < row.count; i++) {
        ASSERT(md_column_table(row.values[i].column) == number);
        encoded.cells[row.values[i].column - encoded.table->first_column] = encode_value(growth, &row.values[i]);
    }
    return encoded;
}

static size_t row_size(const Table *table)
{
    return table->column_count * sizeof *table->cells;
}

static uint32_t *row_cells(const Table *table, uint32_t row)
{
    return table->cells + (size_t)(row - 1) * table->column_count;
}

static void enlarge_table(Metadata *md, Table *table)
{
    size_t used = table->capacity * row_size(table);
    table->capacity = MAX(2 * table->capacity, FIRST_CAPACITY);
    table->cells = enlarged(md->growth->arena, table->cells, used, table->capacity * row_size(table));
    for (unsigned i = 0; i < table->column_count; i++)
        __atomic_store_n(&md->columns[table->first_column + i].first, (uint8_t *)&table->cells[i], __ATOMIC_RELEASE);
}

static Token append_encoded(Metadata *md, const EncodedRow *encoded)
{
    Table *table = encoded->table;
    uint32_t row = md->row_counts[encoded->number] + 1;
    if (row == TOKEN_ROW_MASK)
        return 0;
    if (row > table->capacity)
        enlarge_table(md, table);
    memcpy(row_cells(table, row), encoded->cells, row_size(table));
    for (unsigned i = 0; i < table->column_count; i++)
        __atomic_store_n(&md->columns[table->first_column + i].count, row, __ATOMIC_RELEASE);
    __atomic_store_n(&md->row_counts[encoded->number], row, __ATOMIC_RELEASE);
    for (unsigned i = 0; i < table->column_count; i++) {
        const ColumnSchema *schema = &md_column_schemas[table->first_column + i];
        if (encoded->cells[i] && (schema->is_key || schema->kind == CELL_ROW))
            index_row(md->growth, table->first_column + i, encoded->cells[i], row);
    }
    return token_make(encoded->number, row);
}

Token md_append(Metadata *md, MdRow row)
{
    EncodedRow encoded = encode_row(md->growth, row);
    return append_encoded(md, &encoded);
}

static bool row_matches(const void *row, const void *key)
{
    const EncodedRow *wanted = key;
    return memcmp(row_cells(wanted->table, (uint32_t)(uintptr_t)row), wanted->cells, row_size(wanted->table)) == 0;
}

Token md_intern(Metadata *md, MdRow row)
{
    EncodedRow encoded = encode_row(md->growth, row);
    uint64_t hash = hash_bytes(encoded.cells, row_size(encoded.table));
    uintptr_t known = (uintptr_t)map_find(&encoded.table->interned, hash, row_matches, &encoded);
    if (known)
        return token_make(encoded.number, (uint32_t)known);
    Token token = append_encoded(md, &encoded);
    if (token)
        map_add(md->growth->arena, &encoded.table->interned, hash, (void *)(uintptr_t)token_row(token));
    return token;
}

Token md_append_member(Metadata *md, MdColumn list, uint32_t owner, MdRow row)
{
    Token member = md_append(md, row);
    if (member && owner) {
        map_put(md->growth->arena, &md->growth->owners, index_key(list, token_row(member)), (void *)(uintptr_t)owner);
        index_row(md->growth, list, owner, token_row(member));
    }
    return member;
}

void md_set(Metadata *md, uint32_t row, MdValue value)
{
    const Table *table = &md->growth->tables[md_column_table(value.column)];
    if (row - 1 >= md->columns[value.column].count)
        return;
    uint32_t *cell = &row_cells(table, row)[value.column - table->first_column];
    __atomic_store_n(cell, encode_value(md->growth, &value), __ATOMIC_RELEASE);
}

/* Offset 0 of a heap is its empty entry. */
static void start_heap(Arena *arena, Heap *heap, Bytes *view)
{
    heap->view = view;
    heap_append(arena, heap, (Bytes){(const uint8_t *)"", 1});
}

void md_start_growing(Metadata *md, const char *name, Arena *arena)
{
    static const uint8_t version[] = "v4.0.30319";
    MdGrowth *growth = ARENA_NEW(arena, MdGrowth);
    *md = (Metadata){.name = name,
                     .runtime_version = {version, sizeof version - 1},
                     .stream_version = STREAM_VERSION,
                     .growth = growth};
    growth->arena = arena;
    growth->guids.view = &md->guids;
    start_heap(arena, &growth->strings, &md->strings);
    start_heap(arena, &growth->blobs, &md->blobs);
    start_heap(arena, &growth->user_strings, &md->user_strings);
    for (unsigned column = 0; column < MD_COLUMN_COUNT; column++) {
        Table *table = &growth->tables[md_column_table(column)];
        if (table->column_count++ == 0)
            table->first_column = (uint16_t)column;
    }
    for (unsigned column = 0; column < MD_COLUMN_COUNT; column++) {
        md->columns[column].width = sizeof(uint32_t);
        md->columns[column].stride = (uint8_t)row_size(&growth->tables[md_column_table(column)]);
    }
}
