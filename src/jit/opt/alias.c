#include "jit/opt/alias.h"

/* A run of footprint bits, among which locations are spread by their offset or id. */
typedef struct Classes {
    unsigned first;
    unsigned count;
} Classes;

static const Classes REFERENCE_FIELDS = {0, 12};
static const Classes SCALAR_FIELDS = {12, 24};
static const Classes REFERENCE_STATICS = {36, 4};
static const Classes SCALAR_STATICS = {40, 6};
static const Classes EXPOSED_LOCALS = {46, 4};
static const Classes PRIVATE_LOCALS = {50, 12};
static const Classes REFERENCE_ELEMENTS = {62, 1};
static const Classes SCALAR_ELEMENTS = {63, 1};

static uint64_t all_of(Classes classes)
{
    return ((UINT64_C(1) << classes.count) - 1) << classes.first;
}

static uint64_t one_of(Classes classes, uint64_t key)
{
    return UINT64_C(1) << (classes.first + key % classes.count);
}

/* A scalar belongs to the class of each four-byte granule that it touches. */
static uint64_t exact_footprint(const Access *access, IrType type, Classes references, Classes scalars)
{
    uint64_t start = (uint64_t)access->offset;
    if (type == TY_REF)
        return one_of(references, start / 8);
    uint64_t footprint = ir_type_size(type) == 8 && type != TY_F64 ? one_of(references, start / 8) : 0;
    for (uint64_t granule = start / 4; granule <= (start + access->size - 1) / 4; granule++)
        footprint |= one_of(scalars, granule);
    return footprint;
}

/* References are only touched whole, but CoreLib clears and copies them as native integers too. A `type` of TY_VOID
 * is a block. */
static uint64_t loose_footprint(IrType type, Classes references, Classes scalars)
{
    bool may_be_reference = type == TY_VOID || type == TY_I64 || ir_is_traced(type);
    return (may_be_reference ? all_of(references) : 0) | (type == TY_REF ? 0 : all_of(scalars));
}

/* Unless the importer has said which, it may be a field or an element. */
static uint64_t object_footprint(const Access *access, IrType type, bool is_exact)
{
    uint64_t elements = loose_footprint(type, REFERENCE_ELEMENTS, SCALAR_ELEMENTS);
    if (access->flags & IR_IN_ARRAY)
        return elements;
    uint64_t fields = is_exact ? exact_footprint(access, type, REFERENCE_FIELDS, SCALAR_FIELDS)
                               : loose_footprint(type, REFERENCE_FIELDS, SCALAR_FIELDS);
    return access->flags & IR_IN_INSTANCE ? fields : fields | elements;
}

static uint64_t footprint_of(const LocalUse *uses, const Access *access, IrType type)
{
    if (access->local)
        return one_of(uses[access->local->id].is_exposed ? EXPOSED_LOCALS : PRIVATE_LOCALS, access->local->id);
    bool is_exact = !access->index && type != TY_VOID && access->offset >= 0;
    if (!access->base && is_exact)
        return exact_footprint(access, type, REFERENCE_STATICS, SCALAR_STATICS);
    if (access->base && access->base->type == TY_REF)
        return object_footprint(access, type, is_exact);
    return loose_footprint(type, REFERENCE_FIELDS, SCALAR_FIELDS) |
           loose_footprint(type, REFERENCE_ELEMENTS, SCALAR_ELEMENTS) |
           loose_footprint(type, REFERENCE_STATICS, SCALAR_STATICS) | all_of(EXPOSED_LOCALS);
}

static Access describe(const LocalUse *uses, Access access, IrType type)
{
    const IrInst *base = access.base;
    if (base && base->op == IR_LOCAL_ADDRESS) {
        access.local = base->local;
        access.offset += base->offset;
        access.base = NULL;
    } else if (base && base->type == TY_I64 && base->op == IR_POINTER && (uint64_t)base->integer <= INT32_MAX) {
        access.offset += base->integer; /* in the low spaces, so not in a pinned object */
        access.base = NULL;
    }
    access.footprint = footprint_of(uses, &access, type);
    return access;
}

Access opt_read_of(const LocalUse *uses, const IrInst *load)
{
    Access access = {.offset = load->offset, .size = ir_type_size(load->access), .flags = load->flags};
    if (load->op == IR_LOAD_LOCAL || load->op == IR_STORE_LOCAL) {
        access.local = load->local;
    } else {
        access.base = ir_base(load);
        access.index = ir_index(load);
        access.scale = access.index ? load->scale : 0;
    }
    return describe(uses, access, load->access);
}

Access opt_block_at(const LocalUse *uses, IrInst *address, const IrShape *shape)
{
    Access access = {.base = address, .size = shape->size};
    if (address->op == IR_ADDRESS) {
        access.base = ir_base(address);
        access.index = ir_index(address);
        access.scale = access.index ? address->scale : 0;
        access.offset = address->offset;
        access.flags = address->flags;
    }
    return describe(uses, access, TY_VOID);
}

Access opt_write_of(const LocalUse *uses, const IrInst *inst)
{
    unsigned effects = ir_effects(inst);
    if (!(effects & (FX_WRITES | FX_FENCE)) || (inst->op == IR_CALL && inst->call->is_pure))
        return (Access){0};
    if (!(effects & FX_FENCE)) {
        if (inst->op == IR_STORE || inst->op == IR_STORE_LOCAL)
            return opt_read_of(uses, inst);
        if (inst->op == IR_COPY || inst->op == IR_ZERO)
            return opt_block_at(uses, inst->inputs[0], inst->shape);
    }
    return (Access){.footprint = ~all_of(PRIVATE_LOCALS)};
}

bool opt_have_same_origin(const Access *a, const Access *b)
{
    return a->size && b->size && a->local == b->local && a->base == b->base && a->index == b->index &&
           a->scale == b->scale;
}

static bool is_new_object(const IrInst *value)
{
    return value->op == IR_NEW_OBJECT || value->op == IR_NEW_ARRAY;
}

static bool is_older_than_new_objects(const IrInst *value)
{
    return value->op == IR_PARAM || ir_is_known(value);
}

static bool are_distinct_objects(const IrInst *a, const IrInst *b)
{
    if (is_new_object(a))
        return a != b && (is_new_object(b) || is_older_than_new_objects(b));
    return is_new_object(b) && is_older_than_new_objects(a);
}

bool opt_may_alias(const Access *a, const Access *b)
{
    if (!(a->footprint & b->footprint))
        return false;
    if (!a->size || !b->size)
        return true;
    if (a->local && b->local && a->local != b->local)
        return false;
    if (a->base && b->base && are_distinct_objects(a->base, b->base))
        return false;
    bool are_fields =
        a->base && b->base && a->base->type == TY_REF && b->base->type == TY_REF && !a->index && !b->index;
    if (are_fields || opt_have_same_origin(a, b))
        return a->offset < b->offset + b->size && b->offset < a->offset + a->size;
    return true;
}

void opt_summarize_loops(Optimizer *opt, const LocalUse *uses)
{
    VECTOR_EACH(loop, &opt->loops) {
        (*loop)->written = 0;
        (*loop)->has_call = false;
    }
    IR_EACH_BLOCK(opt->function, block) {
        Loop *loop = opt_info(opt, block)->loop;
        for (const IrInst *inst = block->first; loop && inst; inst = inst->next) {
            loop->written |= opt_write_of(uses, inst).footprint;
            loop->has_call |= inst->op == IR_CALL && block->frequency * 8 > loop->header->frequency;
        }
    }
    VECTOR_EACH(loop, &opt->loops) {
        Loop *parent = (*loop)->parent;
        if (parent) {
            parent->written |= (*loop)->written;
            parent->has_call |= (*loop)->has_call;
        }
    }
}
