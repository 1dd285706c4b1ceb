#include "os/cgroup.h"
#include "os/files.h"

#include <ftw.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

static Arena arena;
static char mount[64];

static void write_file(const char *relative_path, const char *contents)
{
    char *path = path_join(&arena, mount, relative_path);
    for (char *slash = strchr(path + 1, '/'); slash; slash = strchr(slash + 1, '/'))
        mkdir(arena_substring(&arena, path, (size_t)(slash - path)), S_IRWXU);
    FILE *file = fopen(path, "w");
    assert_non_null(file);
    fputs(contents, file);
    fclose(file);
}

static int create_mount(MAYBE_UNUSED void **state)
{
    snprintf(mount, sizeof mount, "/tmp/claret-cgroup-test-XXXXXX");
    return mkdtemp(mount) ? 0 : -1;
}

static int remove_entry(const char *path, MAYBE_UNUSED const struct stat *status, MAYBE_UNUSED int kind,
                        MAYBE_UNUSED struct FTW *position)
{
    return remove(path);
}

static int remove_mount(MAYBE_UNUSED void **state)
{
    arena_close(&arena);
    return nftw(mount, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}

static void the_tightest_ancestor_binds(MAYBE_UNUSED void **state)
{
    const char *memberships = "0::/pod/app:1\n";
    write_file("pod/cpu.max", "250000 100000\n");
    write_file("pod/app:1/cpu.max", "max 100000\n");
    write_file("pod/memory.max", "1000\n");
    write_file("pod/app:1/memory.max", "2000\n");
    write_file("pod/memory.current", "700\n");
    write_file("pod/memory.stat", "anon 500\nactive_file 50\ninactive_file 150\n");
    assert_int_equal(cgroup_processor_limit(&arena, mount, memberships), 3);
    CgroupMemory memory = cgroup_memory_limit(&arena, mount, memberships);
    assert_int_equal(memory.limit, 1000);
    assert_int_equal(cgroup_memory_in_use(&arena, &memory), 550);
}

/* The container is told its path on the host, but has only its own group, at the mount point. */
static void version_1_in_a_container(MAYBE_UNUSED void **state)
{
    const char *memberships = "5:cpuset:/other\n4:cpu,cpuacct:/docker/ab\n3:memory:/docker/ab\n0::/\n";
    write_file("cpu/cpu.cfs_quota_us", "50000\n");
    write_file("cpu/cpu.cfs_period_us", "100000\n");
    write_file("memory/memory.limit_in_bytes", "4096\n");
    write_file("memory/memory.usage_in_bytes", "1000\n");
    write_file("memory/memory.stat", "cache 1\ninactive_file 2\ntotal_inactive_file 300\n");
    assert_int_equal(cgroup_processor_limit(&arena, mount, memberships), 1);
    CgroupMemory memory = cgroup_memory_limit(&arena, mount, memberships);
    assert_int_equal(memory.limit, 4096);
    assert_int_equal(cgroup_memory_in_use(&arena, &memory), 700);
    write_file("cpu/cpu.cfs_quota_us", "-1\n");
    assert_int_equal(cgroup_processor_limit(&arena, mount, memberships), CGROUP_UNLIMITED);
}

static void nonsense_sets_no_limit(MAYBE_UNUSED void **state)
{
    static const char *const memberships[] = {"", "\n\n", "0", "0:", ":::", "0::/", "0::relative", "1:cpu,memory:"};
    write_file("cpu.max", "100000 0\n");
    write_file("memory.max", "lots\n");
    for (size_t index = 0; index < COUNT_OF(memberships); index++) {
        assert_int_equal(cgroup_processor_limit(&arena, mount, memberships[index]), CGROUP_UNLIMITED);
        assert_null(cgroup_memory_limit(&arena, mount, memberships[index]).folder);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(the_tightest_ancestor_binds, create_mount, remove_mount),
        cmocka_unit_test_setup_teardown(version_1_in_a_container, create_mount, remove_mount),
        cmocka_unit_test_setup_teardown(nonsense_sets_no_limit, create_mount, remove_mount),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
