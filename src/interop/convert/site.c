/* Runs a converter's steps, and supplies the pieces that they are written with. */
#include "interop/convert/converter.h"

#include "interop/convert/known.def"

void site_load_managed(const Site *site)
{
    place_load(site->il, site->managed, site->conversion->managed);
}

void site_load_native(const Site *site)
{
    place_load(site->il, site->native, site->conversion->native);
}

void site_begin_managed(const Site *site)
{
    place_begin_store(site->il, site->managed);
}

void site_store_managed(const Site *site)
{
    place_end_store(site->il, site->managed, site->conversion->managed);
}

void site_begin_native(const Site *site)
{
    place_begin_store(site->il, site->native);
}

void site_store_native(const Site *site)
{
    place_end_store(site->il, site->native, site->conversion->native);
}

void site_native_address(const Site *site)
{
    place_address(site->il, site->native);
    il_op(site->il, IL_CONV_U);
}

void site_cleanup_address(const Site *site)
{
    site->cleanup->is_used = true;
    place_address(site->il, site->cleanup->place);
}

void site_keep_in_cleanup_list(const Site *site)
{
    IlLabel done = il_new_label(site->il);
    site_cleanup_address(site);
    il_op(site->il, IL_CONV_U);
    il_branch(site->il, IL_BRFALSE, done);
    site_cleanup_address(site);
    site_load_managed(site);
    site_call(site, &METHOD_KEEP_IN_CLEANUP_LIST);
    il_mark(site->il, done);
}

void site_object_address(const Site *site, size_t offset)
{
    site_load_managed(site);
    il_field(site->il, IL_LDFLDA, known_field(&FIELD_RAW_DATA));
    il_load_int(site->il, (int32_t)offset - OBJECT_DATA_OFFSET);
    il_op(site->il, IL_ADD);
}

void site_call(const Site *site, KnownMethod *method)
{
    il_method(site->il, IL_CALL, known_method(method));
}

IlLocal site_local(Site *site, unsigned slot, Type *type)
{
    if (!site->has_local[slot])
        site->locals[slot] = il_new_local(site->il, type);
    site->has_local[slot] = true;
    return site->locals[slot];
}

void site_store_new_memory(Site *site)
{
    IlLocal memory = il_new_local(site->il, type_primitive(ELEMENT_I));
    IlLocal size = il_new_local(site->il, type_primitive(ELEMENT_U));
    il_op(site->il, IL_CONV_U);
    il_op(site->il, IL_DUP);
    il_store(site->il, size);
    site_call(site, &METHOD_ALLOCATE);
    il_store(site->il, memory);
    il_load(site->il, memory);
    il_load(site->il, size);
    site_call(site, &METHOD_CLEAR);
    site_begin_native(site);
    il_load(site->il, memory);
    site_store_native(site);
}

void site_free_memory(Site *site)
{
    site_load_native(site);
    site_call(site, &METHOD_FREE_MEMORY);
}

/* The steps */

enum { NEEDS_MANAGED = 1, NEEDS_NATIVE = 2 };

/* A converter that allocates is spared null pointers. */
static void run(Site *site, Step step, unsigned needs)
{
    if (!step)
        return;
    if (!site->conversion->converter->allocate_native) {
        step(site);
        return;
    }
    IlLabel done = il_new_label(site->il);
    if (needs & NEEDS_MANAGED) {
        site_load_managed(site);
        il_branch(site->il, IL_BRFALSE, done);
    }
    if (needs & NEEDS_NATIVE) {
        site_load_native(site);
        il_branch(site->il, IL_BRFALSE, done);
    }
    step(site);
    il_mark(site->il, done);
}

void site_allocate_native(Site *site)
{
    Step step = site->conversion->converter->allocate_native;
    if (!step)
        return;
    site_begin_native(site);
    il_load_pointer(site->il, NULL);
    site_store_native(site);
    run(site, step, NEEDS_MANAGED);
}

void site_allocate_managed(Site *site)
{
    Step step = site->conversion->converter->allocate_managed;
    if (!step)
        return;
    site_begin_managed(site);
    il_op(site->il, IL_LDNULL);
    site_store_managed(site);
    run(site, step, NEEDS_NATIVE);
}

void site_to_native(Site *site)
{
    const Converter *converter = site->conversion->converter;
    run(site, converter->to_native, NEEDS_MANAGED | NEEDS_NATIVE);
    if (converter->to_native_method) {
        site_begin_native(site);
        site_load_managed(site);
        site_call(site, converter->to_native_method);
        site_store_native(site);
    }
}

void site_to_managed(Site *site)
{
    const Converter *converter = site->conversion->converter;
    run(site, converter->to_managed, NEEDS_MANAGED | NEEDS_NATIVE);
    if (converter->to_managed_method) {
        site_begin_managed(site);
        site_load_native(site);
        site_call(site, converter->to_managed_method);
        site_store_managed(site);
    }
}

void site_expect(Site *site)
{
    run(site, site->conversion->converter->expect, 0);
}

/* The pointer is cleared, so that destroying a struct twice frees nothing twice. */
void site_release_native(Site *site)
{
    const Converter *converter = site->conversion->converter;
    run(site, converter->release_native, NEEDS_NATIVE);
    if (converter->release_method) {
        site_load_native(site);
        site_call(site, converter->release_method);
        site_begin_native(site);
        il_load_pointer(site->il, NULL);
        site_store_native(site);
    }
}

void site_release_managed(Site *site)
{
    run(site, site->conversion->converter->release_managed, NEEDS_MANAGED);
}

void cleanup_list_open(IlBuilder *il, CleanupList *list)
{
    *list = (CleanupList){.place = place_local(il_new_local(il, core_types.object))};
}

void cleanup_list_destroy(IlBuilder *il, const CleanupList *list)
{
    if (!list->is_used)
        return;
    place_address(il, list->place);
    il_method(il, IL_CALL, known_method(&METHOD_DESTROY_CLEANUP_LIST));
}
