/* vm/x64/calls.S: the ways from C into managed code, and from native code into C. See vm/stubs.h. */
#include "vm/x64/macros.inc"

#define KEPT_WORD (rbp - BOUNDARY_FRAME_SIZE)

/* Managed code preserves none of the registers that C expects to keep. `word` is kept too. */
.macro SAVE_REGISTERS word
    OPEN_FRAME
    .irp name, r15, r14, r13, r12, rbx, \word
    push \name
    .endr
    .cfi_offset r15, -24
    .cfi_offset r14, -32
    .cfi_offset r13, -40
    .cfi_offset r12, -48
    .cfi_offset rbx, -56
.endm

.macro RESTORE_REGISTERS_AND_RETURN
    LOAD_WORDS rbp, 8-BOUNDARY_FRAME_SIZE, rbx, r12, r13, r14, r15
    CLOSE_FRAME
    ret
.endm

/* The thread is in rdi. */
.macro OPEN_BOUNDARY word
    SAVE_REGISTERS \word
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
    jmp .Lcall_cell
.Lstore_results:
    STORE_WORDS r11, RAW_GENERAL_RESULTS, rax, rdx, rcx, rsi
    STORE_VECTORS r11, RAW_VECTOR_RESULTS, 0, 1, 2, 3
    xor eax, eax
LABEL stub_boundary_catch
    cmp qword ptr [KEPT_WORD], 0
    je .Lleave_entry
    RESTORE_REGISTERS_AND_RETURN
END stub_call

/* The usual call from native code (vm/native_entry.h). Taken branches are most of its cost, so it has none, and it is
 * stub_call that jumps here for the one return address that marks a boundary. The kept word tells them apart: here it
 * is 0, and below it lie the NativeEntry's address, a Boundary and a NativeCall. */
#define OWN_ENTRY (KEPT_WORD - 8)
#define OWN_BOUNDARY (OWN_ENTRY - BOUNDARY_SIZE)
#define OWN_CALL (OWN_BOUNDARY - NATIVE_SIZE)

/* The frame and the pc, word by word as generated code writes them: a wider load would wait for those stores. */
.macro COPY_ANCHOR to, from
    .irp offset, 0, 8
    mov rcx, [\from + \offset]
    mov [\to + \offset], rcx
    .endr
.endm

/* Leaves the thread in r11, in MODE_MANAGED, or else takes the general way. */
.macro BEGIN_ENTRY
    mov r11, [rip + thread_current@GOTTPOFF]
    mov r11, fs:[r11]
    test r11, r11
    jz stub_native_callback
    mov eax, [r11 + THREAD_MODE]
    xor eax, IN_NATIVE_MODE
    or eax, [r11 + THREAD_ERROR_KIND]
    or rax, [r11 + THREAD_PENDING_EXCEPTION]
    or rax, [r11 + THREAD_ANCHOR_REGISTERS]
    jnz stub_native_callback
    mov dword ptr [r11 + THREAD_MODE], IN_MANAGED_MODE
    cmp qword ptr [r11 + THREAD_POLL_LIMIT], LOWEST_POLL_REQUEST
    jae abandon_entry
    SAVE_REGISTERS 0
    lea rsp, [rbp - DEEPEST_BOUNDARY_FRAME]
    and rsp, -16
.endm

ROUTINE abandon_entry
    mov dword ptr [r11 + THREAD_MODE], IN_NATIVE_MODE
    jmp stub_native_callback
END abandon_entry

/* r10: the NativeEntry */
ROUTINE stub_enter_managed
    BEGIN_ENTRY
    STORE_VECTORS OWN_CALL, NATIVE_VECTOR, 0, 1, 2, 3, 4, 5, 6, 7
    jmp .Lenter
END stub_enter_managed

ROUTINE stub_enter_with_integers
    BEGIN_ENTRY
.Lenter:
    STORE_WORDS OWN_CALL, 0, rdi, rsi, rdx, rcx, r8, r9
    lea rcx, [rbp + 16]
    mov [OWN_CALL + NATIVE_STACK_ARGUMENTS], rcx
    mov r15, r11
    mov [OWN_ENTRY], r10
    mov rsi, [r10 + ENTRY_TARGET]
    test rsi, rsi
    jnz .Lread_target
.Lopen_boundary:
    mov [OWN_BOUNDARY + BOUNDARY_FRAME], rbp
    mov rcx, [r15 + THREAD_BOUNDARY]
    mov [OWN_BOUNDARY + BOUNDARY_OUTER], rcx
    COPY_ANCHOR (OWN_BOUNDARY + BOUNDARY_ANCHOR), (r15 + THREAD_ANCHOR_FRAME)
    xorps xmm8, xmm8
    movups [OWN_BOUNDARY + BOUNDARY_PENDING_EXCEPTION - 8], xmm8 /* and the anchor's registers */
    movups [r15 + THREAD_ANCHOR_FRAME], xmm8                     /* and its pc */
    xor ecx, ecx
    cmp [r10 + ENTRY_CAUGHT], rcx
    sete cl
    mov [OWN_BOUNDARY + BOUNDARY_KIND], ecx
    lea rcx, [OWN_BOUNDARY]
    mov [r15 + THREAD_BOUNDARY], rcx
    lea rdi, [OWN_CALL]
    mov r10, [r10 + ENTRY_STUB]
.Lcall_cell:
    call [r10]
LABEL stub_call_return
    CLEAR_UPPER_PARTS
    mov r11, [KEPT_WORD]
    test r11, r11
    jnz .Lstore_results
    xor eax, eax
.Lleave_entry:
    COPY_ANCHOR (r15 + THREAD_ANCHOR_FRAME), (OWN_BOUNDARY + BOUNDARY_ANCHOR)
    mov rcx, [OWN_BOUNDARY + BOUNDARY_OUTER]
    mov [r15 + THREAD_BOUNDARY], rcx
    mov edx, [OWN_BOUNDARY + BOUNDARY_KIND]
    neg rdx /* zero for BOUNDARY_CATCHING, and otherwise all ones */
    mov rcx, [rip + native_entry_failure@GOTTPOFF]
    and fs:[rcx], rdx
    test rax, rax
    jnz .Lleave_in_c
    mov dword ptr [r15 + THREAD_MODE], IN_NATIVE_MODE
    cmp [r15 + THREAD_SAMPLING], eax
    jne .Lleave_in_c
.Lreturn_results:
    LOAD_WORDS OWN_CALL, NATIVE_GENERAL_RESULTS, rax, rdx
    movq xmm0, [OWN_CALL + NATIVE_VECTOR_RESULTS]
    movq xmm1, [OWN_CALL + NATIVE_VECTOR_RESULTS + 16]
    RESTORE_REGISTERS_AND_RETURN

    IN_FRAME
.Lread_target:
    mov rsi, [rsi]
    test rsi, rsi
    jnz .Lopen_boundary
    mov rdi, r10
    call [r10 + ENTRY_LOST_TARGET]
.Lleave_in_c:
    and rsp, -16
    mov rdi, [OWN_ENTRY]
    lea rsi, [OWN_CALL]
    mov rdx, rax
    call native_entry_leave
    jmp .Lreturn_results
END stub_enter_with_integers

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
