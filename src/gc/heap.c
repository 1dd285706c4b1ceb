/* gc/heap.c: hands out blocks, lowest address first, so that the top of the heap drains and can be given back. */
#include "gc/heap.h"

#include <string.h>

#include "base/options.h"
#include "gc/gc.h"
#include "os/memory.h"

enum {
    OPENING_STEP = 32 * MEGABYTE,   /* the reservation becomes accessible in pieces of at least this size */
    SMALL_PAGE_ZONE = 4 * MEGABYTE, /* a program that needs no more than this pays for no huge page */
    SMALL_PAGE_TABLE_ZONE = 2 * MEGABYTE,
    QUARANTINE_LENGTH = 64,
    MOST_SEALED = 4096,
    ALIGNING_INSET = CACHE_LINE - ARRAY_DATA_OFFSET,
    COLOUR_STEP = 17, /* in cache lines; a prime, so that every colour gets its turn */
};

#define POISON 0x00000BADDEADDEA8u

Heap heap;
CardTable gc_card_table;

static BlockIndex first_free; /* no block below this one is free */
static size_t opened_bytes;
static size_t next_colour;

/* Under stress a freed block stays poisoned for a while, so that a stale reference does not find a new object. */
static BlockIndex quarantine[QUARANTINE_LENGTH];
static size_t quarantined;

/* Likewise, a watched block stays inaccessible. */
static BlockIndex sealed[MOST_SEALED];
static size_t sealed_count;

static void *carve(uint8_t **cursor, size_t size)
{
    uint8_t *table = *cursor;
    *cursor += align_up(size, MEMORY_PAGE_SIZE);
    return table;
}

static void lay_out_tables(uint8_t **cursor, size_t count)
{
    heap.states = carve(cursor, count);
    heap.blocks = carve(cursor, count * sizeof(Block));
    heap.lines = carve(cursor, count * LINES_PER_BLOCK);
    heap.unmarked_bytes = carve(cursor, count * sizeof(uint32_t));
    heap.card_histories = carve(cursor, count * sizeof(CardHistory));
    heap.rescans = carve(cursor, count * sizeof(CardSet));
    heap.starts = carve(cursor, count * BITMAP_WORDS_PER_BLOCK * sizeof(uint64_t));
    heap.marks = carve(cursor, count * BITMAP_WORDS_PER_BLOCK * sizeof(uint64_t));
    gc_card_table.cards = carve(cursor, count * CARDS_PER_BLOCK);
    heap.free_bits = carve(cursor, count / 8 + sizeof(uint64_t));
}

/* Marking reads and writes these at random. */
static void prefer_huge_pages_for_table(void *table, size_t size)
{
    if (size > SMALL_PAGE_TABLE_ZONE)
        memory_prefer_huge_pages((uint8_t *)table + SMALL_PAGE_TABLE_ZONE, size - SMALL_PAGE_TABLE_ZONE);
}

bool heap_start(size_t size, Error *err)
{
    size = align_up(size, OPENING_STEP);
    uint8_t *base = memory_reserve(size, MEMORY_HUGE_PAGE_SIZE);
    if (!base)
        return error_set(err, ERR_OUT_OF_MEMORY, "cannot reserve %zu MB of addresses for the heap", size / MEGABYTE);
    uint8_t *cursor = base; /* a first pass, only to measure */
    lay_out_tables(&cursor, size >> BLOCK_SHIFT);
    cursor = memory_map((size_t)(cursor - base));
    if (!cursor) {
        memory_unmap(base, size);
        return error_set(err, ERR_OUT_OF_MEMORY, "cannot map the tables for a heap of %zu MB", size / MEGABYTE);
    }
    lay_out_tables(&cursor, size >> BLOCK_SHIFT);
    memory_prefer_huge_pages(base + SMALL_PAGE_ZONE, size - SMALL_PAGE_ZONE);
    prefer_huge_pages_for_table(heap.starts, size >> WORD_SHIFT >> 3);
    prefer_huge_pages_for_table(heap.marks, size >> WORD_SHIFT >> 3);
    prefer_huge_pages_for_table(heap.lines, size >> LINE_SHIFT);
    heap.base = base;
    heap.size = size;
    heap.arena = arena_open();
    gc_card_table.heap_base = (uintptr_t)base;
    gc_card_table.count = size >> CARD_SHIFT;
    gc_card_table.biased_cards = (uint8_t *)((uintptr_t)gc_card_table.cards - ((uintptr_t)base >> CARD_SHIFT));
    return true;
}

bool gc_contains(const void *address)
{
    return heap_offset(address) < heap.size;
}

/* The first block from `from` on whose free bit is `wanted`, or the frontier. */
static BlockIndex find_block(BlockIndex from, bool wanted)
{
    while (from < heap.frontier) {
        uint64_t word = heap.free_bits[from / BITS_PER_WORD];
        word = (wanted ? word : ~word) >> (from % BITS_PER_WORD);
        if (word)
            return MIN(from + (BlockIndex)__builtin_ctzll(word), heap.frontier);
        from = (BlockIndex)align_up(from + 1, BITS_PER_WORD);
    }
    return heap.frontier;
}

/* The run may reach past the frontier. */
static BlockIndex find_run(size_t count)
{
    first_free = find_block(first_free, true);
    BlockIndex start = first_free;
    while (count > 1) {
        BlockIndex end = find_block(start, false);
        if (end == heap.frontier || end - start >= count)
            break;
        start = find_block(end, true);
    }
    return start;
}

static bool advance_frontier(size_t end)
{
    if (end > heap.size >> BLOCK_SHIFT)
        return false;
    size_t needed = align_up(end << BLOCK_SHIFT, OPENING_STEP);
    if (needed > opened_bytes) { /* seldom in a large heap, since this has to wait for heap_populate */
        needed = MIN(MAX(needed, align_up(opened_bytes + opened_bytes / 2, OPENING_STEP)), heap.size);
        if (!memory_protect(heap.base + opened_bytes, needed - opened_bytes, MEMORY_READ_WRITE))
            return false;
        opened_bytes = needed;
    }
    heap.frontier = (BlockIndex)end;
    return true;
}

/* Leaves `is_committed` as it was, for heap_zero to read. heap_release sets it. */
static BlockIndex acquire(size_t count, BlockKind kind, Age age, bool has_references, uint32_t inset)
{
    BlockIndex first = find_run(count);
    if (first + count > heap.frontier && !advance_frontier(first + count))
        return NO_BLOCK;
    for (BlockIndex index = first; index < first + count; index++) {
        bool is_committed = heap.blocks[index].is_committed;
        heap.free_bits[index / BITS_PER_WORD] &= ~((uint64_t)1 << (index % BITS_PER_WORD));
        heap.blocks[index] = (Block){.kind = BLOCK_LARGE_TAIL, .is_committed = is_committed, .span = index - first};
        heap.committed_blocks += !is_committed;
    }
    Block *block = &heap.blocks[first];
    block->kind = (uint8_t)kind;
    block->age = (uint8_t)age;
    block->span = (uint32_t)count;
    block->inset = inset;
    block->is_indexed = kind == BLOCK_SMALL && age == AGE_OLD;
    heap.used_blocks += count;
    if (age == AGE_OLD && has_references)
        memset(block_cards(first), 0, count * CARDS_PER_BLOCK);
    if (kind == BLOCK_LARGE)
        block_lines(first)[inset >> LINE_SHIFT] = LINE_FREE;
    else if (age == AGE_OLD)
        memset(block_lines(first), LINE_FREE, LINES_PER_BLOCK);
    atomic_thread_fence(memory_order_release); /* other tracers may be looking for dirty cards */
    heap_enlist(first, has_references);
    return first;
}

BlockIndex heap_acquire_small(Age age)
{
    return acquire(1, BLOCK_SMALL, age, true, 0);
}

/* Spends the room that the object leaves in its run. An array's elements start on a cache line, so that no vector
 * straddles two. Successive objects start on different lines, or else the rows of a table would all compete for one set
 * of each cache. */
static uint32_t choose_inset(size_t size)
{
    size_t room = align_up(size, BLOCK_SIZE) - size;
    if (room < ALIGNING_INSET)
        return 0;
    size_t colours = (room - ALIGNING_INSET) / CACHE_LINE + 1;
    size_t turn = next_colour++;
    size_t colour = (colours % COLOUR_STEP ? turn * COLOUR_STEP : turn) % colours;
    return (uint32_t)(ALIGNING_INSET + colour * CACHE_LINE);
}

uint8_t *heap_acquire_large(size_t size, Age age, bool has_references)
{
    BlockIndex first = acquire(blocks_for(size), BLOCK_LARGE, age, has_references, choose_inset(size));
    if (first == NO_BLOCK)
        return NULL;
    heap.blocks[first].live_bytes = size;
    heap.large_bytes += size;
    return (uint8_t *)block_large_object(first);
}

void heap_enlist(BlockIndex first, bool has_references)
{
    const Block *block = &heap.blocks[first];
    if (block->age == AGE_OLD) {
        memset(heap.states + first, has_references ? STATE_CARDS : 0, block->span);
        return;
    }
    heap.states[first] = STATE_YOUNG;
    heap.young_blocks += block->span;
    VECTOR_PUSH(&heap.arena, &heap.young, first);
}

void heap_zero(uint8_t *start, size_t size)
{
    for (BlockIndex index = block_of(start); size > 0; index++) {
        size_t part = MIN(size, (size_t)(block_start(index + 1) - start));
        if (heap.blocks[index].is_committed)
            memset(start, 0, part);
        start += part;
        size -= part;
    }
}

void heap_poison(uint8_t *start, const uint8_t *end)
{
    for (uint64_t *word = (uint64_t *)start; word < (const uint64_t *)end; word++)
        *word = POISON;
}

static void make_available(BlockIndex index)
{
    heap.free_bits[index / BITS_PER_WORD] |= (uint64_t)1 << (index % BITS_PER_WORD);
    first_free = MIN(first_free, index);
}

static void put_in_quarantine(BlockIndex index, size_t used)
{
    heap_poison(block_start(index), block_start(index) + used);
    BlockIndex *place = &quarantine[quarantined % QUARANTINE_LENGTH];
    if (quarantined >= QUARANTINE_LENGTH)
        make_available(*place);
    *place = index;
    quarantined++;
}

static void unseal(BlockIndex index)
{
    if (!memory_protect(block_start(index), BLOCK_SIZE, MEMORY_READ_WRITE))
        fatal("out of memory while collecting garbage");
    heap.blocks[index].is_watched = false;
    make_available(index);
}

static void seal(BlockIndex index)
{
    if (!memory_protect(block_start(index), BLOCK_SIZE, MEMORY_NONE))
        fatal("out of memory while collecting garbage");
    memory_discard(block_start(index), BLOCK_SIZE);
    heap.blocks[index] = (Block){.kind = BLOCK_FREE, .is_watched = true};
    heap.committed_blocks--;
    size_t room = MIN((size_t)MOST_SEALED, (heap.size >> BLOCK_SHIFT) / 8);
    BlockIndex *place = &sealed[sealed_count % room];
    if (sealed_count >= room)
        unseal(*place);
    *place = index;
    sealed_count++;
}

void heap_release(BlockIndex first)
{
    const Block block = heap.blocks[first];
    if (block.is_indexed)
        memset(block_bits(heap.starts, first), 0, BITMAP_WORDS_PER_BLOCK * sizeof(uint64_t));
    if (block.kind == BLOCK_LARGE)
        heap.large_bytes -= block.live_bytes;
    memset(heap.states + first, 0, block.span);
    heap.used_blocks -= block.span;
    heap.releases++;
    for (BlockIndex index = first; index < first + block.span; index++) {
        heap.blocks[index] = (Block){.kind = BLOCK_FREE, .is_committed = true};
        if (block.is_watched)
            seal(index);
        else if (options.gc_stress)
            put_in_quarantine(index, block.kind == BLOCK_SMALL && !block.is_indexed ? block.top : BLOCK_SIZE);
        else
            make_available(index);
    }
}

static bool can_discard(BlockIndex index)
{
    return heap.blocks[index].kind == BLOCK_FREE && heap.blocks[index].is_committed;
}

/* Discards the pages that lie wholly inside the range. */
static void discard_table(void *start, size_t size)
{
    uintptr_t first = align_up((uintptr_t)start, MEMORY_PAGE_SIZE);
    uintptr_t end = ((uintptr_t)start + size) & ~(uintptr_t)(MEMORY_PAGE_SIZE - 1);
    if (first < end)
        memory_discard((void *)first, end - first);
}

static void discard(BlockIndex first, size_t count)
{
    memory_discard(block_start(first), count << BLOCK_SHIFT);
    discard_table(block_bits(heap.starts, first), count * BITMAP_WORDS_PER_BLOCK * sizeof(uint64_t));
    discard_table(block_bits(heap.marks, first), count * BITMAP_WORDS_PER_BLOCK * sizeof(uint64_t));
    discard_table(block_lines(first), count * LINES_PER_BLOCK);
}

void heap_trim(size_t keep, size_t most)
{
    if (options.gc_stress) /* the poison is worth more than the memory */
        return;
    size_t target = heap.used_blocks + blocks_for(keep);
    target = MAX(target, heap.committed_blocks - MIN(heap.committed_blocks, most >> BLOCK_SHIFT));
    BlockIndex end = heap.frontier;
    while (end > 0 && heap.committed_blocks > target) {
        BlockIndex start = end;
        while (start > 0 && heap.committed_blocks > target && can_discard(start - 1)) {
            start--;
            heap.blocks[start].is_committed = false;
            heap.committed_blocks--;
        }
        if (start < end)
            discard(start, end - start);
        end = start < end ? start : end - 1;
    }
}

static bool is_cold(BlockIndex index)
{
    const Block *block = &heap.blocks[index];
    return block->kind == BLOCK_FREE && !block->is_committed && !block->is_watched;
}

BlockRange heap_commit_ahead(size_t bytes)
{
    size_t wanted = heap.used_blocks + blocks_for(bytes);
    if (heap.committed_blocks >= wanted)
        return (BlockRange){0};
    BlockIndex first = find_block(first_free, true);
    while (first < heap.frontier && !is_cold(first))
        first = find_block(first + 1, true);
    BlockIndex end = first;
    for (; heap.committed_blocks < wanted && (end < heap.frontier ? is_cold(end) : advance_frontier(end + 1)); end++) {
        heap.blocks[end].is_committed = true;
        heap.committed_blocks++;
        make_available(end);
    }
    return (BlockRange){first, end};
}

static void populate_table(void *start, size_t size)
{
    size_t before = (uintptr_t)start % MEMORY_PAGE_SIZE;
    memory_populate((uint8_t *)start - before, align_up(before + size, MEMORY_PAGE_SIZE));
}

void heap_populate(BlockRange range)
{
    size_t count = range.end - range.first;
    memory_populate(block_start(range.first), count << BLOCK_SHIFT);
    populate_table(block_bits(heap.starts, range.first), count * BITMAP_WORDS_PER_BLOCK * sizeof(uint64_t));
    populate_table(block_bits(heap.marks, range.first), count * BITMAP_WORDS_PER_BLOCK * sizeof(uint64_t));
    populate_table(block_lines(range.first), count * LINES_PER_BLOCK);
}

int gc_generation(const Object *object)
{
    if (object_size(object) + BASE_SIZE_BIAS >= STOCK_LARGE_OBJECT_SIZE)
        return GC_MAX_GENERATION;
    return heap.blocks[block_of(object)].age;
}
