/* Stubs, dispatch, statics and literals, on the real CoreLib and through the real compiler. */
#include "base/text.h"
#include "corelib/bodies.h"
#include "gc/gc.h"
#include "interop/callbacks.h"
#include "interop/native_layout.h"
#include "types/binder.h"
#include "types/resolve.h"
#include "vm/call.h"
#include "vm/cells.h"
#include "vm/code_table.h"
#include "vm/dispatch.h"
#include "vm/il_builder.h"
#include "vm/literals.h"
#include "vm/member_objects.h"
#include "vm/objects.h"
#include "vm/thread_roots.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>

#include <cmocka.h>

static Thread *self;
static Error err;

static int start_runtime(MAYBE_UNUSED void **state)
{
    const char *folder = getenv("CLARET_TEST_FRAMEWORK");
    if (!folder)
        fatal("CLARET_TEST_FRAMEWORK is not set");
    Arena arena = arena_open();
    BinderPaths paths = {.trusted_assemblies = arena_format(&arena, "%s/System.Private.CoreLib.dll", folder)};
    if (!spaces_start(&err) || !binder_start(&paths, &err) || !types_start(binder_corelib()->module, &err) ||
        !linker_start(&corelib_linker_callbacks, &err) || !gc_start(thread_gc_callbacks(), 0, &err))
        fatal("%s", err.message);
    arena_close(&arena);
    self = thread_attach();
    thread_enter_managed(self);
    return !literals_start(self, &err);
}

static Type *int_type(void)
{
    return type_primitive(ELEMENT_I4);
}

static int32_t call_with(Method *method, uintptr_t argument)
{
    uintptr_t result = 0;
    if (!vm_call(method, &argument, &result, &err))
        fail_msg("%s", err.message);
    return (int32_t)result;
}

/* Sums the numbers from 1 to its argument. */
static Method *sum_stub(void)
{
    IlBuilder il = il_open();
    IlLocal sum = il_new_local(&il, int_type());
    IlLocal term = il_new_local(&il, int_type());
    IlLabel again = il_new_label(&il);
    il_mark(&il, again);
    il_load(&il, term);
    il_load_int(&il, 1);
    il_op(&il, IL_ADD);
    il_op(&il, IL_DUP);
    il_store(&il, term);
    il_load(&il, sum);
    il_op(&il, IL_ADD);
    il_store(&il, sum);
    il_load(&il, term);
    il_load_argument(&il, 0);
    il_branch(&il, IL_BLT, again);
    il_load(&il, sum);
    il_op(&il, IL_RET);
    return il_finish(&il, "Sum", il_signature(&il, int_type(), 1, int_type()), NULL);
}

static void a_stub_runs_and_is_in_the_code_table(MAYBE_UNUSED void **state)
{
    Method *stub = sum_stub();
    assert_int_equal(call_with(stub, 10), 55);
    const Code *code = method_state(stub)->code;
    assert_ptr_equal(code->method, stub);
    assert_ptr_equal(code_table_find(code->start), code);
    assert_ptr_equal(code_table_find(code->start + code->size - 1), code);
    assert_ptr_not_equal(code_table_find(code->start + code->size), code);
    assert_null(code_table_find(&err));
}

static void wait_for_optimizer(Method *method)
{
    Deadline deadline = deadline_after(20000);
    while (method_state(method)->code->tier != TIER_OPTIMIZED) {
        assert_false(deadline_passed(deadline));
        thread_park(self, deadline_after(1), false);
    }
}

static void a_hot_method_is_optimized(MAYBE_UNUSED void **state)
{
    Method *stub = sum_stub();
    for (int i = 0; i < 1000; i++)
        assert_int_equal(call_with(stub, 3), 6);
    wait_for_optimizer(stub);
    assert_int_equal(call_with(stub, 100), 5050);
}

static void a_long_loop_is_replaced(MAYBE_UNUSED void **state)
{
    Method *stub = sum_stub();
    assert_int_equal((uint32_t)call_with(stub, 1000000), (uint32_t)500000500000);
    wait_for_optimizer(stub);
}

static int32_t noted;

static void note(int32_t value)
{
    noted = noted * 10 + value;
}

static void emit_note(IlBuilder *il, int32_t value)
{
    il_load_int(il, value);
    il_call_c(il, SOURCE_RUNTIME_CALL, (const void *)note,
              il_signature(il, type_primitive(ELEMENT_VOID), 1, int_type()));
}

static void a_finally_runs_between_its_block_and_what_follows(MAYBE_UNUSED void **state)
{
    IlBuilder il = il_open();
    IlTry block = il_try(&il);
    emit_note(&il, 1);
    il_finally(&il, &block);
    emit_note(&il, 2);
    il_end_try(&il, &block);
    emit_note(&il, 3);
    il_op(&il, IL_RET);
    call_with(il_finish(&il, "Notes", il_signature(&il, type_primitive(ELEMENT_VOID), 0), NULL), 0);
    assert_int_equal(noted, 123);
}

static Object *box_int(int32_t value)
{
    Object *box = NULL;
    assert_true(object_box(self, int_type(), &value, &box, &err));
    return box;
}

static int32_t call_virtually(Method *method, const Object *receiver)
{
    IlBuilder il = il_open();
    il_load_argument(&il, 0);
    il_method(&il, IL_CALLVIRT, method);
    il_op(&il, IL_RET);
    return call_with(il_finish(&il, "Call", il_signature(&il, int_type(), 1, core_types.object), NULL),
                     (uintptr_t)receiver);
}

static void virtual_and_interface_calls_reach_a_box(MAYBE_UNUSED void **state)
{
    assert_int_equal(call_virtually(type_find_method(core_types.object, "GetHashCode", 0), box_int(42)), 42);
    Method *type_code = type_find_method(resolve_core_type("System.IConvertible"), "GetTypeCode", 0);
    assert_int_equal(call_virtually(type_code, box_int(42)), 9);
}

static void the_dispatch_cache_keeps_its_entries_as_it_grows(MAYBE_UNUSED void **state)
{
    Type *convertible = resolve_core_type("System.IConvertible");
    GcScope scope = gc_scope_open(self);
    Handle box = gc_root(self, box_int(1));
    Cell *targets[17];
    assert_int_equal(type_method_count(convertible), COUNT_OF(targets));
    for (uint32_t i = 0; i < COUNT_OF(targets); i++) {
        targets[i] = dispatch_target(box, type_method_at(convertible, i), &err);
        assert_ptr_equal(cell_method(targets[i])->owner, int_type());
    }
    const LowPointer *vtable = low_pointer_target(int_type()->table.vtable);
    const DispatchCache *cache = low_pointer_target(vtable[-1]);
    uint32_t count = cache->count;
    assert_in_range(count, COUNT_OF(targets), (cache->mask + 1) / 2);
    for (uint32_t i = 0; i < COUNT_OF(targets); i++)
        assert_ptr_equal(dispatch_target(box, type_method_at(convertible, i), &err), targets[i]);
    assert_int_equal(cache->count, count);
    gc_scope_close(self, scope);
}

static void literals_and_type_objects_are_unique_and_stay_put(MAYBE_UNUSED void **state)
{
    static const uint16_t units[] = {'h', 'i'};
    Bytes text = {(const uint8_t *)units, sizeof units};
    String *literal = literal_from_utf16(self, text, &err);
    Object *type = type_object(self, int_type(), &err);
    gc_collect(&self->mutator, GC_COLLECT_COMPACTING);
    assert_ptr_equal(literal_from_utf16(self, text, &err), literal);
    assert_ptr_equal(literal_find(string_from_utf8(self, "hi", &err)), literal);
    assert_null(literal_find(string_from_utf8(self, "ho", &err)));
    assert_ptr_equal(type_object(self, int_type(), &err), type);
    assert_ptr_equal(type_from_object(type), int_type());
}

typedef struct Pair {
    uint64_t low;
    uint64_t high;
} Pair;

/* Five integers leave one register, so the pair goes on the stack and the last integer does not. */
static void a_callback_finds_its_arguments(MAYBE_UNUSED void **state)
{
    Type *pair = resolve_core_type("System.Guid");
    Type *real = type_primitive(ELEMENT_R8);
    Type *whole = int_type();
    IlBuilder il = il_open();
    il_argument_address(&il, 6);
    il_load_argument(&il, 5);
    il_op(&il, IL_CONV_I4);
    il_load_argument(&il, 7);
    il_op(&il, IL_MUL);
    il_op(&il, IL_STIND_I4);
    il_load_argument(&il, 6);
    il_op(&il, IL_RET);
    Signature *signature = il_signature(&il, pair, 8, whole, whole, whole, whole, whole, real, pair, whole);
    Pair (*function)(int, int, int, int, int, double, Pair, int) =
        callback_for_method(il_finish(&il, "Callback", signature, NULL), &err);
    assert_non_null(function);
    thread_enter_native(self);
    Pair result = function(0, 0, 0, 0, 0, 6.0, (Pair){0, 99}, 7);
    thread_enter_managed(self);
    assert_int_equal(result.low, 42);
    assert_int_equal(result.high, 99);
}

static void native_layouts_differ_where_values_are_converted(MAYBE_UNUSED void **state)
{
    const NativeLayout *layout = native_layout(resolve_core_type("System.Guid"), &err);
    assert_non_null(layout);
    assert_true(layout->is_blittable);
    assert_int_equal(layout->size, 16);
    layout = native_layout(type_primitive(ELEMENT_BOOLEAN), &err);
    assert_non_null(layout);
    assert_false(layout->is_blittable);
    assert_int_equal(layout->size, 4);
    assert_null(native_layout(resolve_core_type("System.DateTime"), &err));
    assert_int_equal(err.kind, ERR_MARSHAL_DIRECTIVE);
    error_clear(&err);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_stub_runs_and_is_in_the_code_table),
        cmocka_unit_test(a_finally_runs_between_its_block_and_what_follows),
        cmocka_unit_test(virtual_and_interface_calls_reach_a_box),
        cmocka_unit_test(the_dispatch_cache_keeps_its_entries_as_it_grows),
        cmocka_unit_test(literals_and_type_objects_are_unique_and_stay_put),
        cmocka_unit_test(a_callback_finds_its_arguments),
        cmocka_unit_test(native_layouts_differ_where_values_are_converted),
        cmocka_unit_test(a_hot_method_is_optimized),
        cmocka_unit_test(a_long_loop_is_replaced),
    };
    return cmocka_run_group_tests(tests, start_runtime, NULL);
}
