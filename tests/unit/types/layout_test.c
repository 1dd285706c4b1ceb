#include "framework.h"

#include "metadata/blob.h"
#include "types/known.h"

#include <string.h>

KNOWN_TYPE(TYPE_STRING, "System.String")
KNOWN_FIELD(FIELD_FIRST_CHARACTER, TYPE_STRING, "_firstChar")

static Type *triple(const char *first, const char *second, const char *third)
{
    Error err;
    Type *arguments[] = {core(first), core(second), core(third)};
    return loaded(type_instantiate(core("System.ValueTuple`3"), arguments, 3, &err));
}

static void naming_loads_nothing(void **state)
{
    (void)state;
    Type *pair = generic("System.Collections.Generic.KeyValuePair`2", core("System.DayOfWeek"), core("System.Guid"));
    assert_true(pair->is_value_type);
    assert_int_equal(pair->loaded, 0);
    assert_int_equal(pair->arguments[0]->loaded, 0);
    assert_ptr_equal(type_underlying(pair->arguments[0]), type_primitive(ELEMENT_I4));
    assert_int_equal(pair->arguments[0]->storage, STORAGE_I4);
}

static void equal_types_are_one_pointer(void **state)
{
    (void)state;
    Type *list = core("System.Collections.Generic.List`1");
    assert_ptr_equal(generic("System.Collections.Generic.List`1", list->arguments[0], NULL), list);
    Type *strings = generic("System.Collections.Generic.List`1", core_types.string, NULL);
    GenericContext context = type_context(strings);
    Error err;
    assert_ptr_equal(type_substitute(vector_of(list), &context, &err), vector_of(strings));
    assert_ptr_not_equal(type_array_of(strings, 1, &err), vector_of(strings));
}

static void strings_and_arrays_have_the_sizes_that_corelib_assumes(void **state)
{
    (void)state;
    assert_int_equal(core_types.string->table.base_size, 22);
    assert_int_equal(known_field(&FIELD_FIRST_CHARACTER)->offset + OBJECT_DATA_OFFSET, offsetof(String, characters));
    Type *guids = loaded(vector_of(core("System.Guid")));
    assert_int_equal(guids->table.base_size, 24);
    assert_int_equal(guids->table.flags, TABLE_HAS_ELEMENTS | TABLE_CATEGORY_VECTOR | 16);
    assert_true(type_has_loaded(guids->target, LOAD_FULL));
    Error err;
    Type *grid = loaded(type_array_of(core_types.object, 3, &err));
    assert_int_equal(grid->table.base_size, 48);
    assert_int_equal(grid->table.references->runs[0].count, 1);
}

static void automatic_structs_are_padded_as_on_dotnet(void **state)
{
    (void)state;
    assert_int_equal(triple("System.Byte", "System.Byte", "System.Byte")->size, 4);
    assert_int_equal(triple("System.Int32", "System.Int32", "System.Int32")->size, 16);
    assert_int_equal(triple("System.Guid", "System.Byte", "System.Int128")->size, 48);
    const SlotMap *references = triple("System.String", "System.Byte", "System.Object")->table.references;
    assert_int_equal(references->run_count, 1);
    assert_int_equal(references->runs[0].count, 2);
}

static void nullable_keeps_its_flag_first(void **state)
{
    (void)state;
    Type *value = generic("System.ArraySegment`1", core_types.string, NULL);
    Type *nullable = loaded(generic("System.Nullable`1", value, NULL));
    assert_int_equal(nullable->table.flags & TABLE_CATEGORY_MASK, TABLE_CATEGORY_NULLABLE);
    assert_int_equal(nullable->instance_fields[0]->offset, 0);
    assert_int_equal(nullable->table.nullable.offset, 8);
    assert_int_equal(nullable->table.nullable.size, 16);
    assert_ptr_equal(**nullable->table.nullable_value, value);
    assert_true(type_has_loaded(value, LOAD_FULL));
}

static void spans_have_byrefs_but_no_references(void **state)
{
    (void)state;
    Type *span = loaded(generic("System.Span`1", core_types.string, NULL));
    assert_int_equal(span->table.flags & (TABLE_BYREF_LIKE | TABLE_HAS_REFERENCES), TABLE_BYREF_LIKE);
    assert_int_equal(span->byrefs->runs[0].offset, 0);
    Error err;
    assert_false(type_load(vector_of(span), LOAD_FULL, &err));
    assert_int_equal(err.kind, ERR_TYPE_LOAD);
    assert_false(type_load(generic("System.Tuple`1", span, NULL), LOAD_LAYOUT, &err));
}

static void inline_arrays_repeat_their_references(void **state)
{
    (void)state;
    Type *element = generic("System.ArraySegment`1", core_types.string, NULL);
    Type *three = loaded(generic("System.Runtime.CompilerServices.InlineArray3`1", element, NULL));
    assert_int_equal(three->size, 48);
    assert_int_equal(three->table.references->run_count, 3);
    assert_int_equal(three->table.references->runs[2].offset, 32);
}

static void a_struct_may_have_statics_of_its_own_type(void **state)
{
    (void)state;
    Type *segment = generic("System.ArraySegment`1", core_types.object, NULL);
    Error err;
    assert_true(type_load(segment, LOAD_STATICS, &err));
    assert_int_equal(segment->statics->size, 16);
    assert_int_equal(segment->statics->references->run_count, 1);
    assert_int_equal(segment->thread_statics->size, 0);
}

static void finalizers_are_inherited(void **state)
{
    (void)state;
    assert_false(type_has_finalizer(loaded(core("System.Version"))));
    Type *handle = loaded(core("Microsoft.Win32.SafeHandles.SafeFileHandle"));
    assert_true(type_has_finalizer(handle));
    assert_int_equal(handle->table.traits, TRAIT_CRITICAL_FINALIZER);
}

/* The file is mapped privately, so a test can spoil a row that nothing has read yet. */
static Type *with_base(const char *name, const char *base_name)
{
    Module *module = framework_module("System.Collections.NonGeneric");
    Token token = module_lookup_type(module, 0, "System.Collections", name);
    uint16_t coded = (uint16_t)(token_row(module_lookup_type(module, 0, "System.Collections", base_name)) << 2);
    const MdCells *cells = &module->md.columns[MD_TYPE_DEF_EXTENDS];
    assert_int_equal(cells->width, sizeof coded);
    memcpy((uint8_t *)cells->first + (size_t)(token_row(token) - 1) * cells->stride, &coded, sizeof coded);
    Error err;
    return type_from_definition(module, token, &err);
}

static void a_circular_hierarchy_fails_each_time(void **state)
{
    (void)state;
    Type *queue = with_base("Queue", "Stack");
    with_base("Stack", "Queue");
    for (int attempt = 0; attempt < 2; attempt++) {
        Error err;
        assert_false(type_load(queue, LOAD_FULL, &err));
        assert_int_equal(err.kind, ERR_TYPE_LOAD);
        assert_non_null(strstr(err.message, "recursive"));
    }
}

static void an_unimplemented_interface_method_fails_the_load(void **state)
{
    (void)state;
    Module *module = framework_module("System.Collections.NonGeneric");
    Token token = module_lookup_type(module, 0, "System.Collections", "CaseInsensitiveComparer");
    Error err;
    Type *comparer = type_from_definition(module, token, &err);
    const MdCells *flags = &module->md.columns[MD_METHOD_DEF_FLAGS];
    uint32_t row = token_row(method_named(comparer, "Compare", 2)->token);
    ((uint8_t *)flags->first)[(size_t)(row - 1) * flags->stride] &= (uint8_t)~METHOD_ATTR_VIRTUAL;
    assert_false(type_load(comparer, LOAD_FULL, &err));
    assert_non_null(strstr(err.message, "Method 'Compare' in type 'System.Collections.CaseInsensitiveComparer'"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(naming_loads_nothing),
        cmocka_unit_test(equal_types_are_one_pointer),
        cmocka_unit_test(strings_and_arrays_have_the_sizes_that_corelib_assumes),
        cmocka_unit_test(automatic_structs_are_padded_as_on_dotnet),
        cmocka_unit_test(nullable_keeps_its_flag_first),
        cmocka_unit_test(spans_have_byrefs_but_no_references),
        cmocka_unit_test(inline_arrays_repeat_their_references),
        cmocka_unit_test(a_struct_may_have_statics_of_its_own_type),
        cmocka_unit_test(finalizers_are_inherited),
        cmocka_unit_test(a_circular_hierarchy_fails_each_time),
        cmocka_unit_test(an_unimplemented_interface_method_fails_the_load),
    };
    return cmocka_run_group_tests(tests, framework_start, NULL);
}
