#include "framework.h"

#include "base/text.h"
#include "types/binder.h"

#include <glob.h>
#include <stdio.h>
#include <stdlib.h>

static const char *trusted_list(Arena *arena, const char *folder)
{
    Text list = {.arena = arena};
    glob_t files;
    if (glob(arena_format(arena, "%s/*.dll", folder), 0, NULL, &files) != 0)
        return "";
    for (size_t i = 0; i < files.gl_pathc; i++)
        text_format(&list, "%s%s", i ? ":" : "", files.gl_pathv[i]);
    globfree(&files);
    return text_string(&list);
}

int framework_start(void **state)
{
    (void)state;
    const char *folder = getenv("CLARET_TEST_FRAMEWORK");
    if (!folder) {
        print_error("CLARET_TEST_FRAMEWORK is not set\n");
        return 1;
    }
    Arena arena = arena_open();
    BinderPaths paths = {.trusted_assemblies = trusted_list(&arena, folder)};
    Error err;
    bool started = spaces_start(&err) && binder_start(&paths, &err) && types_start(binder_corelib()->module, &err);
    if (!started)
        print_error("%s\n", err.message);
    arena_close(&arena);
    return !started;
}

Module *framework_module(const char *simple_name)
{
    AssemblyName name = assembly_name_simple(simple_name);
    BindRequest request = {.name = &name, .context = binder_default_context()};
    Error err;
    Assembly *assembly = binder_bind(&request, &err);
    assert_non_null(assembly);
    return assembly->module;
}

Type *core(const char *full_name)
{
    Type *type = resolve_core_type(full_name);
    assert_non_null(type);
    return type;
}

Type *generic(const char *full_name, Type *first, Type *second)
{
    Error err;
    Type *type = type_instantiate(core(full_name), (Type *[]){first, second}, second ? 2 : 1, &err);
    assert_non_null(type);
    return type;
}

Type *vector_of(Type *element)
{
    Error err;
    Type *type = type_vector_of(element, &err);
    assert_non_null(type);
    return type;
}

Type *loaded(Type *type)
{
    Error err;
    if (!type_load(type, LOAD_FULL, &err))
        fail_msg("%s", err.message);
    return type;
}

Method *method_named(Type *type, const char *name, int parameter_count)
{
    Method *method = type_find_method(type, name, parameter_count);
    assert_non_null(method);
    return method;
}
