/* A key's hash covers its name, and the names of the types in its signature. Those are the same in every module, and
 * can be read without binding an assembly. A type parameter counts as the argument that it stands for. */
#include "types/member_index.h"

/* Bounds the recursion, and the walk of an argument such as Pair<T, T>, which doubles at each level. */
enum { MOST_HASHED_TYPES = 1024 };

/* A stranger in a bucket costs its row, name and signature, each a cache miss in a type this large. */
enum { BUCKETS_PER_MEMBER = 4 };

typedef struct MemberIndex {
    uint32_t count;   /* of members. Zero if some member has no hash */
    uint32_t *starts; /* of each bucket in `positions`, and then the end */
    uint32_t *positions;
} MemberIndex;

typedef struct ShapeIndexes {
    _Atomic(MemberIndex *) by_kind[LIST_KIND_COUNT];
} ShapeIndexes;

typedef struct Hasher {
    const SignatureView *view;
    BlobReader reader; /* which is failed if the signature has no hash */
    uint64_t hash;
    uint32_t type_count;
} Hasher;

static bool takes_another(Hasher *hasher)
{
    if (++hasher->type_count > MOST_HASHED_TYPES)
        blob_fail(&hasher->reader);
    return !hasher->reader.failed;
}

static void add_name(Hasher *hasher, const char *name)
{
    hasher->hash = hash_combine(hasher->hash, hash_string(name));
}

static void add_types(Hasher *hasher, Type *const *types, uint32_t count)
{
    for (uint32_t i = 0; i < count && takes_another(hasher); i++) {
        const Type *type = types[i];
        if (type->shape) {
            add_name(hasher, type->definition->name);
            add_types(hasher, type->arguments, type->argument_count);
        } else if (type->element == ELEMENT_FNPTR) {
            add_types(hasher, &type->signature->return_type, 1);
            add_types(hasher, type->signature->parameters, type->signature->parameter_count);
        } else if (!type_is_generic_parameter(type)) {
            add_types(hasher, &type->target, 1);
        }
    }
}

static void add_token(Hasher *hasher)
{
    const char *name_space;
    const char *name;
    if (md_type_name(&hasher->view->module->md, blob_type_token(&hasher->reader), &name_space, &name))
        add_name(hasher, name);
    else
        blob_fail(&hasher->reader);
}

static void add_argument(Hasher *hasher)
{
    const Type *owner = hasher->view->owner;
    uint32_t index = blob_compressed(&hasher->reader);
    if (index < owner->argument_count)
        add_types(hasher, &owner->arguments[index], 1);
}

static void add_encoded_types(Hasher *hasher, uint32_t count);

static void add_encoded_type(Hasher *hasher)
{
    BlobReader *reader = &hasher->reader;
    blob_skip_modifiers(reader);
    uint8_t element = blob_u8(reader);
    switch (element) {
    case ELEMENT_CLASS:
    case ELEMENT_VALUETYPE:
        add_token(hasher);
        break;
    case ELEMENT_VAR:
        add_argument(hasher);
        break;
    case ELEMENT_MVAR:
        blob_compressed(reader);
        break;
    case ELEMENT_SZARRAY:
    case ELEMENT_PTR:
    case ELEMENT_BYREF:
        add_encoded_types(hasher, 1);
        break;
    case ELEMENT_ARRAY:
        add_encoded_types(hasher, 1);
        blob_array_shape(reader);
        break;
    case ELEMENT_GENERICINST:
        add_encoded_types(hasher, 1);
        add_encoded_types(hasher, blob_count(reader));
        break;
    case ELEMENT_FNPTR:
        add_encoded_types(hasher, blob_method_header(reader).parameter_count + 1);
        break;
    default:
        if (type_primitive(element))
            add_name(hasher, type_primitive(element)->name);
        else
            blob_fail(reader);
    }
}

static void add_encoded_types(Hasher *hasher, uint32_t count)
{
    for (uint32_t i = 0; i < count && takes_another(hasher); i++)
        add_encoded_type(hasher);
}

static void add_signature(Hasher *hasher)
{
    if (blob_peek(&hasher->reader) == SIG_FIELD) {
        blob_u8(&hasher->reader);
        add_encoded_types(hasher, 1);
    } else {
        add_encoded_types(hasher, blob_method_header(&hasher->reader).parameter_count + 1);
    }
}

static uint32_t bucket_count(uint32_t member_count)
{
    return BUCKETS_PER_MEMBER * member_count;
}

static bool find_bucket(const MemberKey *key, uint32_t member_count, uint32_t *bucket)
{
    Hasher hasher = {&key->signature, blob_reader(key->signature.blob), hash_string(key->name), 0};
    if (key->signature.module)
        add_signature(&hasher);
    *bucket = (uint32_t)hasher.hash % bucket_count(member_count);
    return !hasher.reader.failed;
}

static bool find_buckets(const MemberList *list, uint32_t *buckets)
{
    for (uint32_t position = 0; position < list->count; position++) {
        MemberKey key = list->key_at(list, position);
        if (!find_bucket(&key, list->count, &buckets[position]))
            return false;
    }
    return true;
}

static void sort_into_buckets(MemberIndex *index, const uint32_t *buckets)
{
    for (uint32_t position = 0; position < index->count; position++)
        index->starts[buckets[position]]++;
    for (uint32_t bucket = 0; bucket < bucket_count(index->count); bucket++)
        index->starts[bucket + 1] += index->starts[bucket];
    for (uint32_t position = index->count; position-- > 0;)
        index->positions[--index->starts[buckets[position]]] = position;
}

static MemberIndex *build_index(const MemberList *list)
{
    Loader *loader = list->definition->loader;
    MemberIndex *index = LOADER_NEW(loader, MemberIndex);
    Arena scratch = arena_open();
    uint32_t *buckets = ARENA_ARRAY(&scratch, uint32_t, list->count);
    if (find_buckets(list, buckets)) {
        index->count = list->count;
        index->starts = LOADER_ARRAY(loader, uint32_t, bucket_count(list->count) + 1);
        index->positions = LOADER_ARRAY(loader, uint32_t, list->count);
        sort_into_buckets(index, buckets);
    }
    arena_close(&scratch);
    return index;
}

static const MemberIndex *index_of(const MemberList *list)
{
    TypeShape *shape = list->definition->shape;
    ShapeIndexes *indexes = shape->indexes;
    if (!indexes)
        indexes = PUBLISH(&shape->indexes, LOADER_NEW(list->definition->loader, ShapeIndexes));
    const MemberIndex *index = indexes->by_kind[list->kind];
    return index ? index : PUBLISH(&indexes->by_kind[list->kind], build_index(list));
}

MdRows member_index_find(const MemberList *list, const MemberKey *key)
{
    const MemberIndex *index = index_of(list);
    uint32_t bucket;
    if (index->count != list->count || !find_bucket(key, index->count, &bucket))
        return (MdRows){.count = list->count};
    uint32_t start = index->starts[bucket];
    return (MdRows){.list = index->positions + start, .count = index->starts[bucket + 1] - start};
}
