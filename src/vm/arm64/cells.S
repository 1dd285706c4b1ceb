/* vm/arm64/cells.S: the code of cells that are not compiled methods. See abi/cell.h. */
#include "vm/arm64/cells.inc"

/* x16: the function that says which cell to continue through */
ROUTINE hold_up_call
    SAVE_ALL
    CALL_SUPPORT stub_support_resolve_call
    RESTORE_SAVED
    JUMP_THROUGH_CELL
END hold_up_call

ROUTINE stub_compile
    HOLD_UP_CALL cell_compile
END stub_compile

ROUTINE stub_resolve_slot
    HOLD_UP_CALL cell_resolve_slot
END stub_resolve_slot

ROUTINE stub_unbox
    add x0, x0, 8
    ldr x15, [x15, CELL_DATA]
    JUMP_THROUGH_CELL
END stub_unbox

ROUTINE stub_dispatch
    LOOK_UP_DISPATCH JUMP_THROUGH_CELL
LABEL dispatch_miss
    HOLD_UP_CALL cell_resolve_dispatch
END stub_dispatch

ROUTINE dispatch_on_null
    HOLD_UP_CALL stub_support_reject_null
END dispatch_on_null
