#include "jit/opt/objects.h"

enum { MAX_OBJECT_SIZE = 272 };

static bool could_live_in_frame(const IrInst *inst)
{
    if (inst->op == IR_NEW_ARRAY) {
        const IrInst *length = inst->inputs[0];
        if ((inst->table->flags & TABLE_CATEGORY_MASK) != TABLE_CATEGORY_VECTOR || !ir_is_constant(length) ||
            ir_unsigned(length) > MAX_OBJECT_SIZE)
            return false;
    } else if (inst->op != IR_NEW_OBJECT) {
        return false;
    }
    return !(inst->table->flags & TABLE_HAS_FINALIZER) && !inst->table->traits &&
           opt_allocated_size(inst) <= MAX_OBJECT_SIZE;
}

static TrackedObject *track(Optimizer *opt, ObjectSurvey *survey, IrInst *value)
{
    if (!survey->by_id)
        survey->by_id = OPT_ARRAY(opt, TrackedObject *, opt->function->inst_count);
    TrackedObject *object = survey->by_id[value->id] = ARENA_NEW(&opt->scratch, TrackedObject);
    object->value = value;
    return object;
}

static bool merges_tracked(const ObjectSurvey *survey, const IrInst *inst)
{
    for (unsigned i = 0; survey->by_id && inst->op == IR_PHI && inst->type == TY_REF && i < inst->input_count; i++)
        if (survey->by_id[inst->inputs[i]->id])
            return true;
    return false;
}

static void find_objects(Optimizer *opt, ObjectSurvey *survey)
{
    IR_EACH_BLOCK(opt->function, block) {
        IR_EACH_INST(block, inst) {
            if (merges_tracked(survey, inst)) {
                track(opt, survey, inst);
            } else if (could_live_in_frame(inst)) {
                opt_analyze(opt);
                if (!opt_info(opt, block)->is_cold)
                    VECTOR_PUSH(&opt->scratch, &survey->allocations, track(opt, survey, inst));
            }
        }
    }
}

/* By local id: whether anything but the entry of a catch or finally handler may read it. */
static bool *find_read_locals(Optimizer *opt)
{
    bool *is_read = OPT_ARRAY(opt, bool, opt->function->locals.count);
    VECTOR_EACH(local, &opt->function->locals)
        is_read[(*local)->id] =
            (*local)->flags & (LOCAL_PINNED | LOCAL_KEPT) || (*local)->shape->size != sizeof(void *);
    IR_EACH_BLOCK(opt->function, block) {
        IR_EACH_INST(block, inst) {
            if (inst->op == IR_LOCAL_ADDRESS || (inst->op == IR_LOAD_LOCAL && !(block->flags & BLOCK_HANDLER_ENTRY)))
                is_read[inst->local->id] = true;
            else if (inst->op == IR_LOAD_LOCAL || inst->op == IR_STORE_LOCAL)
                is_read[inst->local->id] |= inst->access != TY_REF || inst->flags & IR_VOLATILE;
        }
    }
    return is_read;
}

static UseKind classify_access(const IrInst *object, ObjectUse *use)
{
    const IrInst *user = use->user;
    if (user->op == IR_COPY || user->op == IR_ZERO) {
        use->size = user->shape->size;
    } else if (use->position == ir_base_position(user)) {
        use->size = ir_type_size(user->access);
        use->offset += user->offset;
        use->is_indexed |= ir_index(user) != NULL;
    } else {
        return USE_ESCAPE;
    }
    bool is_in_data = object->op == IR_PHI || use->is_indexed ||
                      (use->offset >= opt_data_offset(object) && use->offset + use->size <= opt_allocated_size(object));
    return is_in_data && !(user->flags & IR_VOLATILE) ? USE_ACCESS : USE_ESCAPE;
}

static UseKind classify(const IrInst *object, ObjectUse *use, const bool *is_local_read)
{
    const IrInst *user = use->user;
    bool is_whole = user->inputs[use->position] == object;
    switch (user->op) {
    case IR_LOAD:
    case IR_STORE:
    case IR_COPY:
    case IR_ZERO:
        return classify_access(object, use);
    case IR_BARRIER:
    case IR_NULL_CHECK:
        return USE_IDLE;
    case IR_TYPE_OF:
        return is_whole ? USE_HEADER : USE_ESCAPE;
    case IR_LENGTH:
        return is_whole && object->op != IR_NEW_OBJECT ? USE_HEADER : USE_ESCAPE;
    case IR_COMPARE:
    case IR_SELECT:
    case IR_CHECK:
    case IR_BRANCH: {
        bool compares_objects = user->inputs[0]->type == TY_REF && user->inputs[1]->type == TY_REF;
        return use->position < 2 && compares_objects && user->condition <= IR_NE ? USE_COMPARISON : USE_ESCAPE;
    }
    case IR_STORE_LOCAL:
        return is_whole && !is_local_read[user->local->id] ? USE_HELD : USE_ESCAPE;
    default:
        return USE_ESCAPE;
    }
}

static void note_use(Optimizer *opt, const ObjectSurvey *survey, ObjectUse use, const bool *is_local_read)
{
    const IrInst *value = use.user->inputs[use.position];
    for (; value->op == IR_ADDRESS; value = ir_base(value)) {
        use.offset += value->offset;
        use.is_indexed |= ir_index(value) != NULL;
    }
    TrackedObject *object = survey->by_id[value->id];
    if (!object)
        return;
    use.kind = classify(value, &use, is_local_read);
    VECTOR_PUSH(&opt->scratch, &object->uses, use);
}

ObjectSurvey opt_survey_objects(Optimizer *opt)
{
    ObjectSurvey survey = {0};
    opt_order_blocks(opt);
    find_objects(opt, &survey);
    if (survey.allocations.count == 0)
        return survey;
    const bool *is_local_read = find_read_locals(opt);
    IR_EACH_BLOCK(opt->function, block)
        IR_EACH_INST(block, inst)
            for (uint32_t i = 0; inst->op != IR_ADDRESS && i < inst->input_count; i++)
                if (inst->inputs[i]->op == IR_ADDRESS || survey.by_id[inst->inputs[i]->id])
                    note_use(opt, &survey, (ObjectUse){.user = inst, .position = i}, is_local_read);
    return survey;
}
