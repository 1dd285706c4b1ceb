/* vm/x64/cells.S: the code of cells that are not compiled methods. See abi/cell.h.
 * The cell is in r10 and the arguments are in place; rax, r11 and r14 are free. */
#include "vm/x64/cells.inc"

/* rax: the function that says which cell to continue through */
ROUTINE hold_up_call
    IN_FRAME
    FINISH_SAVING
    CALL_SUPPORT stub_support_resolve_call
    RESTORE_SAVED
    jmp [r10]
END hold_up_call

ROUTINE stub_compile
    HOLD_UP_CALL cell_compile
END stub_compile

ROUTINE stub_resolve_slot
    HOLD_UP_CALL cell_resolve_slot
END stub_resolve_slot

ROUTINE stub_unbox
    add rdi, 8
    mov r10, [r10 + CELL_DATA]
    jmp [r10]
END stub_unbox

ROUTINE stub_dispatch
    LOOK_UP_DISPATCH "jmp [r10]"
LABEL dispatch_miss
    HOLD_UP_CALL cell_resolve_dispatch
END stub_dispatch

ROUTINE dispatch_on_null
    HOLD_UP_CALL stub_support_reject_null
END dispatch_on_null
