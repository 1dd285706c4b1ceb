#include "jit/x64/guards.h"

enum { ENTRY_SIZE = sizeof(void *) };

static X64Operand return_address_in(X64Register link)
{
    return x64_memory(link, offsetof(FrameLink, return_address));
}

static X64Operand slot_of(Emitter *emitter, Helper helper, X64Register scratch)
{
    return emit_absolute(emitter, (const void *)&helper_table[helper], scratch);
}

void emit_shadow_push(Emitter *emitter, X64Register link, X64Register scratch)
{
    Assembler *code = &emitter->code;
    if (!keeps_shadow_stack())
        return;
    x64_op(code, X64_MOV, 8, ADDRESS_SCRATCH, THREAD_FIELD(shadow_top));
    x64_op(code, X64_MOV, 8, scratch, return_address_in(link));
    x64_binary(code, X64_SUB, 8, x64_register(ADDRESS_SCRATCH), x64_immediate(ENTRY_SIZE));
    x64_op(code, X64_MOV_TO, 8, scratch, x64_memory(ADDRESS_SCRATCH, 0));
    x64_op(code, X64_MOV_TO, 8, ADDRESS_SCRATCH, THREAD_FIELD(shadow_top));
}

void emit_shadow_pop(Emitter *emitter, X64Register link, X64Register scratch)
{
    Assembler *code = &emitter->code;
    if (!keeps_shadow_stack())
        return;
    x64_op(code, X64_MOV, 8, scratch, THREAD_FIELD(shadow_top));
    x64_op(code, X64_MOV, 8, HELPER_REGISTER, return_address_in(link));
    x64_op(code, X64_CMP, 8, HELPER_REGISTER, x64_memory(scratch, 0));
    uint32_t matches = x64_skip(code, CC_EQUAL);
    x64_unary(code, X64_CALL, 4, slot_of(emitter, HELPER_BAD_RETURN, scratch));
    x64_land(code, matches);
    x64_binary(code, X64_ADD, 8, x64_register(scratch), x64_immediate(ENTRY_SIZE));
    x64_op(code, X64_MOV_TO, 8, scratch, THREAD_FIELD(shadow_top));
}

void emit_branch_target(Emitter *emitter)
{
    static const uint8_t endbr64[BRANCH_TARGET_SIZE] = {0xF3, 0x0F, 0x1E, 0xFA};
    if (UNLIKELY(options.guard_calls))
        x64_data(&emitter->code, endbr64, sizeof endbr64);
}

void emit_untracked_prefix(Emitter *emitter)
{
    static const uint8_t notrack = 0x3E;
    if (UNLIKELY(options.guard_calls))
        x64_data(&emitter->code, &notrack, sizeof notrack);
}

X64Operand guard_for(Emitter *emitter, const IrCall *call)
{
    return slot_of(emitter, call->kind == CALL_MANAGED ? HELPER_GUARDED_CALL : HELPER_GUARDED_NATIVE, ADDRESS_SCRATCH);
}
