/* Loads everything in a few framework assemblies: each type, signature and local, each token in each method's IL,
 * and the target of each interface method on each concrete class. All of it is valid, so nothing may fail. */
#include "framework.h"

#include "metadata/il_reader.h"
#include "types/access.h"
#include "types/cast.h"
#include "types/dispatch.h"
#include "types/names.h"

static bool check_member(Method *caller, Token token, Type *constraint, Error *err)
{
    Member member;
    if (!resolve_member(caller, token, &member, err))
        return false;
    if (member.type)
        return access_check_type(caller, member.type, err) && type_load(member.type, LOAD_FULL, err);
    if (member.field)
        return access_check_field(caller, member.field, err) && field_load(member.field, err);
    ConstrainedKind kind;
    if (constraint && !constraint->is_open && !dispatch_constrained(constraint, member.method, &kind, err))
        return false;
    return access_check_method(caller, member.method, err) && method_signature(member.method, err) &&
           (member.method->is_open || cast_check_method_constraints(member.method, err));
}

static bool check_body(Arena *arena, Method *method, Error *err)
{
    IlBody body;
    LocalList locals;
    if (!method_body(method, arena, &body, err) || !method_locals(method, &body, arena, &locals, err))
        return false;
    Type *constraint = NULL;
    IlInstruction instruction;
    for (uint32_t offset = 0; il_decode(body.code, offset, &instruction); offset = instruction.next) {
        IlOperand operand = il_op_info(instruction.opcode)->operand;
        if (operand == OPERAND_SIGNATURE && !resolve_signature(method, instruction.token, arena, err))
            return false;
        bool names_member = operand >= OPERAND_METHOD && operand != OPERAND_SIGNATURE && operand != OPERAND_STRING;
        if (names_member && !check_member(method, instruction.token, constraint, err))
            return false;
        constraint = instruction.opcode == IL_CONSTRAINED ? resolve_type(method, instruction.token, err) : NULL;
    }
    return true;
}

static bool check_dispatch(Type *type, Error *err)
{
    for (uint32_t i = 0; i < type->interface_count && !type_is_abstract(type); i++) {
        for (uint32_t j = 0; j < type_method_count(type->interfaces[i]); j++) {
            Method *declared = type_method_at(type->interfaces[i], j);
            if (method_is_final(declared))
                continue;
            const Method *target = dispatch_resolve(type, declared, err);
            if (!target)
                return false;
            assert_int_equal(method_parameter_count(target), method_parameter_count(declared));
            assert_int_equal(method_is_static(target), method_is_static(declared));
        }
    }
    return true;
}

static bool check_type(Arena *arena, Type *type, Error *err)
{
    if (!type_load(type, LOAD_FULL, err) || !type_load(type, LOAD_STATICS, err) || !check_dispatch(type, err))
        return false;
    for (uint32_t i = 0; i < type_field_count(type); i++) {
        Field *field = type_field_at(type, i);
        if (!field_type(field, err) || (field->kind == FIELD_KIND_RVA && !field_rva_data(field, err)))
            return false;
    }
    for (uint32_t i = 0; i < type_method_count(type); i++) {
        Method *method = type_method_at(type, i);
        if (!method_signature(method, err) || (method_has_body(method) && !check_body(arena, method, err)))
            return error_note(err, "in %s", method->name);
    }
    return true;
}

static void loads_everything(void **state)
{
    Module *module = framework_module(*state);
    uint32_t failures = 0;
    for (uint32_t row = 1; row <= md_row_count(&module->md, MD_TYPE_DEF); row++) {
        Arena arena = arena_open();
        Error err;
        Type *type = type_from_definition(module, token_make(MD_TYPE_DEF, row), &err);
        if (!type || !check_type(&arena, type, &err)) {
            print_error("%s: %s\n", type ? names_type(&arena, type) : "a type", err.message);
            failures++;
        }
        arena_close(&arena);
    }
    assert_int_equal(failures, 0);
}

#define ASSEMBLY_TEST(simple_name)                                                           \
    {                                                                                        \
        .name = (simple_name), .test_func = loads_everything, .initial_state = (simple_name) \
    }

int main(void)
{
    const struct CMUnitTest tests[] = {
        ASSEMBLY_TEST("System.Private.CoreLib"),
        ASSEMBLY_TEST("System.Linq"),
        ASSEMBLY_TEST("System.Collections.Immutable"),
        ASSEMBLY_TEST("System.Runtime.Numerics"),
        ASSEMBLY_TEST("System.Text.Json"),
        ASSEMBLY_TEST("System.Net.Http"),
    };
    return cmocka_run_group_tests(tests, framework_start, NULL);
}
