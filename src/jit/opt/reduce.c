/* Strength reduction. A product of a loop's counter becomes a counter of its own, and a constant that is added to an
 * index becomes part of the address. */
#include "jit/opt/alias.h"
#include "jit/opt/counted.h"
#include "jit/opt/prover.h"

#include <stdlib.h>

/* Each new counter takes a register for the whole loop. */
enum { MAX_PHIS = 5, MAX_LOOP_SIZE = 40, LARGEST_CHEAP_FACTOR = 9, MAX_DISPLACEMENT = 1 << 16 };

/* Both sides wrap alike, so this holds whatever the counter's range. */
static bool reduce_product(Optimizer *opt, const Loop *loop, IrInst *product, unsigned side)
{
    IrFunction *function = opt->function;
    IrBlock *header = loop->header;
    uint32_t back_edge = header->predecessors.items[0] == header->dominator;
    IrInst *counter = product->inputs[side];
    IrInst *factor = product->inputs[!side];
    IrInst *step = opt_step_of(opt, loop, counter, back_edge);
    if (!step || !opt_is_outside(opt, loop, factor) ||
        (ir_is_constant(factor) && ir_unsigned(factor) <= LARGEST_CHEAP_FACTOR))
        return false;
    IrInst *end = header->dominator->last;
    factor = opt_make_available(function, end, factor);
    IrInst *stride = ir_emit(function, end, IR_MUL, product->type, factor, opt_make_available(function, end, step));
    IrInst *phi = ir_new_inst(function, IR_PHI, product->type, 2);
    ir_insert(header, header->first, phi);
    phi->inputs[!back_edge] = ir_emit(function, end, IR_MUL, product->type, factor, counter->inputs[!back_edge]);
    phi->inputs[back_edge] =
        ir_emit(function, header->predecessors.items[back_edge]->last, IR_ADD, product->type, phi, stride);
    opt_replace(opt, product, phi);
    return true;
}

static bool reduce_loop(Optimizer *opt, const Loop *loop)
{
    unsigned phi_count = 0;
    IR_EACH_PHI(loop->header, phi)
        phi_count++;
    bool changed = false;
    VECTOR_EACH(block, &loop->blocks) {
        IR_EACH_INST(*block, inst) {
            if (inst->op != IR_MUL || phi_count >= MAX_PHIS || (*block)->frequency * 2 < loop->header->frequency)
                continue;
            opt_resolve_inputs(inst);
            if (reduce_product(opt, loop, inst, 0) || reduce_product(opt, loop, inst, 1)) {
                phi_count++;
                changed = true;
            }
        }
    }
    opt_resolve_all(opt);
    return changed;
}

bool opt_reduce_products(Optimizer *opt)
{
    opt_prepare_loops(opt);
    bool changed = false;
    VECTOR_EACH(at, &opt->loops) {
        const Loop *loop = *at;
        if (!loop->has_inner_loop && loop->header->predecessors.count == 2 && opt_is_long_loop(opt, loop) &&
            opt_loop_size(loop, MAX_LOOP_SIZE) <= MAX_LOOP_SIZE)
            changed |= reduce_loop(opt, loop);
    }
    if (changed) {
        opt_fold(opt);
        opt_remove_dead_code(opt);
    }
    return changed;
}

/* The sum, if the access's index is an I32 plus a small constant, read as unsigned. */
static IrInst *displaced_index(const IrInst *access)
{
    const IrInst *index = access->op == IR_LOAD || access->op == IR_STORE ? ir_index(access) : NULL;
    if (!index || index->op != IR_EXTEND || index->access != TY_U32 || access->access == TY_REF)
        return NULL;
    IrInst *sum = index->inputs[0];
    bool is_displaced = sum->op == IR_ADD && sum->type == TY_I32 && ir_is_constant(sum->inputs[1]) &&
                        llabs(sum->inputs[1]->integer) < MAX_DISPLACEMENT;
    return is_displaced && fits_int32(sum->inputs[1]->integer * access->scale + access->offset) ? sum : NULL;
}

/* Whether the sum is exact when read as unsigned. */
static bool cannot_wrap(Prover *prover, const IrInst *access, const IrInst *sum)
{
    return prover_shows(prover, access, sum->inputs[0], IR_GE, NULL) &&
           (sum->inputs[1]->integer > 0 || prover_shows(prover, access, sum, IR_GE, NULL));
}

/* Stores of references keep the form of their barriers. */
bool opt_displace_indexes(Optimizer *opt)
{
    opt_analyze(opt);
    Prover *prover = NULL;
    bool changed = false;
    IR_EACH_BLOCK(opt->function, block) {
        for (IrInst *access = block->first; block->loop_depth > 0 && access; access = access->next) {
            const IrInst *sum = displaced_index(access);
            prover = prover || !sum ? prover : prover_new(opt);
            if (!sum || !cannot_wrap(prover, access, sum))
                continue;
            access->offset += (int32_t)sum->inputs[1]->integer * access->scale;
            access->inputs[access->input_count - 1] =
                ir_emit_extend(opt->function, access, TY_I64, TY_U32, sum->inputs[0]);
            changed = true;
        }
    }
    return changed;
}
