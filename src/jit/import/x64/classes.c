/* Decides which X86 classes are supported, and finds the row of methods.def for a call. */
#include "jit/import/target.h"
#include "jit/import/x64/methods.h"
#include "os/cpu.h"
#include "types/known.h"

#include "jit/import/known.def"

#include <ctype.h>
#include <string.h>

enum { CPU_NEVER = CPU_FEATURE_COUNT };

typedef struct X86Class {
    const char *name;
    const char *nested;
    uint8_t features[2];
} X86Class;

static const X86Class classes[] = {
#define CLASS(name, nested, first, second) {name, nested, {CPU_##first, CPU_##second}},
#include "jit/import/x64/classes.def"
#undef CLASS
};

static bool expand_nothing(MAYBE_UNUSED X86Call *site)
{
    return false;
}

static const X86Method methods[] = {
#define ROW(name) .row = SIMD_##name
#define LANES(name) .operation = OPERATION_##name, .is_by_lane = true
#define FIXED(value) .is_fixed = true, .number = (value)
#define METHOD(text, ...) {.name = text, __VA_ARGS__},
#include "jit/import/x64/methods.def"
#undef METHOD
#undef FIXED
#undef LANES
#undef ROW
};

static const uint16_t operations[OPERATION_COUNT][LANE_TYPE_COUNT] = {
#define BY_SIGN(name, i8, u8, i16, u16, i32, u32, i64, u64, f32, f64) \
    {SIMD_##i8,  SIMD_##u8,  SIMD_##i16, SIMD_##u16, SIMD_##i32,      \
     SIMD_##u32, SIMD_##i64, SIMD_##u64, SIMD_##f32, SIMD_##f64},
#include "jit/import/x64/operations.def"
#undef BY_SIGN
};

X64Simd x86_row(X86Operation operation, LaneType lane)
{
    return operations[operation][lane];
}

/* Null unless the class is supported. */
static const X86Class *find_class(Type *type)
{
    const Type *outermost = outermost_type(type);
    if (!outermost || strcmp(outermost->name_space, X86_NAMESPACE) != 0)
        return NULL;
    for (const X86Class *row = classes; row != classes + COUNT_OF(classes); row++) {
        if (strcmp(row->name, outermost->name) == 0 && (!row->nested[0] || strcmp(row->nested, type->name) == 0))
            return row->features[0] != CPU_NEVER && cpu_has(row->features[0]) && cpu_has(row->features[1]) ? row : NULL;
    }
    return NULL;
}

bool target_supports_class(Type *type)
{
    return find_class(type) != NULL;
}

static bool name_matches(const char *pattern, const char *name)
{
    for (; *pattern; pattern++) {
        if (*pattern == '#' && isdigit((unsigned char)*name))
            name += strspn(name, "0123456789");
        else if (*pattern != *name++)
            return false;
    }
    return !*name;
}

LaneType x86_lane(const Type *type)
{
    if (type->storage == STORAGE_STRUCT)
        type = type->arguments[0];
    else if (type->element == ELEMENT_PTR)
        type = type->target;
    if (type->storage == STORAGE_NATIVE)
        return is_unsigned_type(type) ? LANES_U64 : LANES_I64;
    return type->storage == STORAGE_VOID ? LANES_U8 : (LaneType)(type->storage - STORAGE_I1);
}

_Static_assert(STORAGE_R8 - STORAGE_I1 == LANES_F64, "lanes are in the order of storage");

/* TY_VOID also for a struct that is no vector. */
static IrType value_type(Importer *im, Type *type)
{
    if (type->storage != STORAGE_STRUCT)
        return is_void(type) ? TY_VOID : ir_value_type(shape_scalar(type));
    const IrShape *shape = require_shape(im, type);
    return shape->piece_count == 1 ? shape->pieces[0].type : TY_VOID;
}

static X86Call describe_call(Importer *im, Call *call)
{
    X86Call site = {.im = im, .call = call, .result = value_type(im, call->signature->return_type)};
    site.width = ir_is_vector(site.result) ? site.result : TY_VOID;
    for (uint32_t i = 0; i < call->count; i++) {
        bool is_vector = call->signature->parameters[i]->storage == STORAGE_STRUCT;
        site.arguments[i] = is_vector ? vector_argument(im, call, i) : scalar_argument(im, call, i);
        if (is_vector)
            site.width = MAX(site.width, (IrType)site.arguments[i]->type);
    }
    return site;
}

static bool applies(X86When when, const X86Call *site, const X86Class *owner)
{
    Type *const *parameters = site->call->signature->parameters;
    switch (when) {
    case NO_VECTOR:
        return site->width == TY_VOID;
    case XMM:
        return site->width == TY_V128;
    case ZMM:
        return site->width == TY_V512;
    case INTEGER:
        return !lane_is_float(x86_lane(parameters[0]));
    case POINTER:
        return parameters[0]->element == ELEMENT_PTR;
    case CONSTANT_LAST:
        return site->arguments[site->call->count - 1]->op == IR_CONST;
    case MASKING:
        return owner->features[0] == CPU_AVX512F;
    default:
        return true;
    }
}

bool target_expand_instruction(Importer *im, Call *call)
{
    const X86Class *owner = find_class(call->method->owner);
    X86Call site = describe_call(im, call);
    if (im->failed)
        return true;
    for (const X86Method *method = methods; method != methods + COUNT_OF(methods); method++) {
        if (!name_matches(method->name, call->method->name) || !applies(method->when, &site, owner))
            continue;
        site.method = method;
        site.lane = call->count ? x86_lane(call->signature->parameters[method->lane_from]) : LANES_U8;
        site.row = method->is_by_lane ? x86_row(method->operation, site.lane) : method->row;
        return (method->expand ? method->expand : expand_regular)(&site);
    }
    fail_invalid(im, "it calls a hardware intrinsic that claret does not know");
    return true;
}
