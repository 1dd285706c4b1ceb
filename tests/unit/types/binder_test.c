/* Binding and type lookup over the framework, with managed code replaced by a recorder. */
#include "types/binder.h"

#include "abi/spaces.h"

#include <glob.h>

#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include <cmocka.h>

static Arena arena;
static Error err;
static Text questions;   /* a letter for each step, in capitals for the default context */
static Assembly *answer; /* what the AssemblyResolve event gives */
static unsigned load_count;

static bool record_question(ResolveStep step, const BindRequest *request, Assembly **found, MAYBE_UNUSED Error *error)
{
    const char *letters = request->context == binder_default_context() ? "LSRD" : "lsrd";
    text_add_char(&questions, letters[step]);
    *found = step == RESOLVE_DOMAIN_EVENT ? answer : NULL;
    return true;
}

static void record_load(MAYBE_UNUSED Assembly *assembly)
{
    load_count++;
}

static const char *framework_file(const char *name)
{
    return arena_format(&arena, "%s/%s", getenv("CLARET_TEST_FRAMEWORK"), name);
}

static int start(MAYBE_UNUSED void **state)
{
    static const BinderCallbacks callbacks = {record_question, record_load};
    arena = arena_open();
    glob_t files;
    if (glob(framework_file("*.dll"), 0, NULL, &files) != 0)
        return 1;
    Text trusted = {.arena = &arena};
    for (size_t i = 0; i < files.gl_pathc; i++)
        text_format(&trusted, "%s:", files.gl_pathv[i]);
    globfree(&files);
    if (!spaces_start(&err) || !binder_start(&(BinderPaths){.trusted_assemblies = text_string(&trusted)}, &err))
        return 1;
    binder_set_callbacks(&callbacks);
    return 0;
}

static Assembly *bind_name(LoadContext *context, AssemblyName name)
{
    questions = (Text){.arena = &arena};
    return binder_bind(&(BindRequest){.name = &name, .context = context}, &err);
}

static Assembly *bind_default(const char *name)
{
    return bind_name(binder_default_context(), assembly_name_simple(name));
}

static void corelib_knows_itself(MAYBE_UNUSED void **state)
{
    Assembly *corelib = binder_corelib();
    assert_string_equal(assembly_display_name(&arena, corelib),
                        "System.Private.CoreLib, Version=10.0.0.0, Culture=neutral, PublicKeyToken=7cec85d7bea7798e");
    assert_true(assembly_has(corelib, ASSEMBLY_WRAPS_THROWS));
    assert_true(assembly_has(corelib, ASSEMBLY_DISABLES_MARSHALLING));
    assert_false(assembly_has(corelib, ASSEMBLY_DISABLES_OPTIMIZATION));
    assert_false(assembly_is_friend(corelib, bind_default("System.Linq")));
}

static void an_assembly_loads_once_in_any_case(MAYBE_UNUSED void **state)
{
    unsigned before = load_count;
    Assembly *pipes = bind_default("System.IO.Pipes");
    assert_non_null(pipes);
    assert_ptr_equal(bind_default("SYSTEM.io.pipes"), pipes);
    assert_ptr_equal(binder_load_file(binder_default_context(), pipes->path, &err), pipes);
    assert_int_equal(load_count, before + 1);
    Arena list_arena = arena_open();
    AssemblyList all = binder_pin_assemblies(&list_arena);
    assert_ptr_equal(all.items[binder_assembly_count() - 1], pipes);
    arena_close(&list_arena);
}

static void only_a_newer_version_is_refused(MAYBE_UNUSED void **state)
{
    AssemblyName name = {.name = "System.Console", .version = {11, 0, 0, 0}};
    assert_null(bind_name(binder_default_context(), name));
    assert_int_equal(err.kind, ERR_FILE_NOT_FOUND);
    assert_string_equal(err.subject, "System.Console, Version=11.0.0.0, Culture=neutral, PublicKeyToken=null");
    name.version[0] = 4;
    assert_non_null(bind_name(binder_default_context(), name));
}

static void resolvers_are_asked_in_order(MAYBE_UNUSED void **state)
{
    LoadContext *context = binder_new_context(loader_global(), 1);
    assert_null(bind_default("Absent"));
    assert_string_equal(text_string(&questions), "RD");
    assert_null(bind_name(context, (AssemblyName){.name = "Absent.resources", .culture = "fr"}));
    assert_string_equal(text_string(&questions), "lsRrd");
    assert_non_null(bind_name(context, assembly_name_simple("System.Linq")));
    assert_string_equal(text_string(&questions), "l");
}

static void an_answer_is_remembered(MAYBE_UNUSED void **state)
{
    Assembly *linq = bind_default("System.Linq");
    answer = linq;
    assert_ptr_equal(bind_default("Alias"), linq);
    answer = NULL;
    assert_ptr_equal(bind_default("Alias"), linq);
    assert_string_equal(text_string(&questions), "");
}

static void a_context_has_its_own_copy(MAYBE_UNUSED void **state)
{
    Assembly *original = bind_default("System.ObjectModel");
    Bytes file = original->module->image.file;
    LoadContext *context = binder_new_context(loader_global(), 1);
    Assembly *copy = binder_load_bytes(context, file, &err);
    assert_non_null(copy);
    assert_ptr_not_equal(copy, original);
    assert_null(copy->path);
    assert_ptr_equal(bind_name(context, original->name), copy);

    uint8_t *rebuilt = arena_copy(&arena, file.data, file.size);
    rebuilt[md_guid(&original->module->md, MD_MODULE_MVID, 1) - file.data] ^= 1;
    assert_null(binder_load_bytes(context, (Bytes){rebuilt, file.size}, &err));
    assert_int_equal(err.kind, ERR_FILE_LOAD);
}

static void bad_files_are_named(MAYBE_UNUSED void **state)
{
    assert_null(binder_load_file(binder_default_context(), framework_file("libSystem.Native.so"), &err));
    assert_int_equal(err.kind, ERR_BAD_IMAGE);
    assert_non_null(strstr(err.message, "libSystem.Native.so"));
    assert_null(binder_load_file(binder_default_context(), framework_file("Absent.dll"), &err));
    assert_int_equal(err.kind, ERR_FILE_NOT_FOUND);
    assert_non_null(strstr(err.message, "Absent.dll"));
}

static void types_are_found_through_forwarders(MAYBE_UNUSED void **state)
{
    Module *facade = bind_default("netstandard")->module;
    TypeLocation list;
    assert_true(module_find_type(facade, "System.Collections.Generic", "List`1", &list, &err));
    assert_ptr_equal(list.module, binder_corelib()->module);
    uint32_t enumerator = module_find_nested_type(list.module, list.row, "", "Enumerator");
    assert_int_equal(md_enclosing_type(&list.module->md, enumerator), list.row);
    assert_int_equal(module_lookup_type(list.module, 0, "", "Enumerator"), 0);
    assert_int_equal(token_row(module_lookup_type_any_case(list.module, 0, "system.collections.generic", "LIST`1")),
                     list.row);
    assert_true(module_find_type(facade, "System", "Absent", &list, &err));
    assert_int_equal(list.row, 0);
}

static void every_type_reference_is_located(MAYBE_UNUSED void **state)
{
    Module *module = bind_default("System.Text.Json")->module;
    for (uint32_t row = 1; row <= md_row_count(&module->md, MD_TYPE_REF); row++) {
        TypeLocation found;
        assert_true(module_locate_type(module, token_make(MD_TYPE_REF, row), &found, &err));
        assert_string_equal(md_string(&found.module->md, MD_TYPE_DEF_NAME, found.row),
                            md_string(&module->md, MD_TYPE_REF_NAME, row));
    }
}

static void no_name_binds_to_a_dynamic_assembly(MAYBE_UNUSED void **state)
{
    AssemblyName name = assembly_name_simple("Made, here");
    Assembly *made =
        binder_define_dynamic(loader_global(), binder_default_context(), &name, (const uint8_t[16]){1}, 0, &err);
    assert_string_equal(assembly_display_name(&arena, made),
                        "Made\\, here, Version=0.0.0.0, Culture=neutral, PublicKeyToken=null");
    assert_null(bind_name(binder_default_context(), name));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(corelib_knows_itself),
        cmocka_unit_test(an_assembly_loads_once_in_any_case),
        cmocka_unit_test(only_a_newer_version_is_refused),
        cmocka_unit_test(resolvers_are_asked_in_order),
        cmocka_unit_test(an_answer_is_remembered),
        cmocka_unit_test(a_context_has_its_own_copy),
        cmocka_unit_test(bad_files_are_named),
        cmocka_unit_test(types_are_found_through_forwarders),
        cmocka_unit_test(every_type_reference_is_located),
        cmocka_unit_test(no_name_binds_to_a_dynamic_assembly),
    };
    return cmocka_run_group_tests(tests, start, NULL);
}
