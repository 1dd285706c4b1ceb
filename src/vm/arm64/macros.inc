/* vm/arm64/macros.inc: what every assembly file starts with. A stub may destroy x14, x16, x17 and the flags. */
#include "vm/arm64/layout.h"
#include "vm/arm64/notes.inc"

    .text

.macro LABEL name
    .globl \name
    .hidden \name
\name:
.endm

/* For the sampler: from here on the return address is in the link register (0), or in the frame at x29 (-1). */
.macro RETURN_ADDRESS_AT place
.Lstate\@:
    .pushsection claret_stub_states, "aw"
    .p2align 3
    .quad .Lstate\@, \place
    .popsection
.endm

.macro ROUTINE name
    .p2align 4
    .type \name, %function
    LABEL \name
    .cfi_startproc
    RETURN_ADDRESS_AT 0
    bti c
.endm

.macro END name
    RETURN_ADDRESS_AT -1
    .cfi_endproc
    .size \name, . - \name
.endm

/* Describes code that is jumped to with a frame already open. */
.macro IN_FRAME
    RETURN_ADDRESS_AT -1
    .cfi_negate_ra_state
    .cfi_def_cfa x29, 16
    .cfi_offset x29, -16
    .cfi_offset x30, -8
.endm

.macro OPEN_FRAME
    paciasp
    stp x29, x30, [sp, -16]!
    mov x29, sp
    IN_FRAME
.endm

.macro CLOSE_FRAME
    mov sp, x29
    ldp x29, x30, [sp], 16
    RETURN_ADDRESS_AT 0
    .cfi_def_cfa sp, 0
    .cfi_restore x29
    .cfi_restore x30
    autiasp
    .cfi_negate_ra_state
.endm

.macro LOAD_ADDRESS register, symbol
    adrp \register, \symbol
    add \register, \register, :lo12:\symbol
.endm

.macro CLEAR_ANCHOR
    stp xzr, xzr, [x28, THREAD_ANCHOR_FRAME]
    str xzr, [x28, THREAD_ANCHOR_REGISTERS]
.endm

/* Applies ldp or stp to the numbered registers of a kind, in consecutive slots of `size` bytes. */
.macro PAIRS instruction, kind, size, base, offset, first, second, rest:vararg
    \instruction \kind\first, \kind\second, [\base, \offset]
    .ifnb \rest
    PAIRS \instruction, \kind, \size, \base, (\offset+2*\size), \rest
    .endif
.endm

.macro EACH_SAVED instruction
    PAIRS \instruction, x, 8, sp, 0, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15
    PAIRS \instruction, x, 8, sp, (19*8), 19, 20, 21, 22, 23, 24, 25, 26, 27, 28
    PAIRS \instruction, q, 16, sp, (SAVED_VECTORS+0), 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11
    PAIRS \instruction, q, 16, sp, (SAVED_VECTORS+12*16), 12, 13, 14, 15, 16, 17, 18, 19, 20, 21, 22, 23
.endm

/* Opens a frame with a SavedRegisters at the stack pointer. Keeps x16, so that it can carry a stub's purpose. */
.macro SAVE_ALL
    OPEN_FRAME
    sub sp, sp, SAVED_FRAME_SIZE
    EACH_SAVED stp
.endm

.macro RESTORE_SAVED
    EACH_SAVED ldp
    CLOSE_FRAME
.endm

/* Calls a function of stub_support.h with the thread, the saved registers, this frame and x16. */
.macro CALL_SUPPORT function
    mov x0, x28
    mov x1, sp
    mov x2, x29
    mov x3, x16
    bl \function
.endm
