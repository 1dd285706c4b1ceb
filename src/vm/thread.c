/* How threads begin and end. */
#include "vm/thread.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "base/vector.h"
#include "gc/gc.h"
#include "gc/handles.h"
#include "os/memory.h"
#include "os/signals.h"
#include "vm/named_mutex.h"
#include "vm/roots.h"
#include "vm/safepoint.h"
#include "vm/shadow_stack.h"
#include "vm/thread_leases.h"
#include "vm/thread_roster.h"
#include "vm/wait.h"

enum {
    /* The compiler and the loader run on the stack of the method that needs them, below its limit if need be. */
    STACK_RESERVE = 256 << 10,
    MINIMUM_STACK_SIZE = 256 << 10,
};

/* A thread's two large tables. Only the pages that it touches cost memory. */
typedef struct ThreadTables {
    uint8_t *statics[THREAD_STATICS_LIMIT];
    Root roots[ROOT_LIMIT];
} ThreadTables;

_Thread_local Thread *thread_current __attribute__((tls_model("initial-exec")));

/* Guards what follows, and the state bits that decide whether a thread keeps the process alive. */
static Mutex census_lock;
static Condition foreground_ended;
static uint32_t foreground_count;
static int32_t highest_id;
static Arena id_arena;
static VECTOR(int32_t) free_ids;

static bool keeps_process_alive(uint32_t state)
{
    return !(state & (THREAD_BACKGROUND | THREAD_UNSTARTED | THREAD_STOPPED));
}

/* Returns the former state. */
static uint32_t change_state(Thread *thread, uint32_t set, uint32_t clear)
{
    mutex_lock(&census_lock);
    uint32_t before = atomic_fetch_or(&thread->state, set);
    uint32_t after = atomic_fetch_and(&thread->state, ~clear) & ~clear;
    foreground_count += keeps_process_alive(after);
    foreground_count -= keeps_process_alive(before);
    if (foreground_count == 0 && keeps_process_alive(before))
        condition_broadcast(&foreground_ended);
    mutex_unlock(&census_lock);
    return before;
}

void thread_set_background(Thread *thread, bool is_background)
{
    change_state(thread, is_background ? THREAD_BACKGROUND : 0, is_background ? 0 : THREAD_BACKGROUND);
}

static void announce_end(Thread *self)
{
    change_state(self, THREAD_STOPPED, THREAD_BACKGROUND);
    thread_wake_joiners(self);
}

void thread_wait_for_foreground(Thread *self)
{
    ThreadMode mode = thread_switch_mode(self, MODE_NATIVE);
    announce_end(self); /* a foreground thread may be joining this one */
    mutex_lock(&census_lock);
    while (foreground_count > 0)
        condition_wait(&foreground_ended, &census_lock);
    mutex_unlock(&census_lock);
    change_state(self, THREAD_BACKGROUND, THREAD_STOPPED);
    thread_switch_mode(self, mode);
}

static int32_t take_id(void)
{
    mutex_lock(&census_lock);
    int32_t id = free_ids.count ? VECTOR_POP(&free_ids) : ++highest_id;
    mutex_unlock(&census_lock);
    return id;
}

static void return_id(int32_t id)
{
    mutex_lock(&census_lock);
    if (!free_ids.capacity)
        id_arena = arena_open();
    VECTOR_PUSH(&id_arena, &free_ids, id);
    mutex_unlock(&census_lock);
}

Thread *thread_create(Error *err)
{
    Thread *thread = calloc(1, sizeof *thread);
    if (!thread) {
        error_set_kind(err, ERR_OUT_OF_MEMORY);
        return NULL;
    }
    thread->mutator.mode = MODE_NATIVE;
    thread->mutator.managed_id = take_id();
    thread->state = THREAD_UNSTARTED;
    thread->owners = 1;
    return thread;
}

void thread_retain(Thread *thread)
{
    atomic_fetch_add(&thread->owners, 1);
}

void thread_release(Thread *thread)
{
    if (atomic_fetch_sub(&thread->owners, 1) > 1)
        return;
    gc_handle_free(thread->object_handle);
    return_id(thread->mutator.managed_id);
    free(thread);
}

/* Makes a thread known to the collector. The caller is in MODE_NATIVE, or not attached; so too for delist. */
static bool enlist(Thread *thread, Error *err)
{
    ThreadTables *tables = memory_map(sizeof *tables);
    if (!tables)
        return error_set_kind(err, ERR_OUT_OF_MEMORY);
    thread->mutator.thread_statics = tables->statics;
    thread->roots = tables->roots;
    gc_attach(&thread->mutator);
    safepoint_add_thread(thread);
    return true;
}

static void delist(Thread *thread)
{
    gc_detach(&thread->mutator);
    safepoint_remove_thread(thread);
    thread_leases_end(thread);
    while (thread->static_blocks) {
        ThreadBlock *block = thread->static_blocks;
        thread->static_blocks = block->next;
        free(block);
    }
    memory_unmap(thread->mutator.thread_statics, sizeof(ThreadTables));
    thread->object = NULL;
}

/* Makes `self` stand for the calling operating-system thread. */
static void inhabit(Thread *self)
{
    thread_current = self;
    self->os_id = os_thread_id();
    self->stack = os_thread_stack();
    self->fault_stack = signals_open_fault_stack();
    shadow_stack_open(self);
    size_t reserve = MIN((size_t)STACK_RESERVE, (self->stack.high - self->stack.low) / 2);
    safepoint_set_stack_limit(self, self->stack.low + reserve);
    roster_add(self);
}

static void detach_at_exit(void *self)
{
    thread_detach(self);
}

Thread *thread_attach(void)
{
    if (LIKELY(thread_current))
        return thread_current;
    int saved_errno = errno;
    Error err;
    Thread *self = thread_create(&err);
    if (!self || !enlist(self, &err))
        fatal("there is not enough memory to attach a thread");
    self->state = THREAD_BACKGROUND;
    inhabit(self);
    os_thread_at_exit(detach_at_exit, self);
    errno = saved_errno;
    return self;
}

void thread_detach(Thread *self)
{
    int saved_errno = errno;
    thread_switch_mode(self, MODE_MANAGED);
    thread_retire_object(self);
    thread_enter_native(self);
    wait_abandon_mutexes(self);
    named_mutex_abandon_all(self);
    roster_remove(self);
    delist(self);
    shadow_stack_close(self);
    signals_close_fault_stack(self->fault_stack);
    os_thread_at_exit(detach_at_exit, NULL);
    thread_current = NULL;
    announce_end(self);
    thread_release(self);
    errno = saved_errno;
}

static void *run_thread(void *thread)
{
    Thread *self = thread;
    inhabit(self);
    if (self->name[0])
        os_thread_set_name(self->name);
    self->body(self, self->body_argument);
    thread_detach(self);
    return NULL;
}

static bool launch(Thread *starter, Thread *thread, size_t stack_size, Error *err)
{
    if (!enlist(thread, err))
        return false;
    if (thread->object_handle) {
        /* The starter keeps the object alive only until it returns. */
        thread_enter_managed(starter);
        thread->object = gc_handle_get(thread->object_handle);
        thread_enter_native(starter);
    }
    size_t size = stack_size ? MAX(stack_size, (size_t)MINIMUM_STACK_SIZE) + STACK_RESERVE : 0;
    thread_retain(thread);
    if (os_thread_start(run_thread, thread, size, err))
        return true;
    delist(thread);
    atomic_fetch_sub(&thread->owners, 1); /* never the last share, since the caller has one */
    return false;
}

bool thread_start(Thread *thread, size_t stack_size, ThreadBody body, void *argument, Error *err)
{
    if (!(change_state(thread, 0, THREAD_UNSTARTED) & THREAD_UNSTARTED))
        return error_set(err, ERR_THREAD_STATE, "Thread is running or terminated; it cannot restart.");
    int saved_errno = errno;
    thread->body = body;
    thread->body_argument = argument;
    Thread *starter = thread_self();
    ThreadMode mode = starter ? thread_switch_mode(starter, MODE_NATIVE) : MODE_NATIVE;
    bool started = launch(starter, thread, stack_size, err);
    if (!started)
        change_state(thread, THREAD_UNSTARTED, 0);
    if (starter)
        thread_switch_mode(starter, mode);
    errno = saved_errno;
    return started;
}

bool thread_spawn(const char *name, ThreadBody body, void *argument, Error *err)
{
    Thread *thread = thread_create(err);
    if (!thread)
        return false;
    memcpy(thread->name, name, strnlen(name, sizeof thread->name - 1));
    thread_set_background(thread, true);
    bool started = thread_start(thread, 0, body, argument, err);
    thread_release(thread);
    return started;
}

uint8_t *thread_static_block(Thread *self, uint32_t index, size_t size, const SlotMap *references, Error *err)
{
    ASSERT(index < THREAD_STATICS_LIMIT);
    if (self->mutator.thread_statics[index])
        return self->mutator.thread_statics[index];
    int saved_errno = errno;
    ThreadBlock *block = calloc(1, sizeof *block + size);
    errno = saved_errno;
    if (!block) {
        error_set_kind(err, ERR_OUT_OF_MEMORY);
        return NULL;
    }
    block->references = references;
    block->next = self->static_blocks;
    self->static_blocks = block;
    self->mutator.thread_statics[index] = block->data;
    return block->data;
}
