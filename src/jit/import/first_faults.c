/* SVE's first-fault register as a variable. Each activation of a method has its own, inlined or not, so nothing that
 * the method calls can change it. Few methods need one, so it is made on first use. */
#include "jit/import/importer.h"
#include "jit/replacement.h"

static IrInst *insert(Importer *im, IrInst *before, IrInst *inst)
{
    ir_insert(im->unit->entry, before, inst);
    return inst;
}

static Place new_variable(Importer *im)
{
    im->unit->first_faults = ir_new_local(im->function, ir_scalar_shape(TY_MASK), 0);
    return place_of_local(im->unit->first_faults);
}

Place first_faults_place(Importer *im, int64_t start)
{
    const Unit *unit = im->unit;
    if (unit->first_faults)
        return place_of_local(unit->first_faults);
    IrInst *before = unit->before_entry ? unit->before_entry->next : unit->entry->first;
    while (before && ir_op_info[before->op].effects & FX_FIXED)
        before = before->next;
    Place place = new_variable(im);
    IrInst *store = build_new(im, IR_STORE_LOCAL, TY_VOID, 1);
    store->inputs[0] = insert(im, before, ir_rewrite_integer(build_new(im, IR_CONST, TY_MASK, 0), start));
    store->access = TY_MASK;
    store->local = place.local;
    insert(im, before, store);
    return place;
}

void first_faults_take_over(Importer *im, IrInst *frame)
{
    Place replaced = {.base = frame, .offset = im->request->loop->frame->first_faults_offset, .is_off_heap = true};
    if (replaced.offset)
        build_store(im, new_variable(im), TY_MASK, build_load(im, replaced, TY_MASK));
}
