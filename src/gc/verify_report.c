/* gc/verify_report.c: what the heap verifier prints. It trusts nothing in the heap that has not been checked. */
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "gc/handle_table.h"
#include "gc/roots.h"
#include "gc/verifier.h"

enum { MOST_HOLDERS = 16, DUMPED_WORDS = 4 };

static const char *type_name(const Verifier *verifier, const Object *object)
{
    return verifier->runtime->name_type ? verifier->runtime->name_type(object_table(object)) : "object";
}

static void print_object(const Verifier *verifier, const char *lead, const Object *object)
{
    print_unlocked("  %s%s at %p, %zu bytes, generation %d\n", lead, type_name(verifier, object), (const void *)object,
                   object_size(object), verifier_block(object)->age);
}

static void print_subject(const Verifier *verifier, const void *address)
{
    if (verifier_is_object(verifier, address)) {
        print_object(verifier, "the object:     ", address);
    } else if (verifier_offset(address) >= verifier->extent) {
        print_unlocked("  the address:    %p is outside the heap\n", address);
    } else if (verifier_block(address)->kind == BLOCK_FREE) {
        print_unlocked("  the address:    %p is in a free block: a collection has moved or freed what was there\n",
                       address);
    } else {
        const uint64_t *words = (const uint64_t *)((uintptr_t)address & ~(uintptr_t)7);
        size_t room = (BLOCK_SIZE - verifier_offset(words) % BLOCK_SIZE) / sizeof *words;
        print_unlocked("  the address:    %p holds", address);
        for (size_t i = 0; i < MIN(room, (size_t)DUMPED_WORDS); i++)
            print_unlocked(" %016llx", (unsigned long long)words[i]);
        print_unlocked("\n");
        const Object *neighbour = verifier_object_before(verifier, address);
        if (neighbour)
            print_object(verifier, "which follows:  ", neighbour);
    }
}

typedef struct Search {
    const Verifier *verifier;
    const void *target;
    const void *thread_slot; /* one of the threads' roots that holds it */
    unsigned found;
} Search;

static void search_slots(Search *search, const char *what, const void *first, size_t count)
{
    for (const void *const *slot = first; count > 0 && search->found < MOST_HOLDERS; count--, slot++) {
        if (*slot != search->target)
            continue;
        search->found++;
        const Object *holder = verifier_object_around(search->verifier, slot);
        if (holder)
            print_unlocked("  pointed at by:  offset %td of the %s at %p\n",
                           (const uint8_t *)slot - (const uint8_t *)holder, type_name(search->verifier, holder),
                           (const void *)holder);
        else
            print_unlocked("  pointed at by:  %s at %p\n", what, (const void *)slot);
    }
}

static void search_roots(Search *search)
{
    VECTOR_EACH(root, &roots.threads) {
        search_slots(search, "a thread's root", root->slot, 1);
        if (*root->slot == search->target)
            search->thread_slot = root->slot;
    }
    for (const GcRoots *statics = roots.blocks; statics; statics = statics->next) {
        for (const SlotRun *run = statics->map->runs; run < statics->map->runs + statics->map->run_count; run++)
            search_slots(search, "a static field", statics->block + run->offset, run->count);
    }
    for (int kind = 0; kind < GC_HANDLE_KIND_COUNT; kind++) {
        VECTOR_EACH(chunk, &handle_tables[kind].all)
            search_slots(search, "the handle", (*chunk)->slots, HANDLE_CHUNK_SLOTS);
    }
}

/* Word by word, since the heap may be past walking. */
static void search_heap(Search *search)
{
    for (const uint8_t *start = heap.base; start < heap.base + search->verifier->extent; start += BLOCK_SIZE) {
        const Block *block = verifier_block(start);
        size_t used =
            block->kind == BLOCK_SMALL && !block->is_indexed ? MIN(block->top, (uint32_t)BLOCK_SIZE) : BLOCK_SIZE;
        if (block->kind != BLOCK_FREE)
            search_slots(search, "a word of the heap", start, used / sizeof(void *));
    }
}

void verifier_fail(const Verifier *verifier, Suspects suspects, const char *format, ...)
{
    char fault[512];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(fault, sizeof fault, format, arguments);
    va_end(arguments);
    print_unlocked("claret: the heap is corrupt %s a collection: %s\n", verifier->moment, fault);

    const Object *holder = verifier_object_around(verifier, suspects.slot);
    if (holder)
        print_object(verifier, "the slot is in: ", holder);
    Search search = {verifier, suspects.object, suspects.slot, 0};
    if (suspects.object) {
        print_subject(verifier, suspects.object);
        search_roots(&search);
        search_heap(&search);
    }
    if (verifier->runtime->print_stacks)
        verifier->runtime->print_stacks(search.thread_slot);
    abort();
}
