#include "gc/copying.h"

_Alignas(64) _Atomic ptrdiff_t copying_survivor_room;

void copying_close_survivor_block(Tracer *tracer)
{
    if (tracer->survivors.end) {
        BlockIndex index = block_of(tracer->survivors.end - 1);
        heap.blocks[index].top = (uint32_t)(tracer->survivors.next - block_start(index));
        heap.small_bytes[AGE_SURVIVOR] += heap.blocks[index].top;
    }
    tracer->survivors = (Region){0};
}

uint8_t *copying_refill_survivors(Tracer *tracer, size_t size)
{
    copying_survivor_room -= BLOCK_SIZE;
    mutex_lock(&heap.supply_lock);
    BlockIndex index = heap_acquire_small(AGE_SURVIVOR);
    if (index != NO_BLOCK) {
        copying_close_survivor_block(tracer);
        tracer->survivors = (Region){block_start(index), block_start(index + 1)};
    }
    mutex_unlock(&heap.supply_lock);
    return region_take(&tracer->survivors, size);
}
