/* Runs generated code with no runtime. Every helper and callee is a trap into the test, which sees all registers. */
#pragma once

#include "jit/backend.h"
#include "jit/verify/allocation.h"

#include TARGET_FILE(., machine_target.h)

typedef struct MachineRegisters {
    uintptr_t general[REGISTER_COUNT]; /* by hardware number */
    uint64_t vector[REGISTER_COUNT][2];
} MachineRegisters;

enum { TRAP_MANAGED = HELPER_COUNT, TRAP_C, TRAP_COUNT };

typedef struct Trap {
    unsigned kind;               /* a Helper, TRAP_MANAGED or TRAP_C */
    uint32_t offset;             /* of the return address in the running code */
    MachineRegisters *registers; /* restored afterwards */
    uint8_t *stack_arguments;
    uint32_t pop; /* the handler sets how many bytes of them the callee pops */
} Trap;

/* How a run ended. HELPER_THROW_KIND, HELPER_RAISE and hardware faults end it with an error. */
typedef struct Outcome {
    ErrorKind error;
    uint32_t offset; /* the return address of the failure, or the faulting instruction plus one */
} Outcome;

typedef struct Machine {
    Mutator mutator;
    Code code;
    Journal journal;
    MachineRegisters registers; /* going in, and coming back */
    Cell *cell;                 /* leads to TRAP_MANAGED */
    const void **c_function;    /* a slot that leads to TRAP_C */
    void (*on_trap)(Trap *trap);
} Machine;

extern Machine machine;

/* Forgets all code and low memory, and fills the registers with rubbish. */
void machine_reset(void);
/* Zeroed memory below 2 GiB. */
void *machine_allocate_low(size_t size);
/* Compiles into executable memory, and checks the allocation and the order of the tables. */
void machine_compile(IrFunction *function);
/* Calls the code, and checks that it pops `size` bytes. */
Outcome machine_run(const void *stack_arguments, size_t size);
/* Calls code with the given registers, the frame pointer too. Afterwards the stack pointer is the number of bytes left
 * unpopped. */
void machine_enter(const void *entry, MachineRegisters *registers, const void *stack_arguments, size_t size);

/* The numbers of integer registers. */
#define ARGUMENT(index) argument_register(index)
#define RESULT(index) ((const uint8_t[]){RESULT_REGISTERS})[index]

/* These take a return address. The safepoint is empty if there is none. */
Safepoint machine_safepoint(uint32_t offset);
HandlerRange machine_range(uint32_t offset);
uint32_t machine_il_offset(uint32_t offset);
