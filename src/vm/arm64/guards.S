/* vm/arm64/guards.S: the fast paths of vm/call_guard.h. Each is called in place of the target in x15, and jumps to it. */
#include "vm/arm64/cells.inc"

/* The map is in x14. */
.macro JUMP_UNLESS_MARKED address, mark, otherwise
    tst \address, ~GUARD_MARKED_BITS
    b.ne \otherwise
    lsr x9, \address, GUARD_SHIFT
    ldrb w9, [x14, x9]
    cmp w9, \mark
    b.ne \otherwise
.endm

/* The jump uses the very word that was checked. A dispatch cell is looked up here, so that its answer is checked. */
ROUTINE stub_guarded_call
    adrp x14, call_guard_marks
    ldr x14, [x14, :lo12:call_guard_marks]
1:  JUMP_UNLESS_MARKED x15, GUARD_MARK_CELL, 4f
    ldr x16, [x15]
    JUMP_UNLESS_MARKED x16, GUARD_MARK_ENTRY, 2f
    br x16
2:  LOAD_ADDRESS x9, stub_unbox
    cmp x16, x9
    b.ne 3f
    add x0, x0, 8
    ldr x15, [x15, CELL_DATA]
    b 1b
3:  LOAD_ADDRESS x9, stub_dispatch
    cmp x16, x9
    b.ne 4f
    LOOK_UP_DISPATCH "b 1b"
    b dispatch_miss
4:  HOLD_UP_CALL call_guard_check_cell
END stub_guarded_call

/* The anchor is set. A mark for calls accepts a jump only through x16 or x17. */
ROUTINE stub_guarded_native
    LOAD_ADDRESS x16, call_guard_natives
    lsr x17, x15, GUARD_CACHE_SHIFT
    and x17, x17, GUARD_CACHE_COUNT - 1
    ldr x16, [x16, x17, lsl 3]
    cmp x16, x15
    b.ne 1f
    br x16
1:  SAVE_ALL
    mov x0, x15
    bl call_guard_check_native
    RESTORE_SAVED
    mov x16, x15
    br x16
END stub_guarded_native
