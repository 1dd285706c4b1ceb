/* corelib/reflection/activation.c: making instances of a type given at run time. CoreLib asks once for an allocator
 * and constructors, keeps them with the type, and calls them as managed function pointers. */
#include "corelib/reflection/results.h"
#include "metadata/flags.h"
#include "vm/call.h"
#include "vm/cells.h"
#include "vm/class_init.h"
#include "vm/il_builder.h"

static Object *allocate(Type *type, Error *err)
{
    return object_new(thread_self(), type, err);
}

/* One allocator serves every type, which is its argument. */
static bool get_allocator(Type *type, Cell **allocator, Type **argument, Error *err)
{
    static _Atomic(Method *) shared;
    if (!shared) {
        Type *parameter = type_primitive(ELEMENT_I);
        Signature signature = {.return_type = core_types.object, .parameters = &parameter, .parameter_count = 1};
        shared = stub_for_c_function("Allocate", SOURCE_RUNTIME_CALL, allocate, &signature);
    }
    Method *stub = shared;
    *allocator = method_cell(stub);
    *argument = type;
    return method_prepare_call(stub, err);
}

/* Activator reports a type of the wrong shape, and an abstract one, with other exceptions than the rest do. */
static bool check_instantiable(const Type *type, ErrorKind wrong_shape, ErrorKind is_abstract, Error *err)
{
    if (type->storage == STORAGE_VOID || type->is_delegate)
        return error_set(err, ERR_ARGUMENT, "Type is not supported.");
    if (type_is_descriptor(type) || type_is_array(type))
        return error_set(err, wrong_shape, "Type is not supported.");
    if (type == core_types.string)
        return error_set(err, wrong_shape, "Uninitialized Strings cannot be created.");
    if (type_is_interface(type))
        return error_set(err, is_abstract, "Cannot create an instance of an interface.");
    if (type_is_abstract(type))
        return error_set(err, is_abstract, "Cannot create an abstract class.");
    if (type->is_open)
        return error_set(err, ERR_MEMBER_ACCESS,
                         "Cannot create a type for which Type.ContainsGenericParameters is true.");
    return true;
}

static bool check_boxable(const Type *type, Error *err)
{
    if (type->is_byref_like)
        return error_set(err, ERR_NOT_SUPPORTED, "Cannot create boxed ByRef-like values.");
    return check_instantiable(type, ERR_ARGUMENT, ERR_MEMBER_ACCESS, err);
}

static Method *require_constructor(Type *type, Error *err)
{
    Method *constructor = type_default_constructor(type);
    if (!constructor)
        error_set(err, ERR_MISSING_METHOD, "No parameterless constructor defined.");
    return constructor;
}

/* The results come zeroed. A Nullable gets no allocator, since its default value boxes to null. */
static void get_activation_info(ObjectHandleOnStack object, Cell **allocator, Type **allocator_argument,
                                Cell **object_constructor, Cell **value_constructor, WideBool *is_public, Error *err)
{
    Type *type = type_from_object(stack_handle_get(object));
    if (!check_instantiable(type, ERR_MISSING_METHOD, ERR_MISSING_METHOD, err))
        return;
    if (!type_nullable_argument(type) && !get_allocator(type, allocator, allocator_argument, err))
        return;
    *is_public = true;
    Method *constructor = type->is_value_type ? type_default_constructor(type) : require_constructor(type, err);
    if (!constructor || !method_prepare_call(constructor, err))
        return;
    *object_constructor = method_object_cell(constructor);
    *value_constructor = type->is_value_type ? method_cell(constructor) : NULL;
    *is_public = (constructor->attributes & ACCESS_MASK) == ACCESS_PUBLIC;
}

static Type *boxed_form(Type *type)
{
    Type *value = type_nullable_argument(type);
    return value ? value : type;
}

static void get_box_info(QCallTypeHandle handle, Cell **allocator, Type **allocator_argument, uint32_t *value_offset,
                         uint32_t *value_size, Error *err)
{
    Type *type = qcall_type(handle);
    Type *boxed = boxed_form(type);
    if (!check_boxable(type, err) || !get_allocator(boxed, allocator, allocator_argument, err))
        return;
    *value_offset = boxed == type ? 0 : type->table.nullable.offset;
    *value_size = boxed->size;
}

/* No instance constructor will run, so the class constructors that one would trigger run here. */
static void get_uninitialized_info(QCallTypeHandle handle, Cell **allocator, Type **allocator_argument, Error *err)
{
    Type *boxed = boxed_form(qcall_type(handle));
    if (!check_boxable(qcall_type(handle), err) || !get_allocator(boxed, allocator, allocator_argument, err))
        return;
    for (Type *type = boxed; type; type = type_parent(type)) {
        if (!type_is_before_field_init(type) && !class_init(type, err))
            return;
    }
}

/* The generic type is always one of CoreLib's classes. */
static bool create_instantiation(QCallTypeHandle generic, const uintptr_t *handles, uint32_t count,
                                 ObjectHandleOnStack result, Error *err)
{
    Type *type = instantiate_over_handles(qcall_type(generic), handles, count, err);
    if (!type || !type_load(type, LOAD_FULL, err))
        return false;
    Method *constructor = require_constructor(type, err);
    if (!constructor || !vm_call_prepare(constructor, err))
        return false;
    Object *instance = allocate(type, err);
    stack_handle_set(result, instance);
    return instance && vm_call(constructor, &(uintptr_t){(uintptr_t)instance}, NULL, err);
}

#include "corelib/reflection/activation.def"
