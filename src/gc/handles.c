/* gc/handles.c: the handle table, as the runtime uses it and as a collection does. */
#include "gc/handle_table.h"

#include "gc/trace.h"
#include "os/memory.h"

enum { CHUNKS_PER_MAPPING = 256 };

_Static_assert(sizeof(HandleChunk) == HANDLE_CHUNK_SIZE, "a handle finds its chunk by masking");

HandleTable handle_tables[GC_HANDLE_KIND_COUNT];

static HandleChunk *chunk_of(GcHandle handle)
{
    return (HandleChunk *)((uintptr_t)handle & ~(uintptr_t)(HANDLE_CHUNK_SIZE - 1));
}

static unsigned slots_per_handle(GcHandleKind kind)
{
    return kind == GC_HANDLE_DEPENDENT ? 2 : 1;
}

static void add_chunk(GcHandleKind kind)
{
    static HandleChunk *mapping;
    static unsigned unused;
    if (unused == 0) {
        mapping = memory_map(CHUNKS_PER_MAPPING * sizeof(HandleChunk));
        if (!mapping)
            fatal("out of memory for GC handles");
        unused = CHUNKS_PER_MAPPING;
    }
    HandleChunk *chunk = &mapping[--unused];
    HandleTable *table = &handle_tables[kind];
    chunk->kind = kind;
    VECTOR_PUSH(&heap.arena, &table->all, chunk);
    for (unsigned end = HANDLE_CHUNK_SLOTS; end > 0; end -= slots_per_handle(kind))
        VECTOR_PUSH(&heap.arena, &table->free, &chunk->slots[end - slots_per_handle(kind)]);
}

static void note_store(GcHandle handle, const Object *value)
{
    HandleChunk *chunk = chunk_of(handle);
    if (!(state_of(value) & STATE_YOUNG) || chunk->is_young)
        return;
    mutex_lock(&heap.lock);
    if (!chunk->is_young) {
        chunk->is_young = true;
        VECTOR_PUSH(&heap.arena, &handle_tables[chunk->kind].young, chunk);
    }
    mutex_unlock(&heap.lock);
}

void gc_handle_set(GcHandle handle, Object *target)
{
    __atomic_store_n(handle, target, __ATOMIC_RELEASE);
    note_store(handle, target);
}

void gc_handle_set_dependent(GcHandle handle, Object *dependent)
{
    gc_handle_set(handle + 1, dependent);
}

Object *gc_handle_compare_exchange(GcHandle handle, Object *target, Object *expected)
{
    if (__atomic_compare_exchange_n(handle, &expected, target, false, __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST))
        note_store(handle, target);
    return expected;
}

GcHandle gc_handle_new(GcHandleKind kind, Object *target)
{
    ASSERT(kind < GC_HANDLE_KIND_COUNT);
    HandleTable *table = &handle_tables[kind];
    mutex_lock(&heap.lock);
    if (table->free.count == 0)
        add_chunk(kind);
    GcHandle handle = VECTOR_POP(&table->free);
    mutex_unlock(&heap.lock);
    if (target)
        gc_handle_set(handle, target);
    return handle;
}

GcHandle gc_handle_new_dependent(Object *target, Object *dependent)
{
    GcHandle handle = gc_handle_new(GC_HANDLE_DEPENDENT, target);
    if (dependent)
        gc_handle_set_dependent(handle, dependent);
    return handle;
}

void handles_release(GcHandle handle)
{
    GcHandleKind kind = chunk_of(handle)->kind;
    for (unsigned index = 0; index < slots_per_handle(kind); index++)
        handle[index] = NULL;
    VECTOR_PUSH(&heap.arena, &handle_tables[kind].free, handle);
}

void gc_handle_free(GcHandle handle)
{
    if (!handle)
        return;
    mutex_lock(&heap.lock);
    handles_release(handle);
    mutex_unlock(&heap.lock);
}

static inline void each_handle(GcHandleKind kind, bool is_full, void (*action)(GcHandle))
{
    const HandleChunkList *chunks = is_full ? &handle_tables[kind].all : &handle_tables[kind].young;
    VECTOR_EACH(chunk, chunks) {
        for (unsigned index = 0; index < HANDLE_CHUNK_SLOTS; index += slots_per_handle(kind))
            action(&(*chunk)->slots[index]);
    }
}

static void pin(GcHandle handle)
{
    trace_pin(*handle);
}

static bool (*is_held)(const Object *target);
/* The conditional handles that are strong in this collection. */
static VECTOR(GcHandle) held;

void gc_handles_set_condition(bool (*condition)(const Object *target))
{
    is_held = condition;
}

static void test_condition(GcHandle handle)
{
    if (*handle && is_held(*handle))
        VECTOR_PUSH(&heap.arena, &held, handle);
}

void handles_pin(bool is_full)
{
    held.count = 0;
    each_handle(GC_HANDLE_CONDITIONAL, is_full, test_condition);
    each_handle(GC_HANDLE_PINNED, is_full, pin);
}

void handles_trace_strong(bool is_full)
{
    each_handle(GC_HANDLE_STRONG, is_full, trace_root);
    VECTOR_EACH(handle, &held)
        trace_root(&(Object *){**handle}); /* the handle itself is updated with the weak ones */
}

/* The dependent handles whose targets have not been reached so far. */
static VECTOR(GcHandle) undecided;

static bool trace_dependent(GcHandle handle)
{
    if (!trace_survivor(handle[0]))
        return false;
    trace_doubtful_root(&handle[1]);
    trace_drain();
    return true;
}

static void trace_or_postpone(GcHandle handle)
{
    if (handle[0] && handle[1] && !trace_dependent(handle))
        VECTOR_PUSH(&heap.arena, &undecided, handle);
}

/* Reverses the list, so that a chain of handles takes two rounds whichever way it runs through the table. */
static bool retry_undecided(void)
{
    uint32_t count = undecided.count;
    for (uint32_t index = 0; index < count / 2; index++) {
        GcHandle other = undecided.items[count - 1 - index];
        undecided.items[count - 1 - index] = undecided.items[index];
        undecided.items[index] = other;
    }
    undecided.count = 0;
    for (uint32_t index = 0; index < count; index++) {
        if (!trace_dependent(undecided.items[index]))
            undecided.items[undecided.count++] = undecided.items[index];
    }
    return undecided.count < count;
}

void handles_trace_dependents(bool is_full)
{
    undecided.count = 0;
    each_handle(GC_HANDLE_DEPENDENT, is_full, trace_or_postpone);
    while (retry_undecided())
        continue;
}

static bool has_unreached_target(GcHandleKind kind)
{
    VECTOR_EACH(chunk, &handle_tables[kind].all) {
        for (unsigned index = 0; index < HANDLE_CHUNK_SLOTS; index += slots_per_handle(kind)) {
            Object *target = (*chunk)->slots[index];
            if (target && !trace_survivor(target))
                return true;
        }
    }
    return false;
}

bool handles_track_unreached(void)
{
    return has_unreached_target(GC_HANDLE_WEAK_RESURRECTING) || has_unreached_target(GC_HANDLE_DEPENDENT) ||
           has_unreached_target(GC_HANDLE_CONDITIONAL);
}

static void update_weak(GcHandle handle)
{
    *handle = trace_survivor(*handle);
}

static void update_dependent(GcHandle handle)
{
    update_weak(handle);
    if (!handle[0])
        handle[1] = NULL;
}

void handles_clear_dead(GcHandleKind kind, bool is_full)
{
    if (kind == GC_HANDLE_DEPENDENT)
        each_handle(kind, is_full, update_dependent);
    else
        each_handle(kind, is_full, update_weak);
}

static bool refers_to_young(const HandleChunk *chunk)
{
    for (unsigned index = 0; index < HANDLE_CHUNK_SLOTS; index++) {
        if (state_of(chunk->slots[index]) & STATE_YOUNG)
            return true;
    }
    return false;
}

void handles_forget_old_chunks(void)
{
    for (HandleTable *table = handle_tables; table < handle_tables + GC_HANDLE_KIND_COUNT; table++) {
        uint32_t kept = 0;
        VECTOR_EACH(chunk, &table->young) {
            if (refers_to_young(*chunk))
                table->young.items[kept++] = *chunk;
            else
                (*chunk)->is_young = false;
        }
        trace_counts.bytes_examined += (size_t)table->young.count * HANDLE_CHUNK_SIZE;
        table->young.count = kept;
    }
}
