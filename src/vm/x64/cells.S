/* vm/x64/cells.S: the code of cells that are not compiled methods. See abi/cell.h.
 * The cell is in r10 and the arguments are in place; rax, r11 and r14 are free. */
#include "vm/x64/macros.inc"

.macro HOLD_UP_CALL resolver
    BEGIN_SAVING
    lea rax, [rip + \resolver]
    jmp hold_up_call
.endm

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

/* The cache is a 32-bit mask, a count, and then words that each hold a dispatch cell below its target. */
ROUTINE stub_dispatch
    test rdi, rdi
    jz dispatch_on_null
    mov eax, [rdi]
    mov eax, [rax + TABLE_VTABLE]
    mov eax, [rax - 4]
    mov r11d, r10d
    shr r11d, 4
1:  and r11d, [rax]
    mov r14, [rax + 8 + r11 * 8]
    cmp r14d, r10d
    jne 2f
    shr r14, 32
    mov r10d, r14d
    jmp [r10]
2:  inc r11d
    test r14d, r14d
    jnz 1b
    HOLD_UP_CALL cell_resolve_dispatch
END stub_dispatch

ROUTINE dispatch_on_null
    HOLD_UP_CALL stub_support_reject_null
END dispatch_on_null
