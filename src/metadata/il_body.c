#include "metadata/il_body.h"

#include "metadata/blob.h"

enum {
    HEADER_FORMAT_MASK = 0x3,
    HEADER_TINY = 0x2,
    HEADER_FAT = 0x3,
    HEADER_MORE_SECTIONS = 0x8,
    HEADER_INIT_LOCALS = 0x10,
    FAT_HEADER_SIZE = 12,
    TINY_MAX_STACK = 8,
    SECTION_EXCEPTIONS = 0x1,
    SECTION_FAT = 0x40,
    SECTION_MORE = 0x80,
    SECTION_HEADER_SIZE = 4,
    SMALL_CLAUSE_SIZE = 12,
    FAT_CLAUSE_SIZE = 24,
};

static bool range_is_inside(const IlBody *body, uint32_t offset, uint32_t length)
{
    return (uint64_t)offset + length <= body->code.size;
}

static bool clause_is_valid(const IlBody *body, const IlClause *clause)
{
    if (clause->kind > IL_CLAUSE_FINALLY && clause->kind != IL_CLAUSE_FAULT)
        return false;
    if (clause->kind == IL_CLAUSE_FILTER && clause->filter_offset >= body->code.size)
        return false;
    return range_is_inside(body, clause->try_offset, clause->try_length) &&
           range_is_inside(body, clause->handler_offset, clause->handler_length);
}

bool il_body_check_clauses(const IlBody *body, Error *err)
{
    for (uint32_t i = 0; i < body->clause_count; i++) {
        if (!clause_is_valid(body, &body->clauses[i]))
            return error_set(err, ERR_INVALID_PROGRAM, "exception clause %u is malformed", i);
    }
    return true;
}

static IlClause read_clause(BlobReader *reader, bool is_fat)
{
    IlClause clause;
    clause.kind = is_fat ? blob_u32(reader) : blob_u16(reader);
    clause.try_offset = is_fat ? blob_u32(reader) : blob_u16(reader);
    clause.try_length = is_fat ? blob_u32(reader) : blob_u8(reader);
    clause.handler_offset = is_fat ? blob_u32(reader) : blob_u16(reader);
    clause.handler_length = is_fat ? blob_u32(reader) : blob_u8(reader);
    clause.class_token = blob_u32(reader);
    return clause;
}

static bool read_exception_section(Arena *arena, BlobReader *reader, bool is_fat, size_t size, IlBody *body)
{
    /* Some compilers leave the header out of the size; dividing the whole suits both kinds. */
    size_t clause_size = is_fat ? FAT_CLAUSE_SIZE : SMALL_CLAUSE_SIZE;
    size_t count = size / clause_size;
    if (count * clause_size > blob_remaining(reader))
        return false;
    IlClause *clauses = ARENA_ARRAY(arena, IlClause, count);
    for (size_t i = 0; i < count; i++)
        clauses[i] = read_clause(reader, is_fat);
    body->clauses = clauses;
    body->clause_count = (uint32_t)count;
    return true;
}

bool il_body_read_clauses(Arena *arena, Bytes sections, IlBody *body, Error *err)
{
    BlobReader reader = blob_reader(sections);
    for (;;) {
        uint32_t header = blob_u32(&reader);
        bool is_fat = header & SECTION_FAT;
        size_t size = is_fat ? header >> 8 : header >> 8 & 0xFF;
        if (reader.failed)
            break;
        if (header & SECTION_EXCEPTIONS) {
            if (!read_exception_section(arena, &reader, is_fat, size, body))
                break;
            return il_body_check_clauses(body, err);
        }
        if (!(header & SECTION_MORE))
            return true;
        blob_bytes(&reader, align_up(MAX(size, SECTION_HEADER_SIZE), 4) - SECTION_HEADER_SIZE);
    }
    return error_set(err, ERR_BAD_IMAGE, "the exception clauses are cut short");
}

static bool read_fat_body(Arena *arena, Bytes bytes, IlBody *body, Error *err)
{
    BlobReader reader = blob_reader(bytes);
    uint16_t flags = blob_u16(&reader);
    body->max_stack = blob_u16(&reader);
    uint32_t code_size = blob_u32(&reader);
    body->locals_token = blob_u32(&reader);
    body->init_locals = flags & HEADER_INIT_LOCALS;
    size_t header_size = (size_t)(flags >> 12) * 4;
    if (reader.failed || (flags & HEADER_FORMAT_MASK) != HEADER_FAT || header_size < FAT_HEADER_SIZE)
        return error_set(err, ERR_BAD_IMAGE, "the method header is damaged");
    body->code = bytes_slice(bytes, header_size, code_size);
    if (!body->code.data)
        return error_set(err, ERR_BAD_IMAGE, "the IL is cut short");
    if (!(flags & HEADER_MORE_SECTIONS))
        return true;
    size_t offset = MIN(align_up(header_size + code_size, 4), bytes.size);
    return il_body_read_clauses(arena, bytes_slice(bytes, offset, bytes.size - offset), body, err);
}

bool il_body_read(Arena *arena, Bytes bytes, IlBody *body, Error *err)
{
    *body = (IlBody){0};
    if (bytes.size == 0 || (bytes.data[0] & HEADER_FORMAT_MASK) != HEADER_TINY)
        return read_fat_body(arena, bytes, body, err);
    body->max_stack = TINY_MAX_STACK;
    body->code = bytes_slice(bytes, 1, bytes.data[0] >> 2);
    return body->code.data || error_set(err, ERR_BAD_IMAGE, "the IL is cut short");
}
