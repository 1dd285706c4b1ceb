/* corelib/assemblies.c: what a RuntimeAssembly says about itself. */
#include "corelib/entry_points.h"
#include "corelib/reflection/results.h"
#include "metadata/blob.h"
#include "os/packed_files.h"
#include "types/resolve.h"
#include "vm/assembly_objects.h"
#include "vm/member_objects.h"
#include "vm/objects.h"

#include "corelib/loading_known.def"

static const Metadata *metadata_of(QCallAssembly target)
{
    return &target.assembly->module->md;
}

static void get_simple_name(QCallAssembly target, StringHandleOnStack result, Error *err)
{
    result_set_string(result, target.assembly->name.name, err);
}

static void get_culture(QCallAssembly target, StringHandleOnStack result, Error *err)
{
    if (!assembly_name_is_neutral(&target.assembly->name))
        result_set_string(result, target.assembly->name.culture, err);
}

static void get_full_name(QCallAssembly target, StringHandleOnStack result, Error *err)
{
    Arena scratch = arena_open();
    result_set_string(result, assembly_display_name(&scratch, target.assembly), err);
    arena_close(&scratch);
}

static void get_version(QCallAssembly target, int32_t *major, int32_t *minor, int32_t *build, int32_t *revision)
{
    const uint16_t *version = target.assembly->name.version;
    *major = version[0];
    *minor = version[1];
    *build = version[2];
    *revision = version[3];
}

static uint32_t get_flags(QCallAssembly target)
{
    return target.assembly->name.flags;
}

static uint32_t get_hash_algorithm(QCallAssembly target)
{
    return md_cell(metadata_of(target), MD_ASSEMBLY_HASH_ALGORITHM, 1);
}

static void get_public_key(QCallAssembly target, ObjectHandleOnStack result, Error *err)
{
    Bytes key = target.assembly->name.key;
    Array *bytes = array_new_of(thread_self(), type_primitive(ELEMENT_U1), (intptr_t)key.size, err);
    if (bytes && key.size > 0)
        memcpy(array_data(bytes), key.data, key.size);
    stack_handle_set(result, bytes);
}

static const char *location_of(const Assembly *assembly)
{
    const PackedFile *packed = assembly->path ? packed_files_find(assembly->path) : NULL;
    return packed && packed->hides_path ? NULL : assembly->path;
}

static void get_location(QCallAssembly target, StringHandleOnStack result, Error *err)
{
    const char *path = location_of(target.assembly);
    result_set_string(result, path ? path : "", err);
}

static WideBool get_code_base(QCallAssembly target, StringHandleOnStack result, Error *err)
{
    if (!location_of(target.assembly))
        return false;
    Arena scratch = arena_open();
    result_set_string(result, arena_format(&scratch, "file://%s", target.assembly->path), err);
    arena_close(&scratch);
    return true;
}

static void get_runtime_version(QCallAssembly target, StringHandleOnStack result, Error *err)
{
    Bytes version = metadata_of(target)->runtime_version;
    stack_handle_set(result, string_from_utf8_bytes(thread_self(), (const char *)version.data, version.size, err));
}

static WideBool get_raw_metadata(QCallAssembly target, const uint8_t **data, int32_t *length)
{
    Bytes metadata = target.assembly->module->image.metadata;
    *data = metadata.data;
    *length = (int32_t)metadata.size;
    return metadata.data != NULL;
}

static bool is_dynamic(const Assembly *assembly)
{
    return assembly->is_dynamic;
}

static WideBool is_collectible(QCallAssembly target)
{
    return loader_is_collectible(target.assembly->loader);
}

static Token get_token(MAYBE_UNUSED const Object *assembly)
{
    return token_make(MD_ASSEMBLY, 1);
}

static void get_entry_point(QCallAssembly target, ObjectHandleOnStack result, Error *err)
{
    Module *module = target.assembly->module;
    if (token_is_nil(module->image.entry_point))
        return;
    Method *method = resolve_method_in(module, module->image.entry_point, NULL, err);
    if (method)
        stack_handle_set(result, method_object(thread_self(), method, err));
}

static void get_references(QCallAssembly target, ObjectHandleOnStack result, Error *err)
{
    const Metadata *md = metadata_of(target);
    uint32_t count = md_row_count(md, MD_ASSEMBLY_REF);
    stack_handle_set(result, array_new_of(thread_self(), known_type(&TYPE_ASSEMBLY_NAME), count, err));
    for (uint32_t i = 0; i < count && stack_handle_get(result); i++) {
        AssemblyName name = assembly_name_read(md, token_make(MD_ASSEMBLY_REF, i + 1));
        Object *object = assembly_name_object(&name, err);
        if (!object)
            return;
        array_set_reference((Array *)stack_handle_get(result), i, object);
    }
}

static Object *existing_manifest_module(const Object *assembly)
{
    return module_object_if_exists(assembly_from_object(assembly)->module);
}

static void make_manifest_module(ObjectHandleOnStack assembly, ObjectHandleOnStack result, Error *err)
{
    Module *module = assembly_from_object(stack_handle_get(assembly))->module;
    stack_handle_set(result, module_object(module, err));
}

static void get_module(QCallAssembly target, const uint16_t *name, ObjectHandleOnStack result, Error *err)
{
    if (!name || !name[0]) {
        error_set_kind(err, name ? ERR_ARGUMENT : ERR_ARGUMENT_NULL);
        error_set_subject(err, "name");
        return;
    }
    Arena scratch = arena_open();
    const char *wanted = utf16_string_to_utf8(&scratch, name);
    if (strcasecmp(wanted, md_string(metadata_of(target), MD_MODULE_NAME, 1)) == 0)
        stack_handle_set(result, module_object(target.assembly->module, err));
    arena_close(&scratch);
}

static void get_modules(QCallAssembly target, MAYBE_UNUSED WideBool load, MAYBE_UNUSED WideBool with_resources,
                        ObjectHandleOnStack result, Error *err)
{
    Object *module = module_object(target.assembly->module, err);
    Array *modules = module ? array_new_of(thread_self(), type_of(module), 1, err) : NULL;
    if (modules)
        array_set_reference(modules, 0, module);
    stack_handle_set(result, modules);
}

#include "corelib/assemblies.def"
