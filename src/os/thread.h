/* os/thread.h: the operating system's threads, with nothing managed about them. */
#pragma once

#include "base/error.h"

typedef struct StackBounds {
    uintptr_t low; /* the lowest usable address; a guard lies below */
    uintptr_t high;
} StackBounds;

/* Runs `function` on a new detached thread. A `stack_size` of 0 means the default. */
MUST_USE bool os_thread_start(void *(*function)(void *), void *argument, size_t stack_size, Error *err);

/* Does nothing if that thread has ended. */
void os_thread_rename(uint64_t id, const char *name);

/* The rest concern the calling thread. */
StackBounds os_thread_stack(void);
uint64_t os_thread_id(void);
void os_thread_set_name(const char *name); /* long names are cut */
void os_thread_yield(void);
/* From now on it keeps its share of the processors, but does not displace a running thread when it wakes up. */
void os_thread_defer_to_others(void);

/* Has `function(value)` run when this thread ends; a null value cancels that. There is one function for the process. */
void os_thread_at_exit(void (*function)(void *), void *value);

/* Acts as a full memory fence on every thread of the process. */
void os_fence_all_threads(void);
