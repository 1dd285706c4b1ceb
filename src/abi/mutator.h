/* abi/mutator.h: the part of a thread that generated code and the collector see, through the thread register.
 * Invariants:
 *  - Only a thread in MODE_MANAGED touches the heap. It stops for a collection only at a safepoint: a poll, or a
 *    MAY_GC call. A thread in MODE_NATIVE counts as stopped.
 *  - Whenever C runs above a managed frame, the anchor names that frame.
 *  - No safepoint falls between a reference store and the marking of its card. */
#pragma once

#include "abi/frame.h"

enum { MODE_MANAGED, MODE_NATIVE };

/* What a thread is doing when it is in the runtime's C code, for profiles. */
typedef enum Activity { ACTIVITY_PROGRAM, ACTIVITY_COMPILING, ACTIVITY_COLLECTING, ACTIVITY_COUNT } Activity;

/* A signal would make some system calls fail, so the sampler signals only threads in MODE_MANAGED. It announces each
 * look at the mode, and a thread on its way into native code waits for a signal that is or may be coming. */
enum { SAMPLING_OFF, SAMPLING_WATCHED, SAMPLING_DECIDING, SAMPLING_SIGNALLED };

enum {
    CARD_SHIFT = 9,
    CARD_DIRTY = 1,
    THREAD_STATICS_LIMIT = 1 << 17, /* types with thread statics */
};

/* The card of a heap slot is `cards[(slot - heap_base) >> CARD_SHIFT]`, which is `biased_cards[slot >> CARD_SHIFT]`.
 * A slot whose index is not below `count` is outside the heap and has no card. Constant after start-up. */
typedef struct CardTable {
    uint8_t *biased_cards;
    uintptr_t heap_base;
    uintptr_t count;
    uint8_t *cards;
} CardTable;

typedef struct Mutator {
    /* A poll takes its slow path when the stack pointer is at or below this: near the end of the stack, or
     * anywhere once another thread has asked for a stop. */
    _Atomic uintptr_t poll_limit;
    /* Zeroed nursery memory, bump-allocated by generated code. Both are null when there is none. */
    uint8_t *allocation_next;
    uint8_t *allocation_end;
    CardTable card_table;
    Anchor anchor;
    _Atomic uint32_t mode;
    int32_t managed_id;        /* Thread.ManagedThreadId */
    uint8_t **thread_statics;  /* THREAD_STATICS_LIMIT blocks, each null until the thread first needs it */
    uintptr_t helper_argument; /* the second argument of a preserving helper */
    _Atomic uint32_t sampling;
    Activity activity;
    const uint8_t *const *shadow_top; /* the newest entry of the software shadow stack; null if there is none */
    Error error;                      /* what runtime calls receive; ERR_NONE whenever managed code runs */
} Mutator;
