/* The assembly routines, driven by hand-written code that follows the managed calling convention. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <errno.h>

#include "vm/dispatch.h"
#include "vm/stubs.h"
#include "vm/thread_roots.h"

void echo_arguments(void);
void poll_then_echo(void);
void answer_from_frame(void);
void call_native_callback(void);

__asm__(".intel_syntax noprefix\n"
        ".text\n"
        /* Returns `this`, the last register argument, the stack argument and the return buffer, and ruins the rest. */
        "echo_arguments:\n"
        "    mov rax, rdi; mov rdx, r13; mov rcx, [rsp + 8]; mov rsi, rbx; movaps xmm3, xmm7\n"
        "    xor ebx, ebx; xor r12d, r12d; xor r13d, r13d; xor r14d, r14d\n"
        "    ret 16\n"
        "poll_then_echo:\n"
        "    push rbp; mov rbp, rsp; call stub_helper_poll; call stub_native_return; pop rbp\n"
        "    jmp echo_arguments\n"
        /* A filter that accepts the exception that its frame names. */
        "answer_from_frame:\n"
        "    cmp rax, [rbp + 8]; sete al; movzx eax, al; xor ebx, ebx\n"
        "    ret\n"
        "call_native_callback:\n"
        "    mov r10, rdi; jmp stub_native_callback\n"
        ".att_syntax\n");

static Arena low_memory;

static int start_runtime(MAYBE_UNUSED void **state)
{
    Error err;
    if (!spaces_start(&err) || !gc_start(thread_gc_callbacks(), 0, &err))
        return -1;
    low_memory = space_open_arena(SPACE_PROCESS);
    thread_enter_managed(thread_attach());
    return 0;
}

static Cell *new_cell(void (*code)(void), void *data)
{
    Cell *cell = ARENA_NEW(&low_memory, Cell);
    cell->code = (const void *)code;
    cell->data = data;
    return cell;
}

/* Returns `this` as it reached echo_arguments. */
static uintptr_t check_echo(Cell *cell, const void *receiver)
{
    uintptr_t on_stack = 33;
    RawCall call = {.general = {(uintptr_t)receiver, [7] = 22}, .vector = {[7] = {44, 55}}};
    call.return_buffer = &call;
    call.stack_arguments = &on_stack;
    call.stack_size = sizeof on_stack;
    Error err;
    errno = EDOM;
    assert_true(vm_call_raw(cell, &call, &err));
    assert_int_equal(errno, EDOM);
    assert_int_equal(call.general_results[1], 22);
    assert_int_equal(call.general_results[2], 33);
    assert_ptr_equal(call.general_results[3], &call);
    assert_int_equal(call.vector_results[3][0], 44);
    assert_int_equal(call.vector_results[3][1], 55);
    assert_null(thread_self()->boundary);
    assert_null(thread_self()->mutator.anchor.pc);
    return call.general_results[0];
}

static void a_call_passes_registers_and_stack(MAYBE_UNUSED void **state)
{
    assert_int_equal(check_echo(new_cell(echo_arguments, NULL), (void *)0x100), 0x100);
}

static void slow_paths_keep_registers(MAYBE_UNUSED void **state)
{
    assert_int_equal(check_echo(new_cell(poll_then_echo, NULL), (void *)0x100), 0x100);
}

static void unboxing_skips_the_header(MAYBE_UNUSED void **state)
{
    assert_int_equal(check_echo(new_cell(stub_unbox, new_cell(echo_arguments, NULL)), (void *)0x100), 0x108);
}

static void dispatch_probes_past_other_keys(MAYBE_UNUSED void **state)
{
    enum { CAPACITY = 4 };
    Cell *key = new_cell(stub_dispatch, NULL);
    DispatchCache *cache = arena_allocate(&low_memory, sizeof *cache + CAPACITY * sizeof cache->entries[0]);
    cache->mask = CAPACITY - 1;
    uint32_t first = low_pointer(key) >> DISPATCH_HASH_SHIFT;
    cache->entries[first % CAPACITY] = 8;
    cache->entries[(first + 1) % CAPACITY] = 16;
    cache->entries[(first + 2) % CAPACITY] =
        (uint64_t)low_pointer(new_cell(echo_arguments, NULL)) << 32 | low_pointer(key);
    LowPointer *vtable = ARENA_ARRAY(&low_memory, LowPointer, 2) + 1;
    vtable[-1] = low_pointer(cache);
    MethodTable *table = ARENA_NEW(&low_memory, MethodTable);
    table->vtable = low_pointer(vtable);
    Object receiver = {.type = low_pointer(table)};
    assert_ptr_equal(check_echo(key, &receiver), &receiver);
}

static void a_filter_runs_on_its_methods_frame(MAYBE_UNUSED void **state)
{
    Object exceptions[2];
    FrameLink frame = {.return_address = (const uint8_t *)&exceptions[0]};
    assert_true(vm_call_filter(thread_self(), (const uint8_t *)answer_from_frame, &frame, &exceptions[0]));
    assert_false(vm_call_filter(thread_self(), (const uint8_t *)answer_from_frame, &frame, &exceptions[1]));
}

static void add_last_arguments(MAYBE_UNUSED NativeReceiver *receiver, NativeCall *call)
{
    call->general_results[0] = call->general[5] + *(const uintptr_t *)call->stack_arguments;
}

static void a_native_callback_sees_its_arguments(MAYBE_UNUSED void **state)
{
    typedef long (*Callback)(NativeReceiver *, long, long, long, long, long, long);
    NativeReceiver receiver = {add_last_arguments};
    Callback volatile callback = (Callback)call_native_callback;
    assert_int_equal(callback(&receiver, 1, 2, 3, 4, 50, 600), 650);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_call_passes_registers_and_stack),  cmocka_unit_test(slow_paths_keep_registers),
        cmocka_unit_test(unboxing_skips_the_header),          cmocka_unit_test(dispatch_probes_past_other_keys),
        cmocka_unit_test(a_filter_runs_on_its_methods_frame), cmocka_unit_test(a_native_callback_sees_its_arguments),
    };
    return cmocka_run_group_tests(tests, start_runtime, NULL);
}
