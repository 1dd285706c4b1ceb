/* vm/arm64/calls.S: the ways from C into managed code, and from native code into C. See vm/stubs.h. */
#include "vm/arm64/macros.inc"

#define KEPT_WORD [x29, -BOUNDARY_FRAME_SIZE]

.macro EACH_KEPT_BY_C instruction
    PAIRS \instruction, x, 8, x29, (-80), 19, 20, 21, 22, 23, 24, 25, 26, 27, 28
    PAIRS \instruction, d, 8, x29, (-144), 8, 9, 10, 11, 12, 13, 14, 15
.endm

/* Managed code preserves none of the registers that C expects to keep. `word` is kept too. The thread is in x0. */
.macro OPEN_BOUNDARY word
    OPEN_FRAME
    sub sp, sp, BOUNDARY_FRAME_SIZE
    EACH_KEPT_BY_C stp
    .irp number, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28
    .cfi_offset \number, -96 + 8 * (\number - 19)
    .endr
    stur \word, KEPT_WORD
    mov x28, x0
    ldr x16, [x28, THREAD_BOUNDARY]
    str x29, [x16, BOUNDARY_FRAME]
    CLEAR_ANCHOR
.endm

/* x0: the thread, x1: the cell, x2: the RawCall */
ROUTINE stub_call
    OPEN_BOUNDARY x2
    mov x15, x1
    mov x9, x2
    ldp x10, x11, [x9, RAW_STACK_ARGUMENTS] /* and their size, in whole words */
    cbz x11, 2f
    sub x12, sp, x11
    and sp, x12, -16
1:  subs x11, x11, 8
    ldr x12, [x10, x11]
    str x12, [sp, x11]
    b.hi 1b
2:  PAIRS ldp, x, 8, x9, 0, 0, 1, 2, 3, 4, 5, 6, 7
    PAIRS ldp, q, 16, x9, RAW_VECTOR, 0, 1, 2, 3, 4, 5, 6, 7
    ldr x8, [x9, RAW_RETURN_BUFFER]
    ldr x16, [x15]
    blr x16
LABEL stub_call_return
    ldur x9, KEPT_WORD
    PAIRS stp, x, 8, x9, RAW_GENERAL_RESULTS, 0, 1, 2, 3
    add x9, x9, RAW_VECTOR_RESULTS
    PAIRS stp, q, 16, x9, 0, 0, 1, 2, 3
    mov x0, 0
LABEL stub_boundary_catch
    EACH_KEPT_BY_C ldp
    CLOSE_FRAME
    ret
END stub_call

/* x0: the thread, x1: the filter, x2: its method's frame, x3: the exception, x4: where the verdict goes */
ROUTINE stub_call_filter
    OPEN_BOUNDARY x4
    mov x29, x2
    mov x0, x3
    blr x1
LABEL stub_filter_return
    ldr x29, [x28, THREAD_BOUNDARY]
    ldr x29, [x29, BOUNDARY_FRAME]
    ldur x9, KEPT_WORD
    str w0, [x9]
    mov x0, 0
    b stub_boundary_catch
END stub_call_filter

/* x0: the thread, x1: the handler, x2: its frame, x3: its stack pointer, x4: the exception, x5: the token.
 * It goes there as a return, which needs no mark. */
ROUTINE stub_resume
    RETURN_ADDRESS_AT -1 /* it never returns, and moves the stack pointer */
    mov x28, x0
    mov x16, x1
    CLEAR_ANCHOR
    mov x29, x2
    mov sp, x3
    mov x0, x4
    mov x1, x5
    ret x16
END stub_resume

/* x15: the NativeReceiver. Every call from native code goes this way, and on through vm/native_entry.c. */
ROUTINE stub_native_callback
    OPEN_FRAME
    sub sp, sp, NATIVE_SIZE
    PAIRS stp, x, 8, sp, 0, 0, 1, 2, 3, 4, 5, 6, 7
    str x8, [sp, NATIVE_RESULT_ADDRESS]
    add x9, sp, NATIVE_VECTOR
    PAIRS stp, q, 16, x9, 0, 0, 1, 2, 3, 4, 5, 6, 7
    add x9, x29, 16
    str x9, [sp, NATIVE_STACK_ARGUMENTS]
    mov x0, x15
    mov x1, sp
    ldr x16, [x15]
    blr x16
    ldp x0, x1, [sp, NATIVE_GENERAL_RESULTS]
    PAIRS ldp, q, 16, sp, NATIVE_VECTOR_RESULTS, 0, 1, 2, 3
    CLOSE_FRAME
    ret
END stub_native_callback

    .irp name, stub_enter_managed, stub_enter_with_integers
    .globl \name
    .hidden \name
    .set \name, stub_native_callback
    .endr
