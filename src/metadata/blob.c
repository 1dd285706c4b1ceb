#include "metadata/blob.h"

enum { NULL_STRING = 0xFF };

Bytes blob_bytes(BlobReader *reader, size_t count)
{
    if (reader->failed || count > blob_remaining(reader)) {
        blob_fail(reader);
        return (Bytes){0};
    }
    Bytes bytes = {reader->next, count};
    reader->next += count;
    return bytes;
}

uint16_t blob_u16(BlobReader *reader)
{
    const uint8_t *at = blob_bytes(reader, sizeof(uint16_t)).data;
    return at ? load_u16(at) : 0;
}

uint32_t blob_u32(BlobReader *reader)
{
    const uint8_t *at = blob_bytes(reader, sizeof(uint32_t)).data;
    return at ? load_u32(at) : 0;
}

uint64_t blob_u64(BlobReader *reader)
{
    const uint8_t *at = blob_bytes(reader, sizeof(uint64_t)).data;
    return at ? load_u64(at) : 0;
}

uint32_t blob_compressed_slow(BlobReader *reader)
{
    uint8_t lead = blob_peek(reader);
    if (lead < 0x80)
        return blob_u8(reader);
    if (lead < 0xC0)
        return __builtin_bswap16(blob_u16(reader)) & 0x3FFF;
    if (lead < 0xE0)
        return __builtin_bswap32(blob_u32(reader)) & 0x1FFFFFFF;
    return blob_fail(reader);
}

int32_t blob_compressed_signed(BlobReader *reader)
{
    uint8_t lead = blob_peek(reader);
    uint32_t rotated = blob_compressed(reader); /* the sign is its lowest bit */
    int32_t value = (int32_t)(rotated >> 1);
    if (!(rotated & 1))
        return value;
    if (lead < 0x80)
        return value - (1 << 6);
    return value - (lead < 0xC0 ? 1 << 13 : 1 << 28);
}

uint32_t blob_count(BlobReader *reader)
{
    uint32_t count = blob_compressed(reader);
    return count <= blob_remaining(reader) ? count : blob_fail(reader);
}

Token blob_type_token(BlobReader *reader)
{
    static const MdTable tables[] = {MD_TYPE_DEF, MD_TYPE_REF, MD_TYPE_SPEC};
    uint32_t coded = blob_compressed(reader);
    if (reader->failed || (coded & 3) >= COUNT_OF(tables) || coded >> 2 > TOKEN_ROW_MASK)
        return blob_fail(reader);
    return token_make(tables[coded & 3], coded >> 2);
}

size_t blob_compress(uint32_t value, uint8_t bytes[BLOB_COMPRESSED_LIMIT])
{
    size_t size = 1;
    if (value >= 0x4000) {
        size = 4;
        value |= 0xC0000000;
    } else if (value >= 0x80) {
        size = 2;
        value |= 0x8000;
    }
    for (size_t i = 0; i < size; i++)
        bytes[i] = (uint8_t)(value >> 8 * (size - 1 - i));
    return size;
}

size_t blob_compress_type_token(Token token, uint8_t bytes[BLOB_COMPRESSED_LIMIT])
{
    uint32_t tag = token_table(token) == MD_TYPE_SPEC ? 2 : token_table(token) == MD_TYPE_REF;
    return blob_compress(token_row(token) << 2 | tag, bytes);
}

Bytes blob_string(BlobReader *reader)
{
    if (blob_peek(reader) != NULL_STRING)
        return blob_bytes(reader, blob_compressed(reader));
    blob_u8(reader);
    return (Bytes){0};
}

void blob_skip_modifiers(BlobReader *reader)
{
    for (;;) {
        uint8_t element = blob_peek(reader);
        if (element == ELEMENT_CMOD_REQD || element == ELEMENT_CMOD_OPT) {
            blob_u8(reader);
            blob_type_token(reader);
        } else if (element == ELEMENT_CMOD_INTERNAL) {
            blob_bytes(reader, 2 + sizeof(uintptr_t));
        } else {
            return;
        }
    }
}

uint32_t blob_array_shape(BlobReader *reader)
{
    uint32_t rank = blob_compressed(reader);
    for (uint32_t sizes = blob_count(reader); sizes > 0; sizes--)
        blob_compressed(reader);
    for (uint32_t lower_bounds = blob_count(reader); lower_bounds > 0; lower_bounds--)
        blob_compressed(reader);
    return reader->failed ? 0 : rank;
}

SigHeader blob_method_header(BlobReader *reader)
{
    SigHeader header = {.convention = blob_u8(reader)};
    if (header.convention & SIG_GENERIC)
        header.generic_count = blob_compressed(reader);
    header.parameter_count = blob_count(reader);
    return header;
}

static void skip_types(BlobReader *reader, uint32_t count, unsigned depth);

static void skip_type(BlobReader *reader, unsigned depth)
{
    blob_skip_modifiers(reader);
    uint8_t element = blob_u8(reader);
    switch (element) {
    case ELEMENT_VOID ... ELEMENT_STRING:
    case ELEMENT_TYPEDBYREF:
    case ELEMENT_I:
    case ELEMENT_U:
    case ELEMENT_OBJECT:
        break;
    case ELEMENT_PTR:
    case ELEMENT_BYREF:
    case ELEMENT_SZARRAY:
    case ELEMENT_SENTINEL:
    case ELEMENT_PINNED:
        skip_types(reader, 1, depth);
        break;
    case ELEMENT_VALUETYPE:
    case ELEMENT_CLASS:
        blob_type_token(reader);
        break;
    case ELEMENT_VAR:
    case ELEMENT_MVAR:
        blob_compressed(reader);
        break;
    case ELEMENT_ARRAY:
        skip_types(reader, 1, depth);
        blob_array_shape(reader);
        break;
    case ELEMENT_GENERICINST:
        skip_types(reader, 1, depth);
        skip_types(reader, blob_count(reader), depth);
        break;
    case ELEMENT_FNPTR:
        skip_types(reader, blob_method_header(reader).parameter_count + 1, depth);
        break;
    case ELEMENT_INTERNAL:
        blob_bytes(reader, sizeof(uintptr_t));
        break;
    default:
        blob_fail(reader);
    }
}

static void skip_types(BlobReader *reader, uint32_t count, unsigned depth)
{
    if (depth >= SIG_DEPTH_LIMIT)
        blob_fail(reader);
    for (uint32_t i = 0; i < count && !reader->failed; i++)
        skip_type(reader, depth + 1);
}

void blob_skip_type(BlobReader *reader)
{
    skip_type(reader, 0);
}
