/* Chooses a value's converter, by rules.def. */
#include "interop/convert/converter.h"
#include "interop/native_layout.h"
#include "types/cast.h"

#include "interop/convert/known.def"

#define MISMATCH(reason) "Invalid managed/unmanaged type combination (" reason ")."
#define NO_FORM "Invalid managed/unmanaged type combination."
#define NO_ELEMENT_FORM "Signature is not Interop compatible."

/* Sets of NativeType. The last bit stands for no MarshalAs under CharSet.Unicode. */
#define AS(native) (UINT64_C(1) << NATIVE_##native)
#define AS_WIDE_DEFAULT (UINT64_C(1) << 63)
#define AS_ANYTHING UINT64_MAX

enum { IN_CALL = ROLE_PARAMETER | ROLE_RESULT, ANYWHERE = IN_CALL | ROLE_FIELD | ROLE_ELEMENT };
enum { ELEMENT_NONE = 0, ELEMENT_SAME = UINT8_MAX };

typedef enum Family {
#define FAMILY(name, refusal) FAMILY_##name,
#define RULE(...)
#define REFUSAL(...)
#include "interop/convert/rules.def"
} Family;

static const char *const usual_refusals[] = {
#define FAMILY(name, refusal) [FAMILY_##name] = (refusal),
#define RULE(...)
#define REFUSAL(...)
#include "interop/convert/rules.def"
};

static const struct {
    Family family;
    Role role;
    const char *text;
} special_refusals[] = {
#define FAMILY(...)
#define RULE(...)
#define REFUSAL(family, role, text) {FAMILY_##family, role, text},
#include "interop/convert/rules.def"
};

typedef struct Rule {
    Family family;
    unsigned roles;
    uint64_t native_types;
    const Converter *converter;
    uint8_t native_element;
} Rule;

static const Rule rules[] = {
#define FAMILY(...)
#define RULE(family, roles, types, converter, native) \
    {FAMILY_##family, roles, types, &convert_##converter, ELEMENT_##native},
#define REFUSAL(...)
#include "interop/convert/rules.def"
};

static const struct {
    uint8_t element;
    Family family;
} element_families[] = {
    {ELEMENT_BOOLEAN, FAMILY_BOOL},  {ELEMENT_CHAR, FAMILY_CHAR},
    {ELEMENT_I1, FAMILY_BYTE},       {ELEMENT_U1, FAMILY_BYTE},
    {ELEMENT_I2, FAMILY_SHORT},      {ELEMENT_U2, FAMILY_SHORT},
    {ELEMENT_I4, FAMILY_INT},        {ELEMENT_U4, FAMILY_INT},
    {ELEMENT_I8, FAMILY_LONG},       {ELEMENT_U8, FAMILY_LONG},
    {ELEMENT_R4, FAMILY_SINGLE},     {ELEMENT_R8, FAMILY_DOUBLE},
    {ELEMENT_I, FAMILY_NATIVE_INT},  {ELEMENT_U, FAMILY_NATIVE_INT},
    {ELEMENT_PTR, FAMILY_POINTER},   {ELEMENT_FNPTR, FAMILY_FUNCTION_POINTER},
    {ELEMENT_SZARRAY, FAMILY_ARRAY}, {ELEMENT_ARRAY, FAMILY_ARRAY},
    {ELEMENT_BYREF, FAMILY_OTHER},   {ELEMENT_TYPEDBYREF, FAMILY_OTHER},
    {ELEMENT_VOID, FAMILY_OTHER},    {ELEMENT_VAR, FAMILY_OTHER},
    {ELEMENT_MVAR, FAMILY_OTHER},
};

/* These take in their subclasses. */
static const struct {
    KnownType *type;
    Family family;
} known_families[] = {
    {&TYPE_STRING_BUILDER, FAMILY_BUILDER},
    {&TYPE_DECIMAL, FAMILY_DECIMAL},
    {&TYPE_GUID, FAMILY_GUID},
    {&TYPE_DATE_TIME, FAMILY_DATE},
    {&TYPE_ARRAY_WITH_OFFSET, FAMILY_ARRAY_WITH_OFFSET},
    {&TYPE_SAFE_HANDLE, FAMILY_SAFE_HANDLE},
    {&TYPE_CRITICAL_HANDLE, FAMILY_CRITICAL_HANDLE},
    {&TYPE_HANDLE_REF, FAMILY_HANDLE_REF},
    {&TYPE_TYPE_HANDLE, FAMILY_TYPE_HANDLE},
    {&TYPE_METHOD_HANDLE, FAMILY_METHOD_HANDLE},
    {&TYPE_FIELD_HANDLE, FAMILY_FIELD_HANDLE},
};

static Family family_of(Type *type, NativeType native_type)
{
    for (size_t i = 0; i < COUNT_OF(element_families); i++) {
        if (element_families[i].element == type_underlying(type)->element)
            return element_families[i].family;
    }
    if (type == core_types.string)
        return FAMILY_STRING;
    if (type == core_types.object) {
        bool is_variant = native_type == NATIVE_DEFAULT || native_type == NATIVE_STRUCT;
        return is_variant || native_type == NATIVE_AS_ANY ? FAMILY_OBJECT : FAMILY_COM;
    }
    if (cast_derives_from(type, core_types.delegate))
        return FAMILY_DELEGATE;
    bool may_be_known = !type->is_value_type || type->module == core_types.module;
    for (size_t i = 0; may_be_known && i < COUNT_OF(known_families); i++) {
        if (cast_derives_from(type, known_type(known_families[i].type)))
            return known_families[i].family;
    }
    if (type->is_value_type)
        return FAMILY_STRUCT;
    return native_layout_is_declared(type) ? FAMILY_CLASS : FAMILY_COM;
}

static const Rule *find_rule(Family family, const ValueDirectives *directives, NativeType native_type)
{
    uint64_t wanted = native_type <= NATIVE_UTF8 ? UINT64_C(1) << native_type : 0;
    if (native_type == NATIVE_DEFAULT && directives->is_unicode)
        wanted |= AS_WIDE_DEFAULT;
    for (const Rule *rule = rules; rule < rules + COUNT_OF(rules); rule++) {
        if (rule->family == family && rule->roles & directives->role && rule->native_types & wanted)
            return rule;
    }
    return NULL;
}

bool conversion_refuse(Error *err, const char *reason)
{
    return error_set(err, ERR_MARSHAL_DIRECTIVE, "%s", reason);
}

static bool refuse_family(Family family, Role role, Error *err)
{
    for (size_t i = 0; i < COUNT_OF(special_refusals); i++) {
        if (special_refusals[i].family == family && special_refusals[i].role == role)
            return conversion_refuse(err, special_refusals[i].text);
    }
    return conversion_refuse(err, usual_refusals[family]);
}

static bool use(Conversion *conversion, const Converter *converter, Type *native, Error *err)
{
    conversion->converter = converter;
    conversion->native = native;
    conversion->size = native ? native->size : 0;
    conversion->alignment = native ? native->alignment : 1;
    return !converter->complete || converter->complete(conversion, err);
}

bool conversion_choose(Type *type, ValueDirectives directives, Conversion *conversion, Error *err)
{
    *conversion = (Conversion){.directives = directives, .managed = type};
    if (!type_load(type, LOAD_BASES, err) || !type_load(type, LOAD_LAYOUT, err))
        return false;
    if (directives.native_type == NATIVE_CUSTOM)
        return use(conversion, &convert_custom, type_primitive(ELEMENT_I), err);
    if (type_is_reference(type) && type->argument_count)
        return conversion_refuse(err, native_layout_generic_refusal);
    Family family = family_of(type, directives.native_type);
    const Rule *rule = find_rule(family, &directives, directives.native_type);
    if (!rule && directives.role == ROLE_ELEMENT && type->is_value_type) /* an ArraySubType that is no use is ignored */
        rule = find_rule(family, &directives, NATIVE_DEFAULT);
    if (!rule)
        return refuse_family(family, directives.role, err);
    Type *native = rule->native_element == ELEMENT_SAME ? type : type_primitive(rule->native_element);
    return use(conversion, rule->converter, native, err);
}

Conversion conversion_of_bits(Type *type)
{
    return (Conversion){
        .converter = &convert_bits, .managed = type, .native = type, .size = type->size, .alignment = type->alignment};
}

bool conversion_keeps_bits(const Conversion *conversion)
{
    return conversion->converter == &convert_bits;
}

bool conversion_updates_object(const Conversion *conversion)
{
    return conversion->converter->allocate_native || conversion->converter == &convert_custom;
}

bool conversion_needs_release(const Conversion *conversion)
{
    return conversion->converter->release_native || conversion->converter->release_method;
}

bool conversion_is_plain_argument(const Conversion *conversion)
{
    const ValueDirectives *directives = &conversion->directives;
    return directives->role == ROLE_PARAMETER && !directives->is_byref && !directives->is_callback;
}
