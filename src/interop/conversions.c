#include "interop/conversions.h"

#include "interop/callbacks.h"
#include "interop/native_layout.h"
#include "interop/pinvoke.h"
#include "types/names.h"

#include "interop/interop_known.def"

static bool refuse(const Type *type, Error *err)
{
    Arena arena = arena_open();
    error_set(err, ERR_MARSHAL_DIRECTIVE, "claret cannot marshal '%s' in this way.", names_type(&arena, type));
    arena_close(&arena);
    return false;
}

bool conversion_blame(uint32_t position, Error *err)
{
    if (err->kind != ERR_MARSHAL_DIRECTIVE)
        return false;
    char reason[sizeof err->message];
    memcpy(reason, err->message, sizeof reason);
    if (position == 0)
        return error_set(err, ERR_MARSHAL_DIRECTIVE, "Cannot marshal 'return value': %s", reason);
    return error_set(err, ERR_MARSHAL_DIRECTIVE, "Cannot marshal 'parameter #%u': %s", position, reason);
}

static bool use(Conversion *conversion, ConversionKind kind, ElementType native)
{
    conversion->kind = kind;
    conversion->native = type_primitive(native);
    return true;
}

static bool is_one_byte(ValueDirectives directives)
{
    return directives.native_type == NATIVE_I1 || directives.native_type == NATIVE_U1;
}

static bool is_wide_char(ValueDirectives directives)
{
    bool is_two_bytes = directives.native_type == NATIVE_I2 || directives.native_type == NATIVE_U2;
    return is_two_bytes || (directives.is_unicode && !is_one_byte(directives));
}

static bool choose_for_string(ValueDirectives directives, Conversion *conversion, Error *err)
{
    switch (directives.native_type) {
    case NATIVE_UNSPECIFIED:
        return use(conversion, directives.is_unicode ? CONVERT_UTF16 : CONVERT_UTF8, ELEMENT_I);
    case NATIVE_ANSI_STRING:
    case NATIVE_UTF8_STRING:
        return use(conversion, CONVERT_UTF8, ELEMENT_I);
    case NATIVE_WIDE_STRING:
    case NATIVE_PLATFORM_STRING:
        return use(conversion, CONVERT_UTF16, ELEMENT_I);
    default:
        return refuse(core_types.string, err);
    }
}

static bool require_blittable(Type *type, Error *err)
{
    NativeLayout layout;
    return native_layout(type, &layout, err) && (layout.is_blittable || refuse(type, err));
}

bool conversion_choose(Type *type, ValueDirectives directives, Conversion *conversion, Error *err)
{
    *conversion = (Conversion){CONVERT_NOTHING, type, type};
    if (!type_load(type, LOAD_BASES, err) || !type_load(type, LOAD_LAYOUT, err))
        return false;
    if (directives.is_unconverted)
        return !type_holds_pointers(type) || refuse(type, err);
    if (directives.native_type == NATIVE_CUSTOM || directives.native_type == NATIVE_STRUCT_POINTER)
        return refuse(type, err);
    if (type->element == ELEMENT_BOOLEAN)
        return use(conversion, CONVERT_BOOL, is_one_byte(directives) ? ELEMENT_U1 : ELEMENT_I4);
    if (type->element == ELEMENT_CHAR)
        return is_wide_char(directives) || use(conversion, CONVERT_NARROW_CHAR, ELEMENT_U1);
    if (type == core_types.string)
        return choose_for_string(directives, conversion, err);
    if (type->is_delegate && !type->argument_count)
        return use(conversion, CONVERT_DELEGATE, ELEMENT_I);
    if (type->storage == STORAGE_STRUCT)
        return require_blittable(type, err);
    return !type_holds_pointers(type) || refuse(type, err);
}

static void normalize_bool(IlBuilder *il)
{
    il_load_int(il, 0);
    il_op(il, IL_CGT_UN);
}

/* One byte of UTF-8 holds only ASCII. */
static void keep_ascii(IlBuilder *il, int32_t substitute)
{
    IlLabel done = il_new_label(il);
    il_op(il, IL_DUP);
    il_load_int(il, 0x80);
    il_branch(il, IL_BLT_UN, done);
    il_op(il, IL_POP);
    il_load_int(il, substitute);
    il_mark(il, done);
}

void conversion_to_native(IlBuilder *il, const Conversion *conversion)
{
    switch (conversion->kind) {
    case CONVERT_NOTHING:
        break;
    case CONVERT_BOOL:
        normalize_bool(il);
        break;
    case CONVERT_NARROW_CHAR:
        keep_ascii(il, '?');
        break;
    case CONVERT_UTF8:
        il_method(il, IL_CALL, known_method(&METHOD_TO_UTF8));
        break;
    case CONVERT_UTF16:
        il_method(il, IL_CALL, known_method(&METHOD_TO_UTF16));
        break;
    case CONVERT_DELEGATE:
        il_call_c(il, SOURCE_RUNTIME_CALL, (const void *)callback_for_delegate,
                  il_signature(il, conversion->native, 1, core_types.object));
        break;
    }
}

void conversion_to_managed(IlBuilder *il, const Conversion *conversion)
{
    switch (conversion->kind) {
    case CONVERT_NOTHING:
        break;
    case CONVERT_BOOL:
        normalize_bool(il);
        break;
    case CONVERT_NARROW_CHAR:
        keep_ascii(il, 0xFFFD);
        break;
    case CONVERT_UTF8:
        il_method(il, IL_CALL, known_method(&METHOD_FROM_UTF8));
        break;
    case CONVERT_UTF16:
        il_method(il, IL_CALL, known_method(&METHOD_FROM_UTF16));
        break;
    case CONVERT_DELEGATE:
        il_load_pointer(il, conversion->managed);
        il_call_c(il, SOURCE_RUNTIME_CALL, (const void *)pinvoke_delegate_for,
                  il_signature(il, core_types.object, 2, conversion->native, conversion->native));
        il_type(il, IL_CASTCLASS, conversion->managed);
        break;
    }
}

bool conversion_allocates(const Conversion *conversion)
{
    return conversion->kind == CONVERT_UTF8 || conversion->kind == CONVERT_UTF16;
}

void conversion_free_native(IlBuilder *il)
{
    il_method(il, IL_CALL, known_method(&METHOD_FREE_NATIVE_MEMORY));
}
