/* vm/x64/helpers.S: the stubs that abi/helpers.def calls for. See abi/helpers.h. */
#include "vm/x64/macros.inc"

.macro PRESERVING_STUB function
ROUTINE stub_\function
    BEGIN_SAVING
    lea rax, [rip + \function]
    jmp run_preserving_helper
END stub_\function
.endm

#define PRESERVING(name, function) PRESERVING_STUB function
#define RUNTIME(name, function)
#define LEAF(name, function)
#define STUB(name, routine)
#include "abi/helpers.def"

/* rax: the helper */
ROUTINE run_preserving_helper
    IN_FRAME
    FINISH_SAVING
    CALL_SUPPORT stub_support_run_helper
    RESTORE_SAVED
    ret
END run_preserving_helper

/* A fault also continues here, with whatever stack pointer it had. */
ROUTINE stub_raise
    IN_FRAME
    and rsp, -16
    CLEAR_UPPER_PARTS
    mov rdi, r15
    call exception_raise
    ud2
END stub_raise

ROUTINE stub_native_entry
    lock or dword ptr [rsp - 8], 0 /* the mode must be seen before the sampler's state is read */
    cmp dword ptr [r15 + THREAD_SAMPLING], SAMPLING_IS_IDLE
    ja 1f
    ret
1:  BEGIN_SAVING
    FINISH_SAVING
    mov rdi, r15
    call thread_outwait_sample
    RESTORE_SAVED
    ret
END stub_native_entry

ROUTINE stub_native_return
    BEGIN_SAVING
    FINISH_SAVING
    mov rdi, r15
    call thread_wait_for_world
    RESTORE_SAVED
    ret
END stub_native_return
