/* gc/work_stack.h: a stack of words that grows outside any arena. A zeroed one is empty. Private to src/gc. */
#pragma once

#include "base/common.h"

typedef struct WorkStack {
    uintptr_t *top;
    uintptr_t *end;
    uintptr_t *bottom;
} WorkStack;

void work_stack_grow(WorkStack *stack);
/* Gives back the memory of an empty stack, if it is much. */
void work_stack_trim(WorkStack *stack);
/* Moves the `count` oldest entries of `from` to the top of `to`. */
void work_stack_transfer(WorkStack *to, WorkStack *from, size_t count);

static inline size_t work_stack_depth(const WorkStack *stack)
{
    return (size_t)(stack->top - stack->bottom);
}

static inline bool work_stack_is_empty(const WorkStack *stack)
{
    return stack->top == stack->bottom;
}

static inline void work_stack_push(WorkStack *stack, uintptr_t entry)
{
    if (UNLIKELY(stack->top == stack->end))
        work_stack_grow(stack);
    *stack->top++ = entry;
}

static inline uintptr_t work_stack_pop(WorkStack *stack)
{
    return *--stack->top;
}
