/* vm/stack_walk.h: visiting a thread's managed frames, newest first.
 * Guarantees: a walk takes no lock, allocates nothing and does not collect.
 * Threads: walk the calling thread, from C, or any thread while the world is stopped. */
#pragma once

#include "abi/code.h"
#include "vm/call.h"

/* Physical frames:  for (StackWalk walk = stack_walk_open(thread); stack_walk_next(&walk);) */
typedef struct StackWalk {
    const Code *code; /* null at a boundary, where only `boundary` and `registers` count */
    FrameLink *frame;
    const uint8_t *pc;
    SavedRegisters *registers; /* or null */
    Boundary *boundary;        /* the nearest one that is not yet behind us */
    uint16_t handler;          /* the innermost that protects `pc`, or NO_HANDLER */
    bool in_filter;            /* a filter, running on its method's frame */
    bool is_replaced;          /* a baseline frame that only waits for its replacement to return */
    Anchor next;
} StackWalk;

StackWalk stack_walk_open(const Thread *thread);
bool stack_walk_next(StackWalk *walk);

/* Whether the return address is in a filter, which runs on its method's frame pointer. */
bool stack_walk_is_in_filter(const Code *code, const uint8_t *pc);

/* One method activation as the program sees it. */
typedef struct LogicalFrame {
    Method *method;
    uint32_t il_offset; /* or NO_IL_OFFSET */
    uint32_t native_offset;
    const FrameLink *frame; /* of the physical frame; null if the frame comes from a saved trace */
} LogicalFrame;

/* The methods that are active at one return address, innermost first, leaving out the runtime's stubs. */
typedef struct InlineWalk {
    const Code *code; /* null once there are no more */
    uint32_t inline_frame;
    uint32_t il_offset;
    uint32_t native_offset;
} InlineWalk;

InlineWalk inline_walk_open(const Code *code, const uint8_t *pc);
bool inline_walk_next(InlineWalk *walk, LogicalFrame *frame);

/* Logical frames: through inlining and boundaries, without stubs and replaced frames. */
typedef struct LogicalWalk {
    StackWalk physical;
    InlineWalk inlined;
} LogicalWalk;

LogicalWalk logical_walk_open(const Thread *thread);
bool logical_walk_next(LogicalWalk *walk, LogicalFrame *frame);

/* The method that a StackCrawlMark asks for: the one whose local it is (0), its caller (1) or the next (2), not
 * counting reflection's frames. Null if there is none. */
Method *stack_crawl_find(const Thread *self, const int32_t *mark);
