/* The entry points of NativeLibrary and Marshal. */
#include "corelib/entry_points.h"
#include "interop/callbacks.h"
#include "interop/libraries.h"
#include "interop/pinvoke.h"
#include "interop/struct_stubs.h"
#include "types/names.h"
#include "vm/cells.h"
#include "vm/thread.h"

/* NativeLibrary */

/* What a program's own resolver throws gets through in any case. */
static void forgive_absence(WideBool throws, Error *err)
{
    if (!throws && err->kind == ERR_DLL_NOT_FOUND)
        error_clear(err);
}

static void *load_from_path(const uint16_t *path, WideBool throws, Error *err)
{
    Arena arena = arena_open();
    void *library = library_load_path(utf16_string_to_utf8(&arena, path), err);
    arena_close(&arena);
    forgive_absence(throws, err);
    return library;
}

static void *load_by_name(const uint16_t *name, QCallAssembly caller, WideBool has_flags, uint32_t flags,
                          WideBool throws, Error *err)
{
    SearchPath search = has_flags ? (SearchPath){true, flags} : library_search_path(caller.assembly->module, 0);
    Arena arena = arena_open();
    void *library = library_load_name(utf16_string_to_utf8(&arena, name), caller.assembly, search, err);
    arena_close(&arena);
    forgive_absence(throws, err);
    return library;
}

static const void *get_symbol(void *library, const uint16_t *name, WideBool throws, Error *err)
{
    Arena arena = arena_open();
    const char *text = utf16_string_to_utf8(&arena, name);
    const void *symbol = library_symbol(library, text);
    if (!symbol && throws)
        error_set(err, ERR_ENTRY_POINT_NOT_FOUND, "Unable to find an entry point named '%s' in shared library.", text);
    arena_close(&arena);
    return symbol;
}

/* Marshal */

static bool prelink(Method *method, Error *err)
{
    bool is_import = method->attributes & METHOD_ATTR_PINVOKE && method->module != core_types.module;
    return !is_import || pinvoke_prelink(method, err);
}

static const NativeLayout *measurable_layout(Type *type, Error *err)
{
    const NativeLayout *layout = native_layout(type, err);
    if (layout ? !layout->refusal : err->kind != ERR_MARSHAL_DIRECTIVE)
        return layout;
    Arena arena = arena_open();
    error_set(err, ERR_ARGUMENT,
              "Type '%s' cannot be marshaled as an unmanaged structure; no meaningful size or offset can be computed.",
              names_type(&arena, type));
    arena_close(&arena);
    return NULL;
}

static int32_t size_of(QCallTypeHandle handle, MAYBE_UNUSED WideBool throws, Error *err)
{
    Type *type = qcall_type(handle);
    if (type->element == ELEMENT_PTR || type->element == ELEMENT_FNPTR)
        return sizeof(void *);
    const NativeLayout *layout = measurable_layout(type, err);
    return layout ? (int32_t)layout->size : 0;
}

static intptr_t offset_of(Field *field, Error *err)
{
    const NativeLayout *layout = measurable_layout(field->owner, err);
    for (uint32_t i = 0; layout && i < layout->field_count; i++) {
        if (layout->fields[i].field == field)
            return layout->fields[i].offset;
    }
    return 0;
}

/* Without a stub, CoreLib copies `size` bytes itself. */
static WideBool struct_marshaller(uintptr_t handle, Cell **stub, size_t *size, Error *err)
{
    Type *type = type_from_handle(handle);
    const NativeLayout *layout = native_layout_is_declared(type) ? native_layout_usable(type, err) : NULL;
    if (!layout)
        return false;
    *stub = layout->is_blittable ? NULL : method_cell(struct_stub(layout));
    *size = MIN(layout->size, type->instance_bytes);
    return true;
}

static void delegate_for_function(const void *function, QCallTypeHandle type, ObjectHandleOnStack result, Error *err)
{
    stack_handle_set(result, pinvoke_delegate_for(function, qcall_type(type), err));
}

static const void *function_for_delegate(ObjectHandleOnStack delegate, Error *err)
{
    return callback_for_delegate(stack_handle_get(delegate), err);
}

static int32_t get_last_error(void)
{
    return thread_self()->last_pinvoke_error;
}

static void set_last_error(int32_t error)
{
    thread_self()->last_pinvoke_error = error;
}

#include "corelib/interop.def"
