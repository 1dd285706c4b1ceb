/* gc/rescans.h: cards that a nursery collection has cleaned, and left for the marker to look at. Private to src/gc.
 * However often a card is dirtied while the marker has other work, it is read once.
 * Threads: any tracer may add cards while the marker's holder takes them. */
#pragma once

#include "gc/heap.h"

void rescans_add(BlockIndex index, CardSet cards);
/* Follows the additions of a collection, and makes them count. */
void rescans_publish(void);

/* The rest are for the marker's holder. */
bool rescans_are_pending(void);
/* Takes the cards of the next block that has any, if there is one nearby. */
CardSet rescans_take(BlockIndex *index);
void rescans_clear(void);
