#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "abi/spaces.h"
#include "vm/roots.h"
#include "vm/safepoint.h"
#include "vm/thread_roots.h"

enum { WORKER_COUNT = 3, STOP_COUNT = 50 };

static _Atomic uint64_t progress;
static _Atomic bool should_finish;

static int start_runtime(MAYBE_UNUSED void **state)
{
    Error err;
    if (!spaces_start(&err) || !gc_start(thread_gc_callbacks(), 0, &err))
        return -1;
    thread_enter_managed(thread_attach());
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
    assert_int_equal(thread->state, THREAD_STOPPED);
    thread_release(thread);
}

/* Leaves managed mode both ways: at polls, and as a native call does. */
static void work_until_told(Thread *self, MAYBE_UNUSED void *unused)
{
    while (!should_finish) {
        thread_enter_managed(self);
        for (int i = 0; i < 100; i++) {
            progress++;
            thread_poll(self);
        }
        thread_enter_native(self);
    }
}

static void nothing_runs_while_the_world_is_stopped(MAYBE_UNUSED void **state)
{
    Thread *workers[WORKER_COUNT];
    for (int i = 0; i < WORKER_COUNT; i++)
        workers[i] = start(work_until_told, NULL);
    for (int i = 0; i < STOP_COUNT; i++) {
        safepoint_stop_world(thread_self());
        uint64_t stopped_at = progress;
        os_thread_yield();
        assert_int_equal(progress, stopped_at);
        safepoint_resume_world(thread_self());
        while (progress == stopped_at)
            os_thread_yield();
    }
    should_finish = true;
    for (int i = 0; i < WORKER_COUNT; i++)
        finish(workers[i]);
}

static void park_for_ever(Thread *self, void *result)
{
    *(ParkResult *)result = thread_park(self, NO_DEADLINE, true);
}

static void an_interrupt_ends_a_park(MAYBE_UNUSED void **state)
{
    ParkResult result = PARK_WOKEN;
    Thread *sleeper = start(park_for_ever, &result);
    while (!(sleeper->state & THREAD_WAITING))
        os_thread_yield();
    assert_int_equal(thread_join(thread_self(), sleeper, deadline_after(1)), PARK_TIMED_OUT);
    Error err;
    assert_false(thread_start(sleeper, 0, park_for_ever, &result, &err));
    assert_int_equal(err.kind, ERR_THREAD_STATE);
    thread_interrupt(sleeper);
    finish(sleeper);
    assert_int_equal(result, PARK_INTERRUPTED);
}

static void early_wakes_count_once(MAYBE_UNUSED void **state)
{
    Thread *self = thread_self();
    thread_unpark(self);
    thread_interrupt(self);
    assert_int_equal(thread_park(self, NO_DEADLINE, false), PARK_WOKEN);
    assert_int_equal(thread_park(self, deadline_after(0), false), PARK_TIMED_OUT);
    assert_int_equal(thread_park(self, deadline_after(0), true), PARK_INTERRUPTED);
    assert_int_equal(thread_park(self, deadline_after(0), true), PARK_TIMED_OUT);
}

static void finish_late(Thread *self, void *finished)
{
    thread_park(self, deadline_after(10), false);
    *(bool *)finished = true;
}

static void only_foreground_threads_are_waited_for(MAYBE_UNUSED void **state)
{
    ParkResult result = PARK_WOKEN;
    bool finished = false;
    Thread *background = start(park_for_ever, &result);
    thread_set_background(background, true);
    thread_release(start(finish_late, &finished));
    thread_wait_for_foreground(thread_self());
    assert_true(finished);
    thread_unpark(background);
    finish(background);
}

static void add_root(void *sum, void **slot, MAYBE_UNUSED SlotKind kind)
{
    *(uintptr_t *)sum += (uintptr_t)*slot;
}

static uintptr_t sum_of_roots(void)
{
    uintptr_t sum = 0;
    safepoint_stop_world(thread_self());
    thread_gc_callbacks()->visit_thread_roots(add_root, &sum);
    safepoint_resume_world(thread_self());
    return sum;
}

static void handles_and_thread_statics_are_roots(MAYBE_UNUSED void **state)
{
    static const SlotMap second_word = {1, {{8, 1}}};
    Thread *self = thread_self();
    Error err;
    uintptr_t *block = (uintptr_t *)thread_static_block(self, 1, 16, &second_word, &err);
    assert_ptr_equal(block, self->mutator.thread_statics[1]);
    block[0] = 0x1;
    block[1] = 0x10;
    GcScope scope = gc_scope_open(self);
    gc_root(self, (void *)0x100);
    assert_int_equal(sum_of_roots(), 0x110);
    gc_scope_close(self, scope);
    assert_int_equal(sum_of_roots(), 0x10);
    block[1] = 0;
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(nothing_runs_while_the_world_is_stopped),
        cmocka_unit_test(an_interrupt_ends_a_park),
        cmocka_unit_test(early_wakes_count_once),
        cmocka_unit_test(only_foreground_threads_are_waited_for),
        cmocka_unit_test(handles_and_thread_statics_are_roots),
    };
    return cmocka_run_group_tests(tests, start_runtime, NULL);
}
