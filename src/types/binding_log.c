#include "types/binding_log.h"

static Mutex lock;
static Arena storage;
static BoundReferences bindings;
static _Atomic uint32_t count;

void binding_log_add(BoundReference binding)
{
    if (loader_is_collectible(binding.module->loader))
        return;
    mutex_lock(&lock);
    if (!bindings.capacity)
        storage = arena_open();
    VECTOR_PUSH(&storage, &bindings, binding);
    count = bindings.count;
    mutex_unlock(&lock);
}

uint32_t binding_log_count(void)
{
    return count;
}

BoundReferences binding_log_copy(Arena *arena)
{
    BoundReferences copy = {0};
    mutex_lock(&lock);
    VECTOR_EACH(binding, &bindings)
        VECTOR_PUSH(arena, &copy, *binding);
    mutex_unlock(&lock);
    return copy;
}
