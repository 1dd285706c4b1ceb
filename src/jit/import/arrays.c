/* Vectors, and the methods that the runtime gives arrays of any rank. */
#include "jit/import/lookups.h"
#include "types/known.h"

#include "jit/import/known.def"

Place place_indexed(Importer *im, Place start, IrInst *index, uint32_t element_size)
{
    if (index->op == IR_CONST && index->integer >= 0 && index->integer < (INT32_MAX / 2) / MAX(element_size, 1u))
        return place_plus(start, (uint32_t)index->integer * element_size);
    uint32_t scale = MIN(element_size & -element_size, 8u);
    start.index = build_binary(im, IR_MUL, TY_I64, index, build_integer(im, TY_I64, element_size / scale));
    start.scale = (uint8_t)scale;
    return start;
}

IrInst *lower_bounds_check(Importer *im, IrInst *index, IrInst *length)
{
    if (index->type != TY_I32) {
        index = value_as_scalar(im, value_scalar(index, NULL), TY_I64);
        build_binary(im, IR_BOUNDS_CHECK, TY_VOID, index, build_extend(im, TY_I64, TY_U32, length));
        return index;
    }
    build_binary(im, IR_BOUNDS_CHECK, TY_VOID, index, length);
    return build_extend(im, TY_I64, TY_U32, index);
}

static Place place_in_array(IrInst *array, size_t offset)
{
    return (Place){.base = array, .offset = (int32_t)offset, .flags = IR_IN_ARRAY};
}

static IrInst *element_address(Importer *im, Place place)
{
    IrInst *address = build_address(im, place);
    address->flags |= address->op == IR_ADDRESS ? place.flags & IR_IN_ARRAY : 0;
    return address;
}

static Place element_place(Importer *im, IrInst *array, IrInst *index, Type *element)
{
    index = lower_bounds_check(im, index, build_header_read(im, IR_LENGTH, array));
    return place_indexed(im, place_in_array(array, ARRAY_DATA_OFFSET), index, require_shape(im, element)->size);
}

IrInst *lower_new_array(Importer *im, Type *type, IrInst *length)
{
    if (!jit_runtime->prepare_instances(type, im->err)) {
        fail(im);
        return build_integer(im, TY_REF, 0);
    }
    IrInst *inst = build_new(im, IR_NEW_ARRAY, TY_REF, 1);
    inst->flags = IR_NON_NULL;
    inst->inputs[0] = length;
    inst->table = refer_to_type(im, REFERENCE_NEW_TYPE, type);
    return build_append(im, inst);
}

void import_new_array(Importer *im, Type *element)
{
    if (is_void(element))
        fail_invalid(im, "newarr names void");
    Type *type = im->failed ? NULL : type_vector_of(element, im->err);
    if (!type) {
        fail(im);
        return;
    }
    push(im, (Value){.is_exact = true, .type = type, .inst = lower_new_array(im, type, pop_as(im, TY_I64))});
}

/* The element class of a vector of references, as far as it is known; else null. */
static Type *known_element(Value array)
{
    return array.type && type_is_vector(array.type) && type_is_reference(array.type->target) ? array.type->target
                                                                                             : NULL;
}

void import_load_element(Importer *im, Type *element)
{
    IrInst *index = pop_scalar(im);
    Value array = pop(im);
    if (element == core_types.object && known_element(array))
        element = known_element(array);
    push(im, value_load(im, element_place(im, value_as_scalar(im, array, TY_REF), index, element), element));
}

static bool is_store_safe(Importer *im, Value array, Value value)
{
    Type *element = known_element(array);
    if (value.inst->op == IR_CONST && value.inst->integer == 0)
        return true;
    if (!element || !(array.is_exact || has_no_subtypes(element)))
        return false;
    return element == core_types.object || (value.type && is_known_assignable(im, value.type, element));
}

static IrInst *load_element_handle(Importer *im, IrInst *array)
{
    Place handle = place_in(build_header_read(im, IR_TYPE_OF, array), offsetof(MethodTable, element_handle));
    handle.flags = IR_INVARIANT | IR_GIVES_TYPE;
    return build_load(im, handle, TY_I64);
}

static void pass_if(Importer *im, Join *passed, IrInst *left, IrInst *right, float probability)
{
    IrBlock *otherwise = block_guard(im, IR_EQ, left, right, probability);
    join_arrive(im, passed, (Value){0});
    block_begin(im, otherwise);
}

static void lower_store_check(Importer *im, IrInst *array, IrInst *value)
{
    Join passed = {0};
    pass_if(im, &passed, value, build_integer(im, TY_REF, 0), 0.05f);
    IrInst *element = load_element_handle(im, array);
    IrInst *stored = build_header_read(im, IR_TYPE_OF, value);
    pass_if(im, &passed, stored, element, 0.7f);
    pass_if(im, &passed, element, build_compared_type(im, TY_I64, core_types.object), 0.7f);
    if (im->frequency > 0)
        pass_if(im, &passed, lookup_cast(im, stored, element), build_integer(im, TY_I64, CAST_ANSWER_YES), 0.99f);
    Value arguments[] = {value_scalar(value, NULL), value_scalar(array, NULL)};
    lower_known_call(im, known_method(&METHOD_ARRAY_TYPE_CHECK), arguments);
    join_arrive(im, &passed, (Value){0});
    join_finish(im, &passed);
}

void import_store_element(Importer *im, Type *element)
{
    Value value = pop(im);
    IrInst *index = pop_scalar(im);
    Value array = value_as(im, pop(im), core_types.array);
    if (type_is_reference(element))
        value = value_as(im, value, element);
    bool needs_check = type_is_reference(element) && !is_store_safe(im, array, value);
    if (needs_check && !im->optimizing) {
        lower_known_call(im, known_method(&METHOD_STORE_ELEMENT), (Value[]){array, value_scalar(index, NULL), value});
        return;
    }
    Place place = element_place(im, array.inst, index, element);
    if (needs_check)
        lower_store_check(im, array.inst, value.inst);
    value_store(im, place, element, value);
}

/* A byref lets any `element` in, so the array must be of exactly that. */
static void check_exact_element(Importer *im, IrInst *array, Type *element)
{
    if (type_is_reference(element) && !has_no_subtypes(element) && !im->prefixes.is_readonly)
        build_check(im, IR_EQ, load_element_handle(im, array), build_compared_type(im, TY_I64, element),
                    ERR_ARRAY_TYPE_MISMATCH);
}

void import_element_address(Importer *im, Type *element)
{
    IrInst *index = pop_scalar(im);
    IrInst *array = pop_as(im, TY_REF);
    Place place = element_place(im, array, index, element);
    check_exact_element(im, array, element);
    push_scalar(im, element_address(im, place));
}

static IrInst *load_bound(Importer *im, IrInst *array, uint32_t position)
{
    Place bound = place_unchecked(array, ARRAY_DATA_OFFSET + position * sizeof(int32_t));
    bound.flags |= IR_INVARIANT;
    return build_load(im, bound, TY_I32);
}

/* An array of rank one whose bound is zero is made as a vector, so its accessors meet both layouts. In each, the
 * word before the elements is the lower bound: a vector has its padding there, which is zero. */
static Place rank_one_place(Importer *im, IrInst *array, Type *element, IrInst *given)
{
    Place size = place_in(build_header_read(im, IR_TYPE_OF, array), offsetof(MethodTable, base_size));
    size.flags = IR_INVARIANT;
    IrInst *base_size = build_extend(im, TY_I64, TY_U32, build_load(im, size, TY_I32));
    Place first = {.base = array, .index = base_size, .scale = 1, .offset = -BASE_SIZE_BIAS};
    first = place_in(build_address(im, first), 0);
    Place lower_bound = {.base = first.base, .offset = -(int32_t)sizeof(int32_t)};
    IrInst *index = build_binary(im, IR_SUB, TY_I32, given, build_load(im, lower_bound, TY_I32));
    index = lower_bounds_check(im, index, build_header_read(im, IR_LENGTH, array));
    return place_indexed(im, first, index, require_shape(im, element)->size);
}

static Place ranked_place(Importer *im, IrInst *array, const Type *type, const Value *indexes)
{
    uint32_t rank = type->rank;
    if (type_is_vector(type))
        return element_place(im, array, value_as_scalar(im, indexes[0], TY_I32), type->target);
    if (rank == 1)
        return rank_one_place(im, array, type->target, value_as_scalar(im, indexes[0], TY_I32));
    IrInst *flat = build_integer(im, TY_I32, 0);
    for (uint32_t i = 0; i < rank; i++) {
        IrInst *length = load_bound(im, array, i);
        IrInst *given = value_as_scalar(im, indexes[i], TY_I32);
        IrInst *index = build_binary(im, IR_SUB, TY_I32, given, load_bound(im, array, rank + i));
        build_binary(im, IR_BOUNDS_CHECK, TY_VOID, index, length);
        flat = build_binary(im, IR_ADD, TY_I32, build_binary(im, IR_MUL, TY_I32, flat, length), index);
    }
    Place first = place_in_array(array, ARRAY_DATA_OFFSET + rank * (2 * sizeof(int32_t)));
    return place_indexed(im, first, build_extend(im, TY_I64, TY_U32, flat), require_shape(im, type->target)->size);
}

/* Without branches, which baseline code cannot have in the middle of an instruction. */
static void check_ranked_store(Importer *im, IrInst *array, Value value)
{
    Value arguments[] = {value_scalar(load_element_handle(im, array), NULL), value};
    lower_known_call(im, known_method(&METHOD_IS_INSTANCE_ANY), arguments);
    build_check(im, IR_EQ, pop_as(im, TY_REF), value.inst, ERR_ARRAY_TYPE_MISMATCH);
}

void lower_array_method(Importer *im, const Call *call)
{
    Type *type = call->method->owner;
    Type *element = type->target;
    IrInst *array = value_as_scalar(im, call->arguments[0], TY_REF);
    Place place = ranked_place(im, array, type, call->arguments + 1);
    if (call->method->kind == METHOD_KIND_ARRAY_GET) {
        push(im, value_load(im, place, element));
    } else if (call->method->kind == METHOD_KIND_ARRAY_ADDRESS) {
        check_exact_element(im, array, element);
        push_scalar(im, element_address(im, place));
    } else {
        Value value = value_as(im, call->arguments[call->count - 1], element);
        if (type_is_reference(element) && !has_no_subtypes(element))
            check_ranked_store(im, array, value);
        value_store(im, place, element, value);
    }
}

void lower_new_ranked_array(Importer *im, const Call *constructor)
{
    IrLocal *bounds = ir_new_local(im->function, shape_of_bytes(im->arena, constructor->count * sizeof(int32_t)), 0);
    for (uint32_t i = 0; i < constructor->count; i++) {
        IrInst *bound = value_as_scalar(im, constructor->arguments[i], TY_I32);
        build_store(im, place_plus(place_of_local(bounds), i * sizeof(int32_t)), TY_I32, bound);
    }
    IrInst *address = build_address(im, place_of_local(bounds));
    IrInst *array =
        lower_helper_call(im, HELPER_NEW_RANK_ARRAY, TY_REF, build_method_pointer(im, constructor->method), address);
    array->flags |= IR_NON_NULL;
    push(im, value_scalar(array, constructor->method->owner));
}
