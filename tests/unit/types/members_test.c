#include "framework.h"

#include "metadata/blob.h"
#include "types/access.h"
#include "types/cast.h"
#include "types/dispatch.h"
#include "types/names.h"

#include <string.h>

static Arena arena;

static Type *sequence_of(Type *element)
{
    return generic("System.Collections.Generic.IEnumerable`1", element, NULL);
}

static Type *list_of(Type *element)
{
    return generic("System.Collections.Generic.List`1", element, NULL);
}

static CastResult assignable(Type *source, Type *target)
{
    Error err;
    return cast_is_assignable(source, target, &err);
}

static const char *target_name(Type *receiver, Method *declared)
{
    Error err;
    Method *target = dispatch_resolve(receiver, declared, &err);
    assert_non_null(target);
    return names_method(&arena, target);
}

static void variance_needs_references(void **state)
{
    (void)state;
    Type *object = core_types.object;
    Type *string = core_types.string;
    assert_int_equal(assignable(list_of(string), sequence_of(object)), CAST_YES);
    assert_int_equal(assignable(list_of(object), sequence_of(string)), CAST_NO);
    assert_int_equal(assignable(list_of(core("System.Int32")), sequence_of(object)), CAST_NO);
    assert_int_equal(assignable(generic("System.Func`2", object, string), generic("System.Func`2", string, object)),
                     CAST_YES);
    assert_int_equal(assignable(generic("System.Func`2", string, object), generic("System.Func`2", object, string)),
                     CAST_NO);
}

static void arrays_convert_by_reduced_type(void **state)
{
    (void)state;
    Type *days = vector_of(core("System.DayOfWeek"));
    assert_int_equal(assignable(days, vector_of(core("System.UInt32"))), CAST_YES);
    assert_int_equal(assignable(days, sequence_of(core("System.Int32"))), CAST_YES);
    assert_int_equal(assignable(days, vector_of(core_types.object)), CAST_NO);
    assert_int_equal(assignable(vector_of(core("System.Boolean")), vector_of(core("System.Byte"))), CAST_NO);
    assert_int_equal(assignable(vector_of(days), vector_of(core("System.Collections.IList"))), CAST_YES);
    Error err;
    assert_int_equal(assignable(type_array_of(core_types.string, 2, &err), sequence_of(core_types.string)), CAST_NO);
}

static void only_a_box_passes_as_nullable(void **state)
{
    (void)state;
    Type *number = core("System.Int32");
    Type *nullable = generic("System.Nullable`1", number, NULL);
    Error err;
    assert_int_equal(assignable(number, nullable), CAST_NO);
    assert_int_equal(cast_is_instance(number, nullable, &err), CAST_YES);
}

static void a_broken_constraint_is_named(void **state)
{
    (void)state;
    Error err;
    assert_false(cast_check_constraints(generic("System.Nullable`1", core_types.string, NULL), &err));
    assert_string_equal(err.message, "GenericArguments[0], 'System.String', on 'System.Nullable`1[T]' violates the "
                                     "constraint of type parameter 'T'.");
    assert_true(cast_check_constraints(generic("System.Numerics.INumber`1", core("System.Double"), NULL), &err));
}

static void calls_reach_the_exact_target(void **state)
{
    (void)state;
    Type *strings = list_of(core_types.string);
    Method *enumerate = method_named(sequence_of(core_types.object), "GetEnumerator", 0);
    assert_string_equal(target_name(strings, enumerate), "System.Collections.Generic.List`1[System.String]::"
                                                         "System.Collections.Generic.IEnumerable<T>.GetEnumerator");
    assert_string_equal(target_name(vector_of(core_types.string), enumerate),
                        "System.SZArrayHelper::GetEnumerator[System.Object]");
    assert_string_equal(
        target_name(core("System.ArgumentNullException"), method_named(core("System.Exception"), "get_Message", 0)),
        "System.ArgumentException::get_Message");
}

static void static_virtuals_keep_their_method_arguments(void **state)
{
    (void)state;
    Type *number = core("System.Int32");
    Type *argument = core("System.Byte");
    Error err;
    Method *create = method_named(generic("System.Numerics.INumberBase`1", number, NULL), "CreateChecked", 1);
    assert_string_equal(target_name(number, method_instantiate(create, &argument, 1, &err)),
                        "System.Int32::CreateChecked[System.Byte]");
    assert_null(dispatch_resolve(core_types.string, create, &err));
    assert_int_equal(err.kind, ERR_ENTRY_POINT_NOT_FOUND);
}

static void constrained_calls_box_only_for_inherited_methods(void **state)
{
    (void)state;
    Method *to_string = method_named(core_types.object, "ToString", 0);
    ConstrainedKind kind;
    Error err;
    assert_ptr_equal(dispatch_constrained(core("System.Guid"), to_string, &kind, &err)->owner, core("System.Guid"));
    assert_int_equal(kind, CONSTRAINED_DIRECT);
    assert_ptr_equal(dispatch_constrained(core("System.DayOfWeek"), to_string, &kind, &err), to_string);
    assert_int_equal(kind, CONSTRAINED_BOX);
    assert_ptr_equal(dispatch_constrained(core_types.string, to_string, &kind, &err), to_string);
    assert_int_equal(kind, CONSTRAINED_DEREFERENCE);
}

static void private_members_of_other_assemblies_are_refused(void **state)
{
    (void)state;
    Module *linq = framework_module("System.Linq");
    Error err;
    Type *enumerable = type_from_definition(linq, module_lookup_type(linq, 0, "System.Linq", "Enumerable"), &err);
    Method *caller = method_named(enumerable, "Range", 2);
    assert_true(access_check_method(caller, method_named(core_types.object, "MemberwiseClone", 0), &err));
    assert_false(access_check_field(caller, type_find_field(core_types.string, "_firstChar"), &err));
    assert_string_equal(err.message, "Attempt by method 'System.Linq.Enumerable.Range(Int32, Int32)' to access field "
                                     "'System.String._firstChar' failed.");
    assert_false(access_check_type(caller, list_of(core("System.RuntimeType")), &err));
    assert_int_equal(err.kind, ERR_TYPE_ACCESS);
}

static const char *formatted(const Type *type, unsigned format)
{
    Text text = {.arena = &arena};
    names_add_type(&text, type, format);
    return text_string(&text);
}

static void names_follow_reflection(void **state)
{
    (void)state;
    Error err;
    Type *nested = generic("System.Collections.Generic.List`1+Enumerator", core("System.Int32"), NULL);
    Type *grid = type_byref_to(type_array_of(nested, 2, &err), &err);
    const unsigned full = NAME_FORMAT_NAMESPACE | NAME_FORMAT_FULL_ARGUMENTS;
    assert_string_equal(formatted(grid, NAME_FORMAT_SIMPLE), "Enumerator[,]&");
    assert_string_equal(names_type(&arena, grid), "System.Collections.Generic.List`1+Enumerator[System.Int32][,]&");
    assert_string_equal(formatted(nested->definition, full), "System.Collections.Generic.List`1+Enumerator");
    assert_non_null(strstr(formatted(nested, full), "Enumerator[[System.Int32, System.Private.CoreLib, Version="));
}

static void only_dynamic_signatures_may_embed_handles(void **state)
{
    (void)state;
    uint8_t bytes[3 + sizeof(uintptr_t)] = {SIG_DEFAULT, 0, ELEMENT_INTERNAL};
    uintptr_t handle = type_handle(core("System.Guid"));
    memcpy(bytes + 3, &handle, sizeof handle);
    Bytes blob = {bytes, sizeof bytes};
    SignatureScope scope = {.module = core_types.module};
    Error err;
    assert_null(signature_decode(&scope, blob, &arena, &err));
    assert_int_equal(err.kind, ERR_BAD_IMAGE);
    scope.embeds_handles = true;
    assert_ptr_equal(signature_decode(&scope, blob, &arena, &err)->return_type, core("System.Guid"));
    for (blob.size--; blob.size > 0; blob.size--)
        assert_null(signature_decode(&scope, blob, &arena, &err));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(variance_needs_references),
        cmocka_unit_test(arrays_convert_by_reduced_type),
        cmocka_unit_test(only_a_box_passes_as_nullable),
        cmocka_unit_test(a_broken_constraint_is_named),
        cmocka_unit_test(calls_reach_the_exact_target),
        cmocka_unit_test(static_virtuals_keep_their_method_arguments),
        cmocka_unit_test(constrained_calls_box_only_for_inherited_methods),
        cmocka_unit_test(private_members_of_other_assemblies_are_refused),
        cmocka_unit_test(names_follow_reflection),
        cmocka_unit_test(only_dynamic_signatures_may_embed_handles),
    };
    arena = arena_open();
    return cmocka_run_group_tests(tests, framework_start, NULL);
}
