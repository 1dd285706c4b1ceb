#include "types/assembly_name.h"

#include "base/any_case.h"

#include <sha1.h>
#include <strings.h>

AssemblyName assembly_name_simple(const char *name)
{
    AssemblyName simple = {.name = name};
    for (int i = 0; i < VERSION_PARTS; i++)
        simple.version[i] = VERSION_UNSPECIFIED;
    return simple;
}

AssemblyName assembly_name_read(const Metadata *md, Token token)
{
    bool is_definition = token_table(token) == MD_ASSEMBLY;
    uint32_t row = token_row(token);
    AssemblyName name = {
        .name = md_string(md, is_definition ? MD_ASSEMBLY_NAME : MD_ASSEMBLY_REF_NAME, row),
        .culture = md_string(md, is_definition ? MD_ASSEMBLY_CULTURE : MD_ASSEMBLY_REF_CULTURE, row),
        .flags = md_cell(md, is_definition ? MD_ASSEMBLY_FLAGS : MD_ASSEMBLY_REF_FLAGS, row),
        .key = md_blob(md, is_definition ? MD_ASSEMBLY_PUBLIC_KEY : MD_ASSEMBLY_REF_PUBLIC_KEY, row),
    };
    MdColumn major = is_definition ? MD_ASSEMBLY_MAJOR : MD_ASSEMBLY_REF_MAJOR;
    for (int i = 0; i < VERSION_PARTS; i++)
        name.version[i] = (uint16_t)md_cell(md, major + i, row);
    if (is_definition && name.key.size > 0)
        name.flags |= ASSEMBLY_ATTR_PUBLIC_KEY;
    return name;
}

bool assembly_name_key_token(const AssemblyName *name, uint8_t token[PUBLIC_KEY_TOKEN_SIZE])
{
    if (name->key.size == 0)
        return false;
    if (!(name->flags & ASSEMBLY_ATTR_PUBLIC_KEY)) {
        memset(token, 0, PUBLIC_KEY_TOKEN_SIZE);
        memcpy(token, name->key.data, MIN(name->key.size, PUBLIC_KEY_TOKEN_SIZE));
        return true;
    }
    SHA1_CTX context;
    uint8_t digest[SHA1_DIGEST_LENGTH];
    SHA1Init(&context);
    SHA1Update(&context, name->key.data, name->key.size);
    SHA1Final(digest, &context);
    for (int i = 0; i < PUBLIC_KEY_TOKEN_SIZE; i++)
        token[i] = digest[SHA1_DIGEST_LENGTH - 1 - i];
    return true;
}

/* Adds a name so that it parses back as itself. */
static void add_escaped(Text *text, const char *string)
{
    static const char special[] = "\\,='\"\t\r\n";
    static const char escapes[] = "\\,='\"trn";
    size_t length = strlen(string);
    bool quoted = length > 0 && (string[0] == ' ' || string[length - 1] == ' ' || strpbrk(string, "'\""));
    if (quoted)
        text_add_char(text, '"');
    for (const char *at = string; *at; at++) {
        const char *found = strchr(special, *at);
        if (found)
            text_format(text, "\\%c", escapes[found - special]);
        else
            text_add_char(text, *at);
    }
    if (quoted)
        text_add_char(text, '"');
}

static void add_key_token(Text *text, const AssemblyName *name)
{
    uint8_t token[PUBLIC_KEY_TOKEN_SIZE];
    text_add(text, ", PublicKeyToken=");
    if (!assembly_name_key_token(name, token)) {
        text_add(text, "null");
        return;
    }
    for (int i = 0; i < PUBLIC_KEY_TOKEN_SIZE; i++)
        text_format(text, "%02x", token[i]);
}

void assembly_name_format(Text *text, const AssemblyName *name)
{
    add_escaped(text, name->name);
    for (int i = 0; i < VERSION_PARTS && name->version[0] != VERSION_UNSPECIFIED; i++)
        text_format(text, "%s%u", i == 0 ? ", Version=" : ".", name->version[i]);
    text_add(text, ", Culture=");
    add_escaped(text, assembly_name_is_neutral(name) ? "neutral" : name->culture);
    add_key_token(text, name);
    if (name->flags & ASSEMBLY_ATTR_RETARGETABLE)
        text_add(text, ", Retargetable=Yes");
}

bool assembly_name_is_neutral(const AssemblyName *name)
{
    return !name->culture || name->culture[0] == '\0' || strcasecmp(name->culture, "neutral") == 0;
}

bool assembly_name_same_slot(const AssemblyName *a, const AssemblyName *b)
{
    if (any_case_compare(a->name, b->name) != 0)
        return false;
    if (assembly_name_is_neutral(a) || assembly_name_is_neutral(b))
        return assembly_name_is_neutral(a) == assembly_name_is_neutral(b);
    return strcasecmp(a->culture, b->culture) == 0;
}

bool assembly_name_version_satisfies(const AssemblyName *found, const AssemblyName *wanted)
{
    for (int i = 0; i < VERSION_PARTS && wanted->version[i] != VERSION_UNSPECIFIED; i++) {
        if (found->version[i] == VERSION_UNSPECIFIED)
            return false;
        if (found->version[i] != wanted->version[i])
            return found->version[i] > wanted->version[i];
    }
    return true;
}

uint64_t assembly_name_hash(const char *name)
{
    return any_case_hash(name);
}
