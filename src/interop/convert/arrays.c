/* Arrays, behind a pointer or inside a struct. A stub loops over the elements and converts each. */
#include "interop/convert/converter.h"
#include "types/loader.h"

#include "interop/convert/known.def"

enum { LOCAL_COUNT };

static IlLocal count_of(Site *site)
{
    return site_local(site, LOCAL_COUNT, type_primitive(ELEMENT_I4));
}

static bool is_embedded(const Site *site)
{
    return site->conversion->converter == &convert_fixed_array;
}

static bool choose_element(Conversion *conversion, Error *err)
{
    Type *array = conversion->managed;
    Conversion element;
    if (!conversion_choose(array->target, directives_of_element(&conversion->directives), &element, err) ||
        !type_load(array, LOAD_FULL, err))
        return false;
    if (!type_is_vector(array) && !conversion_is_plain_argument(conversion))
        return conversion_refuse(err, "An array of several dimensions cannot be made from native memory.");
    Loader *declarer = loader_at(conversion->directives.module); /* an element has none */
    Loader *loader = loader_keeps(array->loader, declarer) ? array->loader : declarer;
    conversion->element = loader_copy(loader, &element, sizeof element);
    return true;
}

static void load_length(const Site *site)
{
    site_load_managed(site);
    il_field(site->il, IL_LDFLD, known_field(&FIELD_ARRAY_LENGTH));
}

static void load_managed_start(const Site *site)
{
    site_object_address(site, array_elements_offset(site->conversion->managed));
}

static void load_native_start(const Site *site)
{
    if (is_embedded(site))
        site_native_address(site);
    else
        site_load_native(site);
}

static void load_scaled(IlBuilder *il, IlLocal count, uint32_t size)
{
    il_load(il, count);
    il_op(il, IL_CONV_I);
    il_load_int(il, (int32_t)size);
    il_op(il, IL_MUL);
}

/* Releasing must not touch the managed array, which may be absent. */
static void for_each_element(Site *site, Step step)
{
    IlBuilder *il = site->il;
    const Conversion *element = site->conversion->element;
    IlLocal index = il_new_local(il, type_primitive(ELEMENT_I4));
    IlLocal managed = il_new_local(il, place_byref_to(type_primitive(ELEMENT_U1)));
    IlLocal native = il_new_local(il, type_primitive(ELEMENT_I));
    IlLabel test = il_new_label(il);
    IlLabel done = il_new_label(il);
    il_load_int(il, 0);
    il_store(il, index);
    il_mark(il, test);
    il_load(il, index);
    il_load(il, count_of(site));
    il_branch(il, IL_BGE, done);
    if (step != site_release_native) {
        load_managed_start(site);
        load_scaled(il, index, element->managed->size);
        il_op(il, IL_ADD);
        il_store(il, managed);
    }
    load_native_start(site);
    load_scaled(il, index, element->size);
    il_op(il, IL_ADD);
    il_store(il, native);
    step(&(Site){.il = il,
                 .conversion = element,
                 .managed = place_through(place_local(managed), 0),
                 .native = place_through(place_local(native), 0),
                 .cleanup = site->cleanup});
    il_load(il, index);
    il_load_int(il, 1);
    il_op(il, IL_ADD);
    il_store(il, index);
    il_branch(il, IL_BR, test);
    il_mark(il, done);
}

static void copy_elements(Site *site, void (*load_destination)(const Site *), void (*load_source)(const Site *))
{
    load_destination(site);
    load_source(site);
    load_scaled(site->il, count_of(site), site->conversion->element->size);
    il_op(site->il, IL_CONV_OVF_U4);
    il_op(site->il, IL_CPBLK);
}

static void elements_to_native(Site *site)
{
    if (conversion_keeps_bits(site->conversion->element))
        copy_elements(site, load_native_start, load_managed_start);
    else
        for_each_element(site, site_to_native);
}

static void elements_to_managed(Site *site)
{
    if (conversion_keeps_bits(site->conversion->element))
        copy_elements(site, load_managed_start, load_native_start);
    else
        for_each_element(site, site_to_managed);
}

static void release_elements(Site *site)
{
    if (conversion_needs_release(site->conversion->element))
        for_each_element(site, site_release_native);
}

static void store_new_array(Site *site)
{
    site_begin_managed(site);
    il_load(site->il, count_of(site));
    il_type(site->il, IL_NEWARR, site->conversion->element->managed);
    site_store_managed(site);
}

/* LPArray */

static void array_allocate_native(Site *site)
{
    load_length(site);
    il_store(site->il, count_of(site));
    load_scaled(site->il, count_of(site), site->conversion->element->size);
    site_store_new_memory(site);
}

/* With nothing to say how long a native array is, it has one element. */
static void array_allocate_managed(Site *site)
{
    IlBuilder *il = site->il;
    const ValueDirectives *directives = &site->conversion->directives;
    bool is_sized = directives->has_size_constant || directives->has_size_parameter;
    il_load_int(il, is_sized ? (int32_t)directives->size_constant : 1);
    if (directives->has_size_parameter && site->size_type) {
        place_load(il, site->size, site->size_type);
        il_op(il, IL_CONV_OVF_I4);
        il_op(il, IL_ADD_OVF);
    } else if (directives->has_size_parameter) {
        il_op(il, IL_POP);
        il_throw_error(il, ERR_MARSHAL_DIRECTIVE, "Array size control parameter type not supported.");
        return;
    }
    il_store(il, count_of(site));
    store_new_array(site);
}

static void array_release(Site *site)
{
    release_elements(site);
    site_free_memory(site);
}

const Converter convert_array = {.complete = choose_element,
                                 .allocate_native = array_allocate_native,
                                 .to_native = elements_to_native,
                                 .release_native = array_release,
                                 .allocate_managed = array_allocate_managed,
                                 .to_managed = elements_to_managed};

/* ByValArray. Null reads as zeros, and elements beyond the declared length are left out. */

static bool complete_fixed(Conversion *conversion, Error *err)
{
    if (conversion->directives.size_constant == 0)
        return conversion_refuse(err, "Fixed sized array fields cannot have a SizeConst of zero.");
    if (!choose_element(conversion, err))
        return false;
    uint64_t size = (uint64_t)conversion->element->size * conversion->directives.size_constant;
    conversion->size = (uint32_t)MIN(size, UINT32_MAX);
    conversion->alignment = conversion->element->alignment;
    return true;
}

static void use_declared_count(Site *site)
{
    il_load_int(site->il, (int32_t)site->conversion->directives.size_constant);
    il_store(site->il, count_of(site));
}

static void fixed_to_native(Site *site)
{
    IlBuilder *il = site->il;
    IlLabel is_long_enough = il_new_label(il);
    IlLabel done = il_new_label(il);
    use_declared_count(site);
    site_load_managed(site);
    il_branch(il, IL_BRFALSE, done);
    load_length(site);
    il_load(il, count_of(site));
    il_branch(il, IL_BGE, is_long_enough);
    il_throw_error(il, ERR_ARGUMENT,
                   "Type could not be marshaled because the length of an embedded array instance does not match the "
                   "declared length in the layout.");
    il_mark(il, is_long_enough);
    elements_to_native(site);
    il_mark(il, done);
}

static void fixed_to_managed(Site *site)
{
    use_declared_count(site);
    store_new_array(site);
    elements_to_managed(site);
}

static void fixed_release(Site *site)
{
    use_declared_count(site);
    release_elements(site);
}

const Converter convert_fixed_array = {.complete = complete_fixed,
                                       .to_native = fixed_to_native,
                                       .release_native = fixed_release,
                                       .to_managed = fixed_to_managed};
