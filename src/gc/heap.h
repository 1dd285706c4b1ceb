/* gc/heap.h: the heap's blocks and the tables beside them. Private to src/gc.
 * A block holds small objects of one age, or is part of a run that holds one large object, which starts somewhere in
 * the first block.
 * Invariants, outside a collection:
 *  - Every old slot that holds a young reference lies on a dirty card.
 *  - A small block is either indexed, so that its start bits name exactly its objects, or packed with objects from
 *    its first byte to `top`, with no start bit set. Old blocks are always indexed.
 *  - Every such object holds only null and references to such objects, even if it is unreachable, unless it awaits the
 *    sweep. Then nothing may read it.
 *  - No mark bit is set outside the snapshot of a cycle (gc/cycle.h).
 * Threads: `heap.lock` guards all of the collector's state but the marker's. A collection takes it once the world has
 * stopped, and nobody holds it across a safepoint. */
#pragma once

#include <string.h>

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
    CACHE_LINE = 64,
    MEGABYTE = 1 << 20,
    STOCK_LARGE_OBJECT_SIZE = 85000, /* programs know that these are born in the oldest generation, and stay put */
};

typedef uint32_t BlockIndex;
typedef VECTOR(BlockIndex) BlockList;

typedef struct BlockRange {
    BlockIndex first;
    BlockIndex end;
} BlockRange;

#define NO_BLOCK UINT32_MAX

typedef enum BlockKind { BLOCK_FREE, BLOCK_SMALL, BLOCK_LARGE, BLOCK_LARGE_TAIL } BlockKind;

/* These are also the generations that programs see. */
typedef enum Age { AGE_NEW, AGE_SURVIVOR, AGE_OLD, AGE_COUNT } Age;

/* A bit for each card of a block. */
typedef unsigned __int128 CardSet;

_Static_assert(sizeof(CardSet) * 8 == CARDS_PER_BLOCK, "a set holds the cards of one block");

/* The cards of a block that a collection last found dirty. */
typedef struct CardHistory {
    CardSet dirty;
    uint64_t collection;
} CardHistory;

typedef struct Block {
    uint8_t kind;
    uint8_t age;
    bool is_fixed; /* its objects never move */
    bool is_indexed;
    bool is_committed; /* false if it is free and known to be zero */
    bool is_watched;   /* see gc/watch.h. If it is free, it is sealed. */
    uint32_t span;     /* BLOCK_LARGE: the blocks in the run. BLOCK_LARGE_TAIL: the distance to its first block. */
    union {
        uint32_t top;   /* BLOCK_SMALL */
        uint32_t inset; /* BLOCK_LARGE: where the object starts */
    };
    uint16_t free_lines; /* when it was last offered for reuse */
    uint16_t group;      /* with STATE_CANDIDATE */
    size_t live_bytes;   /* what the last marking found, plus what has been handed out since */
} Block;

/* All that tracing needs to know about a reference's block, in a table that stays in the cache. */
enum {
    STATE_YOUNG = 1,      /* during a collection: is to stay young */
    STATE_CARDS = 2,      /* old and able to hold references, so its cards count. Tail blocks have no other state. */
    STATE_EVACUATE = 4,   /* being collected: live objects are copied out */
    STATE_MARK = 8,       /* being collected: live objects are marked. With STATE_EVACUATE, only pinned ones. */
    STATE_SNAPSHOT = 16,  /* was old when the cycle began, and has not been swept */
    STATE_CANDIDATE = 32, /* see gc/evacuation.h */
    STATE_CONDEMNED = STATE_EVACUATE | STATE_MARK,
};

/* The last two occur only in the snapshot. Halving a value gives what it is after the sweep. */
enum {
    LINE_FREE,   /* the last marking found nothing here, though objects may have come since */
    LINE_USED,   /* it found part of an object */
    LINE_MARKED, /* so has the marker, in this cycle */
    LINE_FRESH,  /* was handed out in this cycle */
};

/* Of the cycle. */
typedef enum Phase { PHASE_IDLE, PHASE_MARKING, PHASE_SWEEPING, PHASE_EVACUATING } Phase;

typedef struct Heap {
    uint8_t *base;
    size_t size;
    uint8_t *states;
    Block *blocks;
    uint8_t *lines;
    CardHistory *card_histories;
    CardSet *rescans;         /* see gc/rescans.h */
    uint32_t *unmarked_bytes; /* for each small block of the snapshot */
    uint64_t *starts;
    uint64_t *marks;
    uint64_t *free_bits; /* a bit for each block below the frontier */
    _Atomic Phase phase; /* changes with the world stopped */
    /* What follows changes often, and must not share a cache line with what the marker reads. */
    _Alignas(64) BlockIndex frontier; /* no block from here on has been used */
    size_t used_blocks;
    size_t young_blocks;
    size_t committed_blocks;
    size_t releases;               /* calls of heap_release */
    BlockList young;               /* the young small blocks, and the first block of each young large object */
    size_t small_bytes[AGE_COUNT]; /* without what is in allocation buffers */
    size_t large_bytes;
    Mutex lock;
    Mutex supply_lock; /* under `lock`: lets the members of a team take turns at getting blocks */
    Arena arena;       /* for the collector's own lists */
} Heap;

extern Heap heap;

MUST_USE bool heap_start(size_t size, Error *err);

/* They give NO_BLOCK and null if the address range or the system has no room. Neither checks the heap's limit. The
 * memory is garbage until heap_zero, which needs no lock, and must come before the next safepoint if it comes at all.
 */
BlockIndex heap_acquire_small(Age age);
uint8_t *heap_acquire_large(size_t size, Age age, bool has_references);
void heap_zero(uint8_t *start, size_t size);

/* Frees a small block or a large object. It must not be listed as young. */
void heap_release(BlockIndex first);
/* Lists a block as young, or makes its cards count, as its age demands. */
void heap_enlist(BlockIndex first, bool has_references);
/* Returns up to `most` bytes of free blocks to the system, but keeps `keep` bytes of them. */
void heap_trim(size_t keep, size_t most);
/* Counts a run of free blocks as committed, if fewer than `bytes` of them are, and returns it for heap_populate. */
BlockRange heap_commit_ahead(size_t bytes);
/* Has the system map the blocks and their tables, without changing them. Needs no lock. */
void heap_populate(BlockRange range);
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

/* The same where threads compete. False if the bit was set already. */
static inline bool bit_claim(uint64_t *bitmap, const void *address)
{
    size_t bit = heap_offset(address) >> WORD_SHIFT;
    uint64_t *word = &bitmap[bit / BITS_PER_WORD];
    uint64_t mask = (uint64_t)1 << (bit % BITS_PER_WORD);
    return !(__atomic_fetch_or(word, mask, __ATOMIC_RELEASE) & mask);
}

static inline void heap_set_lines(const void *start, size_t size, uint8_t value)
{
    size_t first = heap_offset(start) >> LINE_SHIFT;
    size_t last = (heap_offset(start) + size - 1) >> LINE_SHIFT;
    uint8_t *lines = heap.lines;
    lines[first] = value;
    lines[last] = value;
    if (UNLIKELY(last - first > 1))
        memset(lines + first, value, last - first);
}

static inline Object *block_large_object(BlockIndex first)
{
    return (Object *)(block_start(first) + heap.blocks[first].inset);
}

/* The large object whose run of blocks holds the address. */
static inline Object *heap_large_object(const void *address)
{
    BlockIndex index = block_of(address);
    const Block *block = &heap.blocks[index];
    return block_large_object(block->kind == BLOCK_LARGE ? index : index - block->span);
}

/* For an object in a block of the snapshot: whether it will outlive this cycle, as far as is known. */
static inline bool heap_is_marked(const Object *object)
{
    return bit_test(heap.marks, object) || heap.lines[heap_offset(object) >> LINE_SHIFT] == LINE_FRESH;
}

static inline bool heap_awaits_sweep(const Object *object)
{
    return heap.phase == PHASE_SWEEPING && (state_of(object) & STATE_SNAPSHOT) && !heap_is_marked(object);
}

/* The first card from `from` on that is in the set, or CARDS_PER_BLOCK. */
static inline unsigned card_set_find(CardSet set, unsigned from)
{
    set = from < CARDS_PER_BLOCK ? set >> from : 0;
    if ((uint64_t)set)
        return from + (unsigned)__builtin_ctzll((uint64_t)set);
    return set ? from + 64 + (unsigned)__builtin_ctzll((uint64_t)(set >> 64)) : CARDS_PER_BLOCK;
}
