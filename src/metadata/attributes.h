/* metadata/attributes.h: finding custom attributes by name, without loading any type (ECMA-335 II.22.10). */
#pragma once

#include "metadata/metadata.h"

/* Whether the constructor of CustomAttribute `row` belongs to a type of this name. */
bool md_attribute_is(const Metadata *md, uint32_t row, const char *name_space, const char *name);

/* The fixed and named arguments of CustomAttribute `row`: its blob after the prolog. Empty if that is missing. */
Bytes md_attribute_arguments(const Metadata *md, uint32_t row);

/* Whether `owner` has the attribute. `arguments`, which may be null, receives md_attribute_arguments of the first. */
bool md_find_attribute(const Metadata *md, Token owner, const char *name_space, const char *name, Bytes *arguments);
