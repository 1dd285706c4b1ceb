/* The assembly half of machine.c. Registers are kept as a MachineRegisters. */
.intel_syntax noprefix

#define VECTORS 128
#define REGISTERS_SIZE 400

/* Moves every register but rsp and r11. */
.macro EACH_REGISTER direction, base
    .set at, 0
    .irp name, rax, rcx, rdx, rbx, rsp, rbp, rsi, rdi, r8, r9, r10, r11, r12, r13, r14, r15
    .if at != 4 * 8 && at != 11 * 8
    \direction mov, \name, \base + at
    .endif
    .set at, at + 8
    .endr
    .irp number, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15
    \direction movups, xmm\number, \base + VECTORS + 16 * \number
    .endr
.endm

.macro LOAD move, name, address:vararg
    \move \name, [\address]
.endm

.macro SAVE move, name, address:vararg
    \move [\address], \name
.endm

.text
.globl machine_enter
machine_enter:
    .irp name, rbx, rbp, r12, r13, r14, r15, rsi
    push \name
    .endr
    push [rip + entry_stack]
    push rdi
    mov [rip + entry_stack], rsp
    mov r11, rsi
    sub rsp, rcx
    mov rsi, rdx
    mov rdi, rsp
    rep movsb
    EACH_REGISTER LOAD, r11
    mov r11, [rip + entry_stack]
    call [r11]
    mov r11, [rip + entry_stack]
    mov r11, [r11 + 16]
    EACH_REGISTER SAVE, r11
    mov rax, [rip + entry_stack]
    sub rax, rsp
    mov [r11 + 4 * 8], rax
    mov rsp, [rip + entry_stack]
    pop rdi
    pop qword ptr [rip + entry_stack]
    .irp name, rsi, r15, r14, r13, r12, rbp, rbx
    pop \name
    .endr
    ret

/* One entry of 16 bytes for each kind of trap. */
.globl machine_traps
.balign 16
machine_traps:
    .set kind, 0
    .rept 64
    push kind
    jmp trap
    .balign 16
    .set kind, kind + 1
    .endr

trap:
    sub rsp, REGISTERS_SIZE
    EACH_REGISTER SAVE, rsp
    mov [rsp + 11 * 8], r11
    mov rdi, rsp
    lea rsi, [rsp + REGISTERS_SIZE]
    call machine_trap@PLT
    mov [rip + popped], rax
    EACH_REGISTER LOAD, rsp
    mov r11, [rsp + 11 * 8]
    add rsp, REGISTERS_SIZE + 8
    pop qword ptr [rip + return_address]
    add rsp, [rip + popped]
    jmp [rip + return_address]

.lcomm entry_stack, 8
.lcomm popped, 8
.lcomm return_address, 8

.section .note.GNU-stack, "", @progbits
