#include "vm/statics.h"

#include "gc/gc.h"
#include "types/loader.h"
#include "vm/thread.h"
#include "vm/thread_leases.h"

#include <errno.h>

static bool load_statics(Type *type, Error *err)
{
    return type_load(type, LOAD_FULL, err) && type_load(type, LOAD_STATICS, err);
}

static uint8_t *allocate_block(Type *type)
{
    size_t alignment = MAX(type->statics->alignment, sizeof(void *));
    size_t size = MAX(type->statics->size, 1) + alignment - sizeof(void *);
    return (uint8_t *)align_up((uintptr_t)loader_allocate_process(type->loader, size), alignment);
}

static void remove_roots(void *roots)
{
    gc_remove_roots(roots);
}

uint8_t *statics_block(Type *type, Error *err)
{
    if (!load_statics(type, err))
        return NULL;
    uint8_t **slot = &type->table.state->statics;
    uint8_t *winner = __atomic_load_n(slot, __ATOMIC_ACQUIRE);
    if (LIKELY(winner))
        return winner;
    uint8_t *block = allocate_block(type);
    GcRoots *roots = gc_add_roots(block, type->statics->references);
    if (!__atomic_compare_exchange_n(slot, &winner, block, false, __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE)) {
        gc_remove_roots(roots);
        return winner;
    }
    if (roots)
        loader_on_free(type->loader, remove_roots, roots);
    return block;
}

static uint32_t new_thread_index(Type *type, Error *err)
{
    static _Atomic uint32_t last_index;
    uint32_t index = thread_leases_reuse_index();
    if (!index)
        index = ++last_index;
    if (index >= THREAD_STATICS_LIMIT)
        return error_set(err, ERR_OUT_OF_MEMORY, "More than %d types have thread-static fields.", THREAD_STATICS_LIMIT);
    if (loader_is_collectible(type->loader))
        thread_leases_add_index(type, index);
    return index;
}

/* The type's index in Mutator.thread_statics, or 0 on failure. */
static uint32_t thread_index(Type *type, Error *err)
{
    if (!load_statics(type, err))
        return 0;
    uint32_t *slot = &type->table.state->thread_statics_index;
    uint32_t winner = __atomic_load_n(slot, __ATOMIC_RELAXED);
    if (LIKELY(winner))
        return winner;
    uint32_t index = new_thread_index(type, err);
    if (!index)
        return 0;
    return __atomic_compare_exchange_n(slot, &winner, index, false, __ATOMIC_RELAXED, __ATOMIC_RELAXED) ? index
                                                                                                        : winner;
}

uint8_t *statics_thread_block(Thread *self, Type *type, Error *err)
{
    uint32_t index = thread_index(type, err);
    if (!index)
        return NULL;
    if (loader_is_collectible(type->loader) && !self->mutator.thread_statics[index])
        return thread_leases_lend(self, type, index);
    return thread_static_block(self, index, type->thread_statics->size, type->thread_statics->references, err);
}

void *statics_field_address(Thread *self, Field *field, Error *err)
{
    if (field->kind == FIELD_KIND_RVA)
        return field_rva_data(field, err);
    ASSERT(field->kind == FIELD_KIND_STATIC || field->kind == FIELD_KIND_THREAD_STATIC);
    if (!field_load(field, err))
        return NULL;
    bool is_shared = field->kind == FIELD_KIND_STATIC;
    uint8_t *block = is_shared ? statics_block(field->owner, err) : statics_thread_block(self, field->owner, err);
    return block ? block + field->offset : NULL;
}

void *statics_known_address(KnownField *field)
{
    Error err;
    error_clear(&err);
    Field *bound = known_field(field);
    ASSERT(bound->kind == FIELD_KIND_STATIC);
    void *address = statics_field_address(NULL, bound, &err);
    if (!address)
        fatal("cannot lay out the statics of CoreLib's %s: %s", field->owner->name, err.message);
    return address;
}

uintptr_t helper_thread_statics(uintptr_t type, MAYBE_UNUSED uintptr_t unused, Error *err)
{
    int saved_errno = errno;
    uint8_t *block = statics_thread_block(thread_self(), (Type *)type, err);
    errno = saved_errno;
    return (uintptr_t)block;
}
