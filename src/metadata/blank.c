#include "metadata/blank.h"

#include "base/text.h"
#include "metadata/schema.h"

enum { STREAM_TABLES, STREAM_STRINGS, STREAM_BLOBS, STREAM_GUIDS, STREAM_COUNT };

/* Wide indexes into all three heaps put no limit on the length of a name. */
enum { ALL_HEAPS_WIDE = 0x7 };

static void put(Text *stream, uint64_t value, size_t size)
{
    text_add_bytes(stream, (const char *)&value, size);
}

static void put_padded_string(Text *stream, const char *string)
{
    text_add(stream, string);
    put(stream, 0, 4 - stream->length % 4);
}

static void put_string_cell(Text streams[STREAM_COUNT], const char *string)
{
    put(&streams[STREAM_TABLES], streams[STREAM_STRINGS].length, 4);
    put_padded_string(&streams[STREAM_STRINGS], string);
}

static void put_blob_cell(Text streams[STREAM_COUNT], Bytes blob)
{
    Text *heap = &streams[STREAM_BLOBS];
    put(&streams[STREAM_TABLES], heap->length, 4);
    put(heap, __builtin_bswap32(0xC0000000u | (uint32_t)blob.size), 4);
    if (blob.size > 0)
        text_add_bytes(heap, (const char *)blob.data, blob.size);
    put(heap, 0, -heap->length % 4);
}

static void put_tables_header(Text *tables)
{
    put(tables, 0, 4);
    put(tables, 2, 2); /* version 2.0 */
    put(tables, ALL_HEAPS_WIDE, 1);
    put(tables, 1, 1);
    uint64_t present = 1ull << MD_MODULE | 1ull << MD_TYPE_DEF | 1ull << MD_ASSEMBLY;
    put(tables, present, 8);
    put(tables, 0, 8); /* none is sorted */
    for (int i = 0; i < __builtin_popcountll(present); i++)
        put(tables, 1, 4);
}

static void put_module_row(Text streams[STREAM_COUNT], const BlankAssembly *assembly)
{
    Text *tables = &streams[STREAM_TABLES];
    put(tables, 0, 2);
    put_string_cell(streams, assembly->module_name);
    text_add_bytes(&streams[STREAM_GUIDS], (const char *)assembly->mvid, MD_GUID_SIZE);
    put(tables, 1, 4);
    put(tables, 0, 8); /* the two edit-and-continue ids */
}

static void put_type_row(Text streams[STREAM_COUNT])
{
    Text *tables = &streams[STREAM_TABLES];
    put(tables, 0, 4);
    put_string_cell(streams, "<Module>");
    put_string_cell(streams, "");
    put(tables, 0, 2); /* no base */
    put(tables, 1, 2); /* no fields */
    put(tables, 1, 2); /* no methods */
}

static void put_assembly_row(Text streams[STREAM_COUNT], const BlankAssembly *assembly)
{
    Text *tables = &streams[STREAM_TABLES];
    put(tables, assembly->hash_algorithm, 4);
    text_add_bytes(tables, (const char *)assembly->version, 4 * sizeof *assembly->version);
    put(tables, assembly->flags, 4);
    put_blob_cell(streams, assembly->public_key);
    put_string_cell(streams, assembly->name);
    put_string_cell(streams, assembly->culture);
    put(tables, 0, -tables->length % 4);
}

/* The root and the stream headers, for streams that will start at `offset`. */
static Text root_header(Arena *arena, const Text streams[STREAM_COUNT], size_t offset)
{
    static const char *const names[STREAM_COUNT] = {"#~", "#Strings", "#Blob", "#GUID"};
    static const char version[] = "v4.0.30319";
    Text root = {.arena = arena};
    put(&root, MD_SIGNATURE, 4);
    put(&root, 0x00010001, 8); /* version 1.1, and a reserved word */
    put(&root, align_up(sizeof version, 4), 4);
    put_padded_string(&root, version);
    put(&root, 0, 2);
    put(&root, STREAM_COUNT, 2);
    for (int i = 0; i < STREAM_COUNT; i++) {
        put(&root, offset, 4);
        put(&root, streams[i].length, 4);
        put_padded_string(&root, names[i]);
        offset += streams[i].length;
    }
    return root;
}

Bytes md_generate_blank(Arena *arena, const BlankAssembly *assembly)
{
    Text streams[STREAM_COUNT];
    for (int i = 0; i < STREAM_COUNT; i++)
        streams[i] = (Text){.arena = arena};
    put(&streams[STREAM_STRINGS], 0, 4); /* offset 0 of a heap is its empty entry */
    put(&streams[STREAM_BLOBS], 0, 4);
    put_tables_header(&streams[STREAM_TABLES]);
    put_module_row(streams, assembly);
    put_type_row(streams);
    put_assembly_row(streams, assembly);

    Text root = root_header(arena, streams, root_header(arena, streams, 0).length);
    for (int i = 0; i < STREAM_COUNT; i++)
        text_add_bytes(&root, streams[i].data, streams[i].length);
    return (Bytes){(const uint8_t *)root.data, root.length};
}
