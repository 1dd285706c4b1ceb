#include "trace/port/message.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

#define MAGIC "DOTNET_IPC_V1"

enum { SET_SERVER = 0xFF, REPLY_OK = 0, REPLY_ERROR = 0xFF };

typedef struct MessageHeader {
    char magic[sizeof MAGIC];
    uint16_t size; /* with the header */
    uint8_t set;
    uint8_t command;
    uint16_t reserved;
} MessageHeader;

_Static_assert(sizeof(MessageHeader) == 20, "the header is as the protocol has it");

static bool receive_all(int connection, void *buffer, size_t size)
{
    for (size_t received = 0; received < size;) {
        ssize_t count = read(connection, (uint8_t *)buffer + received, size - received);
        if (count == 0 || (count < 0 && errno != EINTR))
            return false;
        received += (size_t)MAX(count, 0);
    }
    return true;
}

/* Returns the refusal, or 0. */
static uint32_t receive(Request *request)
{
    MessageHeader header;
    if (!receive_all(request->connection, &header, sizeof header))
        return REFUSAL_BAD_ENCODING;
    if (memcmp(header.magic, MAGIC, sizeof MAGIC) != 0)
        return REFUSAL_UNKNOWN_MAGIC;
    if (header.size < sizeof header)
        return REFUSAL_BAD_ENCODING;
    size_t size = header.size - sizeof header;
    uint8_t *payload = arena_allocate(request->arena, size);
    request->command = (uint16_t)(header.set << 8 | header.command);
    request->unread = (Bytes){payload, size};
    return receive_all(request->connection, payload, size) ? 0 : REFUSAL_BAD_ENCODING;
}

bool request_receive(Request *request)
{
    uint32_t refusal = receive(request);
    if (refusal)
        request_refuse(request, refusal);
    return !refusal;
}

static const uint8_t *take(Request *request, size_t size)
{
    request->is_malformed |= size > request->unread.size;
    if (request->is_malformed)
        return NULL;
    const uint8_t *taken = request->unread.data;
    request->unread = (Bytes){taken + size, request->unread.size - size};
    return taken;
}

uint64_t request_read_number(Request *request, size_t size)
{
    uint64_t number = 0;
    const uint8_t *bytes = take(request, size);
    if (bytes)
        memcpy(&number, bytes, size);
    return number;
}

const char *request_read_string(Request *request)
{
    size_t count = request_read_number(request, 4);
    const uint8_t *bytes = take(request, count * sizeof(uint16_t));
    if (!bytes || count == 0)
        return "";
    const uint16_t *units = arena_copy(request->arena, bytes, count * sizeof *units); /* aligns them */
    request->is_malformed |= units[count - 1] != 0;
    return utf16_to_utf8(request->arena, units, count - 1);
}

static Bytes encode(const Request *request, uint8_t kind, Bytes payload)
{
    MessageHeader header = {MAGIC, (uint16_t)(sizeof header + payload.size), SET_SERVER, kind, 0};
    Wire message = {.arena = request->arena};
    wire_add_bytes(&message, &header, sizeof header);
    wire_add_bytes(&message, payload.data, payload.size);
    return wire_contents(&message);
}

Bytes request_encode_answer(const Request *request, uint64_t number)
{
    return encode(request, REPLY_OK, (Bytes){(const uint8_t *)&number, sizeof number});
}

static void reply(const Request *request, uint8_t kind, Bytes payload)
{
    MAYBE_UNUSED bool was_heard = wire_send(request->connection, encode(request, kind, payload));
}

void request_answer(const Request *request, const Wire *payload)
{
    if (payload->length > UINT16_MAX - sizeof(MessageHeader))
        request_refuse(request, REFUSAL_FAILED);
    else
        reply(request, REPLY_OK, wire_contents(payload));
}

void request_answer_number(const Request *request, uint64_t number, size_t size)
{
    reply(request, REPLY_OK, (Bytes){(const uint8_t *)&number, size});
}

void request_refuse(const Request *request, uint32_t refusal)
{
    reply(request, REPLY_ERROR, (Bytes){(const uint8_t *)&refusal, sizeof refusal});
}
