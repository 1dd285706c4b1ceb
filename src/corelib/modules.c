/* corelib/modules.c: RuntimeModule and ModuleHandle. */
#include "corelib/entry_points.h"
#include "corelib/reflection/results.h"
#include "types/assembly.h"
#include "types/dynamic_module.h"
#include "types/resolve.h"
#include "vm/member_objects.h"
#include "vm/objects.h"

/* System.Reflection.PortableExecutableKinds. */
enum { KIND_IL_ONLY = 0x1, KIND_PE32_PLUS = 0x4, KIND_PREFERS_32_BITS = 0x10 };

static uint32_t get_stream_version(QCallModule target)
{
    return target.module->md.stream_version;
}

static Token get_token(MAYBE_UNUSED QCallModule target)
{
    return token_make(MD_MODULE, 1);
}

/* A ReadyToRun image answers as the IL that it was made from. */
static void get_pe_kind(QCallModule target, int32_t *kind, int32_t *machine)
{
    const PeImage *image = &target.module->image;
    *machine = image->was_any_cpu ? PE_MACHINE_I386 : image->machine;
    *kind = target.module->assembly->is_dynamic ? 0 : KIND_IL_ONLY;
    if (image->is_64_bit && !image->was_any_cpu)
        *kind |= KIND_PE32_PLUS;
    if (image->cli_flags & CLI_32BIT_PREFERRED)
        *kind |= KIND_PREFERS_32_BITS;
}

static void get_scope_name(QCallModule target, StringHandleOnStack result, Error *err)
{
    result_set_string(result, md_string(&target.module->md, MD_MODULE_NAME, 1), err);
}

static void get_path(QCallModule target, StringHandleOnStack result, Error *err)
{
    const Assembly *assembly = target.module->assembly;
    const char *placeholder = assembly->is_dynamic ? "<In Memory Module>" : "<Unknown>";
    result_set_string(result, assembly->path ? assembly->path : placeholder, err);
}

static void get_module_type(QCallModule target, ObjectHandleOnStack result, Error *err)
{
    Token token = token_make(MD_TYPE_DEF, MODULE_TYPE_ROW);
    if (target.module->dynamic && !dynamic_type_is_complete(target.module, token))
        return; /* CoreLib keeps any other answer, and the global members are yet to come */
    Type *type = type_from_definition(target.module, token, err);
    if (type)
        stack_handle_set(result, type_object(thread_self(), type, err));
}

static Type **types_from_handles(Arena *arena, const uintptr_t *handles, int32_t count)
{
    Type **types = count > 0 ? ARENA_ARRAY(arena, Type *, count) : NULL;
    for (int32_t i = 0; i < count; i++)
        types[i] = type_from_handle(handles[i]);
    return types;
}

static GenericContext generics_from_handles(Arena *arena, const uintptr_t *type_arguments, int32_t type_count,
                                            const uintptr_t *method_arguments, int32_t method_count)
{
    return (GenericContext){
        .type_arguments = types_from_handles(arena, type_arguments, type_count),
        .method_arguments = types_from_handles(arena, method_arguments, method_count),
        .type_argument_count = (uint32_t)type_count,
        .method_argument_count = (uint32_t)method_count,
    };
}

static void resolve_type_token(QCallModule target, Token token, const uintptr_t *type_arguments, int32_t type_count,
                               const uintptr_t *method_arguments, int32_t method_count, ObjectHandleOnStack result,
                               Error *err)
{
    Arena scratch = arena_open();
    GenericContext generics =
        generics_from_handles(&scratch, type_arguments, type_count, method_arguments, method_count);
    Type *type = resolve_type_in(target.module, token, &generics, err);
    arena_close(&scratch);
    if (type)
        stack_handle_set(result, type_object(thread_self(), type, err));
}

static Method *resolve_method_token(QCallModule target, Token token, const uintptr_t *type_arguments,
                                    int32_t type_count, const uintptr_t *method_arguments, int32_t method_count,
                                    Error *err)
{
    Arena scratch = arena_open();
    GenericContext generics =
        generics_from_handles(&scratch, type_arguments, type_count, method_arguments, method_count);
    Method *method = resolve_method_in(target.module, token, &generics, err);
    arena_close(&scratch);
    return method && type_load(method->owner, LOAD_FULL, err) ? method : NULL;
}

static void resolve_field_token(QCallModule target, Token token, const uintptr_t *type_arguments, int32_t type_count,
                                const uintptr_t *method_arguments, int32_t method_count, ObjectHandleOnStack result,
                                Error *err)
{
    Arena scratch = arena_open();
    GenericContext generics =
        generics_from_handles(&scratch, type_arguments, type_count, method_arguments, method_count);
    Field *field = resolve_field_in(target.module, token, &generics, err);
    arena_close(&scratch);
    if (field && field->kind == FIELD_KIND_LITERAL)
        error_set_kind(err, ERR_MISSING_FIELD); /* a constant has no handle; CoreLib then looks it up by name */
    else if (field)
        stack_handle_set(result, field_object(thread_self(), field, err));
}

#include "corelib/modules.def"
