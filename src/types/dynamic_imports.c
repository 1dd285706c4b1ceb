/* types/dynamic_imports.c: copies another module's signature into a dynamic module (ECMA-335 II.23.2). */
#include "metadata/blob.h"
#include "types/dynamic_module.h"

typedef struct Import {
    Module *module;
    Module *source;
    BlobReader reader;
    const uint8_t *copied; /* what lies before this is in the output already */
    Text output;
    Error *err;
} Import;

static Token reference_definition(Module *module, TypeLocation type, unsigned depth, Error *err)
{
    if (type.module == module)
        return token_make(MD_TYPE_DEF, type.row);
    const Metadata *md = &type.module->md;
    TypeLocation enclosing = {type.module, depth < MD_NESTING_LIMIT ? md_enclosing_type(md, type.row) : 0};
    Token scope = enclosing.row ? reference_definition(module, enclosing, depth + 1, err)
                                : dynamic_reference_assembly(module, type.module->assembly, err);
    if (!scope)
        return 0;
    return dynamic_intern(module,
                          MD_ROW(MD_NUMBER(MD_TYPE_REF_SCOPE, scope),
                                 MD_TEXT(MD_TYPE_REF_NAME, md_string(md, MD_TYPE_DEF_NAME, type.row)),
                                 MD_TEXT(MD_TYPE_REF_NAMESPACE, md_string(md, MD_TYPE_DEF_NAMESPACE, type.row))),
                          err);
}

static Import begin_import(Module *module, Module *source, Bytes blob, Arena *arena, Error *err)
{
    return (Import){module, source, blob_reader(blob), blob.data, {.arena = arena}, err};
}

/* Only tokens change, so all that lies between them is copied as it is. */
static void copy_pending(Import *import)
{
    text_add_bytes(&import->output, (const char *)import->copied, (size_t)(import->reader.next - import->copied));
}

static bool end_import(Import *import, Bytes *imported)
{
    if (import->reader.failed)
        return module_bad_image(import->source, import->err, "a signature is malformed");
    copy_pending(import);
    *imported = (Bytes){(const uint8_t *)import->output.data, import->output.length};
    return true;
}

static bool import_type(Import *import, unsigned depth);

static Token import_type_spec(const Import *outer, Token token, unsigned depth)
{
    Bytes blob = md_blob(&outer->source->md, MD_TYPE_SPEC_SIGNATURE, token_row(token));
    Import inner = begin_import(outer->module, outer->source, blob, outer->output.arena, outer->err);
    if (!import_type(&inner, depth + 1) || !end_import(&inner, &blob))
        return 0;
    return dynamic_intern(outer->module, MD_ROW(MD_BYTES(MD_TYPE_SPEC_SIGNATURE, blob)), outer->err);
}

static bool import_token(Import *import, unsigned depth)
{
    copy_pending(import);
    Token token = blob_type_token(&import->reader);
    import->copied = import->reader.next;
    TypeLocation location;
    if (token_table(token) == MD_TYPE_SPEC)
        token = import_type_spec(import, token, depth);
    else if (module_locate_type(import->source, token, &location, import->err))
        token = reference_definition(import->module, location, 0, import->err);
    else
        return false;
    uint8_t encoded[BLOB_COMPRESSED_LIMIT];
    text_add_bytes(&import->output, (const char *)encoded, blob_compress_type_token(token, encoded));
    return token != 0;
}

static bool import_types(Import *import, uint32_t count, unsigned depth)
{
    for (uint32_t i = 0; i < count && !import->reader.failed; i++) {
        if (!import_type(import, depth + 1))
            return false;
    }
    return true;
}

static bool import_method(Import *import, unsigned depth)
{
    return import_types(import, blob_method_header(&import->reader).parameter_count + 1, depth);
}

static bool import_type(Import *import, unsigned depth)
{
    BlobReader *reader = &import->reader;
    if (depth > SIG_DEPTH_LIMIT)
        blob_fail(reader);
    switch (blob_u8(reader)) {
    case ELEMENT_CLASS:
    case ELEMENT_VALUETYPE:
        return import_token(import, depth);
    case ELEMENT_CMOD_REQD:
    case ELEMENT_CMOD_OPT:
        return import_token(import, depth) && import_type(import, depth + 1);
    case ELEMENT_PTR:
    case ELEMENT_BYREF:
    case ELEMENT_SZARRAY:
    case ELEMENT_PINNED:
    case ELEMENT_SENTINEL:
        return import_type(import, depth + 1);
    case ELEMENT_ARRAY:
        if (!import_type(import, depth + 1))
            return false;
        blob_array_shape(reader);
        return true;
    case ELEMENT_GENERICINST:
        return import_type(import, depth + 1) && import_types(import, blob_count(reader), depth);
    case ELEMENT_FNPTR:
        return import_method(import, depth);
    case ELEMENT_VAR:
    case ELEMENT_MVAR:
        blob_compressed(reader);
        return true;
    default:
        return true;
    }
}

bool dynamic_import_signature(Module *module, Module *source, Bytes signature, Arena *arena, Bytes *imported,
                              Error *err)
{
    *imported = signature;
    if (source == module)
        return true;
    Import import = begin_import(module, source, signature, arena, err);
    bool is_field = blob_peek(&import.reader) == SIG_FIELD;
    if (is_field)
        blob_u8(&import.reader);
    return (is_field ? import_type(&import, 0) : import_method(&import, 0)) && end_import(&import, imported);
}
