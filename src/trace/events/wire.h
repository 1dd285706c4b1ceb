/* trace/events/wire.h: the little-endian encodings that payloads, trace files and the diagnostics port share. */
#pragma once

#include "base/text.h"

enum { GUID_SIZE = 16 };

/* Bytes that grow in an arena. Start one as `Wire wire = {.arena = arena}`. */
typedef Text Wire;

static inline Bytes wire_contents(const Wire *wire)
{
    return (Bytes){(const uint8_t *)wire->data, wire->length};
}

void wire_add_bytes(Wire *wire, const void *bytes, size_t size);
/* The low `size` bytes. */
void wire_add_number(Wire *wire, uint64_t number, size_t size);
/* Seven bits to a byte, lowest first. */
void wire_add_varint(Wire *wire, uint64_t number);
/* As UTF-16 with a terminator. The second puts the count of units, the terminator included, before them. */
void wire_add_string(Wire *wire, const char *utf8);
void wire_add_counted_string(Wire *wire, const char *utf8);

/* Writes everything to a file or socket, waiting as long as it takes. Raises no SIGPIPE on a socket. */
MUST_USE bool wire_send(int descriptor, Bytes bytes);
