/* vm/x64/calls.S: the ways from C into managed code, and from native code into C. See vm/stubs_x64.h. */
#include "vm/x64/macros.inc"

#define KEPT_WORD (rbp - BOUNDARY_FRAME_SIZE)

/* Managed code preserves none of the registers that C expects to keep. `word` is kept too. The thread is in rdi. */
.macro OPEN_BOUNDARY word
    OPEN_FRAME
    .irp name, r15, r14, r13, r12, rbx, \word
    push \name
    .endr
    .cfi_offset r15, -24
    .cfi_offset r14, -32
    .cfi_offset r13, -40
    .cfi_offset r12, -48
    .cfi_offset rbx, -56
    mov r15, rdi
    mov rax, [r15 + THREAD_BOUNDARY]
    mov [rax + BOUNDARY_FRAME], rbp
    CLEAR_ANCHOR
.endm

/* rdi: the thread, rsi: the cell, rdx: the RawCall */
ROUTINE stub_call
    OPEN_BOUNDARY rdx
    mov r10, rsi
    mov r11, rdx
    mov rcx, [r11 + RAW_STACK_SIZE]
    test rcx, rcx
    jz 1f
    sub rsp, rcx
    and rsp, -16
    mov rsi, [r11 + RAW_STACK_ARGUMENTS]
    mov rdi, rsp
    rep movsb
1:  LOAD_WORDS r11, 0, rdi, rsi, rdx, rcx, r8, r9, r12, r13
    LOAD_VECTORS r11, RAW_VECTOR, 0, 1, 2, 3, 4, 5, 6, 7
    mov rbx, [r11 + RAW_RETURN_BUFFER]
.Lcall_cell:
    call [r10]
LABEL stub_call_return
    CLEAR_UPPER_PARTS
    mov r11, [KEPT_WORD]
    test r11, r11
    jz 2f
    STORE_WORDS r11, RAW_GENERAL_RESULTS, rax, rdx, rcx, rsi
    STORE_VECTORS r11, RAW_VECTOR_RESULTS, 0, 1, 2, 3
2:  xor eax, eax
LABEL stub_boundary_catch
    LOAD_WORDS rbp, 8-BOUNDARY_FRAME_SIZE, rbx, r12, r13, r14, r15
    CLOSE_FRAME
    ret
END stub_call

/* rdi: the thread, rsi: the cell, rdx and rcx: the arguments. It joins stub_call, whose return address marks a boundary. */
ROUTINE stub_call_pair
    OPEN_BOUNDARY 0
    mov r10, rsi
    mov rdi, rdx
    mov rsi, rcx
    jmp .Lcall_cell
END stub_call_pair

/* rdi: the thread, rsi: the filter, rdx: its method's frame, rcx: the exception, r8: where the verdict goes */
ROUTINE stub_call_filter
    OPEN_BOUNDARY r8
    mov rbp, rdx
    mov rax, rcx
    notrack call rsi
LABEL stub_filter_return
    mov rbp, [r15 + THREAD_BOUNDARY]
    mov rbp, [rbp + BOUNDARY_FRAME]
    mov r11, [KEPT_WORD]
    mov [r11], eax
    CLEAR_UPPER_PARTS
    xor eax, eax
    jmp stub_boundary_catch
END stub_call_filter

/* rdi: the thread, rsi: the handler, rdx: its frame, rcx: its stack pointer, r8: the exception, r9: the token;
 * on the stack: what to pop the processor's shadow stack to, or null */
ROUTINE stub_resume
    RETURN_ADDRESS_AT -1 /* it never returns, and moves the stack pointer */
    mov r15, rdi
    mov r10, [rsp + 8]
    test r10, r10
    jz 2f
    rdsspq r11
    sub r10, r11
    shr r10, 3
1:  mov eax, 255 /* the most entries that one instruction pops */
    cmp r10, rax
    cmovb rax, r10
    incsspq rax
    sub r10, rax
    jnz 1b
2:  CLEAR_ANCHOR
    mov rbp, rdx
    mov rsp, rcx
    mov rax, r8
    mov rdx, r9
    notrack jmp rsi
END stub_resume

/* r10: the NativeReceiver */
ROUTINE stub_native_callback
    OPEN_FRAME
    sub rsp, NATIVE_SIZE
    and rsp, -16
    STORE_WORDS rsp, 0, rdi, rsi, rdx, rcx, r8, r9
    STORE_VECTORS rsp, NATIVE_VECTOR, 0, 1, 2, 3, 4, 5, 6, 7
    lea rax, [rbp + 16]
    mov [rsp + NATIVE_STACK_ARGUMENTS], rax
    mov rdi, r10
    mov rsi, rsp
    call [r10]
    LOAD_WORDS rsp, NATIVE_GENERAL_RESULTS, rax, rdx
    movq xmm0, [rsp + NATIVE_VECTOR_RESULTS]
    movq xmm1, [rsp + NATIVE_VECTOR_RESULTS + 16]
    CLOSE_FRAME
    ret
END stub_native_callback
