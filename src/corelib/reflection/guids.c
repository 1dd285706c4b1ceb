/* corelib/reflection/guids.c: the GUID that a type declares, or else one that follows from its name. */
#include "corelib/entry_points.h"
#include "metadata/attributes.h"
#include "metadata/blob.h"
#include "types/assembly.h"
#include "types/names.h"

#include <ctype.h>
#include <md5.h>
#include <stdlib.h>
#include <string.h>

enum { GUID_SIZE = 16, GUID_TEXT_LENGTH = 36 };

/* The first three groups of a GUID are little-endian in memory. */
static bool parse_guid(Bytes text, uint8_t *guid)
{
    static const uint8_t digit_offsets[GUID_SIZE] = {6, 4, 2, 0, 11, 9, 16, 14, 19, 21, 24, 26, 28, 30, 32, 34};
    if (text.size != GUID_TEXT_LENGTH)
        return false;
    for (size_t index = 0; index < GUID_SIZE; index++) {
        const uint8_t *digits = text.data + digit_offsets[index];
        char pair[] = {(char)digits[0], (char)digits[1], '\0'};
        char *end;
        guid[index] = (uint8_t)strtoul(pair, &end, 16);
        if (*end)
            return false;
    }
    return true;
}

static void add_utf16(Text *seed, const char *text)
{
    size_t length;
    const uint16_t *units = utf8_to_utf16(seed->arena, text, strlen(text), &length);
    text_add_bytes(seed, (const char *)units, length * sizeof *units);
}

/* Programs store these GUIDs, so the bytes are those that .NET has always hashed, odd as they are. */
static void add_assembly(Text *seed, const AssemblyName *assembly)
{
    char *name = arena_string(seed->arena, assembly->name);
    for (char *letter = name; *letter; letter++)
        *letter = (char)(*letter == '.' || *letter == ' ' ? '_' : tolower((unsigned char)*letter));
    add_utf16(seed, name);
    text_add(seed, "TypeLib");
    const uint16_t *version = assembly->version;
    const uint16_t numbers[] = {version[0], version[0], version[2], version[3], version[1]};
    text_add_bytes(seed, (const char *)numbers, sizeof numbers - (version[1] ? 0 : sizeof *numbers));
    if (assembly->key.size)
        text_add_bytes(seed, (const char *)assembly->key.data, assembly->key.size);
}

/* A name-based GUID of version 3 (RFC 4122, 4.3), in the name space of .NET's types. */
static void hash_seed(const Text *seed, uint8_t *guid)
{
    static const uint8_t name_space[GUID_SIZE] = {0x69, 0xF9, 0xCB, 0xC9, 0xDA, 0x05, 0x11, 0xD1,
                                                  0x94, 0x08, 0x00, 0x00, 0xF8, 0x08, 0x34, 0x60};
    static const uint8_t memory_order[GUID_SIZE] = {3, 2, 1, 0, 5, 4, 7, 6, 8, 9, 10, 11, 12, 13, 14, 15};
    uint8_t hash[MD5_DIGEST_LENGTH];
    MD5_CTX digest;
    MD5Init(&digest);
    MD5Update(&digest, name_space, sizeof name_space);
    MD5Update(&digest, (const uint8_t *)text_string(seed), align_up(seed->length, sizeof(uint16_t)));
    MD5Final(hash, &digest);
    hash[6] = (hash[6] & 0x0F) | 0x30;
    hash[8] = (hash[8] & 0x3F) | 0x80;
    for (size_t index = 0; index < GUID_SIZE; index++)
        guid[index] = hash[memory_order[index]];
}

static void derive_guid(const Type *type, uint8_t *guid)
{
    Arena scratch = arena_open();
    Text name = {.arena = &scratch};
    names_add_type(&name, type->definition, NAME_FORMAT_NAMESPACE | NAME_FORMAT_FULL_ARGUMENTS);
    Text seed = {.arena = &scratch};
    add_utf16(&seed, text_string(&name));
    if (!type_is_interface(type))
        add_assembly(&seed, &type->module->assembly->name);
    hash_seed(&seed, guid);
    arena_close(&scratch);
}

static void get_guid(const Type *type, uint8_t *guid, Error *err)
{
    Bytes arguments;
    if (!md_find_attribute(&type->module->md, type->token, "System.Runtime.InteropServices", "GuidAttribute",
                           &arguments)) {
        derive_guid(type, guid);
        return;
    }
    BlobReader reader = blob_reader(arguments);
    if (!parse_guid(blob_string(&reader), guid))
        error_set(err, ERR_CUSTOM_ATTRIBUTE_FORMAT, "The GuidAttribute of '%s' does not hold a GUID.", type->name);
}

#include "corelib/reflection/guids.def"
