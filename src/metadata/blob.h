/* metadata/blob.h: reading signatures and other blobs (ECMA-335 II.23.2).
 * Guarantees: a read never passes the end. One that would, or that meets a bad encoding, yields zero and sets
 * `failed`, after which all reads yield zero. So test `failed` once at the end, and in loops that the blob counts.
 * Bound recursion over a signature by SIG_DEPTH_LIMIT, since a bad one can nest as deeply as it is long. */
#pragma once

#include "base/limits.h"
#include "metadata/bytes.h"
#include "metadata/token.h"

typedef enum ElementType {
    ELEMENT_END = 0x00,
    ELEMENT_VOID = 0x01,
    ELEMENT_BOOLEAN = 0x02,
    ELEMENT_CHAR = 0x03,
    ELEMENT_I1 = 0x04,
    ELEMENT_U1 = 0x05,
    ELEMENT_I2 = 0x06,
    ELEMENT_U2 = 0x07,
    ELEMENT_I4 = 0x08,
    ELEMENT_U4 = 0x09,
    ELEMENT_I8 = 0x0A,
    ELEMENT_U8 = 0x0B,
    ELEMENT_R4 = 0x0C,
    ELEMENT_R8 = 0x0D,
    ELEMENT_STRING = 0x0E,
    ELEMENT_PTR = 0x0F,
    ELEMENT_BYREF = 0x10,
    ELEMENT_VALUETYPE = 0x11,
    ELEMENT_CLASS = 0x12,
    ELEMENT_VAR = 0x13,
    ELEMENT_ARRAY = 0x14,
    ELEMENT_GENERICINST = 0x15,
    ELEMENT_TYPEDBYREF = 0x16,
    ELEMENT_I = 0x18,
    ELEMENT_U = 0x19,
    ELEMENT_FNPTR = 0x1B,
    ELEMENT_OBJECT = 0x1C,
    ELEMENT_SZARRAY = 0x1D,
    ELEMENT_MVAR = 0x1E,
    ELEMENT_CMOD_REQD = 0x1F,
    ELEMENT_CMOD_OPT = 0x20,
    ELEMENT_INTERNAL = 0x21,      /* then an 8-byte type handle; legal only in signatures that CoreLib builds */
    ELEMENT_CMOD_INTERNAL = 0x22, /* then a "required" byte and a type handle; likewise */
    ELEMENT_SENTINEL = 0x41,
    ELEMENT_PINNED = 0x45,
    /* Only in custom attributes (II.23.3). */
    ELEMENT_SYSTEM_TYPE = 0x50,
    ELEMENT_BOXED = 0x51,
    ELEMENT_NAMED_FIELD = 0x53,
    ELEMENT_NAMED_PROPERTY = 0x54,
    ELEMENT_ENUM = 0x55,
} ElementType;

/* The first byte of a signature. */
enum {
    SIG_DEFAULT = 0x0,
    SIG_C = 0x1,
    SIG_STDCALL = 0x2,
    SIG_THISCALL = 0x3,
    SIG_FASTCALL = 0x4,
    SIG_VARARG = 0x5,
    SIG_FIELD = 0x6,
    SIG_LOCALS = 0x7,
    SIG_PROPERTY = 0x8,
    SIG_UNMANAGED = 0x9,
    SIG_INSTANTIATION = 0xA,
    SIG_KIND_MASK = 0xF,
    SIG_GENERIC = 0x10,
    SIG_HAS_THIS = 0x20,
    SIG_EXPLICIT_THIS = 0x40,
};

typedef struct BlobReader {
    const uint8_t *next;
    const uint8_t *end;
    bool failed;
} BlobReader;

static inline BlobReader blob_reader(Bytes blob)
{
    return (BlobReader){blob.data, blob.data + blob.size, false};
}

static inline size_t blob_remaining(const BlobReader *reader)
{
    return (size_t)(reader->end - reader->next);
}

static inline uint8_t blob_fail(BlobReader *reader)
{
    reader->next = reader->end;
    reader->failed = true;
    return 0;
}

/* Zero at the end, without failing. */
static inline uint8_t blob_peek(const BlobReader *reader)
{
    return reader->next < reader->end ? *reader->next : 0;
}

static inline uint8_t blob_u8(BlobReader *reader)
{
    return LIKELY(reader->next < reader->end) ? *reader->next++ : blob_fail(reader);
}

uint16_t blob_u16(BlobReader *reader);
uint32_t blob_u32(BlobReader *reader);
uint64_t blob_u64(BlobReader *reader);
Bytes blob_bytes(BlobReader *reader, size_t count);

uint32_t blob_compressed_slow(BlobReader *reader);

static inline uint32_t blob_compressed(BlobReader *reader)
{
    if (LIKELY(reader->next < reader->end && *reader->next < 0x80))
        return *reader->next++;
    return blob_compressed_slow(reader);
}

int32_t blob_compressed_signed(BlobReader *reader);
/* A compressed count of items that each take a byte or more. Fails if that many cannot follow. */
uint32_t blob_count(BlobReader *reader);
/* A TypeDefOrRefOrSpecEncoded. Its row may not exist. */
Token blob_type_token(BlobReader *reader);
/* A custom attribute's SerString: UTF-8, not terminated. The null string has null data. */
Bytes blob_string(BlobReader *reader);

enum { BLOB_COMPRESSED_LIMIT = 4 };

/* The reverse of blob_compressed and of blob_type_token. They return how many bytes they wrote. */
size_t blob_compress(uint32_t value, uint8_t bytes[BLOB_COMPRESSED_LIMIT]);
size_t blob_compress_type_token(Token token, uint8_t bytes[BLOB_COMPRESSED_LIMIT]);

void blob_skip_modifiers(BlobReader *reader);
/* One type, with any modifiers, `pinned` or sentinel before it. */
void blob_skip_type(BlobReader *reader);
/* What follows the element type of an ELEMENT_ARRAY. Returns the rank. */
uint32_t blob_array_shape(BlobReader *reader);

typedef struct SigHeader {
    uint8_t convention; /* SIG_ values */
    uint32_t generic_count;
    uint32_t parameter_count;
} SigHeader;

/* Reads a method or property signature up to its return type. */
SigHeader blob_method_header(BlobReader *reader);
