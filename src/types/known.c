#include "types/known.h"

#include "types/internal.h"
#include "types/names.h"
#include "types/resolve.h"

Type *known_type(KnownType *known)
{
    Type *type = known->bound;
    if (LIKELY(type))
        return type;
    type = resolve_core_type(known->name);
    if (!type)
        fatal("the core library has no type %s", known->name);
    Error err;
    if (!type_load(type, LOAD_FULL, &err))
        fatal("cannot load %s: %s", known->name, err.message);
    known->bound = type;
    return type;
}

Field *known_field(KnownField *known)
{
    Field *field = known->bound;
    if (LIKELY(field))
        return field;
    field = type_find_field(known_type(known->owner), known->name);
    if (!field)
        fatal("the core library has no field %s::%s", known->owner->name, known->name);
    Error err;
    if (!field_load(field, &err) || !field_type(field, &err))
        fatal("cannot load %s::%s: %s", known->owner->name, known->name, err.message);
    known->bound = field;
    return field;
}

/* `simple_names` is as Type.Name gives them, such as "Char*,Byte&,Object[],Span`1". */
static bool has_parameters(Method *method, const char *simple_names)
{
    Error err;
    const Signature *signature = method_signature(method, &err);
    if (!signature)
        fatal("cannot load the signature of %s: %s", method->name, err.message);
    Arena scratch = arena_open();
    Text text = {.arena = &scratch};
    for (uint32_t i = 0; i < signature->parameter_count; i++) {
        text_add(&text, i ? "," : "");
        names_add_type(&text, signature->parameters[i], NAME_FORMAT_SIMPLE);
    }
    bool matches = strcmp(text_string(&text), simple_names) == 0;
    arena_close(&scratch);
    return matches;
}

static bool is_wanted(const KnownMethod *known, Method *method)
{
    if (known->parameters)
        return has_parameters(method, known->parameters);
    return known->parameter_count < 0 || method_parameter_count(method) == (uint32_t)known->parameter_count;
}

Method *known_method(KnownMethod *known)
{
    Method *found = known->bound;
    if (LIKELY(found))
        return found;
    for (Method *method = type_find_method(known_type(known->owner), known->name, -1); method;
         method = method_next_overload(method)) {
        if (!is_wanted(known, method))
            continue;
        if (found)
            fatal("the core library has several methods that fit %s::%s", known->owner->name, known->name);
        found = method;
    }
    if (!found)
        fatal("the core library has no method that fits %s::%s", known->owner->name, known->name);
    known->bound = found;
    return found;
}
