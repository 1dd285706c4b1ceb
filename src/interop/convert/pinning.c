/* Arguments that native code uses where they are. They stay pinned until the stub returns. */
#include "interop/convert/converter.h"
#include "interop/native_layout.h"

#include "interop/convert/known.def"

/* Pops a byref. */
static void store_pinned(Site *site)
{
    IlLocal pin = il_new_pinned_local(site->il, place_byref_to(type_primitive(ELEMENT_U1)));
    il_store(site->il, pin);
    site_begin_native(site);
    il_load(site->il, pin);
    il_op(site->il, IL_CONV_U);
    site_store_native(site);
}

static void pin_byref(Site *site)
{
    site_load_managed(site);
    store_pinned(site);
}

static size_t data_offset(const Type *type)
{
    if (type_is_array(type))
        return array_elements_offset(type);
    return type == core_types.string ? offsetof(String, characters) : OBJECT_DATA_OFFSET;
}

static void pin_object(Site *site)
{
    site_object_address(site, data_offset(site->conversion->managed));
    store_pinned(site);
}

static const Converter convert_pinned_byref = {.to_native = pin_byref};
static const Converter convert_pinned_object = {.allocate_native = pin_object};

/* .NET copies an array of structs even if it is blittable, and programs can tell. */
static bool is_usable_in_place(const Conversion *conversion)
{
    if (conversion->converter == &convert_array)
        return conversion_keeps_bits(conversion->element) && !conversion->element->layout;
    if (conversion->converter == &convert_class)
        return conversion->layout->is_blittable;
    return conversion->converter == &convert_utf16;
}

bool conversion_try_pinning(Conversion *conversion, Type *declared)
{
    bool is_byref = conversion->directives.is_byref;
    if (is_byref ? !conversion_keeps_bits(conversion) : !is_usable_in_place(conversion))
        return false;
    *conversion = (Conversion){.converter = is_byref ? &convert_pinned_byref : &convert_pinned_object,
                               .directives = {.role = ROLE_PARAMETER, .is_in = true},
                               .managed = declared,
                               .native = type_primitive(ELEMENT_I)};
    return true;
}

/* ArrayWithOffset. Its constructor has checked that it holds a vector without references, or null. */

static bool complete_with_offset(Conversion *conversion, Error *err)
{
    return (conversion_is_plain_argument(conversion) && conversion->directives.is_in &&
            conversion->directives.is_out) ||
           conversion_refuse(err, "ArrayWithOffsets can only be marshaled as inout, non-ByRef, managed-to-unmanaged "
                                  "parameters.");
}

static void load_member(const Site *site, KnownField *field)
{
    place_address(site->il, site->managed);
    il_field(site->il, IL_LDFLD, known_field(field));
}

static void pin_with_offset(Site *site)
{
    IlLabel done = il_new_label(site->il);
    load_member(site, &FIELD_OFFSET_ARRAY);
    il_branch(site->il, IL_BRFALSE, done);
    load_member(site, &FIELD_OFFSET_ARRAY);
    il_field(site->il, IL_LDFLDA, known_field(&FIELD_VECTOR_DATA));
    load_member(site, &FIELD_OFFSET);
    il_op(site->il, IL_ADD);
    store_pinned(site);
    il_mark(site->il, done);
}

const Converter convert_array_with_offset = {.complete = complete_with_offset, .to_native = pin_with_offset};
