#include "embed/lookup.h"

#include "types/names.h"
#include "vm/call.h"

#include <string.h>

Assembly *lookup_assembly(LoadContext *context, const char *name, Error *err)
{
    Arena scratch = arena_open();
    name += strspn(name, " ");
    AssemblyName simple = assembly_name_simple(arena_substring(&scratch, name, strcspn(name, ",")));
    Assembly *assembly = binder_bind(&(BindRequest){.name = &simple, .context = context}, err);
    arena_close(&scratch);
    return assembly;
}

static Type *find_type(Arena *arena, Assembly *home, const char *full_name, Error *err)
{
    const char *comma = strchr(full_name, ',');
    Assembly *assembly = comma ? lookup_assembly(home->context, comma + 1, err) : home;
    if (!assembly)
        return NULL;
    char *nested = arena_substring(arena, full_name, strcspn(full_name, ","));
    char *outermost = strsep(&nested, "+");
    char *dot = strrchr(outermost, '.');
    if (dot)
        *dot = '\0';
    TypeLocation found;
    if (!module_find_type(assembly->module, dot ? outermost : "", dot ? dot + 1 : outermost, &found, err))
        return NULL;
    while (found.row && nested)
        found.row = module_find_nested_type(found.module, found.row, "", strsep(&nested, "+"));
    if (found.row)
        return type_from_definition(found.module, token_make(MD_TYPE_DEF, found.row), err);
    error_set(err, ERR_TYPE_LOAD, "The assembly '%s' has no type '%s'.", assembly->name.name, full_name);
    return NULL;
}

/* "Name(Int32,String)". */
static const char *spell_overload(Arena *arena, Method *method, Error *err)
{
    const Signature *signature = method_signature(method, err);
    if (!signature)
        return NULL;
    Text text = {.arena = arena};
    text_format(&text, "%s(", method->name);
    for (uint32_t index = 0; index < signature->parameter_count; index++) {
        text_add(&text, index ? "," : "");
        names_add_type(&text, signature->parameters[index], NAME_FORMAT_SIMPLE);
    }
    text_add_char(&text, ')');
    return text_string(&text);
}

static const char *without_spaces(Arena *arena, const char *name)
{
    Text text = {.arena = arena};
    for (; *name; name++) {
        if (*name != ' ')
            text_add_char(&text, *name);
    }
    return text_string(&text);
}

static Method *choose_overload(Arena *arena, Method *first, const char *wanted, Error *err)
{
    Text choices = {.arena = arena};
    for (Method *method = first; method; method = method_next_overload(method)) {
        const char *spelling = spell_overload(arena, method, err);
        if (!spelling)
            return NULL;
        if (strcmp(spelling, wanted) == 0)
            return method;
        text_format(&choices, " %s", spelling);
    }
    error_set(err, strchr(wanted, '(') ? ERR_MISSING_METHOD : ERR_AMBIGUOUS_MATCH,
              "'%s' does not pick a method of '%s'. The choices are:%s", wanted, names_type(arena, first->owner),
              text_string(&choices));
    return NULL;
}

static Method *find_method(Arena *arena, Type *type, const char *wanted, Error *err)
{
    if (!type_load(type, LOAD_FULL, err))
        return NULL;
    const char *name = arena_substring(arena, wanted, strcspn(wanted, "("));
    bool is_inherited = name[0] != '.'; /* unlike constructors */
    for (Type *owner = type; owner; owner = is_inherited ? type_parent(owner) : NULL) {
        Method *first = type_find_method(owner, name, -1);
        if (first)
            return strchr(wanted, '(') || method_next_overload(first) ? choose_overload(arena, first, wanted, err)
                                                                      : first;
    }
    error_set(err, ERR_MISSING_METHOD, "The type '%s' has no method '%s'.", names_type(arena, type), name);
    return NULL;
}

Method *lookup_method(Assembly *home, const char *type_name, const char *method_name, Error *err)
{
    Arena scratch = arena_open();
    Type *type = find_type(&scratch, home, type_name, err);
    Method *method = type ? find_method(&scratch, type, without_spaces(&scratch, method_name), err) : NULL;
    arena_close(&scratch);
    if (method && method->is_open) {
        error_set(err, ERR_NOT_SUPPORTED, "'%s' is generic, or belongs to a generic type.", method_name);
        return NULL;
    }
    return method && vm_call_prepare(method, err) ? method : NULL;
}
