/* corelib/emit/references.c: the tokens by which a dynamic module's IL and signatures name things. Asking twice for
 * the same thing gives the same token. */
#include "corelib/emit/names.h"
#include "corelib/entry_points.h"
#include "types/dynamic_module.h"
#include "types/method.h"

/* Type.FullName puts a backslash before each character that has a meaning in type names. */
static char *unescape(char *name)
{
    char *to = name;
    for (const char *from = name; *from; from++) {
        if (*from == '\\' && from[1])
            from++;
        *to++ = *from;
    }
    *to = '\0';
    return name;
}

static Token reference_type(QCallModule target, const uint16_t *full_name, QCallModule home, Token enclosing,
                            Error *err)
{
    Token scope = enclosing;
    if (token_is_nil(enclosing))
        scope = dynamic_reference_assembly(target.module, home.module->assembly, err);
    if (!scope)
        return 0;
    Arena scratch = arena_open();
    SplitName split = emit_split_name(unescape(emit_name(&scratch, full_name)));
    Token token = dynamic_intern(target.module,
                                 MD_ROW(MD_NUMBER(MD_TYPE_REF_SCOPE, scope), MD_TEXT(MD_TYPE_REF_NAME, split.name),
                                        MD_TEXT(MD_TYPE_REF_NAMESPACE, split.name_space)),
                                 err);
    arena_close(&scratch);
    return token;
}

static Token intern_member(Module *module, Token parent, const char *name, Bytes signature, Error *err)
{
    return dynamic_intern(module,
                          MD_ROW(MD_NUMBER(MD_MEMBER_REF_PARENT, parent), MD_TEXT(MD_MEMBER_REF_NAME, name),
                                 MD_BYTES(MD_MEMBER_REF_SIGNATURE, signature)),
                          err);
}

static Token reference_by_signature(QCallModule target, Token parent, const uint16_t *name, const uint8_t *signature,
                                    uint32_t size, Error *err)
{
    Arena scratch = arena_open();
    Token token = intern_member(target.module, parent, emit_name(&scratch, name), (Bytes){signature, size}, err);
    arena_close(&scratch);
    return token;
}

/* `member` is a MethodDef, Field or MemberRef of `home`. */
static MAY_GC Token import_member(Module *module, Token parent, Module *home, Token member, Error *err)
{
    MdColumn name_column = MD_MEMBER_REF_NAME;
    if (token_table(member) == MD_METHOD_DEF)
        name_column = MD_METHOD_DEF_NAME;
    else if (token_table(member) == MD_FIELD)
        name_column = MD_FIELD_NAME;
    Bytes signature = md_blob(&home->md, name_column + 1, token_row(member)); /* the next column in all three */
    Arena scratch = arena_open();
    Token token = 0;
    if (dynamic_import_signature(module, home, signature, &scratch, &signature, err))
        token = intern_member(module, parent, md_string(&home->md, name_column, token_row(member)), signature, err);
    arena_close(&scratch);
    return token;
}

static Token reference_member(QCallModule target, QCallModule home, Token parent, Token member, Error *err)
{
    return import_member(target.module, parent, home.module, member, err);
}

static Token reference_method(QCallModule target, Token parent, const Method *method, Error *err)
{
    if (!method->token)
        return error_set(err, ERR_NOT_SUPPORTED, "The method '%s' is not defined in metadata.", method->name);
    return import_member(target.module, parent, method->module, method->token, err);
}

static Token reference_field(QCallModule target, Token parent, QCallTypeHandle owner, Token field, Error *err)
{
    return import_member(target.module, parent, qcall_type(owner)->module, field, err);
}

static Token intern_type_spec(QCallModule target, const uint8_t *signature, uint32_t size, Error *err)
{
    return dynamic_intern(target.module, MD_ROW(MD_BYTES(MD_TYPE_SPEC_SIGNATURE, (Bytes){signature, size})), err);
}

static Token intern_method_spec(QCallModule target, Token method, const uint8_t *signature, uint32_t size, Error *err)
{
    return dynamic_intern(target.module,
                          MD_ROW(MD_NUMBER(MD_METHOD_SPEC_METHOD, method),
                                 MD_BYTES(MD_METHOD_SPEC_INSTANTIATION, (Bytes){signature, size})),
                          err);
}

static Token intern_signature(QCallModule target, const uint8_t *signature, uint32_t size, Error *err)
{
    return dynamic_intern(target.module, MD_ROW(MD_BYTES(MD_STAND_ALONE_SIG_SIGNATURE, (Bytes){signature, size})), err);
}

static Token intern_string(QCallModule target, const uint16_t *units, uint32_t count, Error *err)
{
    return dynamic_intern_string(target.module, (Bytes){(const uint8_t *)units, count * sizeof *units}, err);
}

#include "corelib/emit/references.def"
