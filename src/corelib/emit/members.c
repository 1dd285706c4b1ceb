/* corelib/emit/members.c: defining the members of a dynamic module's types. */
#include "corelib/emit/names.h"
#include "corelib/entry_points.h"
#include "metadata/blob.h"
#include "types/dynamic_module.h"
#include "types/type.h"

/* The flags that follow from a member's name or from other rows, and that a program cannot choose. */
enum {
    RESERVED_FIELD_FLAGS = 0x9500,
    RESERVED_METHOD_FLAGS = 0xD000,
    RESERVED_PARAMETER_FLAGS = 0xF000,
    RESERVED_PROPERTY_FLAGS = 0xF400,
    RESERVED_EVENT_FLAGS = 0x0400,
};

/* System.Reflection.Emit.ExceptionHandler. */
typedef struct EmittedClause {
    Token class_token;
    uint32_t try_start;
    uint32_t try_end;
    uint32_t filter_start;
    uint32_t handler_start;
    uint32_t handler_end;
    uint32_t kind;
} EmittedClause;

static Token type_or_module_type(Token type)
{
    return token_is_nil(type) ? token_make(MD_TYPE_DEF, MODULE_TYPE_ROW) : type;
}

static Token define_field(QCallModule target, Token type, const uint16_t *wide_name, const uint8_t *signature,
                          uint32_t size, uint32_t attributes, Error *err)
{
    Arena scratch = arena_open();
    const char *name = emit_name(&scratch, wide_name);
    attributes &= ~RESERVED_FIELD_FLAGS;
    if (strcmp(name, "value__") == 0)
        attributes |= FIELD_ATTR_SPECIAL_NAME | FIELD_ATTR_RT_SPECIAL_NAME;
    Token field = dynamic_append_member(target.module, MD_TYPE_DEF_FIELDS, type_or_module_type(type),
                                        MD_ROW(MD_NUMBER(MD_FIELD_FLAGS, attributes), MD_TEXT(MD_FIELD_NAME, name),
                                               MD_BYTES(MD_FIELD_SIGNATURE, (Bytes){signature, size})),
                                        err);
    arena_close(&scratch);
    return field;
}

static void set_field_offset(QCallModule target, Token field, uint32_t offset, Error *err)
{
    dynamic_describe(target.module,
                     MD_ROW(MD_NUMBER(MD_FIELD_LAYOUT_FIELD, field), MD_NUMBER(MD_FIELD_LAYOUT_OFFSET, offset)), err);
}

static void set_field_data(QCallModule target, Token field, const uint8_t *data, uint32_t size, Error *err)
{
    dynamic_set_field_data(target.module, field, (Bytes){data, size}, err);
}

static Token define_method(QCallModule target, Token type, const uint16_t *wide_name, const uint8_t *signature,
                           uint32_t size, uint32_t attributes, Error *err)
{
    Arena scratch = arena_open();
    const char *name = emit_name(&scratch, wide_name);
    attributes &= ~RESERVED_METHOD_FLAGS;
    if (strcmp(name, ".ctor") == 0 || strcmp(name, ".cctor") == 0)
        attributes |= METHOD_ATTR_SPECIAL_NAME | METHOD_ATTR_RT_SPECIAL_NAME;
    Token method =
        dynamic_append_member(target.module, MD_TYPE_DEF_METHODS, type_or_module_type(type),
                              MD_ROW(MD_NUMBER(MD_METHOD_DEF_FLAGS, attributes), MD_TEXT(MD_METHOD_DEF_NAME, name),
                                     MD_BYTES(MD_METHOD_DEF_SIGNATURE, (Bytes){signature, size})),
                              err);
    arena_close(&scratch);
    return method;
}

static void set_implementation_flags(QCallModule target, Token method, uint32_t flags)
{
    dynamic_set(target.module, method, MD_NUMBER(MD_METHOD_DEF_IMPL_FLAGS, flags));
}

static Token define_parameter(QCallModule target, Token method, uint32_t sequence, uint32_t attributes,
                              const uint16_t *name, Error *err)
{
    Arena scratch = arena_open();
    Token parameter = dynamic_append_member(target.module, MD_METHOD_DEF_PARAMS, method,
                                            MD_ROW(MD_NUMBER(MD_PARAM_FLAGS, attributes & ~RESERVED_PARAMETER_FLAGS),
                                                   MD_NUMBER(MD_PARAM_SEQUENCE, sequence),
                                                   MD_TEXT(MD_PARAM_NAME, emit_name(&scratch, name))),
                                            err);
    arena_close(&scratch);
    return parameter;
}

static IlClause convert_clause(const EmittedClause *emitted)
{
    IlClause clause = {.kind = emitted->kind,
                       .try_offset = emitted->try_start,
                       .try_length = emitted->try_end - emitted->try_start,
                       .handler_offset = emitted->handler_start,
                       .handler_length = emitted->handler_end - emitted->handler_start};
    if (emitted->kind == IL_CLAUSE_FILTER)
        clause.filter_offset = emitted->filter_start;
    else if (emitted->kind == IL_CLAUSE_CATCH)
        clause.class_token = emitted->class_token;
    return clause;
}

/* Tokens never change here, so the list of where they stand in the code is of no use. */
static void set_body(QCallModule target, Token method, WideBool init_locals, const uint8_t *code, uint32_t code_size,
                     const uint8_t *locals, uint32_t locals_size, uint32_t max_stack, const EmittedClause *emitted,
                     uint32_t clause_count, MAYBE_UNUSED const int32_t *token_offsets, MAYBE_UNUSED int32_t token_count,
                     Error *err)
{
    if (code_size == 0)
        return;
    Arena scratch = arena_open();
    IlClause *clauses = ARENA_ARRAY(&scratch, IlClause, clause_count);
    for (uint32_t i = 0; i < clause_count; i++)
        clauses[i] = convert_clause(&emitted[i]);
    IlBody body = {.code = {code, code_size},
                   .max_stack = (uint16_t)MIN(max_stack, UINT16_MAX),
                   .init_locals = init_locals,
                   .clause_count = clause_count,
                   .clauses = clause_count ? clauses : NULL};
    if (locals_size >= 2 && locals[1] != 0) /* the count of locals */
        body.locals_token = dynamic_intern(
            target.module, MD_ROW(MD_BYTES(MD_STAND_ALONE_SIG_SIGNATURE, (Bytes){locals, locals_size})), err);
    dynamic_set_body(target.module, method, &body);
    arena_close(&scratch);
}

static void set_native_import(QCallModule target, const uint16_t *library, const uint16_t *name, Token method,
                              uint32_t flags, Error *err)
{
    Arena scratch = arena_open();
    dynamic_set_import(target.module, method, emit_name(&scratch, library), emit_name(&scratch, name), flags, err);
    arena_close(&scratch);
}

static Token define_property(QCallModule target, Token type, const uint16_t *name, uint32_t attributes,
                             const uint8_t *signature, uint32_t size, Error *err)
{
    Arena scratch = arena_open();
    Token map = dynamic_intern(target.module, MD_ROW(MD_NUMBER(MD_PROPERTY_MAP_PARENT, type)), err);
    Token property = dynamic_append_member(target.module, MD_PROPERTY_MAP_PROPERTIES, map,
                                           MD_ROW(MD_NUMBER(MD_PROPERTY_FLAGS, attributes & ~RESERVED_PROPERTY_FLAGS),
                                                  MD_TEXT(MD_PROPERTY_NAME, emit_name(&scratch, name)),
                                                  MD_BYTES(MD_PROPERTY_SIGNATURE, (Bytes){signature, size})),
                                           err);
    arena_close(&scratch);
    return property;
}

static Token define_event(QCallModule target, Token type, const uint16_t *name, uint32_t attributes, Token handler,
                          Error *err)
{
    Arena scratch = arena_open();
    Token map = dynamic_intern(target.module, MD_ROW(MD_NUMBER(MD_EVENT_MAP_PARENT, type)), err);
    Token event = dynamic_append_member(target.module, MD_EVENT_MAP_EVENTS, map,
                                        MD_ROW(MD_NUMBER(MD_EVENT_FLAGS, attributes & ~RESERVED_EVENT_FLAGS),
                                               MD_TEXT(MD_EVENT_NAME, emit_name(&scratch, name)),
                                               MD_NUMBER(MD_EVENT_TYPE, handler)),
                                        err);
    arena_close(&scratch);
    return event;
}

static void define_accessor(QCallModule target, Token association, uint32_t semantics, Token method, Error *err)
{
    dynamic_append(target.module,
                   MD_ROW(MD_NUMBER(MD_METHOD_SEMANTICS_FLAGS, semantics),
                          MD_NUMBER(MD_METHOD_SEMANTICS_METHOD, method),
                          MD_NUMBER(MD_METHOD_SEMANTICS_ASSOCIATION, association)),
                   err);
}

static Bytes constant_bytes(uint32_t element, const void *value)
{
    static const uint8_t null_reference[4];
    if (element == ELEMENT_CLASS)
        return (Bytes){null_reference, sizeof null_reference};
    return (Bytes){value, element == ELEMENT_STRING ? utf16_length(value) * 2 : type_primitive(element)->size};
}

static void set_constant(QCallModule target, Token owner, uint32_t element, const void *value, Error *err)
{
    dynamic_describe(target.module,
                     MD_ROW(MD_NUMBER(MD_CONSTANT_PARENT, owner), MD_NUMBER(MD_CONSTANT_TYPE, element),
                            MD_BYTES(MD_CONSTANT_VALUE, constant_bytes(element, value))),
                     err);
    if (token_table(owner) == MD_FIELD)
        dynamic_set_flags(target.module, owner, MD_FIELD_FLAGS, FIELD_ATTR_HAS_DEFAULT, ~0u);
    else if (token_table(owner) == MD_PARAM)
        dynamic_set_flags(target.module, owner, MD_PARAM_FLAGS, PARAM_ATTR_HAS_DEFAULT, ~0u);
    else
        dynamic_set_flags(target.module, owner, MD_PROPERTY_FLAGS, PROPERTY_ATTR_HAS_DEFAULT, ~0u);
}

#include "corelib/emit/members.def"
