/* vm/arm64/cells.inc: what the code of cells shares with the guard that stands in for it.
 * The cell is in x15 and the arguments are in place, so x9 to x14 are free too. */
#include "vm/arm64/macros.inc"

.macro HOLD_UP_CALL resolver
    LOAD_ADDRESS x16, \resolver
    b hold_up_call
.endm

.macro JUMP_THROUGH_CELL
    ldr x16, [x15]
    br x16
.endm

/* Replaces the dispatch cell in x15 with its target and does `on_hit`, or falls through.
 * The cache is a 32-bit mask, a count, and then words that each hold a dispatch cell below its target. Each load takes
 * its address from the one before, so all see what was written before the cache or the entry was published. */
.macro LOOK_UP_DISPATCH on_hit
    cbz x0, dispatch_on_null
    ldr w9, [x0]
    ldr w9, [x9, TABLE_VTABLE]
    ldur w9, [x9, -4]
    ldr w10, [x9], 8
    lsr w11, w15, 4
8:  and w11, w11, w10
    ldr x12, [x9, x11, lsl 3]
    cmp w12, w15
    b.ne 9f
    lsr x15, x12, 32
    \on_hit
9:  add w11, w11, 1
    cbnz w12, 8b
.endm
