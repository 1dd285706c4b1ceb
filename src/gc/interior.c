/* gc/interior.c: from an address to the object around it. Generated code records no object starts, so a packed block
 * is indexed by walking it, when a byref first points into it. */
#include "gc/heap.h"

static Object *object_at_bit(size_t bit)
{
    return (Object *)(heap.base + (bit << WORD_SHIFT));
}

/* Another thread may be adding objects. */
static uint64_t starts_at(size_t index)
{
    return __atomic_load_n(&heap.starts[index], __ATOMIC_ACQUIRE);
}

Object *heap_previous_object(const void *address)
{
    size_t bit = heap_offset(address) >> WORD_SHIFT;
    size_t index = bit / BITS_PER_WORD;
    uint64_t word = starts_at(index) & (UINT64_MAX >> (BITS_PER_WORD - 1 - bit % BITS_PER_WORD));
    while (!word) {
        if (index % BITMAP_WORDS_PER_BLOCK == 0)
            return NULL;
        word = starts_at(--index);
    }
    return object_at_bit(index * BITS_PER_WORD + BITS_PER_WORD - 1 - (size_t)__builtin_clzll(word));
}

Object *heap_next_object(const uint8_t *from, const uint8_t *to)
{
    size_t end = heap_offset(to) >> WORD_SHIFT;
    for (size_t bit = heap_offset(from) >> WORD_SHIFT; bit < end; bit = align_up(bit + 1, BITS_PER_WORD)) {
        uint64_t word = starts_at(bit / BITS_PER_WORD) >> (bit % BITS_PER_WORD);
        if (word) {
            bit += (size_t)__builtin_ctzll(word);
            return bit < end ? object_at_bit(bit) : NULL;
        }
    }
    return NULL;
}

static void index_block(BlockIndex index)
{
    const uint8_t *end = block_start(index) + heap.blocks[index].top;
    for (uint8_t *at = block_start(index); at < end; at += object_size((Object *)at))
        bit_set(heap.starts, at);
    heap.blocks[index].is_indexed = true;
}

Object *heap_find_object(const void *address)
{
    if (heap_offset(address) >= (size_t)heap.frontier << BLOCK_SHIFT)
        return NULL;
    BlockIndex index = block_of(address);
    const Block *block = &heap.blocks[index];
    Object *object = NULL;
    if (block->kind == BLOCK_SMALL) {
        if (!block->is_indexed)
            index_block(index);
        object = heap_previous_object(address);
    } else if (block->kind != BLOCK_FREE) {
        object = heap_large_object(address);
    }
    if (!object || address < (void *)object || heap_awaits_sweep(object))
        return NULL;
    return (const uint8_t *)address < (uint8_t *)object + object_size(object) ? object : NULL;
}
