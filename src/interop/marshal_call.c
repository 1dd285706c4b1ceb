#include "interop/marshal_call.h"

#include "interop/conversions.h"
#include "interop/native_layout.h"
#include "types/cast.h"
#include "vm/delegates.h"

#include <errno.h>

#include "interop/interop_known.def"

typedef enum Passing {
    PASS_VALUE,
    PASS_TEMPORARY, /* a byref to what needs converting: native code gets the address of a converted copy */
    PASS_PINNED_BYREF,
    PASS_PINNED_OBJECT, /* the address of an array's elements, a string's characters or a class's fields */
    PASS_HELD_HANDLE,   /* a SafeHandle, which cannot be released during the call */
    PASS_NEW_HANDLE,    /* a SafeHandle that receives the result or an `out` value; made first, so nothing leaks */
} Passing;

typedef struct Value {
    Passing passing;
    Conversion conversion;
    bool copies_in;
    bool copies_out;
    int32_t data_offset; /* PASS_PINNED_OBJECT: from the object's first field */
    Method *constructor; /* PASS_NEW_HANDLE */
    uint32_t argument;
    IlLocal native;
    IlLocal keeper; /* the pin, whether the handle is held, or the new handle */
} Value;

struct MarshalPlan {
    IlBuilder *il;
    Type *byte_reference;
    bool sets_last_error;
    uint32_t count;
    Value *parameters;
    Value result;
};

/* Planning */

static bool is_safe_handle(const Type *type)
{
    return type_is_reference(type) && cast_derives_from(type, known_type(&TYPE_SAFE_HANDLE));
}

static bool pass_as_pointer(Value *value, Passing passing, Type *managed)
{
    value->passing = passing;
    value->conversion = (Conversion){CONVERT_NOTHING, managed, type_primitive(ELEMENT_I)};
    return true;
}

static bool pin_object(Value *value, Type *type, size_t offset_in_object)
{
    value->data_offset = (int32_t)offset_in_object - OBJECT_DATA_OFFSET;
    return pass_as_pointer(value, PASS_PINNED_OBJECT, type);
}

static bool plan_new_handle(Value *value, Type *type, Error *err)
{
    value->constructor = type_is_abstract(type) ? NULL : type_default_constructor(type);
    if (!value->constructor)
        return error_set(err, ERR_MARSHAL_DIRECTIVE, "'%s' is abstract or has no default constructor.", type->name);
    return pass_as_pointer(value, PASS_NEW_HANDLE, type);
}

static bool plan_byref(Value *value, Type *target, ValueDirectives directives, Error *err)
{
    value->copies_in = directives.is_in || !directives.is_out;
    value->copies_out = directives.is_out || !directives.is_in;
    if (!type_load(target, LOAD_BASES, err))
        return false;
    if (is_safe_handle(target) && !value->copies_in)
        return plan_new_handle(value, target, err);
    value->passing = PASS_TEMPORARY;
    if (!conversion_choose(target, directives, &value->conversion, err))
        return false;
    return value->conversion.kind != CONVERT_NOTHING || pass_as_pointer(value, PASS_PINNED_BYREF, target);
}

static bool plan_array(Value *value, Type *array, ValueDirectives directives, Error *err)
{
    Conversion element;
    if (!conversion_choose(array->target, directives_of_element(directives), &element, err) ||
        !type_load(array, LOAD_FULL, err))
        return false;
    if (element.kind != CONVERT_NOTHING)
        return error_set(err, ERR_MARSHAL_DIRECTIVE, "claret cannot marshal an array of '%s'.", array->target->name);
    return pin_object(value, array, array->table.base_size - BASE_SIZE_BIAS);
}

static bool plan_class(Value *value, Type *type, Error *err)
{
    NativeLayout layout;
    if (!native_layout(type, &layout, err))
        return false;
    if (!layout.is_blittable)
        return error_set(err, ERR_MARSHAL_DIRECTIVE, "claret cannot marshal '%s', which is not blittable.", type->name);
    return pin_object(value, type, OBJECT_DATA_OFFSET);
}

static bool plan_parameter(Value *value, Type *type, ValueDirectives directives, Error *err)
{
    if (!type_load(type, LOAD_BASES, err))
        return false;
    if (directives.is_unconverted || directives.native_type == NATIVE_CUSTOM)
        return conversion_choose(type, directives, &value->conversion, err);
    if (type->element == ELEMENT_BYREF)
        return plan_byref(value, type->target, directives, err);
    if (type_is_array(type))
        return plan_array(value, type, directives, err);
    if (is_safe_handle(type))
        return pass_as_pointer(value, PASS_HELD_HANDLE, type);
    if (type_is_reference(type) && type != core_types.string && !type->is_delegate)
        return plan_class(value, type, err);
    if (!conversion_choose(type, directives, &value->conversion, err))
        return false;
    return value->conversion.kind != CONVERT_UTF16 || pin_object(value, type, offsetof(String, characters));
}

static bool plan_result(Value *value, Type *type, ValueDirectives directives, Error *err)
{
    if (!type_load(type, LOAD_BASES, err))
        return false;
    if (!directives.is_unconverted && is_safe_handle(type))
        return plan_new_handle(value, type, err);
    return conversion_choose(type, directives, &value->conversion, err);
}

static bool plan_values(MarshalPlan *plan, const CallDirectives *directives, Error *err)
{
    const Signature *signature = directives->method->signature;
    for (uint32_t i = 0; i < plan->count; i++) {
        plan->parameters[i].argument = i + signature->has_this;
        if (!plan_parameter(&plan->parameters[i], signature->parameters[i], directives_of_parameter(directives, i + 1),
                            err))
            return conversion_blame(i + 1, err);
    }
    return plan_result(&plan->result, signature->return_type, directives_of_parameter(directives, 0), err) ||
           conversion_blame(0, err);
}

MarshalPlan *marshal_plan(IlBuilder *il, const CallDirectives *directives, Error *err)
{
    MarshalPlan *plan = ARENA_NEW(&il->arena, MarshalPlan);
    plan->il = il;
    plan->byte_reference = type_byref_to(type_primitive(ELEMENT_U1), err);
    plan->sets_last_error = directives->sets_last_error;
    plan->count = directives->method->signature->parameter_count;
    plan->parameters = ARENA_ARRAY(&il->arena, Value, plan->count);
    return plan->byte_reference && plan_values(plan, directives, err) ? plan : NULL;
}

static bool is_unchanged(const Value *value)
{
    return value->passing == PASS_VALUE && value->conversion.kind == CONVERT_NOTHING;
}

static bool passes_address_of_local(const Value *value)
{
    return value->passing == PASS_TEMPORARY || value->passing == PASS_NEW_HANDLE;
}

bool marshal_plan_is_trivial(const MarshalPlan *plan)
{
    for (uint32_t i = 0; i < plan->count; i++) {
        if (!is_unchanged(&plan->parameters[i]))
            return false;
    }
    return is_unchanged(&plan->result) && !plan->sets_last_error;
}

Signature *marshal_native_signature(const MarshalPlan *plan)
{
    Signature *signature = il_blank_signature(plan->il, plan->result.conversion.native, plan->count);
    for (uint32_t i = 0; i < plan->count; i++) {
        const Value *value = &plan->parameters[i];
        signature->parameters[i] =
            passes_address_of_local(value) ? type_primitive(ELEMENT_I) : value->conversion.native;
    }
    return signature;
}

/* Before the call: each of these fills the value's native local. */

static void pin(const MarshalPlan *plan, Value *value)
{
    IlBuilder *il = plan->il;
    IlLabel pinned = il_new_label(il);
    value->keeper = il_new_pinned_local(il, plan->byte_reference);
    il_load_argument(il, value->argument);
    if (value->passing == PASS_PINNED_OBJECT) {
        il_branch(il, IL_BRFALSE, pinned);
        il_load_argument(il, value->argument);
        il_field(il, IL_LDFLDA, known_field(&FIELD_RAW_DATA));
        il_load_int(il, value->data_offset);
        il_op(il, IL_ADD);
    }
    il_store(il, value->keeper);
    il_mark(il, pinned);
    il_load(il, value->keeper);
    il_op(il, IL_CONV_U);
    il_store(il, value->native);
}

static void hold_handle(IlBuilder *il, Value *value)
{
    IlLabel exists = il_new_label(il);
    value->keeper = il_new_local(il, type_primitive(ELEMENT_BOOLEAN));
    il_load_argument(il, value->argument);
    il_branch(il, IL_BRTRUE, exists);
    il_throw_error(il, ERR_ARGUMENT_NULL, "SafeHandle cannot be null.");
    il_mark(il, exists);
    il_load_argument(il, value->argument);
    il_address(il, value->keeper);
    il_method(il, IL_CALL, known_method(&METHOD_SAFE_HANDLE_ADD_REF));
    il_load_argument(il, value->argument);
    il_field(il, IL_LDFLD, known_field(&FIELD_SAFE_HANDLE_VALUE));
    il_store(il, value->native);
}

/* The native local starts as the handle's own invalid value, in case the callee leaves it alone. */
static void make_handle(IlBuilder *il, Value *value)
{
    value->keeper = il_new_local(il, value->conversion.managed);
    il_method(il, IL_NEWOBJ, value->constructor);
    il_store(il, value->keeper);
    il_load(il, value->keeper);
    il_field(il, IL_LDFLD, known_field(&FIELD_SAFE_HANDLE_VALUE));
    il_store(il, value->native);
}

static void convert_argument(IlBuilder *il, const Value *value)
{
    if (value->passing == PASS_TEMPORARY && !value->copies_in)
        return;
    il_load_argument(il, value->argument);
    if (value->passing == PASS_TEMPORARY)
        il_type(il, IL_LDOBJ, value->conversion.managed);
    conversion_to_native(il, &value->conversion);
    il_store(il, value->native);
}

static void prepare(const MarshalPlan *plan, Value *value)
{
    value->native = il_new_local(plan->il, value->conversion.native);
    if (value->passing == PASS_PINNED_BYREF || value->passing == PASS_PINNED_OBJECT)
        pin(plan, value);
    else if (value->passing == PASS_HELD_HANDLE)
        hold_handle(plan->il, value);
    else if (value->passing == PASS_NEW_HANDLE)
        make_handle(plan->il, value);
    else
        convert_argument(plan->il, value);
}

/* The call */

static void clear_errno(void)
{
    errno = 0;
}

static void save_errno(void)
{
    thread_self()->last_pinvoke_error = errno;
}

static void call_leaf(IlBuilder *il, void (*function)(void))
{
    il_call_c(il, SOURCE_LEAF_CALL, (const void *)function, il_signature(il, type_primitive(ELEMENT_VOID), 0));
}

static bool has_result(const MarshalPlan *plan)
{
    return plan->result.conversion.native->storage != STORAGE_VOID;
}

static void call_native(const MarshalPlan *plan, Method *callee)
{
    IlBuilder *il = plan->il;
    if (plan->sets_last_error)
        call_leaf(il, clear_errno);
    for (const Value *value = plan->parameters; value < plan->parameters + plan->count; value++) {
        if (passes_address_of_local(value)) {
            il_address(il, value->native);
            il_op(il, IL_CONV_U);
        } else {
            il_load(il, value->native);
        }
    }
    if (callee) {
        il_method(il, IL_CALL, callee);
    } else {
        Signature *signature = marshal_native_signature(plan);
        signature->call_kind = CALL_KIND_CDECL;
        il_load_argument(il, 0);
        il_field(il, IL_LDFLD, delegate_native_function_field());
        il_calli(il, signature);
    }
    if (has_result(plan))
        il_store(il, plan->result.native);
    if (plan->sets_last_error)
        call_leaf(il, save_errno);
}

/* After the call */

static void load_managed(IlBuilder *il, const Value *value)
{
    if (value->passing != PASS_NEW_HANDLE) {
        il_load(il, value->native);
        conversion_to_managed(il, &value->conversion);
        return;
    }
    il_load(il, value->keeper);
    il_load(il, value->native);
    il_field(il, IL_STFLD, known_field(&FIELD_SAFE_HANDLE_VALUE));
    il_load(il, value->keeper);
}

static void copy_back(IlBuilder *il, const Value *value)
{
    if (passes_address_of_local(value) && value->copies_out) {
        il_load_argument(il, value->argument);
        load_managed(il, value);
        il_type(il, IL_STOBJ, value->conversion.managed);
    } else if (value->passing == PASS_VALUE && value->conversion.kind == CONVERT_DELEGATE) {
        il_load_argument(il, value->argument);
        il_method(il, IL_CALL, known_method(&METHOD_KEEP_ALIVE));
    }
}

static bool needs_release(const Value *value)
{
    return value->passing == PASS_HELD_HANDLE || conversion_allocates(&value->conversion);
}

/* Right even for a value that was never prepared, since locals start zeroed. */
static void release(IlBuilder *il, const Value *value)
{
    if (conversion_allocates(&value->conversion)) {
        il_load(il, value->native);
        conversion_free_native(il);
    } else if (value->passing == PASS_HELD_HANDLE) {
        IlLabel released = il_new_label(il);
        il_load(il, value->keeper);
        il_branch(il, IL_BRFALSE, released);
        il_load_argument(il, value->argument);
        il_method(il, IL_CALL, known_method(&METHOD_SAFE_HANDLE_RELEASE));
        il_mark(il, released);
    }
}

void marshal_emit_call(MarshalPlan *plan, Method *callee)
{
    IlBuilder *il = plan->il;
    IlLocal result = {0};
    if (has_result(plan)) {
        result = il_new_local(il, plan->result.conversion.managed);
        plan->result.native = il_new_local(il, plan->result.conversion.native);
    }
    IlTry block = il_try(il);
    bool needs_finally = needs_release(&plan->result);
    for (uint32_t i = 0; i < plan->count; i++) {
        prepare(plan, &plan->parameters[i]);
        needs_finally |= needs_release(&plan->parameters[i]);
    }
    if (plan->result.passing == PASS_NEW_HANDLE)
        make_handle(il, &plan->result);
    call_native(plan, callee);
    if (has_result(plan)) {
        load_managed(il, &plan->result);
        il_store(il, result);
    }
    for (uint32_t i = 0; i < plan->count; i++)
        copy_back(il, &plan->parameters[i]);
    if (needs_finally) {
        il_finally(il, &block);
        for (uint32_t i = 0; i < plan->count; i++)
            release(il, &plan->parameters[i]);
        release(il, &plan->result);
        il_end_try(il, &block);
    }
    if (has_result(plan))
        il_load(il, result);
    il_op(il, IL_RET);
}
