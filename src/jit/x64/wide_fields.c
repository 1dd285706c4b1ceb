/* A wide field is a displacement, an immediate or a pooled word. */
#include "jit/references.h"

#include <string.h>

uint64_t wide_field_read(const uint8_t *code, WideField field)
{
    uint32_t halves[2] = {0, 0};
    memcpy(&halves[0], code + field.offset, sizeof *halves);
    if (field.is_long)
        memcpy(&halves[1], code + field.offset + sizeof *halves, sizeof *halves);
    return (uint64_t)halves[1] << 32 | halves[0];
}

void wide_field_write(uint8_t *code, WideField field, uint64_t value)
{
    if (field.is_long)
        memcpy(code + field.offset, &value, sizeof value);
    else
        memcpy(code + field.offset, &(uint32_t){(uint32_t)value}, sizeof(uint32_t));
}
