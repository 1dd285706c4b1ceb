/* types/member_index.h: finding a member, slot or interface in a time that does not grow with its type.
 * The index only narrows a search: its candidates include every position that has the hash, and the caller still
 * compares them. It is built when it is first asked. Private to src/types. */
#pragma once

#include "base/poison.h"
#include "types/member_hash.h"

/* Up to here, scanning costs a program less than hashing every member would. Identities are the quicker to hash.
 * The sanitized build indexes ordinary types too, so that fuzzing reaches this code. */
enum { MOST_UNINDEXED_MEMBERS = IS_SANITIZED ? 96 : 1024, MOST_UNINDEXED_IDENTITIES = IS_SANITIZED ? 2 : 256 };

typedef enum MemberListKind {
    LIST_METHODS,
    LIST_FIELDS,
    LIST_METHOD_IMPLS,
    LIST_INHERITED_SLOTS,
    LIST_SLOTS,
    LIST_INTERFACES,
    LIST_DECLARED_INTERFACES,
    LIST_OPEN_INTERFACES,
    LIST_DEFAULT_SUPPLIERS,
    LIST_KIND_COUNT
} MemberListKind;

typedef struct IndexBuilder IndexBuilder;

/* The members are at the positions from zero to `count`. A type keeps one index for each kind of list. */
typedef struct MemberList {
    MemberListKind kind;
    Type *type;
    const void *items;
    uint32_t count;
    /* Calls member_index_add with each hash by which the member is to be found, at least one. */
    void (*add_hashes)(IndexBuilder *builder, const struct MemberList *list, uint32_t position);
} MemberList;

/* After NO_HASH, every search of the list is a scan, which meets whatever error lies behind it. */
void member_index_add(IndexBuilder *builder, uint64_t hash);
MdRows member_index_find(const MemberList *list, uint64_t hash);

/* These give the positions that may match, in ascending order and each once. */
static inline MdRows member_candidates(const MemberList *list, const MemberKey *key)
{
    bool is_short = list->count <= MOST_UNINDEXED_MEMBERS;
    return is_short ? (MdRows){.count = list->count} : member_index_find(list, member_hash(key));
}

static inline MdRows member_candidates_by_identity(const MemberList *list, uint64_t hash)
{
    return list->count <= MOST_UNINDEXED_IDENTITIES ? (MdRows){.count = list->count} : member_index_find(list, hash);
}
