/* IR_MACHINE: a row of insns.def. Its inputs go to the fields n, m and a, its result to d, and IrMachine.detail has the
 * bits of all other fields. */
#include "jit/arm64/emitter.h"

void emit_machine(Emitter *emitter, const IrInst *inst, Register result)
{
    Register inputs[] = {X0, X0, X0};
    ASSERT(inst->input_count <= COUNT_OF(inputs));
    for (unsigned i = 0; i < inst->input_count; i++)
        inputs[i] = emit_input(emitter, inst, i);
    uint32_t registers = field_registers(result, inputs[0], inputs[1]) | field_fourth(inputs[2]);
    arm64_put(&emitter->code, inst->machine.row, inst->machine.detail | registers);
}
