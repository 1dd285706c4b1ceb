/* Turns a phi of vectors that are all images of masks (jit/ir/masks.h) into a phi of the masks. A loop's phi may depend
 * on itself, so each value is taken for an image until one of its inputs is found not to be. */
#include "jit/ir/masks.h"
#include "jit/opt/optimizer.h"

/* Or the size of an image's lanes. A value only moves from UNDECIDED to a size, and from either to NO_IMAGE. */
enum { UNDECIDED = 0, NO_IMAGE = UINT8_MAX };

typedef struct Images {
    Optimizer *opt;
    VECTOR(IrInst *) joins; /* the values that are images if their inputs are */
    uint8_t *lane_sizes;    /* of those, by id */
    IrInst **masks;         /* by the id of a vector */
} Images;

static bool is_join(const IrInst *inst)
{
    return ir_is_vector(inst->type) && (inst->op == IR_PHI || (inst->op == IR_MACHINE && target_combines_images(inst)));
}

static bool wants_mask_of_join(const IrFunction *function)
{
    IR_EACH_BLOCK(function, block)
        IR_EACH_INST(block, inst)
            if (mask_source_lane_size(inst) && is_join(inst->inputs[0]))
                return true;
    return false;
}

/* A constant may suit several sizes, so it decides none. */
static uint32_t meet(const Images *images, uint32_t size, const IrInst *input)
{
    if (size == NO_IMAGE)
        return NO_IMAGE;
    if (input->op == IR_VECTOR_CONST)
        return mask_is_image(input, size) ? size : NO_IMAGE;
    uint32_t own = is_join(input) ? images->lane_sizes[input->id] : mask_image_lane_size(input);
    if (own == UNDECIDED)
        return is_join(input) ? size : NO_IMAGE;
    return size == UNDECIDED || size == own ? own : NO_IMAGE;
}

static bool refine(Images *images, const IrInst *join)
{
    uint32_t size = images->lane_sizes[join->id];
    for (uint32_t i = 0; i < join->input_count; i++) {
        if (size != UNDECIDED || join->inputs[i]->op != IR_VECTOR_CONST)
            size = meet(images, size, join->inputs[i]);
    }
    bool changed = size != images->lane_sizes[join->id];
    images->lane_sizes[join->id] = (uint8_t)size;
    return changed;
}

static void refine_all(Images *images)
{
    for (bool changed = true; changed;) {
        changed = false;
        VECTOR_EACH(join, &images->joins)
            changed |= refine(images, *join);
    }
}

/* What stays undecided is made of constants alone, which nothing has checked. */
static void find_lane_sizes(Images *images)
{
    refine_all(images);
    VECTOR_EACH(join, &images->joins) {
        if (images->lane_sizes[(*join)->id] == UNDECIDED)
            images->lane_sizes[(*join)->id] = NO_IMAGE;
    }
    refine_all(images);
}

static IrInst *mask_of(Images *images, IrInst *vector, uint32_t lane_size)
{
    IrInst **mask = &images->masks[vector->id];
    if (!*mask || (vector->op == IR_VECTOR_CONST && mask_source_lane_size(*mask) != lane_size))
        *mask = target_emit_mask(images->opt->function, opt_skip_fixed(vector->next), vector, lane_size);
    return *mask;
}

static bool is_chosen(const Images *images, const IrInst *join)
{
    return join->op == IR_PHI && images->lane_sizes[join->id] != NO_IMAGE;
}

static void add_mask_phi(Images *images, IrInst *phi)
{
    IrInst *mask = ir_new_inst(images->opt->function, IR_PHI, TY_MASK, phi->input_count);
    ir_insert(phi->block, phi, mask);
    images->masks[phi->id] = mask;
}

static void fill_mask_phi(Images *images, const IrInst *phi)
{
    for (uint32_t i = 0; i < phi->input_count; i++)
        images->masks[phi->id]->inputs[i] = mask_of(images, phi->inputs[i], images->lane_sizes[phi->id]);
}

static void replace_with_image(const Images *images, IrInst *phi)
{
    IrInst *image = target_emit_image(images->opt->function, opt_skip_fixed(phi), phi->type, images->masks[phi->id],
                                      images->lane_sizes[phi->id]);
    opt_replace(images->opt, phi, image);
}

/* This leaves a round trip at each input and each user of such a phi, for folding to remove. */
bool opt_keep_masks(Optimizer *opt)
{
    const IrFunction *function = opt->function;
    if (!wants_mask_of_join(function))
        return false;
    Images images = {.opt = opt,
                     .lane_sizes = OPT_ARRAY(opt, uint8_t, function->inst_count),
                     .masks = OPT_ARRAY(opt, IrInst *, function->inst_count)};
    IR_EACH_BLOCK(function, block)
        IR_EACH_INST(block, inst)
            if (is_join(inst))
                VECTOR_PUSH(&opt->scratch, &images.joins, inst);
    find_lane_sizes(&images);
    uint32_t count = 0;
    VECTOR_EACH(join, &images.joins)
        if (is_chosen(&images, *join))
            images.joins.items[count++] = *join;
    images.joins.count = count;
    VECTOR_EACH(phi, &images.joins)
        add_mask_phi(&images, *phi);
    VECTOR_EACH(phi, &images.joins)
        fill_mask_phi(&images, *phi);
    VECTOR_EACH(phi, &images.joins)
        replace_with_image(&images, *phi);
    opt_resolve_all(opt);
    return count > 0;
}
