/* host/json.h: reading the host's JSON files, which may have comments and a byte-order mark.
 * The accessors take null, and give null or nothing for a member that is absent or of another type. */
#pragma once

#include "base/arena.h"
#include "base/error.h"

#include <json-c/json_object.h>
#include <json-c/linkhash.h>

/* The file's top-level object, which the caller frees with json_object_put. */
json_object *json_read(const char *path, Error *err);

json_object *json_member(const json_object *object, const char *name, json_type type);
/* A copy, which outlives the document. */
const char *json_string_member(Arena *arena, const json_object *object, const char *name);
size_t json_item_count(const json_object *array);

/* The members of an object, in the file's order, each linked to the `next`. */
typedef struct lh_entry JsonMember;
JsonMember *json_first_member(const json_object *object);

static inline const char *json_member_name(const JsonMember *member)
{
    return lh_entry_k(member);
}

static inline json_object *json_member_value(const JsonMember *member)
{
    return lh_entry_v(member);
}
