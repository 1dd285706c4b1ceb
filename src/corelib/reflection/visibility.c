/* corelib/reflection/visibility.c: Type.IsVisible, and which custom attributes reflection shows. */
#include "corelib/reflection/results.h"
#include "metadata/blob.h"
#include "types/access.h"
#include "types/assembly.h"

/* Who is looking. With no assembly, it is the public at large. */
typedef struct Viewer {
    const Assembly *assembly;
    bool is_type; /* and so may inherit what is protected; its compiler has checked that it does */
} Viewer;

static bool grants_access(const Viewer *viewer, const Assembly *target, unsigned access)
{
    if (access == ACCESS_PUBLIC || viewer->assembly == target)
        return true;
    if (!viewer->assembly)
        return false;
    if (viewer->is_type && (access == ACCESS_FAMILY || access == ACCESS_FAMILY_OR_ASSEMBLY))
        return true;
    bool is_open_to_friends = access == ACCESS_ASSEMBLY || access == ACCESS_FAMILY_OR_ASSEMBLY ||
                              (access == ACCESS_FAMILY_AND_ASSEMBLY && viewer->is_type);
    return (is_open_to_friends && assembly_is_friend(target, viewer->assembly)) ||
           assembly_ignores_access_checks(viewer->assembly, target);
}

static bool sees_definition(const Viewer *viewer, const Type *type)
{
    const Metadata *md = &type->module->md;
    uint32_t row = token_row(type->token);
    for (unsigned depth = 0; row && depth < MD_NESTING_LIMIT; depth++) {
        uint32_t access = access_of_type(md_cell(md, MD_TYPE_DEF_FLAGS, row));
        if (!grants_access(viewer, type_assembly(type), access))
            return false;
        row = md_enclosing_type(md, row);
    }
    return true;
}

static bool sees_type(const Viewer *viewer, const Type *type);

static bool sees_all(const Viewer *viewer, Type *const *types, uint32_t count)
{
    for (uint32_t index = 0; index < count; index++) {
        if (!sees_type(viewer, types[index]))
            return false;
    }
    return true;
}

static bool sees_type(const Viewer *viewer, const Type *type)
{
    if (type_is_generic_parameter(type))
        return true;
    if (type->element == ELEMENT_FNPTR)
        return sees_type(viewer, type->signature->return_type) &&
               sees_all(viewer, type->signature->parameters, type->signature->parameter_count);
    if (!type->token)
        return sees_type(viewer, type->target);
    return sees_definition(viewer, type) && sees_all(viewer, type->arguments, type->argument_count);
}

static WideBool is_exported(QCallTypeHandle type)
{
    return sees_type(&(Viewer){0}, qcall_type(type));
}

/* A null constructor stands for the one without parameters. `decorated` is null unless the attribute is in a type. */
static WideBool is_attribute_visible(QCallTypeHandle attribute_handle, const Method *constructor,
                                     QCallTypeHandle decorated, QCallModule module)
{
    Type *attribute = qcall_type(attribute_handle);
    Viewer viewer = {module.module->assembly, qcall_type(decorated) != NULL};
    if (!constructor)
        constructor = type_default_constructor(attribute);
    unsigned access = constructor ? constructor->attributes & ACCESS_MASK : ACCESS_PUBLIC;
    return sees_type(&viewer, attribute) && grants_access(&viewer, type_assembly(attribute), access);
}

#include "corelib/reflection/visibility.def"
