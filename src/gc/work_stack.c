#include "gc/work_stack.h"

#include <string.h>

#include "os/memory.h"

enum { FIRST_SIZE = 64 << 10, KEPT_SIZE = 1 << 20 };

static size_t size_of(const WorkStack *stack)
{
    return (size_t)(stack->end - stack->bottom) * sizeof(uintptr_t);
}

static void resize(WorkStack *stack, size_t size)
{
    uintptr_t *bottom = memory_map(size);
    if (!bottom)
        fatal("out of memory while collecting garbage");
    size_t depth = work_stack_depth(stack);
    if (stack->bottom) {
        memcpy(bottom, stack->bottom, depth * sizeof(uintptr_t));
        memory_unmap(stack->bottom, size_of(stack));
    }
    *stack = (WorkStack){.top = bottom + depth, .end = bottom + size / sizeof(uintptr_t), .bottom = bottom};
}

void work_stack_grow(WorkStack *stack)
{
    resize(stack, MAX(2 * size_of(stack), (size_t)FIRST_SIZE));
}

void work_stack_trim(WorkStack *stack)
{
    ASSERT(work_stack_is_empty(stack));
    if (size_of(stack) > KEPT_SIZE)
        resize(stack, KEPT_SIZE);
}

void work_stack_transfer(WorkStack *to, WorkStack *from, size_t count)
{
    if (count == 0)
        return;
    while ((size_t)(to->end - to->top) < count)
        work_stack_grow(to);
    memcpy(to->top, from->bottom, count * sizeof(uintptr_t));
    to->top += count;
    from->top -= count;
    memmove(from->bottom, from->bottom + count, work_stack_depth(from) * sizeof(uintptr_t));
}
