/* corelib/type_maps.c: hands CoreLib the entries of a type map, from the attributes of the entry assembly and of those
 * that it names. The types in the entries stay unloaded. */
#include "corelib/entry_points.h"
#include "metadata/attributes.h"
#include "metadata/blob.h"
#include "types/known.h"
#include "types/names.h"
#include "types/resolve.h"
#include "vm/assembly_objects.h"
#include "vm/call.h"
#include "vm/cells.h"

#include "corelib/type_maps_known.def"

/* TypeMapLazyDictionary.ProcessAttributesCallbackArg. */
typedef struct MapEntry {
    const uint8_t *key;
    const uint8_t *value;
    int32_t key_length;
    int32_t value_length;
} MapEntry;

/* False if it has failed, and has left the exception in `context`. */
typedef WideBool (*EntryCallback)(uint8_t *context, const MapEntry *entry);

typedef struct MapReader {
    Arena arena;
    AssemblyList assemblies; /* those met so far */
    const Type *group;
    EntryCallback add_external; /* either may be null */
    EntryCallback add_proxy;
    uint8_t *context; /* a struct on the stack */
} MapReader;

static bool has_bad_entry(Assembly *assembly, Error *err)
{
    return module_bad_image(assembly->module, err, "an attribute of a type map has a null or damaged argument");
}

static MAY_GC bool add_assembly(MapReader *reader, Assembly *owner, BlobReader *arguments, Error *err)
{
    Bytes name = blob_string(arguments);
    if (arguments->failed || name.size == 0)
        return has_bad_entry(owner, err);
    char *simple_name = arena_substring(&reader->arena, (const char *)name.data, name.size);
    simple_name[strcspn(simple_name, ",")] = '\0';
    AssemblyName wanted = assembly_name_simple(simple_name);
    Assembly *assembly = binder_bind(&(BindRequest){&wanted, owner->context, owner}, err);
    if (!assembly)
        return false;
    VECTOR_EACH(known, &reader->assemblies) {
        if (*known == assembly)
            return true;
    }
    VECTOR_PUSH(&reader->arena, &reader->assemblies, assembly);
    return true;
}

static MAY_GC bool add_entry(MapReader *reader, EntryCallback add, Assembly *owner, BlobReader *arguments, Error *err)
{
    if (!add)
        return true;
    Bytes key = blob_string(arguments);
    Bytes value = blob_string(arguments);
    if (arguments->failed || !key.data || !value.data)
        return has_bad_entry(owner, err);
    Object *current = assembly_object(owner, err);
    if (!current)
        return false;
    *(Object **)(reader->context + known_field(&FIELD_CURRENT_ASSEMBLY)->offset) = current;
    Thread *self = thread_self();
    thread_enter_native(self);
    bool is_added = add(reader->context, &(MapEntry){key.data, value.data, (int32_t)key.size, (int32_t)value.size});
    thread_enter_managed(self);
    return is_added;
}

/* A trimmed CoreLib lacks the attributes that the application does not use. */
static bool instantiates(const Type *type, const KnownType *attribute)
{
    return type->definition == resolve_core_type(attribute->name);
}

static MAY_GC bool read_attribute(MapReader *reader, Assembly *assembly, uint32_t row, Error *err)
{
    const Metadata *md = &assembly->module->md;
    Token constructor = md_token(md, MD_CUSTOM_ATTRIBUTE_CONSTRUCTOR, row);
    if (token_table(constructor) != MD_MEMBER_REF)
        return true;
    Token owner = md_token(md, MD_MEMBER_REF_PARENT, token_row(constructor));
    if (token_table(owner) != MD_TYPE_SPEC)
        return true;
    const Type *type = resolve_type_in(assembly->module, owner, NULL, err);
    if (!type || type->argument_count != 1 || type->arguments[0] != reader->group)
        return type != NULL;
    BlobReader arguments = blob_reader(md_attribute_arguments(md, row));
    if (instantiates(type, &TYPE_EXTERNAL_ENTRY))
        return add_entry(reader, reader->add_external, assembly, &arguments, err);
    if (instantiates(type, &TYPE_PROXY_ENTRY))
        return add_entry(reader, reader->add_proxy, assembly, &arguments, err);
    return !instantiates(type, &TYPE_ASSEMBLY_ENTRY) || add_assembly(reader, assembly, &arguments, err);
}

static MAY_GC bool read_assembly(MapReader *reader, Assembly *assembly, Error *err)
{
    MdRows rows = md_find_all(&assembly->module->md, MD_CUSTOM_ATTRIBUTE_PARENT, token_make(MD_ASSEMBLY, 1));
    for (uint32_t index = 0; index < rows.count; index++) {
        if (!read_attribute(reader, assembly, md_rows_at(rows, index), err))
            return false;
    }
    return true;
}

static void process_attributes(QCallAssembly first, QCallTypeHandle group, EntryCallback add_external,
                               EntryCallback add_proxy, uint8_t *context, Error *err)
{
    MapReader reader = {arena_open(), {0}, qcall_type(group), add_external, add_proxy, context};
    VECTOR_PUSH(&reader.arena, &reader.assemblies, first.assembly);
    uint32_t done = 0;
    while (done < reader.assemblies.count && read_assembly(&reader, reader.assemblies.items[done], err))
        done++;
    arena_close(&reader.arena);
}

/* It must equal CoreLib's hash of the name in an attribute, so CoreLib is given the type's name to hash. */
static int32_t hash_type(QCallTypeHandle type, Error *err)
{
    Method *parse = known_method(&METHOD_PARSE_NAME);
    Method *hash = known_method(&METHOD_HASH_NAME);
    if (!vm_call_prepare(parse, err))
        return 0;
    Arena scratch = arena_open();
    Text name = {.arena = &scratch};
    names_add_type(&name, qcall_type(type), NAME_FORMAT_NAMESPACE | NAME_FORMAT_FULL_ARGUMENTS);
    size_t length;
    const uint16_t *units = utf8_to_utf16(&scratch, text_string(&name), name.length, &length);
    uintptr_t arguments[] = {(uintptr_t)units, length, false, 0}; /* a span, whether to throw, and no options */
    uintptr_t parsed = 0;
    bool is_parsed = vm_call_cell(method_cell(parse), arguments, COUNT_OF(arguments), &parsed, err) && parsed;
    arena_close(&scratch);
    uintptr_t code = 0;
    return is_parsed && vm_call(hash, &parsed, &code, err) ? (int32_t)code : 0;
}

#include "corelib/type_maps.def"
