/* jit/arm64/guards.h: the code that protects returns and indirect calls.
 * By default a method signs its return address with the stack pointer before it saves it, and checks the signature
 * before it returns or makes a tail call, if the processor can. --shadow-stack=software keeps a copy instead.
 * Under --guard-calls, a processor that can lets an indirect branch into generated code land only on a mark. */
#pragma once

#include "base/options.h"
#include "jit/arm64/emitter.h"
#include "os/cpu.h"

static inline bool signs_returns(void)
{
    return cpu_has(CPU_SIGNING);
}

/* The first instruction of whatever is called. Signing counts as the mark. */
void emit_entry_guard(Emitter *emitter);

/* Both destroy the first two scratch registers. A push takes the address from LR; a pop destroys LR, and takes it from
 * the FrameLink that `link` points at. */
void emit_shadow_push(Emitter *emitter);
void emit_shadow_pop(Emitter *emitter, Register link);

/* A guarded call puts its target in CELL_REGISTER, and calls a helper instead. */
static inline bool is_guarded(const IrCall *call)
{
    /* A function pointer may have been folded to a constant, so only a cell that is known to be a method's is safe. */
    return UNLIKELY(options.guard_calls) && (call->kind == CALL_MANAGED ? !call->is_linked : !call->target);
}
