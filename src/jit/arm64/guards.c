#include "jit/arm64/guards.h"

enum { ENTRY_SIZE = sizeof(void *) };

void emit_entry_guard(Emitter *emitter)
{
    if (signs_returns())
        arm64_put(&emitter->code, A64_PACIASP, 0);
    else if (UNLIKELY(options.guard_calls))
        arm64_put(&emitter->code, A64_BTI_CALL, 0);
}

static void move_shadow_top(Emitter *emitter, int64_t distance)
{
    arm64_arithmetic_constant(&emitter->code, A64_ADD, 8, FIRST_SCRATCH, FIRST_SCRATCH, distance);
    emit_store_to(emitter, THREAD_FIELD(shadow_top), TY_I64, FIRST_SCRATCH);
}

void emit_shadow_push(Emitter *emitter)
{
    if (LIKELY(options.shadow_stack != SHADOW_STACK_SOFTWARE))
        return;
    emit_load_from(emitter, FIRST_SCRATCH, TY_I64, THREAD_FIELD(shadow_top));
    emit_store_to(emitter, arm64_memory(FIRST_SCRATCH, -ENTRY_SIZE), TY_I64, LR);
    move_shadow_top(emitter, -ENTRY_SIZE);
}

void emit_shadow_pop(Emitter *emitter, Register link)
{
    Assembler *code = &emitter->code;
    if (LIKELY(options.shadow_stack != SHADOW_STACK_SOFTWARE))
        return;
    emit_load_from(emitter, FIRST_SCRATCH, TY_I64, THREAD_FIELD(shadow_top));
    emit_load_from(emitter, SECOND_SCRATCH, TY_I64, arm64_memory(FIRST_SCRATCH, 0));
    emit_load_from(emitter, LR, TY_I64, arm64_memory(link, offsetof(FrameLink, return_address)));
    arm64_op(code, A64_SUBS, 8, ZR, LR, SECOND_SCRATCH);
    uint32_t matches = arm64_skip(code, jump_if(CC_EQUAL));
    arm64_move(code, 8, HELPER_REGISTER, LR);
    arm64_refer(code, A64_BL, X0, veneer_of(emitter, HELPER_BAD_RETURN));
    arm64_land(code, matches);
    move_shadow_top(emitter, ENTRY_SIZE);
}
