/* How a marshalled struct travels under the System V convention: by the class of each eight bytes. */
#include "interop/native_layout.h"

enum { WORD_SIZE = 8, LARGEST_IN_REGISTERS = 16 };

unsigned native_layout_parts(const NativeLayout *layout, ElementType parts[NATIVE_MOST_PARTS])
{
    unsigned count = 0;
    for (unsigned at = 0; layout->size <= LARGEST_IN_REGISTERS && at < layout->size; at += WORD_SIZE) {
        bool is_float = (uint8_t)(layout->float_bytes >> at) && !(uint8_t)(layout->integer_bytes >> at);
        parts[count++] = is_float ? ELEMENT_R8 : ELEMENT_I8;
    }
    return count;
}

/* A misaligned field sends even a small struct through memory. */
bool native_layout_has_exact_stand_in(const NativeLayout *layout)
{
    return layout->size > LARGEST_IN_REGISTERS || !layout->has_misaligned_field;
}
