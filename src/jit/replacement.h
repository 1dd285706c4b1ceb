/* jit/replacement.h: on-stack replacement, as the compiler sees it.
 * A baseline frame that has looped for long calls an optimized version of its method, which starts at that loop and
 * receives the frame pointer. The replacement copies the variables out of the baseline frame, except those whose
 * address may be held somewhere: it uses these in place. Its result is the method's. So no frame is ever rebuilt
 * and no return address changes. */
#pragma once

#include "jit/jit.h"

typedef struct FrameVariable {
    int32_t offset; /* from the frame pointer */
    uint32_t size;  /* 0 if the code never uses it */
    bool has_address_taken;
    bool is_always_shared; /* it is pinned, or a raw pointer to it may be anywhere by now */
} FrameVariable;

/* The arguments, then the locals. */
struct BaselineFrame {
    uint32_t variable_count;
    int32_t first_faults_offset; /* of the variable of jit/import/first_faults.c, or 0 */
    bool has_untraced_pointer;   /* a computed byref became a raw pointer, perhaps to any variable with an address */
    FrameVariable variables[];
};
