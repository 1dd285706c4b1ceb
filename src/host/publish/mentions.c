#include "host/publish/mentions.h"

#include "base/text.h"
#include "metadata/attributes.h"
#include "metadata/blob.h"
#include "types/assembly_names.def"

enum { SHORTEST_NAME = 4, LONGEST_TEXT = 4096 };

/* Takes apart "Type, Assembly, Version=...", in which brackets may hold more of the same. Changes `text`. */
static void add_mentions(Arena *arena, Mentions *mentions, char *text)
{
    bool is_bare = !strpbrk(text, ",[]");
    const char *former = "";
    while (text) {
        char *part = strsep(&text, ",[]");
        part += strspn(part, " ");
        if (!*part || strchr(part, '='))
            continue;
        part[strcspn(part, "+")] = '\0';
        VECTOR_PUSH(arena, mentions, (Mention){part, former, is_bare});
        former = part;
    }
}

static void search_literals(Arena *arena, Mentions *mentions, const Metadata *md)
{
    BlobReader heap = blob_reader(md->user_strings);
    while (blob_remaining(&heap) > 0) {
        Bytes units = blob_bytes(&heap, blob_compressed(&heap));
        size_t length = units.size / sizeof(uint16_t);
        if (length >= SHORTEST_NAME && length <= LONGEST_TEXT)
            add_mentions(arena, mentions, utf16_to_utf8(arena, arena_copy(arena, units.data, units.size), length));
    }
}

static bool is_printable(Bytes text)
{
    for (size_t index = 0; index < text.size; index++) {
        if (text.data[index] < ' ')
            return false;
    }
    return true;
}

/* Decoding the arguments would take the sizes of enums in other assemblies, so a string is tried at every place. */
static void search_arguments(Arena *arena, Mentions *mentions, Bytes arguments)
{
    for (size_t at = 0; at < arguments.size; at++) {
        BlobReader reader = blob_reader((Bytes){arguments.data + at, arguments.size - at});
        Bytes text = blob_string(&reader);
        if (text.size < SHORTEST_NAME || text.size > LONGEST_TEXT || !is_printable(text))
            continue;
        add_mentions(arena, mentions, arena_substring(arena, (const char *)text.data, text.size));
        at = (size_t)(reader.next - arguments.data) - 1;
    }
}

Mentions mentions_find(Arena *arena, const Metadata *md)
{
    Mentions mentions = {0};
    search_literals(arena, &mentions, md);
    for (uint32_t row = 1; row <= md_row_count(md, MD_CUSTOM_ATTRIBUTE); row++) {
        if (!md_attribute_is(md, row, ATTRIBUTE_INTERNALS_VISIBLE_TO))
            search_arguments(arena, &mentions, md_attribute_arguments(md, row));
    }
    return mentions;
}
