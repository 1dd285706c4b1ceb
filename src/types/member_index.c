/* In a type this large, each row, name and signature that a search reads is a cache miss. So the index is an open table
 * that holds the hashes themselves: a search mostly reads one line of it, and is given no strangers to compare. */
#include "types/member_index.h"

#include "base/vector.h"

/* The members that have one hash. */
typedef struct Group {
    uint32_t hash;
    uint32_t count; /* zero in a free place */
    uint32_t start; /* the position of a lone member, or where those of several begin in `positions` */
} Group;

typedef struct MemberIndex {
    uint32_t count; /* of members. Zero if some member has no hash */
    uint32_t capacity;
    Group *groups;
    uint32_t *positions;
} MemberIndex;

typedef struct TypeIndexes {
    _Atomic(MemberIndex *) by_kind[LIST_KIND_COUNT];
} TypeIndexes;

typedef struct Entry {
    uint32_t hash;
    uint32_t position;
} Entry;

struct IndexBuilder {
    Arena arena;
    uint32_t position; /* of the member whose hashes are being added */
    VECTOR(Entry) entries;
    bool has_failed;
};

void member_index_add(IndexBuilder *builder, uint64_t hash)
{
    builder->has_failed |= hash == NO_HASH;
    VECTOR_PUSH(&builder->arena, &builder->entries, (Entry){(uint32_t)hash, builder->position});
}

/* Or the free place for it. */
static Group *group_of(const MemberIndex *index, uint32_t hash)
{
    uint32_t place = hash % index->capacity;
    while (index->groups[place].count && index->groups[place].hash != hash)
        place = place + 1 < index->capacity ? place + 1 : 0;
    return &index->groups[place];
}

/* Leaves each group's last position in `start`, and drops the entries that repeat one. */
static void count_groups(const MemberIndex *index, IndexBuilder *builder)
{
    uint32_t kept = 0;
    VECTOR_EACH(entry, &builder->entries) {
        Group *group = group_of(index, entry->hash);
        if (group->count && group->start == entry->position)
            continue;
        *group = (Group){entry->hash, group->count + 1, entry->position};
        builder->entries.items[kept++] = *entry;
    }
    builder->entries.count = kept;
}

static void list_positions(MemberIndex *index, const IndexBuilder *builder, Loader *loader)
{
    uint32_t total = 0;
    for (Group *group = index->groups; group != index->groups + index->capacity; group++) {
        if (group->count > 1) {
            total += group->count;
            group->start = total;
        }
    }
    if (!total)
        return;
    index->positions = LOADER_ARRAY(loader, uint32_t, total);
    for (uint32_t i = builder->entries.count; i-- > 0;) {
        Group *group = group_of(index, builder->entries.items[i].hash);
        if (group->count > 1)
            index->positions[--group->start] = builder->entries.items[i].position;
    }
}

static MemberIndex *build_index(const MemberList *list)
{
    IndexBuilder builder = {.arena = arena_open()};
    for (; builder.position < list->count && !builder.has_failed; builder.position++)
        list->add_hashes(&builder, list, builder.position);
    Loader *loader = list->type->loader;
    MemberIndex *index = LOADER_NEW(loader, MemberIndex);
    if (!builder.has_failed) {
        index->count = list->count;
        index->capacity = builder.entries.count + builder.entries.count / 2 + 1; /* a search ends at a free place */
        index->groups = LOADER_ARRAY(loader, Group, index->capacity);
        count_groups(index, &builder);
        list_positions(index, &builder, loader);
    }
    arena_close(&builder.arena);
    return index;
}

static const MemberIndex *index_of(const MemberList *list)
{
    TypeIndexes *indexes = list->type->indexes;
    if (!indexes)
        indexes = PUBLISH(&list->type->indexes, LOADER_NEW(list->type->loader, TypeIndexes));
    const MemberIndex *index = indexes->by_kind[list->kind];
    return index ? index : PUBLISH(&indexes->by_kind[list->kind], build_index(list));
}

MdRows member_index_find(const MemberList *list, uint64_t hash)
{
    const MemberIndex *index = index_of(list);
    if (index->count != list->count || hash == NO_HASH)
        return (MdRows){.count = list->count};
    const Group *group = group_of(index, (uint32_t)hash);
    if (group->count > 1)
        return (MdRows){.list = index->positions + group->start, .count = group->count};
    return (MdRows){.first = group->start, .count = group->count};
}
