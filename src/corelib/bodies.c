#include "corelib/bodies.h"

#include "corelib/entry_points.h"
#include "corelib/unsafe_accessors.h"
#include "interop/callbacks.h"
#include "interop/pinvoke.h"
#include "vm/cells.h"
#include "vm/il_builder.h"

#include "corelib/bodies_known.def"

/* The static linker defines these around the section. */
extern const BodyRow first_row[] __asm__("__start_body_rows");
extern const BodyRow end_of_rows[] __asm__("__stop_body_rows");

/* CoreLib leaves this finalizer empty, for a collector that knows the class. The handle's low bits are tags. */
static Method *weak_reference_finalizer(Method *method, MAYBE_UNUSED Error *err)
{
    Field *handle = field_on(method->owner, known_field(&FIELD_WEAK_REFERENCE_HANDLE));
    IlBuilder il = il_open();
    IlLocal address = il_new_local(&il, type_primitive(ELEMENT_I));
    IlLabel done = il_new_label(&il);
    il_load_argument(&il, 0);
    il_field(&il, IL_LDFLD, handle);
    il_load_pointer(&il, (const void *)~(uintptr_t)3);
    il_op(&il, IL_AND);
    il_store(&il, address);
    il_load(&il, address);
    il_branch(&il, IL_BRFALSE, done);
    il_load_argument(&il, 0);
    il_load_pointer(&il, NULL);
    il_field(&il, IL_STFLD, handle);
    il_load(&il, address);
    il_method(&il, IL_CALL, known_method(&METHOD_FREE_HANDLE));
    il_mark(&il, done);
    il_op(&il, IL_RET);
    return il_finish_like(&il, method);
}

static BodyMaker find_maker(const Method *method)
{
    if (!method_has_body(method) && unsafe_accessor_is(method))
        return unsafe_accessor_body;
    if (method->module != core_types.module)
        return NULL;
    for (const BodyRow *row = first_row; row < end_of_rows; row++) {
        if (strcmp(row->method, method->name) == 0 && strcmp(row->type, method->owner->name) == 0 &&
            strcmp(row->name_space, method->owner->name_space) == 0)
            return row->make;
    }
    return NULL;
}

static bool replace_body(Method *method, Method **body, Error *err)
{
    BodyMaker make = find_maker(method);
    if (!make)
        return true;
    if (!method_prepare_call(method, err))
        return false;
    error_clear(err);
    *body = make(method, err);
    return err->kind == ERR_NONE;
}

const LinkerCallbacks corelib_linker_callbacks = {
    .find_entry_point = entry_point_find,
    .replace_body = replace_body,
    .pinvoke_source = pinvoke_source,
    .native_entry = callback_for_method,
    .marshalling_stub = pinvoke_indirect_stub,
};

#include "corelib/bodies.def"
