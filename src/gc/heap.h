/* gc/heap.h: the heap's blocks and the tables beside them. Private to src/gc.
 * A block holds small objects of one age, or is part of a run that holds one large object.
 * Invariants, outside a collection:
 *  - Every old slot that holds a young reference lies on a dirty card.
 *  - A small block is either indexed, so that its start bits name exactly its objects, or packed with objects from
 *    its first byte to `top`, with no start bit set. Old blocks are always indexed.
 *  - Every such object holds only null and references to such objects, even if it is unreachable.
 *  - No mark bit is set.
 * Threads: `heap.lock` guards all of the collector's state. A collection takes it once the world has stopped, and
 * nobody holds it across a safepoint. */
#pragma once

#include "base/vector.h"

#include "os/sync.h"

#include "gc/barrier.h"

enum {
    BLOCK_SHIFT = 16,
    BLOCK_SIZE = 1 << BLOCK_SHIFT,
    LINE_SHIFT = 7, /* the old space reuses memory line by line */
    LINE_SIZE = 1 << LINE_SHIFT,
    WORD_SHIFT = 3, /* each bitmap has a bit for each word */
    BITS_PER_WORD = 64,
    LINES_PER_BLOCK = BLOCK_SIZE >> LINE_SHIFT,
    CARDS_PER_BLOCK = BLOCK_SIZE >> CARD_SHIFT,
    BITMAP_WORDS_PER_BLOCK = (BLOCK_SIZE >> WORD_SHIFT) / BITS_PER_WORD,
    MEGABYTE = 1 << 20,
    STOCK_LARGE_OBJECT_SIZE = 85000, /* programs know that these are born in the oldest generation, and stay put */
};

typedef uint32_t BlockIndex;
typedef VECTOR(BlockIndex) BlockList;

#define NO_BLOCK UINT32_MAX

typedef enum BlockKind { BLOCK_FREE, BLOCK_SMALL, BLOCK_LARGE, BLOCK_LARGE_TAIL } BlockKind;

/* These are also the generations that programs see. */
typedef enum Age { AGE_NEW, AGE_SURVIVOR, AGE_OLD, AGE_COUNT } Age;

typedef struct Block {
    uint8_t kind;
    uint8_t age;
    bool is_fixed; /* its objects never move */
    bool is_indexed;
    bool is_committed; /* false if it is free and known to be zero */
    bool is_watched;   /* see gc/watch.h. If it is free, it is sealed. */
    uint32_t span;     /* BLOCK_LARGE: the blocks in the run. BLOCK_LARGE_TAIL: the distance to its first block. */
    uint32_t top;
    size_t live_bytes; /* what the last marking found, plus what has been handed out since */
} Block;

/* All that tracing needs to know about a reference's block, in a table that stays in the cache. */
enum {
    STATE_YOUNG = 1,    /* during a collection: is to stay young */
    STATE_CARDS = 2,    /* old and able to hold references, so its cards count */
    STATE_EVACUATE = 4, /* being collected: live objects are copied out */
    STATE_MARK = 8,     /* being collected: live objects are marked. With STATE_EVACUATE, only pinned ones. */
    STATE_CONDEMNED = STATE_EVACUATE | STATE_MARK,
};

typedef struct Heap {
    uint8_t *base;
    size_t size;
    uint8_t *states;
    Block *blocks;
    uint8_t *lines; /* non-zero where the last marking of a block found part of an object */
    uint64_t *starts;
    uint64_t *marks;
    uint64_t *free_bits; /* a bit for each block below the frontier */
    BlockIndex frontier; /* no block from here on has been used */
    size_t used_blocks;
    size_t young_blocks;
    size_t committed_blocks;
    size_t releases;               /* calls of heap_release */
    BlockList young;               /* the young small blocks, and the first block of each young large object */
    size_t small_bytes[AGE_COUNT]; /* without what is in allocation buffers */
    size_t large_bytes;
    Mutex lock;
    Arena arena; /* for the collector's own lists */
} Heap;

extern Heap heap;

MUST_USE bool heap_start(size_t size, Error *err);

/* Both give NO_BLOCK if the address range or the system has no room. Neither checks the heap's limit. The memory is
 * garbage until heap_zero, which needs no lock, and must come before the next safepoint if it comes at all. */
BlockIndex heap_acquire_small(Age age);
BlockIndex heap_acquire_large(size_t size, Age age, bool has_references);
void heap_zero(BlockIndex first, size_t size);

/* Frees a small block or a large object. It must not be listed as young. */
void heap_release(BlockIndex first);
/* Lists a block as young, or makes its cards count, as its age demands. */
void heap_enlist(BlockIndex first, bool has_references);
/* Returns free blocks to the system, but for `keep` bytes of them. */
void heap_trim(size_t keep);
/* Fills memory with a word that faults whether it is used as a reference or as a header. */
void heap_poison(uint8_t *start, const uint8_t *end);

/* The object that holds the byte at `address`, or null. Nothing may have been copied out of its block. */
Object *heap_find_object(const void *address);
/* The last object that starts at or before `address` in the same indexed block, or null. */
Object *heap_previous_object(const void *address);
/* The first object that starts in [from, to), within one indexed block, or null. */
Object *heap_next_object(const uint8_t *from, const uint8_t *to);

static inline size_t heap_offset(const void *address)
{
    return (uintptr_t)address - (uintptr_t)heap.base;
}

static inline BlockIndex block_of(const void *address)
{
    return (BlockIndex)(heap_offset(address) >> BLOCK_SHIFT);
}

static inline uint8_t *block_start(BlockIndex index)
{
    return heap.base + ((size_t)index << BLOCK_SHIFT);
}

static inline size_t blocks_for(size_t bytes)
{
    return (bytes + BLOCK_SIZE - 1) >> BLOCK_SHIFT;
}

static inline uint8_t *block_lines(BlockIndex index)
{
    return heap.lines + (size_t)index * LINES_PER_BLOCK;
}

static inline uint8_t *block_cards(BlockIndex index)
{
    return gc_card_table.cards + (size_t)index * CARDS_PER_BLOCK;
}

static inline uint64_t *block_bits(uint64_t *bitmap, BlockIndex index)
{
    return bitmap + (size_t)index * BITMAP_WORDS_PER_BLOCK;
}

/* 0 for null. */
static inline unsigned state_of(const Object *object)
{
    size_t offset = heap_offset(object);
    return offset < heap.size ? heap.states[offset >> BLOCK_SHIFT] : 0;
}

static inline bool bit_test(const uint64_t *bitmap, const void *address)
{
    size_t bit = heap_offset(address) >> WORD_SHIFT;
    return (bitmap[bit / BITS_PER_WORD] >> (bit % BITS_PER_WORD)) & 1;
}

static inline void bit_set(uint64_t *bitmap, const void *address)
{
    size_t bit = heap_offset(address) >> WORD_SHIFT;
    bitmap[bit / BITS_PER_WORD] |= (uint64_t)1 << (bit % BITS_PER_WORD);
}
