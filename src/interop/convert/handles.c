/* SafeHandle, CriticalHandle and HandleRef: a native handle, and an object that must outlast its use. */
#include "interop/convert/converter.h"
#include "types/cast.h"

#include "interop/convert/known.def"

enum { LOCAL_GIVEN, LOCAL_IS_HELD, LOCAL_GIVEN_VALUE, LOCAL_FRESH };

static bool is_safe(const Conversion *conversion)
{
    return cast_derives_from(conversion->managed, known_type(&TYPE_SAFE_HANDLE));
}

static void access_value(const Site *site, IlOpcode opcode)
{
    KnownField *field = is_safe(site->conversion) ? &FIELD_SAFE_HANDLE_VALUE : &FIELD_CRITICAL_HANDLE_VALUE;
    il_field(site->il, opcode, known_field(field));
}

static bool complete_handle(Conversion *conversion, Error *err)
{
    const ValueDirectives *directives = &conversion->directives;
    const char *name = is_safe(conversion) ? "SafeHandle" : "CriticalHandle";
    if (directives->is_callback)
        return error_set(err, ERR_MARSHAL_DIRECTIVE, "%ss cannot be marshaled from unmanaged to managed.", name);
    bool is_result = directives->role == ROLE_RESULT;
    if (!is_result && !(directives->is_byref && directives->is_out))
        return true;
    if (type_is_abstract(conversion->managed) && is_result)
        return error_set(err, ERR_MARSHAL_DIRECTIVE, "Returned %ss cannot be abstract.", name);
    if (type_is_abstract(conversion->managed))
        return error_set(err, ERR_MARSHAL_DIRECTIVE, "Ref and out %s parameters cannot be abstract.", name);
    return type_default_constructor(conversion->managed) || error_set(err, ERR_MISSING_METHOD, ".ctor");
}

static IlLocal given(Site *site)
{
    return site_local(site, LOCAL_GIVEN, site->conversion->managed);
}

static IlLocal given_value(Site *site)
{
    return site_local(site, LOCAL_GIVEN_VALUE, site->conversion->native);
}

static IlLocal is_held(Site *site)
{
    return site_local(site, LOCAL_IS_HELD, type_primitive(ELEMENT_BOOLEAN));
}

static IlLocal fresh(Site *site)
{
    return site_local(site, LOCAL_FRESH, site->conversion->managed);
}

static void handle_to_native(Site *site)
{
    IlBuilder *il = site->il;
    site_load_managed(site);
    il_store(il, given(site));
    il_load(il, given(site));
    if (is_safe(site->conversion)) {
        il_address(il, is_held(site));
        site_call(site, &METHOD_HOLD_SAFE_HANDLE);
    } else {
        access_value(site, IL_LDFLD);
    }
    il_store(il, given_value(site));
    site_begin_native(site);
    il_load(il, given_value(site));
    site_store_native(site);
}

/* The object is made before the call, so that no failure can leak the handle. If the callee leaves the native form
 * alone, the object keeps its own invalid value. */
static void handle_expect(Site *site)
{
    il_method(site->il, IL_NEWOBJ, type_default_constructor(site->conversion->managed));
    il_store(site->il, fresh(site));
    if (site->conversion->directives.is_in)
        return;
    site_begin_native(site);
    il_load(site->il, fresh(site));
    access_value(site, IL_LDFLD);
    site_store_native(site);
}

static void handle_to_managed(Site *site)
{
    IlBuilder *il = site->il;
    IlLabel done = il_new_label(il);
    if (site->conversion->directives.is_in) {
        site_load_native(site);
        il_load(il, given_value(site));
        il_branch(il, IL_BEQ, done);
    }
    il_load(il, fresh(site));
    site_load_native(site);
    access_value(site, IL_STFLD);
    site_begin_managed(site);
    il_load(il, fresh(site));
    site_store_managed(site);
    il_mark(il, done);
}

static void safe_release(Site *site)
{
    IlLabel done = il_new_label(site->il);
    il_load(site->il, is_held(site));
    il_branch(site->il, IL_BRFALSE, done);
    il_load(site->il, given(site));
    site_call(site, &METHOD_RELEASE_SAFE_HANDLE);
    il_mark(site->il, done);
}

static void critical_release(Site *site)
{
    il_load(site->il, given(site));
    site_call(site, &METHOD_KEEP_ALIVE);
}

const Converter convert_safe_handle = {.complete = complete_handle,
                                       .to_native = handle_to_native,
                                       .release_native = safe_release,
                                       .expect = handle_expect,
                                       .to_managed = handle_to_managed};

const Converter convert_critical_handle = {.complete = complete_handle,
                                           .to_native = handle_to_native,
                                           .release_native = critical_release,
                                           .expect = handle_expect,
                                           .to_managed = handle_to_managed};

/* As a field, a handle only goes out: native code may not change it. */

static void field_to_native(Site *site)
{
    if (!is_safe(site->conversion))
        site_keep_in_cleanup_list(site);
    site_begin_native(site);
    site_load_managed(site);
    if (is_safe(site->conversion)) {
        site_cleanup_address(site);
        site_call(site, &METHOD_HOLD_HANDLE_FIELD);
    } else {
        access_value(site, IL_LDFLD);
    }
    site_store_native(site);
}

static void field_to_managed(Site *site)
{
    IlLabel is_unchanged = il_new_label(site->il);
    site_load_managed(site);
    access_value(site, IL_LDFLD);
    site_load_native(site);
    il_branch(site->il, IL_BEQ, is_unchanged);
    site_call(site, is_safe(site->conversion) ? &METHOD_SAFE_FIELD_CHANGED : &METHOD_CRITICAL_FIELD_CHANGED);
    il_mark(site->il, is_unchanged);
}

const Converter convert_handle_field = {.to_native = field_to_native, .to_managed = field_to_managed};

static bool complete_handle_ref(Conversion *conversion, Error *err)
{
    return conversion_is_plain_argument(conversion) ||
           conversion_refuse(err, "HandleRefs cannot be marshaled ByRef or from unmanaged to managed.");
}

static void handle_ref_to_native(Site *site)
{
    site_begin_native(site);
    place_address(site->il, site->managed);
    il_field(site->il, IL_LDFLD, known_field(&FIELD_HANDLE_REF_VALUE));
    site_store_native(site);
}

static void handle_ref_release(Site *site)
{
    place_address(site->il, site->managed);
    il_field(site->il, IL_LDFLD, known_field(&FIELD_HANDLE_REF_OWNER));
    site_call(site, &METHOD_KEEP_ALIVE);
}

const Converter convert_handle_ref = {
    .complete = complete_handle_ref, .to_native = handle_ref_to_native, .release_native = handle_ref_release};
