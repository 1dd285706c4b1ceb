#include "trace/events/wire.h"

#include <errno.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

void wire_add_bytes(Wire *wire, const void *bytes, size_t size)
{
    if (size > 0)
        text_add_bytes(wire, bytes, size);
}

void wire_add_number(Wire *wire, uint64_t number, size_t size)
{
    wire_add_bytes(wire, &number, size);
}

void wire_add_varint(Wire *wire, uint64_t number)
{
    for (; number >= 0x80; number >>= 7)
        wire_add_number(wire, number | 0x80, 1);
    wire_add_number(wire, number, 1);
}

static Bytes to_utf16(Arena *arena, const char *utf8)
{
    size_t length;
    const uint16_t *units = utf8_to_utf16(arena, utf8, strlen(utf8), &length);
    return (Bytes){(const uint8_t *)units, (length + 1) * sizeof *units};
}

void wire_add_string(Wire *wire, const char *utf8)
{
    Bytes units = to_utf16(wire->arena, utf8);
    wire_add_bytes(wire, units.data, units.size);
}

void wire_add_counted_string(Wire *wire, const char *utf8)
{
    Bytes units = to_utf16(wire->arena, utf8);
    wire_add_number(wire, units.size / sizeof(uint16_t), 4);
    wire_add_bytes(wire, units.data, units.size);
}

bool wire_send(int descriptor, Bytes bytes)
{
    for (size_t sent = 0; sent < bytes.size;) {
        ssize_t count = send(descriptor, bytes.data + sent, bytes.size - sent, MSG_NOSIGNAL);
        if (count < 0 && errno == ENOTSOCK)
            count = write(descriptor, bytes.data + sent, bytes.size - sent);
        if (count < 0 && errno != EINTR)
            return false;
        sent += (size_t)MAX(count, 0);
    }
    return true;
}
