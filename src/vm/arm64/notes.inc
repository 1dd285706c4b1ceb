/* vm/arm64/notes.inc: what each assembly file tells the linker, which believes it of a program only if all do. */
    .section .note.GNU-stack, "", %progbits /* the stack is not executable */

    /* Indirect branches land on marks (bit 0), and return addresses are signed (bit 1). */
    .section .note.gnu.property, "a", %note
    .p2align 3
    .long 4, 16, 5 /* the sizes of name and contents; NT_GNU_PROPERTY_TYPE_0 */
    .asciz "GNU"
    .long 0xC0000000, 4, 3, 0 /* GNU_PROPERTY_AARCH64_FEATURE_1_AND, its size, its bits, padding */
