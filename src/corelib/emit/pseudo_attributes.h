/* corelib/emit/pseudo_attributes.h: the attributes that metadata keeps as flags and rows of other tables
 * (ECMA-335 II.21.2.1). A compiler converts them; for a dynamic module that is the runtime's job. */
#pragma once

#include "types/assembly.h"

/* False if the attribute is an ordinary one. If it is not, `err` may say that its value is wrong. */
bool pseudo_attribute_apply(Module *module, Token owner, Token constructor, Bytes value, Error *err);
