/* interop/convert/converter.h: what the files of this folder share. Each defines the converters of one sort of value,
 * and rules.def says which applies. */
#pragma once

#include "interop/conversions.h"

typedef void (*Step)(Site *site);

/* Any member may be null. If there is `allocate_native`, both forms are pointers, and no step sees a null one. */
typedef struct Converter {
    /* Checks the directives, and fills in what a rule cannot say. */
    bool (*complete)(Conversion *conversion, Error *err);
    Step allocate_native;
    Step to_native;
    Step release_native;
    Step expect;
    Step allocate_managed;
    Step to_managed;
    Step release_managed;
    /* In place of the steps of the same names: static methods that take one value. */
    KnownMethod *to_native_method;
    KnownMethod *to_managed_method;
    KnownMethod *release_method;
} Converter;

/* scalars.c */
extern const Converter convert_bits, convert_bool, convert_narrow_char, convert_date, convert_currency,
    convert_type_handle, convert_method_handle, convert_field_handle, convert_delegate, convert_delegate_field;
/* strings.c */
extern const Converter convert_utf8, convert_utf16, convert_bstr, convert_ansi_bstr, convert_fixed_string,
    convert_utf8_builder, convert_utf16_builder;
/* structs.c */
extern const Converter convert_struct, convert_struct_pointer, convert_class, convert_embedded_class;
/* arrays.c */
extern const Converter convert_array, convert_fixed_array;
/* pinning.c */
extern const Converter convert_array_with_offset;
/* handles.c */
extern const Converter convert_safe_handle, convert_critical_handle, convert_handle_field, convert_handle_ref;
/* custom.c */
extern const Converter convert_custom, convert_any;

/* Sets ERR_MARSHAL_DIRECTIVE, and returns false. */
bool conversion_refuse(Error *err, const char *reason);
/* Whether it is a parameter, by value, of a call to native code. */
bool conversion_is_plain_argument(const Conversion *conversion);

void site_load_managed(const Site *site);
void site_load_native(const Site *site);
/* A value is pushed between `begin` and `store`. */
void site_begin_managed(const Site *site);
void site_store_managed(const Site *site);
void site_begin_native(const Site *site);
void site_store_native(const Site *site);
/* The address of the native form, as a native int. */
void site_native_address(const Site *site);
void site_cleanup_address(const Site *site);
/* Keeps the managed object alive until the call is over, if this is part of one. */
void site_keep_in_cleanup_list(const Site *site);
/* The address `offset` bytes into the managed object, as a byref. */
void site_object_address(const Site *site, size_t offset);
void site_call(const Site *site, KnownMethod *method);
/* The same local for every step of this site. */
IlLocal site_local(Site *site, unsigned slot, Type *type);
/* Pops a byte count, and makes that much zeroed memory the native form. */
void site_store_new_memory(Site *site);
void site_free_memory(Site *site);

/* Where an array's elements start, in the object. The type is fully loaded. */
static inline size_t array_elements_offset(const Type *array)
{
    return array->table.base_size - BASE_SIZE_BIAS;
}
