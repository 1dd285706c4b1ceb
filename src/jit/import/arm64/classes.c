/* Decides which Arm classes are supported, and finds the row of methods.def or sve_methods.def for a call. */
#include "jit/import/arm64/methods.h"
#include "jit/import/target.h"
#include "os/cpu.h"
#include "types/known.h"

#include "jit/import/known.def"

#include <string.h>

enum { MAX_NAME_SIZE = 96 };

typedef struct ArmClass {
    const char *name;
    CpuFeature feature;
} ArmClass;

static const ArmClass classes[] = {
#define CLASS(name, feature) {name, CPU_##feature},
#include "jit/import/arm64/classes.def"
#undef CLASS
};

#define METHOD(text, ...) {.stem = text, __VA_ARGS__},
#define ROWS(signed, unsigned, floats) .rows = {A64_##signed, A64_##unsigned, A64_##floats}
#define ROW(name) ROWS(name, name, name)
#define BY_SIGN(signed, unsigned) .rows = {A64_##signed, A64_##unsigned}
#define INTEGERS(name) BY_SIGN(name, name)
#define SCALAR_FLOAT(name) .scalar_float = A64_##name

static const ArmMethod methods[] = {
#include "jit/import/arm64/sve_methods.def"
    {0},
#include "jit/import/arm64/methods.def"
};

/* Longer words come before those that they contain. */
static const struct {
    const char *word;
    ArmModifier modifier;
} modifiers[] = {
    {"BySelectedScalar", BY_SELECTED},
    {"BySelectedQuadruplet", BY_SELECTED},
    {"ByScalar", BY_FIRST},
    {"Scalar", OF_SCALAR},
    {"Lower", OF_LOWER},
    {"Upper", OF_UPPER},
};

/* Null unless the class is supported. */
static const ArmClass *find_class(Type *type)
{
    const Type *outermost = outermost_type(type);
    if (!outermost || strcmp(outermost->name_space, ARM_NAMESPACE) != 0)
        return NULL;
    for (const ArmClass *row = classes; row != classes + COUNT_OF(classes); row++) {
        if (strcmp(row->name, outermost->name) == 0)
            return cpu_has(row->feature) ? row : NULL;
    }
    return NULL;
}

bool target_supports_class(Type *type)
{
    return find_class(type) != NULL;
}

static unsigned split_name(const char *name, char stem[MAX_NAME_SIZE])
{
    unsigned found = 0;
    size_t length = 0;
    while (*name && length < MAX_NAME_SIZE - 1) {
        size_t i = 0;
        while (i < COUNT_OF(modifiers) && (*name != *modifiers[i].word || !text_starts_with(name, modifiers[i].word)))
            i++;
        if (i == COUNT_OF(modifiers)) {
            stem[length++] = *name++;
        } else {
            found |= modifiers[i].modifier;
            name += strlen(modifiers[i].word);
        }
    }
    stem[length] = 0;
    return found;
}

static LaneType lane_of_type(const Type *type)
{
    while (type->storage == STORAGE_STRUCT)
        type = type->arguments[0];
    LaneType lane;
    return lane_of_element(type->element == ELEMENT_PTR ? type->target : type, &lane) ? lane : LANES_U8;
}

static void add_argument(ArmCall *site, Value value, Type *type)
{
    ArmArgument argument = {value.inst, lane_of_type(type), type->element == ELEMENT_PTR ? IS_POINTER : IS_NUMBER};
    if (type->storage != STORAGE_STRUCT) {
        site->arguments[site->count++] = argument;
        return;
    }
    for (uint32_t i = 0; !site->im->failed && i < require_shape(site->im, type)->piece_count; i++)
        site->arguments[site->count++] = (ArmArgument){value.pieces[i], argument.lane, IS_VECTOR};
}

static void describe_call(ArmCall *site)
{
    const Signature *signature = site->call->signature;
    for (uint32_t i = 0; i < site->call->count; i++)
        add_argument(site, value_as(site->im, site->call->arguments[i], signature->parameters[i]),
                     signature->parameters[i]);
    Type *type = signature->return_type;
    if (is_void(type))
        return;
    site->result_lane = lane_of_type(type);
    site->result = ir_value_type(shape_scalar(type));
    const IrShape *shape = type->storage == STORAGE_STRUCT ? require_shape(site->im, type) : NULL;
    if (shape && !site->im->failed) {
        site->result = shape->pieces[0].type;
        site->result_count = shape->piece_count;
    }
}

static bool holds(ArmWhen when, const ArmCall *site)
{
    LaneType first = site->arguments[0].lane;
    switch (when) {
    case NO_VECTOR:
        return site->arguments[0].kind != IS_VECTOR;
    case THREE_ARGUMENTS:
        return site->count == 3;
    case SCALAR:
        return site->modifiers & OF_SCALAR;
    case MIXED_SIZES:
        return scale_of(first) != scale_of(last_argument(site)->lane);
    case MIXED_SIGNS:
        return first != last_argument(site)->lane;
    case WIDER:
        return scale_of(site->result_lane) > scale_of(first);
    case NARROWER:
        return scale_of(site->result_lane) < scale_of(first);
    default:
        return true;
    }
}

static bool choose(ArmCall *site, const ArmMethod *method)
{
    LaneType lane = site->arguments[0].lane;
    site->method = method;
    site->row = method->rows[lane_is_float(lane) ? 2 : lane_is_unsigned(lane)];
    bool has_rows = method->rows[0] || method->rows[2];
    return (site->row || !has_rows) && holds(method->when, site);
}

/* Sve has rows of its own, and after those the ones of AdvSimd. */
static bool find_method(ArmCall *site, const char *stem, bool is_sve)
{
    const ArmMethod *method = methods;
    while (!is_sve && method->stem)
        method++;
    for (; method != methods + COUNT_OF(methods); method++) {
        if (method->stem && *method->stem == *stem && text_matches(method->stem, stem) && choose(site, method))
            return true;
    }
    return false;
}

IrInst *give_members(const ArmCall *site, IrInst *const *vectors)
{
    IrInst **pieces = ARENA_ARRAY(site->im->arena, IrInst *, site->result_count);
    for (uint32_t i = 0; i < site->result_count; i++)
        pieces[i] = build_resize(site->im, site->result, vectors[i]);
    push(site->im, (Value){.kind = VALUE_PIECES, .type = site->call->signature->return_type, .pieces = pieces});
    return NULL;
}

static void give_result(const ArmCall *site, IrInst *result)
{
    if (site->result_count) {
        give_members(site, &result);
        return;
    }
    if (ir_is_vector(result->type))
        result = build_part(site->im, lane_access(site->result_lane), result, 0);
    push(site->im, value_scalar(result, site->call->signature->return_type));
}

bool target_expand_instruction(Importer *im, Call *call)
{
    char stem[MAX_NAME_SIZE];
    ArmCall site = {.im = im, .call = call, .modifiers = split_name(call->method->name, stem)};
    describe_call(&site);
    if (im->failed)
        return true;
    if (!find_method(&site, stem, find_class(call->method->owner)->feature == CPU_SVE)) {
        fail_invalid(im, "it calls a hardware intrinsic that claret does not know");
        return true;
    }
    IrInst *result = (site.method->expand ? site.method->expand : expand_regular)(&site);
    if (result && site.result != TY_VOID)
        give_result(&site, result);
    return true;
}
