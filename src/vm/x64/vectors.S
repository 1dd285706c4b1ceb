/* vm/x64/vectors.S: saves and restores the vector and mask registers, at the width that generated code uses.
 * Both routines are called from a frame that BEGIN_SAVING has opened, and change no general register. */
#include "vm/x64/macros.inc"

#define AREA (rsp + 8)
#define LOWER_NUMBERS 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15
#define UPPER_NUMBERS 16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31

.macro STORE_EACH instruction, kind, start, size, numbers:vararg
    .irp number, \numbers
    \instruction [AREA + \start + \size * \number], \kind\number
    .endr
.endm

.macro LOAD_EACH instruction, kind, start, size, numbers:vararg
    .irp number, \numbers
    \instruction \kind\number, [AREA + \start + \size * \number]
    .endr
.endm

/* The size may be decided while the stub runs, so the frame remembers which one it was saved with. */
ROUTINE stub_save_vectors
    RETURN_ADDRESS_AT -1 /* to a sampler, this is still the stub */
    mov dword ptr [AREA + SAVED_VECTOR_SIZE], 32
    cmp dword ptr [rip + cpu_decided_register_size], 32
    jb 1f
    ja 2f
    STORE_EACH vmovaps, ymm, SAVED_VECTORS, 32, LOWER_NUMBERS
    vzeroupper
    ret
1:  mov dword ptr [AREA + SAVED_VECTOR_SIZE], 16
    STORE_EACH movaps, xmm, SAVED_VECTORS, 16, LOWER_NUMBERS
    ret
2:  mov dword ptr [AREA + SAVED_VECTOR_SIZE], 64
    STORE_EACH vmovaps, zmm, SAVED_VECTORS, 64, LOWER_NUMBERS, UPPER_NUMBERS
    STORE_EACH kmovq, k, SAVED_MASKS, 8, 1, 2, 3, 4, 5, 6, 7
    vzeroupper
    ret
END stub_save_vectors

ROUTINE stub_restore_vectors
    RETURN_ADDRESS_AT -1
    cmp dword ptr [AREA + SAVED_VECTOR_SIZE], 32
    jb 1f
    ja 2f
    LOAD_EACH vmovaps, ymm, SAVED_VECTORS, 32, LOWER_NUMBERS
    ret
1:  LOAD_EACH movaps, xmm, SAVED_VECTORS, 16, LOWER_NUMBERS
    ret
2:  LOAD_EACH vmovaps, zmm, SAVED_VECTORS, 64, LOWER_NUMBERS, UPPER_NUMBERS
    LOAD_EACH kmovq, k, SAVED_MASKS, 8, 1, 2, 3, 4, 5, 6, 7
    ret
END stub_restore_vectors
