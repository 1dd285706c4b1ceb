#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <errno.h>

#include "os/sync.h"
#include "os/thread.h"

enum { WORKER_COUNT = 4, INCREMENTS = 20000 };

typedef struct Tally {
    Mutex lock;
    Condition worker_finished;
    int total;
    int finished;
} Tally;

static void *count_up(void *argument)
{
    Tally *tally = argument;
    for (int i = 0; i < INCREMENTS; i++) {
        mutex_lock(&tally->lock);
        tally->total++;
        mutex_unlock(&tally->lock);
    }
    mutex_lock(&tally->lock);
    tally->finished++;
    condition_signal(&tally->worker_finished);
    mutex_unlock(&tally->lock);
    return NULL;
}

static void a_zeroed_mutex_excludes(MAYBE_UNUSED void **state)
{
    static Tally tally;
    Error err;
    for (int i = 0; i < WORKER_COUNT; i++)
        assert_true(os_thread_start(count_up, &tally, 0, &err));
    mutex_lock(&tally.lock);
    while (tally.finished < WORKER_COUNT)
        condition_wait(&tally.worker_finished, &tally.lock);
    assert_int_equal(tally.total, WORKER_COUNT * INCREMENTS);
    assert_false(mutex_try_lock(&tally.lock));
    mutex_unlock(&tally.lock);
}

static void a_wait_times_out_and_keeps_errno(MAYBE_UNUSED void **state)
{
    Mutex lock = {0};
    Condition never = {0};
    Deadline deadline = deadline_after(5);
    mutex_lock(&lock);
    errno = EDOM;
    while (condition_wait_until(&never, &lock, deadline))
        continue;
    assert_int_equal(errno, EDOM);
    assert_true(deadline_passed(deadline));
    assert_false(deadline_passed(deadline_after(-1)));
}

static void the_stack_bounds_enclose_a_local(MAYBE_UNUSED void **state)
{
    StackBounds stack = os_thread_stack();
    assert_in_range((uintptr_t)&stack, stack.low, stack.high);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_zeroed_mutex_excludes),
        cmocka_unit_test(a_wait_times_out_and_keeps_errno),
        cmocka_unit_test(the_stack_bounds_enclose_a_local),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
