/* The two passes, over a hand-written method that calls its way down a list of levels and throws at the end.
 * Every allocation collects, so the frames are also scanned in mid-throw. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <stdlib.h>

#include "base/options.h"
#include "types/binder.h"
#include "types/method.h"
#include "vm/code_heap.h"
#include "vm/exception_trace.h"
#include "vm/exceptions.h"
#include "vm/objects.h"
#include "vm/thread_roots.h"

#include "vm/exception_known.def"

/* The method below reads these by offset. */
typedef struct Level {
    Cell *callee; /* null: throw the object instead */
    struct Level *inner;
    void (*throw_object)(Object *exception);
    void (*resume_unwind)(Object *exception, uintptr_t token);
    int32_t verdict;
    int32_t finally_count;
    Cell cell;
} Level;

extern const uint8_t level_start[], level_unprotected[], level_catch[], level_finally[], level_filter[], level_end[];

/* (Level *, object): its catch block returns the exception, and then its own reference to the object. */
__asm__(".intel_syntax noprefix\n"
        ".text\n"
        "level_start:\n"
        "    push rbp; mov rbp, rsp; push rsi; push rdi\n"
        "    mov r10, [rdi]; test r10, r10; jz .Lthrow\n"
        "    mov rdi, [rdi + 8]; call [r10]\n"
        "    leave; ret\n"
        "level_unprotected:\n"
        ".Lthrow:\n"
        "    mov rax, [rdi + 16]; mov rdi, rsi; jmp .Lruntime_call\n"
        "level_catch:\n"
        "    mov rdx, [rbp - 8]; leave; ret\n"
        "level_finally:\n"
        "    mov rcx, [rbp - 16]; inc dword ptr [rcx + 36]\n"
        "    mov rdi, rax; mov rsi, rdx; mov rax, [rcx + 24]\n"
        ".Lruntime_call:\n"
        "    lea r11, [rip + .Lreturn]; mov [r15 + 56], rbp; mov [r15 + 64], r11; call rax\n"
        ".Lreturn:\n"
        "    ud2\n"
        "level_filter:\n"
        "    mov rcx, [rbp - 16]; mov eax, [rcx + 32]; ret\n"
        "level_end:\n"
        ".att_syntax\n");

static Arena arena;

static int start_runtime(MAYBE_UNUSED void **state)
{
    Error err;
    arena = arena_open();
    options.gc_stress = GC_STRESS_ALLOC;
    const char *framework = getenv("CLARET_TEST_FRAMEWORK");
    BinderPaths paths = {.trusted_assemblies = arena_format(&arena, "%s/System.Private.CoreLib.dll", framework)};
    if (!spaces_start(&err) || !binder_start(&paths, &err) || !types_start(binder_corelib()->module, &err) ||
        !code_heap_start(&err) || !gc_start(thread_gc_callbacks(), 0, &err))
        fatal("%s", err.message);
    thread_enter_managed(thread_attach());
    return 0;
}

static uint32_t offset_of(const uint8_t *label)
{
    return (uint32_t)((uintptr_t)label - (uintptr_t)level_start);
}

static Level *new_level(Level *inner, HandlerKind kind, Type *catch_type)
{
    FrameSlot slot = frame_slot(-8, SLOT_REFERENCE);
    uint32_t entry = offset_of(kind == HANDLER_FINALLY ? level_finally : level_catch);
    Handler handler = {kind, NO_HANDLER, entry, offset_of(level_filter), catch_type};
    HandlerRange ranges[] = {{0, 0, false}, {offset_of(level_unprotected), NO_HANDLER, false}};
    Code draft = {
        .start = level_start,
        .size = offset_of(level_end),
        .method = known_method(&METHOD_TO_STRING),
        .frame_size = 16,
        .fixed_slot_count = 1,
        .slot_count = 1,
        .handler_count = 1,
        .range_count = COUNT_OF(ranges),
        .slots = &slot,
        .handlers = &handler,
        .ranges = ranges,
    };
    Error err;
    const Code *code = code_heap_install(loader_global(), &draft, &err);
    assert_non_null(code);
    Level *level = ARENA_NEW(&arena, Level);
    *level =
        (Level){inner ? &inner->cell : NULL, inner, helper_throw, helper_resume_unwind, .cell = {.code = code->start}};
    return level;
}

static Level *new_thrower(void)
{
    return new_level(NULL, HANDLER_FINALLY, NULL);
}

static Object *new_exception(void)
{
    Error err;
    Object *exception = object_new(thread_self(), known_type(&TYPE_ARGUMENT_EXCEPTION), &err);
    assert_non_null(exception);
    return exception;
}

static uint32_t trace_length(const Object *exception)
{
    return exception_trace_frames(&arena, exception_trace_of(exception)).count;
}

/* Returns the exception as the catch block received it. */
static Object *run_and_catch(Level *outermost, Object *exception)
{
    Error err;
    RawCall call = {.general = {(uintptr_t)outermost, (uintptr_t)exception}};
    assert_true(vm_call_raw(&outermost->cell, &call, &err));
    assert_int_equal(call.general_results[0], call.general_results[1]);
    assert_int_equal(thread_self()->root_count, 0);
    return (Object *)call.general_results[0];
}

static void finally_blocks_run_up_to_the_matching_catch(MAYBE_UNUSED void **state)
{
    Level *inside = new_level(new_thrower(), HANDLER_FINALLY, NULL);
    Level *mismatch = new_level(inside, HANDLER_CATCH, known_type(&TYPE_TYPE_LOAD_EXCEPTION));
    Level *between = new_level(mismatch, HANDLER_FINALLY, NULL);
    Level *outside = new_level(new_level(between, HANDLER_CATCH, known_type(&TYPE_EXCEPTION)), HANDLER_FINALLY, NULL);
    assert_int_equal(trace_length(run_and_catch(outside, new_exception())), 5);
    assert_int_equal(inside->finally_count, 1);
    assert_int_equal(between->finally_count, 1);
    assert_int_equal(outside->finally_count, 0);
}

static void a_filter_chooses_the_handler(MAYBE_UNUSED void **state)
{
    Level *declining = new_level(new_thrower(), HANDLER_FILTER, NULL);
    Level *accepting = new_level(declining, HANDLER_FILTER, NULL);
    accepting->verdict = 1;
    assert_int_equal(trace_length(run_and_catch(accepting, new_exception())), 3);
}

static void only_a_continued_throw_keeps_the_trace(MAYBE_UNUSED void **state)
{
    Level *thrower = new_thrower();
    Level *catcher = new_level(thrower, HANDLER_CATCH, core_types.object);
    Object *exception = run_and_catch(catcher, run_and_catch(catcher, new_exception()));
    assert_int_equal(trace_length(exception), 2);

    thread_self()->continues_trace = true;
    exception = run_and_catch(catcher, exception);
    TraceFrames frames = exception_trace_frames(&arena, exception_trace_of(exception));
    assert_int_equal(frames.count, 4);
    assert_true(frames.items[1].is_last_foreign);

    thrower->throw_object = helper_rethrow;
    assert_int_equal(trace_length(run_and_catch(catcher, exception)), 5);
}

static void a_long_trace_is_complete(MAYBE_UNUSED void **state)
{
    Level *level = new_thrower();
    for (int i = 0; i < 298; i++)
        level = new_level(level, HANDLER_FINALLY, NULL);
    level = new_level(level, HANDLER_CATCH, core_types.object);
    assert_int_equal(trace_length(run_and_catch(level, new_exception())), 300);
}

static void a_boundary_returns_the_exception_to_c(MAYBE_UNUSED void **state)
{
    Level *level = new_level(new_thrower(), HANDLER_FINALLY, NULL);
    uintptr_t arguments[] = {(uintptr_t)level, (uintptr_t)new_exception()};
    Error err;
    assert_false(vm_call_cell(&level->cell, arguments, COUNT_OF(arguments), NULL, &err));
    assert_int_equal(err.kind, ERR_MANAGED);
    assert_int_equal(level->finally_count, 1);
    assert_int_equal(trace_length(exception_from_error(thread_self(), &err)), 2);
    assert_int_equal(err.kind, ERR_NONE);
    assert_null(thread_self()->pending_exception);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(finally_blocks_run_up_to_the_matching_catch), cmocka_unit_test(a_filter_chooses_the_handler),
        cmocka_unit_test(only_a_continued_throw_keeps_the_trace),      cmocka_unit_test(a_long_trace_is_complete),
        cmocka_unit_test(a_boundary_returns_the_exception_to_c),
    };
    return cmocka_run_group_tests(tests, start_runtime, NULL);
}
