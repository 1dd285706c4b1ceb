#include "types/names.h"

#include "types/internal.h"

static void add_escaped(Text *text, const char *name)
{
    static const char reserved[] = ",[]&*+\\";
    for (;;) {
        size_t plain = strcspn(name, reserved);
        text_add_bytes(text, name, plain);
        if (!name[plain])
            return;
        text_add_char(text, '\\');
        text_add_char(text, name[plain]);
        name += plain + 1;
    }
}

static void add_qualified(Text *text, const Metadata *md, uint32_t row, uint32_t depth)
{
    uint32_t enclosing = depth < MD_NESTING_LIMIT ? md_enclosing_type(md, row) : 0;
    if (enclosing) {
        add_qualified(text, md, enclosing, depth + 1);
        text_add_char(text, '+');
    }
    const char *name_space = md_string(md, MD_TYPE_DEF_NAMESPACE, row);
    if (*name_space) {
        add_escaped(text, name_space);
        text_add_char(text, '.');
    }
    add_escaped(text, md_string(md, MD_TYPE_DEF_NAME, row));
}

static void add_defined(Text *text, const Type *type, unsigned format)
{
    if (format & NAME_FORMAT_NAMESPACE)
        add_qualified(text, type_metadata(type), token_row(type->token), 0);
    else
        add_escaped(text, type->name);
    bool shows_arguments = type_is_generic_definition(type) ? format == NAME_FORMAT_NAMESPACE
                                                            : format & (NAME_FORMAT_NAMESPACE | NAME_FORMAT_ASSEMBLY);
    if (type->argument_count && shows_arguments)
        names_add_arguments(text, type->arguments, type->argument_count, format);
}

static void add_function_pointer(Text *text, const Signature *signature, unsigned format)
{
    if (!(format & NAME_FORMAT_NAMESPACE))
        return;
    names_add_type(text, signature->return_type, format);
    text_add_char(text, '(');
    for (uint32_t i = 0; i < signature->parameter_count; i++) {
        text_add(text, i ? ", " : "");
        names_add_type(text, signature->parameters[i], format);
    }
    text_add_char(text, ')');
}

static void add_suffix(Text *text, const Type *type)
{
    if (!type_is_array(type)) {
        text_add_char(text, type->element == ELEMENT_PTR ? '*' : '&');
        return;
    }
    text_add(text, type->rank == 1 && !type_is_vector(type) ? "[*" : "[");
    for (uint32_t i = 1; i < type->rank; i++)
        text_add_char(text, ',');
    text_add_char(text, ']');
}

void names_add_type(Text *text, const Type *type, unsigned format)
{
    unsigned inner_format = format & ~(unsigned)NAME_FORMAT_ASSEMBLY;
    if (text->length > TYPE_NAME_LIMIT && type->nesting) {
        text_add(text, "...");
        return;
    }
    if (type_is_generic_parameter(type)) {
        add_escaped(text, type->name);
        return;
    }
    if (type->element == ELEMENT_FNPTR) {
        add_function_pointer(text, type->signature, inner_format);
        return;
    }
    if (type->shape) {
        add_defined(text, type, format);
    } else {
        names_add_type(text, type->target, inner_format);
        add_suffix(text, type);
    }
    if (format & NAME_FORMAT_ASSEMBLY) {
        text_add(text, ", ");
        text_add(text, assembly_display_name(text->arena, type_assembly(type)));
    }
}

void names_add_arguments(Text *text, Type *const *arguments, uint32_t count, unsigned format)
{
    text_add_char(text, '[');
    for (uint32_t i = 0; i < count; i++) {
        text_add(text, i ? "," : "");
        if ((format & NAME_FORMAT_FULL_ARGUMENTS) && !type_is_generic_parameter(arguments[i])) {
            text_add_char(text, '[');
            names_add_type(text, arguments[i], format | NAME_FORMAT_NAMESPACE | NAME_FORMAT_ASSEMBLY);
            text_add_char(text, ']');
        } else {
            names_add_type(text, arguments[i], format & ~(unsigned)NAME_FORMAT_ASSEMBLY);
        }
    }
    text_add_char(text, ']');
}

const char *names_type(Arena *arena, const Type *type)
{
    Text text = {.arena = arena};
    names_add_type(&text, type, NAME_FORMAT_NAMESPACE);
    return text_string(&text);
}

static void add_unnested(Text *text, const Type *type)
{
    if (type_is_array(type)) {
        add_unnested(text, type->target);
        add_suffix(text, type);
    } else if (type->shape && !*type->name_space) {
        text_add(text, type->name);
        if (type->argument_count)
            names_add_arguments(text, type->arguments, type->argument_count, NAME_FORMAT_NAMESPACE);
    } else {
        names_add_type(text, type, NAME_FORMAT_NAMESPACE);
    }
}

const char *names_type_unnested(Arena *arena, const Type *type)
{
    Text text = {.arena = arena};
    add_unnested(&text, type);
    return text_string(&text);
}

static void add_method(Text *text, const Method *method, const char *separator)
{
    names_add_type(text, method->owner, NAME_FORMAT_NAMESPACE);
    text_add(text, separator);
    text_add(text, method->name);
    if (method->argument_count)
        names_add_arguments(text, method->arguments, method->argument_count, NAME_FORMAT_NAMESPACE);
}

const char *names_method(Arena *arena, const Method *method)
{
    Text text = {.arena = arena};
    add_method(&text, method, "::");
    return text_string(&text);
}

const char *names_field(Arena *arena, const Field *field)
{
    return arena_format(arena, "%s::%s", names_type(arena, field->owner), field->name);
}

static void add_parameter(Text *text, const Type *type)
{
    bool is_byref = type->element == ELEMENT_BYREF;
    if (is_byref)
        type = type->target;
    const Type *root = type;
    while (!root->shape && root->target)
        root = root->target;
    names_add_type(text, type, type_is_primitive(root) ? NAME_FORMAT_SIMPLE : NAME_FORMAT_NAMESPACE);
    text_add(text, is_byref ? " ByRef" : "");
}

const char *names_method_with_parameters(Arena *arena, Method *method)
{
    Text text = {.arena = arena};
    add_method(&text, method, ".");
    Error ignored;
    const Signature *signature = method_signature(method, &ignored);
    text_add(&text, signature ? "(" : "(...");
    for (uint32_t i = 0; signature && i < signature->parameter_count; i++) {
        text_add(&text, i ? ", " : "");
        add_parameter(&text, signature->parameters[i]);
    }
    text_add_char(&text, ')');
    return text_string(&text);
}
