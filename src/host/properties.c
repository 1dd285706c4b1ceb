#include "host/properties.h"

#include <string.h>

static Property *find(const Properties *properties, const char *name)
{
    VECTOR_EACH(property, properties) {
        if (strcmp(property->name, name) == 0)
            return property;
    }
    return NULL;
}

const char *properties_get(const Properties *properties, const char *name)
{
    const Property *property = find(properties, name);
    return property ? property->value : NULL;
}

void properties_set(Arena *arena, Properties *properties, const char *name, const char *value)
{
    Property *property = find(properties, name);
    if (property)
        property->value = value;
    else
        VECTOR_PUSH(arena, properties, (Property){name, value});
}
