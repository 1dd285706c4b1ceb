/* Runs a program as a processor with a shadow stack would, by single-stepping it: shadow_model [--no-pop] PROGRAM...
 * CALL, RET, RDSSP and INCSSP follow Intel's manual, volume 2, and signals follow Linux's shstk.rst.
 *
 * The program's first thread marks its progress with SIGUSR2, whose value is the address of 64 KiB for the model's
 * stack. Stepping starts at the first mark, and ends at a mark of -1. The depth is printed at each later mark.
 * With --no-pop, INCSSP does nothing, as if the unwinder lacked it. */
#include <signal.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/user.h>
#include <sys/wait.h>
#include <unistd.h>

#define SIGNAL_TOKEN ((uint64_t)1 << 63)

enum { STACK_SIZE = 64 << 10, WORD = 8, CONTROL_PROTECTION_CODE = 10, LONGEST_INSTRUCTION = 16 };

typedef struct user_regs_struct Registers;
typedef enum Kind { OTHER, CALL, RETURN, READ_POINTER, INCREMENT_POINTER, SYSTEM_CALL } Kind;

typedef struct Instruction {
    Kind kind;
    unsigned operand; /* of RDSSP and INCSSP, like the length */
    unsigned length;
} Instruction;

static pid_t child;
static uint64_t base;
static uint64_t pointer;
static bool pops = true;
static unsigned long steps;
static unsigned largest_pop;

static _Noreturn void fail(const char *message)
{
    printf("model: %s\n", message);
    kill(child, SIGKILL);
    exit(1);
}

static uint64_t peek(uint64_t address)
{
    return (uint64_t)ptrace(PTRACE_PEEKDATA, child, address, NULL);
}

static void push(uint64_t word)
{
    pointer -= WORD;
    if (pointer < base - STACK_SIZE || ptrace(PTRACE_POKEDATA, child, pointer, word) != 0)
        fail("the shadow stack overflowed");
}

static Registers registers(void)
{
    Registers now;
    ptrace(PTRACE_GETREGS, child, NULL, &now);
    return now;
}

static unsigned long long *numbered(Registers *in, unsigned number)
{
    unsigned long long *all[] = {&in->rax, &in->rcx, &in->rdx, &in->rbx, &in->rsp, &in->rbp, &in->rsi, &in->rdi,
                                 &in->r8,  &in->r9,  &in->r10, &in->r11, &in->r12, &in->r13, &in->r14, &in->r15};
    return all[number];
}

static Instruction decode(uint64_t address)
{
    uint64_t words[LONGEST_INSTRUCTION / WORD] = {peek(address), 0};
    const uint8_t *start = (const uint8_t *)words;
    const uint8_t *at = start;
    bool has_f3 = false;
    for (; *at && strchr("\x26\x2E\x36\x3E\x64\x65\x66\x67\xF0\xF2\xF3", *at); at++)
        has_f3 |= *at == 0xF3;
    unsigned rex = (*at & 0xF0) == 0x40 ? *at++ : 0;
    if (at[0] == 0xE8 || (at[0] == 0xFF && (at[1] >> 3 & 7) == 2))
        return (Instruction){.kind = CALL};
    if (at[0] == 0xC2 || at[0] == 0xC3)
        return (Instruction){.kind = RETURN};
    if (at[0] == 0x0F && at[1] == 0x05)
        return (Instruction){.kind = SYSTEM_CALL};
    Instruction found = {OTHER, (rex & 1) << 3 | (at[2] & 7), (unsigned)(at + 3 - start)};
    if (has_f3 && (rex & 8) && at[0] == 0x0F && at[1] == 0x1E && (at[2] & 0xF8) == 0xC8)
        found.kind = READ_POINTER;
    if (has_f3 && (rex & 8) && at[0] == 0x0F && at[1] == 0xAE && (at[2] & 0xF8) == 0xE8)
        found.kind = INCREMENT_POINTER;
    return found;
}

/* Gives the signal that stopped the program. Ends as the program does. */
static int resume(enum __ptrace_request how, int signal)
{
    int status;
    ptrace(how, child, NULL, (uintptr_t)signal);
    waitpid(child, &status, 0);
    if (!WIFSTOPPED(status))
        exit(WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status));
    return WSTOPSIG(status);
}

static _Noreturn void run_freely(int signal)
{
    printf("model: %lu steps, at most %u entries popped at once\n", steps, largest_pop);
    for (;;)
        signal = resume(PTRACE_CONT, signal);
}

/* The fault can be delivered only in place of another signal, which is the trap of the last step. */
static _Noreturn void refuse_return(void)
{
    siginfo_t info = {.si_signo = SIGSEGV, .si_code = CONTROL_PROTECTION_CODE};
    printf("model: a return address differs from the shadow stack's\n");
    ptrace(PTRACE_SETSIGINFO, child, NULL, &info);
    run_freely(SIGSEGV);
}

static void emulate(Instruction instruction, Registers now)
{
    static unsigned in_this_unwind;
    unsigned long long *operand = numbered(&now, instruction.operand);
    if (instruction.kind == READ_POINTER) {
        *operand = pointer;
        in_this_unwind = 0;
    } else {
        unsigned count = pops ? *operand & 0xFF : 0;
        pointer += (uint64_t)count * WORD;
        in_this_unwind += count;
        largest_pop = in_this_unwind > largest_pop ? in_this_unwind : largest_pop;
        if (pointer > base)
            fail("INCSSP went past the end of the shadow stack");
    }
    now.rip += instruction.length;
    ptrace(PTRACE_SETREGS, child, NULL, &now);
}

static void check_return(const Registers *now)
{
    if (pointer == base) /* the frame is older than the model */
        return;
    if (peek(pointer) != peek(now->rsp))
        refuse_return();
    pointer += WORD;
}

/* The step ends at the handler's first instruction. */
static void enter_handler(int signal)
{
    if (resume(PTRACE_SINGLESTEP, signal) != SIGTRAP)
        fail("a signal had no handler");
    push(pointer | SIGNAL_TOKEN);
    push(peek(registers().rsp));
}

static void leave_handler(void)
{
    if (!(peek(pointer) & SIGNAL_TOKEN))
        fail("sigreturn found no token");
    pointer = peek(pointer) & ~SIGNAL_TOKEN;
}

static uint64_t marked_value(void)
{
    siginfo_t info;
    ptrace(PTRACE_GETSIGINFO, child, NULL, &info);
    return (uint64_t)info.si_value.sival_ptr;
}

static void take_signal(int signal)
{
    if (signal != SIGUSR2)
        enter_handler(signal);
    else if (marked_value() == UINT64_MAX)
        run_freely(0);
    else
        printf("model: depth %lu\n", (base - pointer) / WORD);
}

/* An instruction that a signal stops has not run, so the model changes only after the step. */
static void step(void)
{
    Registers before = registers();
    Instruction instruction = decode(before.rip);
    steps++;
    if (instruction.kind == READ_POINTER || instruction.kind == INCREMENT_POINTER) {
        emulate(instruction, before);
        return;
    }
    uint64_t former_pointer = pointer;
    if (instruction.kind == RETURN)
        check_return(&before);
    int signal = resume(PTRACE_SINGLESTEP, 0);
    if (signal != SIGTRAP) {
        pointer = former_pointer;
        take_signal(signal);
    } else if (instruction.kind == CALL) {
        push(peek(registers().rsp));
    } else if (instruction.kind == SYSTEM_CALL && before.rax == SYS_rt_sigreturn) {
        leave_handler();
    }
}

int main(int argc, char **argv)
{
    setvbuf(stdout, NULL, _IONBF, 0);
    pops = argc < 2 || strcmp(argv[1], "--no-pop") != 0;
    char **command = argv + 1 + !pops;
    child = fork();
    if (child == 0) {
        if (ptrace(PTRACE_TRACEME, 0, NULL, NULL) == 0)
            execv(command[0], command);
        perror("model: cannot trace the program");
        _exit(1);
    }
    waitpid(child, NULL, 0);
    ptrace(PTRACE_SETOPTIONS, child, NULL, PTRACE_O_EXITKILL);
    for (int signal = 0; (signal = resume(PTRACE_CONT, signal)) != SIGUSR2;)
        continue;
    base = pointer = marked_value() + STACK_SIZE;
    for (;;)
        step();
}
