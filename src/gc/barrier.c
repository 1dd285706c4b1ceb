#include "gc/barrier.h"

#include <string.h>

void gc_mark_cards(const void *start, size_t size)
{
    uintptr_t offset = (uintptr_t)start - gc_card_table.heap_base;
    uintptr_t first = offset >> CARD_SHIFT;
    if (size == 0 || first >= gc_card_table.count)
        return;
    uintptr_t last = (offset + size - 1) >> CARD_SHIFT;
    if (first == last)
        gc_card_table.cards[first] = CARD_DIRTY;
    else
        memset(gc_card_table.cards + first, CARD_DIRTY, last - first + 1);
}

/* The C library may move bytes singly. Volatile keeps the compiler from calling it, and a processor does not split an
 * aligned word of a vector access. */
typedef volatile uint64_t Word;
typedef volatile uint64_t WordPair __attribute__((vector_size(16), aligned(8), may_alias));

static void move_ascending(Word *to, Word *from, size_t count)
{
    size_t index = 0;
    for (; index + 2 <= count; index += 2)
        *(WordPair *)(to + index) = *(WordPair *)(from + index);
    if (index < count)
        to[index] = from[index];
}

static void move_descending(Word *to, Word *from, size_t count)
{
    for (; count >= 2; count -= 2)
        *(WordPair *)(to + count - 2) = *(WordPair *)(from + count - 2);
    if (count)
        to[0] = from[0];
}

void gc_move(void *destination, const void *source, size_t size)
{
    uint8_t *to = destination;
    const uint8_t *from = source;
    if (((uintptr_t)to | (uintptr_t)from) % sizeof(Word) != 0) { /* so there are no references */
        memmove(to, from, size);
        return;
    }
    size_t tail = size % sizeof(Word);
    size_t whole = size - tail;
    bool ascending = (uintptr_t)to - (uintptr_t)from >= size;
    atomic_thread_fence(memory_order_release);
    if (ascending)
        move_ascending((Word *)to, (Word *)from, whole / sizeof(Word));
    if (tail)
        memmove(to + whole, from + whole, tail);
    if (!ascending)
        move_descending((Word *)to, (Word *)from, whole / sizeof(Word));
    gc_mark_cards(to, size);
}

void gc_clear(void *destination, size_t size)
{
    size_t count = (uintptr_t)destination % sizeof(Word) == 0 ? size / sizeof(Word) : 0;
    for (size_t index = 0; index < count; index++)
        ((Word *)destination)[index] = 0;
    memset((uint8_t *)destination + count * sizeof(Word), 0, size - count * sizeof(Word));
}
