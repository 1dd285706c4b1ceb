#include "world.h"

#include "base/map.h"

#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <string.h>

#include <cmocka.h>

enum { POISON = 0xDD };

World world;

static uint8_t *heap(void)
{
    return world.spaces[world.space];
}

static void fill(uint8_t *bytes, size_t size, uint64_t salt)
{
    for (size_t i = 0; i < size; i++)
        bytes[i] = (uint8_t)hash_combine(hash_combine(world.trace, salt), i);
}

void world_reset(uint64_t seed)
{
    world.trace = seed;
    world.space = 0;
    world.high = (WorldMemory){0};
    *world.low = (WorldMemory){0};
    fill(world.high.bytes, WORLD_BUFFER_SIZE, 1);
    fill(world.low->bytes, WORLD_BUFFER_SIZE, 2);
    fill(heap(), WORLD_HEAP_SIZE, 3);
    for (size_t i = 0; i < WORLD_OBJECT_COUNT; i++) {
        Array header = {.header.type = i % 3, .length = (uint32_t)(8 + i)};
        memcpy(heap() + i * WORLD_OBJECT_SIZE, &header, sizeof header);
    }
}

static bool is_nan(IrType type, uint64_t bits)
{
    return type == TY_F32 ? (bits & 0x7FFFFFFF) > 0x7F800000 : (bits & INT64_MAX) > 0x7FF0000000000000;
}

void world_observe(IrType type, uint64_t bits)
{
    if (ir_is_traced(type) && bits)
        bits -= (uintptr_t)heap() - 1;
    else if (ir_is_float(type) && is_nan(type, bits))
        bits = 1;
    else if (ir_type_size(type) == 4)
        bits = (uint32_t)bits;
    world.trace = hash_combine(world.trace, bits) + 1;
}

void world_observe_bytes(const void *bytes, size_t size)
{
    world_observe(TY_I64, hash_bytes(bytes, size));
}

static void observe_buffer(const WorldMemory *memory)
{
    world_observe_bytes(memory->bytes, WORLD_BUFFER_SIZE);
    for (size_t i = 0; i < WORLD_FLOAT_COUNT; i++) {
        uint64_t bits = 0;
        memcpy(&bits, &memory->singles[i], sizeof(float));
        world_observe(TY_F32, bits);
        memcpy(&bits, &memory->doubles[i], sizeof(double));
        world_observe(TY_F64, bits);
    }
}

void world_observe_memory(void)
{
    observe_buffer(world.low);
    observe_buffer(&world.high);
    world_observe_bytes(heap(), WORLD_HEAP_SIZE);
}

uint64_t world_invent(IrType type, uint64_t salt)
{
    uint64_t bits = hash_combine(hash_combine(world.trace, salt), salt);
    if (ir_is_traced(type))
        return (uintptr_t)heap() + bits % WORLD_OBJECT_COUNT * WORLD_OBJECT_SIZE +
               (type == TY_BYREF ? ARRAY_DATA_OFFSET : 0);
    double real = ldexp((int32_t)bits, (int)(bits >> 58) - 24);
    if (type == TY_F64)
        memcpy(&bits, &real, sizeof real);
    else if (type == TY_F32)
        memcpy(&bits, &(float){(float)real}, sizeof(float));
    return bits;
}

static uint8_t *next_heap(void)
{
    return world.spaces[(world.space + 1) % WORLD_SPACE_COUNT];
}

void world_relocate(uintptr_t *root)
{
    if (!*root)
        return;
    uintptr_t offset = *root - (uintptr_t)heap();
    assert_in_range(offset, 0, WORLD_HEAP_SIZE - 1);
    *root = (uintptr_t)next_heap() + offset;
}

void world_finish_collection(void)
{
    memcpy(next_heap(), heap(), WORLD_HEAP_SIZE);
    memset(heap(), POISON, WORLD_HEAP_SIZE);
    world.space = (world.space + 1) % WORLD_SPACE_COUNT;
}
