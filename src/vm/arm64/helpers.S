/* vm/arm64/helpers.S: the stubs that abi/helpers.def calls for. See abi/helpers.h. */
#include "vm/arm64/macros.inc"

.macro PRESERVING_STUB function
ROUTINE stub_\function
    LOAD_ADDRESS x16, \function
    b run_preserving_helper
END stub_\function
.endm

#define PRESERVING(name, function) PRESERVING_STUB function
#define RUNTIME(name, function)
#define LEAF(name, function)
#define STUB(name, routine)
#include "abi/helpers.def"

/* x16: the helper */
ROUTINE run_preserving_helper
    SAVE_ALL
    CALL_SUPPORT stub_support_run_helper
    RESTORE_SAVED
    ret
END run_preserving_helper

/* A fault also continues here. */
ROUTINE stub_raise
    IN_FRAME
    mov x0, x28
    bl exception_raise
    udf 0
END stub_raise

ROUTINE stub_native_entry
    dmb ish /* the mode must be seen before the sampler's state is read */
    ldr w16, [x28, THREAD_SAMPLING]
    cmp w16, SAMPLING_IS_IDLE
    b.hi 1f
    ret
1:  SAVE_ALL
    mov x0, x28
    bl thread_outwait_sample
    RESTORE_SAVED
    ret
END stub_native_entry

ROUTINE stub_native_return
    SAVE_ALL
    mov x0, x28
    bl thread_wait_for_world
    RESTORE_SAVED
    ret
END stub_native_return
