#include "host/json.h"

#include "base/limits.h"
#include "base/text.h"
#include "os/files.h"

#include <json-c/json_tokener.h>
#include <string.h>

#define BYTE_ORDER_MARK "\xEF\xBB\xBF"

static unsigned line_number(const char *text, size_t offset)
{
    unsigned line = 1;
    for (size_t index = 0; index < offset && text[index]; index++)
        line += text[index] == '\n';
    return line;
}

static json_object *parse(const char *path, const char *text, Error *err)
{
    if (text_starts_with(text, BYTE_ORDER_MARK))
        text += strlen(BYTE_ORDER_MARK);
    json_tokener *tokener = json_tokener_new_ex(JSON_DEPTH_LIMIT);
    ASSERT(tokener);
    json_object *root = json_tokener_parse_ex(tokener, text, -1);
    enum json_tokener_error problem = json_tokener_get_error(tokener);
    size_t end = json_tokener_get_parse_end(tokener);
    json_tokener_free(tokener);
    if (json_object_is_type(root, json_type_object))
        return root;
    json_object_put(root);
    if (problem == json_tokener_success)
        error_set(err, ERR_FILE_LOAD, "%s must hold a JSON object", path);
    else if (problem == json_tokener_error_depth)
        error_set(err, ERR_FILE_LOAD, "%s nests deeper than the limit of %d, on line %u", path, JSON_DEPTH_LIMIT,
                  line_number(text, end));
    else
        error_set(err, ERR_FILE_LOAD, "%s is not valid JSON: %s, on line %u", path, json_tokener_error_desc(problem),
                  line_number(text, end));
    return NULL;
}

json_object *json_read(const char *path, Error *err)
{
    Arena scratch = arena_open();
    Bytes contents;
    bool was_read = file_read(&scratch, path, &contents, err);
    json_object *root = was_read ? parse(path, (const char *)contents.data, err) : NULL;
    arena_close(&scratch);
    return root;
}

json_object *json_member(const json_object *object, const char *name, json_type type)
{
    json_object *value;
    return json_object_object_get_ex(object, name, &value) && json_object_is_type(value, type) ? value : NULL;
}

const char *json_string_member(Arena *arena, const json_object *object, const char *name)
{
    json_object *value = json_member(object, name, json_type_string);
    return value ? arena_string(arena, json_object_get_string(value)) : NULL;
}

size_t json_item_count(const json_object *array)
{
    return json_object_is_type(array, json_type_array) ? json_object_array_length(array) : 0;
}

JsonMember *json_first_member(const json_object *object)
{
    return json_object_is_type(object, json_type_object) ? lh_table_head(json_object_get_object(object)) : NULL;
}
