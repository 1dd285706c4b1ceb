#include "corelib/bodies.h"

#include "corelib/entry_points.h"
#include "corelib/unsafe_accessors.h"
#include "interop/callbacks.h"
#include "interop/pinvoke.h"
#include "vm/cells.h"

#include <string.h>

/* The static linker defines these around the section. */
extern const BodyRow first_row[] __asm__("__start_body_rows");
extern const BodyRow end_of_rows[] __asm__("__stop_body_rows");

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
