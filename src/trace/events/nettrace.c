#include "trace/events/nettrace.h"

#include "os/clock.h"
#include "os/limits.h"

#include <errno.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

enum { TAG_NULL = 1, TAG_BEGIN_OBJECT = 5, TAG_END_OBJECT = 6 };
enum { FORMAT_VERSION = 4, BLOCK_VERSION = 2, BLOCK_HEADER_SIZE = 20, BLOCK_IS_COMPRESSED = 1 };

/* An event's header holds only what differs from the event before it in the block. */
enum {
    HAS_METADATA_ID = 0x1,
    HAS_SEQUENCE = 0x2,
    HAS_THREAD = 0x4,
    HAS_STACK_ID = 0x8,
    HAS_ACTIVITY = 0x10,
    HAS_RELATED_ACTIVITY = 0x20,
    IS_SORTED = 0x40,
    HAS_PAYLOAD_SIZE = 0x80,
};

enum { SEQUENCE_OWNER = 1 }; /* where the format expects the thread that numbered an event */
#define UNKNOWN_PROCESSOR UINT32_MAX

typedef struct Header {
    uint32_t metadata_id;
    uint32_t sequence;
    uint32_t stack_id;
    Occurrence occurrence;
} Header;

typedef struct EventBlock {
    Wire bytes;
    Header last;
} EventBlock;

typedef struct KnownStack {
    Bytes addresses;
    uint32_t id;
} KnownStack;

typedef struct StackBlock {
    Wire bytes;
    Map known;
} StackBlock;

static void send_bytes(NettraceWriter *writer, const Wire *out)
{
    if (!writer->failure && !wire_send(writer->descriptor, wire_contents(out)))
        writer->failure = errno;
    writer->position += out->length;
}

static void add_name(Wire *out, const char *name)
{
    wire_add_number(out, strlen(name), 4);
    text_add(out, name);
}

static void begin_object(Wire *out, const char *type, uint32_t version)
{
    wire_add_bytes(out, (uint8_t[]){TAG_BEGIN_OBJECT, TAG_BEGIN_OBJECT, TAG_NULL}, 3);
    wire_add_number(out, version, 4);
    wire_add_number(out, version, 4); /* the oldest reader that will do */
    add_name(out, type);
    wire_add_number(out, TAG_END_OBJECT, 1);
}

static void add_block(const NettraceWriter *writer, Wire *out, const char *type, const Wire *contents)
{
    begin_object(out, type, BLOCK_VERSION);
    wire_add_number(out, contents->length, 4);
    while ((writer->position + out->length) % 4 != 0)
        wire_add_number(out, 0, 1);
    wire_add_bytes(out, contents->data, contents->length);
    wire_add_number(out, TAG_END_OBJECT, 1);
}

static void add_date(Wire *out, uint64_t unix_time)
{
    time_t seconds = (time_t)(unix_time / NANOSECONDS_PER_SECOND);
    struct tm date;
    gmtime_r(&seconds, &date);
    int milliseconds = (int)(unix_time % NANOSECONDS_PER_SECOND / NANOSECONDS_PER_MILLISECOND);
    int parts[] = {date.tm_year + 1900, date.tm_mon + 1, date.tm_wday, date.tm_mday,
                   date.tm_hour,        date.tm_min,     date.tm_sec,  milliseconds};
    for (size_t index = 0; index < COUNT_OF(parts); index++)
        wire_add_number(out, (uint64_t)parts[index], 2);
}

void nettrace_begin(NettraceWriter *writer, int descriptor, const Session *session)
{
    *writer = (NettraceWriter){.descriptor = descriptor, .arena = arena_open()};
    Wire out = {.arena = &writer->arena};
    text_add(&out, "Nettrace");
    add_name(&out, "!FastSerialization.1");
    begin_object(&out, "Trace", FORMAT_VERSION);
    add_date(&out, session->start_unix_time);
    wire_add_number(&out, session->start_time, 8);
    wire_add_number(&out, NANOSECONDS_PER_SECOND, 8);
    wire_add_number(&out, sizeof(void *), 4);
    wire_add_number(&out, (uint64_t)getpid(), 4);
    wire_add_number(&out, limits_processor_count(), 4);
    wire_add_number(&out, NANOSECONDS_PER_SECOND / session->settings.sample_rate, 4);
    wire_add_number(&out, TAG_END_OBJECT, 1);
    send_bytes(writer, &out);
}

static EventBlock open_event_block(Arena *arena, const Batch *batch)
{
    EventBlock block = {.bytes.arena = arena};
    wire_add_number(&block.bytes, BLOCK_HEADER_SIZE, 2);
    wire_add_number(&block.bytes, BLOCK_IS_COMPRESSED, 2);
    wire_add_number(&block.bytes, batch->first->occurrence.time, 8);
    wire_add_number(&block.bytes, batch->last->occurrence.time, 8);
    return block;
}

static unsigned differences(const Header *header, const Header *last)
{
    const Occurrence *now = &header->occurrence;
    const Occurrence *before = &last->occurrence;
    bool skips = header->metadata_id && (!last->metadata_id || header->sequence != last->sequence + 1);
    return (header->metadata_id != last->metadata_id ? HAS_METADATA_ID : 0) | (skips ? HAS_SEQUENCE : 0) |
           (now->thread_id != before->thread_id ? HAS_THREAD : 0) |
           (header->stack_id != last->stack_id ? HAS_STACK_ID : 0) |
           (memcmp(now->activity, before->activity, GUID_SIZE) != 0 ? HAS_ACTIVITY : 0) |
           (memcmp(now->related_activity, before->related_activity, GUID_SIZE) != 0 ? HAS_RELATED_ACTIVITY : 0) |
           (now->payload.size != before->payload.size ? HAS_PAYLOAD_SIZE : 0);
}

static void add_event(EventBlock *block, const Header *header)
{
    Wire *out = &block->bytes;
    const Occurrence *occurrence = &header->occurrence;
    unsigned flags = differences(header, &block->last);
    wire_add_number(out, flags | IS_SORTED, 1);
    if (flags & HAS_METADATA_ID)
        wire_add_varint(out, header->metadata_id);
    if (flags & HAS_SEQUENCE) {
        wire_add_varint(out, header->sequence - block->last.sequence - 1);
        wire_add_varint(out, SEQUENCE_OWNER);
        wire_add_varint(out, UNKNOWN_PROCESSOR);
    }
    if (flags & HAS_THREAD)
        wire_add_varint(out, occurrence->thread_id);
    if (flags & HAS_STACK_ID)
        wire_add_varint(out, header->stack_id);
    wire_add_varint(out, occurrence->time - block->last.occurrence.time);
    if (flags & HAS_ACTIVITY)
        wire_add_bytes(out, occurrence->activity, GUID_SIZE);
    if (flags & HAS_RELATED_ACTIVITY)
        wire_add_bytes(out, occurrence->related_activity, GUID_SIZE);
    if (flags & HAS_PAYLOAD_SIZE)
        wire_add_varint(out, occurrence->payload.size);
    wire_add_bytes(out, occurrence->payload.data, occurrence->payload.size);
    block->last = *header;
}

static Bytes describe_event(Arena *arena, const Event *event, uint32_t metadata_id)
{
    Wire payload = {.arena = arena};
    wire_add_number(&payload, metadata_id, 4);
    wire_add_string(&payload, event->provider->name);
    wire_add_bytes(&payload, event->metadata.data, event->metadata.size);
    if (event->metadata.size == 0) {
        wire_add_number(&payload, event->id, 4);
        wire_add_string(&payload, "");
        wire_add_number(&payload, event->keywords, 8);
        wire_add_number(&payload, event->version, 4);
        wire_add_number(&payload, event->level, 4);
        wire_add_number(&payload, 0, 4); /* no fields */
    }
    return wire_contents(&payload);
}

static uint32_t intern_metadata(NettraceWriter *writer, EventBlock *metadata, const Occurrence *occurrence)
{
    uintptr_t id = (uintptr_t)map_get(&writer->metadata_ids, (uintptr_t)occurrence->event);
    if (!id) {
        id = writer->metadata_ids.count + 1;
        map_put(&writer->arena, &writer->metadata_ids, (uintptr_t)occurrence->event, (void *)id);
        Bytes payload = describe_event(metadata->bytes.arena, occurrence->event, (uint32_t)id);
        add_event(metadata, &(Header){.occurrence = {.time = occurrence->time, .payload = payload}});
    }
    return (uint32_t)id;
}

static bool is_same_stack(const void *value, const void *key)
{
    const Bytes *known = &((const KnownStack *)value)->addresses;
    const Bytes *wanted = key;
    return known->size == wanted->size && memcmp(known->data, wanted->data, known->size) == 0;
}

static uint32_t intern_stack(StackBlock *stacks, Bytes addresses)
{
    uint64_t hash = hash_bytes(addresses.data, addresses.size);
    KnownStack *known = map_find(&stacks->known, hash, is_same_stack, &addresses);
    if (!known) {
        known = ARENA_NEW(stacks->bytes.arena, KnownStack);
        *known = (KnownStack){addresses, stacks->known.count + 1};
        map_add(stacks->bytes.arena, &stacks->known, hash, known);
        wire_add_number(&stacks->bytes, addresses.size, 4);
        wire_add_bytes(&stacks->bytes, addresses.data, addresses.size);
    }
    return known->id;
}

static void add_stack_block(const NettraceWriter *writer, Wire *out, const StackBlock *stacks)
{
    Wire contents = {.arena = out->arena};
    wire_add_number(&contents, 1, 4); /* the first id */
    wire_add_number(&contents, stacks->known.count, 4);
    wire_add_bytes(&contents, stacks->bytes.data, stacks->bytes.length);
    add_block(writer, out, "StackBlock", &contents);
}

/* Readers forget all stacks here. */
static void add_sequence_point(const NettraceWriter *writer, Wire *out, uint64_t time, uint32_t sequence)
{
    Wire contents = {.arena = out->arena};
    wire_add_number(&contents, time, 8);
    wire_add_number(&contents, 1, 4); /* the count of sequences */
    wire_add_number(&contents, SEQUENCE_OWNER, 8);
    wire_add_number(&contents, sequence, 4);
    add_block(writer, out, "SPBlock", &contents);
}

void nettrace_add(NettraceWriter *writer, const Batch *batch)
{
    Arena scratch = arena_open();
    EventBlock metadata = open_event_block(&scratch, batch);
    EventBlock events = open_event_block(&scratch, batch);
    StackBlock stacks = {.bytes.arena = &scratch};
    for (const Record *record = batch->first; record; record = record->next) {
        Header header = {.sequence = record->sequence, .occurrence = record->occurrence};
        header.metadata_id = intern_metadata(writer, &metadata, &record->occurrence);
        header.stack_id = intern_stack(&stacks, record->occurrence.stack);
        add_event(&events, &header);
    }
    Wire out = {.arena = &scratch};
    if (metadata.bytes.length > BLOCK_HEADER_SIZE)
        add_block(writer, &out, "MetadataBlock", &metadata.bytes);
    add_stack_block(writer, &out, &stacks);
    add_block(writer, &out, "EventBlock", &events.bytes);
    add_sequence_point(writer, &out, batch->last->occurrence.time, batch->last->sequence);
    send_bytes(writer, &out);
    arena_close(&scratch);
}

void nettrace_end(NettraceWriter *writer, uint32_t last_sequence)
{
    Wire out = {.arena = &writer->arena};
    add_sequence_point(writer, &out, clock_nanoseconds(), last_sequence);
    wire_add_number(&out, TAG_NULL, 1);
    send_bytes(writer, &out);
    arena_close(&writer->arena);
}
