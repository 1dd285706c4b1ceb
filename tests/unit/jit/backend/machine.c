#include "machine.h"

#include "os/context.h"

#include <setjmp.h>
#include <signal.h>
#include <stdarg.h>
#include <string.h>
#include <sys/mman.h>

#include <cmocka.h>

enum { LOW_START = 1 << 30, LOW_SIZE = 32 << 20, TRAP_ENTRY_SIZE = 16, RUBBISH = 0xA5 };

/* What a trap's entry and the call before it have pushed. */
typedef struct TrapFrame {
    uintptr_t kind;
    const uint8_t *return_address;
    uint8_t stack_arguments[];
} TrapFrame;

extern const uint8_t machine_traps[][TRAP_ENTRY_SIZE];
uintptr_t machine_trap(MachineRegisters *registers, TrapFrame *frame);

Machine machine;

static uint8_t *low_memory;
static size_t low_used;
static sigjmp_buf escape;
static Outcome outcome;

void *machine_allocate_low(size_t size)
{
    uint8_t *block = low_memory + low_used;
    low_used += align_up(size, CODE_ALIGNMENT);
    assert_true(low_used <= LOW_SIZE);
    return memset(block, 0, size);
}

void machine_reset(void)
{
    if (!low_memory)
        low_memory = mmap((void *)LOW_START, LOW_SIZE, PROT_READ | PROT_WRITE | PROT_EXEC,
                          MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE, -1, 0);
    assert_true(low_memory != MAP_FAILED);
    low_used = 0;
    helper_table = machine_allocate_low(TRAP_COUNT * sizeof *helper_table);
    for (unsigned kind = 0; kind < TRAP_COUNT; kind++)
        helper_table[kind] = machine_traps[kind];
    machine = (Machine){.cell = machine_allocate_low(sizeof(Cell)), .c_function = &helper_table[TRAP_C]};
    machine.cell->code = machine_traps[TRAP_MANAGED];
    memset(&machine.registers, RUBBISH, sizeof machine.registers);
}

static void check_tables(const Code *code)
{
    for (uint32_t i = 0; i < code->safepoint_count; i++) {
        assert_true(code->safepoints[i].offset < code->size);
        assert_true(i == 0 || code->safepoints[i - 1].offset < code->safepoints[i].offset);
    }
    for (uint32_t i = 1; i < code->range_count; i++)
        assert_true(code->ranges[i - 1].offset < code->ranges[i].offset);
    for (uint32_t i = 1; i < code->position_count; i++)
        assert_true(code->positions[i - 1].offset < code->positions[i].offset);
}

void machine_compile(IrFunction *function)
{
    Error err;
    if (!backend_generate(function, &machine.code, &machine.journal, &err) ||
        !verify_allocation(function, &machine.journal, &machine.code, &err))
        fail_msg("%s", err.message);
    machine.code.start = memcpy(machine_allocate_low(machine.code.size), machine.code.start, machine.code.size);
    __builtin___clear_cache((char *)machine.code.start, (char *)machine.code.start + machine.code.size);
    check_tables(&machine.code);
}

static _Noreturn void end_run(ErrorKind error, const uint8_t *return_address)
{
    outcome = (Outcome){error, (uint32_t)(return_address - machine.code.start)};
    siglongjmp(escape, 1);
}

static void on_fault(int signal, siginfo_t *info, void *context)
{
    const uint8_t *pc = context_read(context).pc;
    if (signal == SIGFPE)
        end_run(ERR_DIVIDE_BY_ZERO, pc + 1);
    bool is_null = info->si_code == SEGV_MAPERR && (uintptr_t)info->si_addr < NULL_GUARD_SIZE;
    end_run(is_null ? ERR_NULL_REFERENCE : ERR_INTERNAL, pc + 1);
}

uintptr_t machine_trap(MachineRegisters *registers, TrapFrame *frame)
{
    if (frame->kind == HELPER_RAISE)
        end_run(machine.mutator.error.kind, machine.mutator.anchor.pc);
    assert_int_equal((uintptr_t)frame->stack_arguments % 16, 0);
    if (frame->kind == HELPER_THROW_KIND)
        end_run((ErrorKind)registers->general[HELPER_REGISTER_NUMBER], frame->return_address);
    Trap trap = {
        .kind = (unsigned)frame->kind,
        .offset = (uint32_t)(frame->return_address - machine.code.start),
        .registers = registers,
        .stack_arguments = frame->stack_arguments,
    };
    assert_non_null(machine.on_trap);
    machine.on_trap(&trap);
    return trap.pop;
}

Outcome machine_run(const void *stack_arguments, size_t size)
{
    struct sigaction action = {.sa_sigaction = on_fault, .sa_flags = SA_SIGINFO};
    struct sigaction segmentation;
    struct sigaction arithmetic;
    sigaction(SIGSEGV, &action, &segmentation);
    sigaction(SIGFPE, &action, &arithmetic);
    outcome = (Outcome){0};
    machine.registers.general[THREAD_POINTER] = (uintptr_t)&machine.mutator;
    uintptr_t frame_pointer = machine.registers.general[FRAME_POINTER];
    if (!sigsetjmp(escape, true)) {
        machine_enter(machine.code.start, &machine.registers, stack_arguments, size);
        assert_int_equal(machine.registers.general[STACK_POINTER], 0);
        assert_int_equal(machine.registers.general[FRAME_POINTER], frame_pointer);
        assert_int_equal(machine.registers.general[THREAD_POINTER], (uintptr_t)&machine.mutator);
    }
    sigaction(SIGSEGV, &segmentation, NULL);
    sigaction(SIGFPE, &arithmetic, NULL);
    return outcome;
}

Safepoint machine_safepoint(uint32_t offset)
{
    for (uint32_t i = 0; i < machine.code.safepoint_count; i++) {
        if (machine.code.safepoints[i].offset == offset)
            return machine.code.safepoints[i];
    }
    return (Safepoint){0};
}

HandlerRange machine_range(uint32_t offset)
{
    HandlerRange range = {.handler = NO_HANDLER};
    for (uint32_t i = 0; i < machine.code.range_count && machine.code.ranges[i].offset < offset; i++)
        range = machine.code.ranges[i];
    return range;
}

uint32_t machine_il_offset(uint32_t offset)
{
    uint32_t il_offset = NO_IL_OFFSET;
    for (uint32_t i = 0; i < machine.code.position_count && machine.code.positions[i].offset < offset; i++)
        il_offset = machine.code.positions[i].il_offset;
    return il_offset;
}
