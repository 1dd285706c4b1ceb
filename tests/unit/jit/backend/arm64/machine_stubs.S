/* The assembly half of machine.c. Registers are kept as a MachineRegisters. */
#include "vm/arm64/macros.inc"

#define VECTORS 256
#define REGISTERS_SIZE 768
#define ENTRY_SIZE 176

/* Moves every register that can hold a value, with the cell, thread and frame registers. */
.macro EACH_REGISTER instruction, base
    PAIRS \instruction, x, 8, \base, 0, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15
    PAIRS \instruction, x, 8, \base, (18*8), 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29
    PAIRS \instruction, q, 16, \base, (VECTORS+0), 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15
    PAIRS \instruction, q, 16, \base, (VECTORS+256), 16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31
.endm

.macro EACH_KEPT instruction
    PAIRS \instruction, x, 8, sp, 16, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30
    PAIRS \instruction, d, 8, sp, 112, 8, 9, 10, 11, 12, 13, 14, 15
.endm

/* Its frame starts with the registers' address and the frame of an outer entry. */
.globl machine_enter
machine_enter:
    sub sp, sp, ENTRY_SIZE
    EACH_KEPT stp
    LOAD_ADDRESS x9, entry_stack
    ldr x10, [x9]
    stp x1, x10, [sp]
    mov x10, sp
    str x10, [x9]
    sub sp, sp, x3
    cbz x3, 2f
1:  subs x3, x3, 8
    ldr x9, [x2, x3]
    str x9, [sp, x3]
    b.hi 1b
2:  mov x16, x0
    mov x17, x1
    EACH_REGISTER ldp, x17
    blr x16
    LOAD_ADDRESS x30, entry_stack
    ldr x16, [x30]
    ldr x17, [x16]
    EACH_REGISTER stp, x17
    mov x0, sp
    sub x0, x16, x0
    str x0, [x17, 31 * 8]
    mov sp, x16
    ldr x0, [sp, 8]
    str x0, [x30]
    EACH_KEPT ldp
    add sp, sp, ENTRY_SIZE
    ret

/* One entry of 16 bytes for each kind of trap. */
.globl machine_traps
.balign 16
machine_traps:
    .set kind, 0
    .rept 64
    mov x16, kind
    b trap
    .balign 16
    .set kind, kind + 1
    .endr

trap:
    stp x16, x30, [sp, -16]!
    sub sp, sp, REGISTERS_SIZE
    EACH_REGISTER stp, sp
    mov x0, sp
    add x1, sp, REGISTERS_SIZE
    bl machine_trap
    mov x16, x0
    EACH_REGISTER ldp, sp
    add sp, sp, REGISTERS_SIZE
    ldp x17, x30, [sp], 16
    add sp, sp, x16
    ret

.bss
.balign 8
entry_stack:
    .zero 8
