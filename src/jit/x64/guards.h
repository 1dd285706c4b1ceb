/* jit/x64/guards.h: the code that --shadow-stack=software and --guard-calls add. Without them, these emit nothing. */
#pragma once

#include "base/options.h"
#include "jit/x64/emitter.h"

enum { BRANCH_TARGET_SIZE = 4 };

static inline bool keeps_shadow_stack(void)
{
    return UNLIKELY(options.shadow_stack == SHADOW_STACK_SOFTWARE);
}

/* `link` is the register that points at the FrameLink. Both destroy the flags, ADDRESS_SCRATCH and `scratch`. */
void emit_shadow_push(Emitter *emitter, X64Register link, X64Register scratch);
void emit_shadow_pop(Emitter *emitter, X64Register link, X64Register scratch);

/* The mark that the target of an indirect call starts with, and the prefix of a jump whose target needs none. */
void emit_branch_target(Emitter *emitter);
void emit_untracked_prefix(Emitter *emitter);

/* A guarded call puts its target in CELL_REGISTER, and calls what guard_for gives instead. */
static inline bool is_guarded(const IrCall *call)
{
    /* A function pointer may have been folded to a constant, so only a cell that is known to be a method's is safe. */
    return UNLIKELY(options.guard_calls) && (call->kind == CALL_MANAGED ? !call->is_linked : !call->target);
}

X64Operand guard_for(Emitter *emitter, const IrCall *call);
