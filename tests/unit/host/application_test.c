#include "base/target.h"
#include "base/text.h"
#include "host/application.h"
#include "host/install.h"
#include "host/launch.h"

#include <ftw.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

static Arena arena;
static char root[64];
static Application application;
static Error err;

/* Creates the folders on the way, and turns ' into " so that JSON is easy to quote. */
static void write_file(const char *relative_path, const char *contents)
{
    char *path = path_join(&arena, root, relative_path);
    for (char *slash = strchr(path + 1, '/'); slash; slash = strchr(slash + 1, '/'))
        mkdir(arena_substring(&arena, path, (size_t)(slash - path)), S_IRWXU);
    FILE *file = fopen(path, "w");
    assert_non_null(file);
    for (; *contents; contents++)
        fputc(*contents == '\'' ? '"' : *contents, file);
    fclose(file);
}

static const char *manifest(const char *library)
{
    return arena_format(&arena, "{'runtimeTarget': {'name': 't'}, 'targets': {'t': {'Lib/1.0': {%s}}}}", library);
}

static void install_base(const char *version)
{
    const char *folder = arena_format(&arena, "dotnet/shared/" BASE_FRAMEWORK "/%s", version);
    write_file(path_join(&arena, folder, BASE_FRAMEWORK ".deps.json"),
               manifest("'runtime': {'Json.dll': {'assemblyVersion': '10.0.0.0'}}"));
    write_file(path_join(&arena, folder, "Json.dll"), "");
}

static void configure(const char *framework, const char *version, const char *more)
{
    write_file("app/app.runtimeconfig.json",
               arena_format(&arena, "{'runtimeOptions': {'framework': {'name': '%s', 'version': '%s'}%s}}", framework,
                            version, more));
}

static int create_folder(MAYBE_UNUSED void **state)
{
    snprintf(root, sizeof root, "/tmp/claret-host-test-XXXXXX");
    assert_non_null(mkdtemp(root));
    clearenv();
    launch_options = (LaunchOptions){0};
    setenv("DOTNET_ROOT", path_join(&arena, root, "dotnet"), 1);
    install_base("8.0.11");
    install_base("10.0.2");
    install_base("10.0.12");
    write_file("app/app.dll", "");
    configure(BASE_FRAMEWORK, "10.0.0", "");
    return 0;
}

static int remove_entry(const char *path, MAYBE_UNUSED const struct stat *status, MAYBE_UNUSED int kind,
                        MAYBE_UNUSED struct FTW *position)
{
    return remove(path);
}

static int remove_folder(MAYBE_UNUSED void **state)
{
    arena_close(&arena);
    return nftw(root, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}

static bool resolve(void)
{
    return application_resolve(&arena, path_join(&arena, root, "app/app.dll"), &application, &err);
}

static void assert_fails_with(const char *words)
{
    assert_false(resolve());
    if (!strstr(err.message, words))
        fail_msg("'%s' is not in: %s", words, err.message);
}

static bool has_path(const Strings *paths, const char *suffix)
{
    VECTOR_EACH(path, paths) {
        if (text_ends_with(*path, suffix))
            return true;
    }
    return false;
}

static void without_a_manifest_the_whole_folder_is_trusted(MAYBE_UNUSED void **state)
{
    write_file("app/Other.dll", "");
    assert_true(resolve());
    assert_true(has_path(&application.trusted_assemblies, "/app/Other.dll"));
    assert_true(has_path(&application.trusted_assemblies, "/10.0.12/Json.dll"));
    assert_true(text_ends_with(properties_get(&application.properties, "APP_CONTEXT_BASE_DIRECTORY"), "/app/"));
}

static void comments_and_a_byte_order_mark_are_accepted(MAYBE_UNUSED void **state)
{
    write_file("app/app.runtimeconfig.json",
               "\xEF\xBB\xBF// ours\r\n{ /* on */ 'runtimeOptions': {'configProperties': {'A': true, 'B': 12},\r\n"
               "'frameworks': [{'name': '" BASE_FRAMEWORK "', 'version': '10.0.0'}]}}");
    assert_true(resolve());
    assert_string_equal(properties_get(&application.properties, "A"), "true");
    assert_string_equal(properties_get(&application.properties, "B"), "12");
}

static void rolling_forward_passes_over_unsupported_versions(MAYBE_UNUSED void **state)
{
    configure(BASE_FRAMEWORK, "8.0.0", "");
    assert_fails_with("runs only on version 10");
    setenv("DOTNET_ROLL_FORWARD", "Major", 1);
    assert_true(resolve());
    assert_true(text_ends_with(application.runtime_folder, "/10.0.12"));
}

static void a_framework_brings_its_own_frameworks_and_properties(MAYBE_UNUSED void **state)
{
    write_file("dotnet/shared/Web/1.0.0/Web.deps.json", manifest(""));
    write_file("dotnet/shared/Web/1.0.0/Web.runtimeconfig.json",
               "{'runtimeOptions': {'rollForward': 'Disable', 'configProperties': {'A': 'web', 'B': 'web'},"
               "'framework': {'name': '" BASE_FRAMEWORK "', 'version': '10.0.2'}}}");
    configure(BASE_FRAMEWORK, "10.0.0",
              ", 'frameworks': [{'name': 'Web', 'version': '1.0.0'}], 'configProperties': {'A': 'app'}");
    assert_true(resolve());
    assert_int_equal(application.frameworks.count, 2);
    assert_true(text_ends_with(application.runtime_folder, "/10.0.2"));
    assert_string_equal(properties_get(&application.properties, "A"), "app");
    assert_string_equal(properties_get(&application.properties, "B"), "web");
    configure(BASE_FRAMEWORK, "10.0.12", ", 'frameworks': [{'name': 'Web', 'version': '1.0.0'}]");
    assert_fails_with("two versions");
}

static void the_higher_version_of_an_assembly_wins(MAYBE_UNUSED void **state)
{
    write_file("app/app.deps.json", manifest("'runtime': {'lib/Json.dll': {'assemblyVersion': '10.1.0.0'}}"));
    assert_true(resolve());
    assert_true(has_path(&application.trusted_assemblies, "/app/Json.dll"));
    write_file("app/app.deps.json", manifest("'runtime': {'lib/Json.dll': {'assemblyVersion': '9.9.0.0'}}"));
    assert_true(resolve());
    assert_int_equal(application.trusted_assemblies.count, 1);
    assert_true(has_path(&application.trusted_assemblies, "/10.0.12/Json.dll"));
}

static void the_closest_platform_supplies_the_assets(MAYBE_UNUSED void **state)
{
    write_file("app/app.deps.json",
               manifest("'runtime': {'lib/A.dll': {}}, 'resources': {'lib/fr/A.resources.dll': {}},"
                        "'runtimeTargets': {"
                        "'runtimes/win/A.dll': {'rid': 'win', 'assetType': 'runtime'},"
                        "'runtimes/unix/A.dll': {'rid': 'unix', 'assetType': 'runtime'},"
                        "'runtimes/linux/a.so': {'rid': 'linux', 'assetType': 'native'},"
                        "'runtimes/linux-" TARGET_NAME "/a.so': {'rid': 'linux-" TARGET_NAME
                        "', 'assetType': 'native'}}"));
    assert_true(resolve());
    assert_true(has_path(&application.trusted_assemblies, "/app/runtimes/unix/A.dll"));
    assert_true(has_path(&application.native_folders, "/app/runtimes/linux-" TARGET_NAME));
    assert_false(has_path(&application.native_folders, "/app/runtimes/linux"));
    assert_true(has_path(&application.resource_folders, "/app"));
}

static void probing_folders_supply_what_is_not_local(MAYBE_UNUSED void **state)
{
    configure(BASE_FRAMEWORK, "10.0.0", arena_format(&arena, ", 'additionalProbingPaths': ['%s/packages']", root));
    write_file("app/app.deps.json", manifest("'runtime': {'lib/A.dll': {}}"));
    write_file("packages/Lib/1.0/lib/A.dll", "");
    assert_true(resolve());
    assert_true(has_path(&application.trusted_assemblies, "/packages/Lib/1.0/lib/A.dll"));
}

static void additional_manifests_draw_on_the_store(MAYBE_UNUSED void **state)
{
    configure(BASE_FRAMEWORK, "10.0.0", ", 'tfm': 'net10.0'");
    write_file("one.deps.json", manifest("'runtime': {'lib/One.dll': {}}"));
    write_file("more/shared/" BASE_FRAMEWORK "/10.0.3/a.deps.json", manifest("'runtime': {'lib/Two.dll': {}}"));
    write_file("more/shared/" BASE_FRAMEWORK "/10.0.13/a.deps.json", manifest("'runtime': {'lib/New.dll': {}}"));
    write_file("dotnet/store/" TARGET_NAME "/net10.0/Lib/1.0/lib/Two.dll", "");
    setenv("DOTNET_ADDITIONAL_DEPS", arena_format(&arena, "%s/one.deps.json:%s/more:/absent.deps.json", root, root), 1);
    assert_true(resolve());
    assert_true(has_path(&application.trusted_assemblies, "/app/One.dll"));
    assert_true(has_path(&application.trusted_assemblies, "/store/" TARGET_NAME "/net10.0/Lib/1.0/lib/Two.dll"));
    assert_false(has_path(&application.trusted_assemblies, "/New.dll"));
    assert_non_null(strstr(properties_get(&application.properties, "FX_DEPS_FILE"), "/10.0.12/"));
}

static void give_option(const char *name, const char *value)
{
    Strings *values = launch_find_option(name);
    VECTOR_PUSH(&arena, values, value);
}

static void the_command_line_replaces_the_files(MAYBE_UNUSED void **state)
{
    configure("Absent", "1.0.0", "");
    write_file("other.json", "{'runtimeOptions': {'framework': {'name': '" BASE_FRAMEWORK "', 'version': '8.0.0'}}}");
    write_file("other.deps.json", manifest("'runtime': {'lib/A.dll': {}}"));
    write_file("packages/Lib/1.0/lib/A.dll", "");
    give_option("--runtimeconfig", path_join(&arena, root, "other.json"));
    give_option("--depsfile", path_join(&arena, root, "other.deps.json"));
    give_option("--additionalProbingPath", path_join(&arena, root, "packages"));
    give_option("--roll-forward", "Major");
    assert_true(resolve());
    assert_true(has_path(&application.trusted_assemblies, "/packages/Lib/1.0/lib/A.dll"));
    give_option("--fx-version", "10.0.2");
    assert_true(resolve());
    assert_true(text_ends_with(application.runtime_folder, "/10.0.2"));
    give_option("--depsfile", "/absent.deps.json");
    assert_fails_with("/absent.deps.json");
}

static void a_self_contained_application_needs_no_install(MAYBE_UNUSED void **state)
{
    setenv("DOTNET_ROOT", path_join(&arena, root, "absent"), 1);
    write_file("app/app.runtimeconfig.json", "{}");
    assert_fails_with("names no framework");
    write_file("app/System.Private.CoreLib.dll", "");
    assert_true(resolve());
    assert_string_equal(application.runtime_folder, application.folder);
}

static void broken_files_are_named(MAYBE_UNUSED void **state)
{
    write_file("app/app.deps.json", "{'targets': ");
    assert_fails_with("app.deps.json is not valid JSON");
    configure(BASE_FRAMEWORK, "10.7.0", "");
    assert_fails_with("found 8.0.11, 10.0.2, 10.0.12");
    configure(BASE_FRAMEWORK, "ten", "");
    assert_fails_with("not a version");
    configure(BASE_FRAMEWORK, "10.0.0", ", 'rollForward': 'Sideways'");
    assert_fails_with("Sideways");
    enum { DEPTH = 100000 };
    write_file("app/app.runtimeconfig.json", memset(arena_allocate(&arena, DEPTH + 1), '[', DEPTH));
    assert_fails_with("app.runtimeconfig.json nests deeper than the limit");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(without_a_manifest_the_whole_folder_is_trusted, create_folder, remove_folder),
        cmocka_unit_test_setup_teardown(comments_and_a_byte_order_mark_are_accepted, create_folder, remove_folder),
        cmocka_unit_test_setup_teardown(rolling_forward_passes_over_unsupported_versions, create_folder, remove_folder),
        cmocka_unit_test_setup_teardown(a_framework_brings_its_own_frameworks_and_properties, create_folder,
                                        remove_folder),
        cmocka_unit_test_setup_teardown(the_higher_version_of_an_assembly_wins, create_folder, remove_folder),
        cmocka_unit_test_setup_teardown(the_closest_platform_supplies_the_assets, create_folder, remove_folder),
        cmocka_unit_test_setup_teardown(probing_folders_supply_what_is_not_local, create_folder, remove_folder),
        cmocka_unit_test_setup_teardown(additional_manifests_draw_on_the_store, create_folder, remove_folder),
        cmocka_unit_test_setup_teardown(the_command_line_replaces_the_files, create_folder, remove_folder),
        cmocka_unit_test_setup_teardown(a_self_contained_application_needs_no_install, create_folder, remove_folder),
        cmocka_unit_test_setup_teardown(broken_files_are_named, create_folder, remove_folder),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
