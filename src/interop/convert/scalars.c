/* Values whose native form is a number or a function pointer. */
#include "interop/callbacks.h"
#include "interop/convert/converter.h"
#include "interop/pinvoke.h"

#include "interop/convert/known.def"

static void bits_to_native(Site *site)
{
    site_begin_native(site);
    site_load_managed(site);
    site_store_native(site);
}

static void bits_to_managed(Site *site)
{
    site_begin_managed(site);
    site_load_native(site);
    site_store_managed(site);
}

const Converter convert_bits = {.to_native = bits_to_native, .to_managed = bits_to_managed};

static void normalize_bool(IlBuilder *il)
{
    il_load_int(il, 0);
    il_op(il, IL_CGT_UN);
}

static void bool_to_native(Site *site)
{
    site_begin_native(site);
    site_load_managed(site);
    normalize_bool(site->il);
    site_store_native(site);
}

static void bool_to_managed(Site *site)
{
    site_begin_managed(site);
    site_load_native(site);
    normalize_bool(site->il);
    site_store_managed(site);
}

const Converter convert_bool = {.to_native = bool_to_native, .to_managed = bool_to_managed};

/* The two flags are for best-fit mapping, which UTF-8 has no use for. */
static void char_to_native(Site *site)
{
    site_begin_native(site);
    site_load_managed(site);
    il_load_int(site->il, false);
    il_load_int(site->il, false);
    site_call(site, &METHOD_TO_NARROW_CHAR);
    site_store_native(site);
}

const Converter convert_narrow_char = {.to_native = char_to_native, .to_managed_method = &METHOD_FROM_NARROW_CHAR};

static void date_to_managed(Site *site)
{
    site_begin_managed(site);
    site_load_native(site);
    site_call(site, &METHOD_FROM_DATE);
    il_method(site->il, IL_NEWOBJ, known_method(&METHOD_DATE_OF_TICKS));
    site_store_managed(site);
}

const Converter convert_date = {.to_native_method = &METHOD_TO_DATE, .to_managed = date_to_managed};

#define BY_METHODS(to_native, to_managed)                                    \
    {                                                                        \
        .to_native_method = &(to_native), .to_managed_method = &(to_managed) \
    }

const Converter convert_currency = BY_METHODS(METHOD_TO_CURRENCY, METHOD_FROM_CURRENCY);
const Converter convert_type_handle = BY_METHODS(METHOD_TYPE_TO_POINTER, METHOD_TYPE_FROM_POINTER);
const Converter convert_method_handle = BY_METHODS(METHOD_METHOD_TO_POINTER, METHOD_METHOD_FROM_POINTER);
const Converter convert_field_handle = BY_METHODS(METHOD_FIELD_TO_POINTER, METHOD_FIELD_FROM_POINTER);

/* Delegates. A thunk does not keep its delegate alive, so the stub does until the call is over. */

enum { LOCAL_KEPT };

static void store_thunk(Site *site)
{
    site_begin_native(site);
    site_load_managed(site);
    il_call_c(site->il, SOURCE_RUNTIME_CALL, (const void *)callback_for_delegate,
              il_signature(site->il, site->conversion->native, 1, core_types.object));
    site_store_native(site);
}

static void delegate_to_native(Site *site)
{
    site_load_managed(site);
    il_store(site->il, site_local(site, LOCAL_KEPT, core_types.object));
    store_thunk(site);
}

static void delegate_release(Site *site)
{
    il_load(site->il, site_local(site, LOCAL_KEPT, core_types.object));
    site_call(site, &METHOD_KEEP_ALIVE);
}

static void delegate_to_managed(Site *site)
{
    IlBuilder *il = site->il;
    Type *pointer = site->conversion->native;
    site_begin_managed(site);
    site_load_native(site);
    il_load_pointer(il, site->conversion->managed);
    il_call_c(il, SOURCE_RUNTIME_CALL, (const void *)pinvoke_delegate_for,
              il_signature(il, core_types.object, 2, pointer, pointer));
    il_type(il, IL_CASTCLASS, site->conversion->managed);
    site_store_managed(site);
}

const Converter convert_delegate = {
    .to_native = delegate_to_native, .release_native = delegate_release, .to_managed = delegate_to_managed};

static void delegate_field_to_native(Site *site)
{
    site_keep_in_cleanup_list(site);
    store_thunk(site);
}

const Converter convert_delegate_field = {.to_native = delegate_field_to_native, .to_managed = delegate_to_managed};
