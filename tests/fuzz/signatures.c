/* signatures.c: loads all that an assembly defines or names, which decodes each of its signatures. */
#include "fuzz.h"

#include "interop/native_layout.h"
#include "metadata/blob.h"
#include "types/cast.h"
#include "types/dispatch.h"
#include "types/names.h"
#include "types/resolve.h"
#include "vm/linker.h"

enum { COMPILED_METHODS = 2 };

typedef struct Survey {
    Arena arena;
    Error err;
    uint32_t choice;
} Survey;

static bool passes(Survey *survey, bool succeeded)
{
    return fuzz_succeeded(succeeded, &survey->err);
}

static void load_field(Survey *survey, Field *field)
{
    fuzz_touch_text(names_field(&survey->arena, field));
    if (passes(survey, field_type(field, &survey->err) && field_load(field, &survey->err)) &&
        field->kind == FIELD_KIND_RVA)
        passes(survey, field_rva_data(field, &survey->err));
}

static void load_method(Survey *survey, Method *method)
{
    Error *err = &survey->err;
    IlBody body;
    LocalList locals;
    MethodSource source;
    if (!passes(survey, method_signature(method, err))) {
        fuzz_touch_text(names_method_with_parameters(&survey->arena, method));
        return;
    }
    if (method_has_body(method))
        passes(survey, method_body(method, &survey->arena, &body, err) &&
                           method_locals(method, &body, &survey->arena, &locals, err));
    else if (!method->is_open) /* this makes the stub of a P/Invoke, a delegate or an accessor */
        passes(survey, linker_method_source(method, &source, err));
}

static void dispatch_all(Survey *survey, Type *type, Type *declaring)
{
    for (uint32_t index = 0; index < type_method_count(declaring); index++) {
        Method *declared = type_method_at(declaring, index);
        if (method_is_virtual(declared))
            passes(survey, dispatch_find(type, declared, &survey->err));
    }
}

static void load_type(Survey *survey, Type *type)
{
    Error *err = &survey->err;
    fuzz_touch_text(names_type(&survey->arena, type));
    if (!passes(survey, type_load(type, LOAD_FULL, err)))
        return;
    passes(survey, type_load(type, LOAD_STATICS, err));
    for (uint32_t index = 0; index < type_field_count(type); index++)
        load_field(survey, type_field_at(type, index));
    for (uint32_t index = 0; index < type_method_count(type); index++)
        load_method(survey, type_method_at(type, index));
    if (type->is_open)
        return;
    for (uint32_t index = 0; index < type->interface_count; index++) {
        Type *interface = type->interfaces[index];
        passes(survey, cast_is_assignable(type, interface, err) != CAST_FAILED);
        if (interface->module == type->module && passes(survey, type_load(interface, LOAD_FULL, err)))
            dispatch_all(survey, type, interface);
    }
    if (type_parent(type) && !type->is_value_type)
        dispatch_all(survey, type, type_parent(type));
    if (native_layout_is_declared(type))
        passes(survey, native_layout(type, err));
}

static void load_definitions(Survey *survey, Module *module)
{
    for (uint32_t row = 1; row <= md_row_count(&module->md, MD_TYPE_DEF); row++) {
        Type *type = type_from_definition(module, token_make(MD_TYPE_DEF, row), &survey->err);
        if (!passes(survey, type))
            continue;
        load_type(survey, type);
        Type *closed = type->is_open ? fuzz_close_type(type, survey->choice) : NULL;
        if (closed)
            load_type(survey, closed);
    }
}

static void resolve_table(Survey *survey, Module *module, MdTable table)
{
    Type *arguments[] = {core_types.string, type_primitive(ELEMENT_I4)};
    GenericContext generics = {arguments, arguments, COUNT_OF(arguments), COUNT_OF(arguments)};
    for (uint32_t row = 1; row <= md_row_count(&module->md, table); row++) {
        Member member;
        if (passes(survey, resolve_member_in(module, token_make(table, row), &generics, &member, &survey->err)) &&
            member.type)
            passes(survey, type_load(member.type, LOAD_FULL, &survey->err));
    }
}

static void load_everything(Module *module, uint32_t choice)
{
    static const MdTable references[] = {MD_TYPE_REF, MD_TYPE_SPEC, MD_MEMBER_REF, MD_METHOD_SPEC};
    Survey survey = {.arena = arena_open(), .choice = choice};
    for (unsigned index = 0; index < COMPILED_METHODS; index++)
        fuzz_compile(module, choice + index, false);
    load_definitions(&survey, module);
    for (size_t index = 0; index < COUNT_OF(references); index++)
        resolve_table(&survey, module, references[index]);
    assembly_has(module->assembly, ASSEMBLY_WRAPS_THROWS);
    assembly_is_friend(module->assembly, module->assembly);
    fuzz_touch_text(assembly_display_name(&survey.arena, module->assembly));
    arena_close(&survey.arena);
}

static void start(void)
{
    fuzz_start_runtime(false);
}

static void run(Bytes input)
{
    fuzz_with_module(input, load_everything);
}

const FuzzTarget fuzz_signatures = {"signatures", start, run, fuzz_mutate_metadata};
