#include "types/assembly.h"

#include "metadata/attributes.h"
#include "metadata/blob.h"
#include "types/assembly_names.def"
#include "types/binder.h"
#include "types/binding_log.h"
#include "types/dynamic_module.h"

#include <strings.h>

enum { FACTS_KNOWN = 0x100, MANIFEST = MD_ASSEMBLY << 24 | 1 };

/* DebuggableAttribute.DebuggingModes. Its constructor of two booleans happens to give the same bits. */
enum { DEBUGGING_DEFAULT = 0x1, DEBUGGING_DISABLE_OPTIMIZATIONS = 0x100 };

static bool wraps_throws(const Metadata *md)
{
    Bytes arguments;
    if (!md_find_attribute(md, MANIFEST, ATTRIBUTE_RUNTIME_COMPATIBILITY, &arguments))
        return false;
    Bytes wanted = {(const uint8_t *)PROPERTY_WRAP_THROWS, strlen(PROPERTY_WRAP_THROWS)};
    BlobReader reader = blob_reader(arguments);
    return blob_u16(&reader) == 1 && blob_u8(&reader) == ELEMENT_NAMED_PROPERTY &&
           blob_u8(&reader) == ELEMENT_BOOLEAN && bytes_equal(blob_string(&reader), wanted) && blob_u8(&reader);
}

static bool disables_optimization(const Metadata *md)
{
    Bytes arguments;
    if (!md_find_attribute(md, MANIFEST, ATTRIBUTE_DEBUGGABLE, &arguments))
        return false;
    BlobReader reader = blob_reader(arguments);
    uint16_t modes = blob_u16(&reader);
    return (modes & DEBUGGING_DEFAULT) && (modes & DEBUGGING_DISABLE_OPTIMIZATIONS);
}

static uint32_t read_facts(const Metadata *md)
{
    uint32_t facts = FACTS_KNOWN;
    if (wraps_throws(md))
        facts |= ASSEMBLY_WRAPS_THROWS;
    if (disables_optimization(md))
        facts |= ASSEMBLY_DISABLES_OPTIMIZATION;
    if (md_find_attribute(md, MANIFEST, ATTRIBUTE_DISABLE_MARSHALLING, NULL))
        facts |= ASSEMBLY_DISABLES_MARSHALLING;
    return facts;
}

bool assembly_has(Assembly *assembly, AssemblyFact fact)
{
    uint32_t facts = atomic_load_explicit(&assembly->facts, memory_order_relaxed);
    if (UNLIKELY(!facts)) {
        facts = read_facts(&assembly->module->md);
        atomic_store_explicit(&assembly->facts, facts, memory_order_relaxed);
    }
    return facts & fact;
}

/* Only the simple name is compared: .NET does not verify signatures, so a key proves nothing. */
static bool display_name_is(Bytes display_name, const char *simple_name)
{
    const char *at = (const char *)display_name.data;
    const char *end = at + display_name.size;
    size_t length = strlen(simple_name);
    while (at < end && (*at == ' ' || *at == '"'))
        at++;
    if ((size_t)(end - at) < length || strncasecmp(at, simple_name, length) != 0)
        return false;
    at += length;
    while (at < end && (*at == ' ' || *at == '"'))
        at++;
    return at == end || *at == ',';
}

static bool attribute_names(const Assembly *owner, const char *name_space, const char *attribute, const Assembly *named)
{
    const Metadata *md = &owner->module->md;
    MdRows rows = md_find_all(md, MD_CUSTOM_ATTRIBUTE_PARENT, MANIFEST);
    for (uint32_t i = 0; i < rows.count; i++) {
        uint32_t row = md_rows_at(rows, i);
        BlobReader reader = blob_reader(md_attribute_arguments(md, row));
        Bytes argument = blob_string(&reader);
        if (argument.data && display_name_is(argument, named->name.name) &&
            md_attribute_is(md, row, name_space, attribute))
            return true;
    }
    return false;
}

bool assembly_is_friend(const Assembly *target, const Assembly *accessor)
{
    return attribute_names(target, ATTRIBUTE_INTERNALS_VISIBLE_TO, accessor);
}

bool assembly_ignores_access_checks(const Assembly *accessor, const Assembly *target)
{
    return attribute_names(accessor, ATTRIBUTE_IGNORES_ACCESS_CHECKS, target);
}

const char *assembly_display_name(Arena *arena, const Assembly *assembly)
{
    Text text = {.arena = arena};
    assembly_name_format(&text, &assembly->name);
    return text_string(&text);
}

bool module_check_token(const Module *module, Token token, Error *err)
{
    return md_has_token(&module->md, token) || module_bad_image(module, err, "token 0x%08X names nothing", token);
}

Assembly *module_bind_reference(Module *module, uint32_t row, Error *err)
{
    Token token = token_make(MD_ASSEMBLY_REF, MIN(row, TOKEN_ROW_MASK));
    if (!module_check_token(module, token, err))
        return NULL;
    Assembly *known = atomic_load(&module->assembly_refs[row]);
    if (known)
        return known;
    AssemblyName name = assembly_name_read(&module->md, token);
    BindRequest request = {.name = &name, .context = module->assembly->context, .requester = module->assembly};
    Assembly *bound = binder_bind(&request, err);
    if (!bound)
        return NULL;
    binding_log_add((BoundReference){module, row, bound});
    return atomic_compare_exchange_strong(&module->assembly_refs[row], &known, bound) ? bound : known;
}

bool module_method_body(const Module *module, uint32_t row, Arena *arena, IlBody *body, Error *err)
{
    const Metadata *md = &module->md;
    uint32_t rva = md_cell(md, MD_METHOD_DEF_RVA, row);
    if (rva == 0)
        return module_bad_image(module, err, "method %s has no body", md_string(md, MD_METHOD_DEF_NAME, row));
    if (module->dynamic)
        *body = *dynamic_body(module, token_make(MD_METHOD_DEF, row));
    if (LIKELY(module->dynamic ? il_body_check_clauses(body, err)
                               : il_body_read(arena, pe_from_rva(&module->image, rva), body, err)))
        return true;
    return error_note(err, "in method %s of '%s'", md_string(md, MD_METHOD_DEF_NAME, row), module->image.name);
}

static const uint8_t *find_field_data(const Module *module, Token field, size_t size)
{
    if (module->dynamic) {
        const Bytes *data = dynamic_field_data(module, field);
        return data && data->size >= size ? data->data : NULL;
    }
    uint32_t placement = md_find(&module->md, MD_FIELD_RVA_FIELD, field);
    return placement ? pe_at_rva(&module->image, md_cell(&module->md, MD_FIELD_RVA_RVA, placement), size) : NULL;
}

const uint8_t *module_field_data(const Module *module, uint32_t row, size_t size, Error *err)
{
    const Metadata *md = &module->md;
    const uint8_t *data = find_field_data(module, token_make(MD_FIELD, row), size);
    if (!data)
        module_bad_image(module, err, "the data of field %s is missing", md_string(md, MD_FIELD_NAME, row));
    return data;
}
