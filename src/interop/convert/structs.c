/* Structs, and classes that declare a layout. Their fields are converted by the type's own stub. */
#include "interop/convert/converter.h"
#include "interop/native_layout.h"
#include "interop/struct_stubs.h"
#include "vm/objects.h"

#include "interop/convert/known.def"

static bool take_layout(Conversion *conversion, Error *err)
{
    conversion->layout = native_layout_usable(conversion->managed, err);
    if (conversion->layout && !conversion->native) {
        conversion->size = conversion->layout->size;
        conversion->alignment = conversion->layout->alignment;
    }
    return conversion->layout;
}

/* The address of the managed data is on the stack. */
static void call_stub(Site *site, StructOperation operation)
{
    site_native_address(site);
    il_load_int(site->il, (int32_t)operation);
    site_cleanup_address(site);
    il_method(site->il, IL_CALL, struct_stub(site->conversion->layout));
}

static void release_fields(Site *site)
{
    il_load_pointer(site->il, NULL);
    call_stub(site, STRUCT_RELEASE);
}

/* Structs */

static bool check_for_call(const Conversion *conversion, Error *err)
{
    const NativeLayout *layout = conversion->layout;
    if (conversion->managed->argument_count && (!layout->is_blittable || layout->is_vector))
        return conversion_refuse(err, native_layout_generic_refusal);
    if (conversion->directives.is_byref)
        return true;
    if (layout->holds_int128)
        return conversion_refuse(err, native_layout_int128_refusal);
    if (!layout->is_blittable && !native_layout_has_exact_stand_in(layout))
        return conversion_refuse(err, "claret cannot pass by value a struct of at most 16 bytes that needs converting "
                                      "and has a misaligned field.");
    return true;
}

static bool complete_struct(Conversion *conversion, Error *err)
{
    if (!take_layout(conversion, err))
        return false;
    bool is_in_call = conversion->directives.role & (ROLE_PARAMETER | ROLE_RESULT);
    if (is_in_call && !check_for_call(conversion, err))
        return false;
    if (conversion->layout->is_blittable) {
        conversion->converter = &convert_bits;
        conversion->native = conversion->managed;
    } else if (is_in_call) {
        conversion->native = native_layout_stand_in(conversion->layout, err);
    }
    return conversion->native || !is_in_call;
}

static void struct_to_native(Site *site)
{
    place_address(site->il, site->managed);
    call_stub(site, STRUCT_TO_NATIVE);
}

static void struct_to_managed(Site *site)
{
    place_address(site->il, site->managed);
    call_stub(site, STRUCT_TO_MANAGED);
}

const Converter convert_struct = {.complete = complete_struct,
                                  .to_native = struct_to_native,
                                  .release_native = release_fields,
                                  .to_managed = struct_to_managed};

/* LPStruct: a pointer to a copy of a Guid or a decimal. */

static void pointer_to_native(Site *site)
{
    il_load_int(site->il, (int32_t)site->conversion->managed->size);
    site_store_new_memory(site);
    site_load_native(site);
    site_load_managed(site);
    il_type(site->il, IL_STOBJ, site->conversion->managed);
}

static void pointer_to_managed(Site *site)
{
    site_begin_managed(site);
    site_load_native(site);
    il_type(site->il, IL_LDOBJ, site->conversion->managed);
    site_store_managed(site);
}

const Converter convert_struct_pointer = {
    .to_native = pointer_to_native, .to_managed = pointer_to_managed, .release_method = &METHOD_FREE_MEMORY};

/* Classes. In a call, the object's own class decides the layout, and may be a derived one. */

static uint32_t native_size_of(const Object *object, Error *err)
{
    const NativeLayout *layout = native_layout_usable(type_of(object), err);
    return layout ? layout->size : 0;
}

static Object *new_blank_object(Type *type, Error *err)
{
    if (type_is_abstract(type)) {
        error_set(err, ERR_MEMBER_ACCESS, "Cannot create an abstract class.");
        return NULL;
    }
    return object_new(thread_self(), type, err);
}

static void class_allocate_native(Site *site)
{
    site_load_managed(site);
    il_call_c(site->il, SOURCE_RUNTIME_CALL, (const void *)native_size_of,
              il_signature(site->il, type_primitive(ELEMENT_U4), 1, core_types.object));
    site_store_new_memory(site);
}

static void class_allocate_managed(Site *site)
{
    site_begin_managed(site);
    il_load_pointer(site->il, site->conversion->managed);
    il_call_c(site->il, SOURCE_RUNTIME_CALL, (const void *)new_blank_object,
              il_signature(site->il, core_types.object, 1, type_primitive(ELEMENT_I)));
    site_store_managed(site);
}

static void class_to_native(Site *site)
{
    site_load_managed(site);
    site_load_native(site);
    site_cleanup_address(site);
    site_call(site, &METHOD_CLASS_TO_NATIVE);
}

static void class_to_managed(Site *site)
{
    site_load_managed(site);
    site_load_native(site);
    site_call(site, &METHOD_CLASS_TO_MANAGED);
}

static void class_release(Site *site)
{
    IlLabel emptied = il_new_label(site->il);
    site_load_managed(site);
    il_branch(site->il, IL_BRFALSE, emptied);
    site_load_managed(site);
    site_load_native(site);
    site_call(site, &METHOD_CLASS_RELEASE);
    il_mark(site->il, emptied);
    site_free_memory(site);
}

const Converter convert_class = {.complete = take_layout,
                                 .allocate_native = class_allocate_native,
                                 .to_native = class_to_native,
                                 .release_native = class_release,
                                 .allocate_managed = class_allocate_managed,
                                 .to_managed = class_to_managed};

/* As a field, a class lies inside its owner, and null reads as zeros. */

static void embedded_to_native(Site *site)
{
    IlLabel done = il_new_label(site->il);
    site_load_managed(site);
    il_branch(site->il, IL_BRFALSE, done);
    site_object_address(site, OBJECT_DATA_OFFSET);
    call_stub(site, STRUCT_TO_NATIVE);
    il_mark(site->il, done);
}

static void embedded_to_managed(Site *site)
{
    class_allocate_managed(site);
    site_object_address(site, OBJECT_DATA_OFFSET);
    call_stub(site, STRUCT_TO_MANAGED);
}

const Converter convert_embedded_class = {.complete = take_layout,
                                          .to_native = embedded_to_native,
                                          .release_native = release_fields,
                                          .to_managed = embedded_to_managed};
