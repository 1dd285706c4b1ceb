/* types/member_index.h: finding a member by name and signature in a time that does not grow with its type.
 * The index only narrows a search: its candidates include every member for which the names are equal and
 * signatures_match says yes, and the caller still compares them. Private to src/types. */
#pragma once

#include "types/internal.h"

/* Up to here, scanning names costs a program less than hashing every signature would. */
enum { MOST_UNINDEXED_MEMBERS = 1024 };

typedef struct MemberKey {
    const char *name;
    SignatureView signature; /* is zero in a list that goes by names alone */
} MemberKey;

typedef enum MemberListKind {
    LIST_METHODS,
    LIST_METHOD_NAMES,
    LIST_INTERFACE_NAMES,
    LIST_FIELDS,
    LIST_METHOD_IMPLS,
    LIST_INHERITED_SLOTS,
    LIST_SLOTS,
    LIST_KIND_COUNT
} MemberListKind;

/* The members are at the positions from zero to `count`. A definition keeps one index for each kind of list. */
typedef struct MemberList {
    MemberListKind kind;
    Type *definition;
    const void *items;
    uint32_t count;
    MemberKey (*key_at)(const struct MemberList *list, uint32_t position);
} MemberList;

MdRows member_index_find(const MemberList *list, const MemberKey *key);

/* The positions that may have `key`, in ascending order. */
static inline MdRows member_candidates(const MemberList *list, const MemberKey *key)
{
    return list->count <= MOST_UNINDEXED_MEMBERS ? (MdRows){.count = list->count} : member_index_find(list, key);
}
