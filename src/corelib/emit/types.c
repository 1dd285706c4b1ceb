/* corelib/emit/types.c: defining the types of a dynamic module. Lists of tokens end in a nil one. */
#include "corelib/emit/names.h"
#include "corelib/reflection/results.h"
#include "types/dynamic_module.h"

enum { RESERVED_TYPE_FLAGS = 0x40800 };

static void add_interface(QCallModule target, Token type, Token interface, Error *err)
{
    dynamic_intern(target.module,
                   MD_ROW(MD_NUMBER(MD_INTERFACE_IMPL_CLASS, type), MD_NUMBER(MD_INTERFACE_IMPL_INTERFACE, interface)),
                   err);
}

static Token define_type(QCallModule target, const uint16_t *full_name, Token parent, uint32_t attributes,
                         Token enclosing, const Token *interfaces, Error *err)
{
    Arena scratch = arena_open();
    SplitName split = emit_split_name(emit_name(&scratch, full_name));
    Token type = dynamic_append(
        target.module,
        MD_ROW(MD_NUMBER(MD_TYPE_DEF_FLAGS, attributes & ~RESERVED_TYPE_FLAGS), MD_TEXT(MD_TYPE_DEF_NAME, split.name),
               MD_TEXT(MD_TYPE_DEF_NAMESPACE, split.name_space), MD_NUMBER(MD_TYPE_DEF_EXTENDS, parent)),
        err);
    arena_close(&scratch);
    if (!token_is_nil(enclosing))
        dynamic_append(target.module,
                       MD_ROW(MD_NUMBER(MD_NESTED_CLASS_NESTED, type), MD_NUMBER(MD_NESTED_CLASS_ENCLOSING, enclosing)),
                       err);
    for (; interfaces && !token_is_nil(*interfaces); interfaces++)
        add_interface(target, type, *interfaces, err);
    return type;
}

static void set_parent(QCallModule target, Token type, Token parent)
{
    dynamic_set(target.module, type, MD_NUMBER(MD_TYPE_DEF_EXTENDS, parent));
}

static void set_layout(QCallModule target, Token type, uint32_t packing, uint32_t size, Error *err)
{
    dynamic_describe(target.module,
                     MD_ROW(MD_NUMBER(MD_CLASS_LAYOUT_PARENT, type), MD_NUMBER(MD_CLASS_LAYOUT_PACKING, packing),
                            MD_NUMBER(MD_CLASS_LAYOUT_SIZE, size)),
                     err);
}

static Token define_generic_parameter(QCallModule target, const uint16_t *name, Token owner, uint32_t attributes,
                                      uint32_t position, const Token *constraints, Error *err)
{
    Arena scratch = arena_open();
    Token parameter = dynamic_append(
        target.module,
        MD_ROW(MD_NUMBER(MD_GENERIC_PARAM_NUMBER, position), MD_NUMBER(MD_GENERIC_PARAM_FLAGS, attributes),
               MD_NUMBER(MD_GENERIC_PARAM_OWNER, owner), MD_TEXT(MD_GENERIC_PARAM_NAME, emit_name(&scratch, name))),
        err);
    arena_close(&scratch);
    for (; constraints && !token_is_nil(*constraints); constraints++)
        dynamic_append(target.module,
                       MD_ROW(MD_NUMBER(MD_GENERIC_CONSTRAINT_OWNER, parameter),
                              MD_NUMBER(MD_GENERIC_CONSTRAINT_TYPE, *constraints)),
                       err);
    return parameter;
}

static void define_override(QCallModule target, Token type, Token body, Token declaration, Error *err)
{
    dynamic_intern(target.module,
                   MD_ROW(MD_NUMBER(MD_METHOD_IMPL_CLASS, type), MD_NUMBER(MD_METHOD_IMPL_BODY, body),
                          MD_NUMBER(MD_METHOD_IMPL_DECLARATION, declaration)),
                   err);
}

/* A nil token stands for <Module>. */
static void create_type(QCallModule target, Token token, ObjectHandleOnStack result, Error *err)
{
    if (token_is_nil(token))
        token = token_make(MD_TYPE_DEF, MODULE_TYPE_ROW);
    dynamic_complete_type(target.module, token);
    result_set_type(result, type_from_definition(target.module, token, err), err);
}

#include "corelib/emit/types.def"
