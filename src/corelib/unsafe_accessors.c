#include "corelib/unsafe_accessors.h"

#include "corelib/entry_points.h"
#include "metadata/attributes.h"
#include "types/names.h"
#include "vm/assembly_objects.h"
#include "vm/call.h"
#include "vm/il_builder.h"
#include "vm/member_objects.h"

#include "corelib/bodies_known.def"

/* UnsafeAccessorKind. */
typedef enum AccessorKind {
    ACCESSOR_CONSTRUCTOR,
    ACCESSOR_METHOD,
    ACCESSOR_STATIC_METHOD,
    ACCESSOR_FIELD,
    ACCESSOR_STATIC_FIELD,
} AccessorKind;

typedef struct Accessor {
    IlBuilder il;
    Method *method;
    AccessorKind kind;
    const char *name;
    Signature *signature; /* the accessor's own, with the types that [UnsafeAccessorType] names */
    Type *owner;          /* of the target */
} Accessor;

static const char attribute_name_space[] = "System.Runtime.CompilerServices";

static bool find_attribute(const Method *method, Bytes *arguments)
{
    return md_find_attribute(&method->module->md, method->token, attribute_name_space, "UnsafeAccessorAttribute",
                             arguments);
}

bool unsafe_accessor_is(const Method *method)
{
    return !(method->attributes & METHOD_ATTR_PINVOKE) && find_attribute(method, NULL);
}

static bool invalid_usage(Error *err)
{
    return error_set(err, ERR_BAD_IMAGE, "Invalid usage of UnsafeAccessorAttribute.");
}

/* The only named argument is Name. */
static void read_attribute(Accessor *accessor)
{
    Bytes arguments = {0};
    find_attribute(accessor->method, &arguments);
    BlobReader reader = blob_reader(arguments);
    accessor->kind = blob_u32(&reader);
    accessor->name = accessor->kind == ACCESSOR_CONSTRUCTOR ? ".ctor" : accessor->method->name;
    if (!blob_u16(&reader))
        return;
    blob_u16(&reader);
    blob_string(&reader);
    Bytes name = blob_string(&reader);
    if (name.data)
        accessor->name = arena_format(&accessor->il.arena, "%.*s", (int)name.size, name.data);
}

/* Types that are named in text */

static Type *resolve_name(Accessor *accessor, Bytes name, Error *err)
{
    const uint16_t *text = utf8_to_utf16(&accessor->il.arena, (const char *)name.data, name.size, NULL);
    Thread *self = thread_self();
    ThreadMode former = thread_switch_mode(self, MODE_MANAGED);
    Object *assembly = assembly_object(accessor->method->module->assembly, err);
    uintptr_t arguments[] = {(uintptr_t)text, (uintptr_t)assembly, true, false, (uintptr_t)accessor->method};
    uintptr_t result = 0;
    bool resolved = assembly && vm_call(known_method(&METHOD_RESOLVE_TYPE_NAME), arguments, &result, err);
    Type *type = resolved ? type_from_object((Object *)result) : NULL;
    thread_switch_mode(self, former);
    return type;
}

static uintptr_t generic_argument(const Method *accessor, WideBool of_method, uint32_t index)
{
    uint32_t count = of_method ? accessor->argument_count : accessor->owner->argument_count;
    return index < count ? type_handle((of_method ? accessor->arguments : accessor->owner->arguments)[index]) : 0;
}

/* An object may stand for a class, a byref to an object for a byref to one, and a pointer for a pointer. */
static bool can_stand_for(const Type *declared, const Type *named)
{
    if (declared->element == ELEMENT_BYREF)
        return named->element == ELEMENT_BYREF && can_stand_for(declared->target, named->target);
    return declared->element == ELEMENT_PTR ? named->element == ELEMENT_PTR
                                            : declared == core_types.object && type_is_reference(named);
}

static bool apply_type_name(Accessor *accessor, uint32_t parameter_row, Error *err)
{
    const Metadata *md = &accessor->method->module->md;
    uint32_t position = md_cell(md, MD_PARAM_SEQUENCE, parameter_row);
    Bytes arguments;
    if (position > accessor->signature->parameter_count ||
        !md_find_attribute(md, token_make(MD_PARAM, parameter_row), attribute_name_space, "UnsafeAccessorTypeAttribute",
                           &arguments))
        return true;
    BlobReader reader = blob_reader(arguments);
    Type *named = resolve_name(accessor, blob_string(&reader), err);
    if (!named)
        return false;
    Type **slot = position ? &accessor->signature->parameters[position - 1] : &accessor->signature->return_type;
    if (!can_stand_for(*slot, named) || (!position && named->element == ELEMENT_BYREF))
        return error_set(err, ERR_NOT_SUPPORTED, "Invalid usage of UnsafeAccessorTypeAttribute.");
    *slot = named;
    return true;
}

static bool read_signature(Accessor *accessor, Error *err)
{
    const Method *method = accessor->method;
    const Signature *declared = method->signature;
    accessor->signature = il_blank_signature(&accessor->il, declared->return_type, declared->parameter_count);
    for (uint32_t i = 0; i < declared->parameter_count; i++)
        accessor->signature->parameters[i] = declared->parameters[i];
    MdRows rows = md_members(&method->module->md, MD_METHOD_DEF_PARAMS, token_row(method->token));
    for (uint32_t i = 0; i < rows.count; i++) {
        if (!apply_type_name(accessor, md_rows_at(rows, i), err))
            return false;
    }
    return true;
}

/* Finding the target */

static bool has_instance(const Accessor *accessor)
{
    return accessor->kind == ACCESSOR_METHOD || accessor->kind == ACCESSOR_FIELD;
}

/* It is the result of a constructor's accessor, and the first parameter of any other. */
static bool find_owner(Accessor *accessor, Error *err)
{
    const Signature *signature = accessor->signature;
    bool constructs = accessor->kind == ACCESSOR_CONSTRUCTOR;
    if (!method_is_static(accessor->method) || (!constructs && !signature->parameter_count))
        return invalid_usage(err);
    Type *type = constructs ? signature->return_type : signature->parameters[0];
    bool is_byref = type->element == ELEMENT_BYREF;
    accessor->owner = is_byref && !constructs ? type->target : type;
    if (type_is_descriptor(accessor->owner) || (has_instance(accessor) && is_byref != accessor->owner->is_value_type))
        return invalid_usage(err);
    return type_load(accessor->owner, LOAD_FULL, err);
}

static bool has_wanted_signature(const Accessor *accessor, const Signature *candidate)
{
    const Signature *wanted = accessor->signature;
    uint32_t skipped = accessor->kind != ACCESSOR_CONSTRUCTOR;
    if (candidate->parameter_count + skipped != wanted->parameter_count ||
        (skipped && candidate->return_type != wanted->return_type))
        return false;
    for (uint32_t i = 0; i < candidate->parameter_count; i++) {
        if (candidate->parameters[i] != wanted->parameters[i + skipped])
            return false;
    }
    return true;
}

static Method *find_method(Accessor *accessor, Error *err)
{
    const Method *method = accessor->method;
    Method *overload = type_find_method(accessor->owner, accessor->name, -1);
    for (; overload; overload = method_next_overload(overload)) {
        if (method_is_static(overload) != (accessor->kind == ACCESSOR_STATIC_METHOD) ||
            overload->argument_count != method->argument_count)
            continue;
        Method *exact = overload;
        if (method->argument_count)
            exact = method_instantiate(overload, method->arguments, method->argument_count, err);
        if (!exact || !method_signature(exact, err))
            return NULL;
        if (has_wanted_signature(accessor, exact->signature))
            return exact;
    }
    error_set(err, ERR_MISSING_METHOD, "Method not found: '%s.%s'.", names_type(&accessor->il.arena, accessor->owner),
              accessor->name);
    return NULL;
}

/* The body */

static void load_arguments(Accessor *accessor, uint32_t first)
{
    const Signature *declared = accessor->method->signature;
    for (uint32_t i = first; i < declared->parameter_count; i++) {
        Type *type = accessor->signature->parameters[i];
        il_load_argument(&accessor->il, i);
        if (type != declared->parameters[i] && type_is_reference(type))
            il_type(&accessor->il, IL_CASTCLASS, type);
    }
}

static bool emit_call(Accessor *accessor, Error *err)
{
    Method *target = find_method(accessor, err);
    if (!target)
        return false;
    IlOpcode call = accessor->kind == ACCESSOR_CONSTRUCTOR ? IL_NEWOBJ : IL_CALL;
    if (accessor->kind == ACCESSOR_METHOD && !accessor->owner->is_value_type && !method_is_constructor(target))
        call = IL_CALLVIRT;
    load_arguments(accessor, accessor->kind == ACCESSOR_STATIC_METHOD);
    il_method(&accessor->il, call, target);
    return true;
}

static bool emit_field_address(Accessor *accessor, Error *err)
{
    const Signature *signature = accessor->signature;
    if (signature->parameter_count != 1 || signature->return_type->element != ELEMENT_BYREF)
        return invalid_usage(err);
    Field *field = type_find_field(accessor->owner, accessor->name);
    if (field && !field_type(field, err))
        return false;
    if (!field || field->type != signature->return_type->target || field_is_static(field) == has_instance(accessor) ||
        field->kind == FIELD_KIND_LITERAL)
        return error_set(err, ERR_MISSING_FIELD, "Field not found: '%s.%s'.",
                         names_type(&accessor->il.arena, accessor->owner), accessor->name);
    load_arguments(accessor, !has_instance(accessor));
    il_field(&accessor->il, has_instance(accessor) ? IL_LDFLDA : IL_LDSFLDA, field);
    return true;
}

static bool emit_body(Accessor *accessor, Error *err)
{
    read_attribute(accessor);
    if (accessor->kind > ACCESSOR_STATIC_FIELD)
        return invalid_usage(err);
    if (!read_signature(accessor, err) || !find_owner(accessor, err))
        return false;
    return accessor->kind >= ACCESSOR_FIELD ? emit_field_address(accessor, err) : emit_call(accessor, err);
}

Method *unsafe_accessor_body(Method *method, Error *err)
{
    Accessor accessor = {.il = il_open(), .method = method};
    if (!emit_body(&accessor, err)) {
        il_abandon(&accessor.il);
        return NULL;
    }
    il_op(&accessor.il, IL_RET);
    return il_finish_like(&accessor.il, method);
}

#include "corelib/unsafe_accessors.def"
