/* trace/port/message.h: the messages of .NET's diagnostics protocol.
 * Guarantees: no byte of a request is trusted. Reading past its end gives zeros, and marks it as malformed. */
#pragma once

#include "trace/events/wire.h"

/* What a refusal says, as an HRESULT. */
#define REFUSAL_BAD_ENCODING 0x80131384u
#define REFUSAL_UNKNOWN_COMMAND 0x80131385u
#define REFUSAL_UNKNOWN_MAGIC 0x80131386u
#define REFUSAL_NOT_SUPPORTED 0x80131515u
#define REFUSAL_INVALID_ARGUMENT 0x80070057u
#define REFUSAL_FAILED 0x80004005u

typedef struct Request {
    Arena *arena;
    int connection;   /* -1 once a command has taken it over */
    uint16_t command; /* its set in the high byte */
    Bytes unread;
    bool is_malformed;
} Request;

/* Fills in the command and its payload. If it cannot, it sends the refusal and returns false. */
MUST_USE bool request_receive(Request *request);

uint64_t request_read_number(Request *request, size_t size);
/* As UTF-8; never null. */
const char *request_read_string(Request *request);

/* An answer of 8 bytes, for someone else to send. It lasts as long as the request. */
Bytes request_encode_answer(const Request *request, uint64_t number);

/* A client that has gone is not told, and nothing else comes of it. */
void request_answer(const Request *request, const Wire *payload);
void request_answer_number(const Request *request, uint64_t number, size_t size);
void request_refuse(const Request *request, uint32_t refusal);
