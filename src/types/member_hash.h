/* types/member_hash.h: the hashes by which an index of members finds them. Private to src/types.
 * Two keys have the same hash if their names are equal and signatures_match says yes. Hashing binds no assembly. */
#pragma once

#include "types/internal.h"

/* Stands for a key that cannot be hashed, and which therefore may match any other. */
enum { NO_HASH = 0 };

typedef struct MemberKey {
    const char *name;
    SignatureView signature;
} MemberKey;

uint64_t member_hash(const MemberKey *key);

/* Types are interned, so the address is enough. */
static inline uint64_t type_identity_hash(const Type *type)
{
    return hash_combine(0, (uintptr_t)type);
}
