/* The heap verifier must name a fault and end the process, whatever other threads are doing at the time. */
#include <setjmp.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cmocka.h>

#include "base/options.h"
#include "gc/old_space.h"
#include "vm/roots.h"
#include "vm/safepoint.h"
#include "vm/thread_roots.h"

enum { WORKER_COUNT = 3, SECONDS_ALLOWED = 60 };

static MethodTable *leaf;
static _Atomic int busy_threads;

static Object *allocate(Thread *self, unsigned flags)
{
    Error err;
    Object *object = gc_allocate(&self->mutator, leaf, 0, flags, &err);
    ASSERT(object);
    return object;
}

static void allocate_for_ever(Thread *self, MAYBE_UNUSED void *unused)
{
    thread_enter_managed(self);
    for (busy_threads++;; thread_poll(self))
        allocate(self, 0);
}

/* A report that went through stdio would wait for this thread. */
static void hold_stdio_for_ever(MAYBE_UNUSED Thread *self, MAYBE_UNUSED void *unused)
{
    flockfile(stderr);
    flockfile(stdout);
    for (busy_threads++;;)
        pause();
}

static const char *name_leaf(MAYBE_UNUSED const MethodTable *table)
{
    return "Leaf";
}

static Thread *start_busy_runtime(void)
{
    Error err;
    GcCallbacks callbacks = *thread_gc_callbacks();
    callbacks.name_type = name_leaf;
    options.verify_heap = true;
    ASSERT(spaces_start(&err) && gc_start(&callbacks, 0, &err));
    Arena types = space_open_arena(SPACE_LOADER);
    leaf = ARENA_NEW(&types, MethodTable);
    leaf->base_size = 64;
    Thread *self = thread_attach();
    for (int i = 0; i <= WORKER_COUNT; i++)
        ASSERT(thread_spawn("busy", i ? allocate_for_ever : hold_stdio_for_ever, NULL, &err));
    while (busy_threads <= WORKER_COUNT)
        os_thread_yield();
    thread_enter_managed(self);
    return self;
}

/* It is one of the allocating threads that finds the fault. */
static _Noreturn void run_child(int error_file, void (*corrupt)(Object *victim))
{
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    alarm(SECONDS_ALLOWED);
    dup2(error_file, STDERR_FILENO);
    Thread *self = start_busy_runtime();
    Handle victim = gc_root(self, allocate(self, GC_NEVER_MOVE));
    mutex_lock(&heap.lock);
    corrupt(handle_get(victim));
    mutex_unlock(&heap.lock);
    thread_enter_native(self);
    for (;;)
        pause();
}

static const char *report_of(void (*corrupt)(Object *victim))
{
    static char report[8192];
    FILE *file = tmpfile();
    assert_non_null(file);
    pid_t child = fork();
    if (child == 0)
        run_child(fileno(file), corrupt);
    int status = 0;
    assert_int_equal(waitpid(child, &status, 0), child);
    rewind(file);
    report[fread(report, 1, sizeof report - 1, file)] = '\0';
    fclose(file);
    assert_true(WIFSIGNALED(status));
    assert_int_equal(WTERMSIG(status), SIGABRT);
    return report;
}

static void assert_mentions(const char *report, const char *words)
{
    if (!strstr(report, words))
        fail_msg("'%s' is missing from:\n%s", words, report);
}

static void offer_the_victim_again(Object *victim)
{
    fixed_space.cursors[0].hole.next = (uint8_t *)victim;
}

static void a_free_list_that_covers_an_object_is_named(MAYBE_UNUSED void **state)
{
    const char *report = report_of(offer_the_victim_again);
    assert_mentions(report, "the free list of the old space offers");
    assert_mentions(report, "Leaf at");
    assert_mentions(report, "pointed at by:  a thread's root");
    assert_mentions(report, "which is collecting");
}

static void offer_a_wild_hole(MAYBE_UNUSED Object *victim)
{
    fixed_space.cursors[0].overflow = (Region){(uint8_t *)8, (uint8_t *)64};
}

static void a_free_list_that_leaves_the_heap_is_named(MAYBE_UNUSED void **state)
{
    assert_mentions(report_of(offer_a_wild_hole), "which is not part of it");
}

static void free_the_block(Object *victim)
{
    heap.free_bits[block_of(victim) / BITS_PER_WORD] |= (uint64_t)1 << block_of(victim) % BITS_PER_WORD;
}

/* Either the block is still on the list, or a thread has already been given it. */
static void a_used_block_on_the_free_list_is_named(MAYBE_UNUSED void **state)
{
    const char *report = report_of(free_the_block);
    assert_mentions(report, "the heap is corrupt before a collection");
    assert_mentions(report, " in use, but ");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_free_list_that_covers_an_object_is_named),
        cmocka_unit_test(a_free_list_that_leaves_the_heap_is_named),
        cmocka_unit_test(a_used_block_on_the_free_list_is_named),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
