/* Holds the entry points that CoreLib declares against those that claret implements or lists as unsupported. */
#include "corelib/entry_points.h"

#include "base/text.h"
#include "metadata/flags.h"
#include "types/assembly.h"
#include "types/binder.h"
#include "types/names.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

typedef enum Reason { REASON_WINDOWS, REASON_DEBUGGER, REASON_HOT_RELOAD, REASON_UNREACHED } Reason;

static const struct {
    Reason reason;
    const char *name;
} unsupported[] = {
#define UNSUPPORTED(reason, name) {REASON_##reason, name},
#include "corelib/unsupported.def"
#undef UNSUPPORTED
};

static Arena arena;
static VECTOR(const char *) declared;

/* Null if the method is neither a QCall nor an FCall. */
static const char *entry_point_name(const Method *method)
{
    const Metadata *md = &method->module->md;
    if (method->impl_attributes & IMPL_ATTR_INTERNAL_CALL)
        return arena_format(&arena, "%s::%s", names_type(&arena, method->owner), method->name);
    if (!(method->attributes & METHOD_ATTR_PINVOKE))
        return NULL;
    uint32_t import = md_find(md, MD_IMPL_MAP_MEMBER, method->token);
    const char *library = md_string(md, MD_MODULE_REF_NAME, md_cell(md, MD_IMPL_MAP_SCOPE, import));
    return strcmp(library, "QCall") == 0 ? md_string(md, MD_IMPL_MAP_NAME, import) : NULL;
}

static bool add_declared(uint32_t row, Error *err)
{
    Type *type = type_from_definition(core_types.module, token_make(MD_TYPE_DEF, row), err);
    for (uint32_t i = 0; type && i < type_method_count(type); i++) {
        const char *name = entry_point_name(type_method_at(type, i));
        if (name)
            VECTOR_PUSH(&arena, &declared, name);
    }
    return type;
}

static int read_corelib(MAYBE_UNUSED void **state)
{
    arena = arena_open();
    const char *folder = getenv("CLARET_TEST_FRAMEWORK");
    BinderPaths paths = {.trusted_assemblies =
                             arena_format(&arena, "%s/System.Private.CoreLib.dll", folder ? folder : ".")};
    Error err;
    bool succeeded = spaces_start(&err) && binder_start(&paths, &err) && types_start(binder_corelib()->module, &err);
    for (uint32_t row = 1; succeeded && row <= md_row_count(&core_types.module->md, MD_TYPE_DEF); row++)
        succeeded = add_declared(row, &err);
    if (!succeeded)
        print_error("%s\n", err.message);
    return !succeeded;
}

static bool is_listed(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(unsupported); i++) {
        if (strcmp(unsupported[i].name, name) == 0)
            return true;
    }
    return false;
}

static bool is_declared(const char *name)
{
    VECTOR_EACH(other, &declared) {
        if (strcmp(*other, name) == 0)
            return true;
    }
    return false;
}

static void each_entry_point_is_implemented_or_listed(MAYBE_UNUSED void **state)
{
    assert_true(is_declared("Environment_Exit") && is_declared("System.Math::Sqrt"));
    unsigned missing = 0;
    VECTOR_EACH(name, &declared) {
        if (!entry_point_find(*name) && !is_listed(*name)) {
            print_error("%s is neither implemented nor in corelib/unsupported.def\n", *name);
            missing++;
        }
    }
    assert_int_equal(missing, 0);
}

static void the_list_holds_nothing_else(MAYBE_UNUSED void **state)
{
    for (size_t i = 0; i < COUNT_OF(unsupported); i++) {
        if (entry_point_find(unsupported[i].name) || !is_declared(unsupported[i].name))
            fail_msg("%s is implemented, or is not CoreLib's", unsupported[i].name);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_entry_point_is_implemented_or_listed),
        cmocka_unit_test(the_list_holds_nothing_else),
    };
    return cmocka_run_group_tests(tests, read_corelib, NULL);
}
