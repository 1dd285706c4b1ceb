/* `isinst` and `castclass`. Baseline code calls CoreLib's helpers; optimized code tests the usual cases inline. */
#include "jit/import/lookups.h"
#include "jit/switches.h"
#include "types/cast.h"
#include "types/known.h"

#include "jit/import/known.def"

static const float LEAST_GUARDED_SHARE = 0.7f; /* a wrong guess costs nearly as much as the lookup that it spares */

bool has_no_subtypes(const Type *type)
{
    /* An int[] may be a uint[], and a variant delegate another instantiation. */
    return !type_is_array(type) && type_is_sealed(type) && !type_has_variance(type);
}

/* An answer that cannot be had is left to the running code. */
static CastResult assignability(Importer *im, Type *source, Type *target)
{
    if (im->failed)
        return CAST_FAILED;
    CastResult result = cast_is_assignable(source, target, im->err);
    error_clear(im->err);
    return result;
}

bool is_known_assignable(Importer *im, Type *source, Type *target)
{
    return source == target || assignability(im, source, target) == CAST_YES;
}

static bool is_plain_class(const Type *type)
{
    return !type_is_interface(type) && !type_is_array(type) && !type_has_variance(type);
}

static Value call_helper(Importer *im, KnownMethod *helper, Value object, Type *target)
{
    lower_known_call(im, known_method(helper), (Value[]){value_scalar(lower_type_handle(im, target), NULL), object});
    return value_scalar(pop_as(im, TY_REF), target);
}

static Value call_cast_helper(Importer *im, Value object, Type *target, bool throws)
{
    KnownMethod *helper = throws ? &METHOD_CAST_ANY : &METHOD_IS_INSTANCE_ANY;
    if (is_plain_class(target))
        helper = throws ? &METHOD_CAST_CLASS : &METHOD_IS_INSTANCE_CLASS;
    else if (type_is_interface(target) && !type_has_variance(target))
        helper = throws ? &METHOD_CAST_INTERFACE : &METHOD_IS_INSTANCE_INTERFACE;
    return call_helper(im, helper, object, target);
}

static Value null_value(Importer *im)
{
    return value_scalar(build_integer(im, TY_REF, 0), NULL);
}

static CastResult decide_cast(Importer *im, Value object, Type *target)
{
    if (target == core_types.object ||
        (object.kind == VALUE_SCALAR && object.inst->op == IR_CONST && !object.inst->integer))
        return CAST_YES;
    if (!object.type || type_nullable_argument(object.type))
        return CAST_FAILED;
    CastResult result = assignability(im, object.type, target);
    if (result != CAST_NO)
        return result;
    bool is_exact = object.kind == VALUE_BOX || object.is_exact;
    return is_exact && !(object.type->table.flags & TABLE_DYNAMIC_CASTABLE) ? CAST_NO : CAST_FAILED;
}

static bool needs_table(const Type *target)
{
    return !is_plain_class(target) || (!has_no_subtypes(target) && target->table.depth >= DISPLAY_DEPTH);
}

/* The class that decides the test: the object's own, or its ancestor at the target's depth. */
static IrInst *load_tested_class(Importer *im, IrInst *object, const Type *target, bool uses_display)
{
    IrInst *table = build_header_read(im, IR_TYPE_OF, object);
    if (!uses_display)
        return table;
    Place ancestor = place_in(table, offsetof(MethodTable, display) + target->table.depth * sizeof(LowPointer));
    ancestor.flags = IR_INVARIANT | IR_GIVES_TYPE;
    return build_load(im, ancestor, TY_I32);
}

/* For a class that one comparison decides. */
static void test_class(Importer *im, Join *join, Value object, Type *target, bool throws)
{
    IrInst *tested = load_tested_class(im, object.inst, target, !has_no_subtypes(target));
    IrInst *wanted = build_compared_type(im, tested->type, target);
    IrBlock *differs = block_guard(im, IR_EQ, tested, wanted, throws ? 0.999f : 0.5f);
    join_arrive(im, join, object);
    block_begin(im, differs);
    if (!throws) {
        join_arrive(im, join, null_value(im));
        return;
    }
    differs->flags |= BLOCK_COLD;
    call_cast_helper(im, object, target, true);
    block_end(im, build_new(im, IR_UNREACHABLE, TY_VOID, 0), NULL, 0);
}

static void arrive_if(Importer *im, Join *join, IrInst *left, IrInst *right, float probability, Value result)
{
    IrBlock *otherwise = block_guard(im, IR_EQ, left, right, probability);
    join_arrive(im, join, result);
    block_begin(im, otherwise);
}

/* Answers for the class that the profile saw most. */
static void test_likely_class(Importer *im, Join *join, Value object, IrInst *source, Type *target, bool throws)
{
    const Unit *unit = im->unit;
    LikelyTarget seen[RECEIVER_SAMPLES];
    if (!unit->profile || jit_is_off(SWITCH_GUARDS) ||
        !profile_likely_targets(unit->profile, unit->offset, im->request->method, seen) ||
        seen[0].share < LEAST_GUARDED_SHARE)
        return;
    Type *likely = seen[0].target;
    CastResult result = decide_cast(im, (Value){.is_exact = true, .type = likely, .inst = object.inst}, target);
    if (result == CAST_YES || (result == CAST_NO && !throws))
        arrive_if(im, join, source, build_compared_type(im, TY_I64, likely), MIN(seen[0].share, 0.99f),
                  result == CAST_YES ? object : null_value(im));
}

/* Of CoreLib's helpers only the general ones ask the runtime, which is what fills the table. */
static void test_by_table(Importer *im, Join *join, Value object, Type *target, bool throws)
{
    IrInst *source = build_header_read(im, IR_TYPE_OF, object.inst);
    test_likely_class(im, join, object, source, target, throws);
    IrInst *wanted = build_compared_type(im, TY_I64, target);
    if (!type_is_interface(target))
        arrive_if(im, join, source, wanted, 0.5f, object);
    IrInst *answer = lookup_cast(im, source, wanted);
    arrive_if(im, join, answer, build_integer(im, TY_I64, CAST_ANSWER_YES), throws ? 0.99f : 0.5f, object);
    if (!throws)
        arrive_if(im, join, answer, build_integer(im, TY_I64, CAST_ANSWER_NO), 0.98f, null_value(im));
    join_arrive(im, join, call_helper(im, throws ? &METHOD_CAST_ANY : &METHOD_IS_INSTANCE_ANY, object, target));
}

static Value expand_cast(Importer *im, Value object, Type *target, bool throws)
{
    Join join = {.type = core_types.object};
    IrBlock *is_null = block_guard(im, IR_NE, object.inst, null_value(im).inst, 0.95f);
    if (needs_table(target))
        test_by_table(im, &join, object, target, throws);
    else
        test_class(im, &join, object, target, throws);
    block_begin(im, is_null);
    join_arrive(im, &join, throws ? object : null_value(im));
    IrInst *result = join_finish(im, &join).inst;
    return value_scalar(throws ? object.inst : result, target);
}

Value lower_cast(Importer *im, Value object, Type *target, bool throws)
{
    if (type_nullable_argument(target))
        target = type_nullable_argument(target);
    if (object.kind != VALUE_BOX)
        object = value_as(im, object, core_types.object);
    lower_type_handle(im, target);
    /* Baseline code asks only about boxes, which generic code tests all the time. */
    CastResult known = im->optimizing || object.kind == VALUE_BOX ? decide_cast(im, object, target) : CAST_FAILED;
    if (known == CAST_YES || im->failed)
        return object;
    if (known == CAST_NO && !throws)
        return null_value(im);
    object = value_force(im, object);
    if (im->recording && needs_table(target))
        counters_record_class(im, object.inst);
    if (!im->optimizing || im->frequency == 0)
        return call_cast_helper(im, object, target, throws);
    return expand_cast(im, object, target, throws);
}
