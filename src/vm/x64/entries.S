/* vm/x64/entries.S: the usual call from native code into managed code. See vm/native_entry.h. */
#include "vm/x64/entry_layout.h"
#include "vm/x64/macros.inc"

/* The frame holds a NativeCall, at the stack pointer, then a Boundary and the NativeEntry's address. */
#define OWN_BOUNDARY (rsp + NATIVE_SIZE)
#define OWN_ENTRY (OWN_BOUNDARY + BOUNDARY_SIZE)
#define OWN_SIZE (NATIVE_SIZE + BOUNDARY_SIZE + 8)

.macro LOAD_THREAD register
    mov \register, [rip + thread_current@GOTTPOFF]
    mov \register, fs:[\register]
.endm

/* Word by word, as generated code writes it: a wider load would have to wait for those stores. */
.macro COPY_ANCHOR to, from
    .irp offset, 0, 8, 16
    mov rcx, [\from + \offset]
    mov [\to + \offset], rcx
    .endr
.endm

.macro NATIVE_ENTRY name, vectors:vararg
ROUTINE \name
    LOAD_THREAD r11
    test r11, r11
    jz stub_native_callback
    mov eax, [r11 + THREAD_MODE]
    xor eax, IN_NATIVE_MODE
    or eax, [r11 + THREAD_ERROR_KIND]
    or rax, [r11 + THREAD_PENDING_EXCEPTION]
    jnz stub_native_callback
    mov dword ptr [r11 + THREAD_MODE], IN_MANAGED_MODE
    cmp qword ptr [r11 + THREAD_POLL_LIMIT], LOWEST_POLL_REQUEST
    jae 3f
    mov rax, [r10 + ENTRY_TARGET]
    test rax, rax
    jz 1f
    mov rax, [rax]
    test rax, rax
    jz 3f

1:  OPEN_FRAME
    sub rsp, OWN_SIZE
    and rsp, -16
    STORE_WORDS rsp, 0, rdi, rsi, rdx, rcx, r8, r9
    .ifnb \vectors
    STORE_VECTORS rsp, NATIVE_VECTOR, \vectors
    .endif
    lea rcx, [rbp + 16]
    mov [rsp + NATIVE_STACK_ARGUMENTS], rcx
    mov [OWN_ENTRY], r10

    mov rcx, [r11 + THREAD_BOUNDARY]
    mov [OWN_BOUNDARY + BOUNDARY_OUTER], rcx
    COPY_ANCHOR (OWN_BOUNDARY + BOUNDARY_ANCHOR), (r11 + THREAD_ANCHOR_FRAME)
    xor ecx, ecx
    mov [OWN_BOUNDARY + BOUNDARY_PENDING_EXCEPTION], rcx
    cmp [r10 + ENTRY_CAUGHT], rcx
    sete cl
    mov [OWN_BOUNDARY + BOUNDARY_KIND], ecx
    lea rcx, [OWN_BOUNDARY]
    mov [r11 + THREAD_BOUNDARY], rcx

    mov rdi, r11
    mov rsi, [r10 + ENTRY_STUB]
    mov rdx, rsp
    mov rcx, rax
    call stub_call_pair

    LOAD_THREAD r11
    COPY_ANCHOR (r11 + THREAD_ANCHOR_FRAME), (OWN_BOUNDARY + BOUNDARY_ANCHOR)
    mov rcx, [OWN_BOUNDARY + BOUNDARY_OUTER]
    mov [r11 + THREAD_BOUNDARY], rcx
    cmp dword ptr [OWN_BOUNDARY + BOUNDARY_KIND], 0
    jne 2f
    mov rcx, [rip + native_entry_failure@GOTTPOFF]
    mov qword ptr fs:[rcx], 0
2:  test rax, rax
    jnz 4f
    mov dword ptr [r11 + THREAD_MODE], IN_NATIVE_MODE
    cmp [r11 + THREAD_SAMPLING], eax
    jne 4f
5:  LOAD_WORDS rsp, NATIVE_GENERAL_RESULTS, rax, rdx
    movq xmm0, [rsp + NATIVE_VECTOR_RESULTS]
    movq xmm1, [rsp + NATIVE_VECTOR_RESULTS + 16]
    CLOSE_FRAME
    ret

3:  mov dword ptr [r11 + THREAD_MODE], IN_NATIVE_MODE
    jmp stub_native_callback

4:  IN_FRAME
    mov rdi, [OWN_ENTRY]
    mov rsi, rsp
    mov rdx, rax
    call native_entry_leave
    jmp 5b
END \name
.endm

NATIVE_ENTRY stub_enter_managed, 0, 1, 2, 3, 4, 5, 6, 7
NATIVE_ENTRY stub_enter_with_integers
