/* vm/x64/guards.S: the fast paths of vm/call_guard.h. Each is called in place of the target in r10, and jumps to it. */
#include "vm/x64/cells.inc"

/* The map is in r14. */
.macro JUMP_UNLESS_MARKED address, mark, otherwise
    test \address, ~GUARD_MARKED_BITS
    jnz \otherwise
    mov rax, \address
    shr eax, GUARD_SHIFT
    cmp byte ptr [r14 + rax], \mark
    jne \otherwise
.endm

/* The jump uses the very word that was checked. A dispatch cell is looked up here, so that its answer is checked. */
ROUTINE stub_guarded_call
1:  mov r14, [rip + call_guard_marks]
    JUMP_UNLESS_MARKED r10, GUARD_MARK_CELL, 4f
    mov r11, [r10]
    JUMP_UNLESS_MARKED r11, GUARD_MARK_ENTRY, 2f
    jmp r11
2:  lea rax, [rip + stub_unbox]
    cmp r11, rax
    jne 3f
    add rdi, 8
    mov r10, [r10 + CELL_DATA]
    jmp 1b
3:  lea rax, [rip + stub_dispatch]
    cmp r11, rax
    jne 4f
    LOOK_UP_DISPATCH "jmp 1b"
    jmp dispatch_miss
4:  HOLD_UP_CALL call_guard_check_cell
END stub_guarded_call

/* The anchor is set. Only r11 is free. */
ROUTINE stub_guarded_native
    mov [rsp - 8], rax
    lea rax, [rip + call_guard_natives]
    mov r11d, r10d
    shr r11d, GUARD_CACHE_SHIFT
    and r11d, GUARD_CACHE_COUNT - 1
    cmp r10, [rax + r11 * 8]
    mov rax, [rsp - 8]
    jne 1f
    jmp r10
1:  BEGIN_SAVING
    FINISH_SAVING
    mov rdi, r10
    call call_guard_check_native
    RESTORE_SAVED
    jmp r10
END stub_guarded_native
