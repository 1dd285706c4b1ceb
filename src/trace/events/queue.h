/* trace/events/queue.h: the events that wait for a session's one reader.
 * Guarantees: records come out in the order of their times. The memory is bounded, and a writer never waits for the
 * reader: an event that finds no room is dropped, and leaves a gap in the sequence numbers.
 * Threads: any, in either mode, but for queue_wait. A zeroed queue is closed. */
#pragma once

#include "os/sync.h"
#include "trace/events/providers.h"
#include "trace/events/wire.h"

enum { MOST_PAYLOAD_BYTES = 64 * 1024, MOST_STACK_ADDRESSES = 1024 };

/* One time that an event happened. */
typedef struct Occurrence {
    const Event *event;
    uint64_t time; /* by clock_nanoseconds; 0 for now */
    uint64_t thread_id;
    uint8_t activity[GUID_SIZE];
    uint8_t related_activity[GUID_SIZE];
    Bytes stack; /* addresses, newest first */
    Bytes payload;
} Occurrence;

typedef struct Record {
    struct Record *next;
    uint32_t sequence; /* counts from 1 */
    Occurrence occurrence;
} Record;

/* Records that are taken and freed together. */
typedef struct Batch {
    struct Batch *next;
    size_t used;
    Record *first;
    Record *last;
} Batch;

typedef struct EventQueue {
    Mutex lock;
    Condition changed;
    bool is_open;
    bool is_signalled;
    bool reader_wants_any; /* rather than a full batch */
    size_t batch_count;
    size_t most_batches;
    Batch *first;
    Batch *last;
    uint32_t sequence;
    uint64_t last_time;
} EventQueue;

void queue_open(EventQueue *queue, size_t most_bytes);
/* Admits no more events, and returns queue_sequence. */
uint32_t queue_seal(EventQueue *queue);
/* Also drops what is left. */
void queue_close(EventQueue *queue);

/* Copies the stack and the payload. */
void queue_add(EventQueue *queue, const Occurrence *occurrence);
/* The same beyond the bound, for what a trace is worthless without. */
void queue_add_vital(EventQueue *queue, const Occurrence *occurrence);

/* The oldest batch, which is not empty and which the caller frees; or null. */
Batch *queue_take(EventQueue *queue);
/* The number of the newest event, be it kept or dropped. */
uint32_t queue_sequence(EventQueue *queue);

/* Waits for any record, or else for a full batch; for a signal, which it uses up; or for the deadline. */
bool queue_wait(EventQueue *queue, bool wants_any, Deadline deadline);
void queue_signal(EventQueue *queue);
