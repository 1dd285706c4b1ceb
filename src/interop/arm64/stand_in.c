/* How a marshalled struct travels under AAPCS64: as up to four floats of one kind, or else as one or two words. */
#include "interop/native_layout.h"

enum { LARGEST_IN_GENERAL_REGISTERS = 16 };

static unsigned cover(const NativeLayout *layout, ElementType element, ElementType *parts)
{
    uint32_t size = type_primitive(element)->size;
    unsigned count = (layout->size + size - 1) / size;
    for (unsigned i = 0; i < count; i++)
        parts[i] = element;
    return count;
}

unsigned native_layout_parts(const NativeLayout *layout, ElementType parts[NATIVE_MOST_PARTS])
{
    ElementType member = layout->scalars == SCALARS_FLOAT ? ELEMENT_R4 : ELEMENT_R8;
    uint32_t member_size = type_primitive(member)->size;
    bool is_homogeneous = (layout->scalars == SCALARS_FLOAT || layout->scalars == SCALARS_DOUBLE) &&
                          !layout->has_misaligned_field && layout->size % member_size == 0;
    if (is_homogeneous && layout->size / member_size <= NATIVE_MOST_PARTS)
        return cover(layout, member, parts);
    return layout->size <= LARGEST_IN_GENERAL_REGISTERS ? cover(layout, ELEMENT_I8, parts) : 0;
}

bool native_layout_has_exact_stand_in(MAYBE_UNUSED const NativeLayout *layout)
{
    return true;
}
