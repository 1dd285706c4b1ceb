/* corelib/reflection/types.c: what reflection asks about a type itself, and the types that it makes from one. */
#include "corelib/reflection/results.h"
#include "metadata/blob.h"
#include "types/assembly.h"
#include "types/names.h"
#include "vm/assembly_objects.h"

static void get_type_object(uintptr_t handle, ObjectHandleOnStack result, Error *err)
{
    result_set_type(result, type_from_handle(handle), err);
}

static int32_t get_element_code(uintptr_t handle)
{
    return type_from_handle(handle)->element;
}

/* No instantiations share code, so each type is its own canonical form. */
static bool are_same_type(const Object *left, const Object *right)
{
    return left == right;
}

static int32_t get_rank(const Object *object)
{
    return type_from_object(object)->rank;
}

static uint32_t get_attributes(const Object *object)
{
    const Type *type = type_from_object(object);
    if (type_is_array(type))
        return TYPE_ATTR_PUBLIC | TYPE_ATTR_SEALED | TYPE_ATTR_SERIALIZABLE;
    return type_is_descriptor(type) ? TYPE_ATTR_PUBLIC : type->attributes;
}

static Token get_token(const Object *object)
{
    Token token = type_from_object(object)->token;
    return token ? token : token_make(MD_TYPE_DEF, 0);
}

static const char *get_name(const Type *type)
{
    return type->name;
}

static void construct_name(QCallTypeHandle type, uint32_t format, StringHandleOnStack result, Error *err)
{
    Arena scratch = arena_open();
    Text name = {.arena = &scratch};
    names_add_type(&name, qcall_type(type), format);
    result_set_text(result, &name, err);
    arena_close(&scratch);
}

static uintptr_t get_element_type(uintptr_t handle, Error *err)
{
    const Type *type = type_from_handle(handle);
    return type_is_enum(type) ? 0 : result_type_handle(type->target, err);
}

static uintptr_t get_enclosing_type(uintptr_t handle, Error *err)
{
    const Type *type = type_from_handle(handle);
    Token enclosing = type_is_array(type) ? 0 : type_enclosing_token(type);
    return enclosing ? result_type_handle(type_from_definition(type->module, enclosing, err), err) : 0;
}

static Object *get_existing_module(const Object *object)
{
    return module_object_if_exists(type_from_object(object)->module);
}

/* A RuntimeModule refers to its RuntimeAssembly, so when there is one, this has nothing to make. */
static Object *get_existing_assembly(const Object *object, Error *err)
{
    return get_existing_module(object) ? assembly_object(type_assembly(type_from_object(object)), err) : NULL;
}

static void get_module(ObjectHandleOnStack object, ObjectHandleOnStack result, Error *err)
{
    const Type *type = type_from_object(stack_handle_get(object));
    stack_handle_set(result, module_object(type->module, err));
}

static void get_assembly(ObjectHandleOnStack object, ObjectHandleOnStack result, Error *err)
{
    const Type *type = type_from_object(stack_handle_get(object));
    stack_handle_set(result, assembly_object(type_assembly(type), err));
}

static bool is_unmanaged_function_pointer(const Object *object)
{
    const Type *type = type_from_object(object);
    return type->element == ELEMENT_FNPTR && signature_is_unmanaged(type->signature);
}

/* The return type, then the parameters. */
static void get_function_pointer_types(QCallTypeHandle type, ObjectHandleOnStack result, Error *err)
{
    const Signature *signature = qcall_type(type)->signature;
    Arena scratch = arena_open();
    Type **types = ARENA_ARRAY(&scratch, Type *, signature->parameter_count + 1);
    types[0] = signature->return_type;
    for (uint32_t index = 0; index < signature->parameter_count; index++)
        types[index + 1] = signature->parameters[index];
    result_set_types(result, types, signature->parameter_count + 1, false, err);
    arena_close(&scratch);
}

static int32_t get_size(QCallTypeHandle handle)
{
    const Type *type = qcall_type(handle);
    return type->is_open || type->storage == STORAGE_VOID ? -1 : (int32_t)type->size;
}

static WideBool is_collectible(QCallTypeHandle type)
{
    return loader_is_collectible(qcall_type(type)->loader);
}

/* `requester` has found the type by its name. It may be null. */
static void register_dependency(QCallTypeHandle type, QCallAssembly requester, Error *err)
{
    Loader *loader = qcall_type(type)->loader;
    if (!requester.assembly || !loader_is_collectible(loader))
        return;
    if (loader_is_collectible(requester.assembly->loader))
        loader_keep(requester.assembly->loader, loader);
    else
        error_set(err, ERR_NOT_SUPPORTED, COLLECTIBLE_REFERENCE_MESSAGE);
}

static void *allocate_associated_memory(QCallTypeHandle type, uint32_t size)
{
    return loader_allocate_process(qcall_type(type)->loader, size);
}

static void make_vector(QCallTypeHandle element, ObjectHandleOnStack result, Error *err)
{
    result_set_type(result, type_vector_of(qcall_type(element), err), err);
}

static void make_array(QCallTypeHandle element, uint32_t rank, ObjectHandleOnStack result, Error *err)
{
    result_set_type(result, type_array_of(qcall_type(element), rank, err), err);
}

static void make_pointer(QCallTypeHandle target, ObjectHandleOnStack result, Error *err)
{
    result_set_type(result, type_pointer_to(qcall_type(target), err), err);
}

static void make_byref(QCallTypeHandle target, ObjectHandleOnStack result, Error *err)
{
    result_set_type(result, type_byref_to(qcall_type(target), err), err);
}

#include "corelib/reflection/types.def"
