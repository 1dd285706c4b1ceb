/* Monitors and wait handles, with real threads and a collector that moves the objects meanwhile. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "base/options.h"
#include "vm/monitor.h"
#include "vm/monitor_table.h"
#include "vm/roots.h"
#include "vm/thread_roots.h"
#include "vm/wait.h"

enum { WORKER_COUNT = 4, ROUNDS = 3000, PARK_ROUNDS = 300 };

static MethodTable *counter_table;
static GcHandle shared;
static Waitable *objects[2];
static Error worker_error;
static _Atomic int32_t worker_result;

static Object *new_counter(void)
{
    Error err;
    Object *object = gc_allocate(&thread_self()->mutator, counter_table, 0, 0, &err);
    ASSERT(object);
    return object;
}

static uint64_t *shared_count(void)
{
    return (uint64_t *)object_data(*shared);
}

static int start_runtime(MAYBE_UNUSED void **state)
{
    Error err;
    options.verify_heap = true;
    if (!spaces_start(&err) || !gc_start(thread_gc_callbacks(), 0, &err))
        return -1;
    Arena types = space_open_arena(SPACE_LOADER);
    counter_table = ARENA_NEW(&types, MethodTable);
    counter_table->base_size = 24;
    thread_enter_managed(thread_attach());
    shared = gc_handle_new(GC_HANDLE_STRONG, NULL);
    return 0;
}

static int renew_shared(MAYBE_UNUSED void **state)
{
    gc_handle_set(shared, new_counter());
    return 0;
}

static Thread *start(ThreadBody body, void *argument)
{
    Error err;
    Thread *thread = thread_create(&err);
    assert_non_null(thread);
    assert_true(thread_start(thread, 0, body, argument, &err));
    return thread;
}

static void finish(Thread *thread)
{
    assert_int_equal(thread_join(thread_self(), thread, NO_DEADLINE), PARK_WOKEN);
    thread_release(thread);
}

static Thread *start_blocked(ThreadBody body, void *argument)
{
    Thread *thread = start(body, argument);
    while (!(thread->state & THREAD_WAITING))
        thread_park(thread_self(), deadline_after(1), false);
    return thread;
}

static void run_workers(ThreadBody body)
{
    static const uint64_t numbers[WORKER_COUNT] = {0, 1, 2, 3};
    Thread *workers[WORKER_COUNT];
    for (int index = 0; index < WORKER_COUNT; index++)
        workers[index] = start(body, (void *)&numbers[index]);
    for (int index = 0; index < WORKER_COUNT; index++)
        finish(workers[index]);
}

static void a_lock_and_a_hash_share_the_header(MAYBE_UNUSED void **state)
{
    enum { DEPTH = 1000 }; /* more than a thin lock can count */
    Thread *self = thread_self();
    Error err;
    for (int depth = 0; depth < DEPTH; depth++)
        assert_true(monitor_try_enter(self, *shared));
    assert_int_equal(monitor_existing_hash(*shared), 0);
    int32_t hash = monitor_hash(*shared);
    gc_collect(&self->mutator, GC_COLLECT_ALL);
    for (int depth = 0; depth < DEPTH; depth++)
        assert_true(monitor_exit(self, *shared, &err));
    assert_false(monitor_exit(self, *shared, &err));
    assert_int_equal(err.kind, ERR_SYNCHRONIZATION_LOCK);
    assert_int_equal(monitor_existing_hash(*shared), hash);

    Object *hashed = new_counter();
    hash = monitor_hash(hashed);
    assert_false(monitor_is_entered(self, hashed));
    assert_true(monitor_try_enter(self, hashed));
    assert_int_equal(monitor_hash(hashed), hash);
}

static void monitors_of_dead_objects_are_reused(MAYBE_UNUSED void **state)
{
    for (int count = 0; count < 20000; count++) {
        assert_true(monitor_inflate(new_counter()) - monitor_table < 2000);
        if (count % 500 == 0)
            gc_collect(&thread_self()->mutator, GC_COLLECT_NURSERY);
    }
}

static void count_under_lock(Thread *self, MAYBE_UNUSED void *number)
{
    Error err;
    thread_enter_managed(self);
    for (int round = 0; round < ROUNDS; round++) {
        while (!monitor_enter(self, *shared, round % 2 ? -1 : 1, &err))
            continue;
        uint64_t count = *shared_count();
        new_counter();
        if (round % 100 == 0)
            gc_collect(&self->mutator, GC_COLLECT_NEW);
        *shared_count() = count + 1;
        ASSERT(monitor_exit(self, *shared, &err));
    }
    thread_enter_native(self);
}

static void a_lock_excludes_while_its_object_moves(MAYBE_UNUSED void **state)
{
    run_workers(count_under_lock);
    assert_int_equal(*shared_count(), WORKER_COUNT * ROUNDS);
}

static void take_turns(Thread *self, void *number)
{
    Error err;
    thread_enter_managed(self);
    for (int round = 0; round < PARK_ROUNDS; round++) {
        ASSERT(monitor_enter(self, *shared, -1, &err) && monitor_try_enter(self, *shared));
        while (*shared_count() % WORKER_COUNT != *(uint64_t *)number)
            ASSERT(monitor_wait(self, *shared, -1, &err));
        ++*shared_count();
        ASSERT(monitor_pulse(self, *shared, true, &err));
        ASSERT(monitor_try_exit(self, *shared) && monitor_try_exit(self, *shared));
    }
    thread_enter_native(self);
}

static void no_pulse_is_lost(MAYBE_UNUSED void **state)
{
    run_workers(take_turns);
    assert_int_equal(*shared_count(), WORKER_COUNT * PARK_ROUNDS);
}

static void wait_for_pulse(Thread *self, MAYBE_UNUSED void *unused)
{
    thread_enter_managed(self);
    ASSERT(monitor_try_enter(self, *shared));
    worker_result = monitor_wait(self, *shared, -1, &worker_error);
    ASSERT(monitor_try_exit(self, *shared));
    thread_enter_native(self);
}

static void a_monitor_wait_can_time_out_or_be_interrupted(MAYBE_UNUSED void **state)
{
    Thread *worker = start_blocked(wait_for_pulse, NULL);
    thread_interrupt(worker);
    finish(worker);
    assert_false(worker_result);
    assert_int_equal(worker_error.kind, ERR_THREAD_INTERRUPTED);

    Error err = {0};
    assert_true(monitor_try_enter(thread_self(), *shared));
    assert_false(monitor_wait(thread_self(), *shared, 1, &err));
    assert_int_equal(err.kind, ERR_NONE);
    assert_true(monitor_try_exit(thread_self(), *shared));
}

static int32_t poll_objects(Waitable *const *polled, uint32_t count, unsigned flags)
{
    Error err;
    return wait_for(thread_self(), polled, count, flags, 0, &err);
}

static void wait_for_objects(Thread *self, void *flags)
{
    thread_enter_managed(self);
    worker_result = wait_for(self, objects, 2, *(unsigned *)flags, WAIT_FOREVER, &worker_error);
    thread_enter_native(self);
}

static void a_wait_for_all_takes_everything_or_nothing(MAYBE_UNUSED void **state)
{
    objects[0] = wait_new_event(false, true);
    objects[1] = wait_new_semaphore(0, 2);
    Thread *worker = start_blocked(wait_for_objects, &(unsigned){WAIT_ALL});
    assert_int_equal(poll_objects(objects, 1, 0), WAIT_SIGNALED);
    assert_int_equal(wait_release_semaphore(objects[1], 2, NULL), SIGNAL_DONE);
    assert_int_equal(wait_release_semaphore(objects[1], 1, NULL), SIGNAL_TOO_MANY_POSTS);
    wait_set_event(objects[0]);
    wait_reset_event(objects[0]);
    finish(worker);
    assert_int_equal(worker_result, WAIT_SIGNALED);
    assert_int_equal(poll_objects(objects, 2, 0), WAIT_SIGNALED + 1);
    assert_int_equal(poll_objects(objects, 2, 0), WAIT_TIMED_OUT);
    assert_int_equal(poll_objects((Waitable *[]){objects[0], objects[0]}, 2, WAIT_ALL), WAIT_FAILED);
    wait_close(objects[0]);
    wait_close(objects[1]);
}

static void a_mutex_is_abandoned_when_its_owner_ends(MAYBE_UNUSED void **state)
{
    Thread *self = thread_self();
    objects[0] = wait_new_event(true, false);
    objects[1] = wait_new_mutex(self);
    Thread *worker = start_blocked(wait_for_objects, &(unsigned){0});
    assert_int_equal(wait_release_mutex(self, objects[1]), SIGNAL_DONE);
    assert_int_equal(wait_release_mutex(self, objects[1]), SIGNAL_NOT_OWNER);
    finish(worker);
    assert_int_equal(worker_result, WAIT_SIGNALED + 1);
    assert_int_equal(poll_objects(objects, 2, 0), WAIT_ABANDONED + 1);
    assert_int_equal(poll_objects(objects, 2, 0), WAIT_SIGNALED + 1);

    worker = start_blocked(wait_for_objects, &(unsigned){0});
    wait_close(objects[0]); /* it has to outlast the wait */
    thread_interrupt(worker);
    finish(worker);
    assert_int_equal(worker_result, WAIT_FAILED);
    assert_int_equal(worker_error.kind, ERR_THREAD_INTERRUPTED);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup(a_lock_and_a_hash_share_the_header, renew_shared),
        cmocka_unit_test(monitors_of_dead_objects_are_reused),
        cmocka_unit_test_setup(a_lock_excludes_while_its_object_moves, renew_shared),
        cmocka_unit_test_setup(no_pulse_is_lost, renew_shared),
        cmocka_unit_test_setup(a_monitor_wait_can_time_out_or_be_interrupted, renew_shared),
        cmocka_unit_test(a_wait_for_all_takes_everything_or_nothing),
        cmocka_unit_test(a_mutex_is_abandoned_when_its_owner_ends),
    };
    return cmocka_run_group_tests(tests, start_runtime, NULL);
}
