/* types/definitions.c: naming the type of a TypeDef row, which reads as little as tells how its values are held. */
#include "types/dynamic_module.h"
#include "types/internal.h"

TypeList generic_parameters_new(Module *module, Token owner)
{
    const Metadata *md = &module->md;
    MdRows rows = md_find_all(md, MD_GENERIC_PARAM_OWNER, owner);
    if (!rows.count)
        return (TypeList){0};
    TypeList parameters = {MIN(rows.count, GENERIC_COUNT_LIMIT), LOADER_ARRAY(module->loader, Type *, rows.count)};
    for (uint32_t i = 0; i < parameters.count; i++) {
        uint32_t row = md_rows_at(rows, i);
        Type *parameter = type_allocate(module);
        parameter->name = md_string(md, MD_GENERIC_PARAM_NAME, row);
        parameter->token = token_make(MD_GENERIC_PARAM, row);
        parameter->attributes = md_cell(md, MD_GENERIC_PARAM_FLAGS, row);
        parameter->parameter_index = i;
        parameter->is_open = true;
        type_finish_descriptor(parameter, token_table(owner) == MD_TYPE_DEF ? ELEMENT_VAR : ELEMENT_MVAR,
                               STORAGE_NATIVE);
        parameters.items[i] = parameter;
    }
    return parameters;
}

static bool add_generic_parameters(Type *type, Error *err)
{
    TypeList parameters = generic_parameters_new(type->module, type->token);
    if (!parameters.count)
        return true;
    if (parameters.count == GENERIC_COUNT_LIMIT &&
        md_find_all(type_metadata(type), MD_GENERIC_PARAM_OWNER, type->token).count > GENERIC_COUNT_LIMIT)
        return type_load_error(type, err, "because it has more than %d generic parameters", GENERIC_COUNT_LIMIT);
    type->arguments = parameters.items;
    type->argument_count = parameters.count;
    type->is_open = true;
    type->table.flags |= TABLE_GENERIC_DEFINITION | TABLE_HAS_GENERIC_PARAMETERS;
    for (uint32_t i = 0; i < parameters.count; i++) {
        parameters.items[i]->declaring_type = type;
        if (parameters.items[i]->attributes & GENERIC_ATTR_VARIANCE_MASK)
            type->shape->has_variance = true;
    }
    return true;
}

/* Compares names first, so that naming a class does not bind the assembly of its base. */
static Answer extends_core_type(const Type *type, Token extends, const Type *base, Error *err)
{
    const char *name_space;
    const char *name;
    if (!base || !md_type_name(type_metadata(type), extends, &name_space, &name) || strcmp(name, base->name) != 0 ||
        strcmp(name_space, base->name_space) != 0)
        return ANSWER_NO;
    TypeLocation location;
    if (!module_locate_type(type->module, extends, &location, err))
        return ANSWER_FAILED;
    return answer_of(location.module == base->module && location.row == token_row(base->token));
}

static Type *enum_underlying_type(const Type *type)
{
    const Metadata *md = type_metadata(type);
    for (uint32_t i = 0; i < type->shape->fields.count; i++) {
        uint32_t row = md_rows_at(type->shape->fields, i);
        if (md_cell(md, MD_FIELD_FLAGS, row) & FIELD_ATTR_STATIC)
            continue;
        BlobReader reader = blob_reader(md_blob(md, MD_FIELD_SIGNATURE, row));
        blob_u8(&reader);
        blob_skip_modifiers(&reader);
        Type *underlying = type_primitive(blob_u8(&reader));
        return underlying && type_is_primitive(underlying) ? underlying : NULL;
    }
    return NULL;
}

static bool make_enum(Type *type, Error *err)
{
    type->target = enum_underlying_type(type);
    if (!type->target)
        return type_load_error(type, err, "because the enum has no field of a primitive type");
    type->storage = type->target->storage;
    type->size = type->target->size;
    type->alignment = type->target->alignment;
    type->table.flags |= TABLE_CATEGORY_ENUM;
    return true;
}

static bool classify(Type *type, Error *err)
{
    type->element = ELEMENT_CLASS;
    type->storage = STORAGE_REFERENCE;
    if (type_is_interface(type)) {
        type->table.flags |= TABLE_CATEGORY_INTERFACE;
        return true;
    }
    /* System.Enum is a class although it extends ValueType. It is named while its own slot is still null. */
    if (!core_types.enumeration)
        return true;
    Token extends = md_token(type_metadata(type), MD_TYPE_DEF_EXTENDS, token_row(type->token));
    Answer is_enum = extends_core_type(type, extends, core_types.enumeration, err);
    Answer is_value = is_enum == ANSWER_NO ? extends_core_type(type, extends, core_types.value_type, err) : is_enum;
    if (is_value != ANSWER_YES)
        return is_value == ANSWER_NO;
    type->is_value_type = true;
    type->element = ELEMENT_VALUETYPE;
    if (is_enum == ANSWER_YES)
        return make_enum(type, err);
    type->storage = STORAGE_STRUCT;
    type->size = 0;
    type->table.flags |= TABLE_CATEGORY_STRUCT;
    if (type->module == core_types.module)
        core_types_classify(type);
    return true;
}

static Type *name_definition(Module *module, Token token, Error *err)
{
    const Metadata *md = &module->md;
    uint32_t row = token_row(token);
    if (module->dynamic && !dynamic_require_type(module, token, err))
        return NULL;
    Type *type = type_allocate(module);
    type->token = token;
    type->name = md_string(md, MD_TYPE_DEF_NAME, row);
    type->name_space = md_string(md, MD_TYPE_DEF_NAMESPACE, row);
    type->attributes = md_cell(md, MD_TYPE_DEF_FLAGS, row);
    type->shape = LOADER_NEW(module->loader, TypeShape);
    if (!module->dynamic || dynamic_type_is_complete(module, token)) {
        type->shape->methods = md_members(md, MD_TYPE_DEF_METHODS, row);
        type->shape->fields = md_members(md, MD_TYPE_DEF_FIELDS, row);
    }
    if (!add_generic_parameters(type, err) || !classify(type, err))
        return NULL;
    return module->dynamic ? dynamic_publish_type(module, token, type) : PUBLISH(&module->type_defs[row], type);
}

Type *type_from_definition(Module *module, uint32_t type_def, Error *err)
{
    if (UNLIKELY(token_table(type_def) != MD_TYPE_DEF || !md_has_token(&module->md, type_def))) {
        module_bad_image(module, err, "token 0x%08x is not a type definition", type_def);
        return NULL;
    }
    Type *type = module->type_defs[token_row(type_def)];
    return LIKELY(type) ? type : name_definition(module, type_def, err);
}
