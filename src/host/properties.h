/* host/properties.h: the named settings that a program reads through AppContext. Names are unique. */
#pragma once

#include "base/vector.h"

typedef struct Property {
    const char *name;
    const char *value;
} Property;

typedef VECTOR(Property) Properties;

/* Null if there is no such property. */
const char *properties_get(const Properties *properties, const char *name);
/* Adds or replaces. Neither string is copied. */
void properties_set(Arena *arena, Properties *properties, const char *name, const char *value);
