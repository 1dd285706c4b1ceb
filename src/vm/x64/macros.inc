/* vm/x64/macros.inc: what every assembly file starts with. */
#include "vm/x64/layout.h"
#include "vm/x64/notes.inc"

    .intel_syntax noprefix
    .text

.macro LABEL name
    .globl \name
    .hidden \name
\name:
.endm

/* For the sampler: from here on the return address is this far above rsp, or if negative in the frame at rbp. */
.macro RETURN_ADDRESS_AT offset
.Lstate\@:
    .pushsection claret_stub_states, "aw"
    .quad .Lstate\@, \offset
    .popsection
.endm

.macro ROUTINE name
    .p2align 4
    .type \name, @function
    LABEL \name
    .cfi_startproc
    RETURN_ADDRESS_AT 0
    endbr64
.endm

.macro END name
    RETURN_ADDRESS_AT -1
    .cfi_endproc
    .size \name, . - \name
.endm

.macro OPEN_FRAME
    push rbp
    RETURN_ADDRESS_AT 8
    .cfi_def_cfa_offset 16
    .cfi_offset rbp, -16
    mov rbp, rsp
    RETURN_ADDRESS_AT -1
    .cfi_def_cfa_register rbp
.endm

/* Describes code that is jumped to with a frame already open. */
.macro IN_FRAME
    RETURN_ADDRESS_AT -1
    .cfi_def_cfa rbp, 16
    .cfi_offset rbp, -16
.endm

.macro CLOSE_FRAME
    leave
    RETURN_ADDRESS_AT 0
    .cfi_def_cfa rsp, 8
    .cfi_restore rbp
.endm

.macro CLEAR_ANCHOR
    mov qword ptr [r15 + THREAD_ANCHOR_FRAME], 0
    mov qword ptr [r15 + THREAD_ANCHOR_PC], 0
    mov qword ptr [r15 + THREAD_ANCHOR_REGISTERS], 0
.endm

/* C may use legacy SSE, which some processors run slowly while the upper parts of the registers are in use. */
.macro CLEAR_UPPER_PARTS
    cmp dword ptr [rip + cpu_decided_register_size], 32
    jb .Lnarrow\@
    vzeroupper
.Lnarrow\@:
.endm

/* Moves the numbered vector registers to or from consecutive 16-byte slots. */
.macro STORE_VECTORS base, offset, numbers:vararg
    .irp number, \numbers
    movups [\base + \offset + 16 * \number], xmm\number
    .endr
.endm

.macro LOAD_VECTORS base, offset, numbers:vararg
    .irp number, \numbers
    movups xmm\number, [\base + \offset + 16 * \number]
    .endr
.endm

/* The same for general registers and 8-byte slots. A register named `skip` leaves its slot alone. */
.macro STORE_WORDS base, offset, names:vararg
    .set .Lslot, \offset
    .irp name, \names
    .ifnc \name, skip
    mov [\base + .Lslot], \name
    .endif
    .set .Lslot, .Lslot + 8
    .endr
.endm

.macro LOAD_WORDS base, offset, names:vararg
    .set .Lslot, \offset
    .irp name, \names
    .ifnc \name, skip
    mov \name, [\base + .Lslot]
    .endif
    .set .Lslot, .Lslot + 8
    .endr
.endm

/* Opens a frame with a SavedRegisters at the stack pointer, and saves rax, so that it can carry a stub's purpose. */
.macro BEGIN_SAVING
    OPEN_FRAME
    sub rsp, SAVED_FRAME_SIZE
    and rsp, -64
    mov [rsp], rax
.endm

.macro FINISH_SAVING
    STORE_WORDS rsp, 8, rcx, rdx, rbx, skip, skip, rsi, rdi, r8, r9, r10, r11, r12, r13, r14
    call stub_save_vectors
.endm

.macro RESTORE_SAVED
    LOAD_WORDS rsp, 0, rax, rcx, rdx, rbx, skip, skip, rsi, rdi, r8, r9, r10, r11, r12, r13, r14
    call stub_restore_vectors
    CLOSE_FRAME
.endm

/* Calls a function of stub_support.h with the thread, the saved registers, this frame and rax. */
.macro CALL_SUPPORT function
    mov rdi, r15
    mov rsi, rsp
    mov rdx, rbp
    mov rcx, rax
    call \function
.endm
