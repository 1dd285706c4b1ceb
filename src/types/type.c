/* types/type.c: the questions that any named type answers, and the errors that name a type. */
#include "types/internal.h"
#include "types/names.h"
#include "types/resolve.h"

#include <stdarg.h>
#include <stdio.h>

static const StaticBlock no_statics = {.alignment = 1};

Type *type_allocate(Module *module)
{
    return type_allocate_in(module->loader, module);
}

Type *type_allocate_in(Loader *loader, Module *module)
{
    Type *type = LOADER_NEW(loader, Type);
    type->table.state = loader_allocate_process(loader, sizeof(TypeState));
    type->loader = loader;
    type->module = module;
    type->name = "";
    type->name_space = "";
    type->definition = type;
    type->size = POINTER_SIZE;
    type->alignment = POINTER_SIZE;
    type->statics = &no_statics;
    type->thread_statics = &no_statics;
    return type;
}

void type_finish_descriptor(Type *type, ElementType element, Storage storage)
{
    type->element = element;
    type->storage = storage;
    type->loaded = LOAD_BASES | LOAD_INTERFACES | LOAD_LAYOUT | LOAD_STATICS | LOAD_FULL;
}

uint32_t rows_index_of(MdRows rows, uint32_t row)
{
    if (!rows.list)
        return row - rows.first < rows.count ? row - rows.first : NO_INDEX;
    for (uint32_t i = 0; i < rows.count; i++) {
        if (rows.list[i] == row)
            return i;
    }
    return NO_INDEX;
}

bool type_is_generic_parameter(const Type *type)
{
    return type->element == ELEMENT_VAR || type->element == ELEMENT_MVAR;
}

bool type_is_descriptor(const Type *type)
{
    return !type->shape && !type->rank;
}

static bool has_attribute(const Type *type, uint32_t attribute)
{
    return !type_is_descriptor(type) && (type->attributes & attribute);
}

bool type_is_interface(const Type *type)
{
    return has_attribute(type, TYPE_ATTR_INTERFACE);
}

bool type_is_abstract(const Type *type)
{
    return has_attribute(type, TYPE_ATTR_ABSTRACT | TYPE_ATTR_INTERFACE);
}

bool type_is_sealed(const Type *type)
{
    return type->is_value_type || has_attribute(type, TYPE_ATTR_SEALED);
}

bool type_is_before_field_init(const Type *type)
{
    return has_attribute(type, TYPE_ATTR_BEFORE_FIELD_INIT);
}

bool type_is_primitive(const Type *type)
{
    return (type->element >= ELEMENT_BOOLEAN && type->element <= ELEMENT_R8) || type->element == ELEMENT_I ||
           type->element == ELEMENT_U;
}

bool type_is_vector(const Type *type)
{
    return type->element == ELEMENT_SZARRAY;
}

bool type_has_variance(const Type *type)
{
    return type->shape && type->shape->has_variance;
}

Assembly *type_assembly(const Type *type)
{
    return type->module->assembly;
}

uint32_t type_enclosing_token(const Type *type)
{
    if (!type->shape || !type_flags_are_nested(type->attributes))
        return 0;
    uint32_t row = md_enclosing_type(type_metadata(type), token_row(type->token));
    return row ? token_make(MD_TYPE_DEF, row) : 0;
}

Type *type_ancestor(Type *type, const Type *definition)
{
    while (type && type->definition != definition)
        type = type_parent(type);
    return type;
}

/* Reads flags before names, since most types are asked this and nothing else about their methods. */
static uint32_t find_class_constructor(const Type *type)
{
    const Metadata *md = type_metadata(type);
    const uint32_t wanted = METHOD_ATTR_STATIC | METHOD_ATTR_RT_SPECIAL_NAME;
    for (uint32_t i = 0; i < type->shape->methods.count; i++) {
        uint32_t row = md_rows_at(type->shape->methods, i);
        if ((md_cell(md, MD_METHOD_DEF_FLAGS, row) & wanted) == wanted &&
            strcmp(md_string(md, MD_METHOD_DEF_NAME, row), ".cctor") == 0)
            return i + 1;
    }
    return NO_INDEX;
}

Method *type_class_constructor(Type *type)
{
    if (!type->shape)
        return NULL;
    uint32_t position = type->shape->class_constructor;
    if (!position) {
        position = find_class_constructor(type);
        type->shape->class_constructor = position;
    }
    return position == NO_INDEX ? NULL : type_method_at(type, position - 1);
}

Method *type_default_constructor(Type *type)
{
    Method *method = type->shape ? type_find_method(type, ".ctor", 0) : NULL;
    return method && method_is_constructor(method) ? method : NULL;
}

bool type_constraints(Type *parameter, const GenericContext *context, Arena *arena, TypeList *constraints, Error *err)
{
    GenericContext declared = parameter->element == ELEMENT_VAR ? type_context(parameter->declaring_type)
                                                                : method_context(parameter->declaring_method);
    if (context && context->type_arguments) {
        declared.type_arguments = context->type_arguments;
        declared.type_argument_count = context->type_argument_count;
    }
    if (context && context->method_arguments) {
        declared.method_arguments = context->method_arguments;
        declared.method_argument_count = context->method_argument_count;
    }
    const Metadata *md = type_metadata(parameter);
    MdRows rows = md_find_all(md, MD_GENERIC_CONSTRAINT_OWNER, parameter->token);
    *constraints = (TypeList){rows.count, ARENA_ARRAY(arena, Type *, rows.count)};
    for (uint32_t i = 0; i < rows.count; i++) {
        Token token = md_token(md, MD_GENERIC_CONSTRAINT_TYPE, md_rows_at(rows, i));
        constraints->items[i] = resolve_type_in(parameter->module, token, &declared, err);
        if (!constraints->items[i])
            return false;
    }
    return true;
}

static bool set_type_error(const Type *type, Error *err, const char *format, const char *suffix)
{
    Arena scratch = arena_open();
    Text name = {.arena = &scratch};
    unsigned without_arguments = NAME_FORMAT_NAMESPACE | NAME_FORMAT_FULL_ARGUMENTS;
    names_add_type(&name, type->definition, type->shape ? without_arguments : NAME_FORMAT_NAMESPACE);
    /* A long name must not push the reason out of the message. */
    const int room = sizeof err->message / 2;
    const char *shown =
        name.length > (size_t)room ? arena_format(&scratch, "%.*s...", room, name.data) : text_string(&name);
    error_set(err, ERR_TYPE_LOAD, format, shown, assembly_display_name(&scratch, type_assembly(type)), suffix);
    error_set_subject(err, text_string(&name));
    arena_close(&scratch);
    return false;
}

bool type_error(const Type *type, Error *err, const char *format)
{
    return set_type_error(type, err, format, "");
}

bool type_load_error(const Type *type, Error *err, const char *reason_format, ...)
{
    char reason[sizeof err->message];
    va_list arguments;
    va_start(arguments, reason_format);
    (void)vsnprintf(reason, sizeof reason, reason_format, arguments);
    va_end(arguments);
    return set_type_error(type, err, "Could not load type '%s' from assembly '%s' %s.", reason);
}
