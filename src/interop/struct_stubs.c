#include "interop/struct_stubs.h"

enum { ARGUMENT_MANAGED, ARGUMENT_NATIVE, ARGUMENT_OPERATION, ARGUMENT_CLEANUP };

static void for_each_field(IlBuilder *il, const NativeLayout *layout, void (*step)(Site *site))
{
    if (layout->parent)
        for_each_field(il, layout->parent, step);
    CleanupList cleanup = {.place = place_through(place_argument(ARGUMENT_CLEANUP), 0)};
    for (const NativeField *member = layout->fields; member < layout->fields + layout->field_count; member++) {
        const Conversion *conversion = &member->conversion;
        for (uint32_t i = 0; i < MAX(layout->type->inline_array_length, 1); i++) {
            uint32_t managed = member->field->offset + i * conversion->managed->size;
            step(
                &(Site){.il = il,
                        .conversion = conversion,
                        .managed = place_through(place_argument(ARGUMENT_MANAGED), managed),
                        .native = place_through(place_argument(ARGUMENT_NATIVE), member->offset + i * conversion->size),
                        .cleanup = &cleanup});
        }
    }
}

static void branch_unless(IlBuilder *il, StructOperation operation, IlLabel otherwise)
{
    il_load_argument(il, ARGUMENT_OPERATION);
    il_load_int(il, (int32_t)operation);
    il_branch(il, IL_BNE_UN, otherwise);
}

/* Zeroing first makes releasing right at any point, should a field fail. */
static void emit_to_native(IlBuilder *il, const NativeLayout *layout)
{
    il_load_argument(il, ARGUMENT_NATIVE);
    il_load_int(il, 0);
    il_load_int(il, (int32_t)layout->size);
    il_op(il, IL_INITBLK);
    for_each_field(il, layout, site_to_native);
}

static Method *make_stub(const NativeLayout *layout)
{
    IlBuilder builder = il_open();
    IlBuilder *il = &builder;
    IlLabel not_to_native = il_new_label(il);
    IlLabel not_to_managed = il_new_label(il);
    branch_unless(il, STRUCT_TO_NATIVE, not_to_native);
    emit_to_native(il, layout);
    il_op(il, IL_RET);
    il_mark(il, not_to_native);
    branch_unless(il, STRUCT_TO_MANAGED, not_to_managed);
    for_each_field(il, layout, site_to_managed);
    il_op(il, IL_RET);
    il_mark(il, not_to_managed);
    for_each_field(il, layout, site_release_native);
    il_op(il, IL_RET);
    Signature *signature =
        il_signature(il, type_primitive(ELEMENT_VOID), 4, place_byref_to(type_primitive(ELEMENT_U1)),
                     type_primitive(ELEMENT_I), type_primitive(ELEMENT_I4), place_byref_to(core_types.object));
    return il_finish(il, "MarshalStruct", signature, NULL);
}

Method *struct_stub(const NativeLayout *layout)
{
    Method *known = layout->stub;
    if (known)
        return known;
    Method *made = make_stub(layout);
    return atomic_compare_exchange_strong(&((NativeLayout *)layout)->stub, &known, made) ? made : known;
}
