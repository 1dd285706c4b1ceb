/* corelib/assembly_resources.c: manifest resources (ECMA-335 II.22.24). */
#include "corelib/entry_points.h"
#include "types/type.h"
#include "vm/assembly_objects.h"
#include "vm/objects.h"

/* System.Reflection.ResourceLocation. */
enum { LOCATION_NONE = -1, LOCATION_EMBEDDED = 1, LOCATION_OTHER_ASSEMBLY = 2, LOCATION_MANIFEST_FILE = 4 };

typedef struct Resource {
    Assembly *assembly;
    uint32_t row; /* 0 if there is no such resource */
    Token file;   /* nil if it is embedded */
} Resource;

static uint32_t resource_row(const Assembly *assembly, const char *name)
{
    const Metadata *md = &assembly->module->md;
    for (uint32_t row = 1; row <= md_row_count(md, MD_MANIFEST_RESOURCE); row++) {
        if (strcmp(md_string(md, MD_MANIFEST_RESOURCE_NAME, row), name) == 0)
            return row;
    }
    return 0;
}

static MAY_GC bool follow_forwarders(Assembly *assembly, const char *name, Resource *found, Error *err)
{
    for (int links = 0; links < FORWARDING_LIMIT; links++) {
        uint32_t row = resource_row(assembly, name);
        Token home = md_token(&assembly->module->md, MD_MANIFEST_RESOURCE_IMPLEMENTATION, row);
        if (token_is_nil(home) || token_table(home) != MD_ASSEMBLY_REF) {
            *found = (Resource){assembly, row, home};
            return true;
        }
        assembly = module_bind_reference(assembly->module, token_row(home), err);
        if (!assembly)
            return false;
    }
    return module_bad_image(assembly->module, err,
                            "resource %s is forwarded in a cycle, or among more than %d assemblies", name,
                            FORWARDING_LIMIT);
}

static MAY_GC bool search(Assembly *assembly, const char *name, Resource *found, Error *err)
{
    if (!follow_forwarders(assembly, name, found, err))
        return false;
    Assembly *offered = NULL;
    if (!found->row && !assembly_raise_resource_resolve(assembly, name, &offered, err))
        return false;
    return !offered || follow_forwarders(offered, name, found, err);
}

/* False also when there is no such resource, which is not an error. */
static MAY_GC bool find_resource(Assembly *assembly, const uint16_t *name, Resource *found, Error *err)
{
    *found = (Resource){0};
    if (!name)
        return error_set_kind(err, ERR_ARGUMENT_NULL);
    if (!name[0])
        return error_set(err, ERR_ARGUMENT, "String cannot have zero length.");
    Arena scratch = arena_open();
    bool searched = search(assembly, utf16_string_to_utf8(&scratch, name), found, err);
    arena_close(&scratch);
    return searched && found->row;
}

static const uint8_t *get_resource(QCallAssembly target, const uint16_t *name, uint32_t *length, Error *err)
{
    Resource resource;
    Bytes content;
    if (!find_resource(target.assembly, name, &resource, err) || !token_is_nil(resource.file))
        return NULL;
    const Module *module = resource.assembly->module;
    if (!pe_resource(&module->image, md_cell(&module->md, MD_MANIFEST_RESOURCE_OFFSET, resource.row), &content, err))
        return NULL;
    *length = (uint32_t)content.size;
    return content.data;
}

static int32_t get_resource_info(QCallAssembly target, const uint16_t *name, ObjectHandleOnStack other_assembly,
                                 MAYBE_UNUSED StringHandleOnStack file_name, Error *err)
{
    Resource resource;
    if (!find_resource(target.assembly, name, &resource, err) || !token_is_nil(resource.file))
        return LOCATION_NONE; /* .NET has no assemblies of several files */
    if (resource.assembly == target.assembly)
        return LOCATION_EMBEDDED | LOCATION_MANIFEST_FILE;
    stack_handle_set(other_assembly, assembly_object(resource.assembly, err));
    return LOCATION_EMBEDDED | LOCATION_MANIFEST_FILE | LOCATION_OTHER_ASSEMBLY;
}

static void get_resource_names(QCallAssembly target, ObjectHandleOnStack result, Error *err)
{
    Thread *self = thread_self();
    const Metadata *md = &target.assembly->module->md;
    uint32_t count = md_row_count(md, MD_MANIFEST_RESOURCE);
    stack_handle_set(result, array_new_of(self, core_types.string, count, err));
    for (uint32_t i = 0; i < count && stack_handle_get(result); i++) {
        String *name = string_from_utf8(self, md_string(md, MD_MANIFEST_RESOURCE_NAME, i + 1), err);
        if (!name)
            return;
        array_set_reference((Array *)stack_handle_get(result), i, name);
    }
}

#include "corelib/assembly_resources.def"
