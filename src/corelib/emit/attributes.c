/* corelib/emit/attributes.c: custom attributes in a dynamic module. */
#include "corelib/emit/pseudo_attributes.h"
#include "corelib/entry_points.h"
#include "types/dynamic_module.h"

static void define_attribute(QCallModule target, Token owner, Token constructor, const uint8_t *data, uint32_t size,
                             Error *err)
{
    Module *module = target.module;
    Bytes blob = {data, size};
    if (pseudo_attribute_apply(module, owner, constructor, blob, err))
        return;
    dynamic_append(module,
                   MD_ROW(MD_NUMBER(MD_CUSTOM_ATTRIBUTE_PARENT, owner),
                          MD_NUMBER(MD_CUSTOM_ATTRIBUTE_CONSTRUCTOR, constructor),
                          MD_BYTES(MD_CUSTOM_ATTRIBUTE_VALUE, blob)),
                   err);
    if (token_table(owner) == MD_ASSEMBLY)
        module->assembly->facts = 0;
}

#include "corelib/emit/attributes.def"
