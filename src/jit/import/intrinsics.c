/* Recognises CoreLib's intrinsic methods, by name the first time and by row after that. */
#include "jit/import/intrinsics.h"
#include "jit/import/target.h"
#include "jit/import/vector_methods.h"
#include "types/assembly.h"
#include "types/known.h"

#include "jit/import/known.def"

#include <string.h>

static INTRINSIC_HANDLER(do_nothing)
{
    return !call->checks_null;
}

static INTRINSIC_HANDLER(give_zero)
{
    return give_scalar(im, build_integer(im, ir_value_type(shape_scalar(call->signature->return_type)), 0));
}

static INTRINSIC_HANDLER(answer_support_query)
{
    return give(im, value_boolean(im, target_supports_class(call->method->owner)));
}

static INTRINSIC_HANDLER(expand_instruction)
{
    if (target_supports_class(call->method->owner))
        return target_expand_instruction(im, call);
    Type *type = call->signature->return_type;
    lower_throw_message(im, ERR_PLATFORM_NOT_SUPPORTED, "");
    if (!is_void(type))
        push(im, value_of_temporary(im, ir_new_local(im->function, require_shape(im, type), 0), type));
    return true;
}

typedef struct Intrinsic {
    const char *name_space;
    const char *type;
    const char *method;
    IntrinsicHandler *handler;
    int variant;
} Intrinsic;

enum { ROW_UNKNOWN, ROW_ORDINARY, ROW_SUPPORT_QUERY, ROW_INSTRUCTION, ROW_VECTOR, FIRST_NAMED_ROW };

static const Intrinsic intrinsics[] = {
    [ROW_SUPPORT_QUERY] = {.handler = answer_support_query},
    [ROW_INSTRUCTION] = {.handler = expand_instruction},
    [ROW_VECTOR] = {.handler = expand_vector_method},
#define INTRINSIC(...) {__VA_ARGS__},
#include "jit/import/intrinsics.def"
#undef INTRINSIC
};

_Static_assert(COUNT_OF(intrinsics) <= UINT8_MAX, "a row is remembered in a byte");

Type *outermost_type(Type *type)
{
    Error ignored;
    while (type && type_enclosing_token(type))
        type = type_from_definition(type->module, type_enclosing_token(type), &ignored);
    return type;
}

static bool is_instruction_set(Type *type)
{
    type = outermost_type(type);
    return type && strncmp(type->name_space, INSTRUCTION_SET_NAMESPACE, sizeof INSTRUCTION_SET_NAMESPACE - 1) == 0;
}

static uint8_t find_row(const Method *method)
{
    Type *owner = method->owner;
    for (size_t row = FIRST_NAMED_ROW; row < COUNT_OF(intrinsics); row++) {
        const Intrinsic *intrinsic = &intrinsics[row];
        if (intrinsic->method[0] == method->name[0] && strcmp(intrinsic->type, owner->name) == 0 &&
            strcmp(intrinsic->method, method->name) == 0 && strcmp(intrinsic->name_space, owner->name_space) == 0)
            return (uint8_t)row;
    }
    if (is_vector_method(method))
        return ROW_VECTOR;
    if (!method_is_static(method) || !type_is_abstract(owner) || !is_instruction_set(owner))
        return ROW_ORDINARY;
    if (strcmp(method->name, INSTRUCTION_SET_QUERY) == 0)
        return ROW_SUPPORT_QUERY;
    return (method->attributes & ACCESS_MASK) == ACCESS_PRIVATE ? ROW_ORDINARY : ROW_INSTRUCTION;
}

static const Intrinsic *find_intrinsic(const Method *method)
{
    static _Atomic(_Atomic uint8_t *) rows_by_definition;
    Module *corelib = core_types.module;
    if (method->module != corelib || method->kind != METHOD_KIND_DEFINED)
        return NULL;
    _Atomic uint8_t *rows = atomic_load(&rows_by_definition);
    if (UNLIKELY(!rows)) {
        rows = loader_allocate(corelib->loader, md_row_count(&corelib->md, MD_METHOD_DEF) + 1);
        atomic_store(&rows_by_definition, rows);
    }
    _Atomic uint8_t *remembered = &rows[token_row(method->token)];
    uint8_t row = atomic_load_explicit(remembered, memory_order_relaxed);
    if (row == ROW_UNKNOWN) {
        row = find_row(method);
        atomic_store_explicit(remembered, row, memory_order_relaxed);
    }
    return row == ROW_ORDINARY ? NULL : &intrinsics[row];
}

bool is_intrinsic(const Method *method)
{
    return find_intrinsic(method) != NULL;
}

bool try_intrinsic(Importer *im, Call *call)
{
    const Intrinsic *intrinsic = find_intrinsic(call->method);
    return intrinsic && intrinsic->handler(im, call, intrinsic->variant);
}
