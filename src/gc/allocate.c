/* gc/allocate.c: allocation from C, which is also the slow path of generated code. */
#include <string.h>

#include "abi/observers.h"
#include "base/map.h"
#include "base/options.h"
#include "gc/alerts.h"
#include "gc/background.h"
#include "gc/collect.h"
#include "gc/cycle.h"
#include "gc/finalizable.h"
#include "gc/mutators.h"
#include "gc/old_space.h"
#include "gc/pacer.h"
#include "gc/policy.h"
#include "gc/roots.h"
#include "gc/statistics.h"

typedef struct Request {
    Mutator *mutator;
    size_t size;
    unsigned flags;
    bool has_references;
} Request;

static bool is_large(const Request *request)
{
    return request->size >= LARGE_OBJECT_SIZE;
}

static bool is_fixed(const Request *request)
{
    return (request->flags & (GC_NEVER_MOVE | GC_IMMORTAL)) != 0;
}

/* A nursery collection reads all of a young array, but only the dirty cards of an old one. */
static bool is_costly_when_young(const Request *request)
{
    return request->has_references && request->size > pacer_largest_young_array();
}

/* What the request takes from the nursery's budget. */
static size_t charge(const Request *request)
{
    return is_fixed(request) && !is_large(request) ? request->size : align_up(request->size, BLOCK_SIZE);
}

/* An observer sees the object that overflows each buffer. Were they all one size, a loop that allocates the same
 * things over and over would always overflow at the same one. */
static size_t unused_tail(void)
{
    if (LIKELY(!observers.allocation))
        return 0;
    return hash_combine(0, mutators.bytes_allocated) % (BLOCK_SIZE / 4) & ~(size_t)7;
}

static uint8_t *take_buffer(Attachment *attachment, const Request *request)
{
    BlockIndex index = heap_acquire_small(AGE_NEW);
    if (index == NO_BLOCK)
        return NULL;
    mutators_retire_buffer(attachment);
    attachment->buffer = block_start(index);
    request->mutator->allocation_next = block_start(index) + request->size;
    request->mutator->allocation_end =
        options.gc_stress ? request->mutator->allocation_next : block_start(index + 1) - unused_tail();
    return block_start(index);
}

static uint8_t *take_memory(const Request *request)
{
    Attachment *attachment = mutators_find(request->mutator);
    uint8_t *memory = NULL;
    if (is_large(request)) {
        Age age = is_fixed(request) || is_costly_when_young(request) ? AGE_OLD : AGE_NEW;
        memory = heap_acquire_large(request->size, age, request->has_references);
        if (memory)
            heap.blocks[block_of(memory)].is_fixed = is_fixed(request);
    } else if (is_fixed(request)) {
        memory = old_space_allocate_fixed(request->size);
    } else {
        return take_buffer(attachment, request);
    }
    if (memory)
        mutators_count_allocation(attachment, request->size);
    if (memory && (request->flags & GC_IMMORTAL))
        VECTOR_PUSH(&heap.arena, &roots.immortals, (Object *)memory);
    return memory;
}

static void zero(const Request *request, uint8_t *memory)
{
    if (is_large(request)) {
        bool may_skip = (request->flags & GC_UNINITIALIZED) && !request->has_references;
        heap_zero(memory, may_skip ? sizeof(Array) : request->size);
    } else if (is_fixed(request) || options.gc_stress) {
        memset(memory, 0, request->size);
    } else {
        heap_zero(memory, BLOCK_SIZE);
    }
}

/* Never collects. */
static uint8_t *try_allocate(const Request *request, bool obeys_budget)
{
    uint8_t *memory = NULL;
    mutex_lock(&heap.lock);
    if ((!obeys_budget || policy_within_budget(charge(request))) && policy_within_limit(request->size))
        memory = take_memory(request);
    if (memory)
        policy.allocated += charge(request);
    pacer_note_buffer();
    alerts_note_allocation();
    mutex_unlock(&heap.lock);
    if (memory)
        zero(request, memory);
    return memory;
}

static MAY_GC uint8_t *allocate_slowly(const Request *request)
{
    static const GcCollection last_resorts[] = {GC_COLLECT_ALL, GC_COLLECT_COMPACTING};
    background_assist();
    uint64_t seen = gc_collection_count(0);
    uint8_t *memory = try_allocate(request, true);
    if (memory || request->size > policy.limit)
        return memory;
    collect_as_due(request->mutator, seen);
    memory = try_allocate(request, false);
    for (size_t index = 0; !memory && index < COUNT_OF(last_resorts); index++) {
        collect_for_room(request->mutator, last_resorts[index]);
        memory = try_allocate(request, false);
    }
    return memory;
}

/* Under stress a buffer always looks full, so that every allocation comes here, and is zeroed an object at a time. */
static MAY_GC uint8_t *allocate_under_stress(const Request *request, const void *place)
{
    Mutator *self = request->mutator;
    collect_before_allocation(self, place);
    const uint8_t *buffer = mutators_find(self)->buffer;
    uint8_t *memory = self->allocation_next;
    if (is_fixed(request) || is_large(request) || !buffer || request->size > (size_t)(buffer + BLOCK_SIZE - memory))
        return allocate_slowly(request);
    self->allocation_next = memory + request->size;
    self->allocation_end = self->allocation_next;
    return memset(memory, 0, request->size);
}

static Object *fail(Error *err)
{
    mutex_lock(&heap.lock);
    policy_note_out_of_memory();
    mutex_unlock(&heap.lock);
    error_set_kind(err, ERR_OUT_OF_MEMORY);
    return NULL;
}

Object *gc_allocate(Mutator *self, const MethodTable *table, size_t length, unsigned flags, Error *err)
{
    bool has_elements = (table->flags & TABLE_HAS_ELEMENTS) != 0;
    if (has_elements && length > ARRAY_MAX_LENGTH)
        return fail(err);
    Request request = {self, instance_size(table, length), flags, table->references != NULL};
    const uint8_t *buffer_end = self->allocation_end;
    uint8_t *memory = self->allocation_next;
    if (!is_fixed(&request) && !is_large(&request) && request.size <= (size_t)(self->allocation_end - memory))
        self->allocation_next = memory + request.size;
    else if (options.gc_stress)
        memory = allocate_under_stress(&request, __builtin_return_address(0));
    else
        memory = allocate_slowly(&request);
    if (!memory)
        return fail(err);
    Object *object = (Object *)memory;
    object->type = low_pointer(table);
    if (has_elements)
        ((Array *)object)->length = (uint32_t)length;
    if (is_fixed(&request) && !is_large(&request)) /* only now, since the marker may be reading the block */
        bit_claim(heap.starts, object);
    if (UNLIKELY(heap.phase == PHASE_MARKING))
        cycle_note_allocation(object);
    if (table->flags & TABLE_HAS_FINALIZER)
        finalizable_register(object);
    if (UNLIKELY(observers.allocation) && (self->allocation_end != buffer_end || is_large(&request)))
        observers.allocation(self, object);
    return object;
}
