#include "os/return_stack.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cmocka.h>

#define USERS_TUNABLES "glibc.malloc.perturb=0"

enum { RESTARTED_WELL = 42 };

static Bytes own_file(void)
{
    Bytes file;
    Error err;
    assert_true(file_map("/proc/self/exe", &file, &err));
    return file;
}

static void our_programs_are_marked(MAYBE_UNUSED void **state)
{
    Bytes file = own_file();
    assert_true(return_stack_suits_file(file));
    file_unmap(file);
}

static void a_file_that_is_cut_before_its_mark_is_not(MAYBE_UNUSED void **state)
{
    Bytes file = own_file();
    for (size_t size = 0; size < 512; size++)
        assert_false(return_stack_suits_file((Bytes){file.data, size}));
    file_unmap(file);
}

static int check_restart(void)
{
    bool was_asked = strstr(getenv("GLIBC_TUNABLES"), USERS_TUNABLES ":glibc.cpu.hwcaps=SHSTK") != NULL;
    bool is_restored = return_stack_finish_restart() && strcmp(getenv("GLIBC_TUNABLES"), USERS_TUNABLES) == 0;
    return was_asked && is_restored && !return_stack_finish_restart() ? RESTARTED_WELL : EXIT_FAILURE;
}

static void a_restart_asks_glibc_and_leaves_no_trace(MAYBE_UNUSED void **state)
{
    pid_t child = fork();
    if (child == 0) {
        Error err;
        setenv("GLIBC_TUNABLES", USERS_TUNABLES, true);
        setenv("IS_RESTARTED_TEST", "1", true);
        return_stack_restart(&err);
        _exit(EXIT_FAILURE);
    }
    int status;
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_int_equal(WEXITSTATUS(status), RESTARTED_WELL);
}

int main(void)
{
    if (getenv("IS_RESTARTED_TEST"))
        return check_restart();
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(our_programs_are_marked),
        cmocka_unit_test(a_file_that_is_cut_before_its_mark_is_not),
        cmocka_unit_test(a_restart_asks_glibc_and_leaves_no_trace),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
