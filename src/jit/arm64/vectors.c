/* Vector constants, and the parts of vectors. */
#include "jit/arm64/emitter.h"

#include "jit/ir/lanes.h"

static Label pooled(Emitter *emitter, const uint8_t *bytes)
{
    VECTOR_EACH(vector, &emitter->vectors) {
        if (vector->bytes == bytes)
            return vector->label;
    }
    Label label = arm64_new_label(&emitter->code);
    VECTOR_PUSH(emitter->gen.arena, &emitter->vectors, (PoolVector){bytes, label});
    return label;
}

void emit_vector_constant(Emitter *emitter, const IrInst *inst, Register result)
{
    Assembler *code = &emitter->code;
    uint64_t halves[] = {lane_read(inst->bytes, 8, 0), lane_read(inst->bytes, 8, 1)};
    if (halves[0] == halves[1] && (halves[0] == 0 || halves[0] == UINT64_MAX)) {
        arm64_put(code, halves[0] ? A64_MOVI_ONES : A64_MOVI_ZEROS, field_registers(result, X0, X0));
    } else if (!code->is_far) {
        arm64_refer(code, A64_LDR_LITERAL, result, pooled(emitter, inst->bytes));
    } else {
        /* These bits are no address, whatever they look like. */
        WideFields *fields = code->wide_fields;
        code->wide_fields = NULL;
        for (unsigned i = 0; i < COUNT_OF(halves); i++) {
            arm64_move_constant(code, LR, halves[i]);
            arm64_put(code, A64_INS_GENERAL, field_registers(result, LR, X0) | field_lane(8, 8 * i));
        }
        code->wide_fields = fields;
    }
}

void emit_vector_pool(Emitter *emitter)
{
    Assembler *code = &emitter->code;
    if (!emitter->vectors.count)
        return;
    do {
        arm64_put(code, A64_UDF, 0);
    } while (arm64_offset(code) % VECTOR_SIZE);
    VECTOR_EACH(vector, &emitter->vectors) {
        arm64_bind(code, vector->label);
        for (uint32_t i = 0; i < VECTOR_SIZE / INSN_SIZE; i++)
            arm64_word(code, (uint32_t)lane_read(vector->bytes, INSN_SIZE, i));
    }
}

static uint32_t lane_of(const IrInst *inst)
{
    return field_lane(ir_type_size(inst->access), (unsigned)inst->offset);
}

static Arm64Insn lane_reader(IrType access)
{
    if (ir_is_float(access))
        return A64_DUP_TO_SCALAR;
    if (access == TY_I8 || access == TY_I16)
        return A64_SMOV;
    return access == TY_I64 ? A64_UMOV_LONG : A64_UMOV;
}

void emit_part(Emitter *emitter, const IrInst *inst, Register result)
{
    Register vector = emit_input(emitter, inst, 0);
    if (ir_is_float_or_vector(inst->access) && inst->offset == 0)
        emit_move(emitter, inst->type, result, vector);
    else
        arm64_put(&emitter->code, lane_reader(inst->access), field_registers(result, vector, X0) | lane_of(inst));
}

void emit_with_part(Emitter *emitter, const IrInst *inst, Register result)
{
    Register part = emit_input(emitter, inst, 1);
    if (ir_is_vector(inst->access)) {
        emit_move(emitter, inst->type, result, part);
        return;
    }
    if (part == result) {
        emit_move(emitter, inst->access, SECOND_FLOAT_SCRATCH, part);
        part = SECOND_FLOAT_SCRATCH;
    }
    emit_into(emitter, result, inst->inputs[0]);
    Arm64Insn insn = ir_is_float(inst->access) ? A64_INS_SCALAR : A64_INS_GENERAL;
    arm64_put(&emitter->code, insn, field_registers(result, part, X0) | lane_of(inst));
}
