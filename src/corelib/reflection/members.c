/* corelib/reflection/members.c: the methods, slots, fields, interfaces and enum members of a type. */
#include "corelib/reflection/results.h"
#include "metadata/blob.h"
#include "types/assembly.h"
#include "types/cast.h"
#include "types/dispatch.h"

static Method *method_or_null(Type *type, uint32_t index)
{
    return index < type_method_count(type) ? type_method_at(type, index) : NULL;
}

static Method *get_first_method(const Object *object)
{
    Type *type = type_from_object(object);
    return type_is_descriptor(type) ? NULL : method_or_null(type, 0);
}

static void get_next_method(Method **cursor)
{
    *cursor = method_or_null((*cursor)->owner, (*cursor)->index + 1);
}

static uint32_t get_slot_count(const Object *object, Error *err)
{
    Type *type = type_from_object(object);
    uint32_t count;
    return !type_is_descriptor(type) && type_slot_count(type, &count, err) ? count : 0;
}

static uint32_t count_interface_methods(QCallTypeHandle handle)
{
    Type *interface = qcall_type(handle);
    uint32_t count = 0;
    for (uint32_t index = 0; index < type_method_count(interface); index++)
        count += method_is_virtual(type_method_at(interface, index));
    return count;
}

/* Counts `*position` down over the virtual methods of one kind. */
static Method *find_interface_method(Type *interface, bool is_static, uint32_t *position)
{
    for (uint32_t index = 0; index < type_method_count(interface); index++) {
        Method *method = type_method_at(interface, index);
        if (method_is_virtual(method) && method_is_static(method) == is_static && (*position)-- == 0)
            return method;
    }
    return NULL;
}

/* For reflection, an interface's static virtual methods follow its instance ones. */
static Method *get_slot_method(Type *type, uint32_t slot, Error *err)
{
    if (type_is_interface(type)) {
        Method *method = find_interface_method(type, false, &slot);
        return method ? method : find_interface_method(type, true, &slot);
    }
    uint32_t count;
    if (!type_slot_count(type, &count, err))
        return NULL;
    if (slot < count)
        return type_slot_method(type, slot, err);
    error_set_kind(err, ERR_ARGUMENT);
    return NULL;
}

/* CoreLib itself adds the generic interfaces of a vector. */
static void get_interfaces(Type *type, ObjectHandleOnStack result, Error *err)
{
    const Type *source = type_is_array(type) ? core_types.array : type;
    result_set_types(result, source->interfaces, source->interface_count, false, err);
}

static void verify_is_implemented(QCallTypeHandle type_argument, QCallTypeHandle interface_argument, Error *err)
{
    Type *type = qcall_type(type_argument);
    Type *interface = qcall_type(interface_argument);
    if (type_is_interface(type))
        error_set(err, ERR_ARGUMENT, "'this' type cannot be an interface itself.");
    else if (!type_is_interface(interface))
        error_set(err, ERR_ARGUMENT, "Type passed must be an interface.");
    else if (cast_is_assignable(type, interface, err) == CAST_NO)
        error_set(err, ERR_ARGUMENT, "Interface not found.");
}

/* Null if the type has no implementation, or no most specific one. A class's abstract method is one. */
static Method *get_implementation(QCallTypeHandle type, MAYBE_UNUSED QCallTypeHandle interface, Method *declared,
                                  Error *err)
{
    Method *target = dispatch_find(qcall_type(type), declared, err);
    if (err->kind == ERR_AMBIGUOUS_IMPLEMENTATION || err->kind == ERR_ENTRY_POINT_NOT_FOUND)
        error_clear(err);
    return target && method_is_abstract(target) && type_is_interface(target->owner) ? NULL : target;
}

/* Programs see this order, in which .NET keeps a type's fields. Literals have no storage and no place in it. */
enum { GROUP_INSTANCE, GROUP_STATIC, GROUP_THREAD_STATIC, GROUP_NONE };

static unsigned group_of(const Field *field)
{
    if (field->kind == FIELD_KIND_LITERAL)
        return GROUP_NONE;
    if (field->kind == FIELD_KIND_THREAD_STATIC)
        return GROUP_THREAD_STATIC;
    return field_is_static(field) ? GROUP_STATIC : GROUP_INSTANCE;
}

/* `count` comes as the buffer's capacity, and leaves as the number of fields that have storage. */
static WideBool get_fields(Type *type, Field **buffer, uint32_t *count)
{
    uint32_t capacity = *count;
    *count = 0;
    for (unsigned group = GROUP_INSTANCE; group < GROUP_NONE; group++) {
        for (uint32_t index = 0; index < type_field_count(type); index++) {
            Field *field = type_field_at(type, index);
            if (group_of(field) != group)
                continue;
            if (*count < capacity)
                buffer[*count] = field;
            (*count)++;
        }
    }
    return *count <= capacity;
}

static Type *unsigned_counterpart(Type *type)
{
    switch (type->element) {
    case ELEMENT_I1:
    case ELEMENT_I2:
    case ELEMENT_I4:
    case ELEMENT_I8:
    case ELEMENT_I:
        return type_primitive(type->element + 1u);
    default:
        return type;
    }
}

static Array *enum_values(const Type *type, Field *const *members, uint32_t count, Error *err)
{
    const Metadata *md = &type->module->md;
    Array *values = array_new_of(thread_self(), unsigned_counterpart(type->target), count, err);
    for (uint32_t index = 0; values && index < count; index++) {
        Bytes constant = md_blob(md, MD_CONSTANT_VALUE, md_find(md, MD_CONSTANT_PARENT, members[index]->token));
        if (constant.size)
            memcpy(array_data(values) + (size_t)index * type->size, constant.data, MIN(constant.size, type->size));
    }
    return values;
}

static void set_enum_names(ObjectHandleOnStack names, Field *const *members, uint32_t count, Error *err)
{
    Thread *self = thread_self();
    stack_handle_set(names, array_new_of(self, core_types.string, count, err));
    for (uint32_t index = 0; stack_handle_get(names) && index < count; index++) {
        const String *name = string_from_utf8(self, members[index]->name, err);
        if (!name)
            return;
        array_set_reference((Array *)stack_handle_get(names), index, name);
    }
}

static void get_enum_members(QCallTypeHandle handle, ObjectHandleOnStack values, ObjectHandleOnStack names,
                             WideBool wants_names, Error *err)
{
    Type *type = qcall_type(handle);
    Arena scratch = arena_open();
    Field **members = ARENA_ARRAY(&scratch, Field *, type_field_count(type));
    uint32_t count = 0;
    for (uint32_t index = 0; index < type_field_count(type); index++) {
        Field *field = type_field_at(type, index);
        if (field->kind == FIELD_KIND_LITERAL)
            members[count++] = field;
    }
    stack_handle_set(values, enum_values(type, members, count, err));
    if (wants_names && stack_handle_get(values))
        set_enum_names(names, members, count, err);
    arena_close(&scratch);
}

#include "corelib/reflection/members.def"
