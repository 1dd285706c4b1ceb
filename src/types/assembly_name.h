/* types/assembly_name.h: the identity of an assembly, or a request for one (ECMA-335 II.6.2.1).
 * A name borrows its strings and key. */
#pragma once

#include "base/text.h"
#include "metadata/metadata.h"

enum { VERSION_PARTS = 4, VERSION_UNSPECIFIED = 0xFFFF, PUBLIC_KEY_TOKEN_SIZE = 8 };

typedef struct AssemblyName {
    const char *name;
    const char *culture; /* "" is neutral; null is unspecified */
    uint16_t version[VERSION_PARTS];
    uint32_t flags; /* ASSEMBLY_ATTR_ values */
    Bytes key;      /* a public key or its token, as the flags say; empty is none, and null data is unspecified */
} AssemblyName;

AssemblyName assembly_name_simple(const char *name);
/* `token` is the Assembly row or an AssemblyRef. */
AssemblyName assembly_name_read(const Metadata *md, Token token);
/* Adds the display name. An unspecified version is left out; a culture or key is shown as neutral or null. */
void assembly_name_format(Text *text, const AssemblyName *name);

/* False if there is no key. */
bool assembly_name_key_token(const AssemblyName *name, uint8_t token[PUBLIC_KEY_TOKEN_SIZE]);
bool assembly_name_is_neutral(const AssemblyName *name);
/* Whether the simple names and cultures agree, in any case. A load context holds one assembly of each such slot. */
bool assembly_name_same_slot(const AssemblyName *a, const AssemblyName *b);
/* Whether `found` is at least as new as `wanted` asks. */
bool assembly_name_version_satisfies(const AssemblyName *found, const AssemblyName *wanted);
/* Of a simple name, ignoring case. */
uint64_t assembly_name_hash(const char *name);
