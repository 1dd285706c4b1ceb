/* Strings and StringBuilders. "ANSI" means UTF-8 on Linux. */
#include "interop/convert/converter.h"

#include "interop/convert/known.def"

enum { NO_BEST_FIT_FLAGS = 0, UTF8_BYTES_PER_CHAR = 3, TERMINATOR_BYTES = 4, LONGEST_ON_STACK = 256 };

/* Such a string would be pinned, and so be written to. */
static bool complete_utf16(Conversion *conversion, Error *err)
{
    return !conversion_is_plain_argument(conversion) || !conversion->directives.is_out ||
           conversion_refuse(err, "Cannot marshal a string by-value with the [Out] attribute.");
}

/* Stores null. What follows, up to the label that is returned, runs only if the native pointer is not null. */
static IlLabel unless_native_is_null(Site *site)
{
    IlLabel done = il_new_label(site->il);
    site_begin_managed(site);
    il_op(site->il, IL_LDNULL);
    site_store_managed(site);
    site_load_native(site);
    il_branch(site->il, IL_BRFALSE, done);
    return done;
}

static void utf16_to_managed(Site *site)
{
    IlLabel done = unless_native_is_null(site);
    site_begin_managed(site);
    site_load_native(site);
    site_call(site, &METHOD_FROM_UTF16);
    site_store_managed(site);
    il_mark(site->il, done);
}

const Converter convert_utf16 = {.complete = complete_utf16,
                                 .to_native_method = &METHOD_TO_UTF16,
                                 .to_managed = utf16_to_managed,
                                 .release_method = &METHOD_FREE_MEMORY};

static void load_length(Site *site, IlOpcode operation, int32_t operand)
{
    site_load_managed(site);
    site_call(site, &METHOD_STRING_LENGTH);
    il_load_int(site->il, operand);
    il_op(site->il, operation);
}

static IlLocal stack_buffer(Site *site)
{
    return site_local(site, 0, type_primitive(ELEMENT_I));
}

/* An argument lasts only for the call, so a short one needs no malloc. Falls through for other strings. */
static void try_utf8_on_stack(Site *site, IlLabel done)
{
    IlLabel declined = il_new_label(site->il);
    site_load_managed(site);
    il_branch(site->il, IL_BRFALSE, declined);
    load_length(site, IL_CGT, LONGEST_ON_STACK);
    il_branch(site->il, IL_BRTRUE, declined);
    load_length(site, IL_MUL, UTF8_BYTES_PER_CHAR);
    il_load_int(site->il, UTF8_BYTES_PER_CHAR + TERMINATOR_BYTES);
    il_op(site->il, IL_ADD);
    il_op(site->il, IL_LOCALLOC);
    il_store(site->il, stack_buffer(site));
    site_begin_native(site);
    il_load_int(site->il, NO_BEST_FIT_FLAGS);
    site_load_managed(site);
    il_load(site->il, stack_buffer(site));
    site_call(site, &METHOD_TO_UTF8_BUFFER);
    site_store_native(site);
    il_branch(site->il, IL_BR, done);
    il_mark(site->il, declined);
}

static void utf8_to_native(Site *site)
{
    IlLabel done = il_new_label(site->il);
    if (conversion_is_plain_argument(site->conversion))
        try_utf8_on_stack(site, done);
    site_begin_native(site);
    site_load_managed(site);
    site_call(site, &METHOD_TO_UTF8);
    site_store_native(site);
    il_mark(site->il, done);
}

static void utf8_release_native(Site *site)
{
    IlLabel done = il_new_label(site->il);
    if (conversion_is_plain_argument(site->conversion)) {
        il_load(site->il, stack_buffer(site));
        il_branch(site->il, IL_BRTRUE, done);
    }
    site_free_memory(site);
    site_begin_native(site);
    il_load_pointer(site->il, NULL);
    site_store_native(site);
    il_mark(site->il, done);
}

const Converter convert_utf8 = {
    .to_native = utf8_to_native, .to_managed_method = &METHOD_FROM_UTF8, .release_native = utf8_release_native};

static void bstr_to_native(Site *site)
{
    IlLabel done = il_new_label(site->il);
    site_begin_native(site);
    il_load_pointer(site->il, NULL);
    site_store_native(site);
    site_load_managed(site);
    il_branch(site->il, IL_BRFALSE, done);
    site_begin_native(site);
    load_length(site, IL_MUL, sizeof(uint16_t));
    site_call(site, &METHOD_NEW_BSTR);
    site_store_native(site);
    site_load_managed(site);
    site_load_native(site);
    load_length(site, IL_ADD, 1);
    site_call(site, &METHOD_TO_FIXED_UTF16);
    il_mark(site->il, done);
}

static void bstr_to_managed(Site *site)
{
    IlLabel done = unless_native_is_null(site);
    site_begin_managed(site);
    site_load_native(site);
    il_load_int(site->il, 0);
    site_load_native(site);
    site_call(site, &METHOD_BSTR_SIZE);
    il_load_int(site->il, sizeof(uint16_t));
    il_op(site->il, IL_DIV_UN);
    site_call(site, &METHOD_FROM_COUNTED_UTF16);
    site_store_managed(site);
    il_mark(site->il, done);
}

const Converter convert_bstr = {
    .to_native = bstr_to_native, .to_managed = bstr_to_managed, .release_method = &METHOD_FREE_BSTR};

static void ansi_bstr_to_native(Site *site)
{
    site_begin_native(site);
    il_load_int(site->il, NO_BEST_FIT_FLAGS);
    site_load_managed(site);
    site_call(site, &METHOD_TO_ANSI_BSTR);
    site_store_native(site);
}

const Converter convert_ansi_bstr = {
    .to_native = ansi_bstr_to_native, .to_managed_method = &METHOD_FROM_UTF8, .release_method = &METHOD_FREE_BSTR};

/* ByValTStr */

static bool complete_fixed(Conversion *conversion, Error *err)
{
    conversion->alignment = conversion->directives.is_unicode ? sizeof(uint16_t) : 1;
    conversion->size = conversion->alignment * conversion->directives.size_constant;
    return conversion->size || conversion_refuse(err, "The length for ByValTStr strings cannot be zero.");
}

static void fixed_to_native(Site *site)
{
    const ValueDirectives *directives = &site->conversion->directives;
    if (!directives->is_unicode)
        il_load_int(site->il, NO_BEST_FIT_FLAGS);
    site_load_managed(site);
    site_native_address(site);
    il_load_int(site->il, (int32_t)directives->size_constant);
    site_call(site, directives->is_unicode ? &METHOD_TO_FIXED_UTF16 : &METHOD_TO_FIXED_UTF8);
}

static void fixed_to_managed(Site *site)
{
    const ValueDirectives *directives = &site->conversion->directives;
    site_begin_managed(site);
    site_native_address(site);
    il_load_int(site->il, (int32_t)directives->size_constant);
    site_call(site, directives->is_unicode ? &METHOD_FROM_FIXED_UTF16 : &METHOD_FROM_FIXED_UTF8);
    site_store_managed(site);
}

const Converter convert_fixed_string = {
    .complete = complete_fixed, .to_native = fixed_to_native, .to_managed = fixed_to_managed};

/* StringBuilder. Native code may fill the whole capacity, and add a terminator. */

static bool is_wide(const Site *site)
{
    return site->conversion->converter == &convert_utf16_builder;
}

static bool complete_builder(Conversion *conversion, MAYBE_UNUSED Error *err)
{
    ValueDirectives *directives = &conversion->directives;
    if (directives->role == ROLE_PARAMETER && !directives->is_in && !directives->is_out)
        directives->is_in = directives->is_out = true;
    return true;
}

static void builder_allocate_native(Site *site)
{
    site_load_managed(site);
    site_call(site, &METHOD_BUILDER_CAPACITY);
    il_load_int(site->il, is_wide(site) ? sizeof(uint16_t) : UTF8_BYTES_PER_CHAR);
    il_op(site->il, IL_MUL_OVF);
    il_load_int(site->il, TERMINATOR_BYTES);
    il_op(site->il, IL_ADD_OVF);
    site_store_new_memory(site);
}

static void builder_allocate_managed(Site *site)
{
    site_begin_managed(site);
    site_load_native(site);
    site_call(site, is_wide(site) ? &METHOD_UTF16_LENGTH : &METHOD_UTF8_LENGTH);
    il_method(site->il, IL_NEWOBJ, known_method(&METHOD_BUILDER_NEW));
    site_store_managed(site);
}

static void utf8_builder_to_native(Site *site)
{
    site_load_managed(site);
    site_load_native(site);
    il_load_int(site->il, NO_BEST_FIT_FLAGS);
    site_call(site, &METHOD_BUILDER_TO_UTF8);
    il_op(site->il, IL_POP);
}

static void utf8_builder_to_managed(Site *site)
{
    site_load_managed(site);
    site_load_native(site);
    site_call(site, &METHOD_BUILDER_FROM_UTF8);
}

const Converter convert_utf8_builder = {.complete = complete_builder,
                                        .allocate_native = builder_allocate_native,
                                        .to_native = utf8_builder_to_native,
                                        .release_native = site_free_memory,
                                        .allocate_managed = builder_allocate_managed,
                                        .to_managed = utf8_builder_to_managed};

static void load_buffer_and_length(const Site *site)
{
    site_load_native(site);
    site_load_managed(site);
    site_call(site, &METHOD_BUILDER_LENGTH);
}

static void utf16_builder_to_native(Site *site)
{
    site_load_managed(site);
    load_buffer_and_length(site);
    site_call(site, &METHOD_BUILDER_TO_UTF16);
    load_buffer_and_length(site);
    il_load_int(site->il, sizeof(uint16_t));
    il_op(site->il, IL_MUL);
    il_op(site->il, IL_ADD);
    il_load_int(site->il, 0);
    il_op(site->il, IL_STIND_I2);
}

static void utf16_builder_to_managed(Site *site)
{
    site_load_managed(site);
    site_load_native(site);
    site_load_native(site);
    site_call(site, &METHOD_UTF16_LENGTH);
    site_call(site, &METHOD_BUILDER_FROM_UTF16);
}

const Converter convert_utf16_builder = {.complete = complete_builder,
                                         .allocate_native = builder_allocate_native,
                                         .to_native = utf16_builder_to_native,
                                         .release_native = site_free_memory,
                                         .allocate_managed = builder_allocate_managed,
                                         .to_managed = utf16_builder_to_managed};
