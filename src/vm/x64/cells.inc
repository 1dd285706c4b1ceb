/* vm/x64/cells.inc: what the code of cells shares with the guard that stands in for it. */
#include "vm/x64/macros.inc"

.macro HOLD_UP_CALL resolver
    BEGIN_SAVING
    lea rax, [rip + \resolver]
    jmp hold_up_call
.endm

/* Replaces the dispatch cell in r10 with its target and does `on_hit`, or falls through.
 * The cache is a 32-bit mask, a count, and then words that each hold a dispatch cell below its target. */
.macro LOOK_UP_DISPATCH on_hit
    test rdi, rdi
    jz dispatch_on_null
    mov eax, [rdi]
    mov eax, [rax + TABLE_VTABLE]
    mov eax, [rax - 4]
    mov r11d, r10d
    shr r11d, 4
8:  and r11d, [rax]
    mov r14, [rax + 8 + r11 * 8]
    cmp r14d, r10d
    jne 9f
    shr r14, 32
    mov r10d, r14d
    \on_hit
9:  inc r11d
    test r14d, r14d
    jnz 8b
.endm
