/* The entry points of NativeLibrary and Marshal. */
#include "corelib/entry_points.h"
#include "interop/callbacks.h"
#include "interop/libraries.h"
#include "interop/native_layout.h"
#include "interop/pinvoke.h"
#include "types/names.h"
#include "vm/thread.h"

/* NativeLibrary */

static const char *to_utf8(Arena *arena, const uint16_t *text)
{
    return utf16_to_utf8(arena, text, utf16_length(text));
}

/* What a program's own resolver throws gets through in any case. */
static void forgive_absence(WideBool throws, Error *err)
{
    if (!throws && err->kind == ERR_DLL_NOT_FOUND)
        error_clear(err);
}

static void *load_from_path(const uint16_t *path, WideBool throws, Error *err)
{
    Arena arena = arena_open();
    void *library = library_load_path(to_utf8(&arena, path), err);
    arena_close(&arena);
    forgive_absence(throws, err);
    return library;
}

static void *load_by_name(const uint16_t *name, QCallAssembly caller, WideBool has_flags, uint32_t flags,
                          WideBool throws, Error *err)
{
    SearchPath search = has_flags ? (SearchPath){true, flags} : library_search_path(caller.assembly->module, 0);
    Arena arena = arena_open();
    void *library = library_load_name(to_utf8(&arena, name), caller.assembly, search, err);
    arena_close(&arena);
    forgive_absence(throws, err);
    return library;
}

static const void *get_symbol(void *library, const uint16_t *name, WideBool throws, Error *err)
{
    Arena arena = arena_open();
    const char *text = to_utf8(&arena, name);
    const void *symbol = library_symbol(library, text);
    if (!symbol && throws)
        error_set(err, ERR_ENTRY_POINT_NOT_FOUND, "Unable to find an entry point named '%s' in shared library.", text);
    arena_close(&arena);
    return symbol;
}

/* Marshal */

static void prelink(Method *method, Error *err)
{
    if (method->attributes & METHOD_ATTR_PINVOKE && method->module != core_types.module)
        pinvoke_find_function(method, err);
}

static void explain_missing_layout(const Type *type, Error *err)
{
    if (err->kind != ERR_MARSHAL_DIRECTIVE)
        return;
    Arena arena = arena_open();
    error_set(err, ERR_ARGUMENT,
              "Type '%s' cannot be marshaled as an unmanaged structure; no meaningful size or offset can be computed.",
              names_type(&arena, type));
    arena_close(&arena);
}

static int32_t size_of(QCallTypeHandle handle, MAYBE_UNUSED WideBool throws, Error *err)
{
    NativeLayout layout = {0};
    if (!native_layout(qcall_type(handle), &layout, err))
        explain_missing_layout(qcall_type(handle), err);
    return (int32_t)layout.size;
}

static intptr_t offset_of(Field *field, Error *err)
{
    uint32_t offset;
    if (!native_layout_offset(field, &offset, err))
        explain_missing_layout(field->owner, err);
    return offset;
}

/* Without a stub, CoreLib copies `size` bytes itself. */
static WideBool struct_marshaller(uintptr_t handle, const void **stub, size_t *size, Error *err)
{
    Type *type = type_from_handle(handle);
    NativeLayout layout;
    if (!native_layout(type, &layout, err)) {
        if (err->kind == ERR_MARSHAL_DIRECTIVE)
            error_clear(err);
        return false;
    }
    if (!layout.is_blittable)
        return error_set(err, ERR_MARSHAL_DIRECTIVE, "claret cannot marshal '%s', which is not blittable.", type->name);
    *stub = NULL;
    *size = type->is_value_type ? layout.size : MIN(layout.size, type->instance_bytes);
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
