/* Intrinsics on pointers, spans, strings and shared memory. */
#include "jit/import/intrinsics.h"
#include "jit/replacement.h"
#include "types/known.h"

#include "jit/import/known.def"

#include <string.h>

static Type *generic_argument(const Call *call)
{
    return call->method->arguments[0];
}

static Place pointed_at(Importer *im, const Call *call, uint32_t index, int flags)
{
    Place place = place_unchecked(value_as_pointer(im, call->arguments[index]), 0);
    place.flags |= (uint16_t)flags;
    return place;
}

/* T for a generic method, and otherwise what the first parameter points at. */
static Type *accessed_type(const Call *call)
{
    return call->method->argument_count ? generic_argument(call) : call->signature->parameters[0]->target;
}

INTRINSIC_HANDLER(offset_pointer)
{
    IrInst *pointer = scalar_argument(im, call, 0);
    IrInst *distance = value_as_scalar(im, call->arguments[1], TY_I64);
    if (variant & OFFSET_ELEMENTS) {
        IrInst *size = build_integer(im, TY_I64, require_shape(im, generic_argument(call))->size);
        distance = build_binary(im, IR_MUL, TY_I64, distance, size);
    }
    return give_scalar(im,
                       build_binary(im, variant & OFFSET_BACKWARD ? IR_SUB : IR_ADD, pointer->type, pointer, distance));
}

/* The result has no known class: after Unsafe.As, static types say nothing. */
INTRINSIC_HANDLER(reinterpret_pointer)
{
    IrInst *pointer = scalar_argument(im, call, 0);
    bool becomes_raw = call->signature->return_type->storage == STORAGE_NATIVE;
    const Method *method = call->method;
    if (im->unit->method->module != core_types.module &&
        type_is_reference(method->arguments[method->argument_count - 1]))
        im->function->has_disguised_object = true;
    if (becomes_raw && im->frame && pointer->op != IR_LOCAL_ADDRESS)
        im->frame->has_untraced_pointer = true;
    return give_scalar(im, becomes_raw ? convert_to_raw_pointer(im, pointer) : pointer);
}

INTRINSIC_HANDLER(compare_pointers)
{
    IrInst *left = scalar_argument(im, call, 0);
    IrInst *right = call->count == 2 ? scalar_argument(im, call, 1) : build_pointer(im, NULL);
    return give_scalar(im, build_compare(im, variant, left, right));
}

INTRINSIC_HANDLER(pointer_distance)
{
    IrInst *origin = value_as_scalar(im, call->arguments[0], TY_I64);
    return give_scalar(im, build_binary(im, IR_SUB, TY_I64, value_as_scalar(im, call->arguments[1], TY_I64), origin));
}

INTRINSIC_HANDLER(reinterpret_value)
{
    Type *from = call->method->arguments[0];
    Type *to = call->method->arguments[1];
    if (!from->is_value_type || !to->is_value_type || type_nullable_argument(from) || type_nullable_argument(to))
        return false;
    const IrShape *source = require_shape(im, from);
    const IrShape *target = require_shape(im, to);
    if (source->size != target->size || (from != to && (source->pointer_count || target->pointer_count)))
        return false;
    if (from->storage == STORAGE_STRUCT || to->storage == STORAGE_STRUCT)
        return give(im, from == to ? call->arguments[0]
                                   : value_of_temporary(im, value_spill(im, call->arguments[0], from).local, to));
    IrInst *bits = scalar_argument(im, call, 0);
    IrType wanted = ir_value_type(shape_scalar(to));
    if (bits->type != wanted)
        bits = build_unary(im, IR_BITCAST, wanted, bits);
    return give(im, value_as(im, value_scalar(bits, NULL), to));
}

INTRINSIC_HANDLER(read_value)
{
    return give(im, value_load(im, pointed_at(im, call, 0, variant), accessed_type(call)));
}

INTRINSIC_HANDLER(write_value)
{
    Value value = value_force(im, call->arguments[1]);
    value_store(im, pointed_at(im, call, 0, variant), accessed_type(call), value);
    return true;
}

INTRINSIC_HANDLER(copy_value)
{
    Value value = value_load(im, pointed_at(im, call, 1, 0), generic_argument(call));
    value_store(im, pointed_at(im, call, 0, 0), generic_argument(call), value);
    return true;
}

INTRINSIC_HANDLER(copy_block)
{
    lower_copy_block(im, call->arguments[0], call->arguments[1], call->arguments[2]);
    return true;
}

INTRINSIC_HANDLER(fill_block)
{
    lower_fill_block(im, call->arguments[0], call->arguments[1], call->arguments[2]);
    return true;
}

INTRINSIC_HANDLER(unbox_in_place)
{
    return give_scalar(im, build_address(im, lower_unbox(im, call->arguments[0], generic_argument(call))));
}

INTRINSIC_HANDLER(read_header)
{
    return give_scalar(im, build_header_read(im, variant, value_as_scalar(im, call->arguments[0], TY_REF)));
}

INTRINSIC_HANDLER(data_reference)
{
    /* Where the elements of an Array start depends on its rank. */
    if (variant == ARRAY_DATA_OFFSET && !call->method->argument_count)
        return false;
    return give_scalar(im, build_address(im, place_unchecked(scalar_argument(im, call, 0), (size_t)variant)));
}

/* The bytes of the field that a token names, if it is data in the assembly. */
static Bytes field_bytes(Importer *im, Value token)
{
    Field *field = token.named_field;
    if (im->failed || token.kind != VALUE_FIELD_TOKEN || field->kind != FIELD_KIND_RVA)
        return (Bytes){0};
    Type *type = field_type(field, im->err);
    const uint8_t *data = type && type_load(type, LOAD_LAYOUT, im->err) ? refer_to_field_data(im, field) : NULL;
    error_clear(im->err);
    return (Bytes){data, data ? type->size : 0};
}

static bool is_plain_number(const Type *type)
{
    return type->is_value_type && type->storage != STORAGE_STRUCT;
}

static Place span_field(IrInst *span, KnownField *field)
{
    Place place = place_unchecked(span, known_field(field)->offset);
    place.is_off_heap = true;
    return place;
}

INTRINSIC_HANDLER(span_over_field)
{
    Bytes bytes = field_bytes(im, call->arguments[0]);
    if (!bytes.data || !is_plain_number(generic_argument(call)))
        return false;
    Type *type = call->signature->return_type;
    IrLocal *local = ir_new_local(im->function, require_shape(im, type), 0);
    IrInst *span = build_address(im, place_of_local(local));
    size_t length = bytes.size / ir_type_size(shape_scalar(generic_argument(call)));
    build_store(im, span_field(span, &FIELD_SPAN_REFERENCE), TY_BYREF, build_pointer(im, bytes.data));
    build_store(im, span_field(span, &FIELD_SPAN_LENGTH), TY_I32, build_integer(im, TY_I32, (int64_t)length));
    return give(im, value_of_temporary(im, local, type));
}

INTRINSIC_HANDLER(initialize_array)
{
    const IrInst *array = call->arguments[0].inst;
    if (call->arguments[0].kind != VALUE_SCALAR || array->op != IR_NEW_ARRAY || array->inputs[0]->op != IR_CONST)
        return false;
    const Type *element = ((const Type *)array->table)->target;
    int64_t length = array->inputs[0]->integer;
    Bytes bytes = field_bytes(im, call->arguments[1]);
    if (!element || !is_plain_number(element) || length <= 0 ||
        (size_t)length > bytes.size / ir_type_size(shape_scalar(element)))
        return false;
    const IrShape *shape = shape_of_bytes(im->arena, (uint32_t)length * ir_type_size(shape_scalar(element)));
    build_copy(im, place_in(call->arguments[0].inst, ARRAY_DATA_OFFSET), place_absolute(im, bytes.data), shape);
    return true;
}

INTRINSIC_HANDLER(string_character)
{
    IrInst *string = value_as_scalar(im, call->arguments[0], TY_REF);
    IrInst *index = value_as_scalar(im, call->arguments[1], TY_I32);
    index = lower_bounds_check(im, index, build_header_read(im, IR_LENGTH, string));
    Place place = place_indexed(im, place_in(string, offsetof(String, characters)), index, sizeof(uint16_t));
    return give(im, value_load(im, place, call->signature->return_type));
}

INTRINSIC_HANDLER(allocate_string)
{
    IrInst *string =
        lower_new_array(im, core_types.string, value_as_scalar(im, call->arguments[call->count - 1], TY_I64));
    return give(im, (Value){.is_exact = true, .type = core_types.string, .inst = string});
}

/* The flag that a load of a span's length has is lost when its local is promoted, so the value gets one at its source.
 */
Value value_pieces(const Importer *im, Type *type, IrInst **pieces)
{
    bool is_span = type->is_byref_like && type->definition->module == core_types.module &&
                   (strcmp(type->name, "Span`1") == 0 || strcmp(type->name, "ReadOnlySpan`1") == 0);
    if (is_span && !im->failed)
        pieces[1]->flags |= IR_NON_NEGATIVE;
    return (Value){.kind = VALUE_PIECES, .type = type, .pieces = pieces};
}

static IrInst *load_span_length(Importer *im, IrInst *span)
{
    IrInst *length = build_load(im, span_field(span, &FIELD_SPAN_LENGTH), TY_I32);
    length->flags |= IR_NON_NEGATIVE;
    return length;
}

INTRINSIC_HANDLER(span_length)
{
    return give_scalar(im, load_span_length(im, value_as_pointer(im, call->arguments[0])));
}

INTRINSIC_HANDLER(span_element)
{
    IrInst *span = value_as_pointer(im, call->arguments[0]);
    IrInst *index = lower_bounds_check(im, value_as_scalar(im, call->arguments[1], TY_I32), load_span_length(im, span));
    Place first = place_in(build_load(im, span_field(span, &FIELD_SPAN_REFERENCE), TY_BYREF), 0);
    uint32_t size = require_shape(im, call->method->owner->arguments[0])->size;
    return give_scalar(im, build_address(im, place_indexed(im, first, index, size)));
}

INTRINSIC_HANDLER(atomic_update)
{
    Type *type = accessed_type(call);
    IrType access = shape_scalar(type);
    if (access == TY_VOID || ir_is_float(access))
        return false;
    IrInst *value = scalar_argument(im, call, 1);
    IrInst *comparand = call->count == 3 ? scalar_argument(im, call, 2) : NULL;
    IrInst *location = scalar_argument(im, call, 0);
    build_null_check(im, location);
    IrInst *inst = build_new(im, variant, ir_value_type(access), call->count);
    inst->access = access;
    inst->flags = alignment_flag(access);
    inst->inputs[0] = value;
    inst->inputs[1] = location;
    if (comparand)
        inst->inputs[2] = comparand;
    build_append(im, inst);
    if (access == TY_REF)
        build_barrier(im, place_in(location, 0));
    return give(im, value_as(im, value_scalar(inst, NULL), type));
}

INTRINSIC_HANDLER(fence)
{
    build_leaf(im, IR_FENCE, TY_VOID)->integer = variant;
    return true;
}

INTRINSIC_HANDLER(poll_for_stop)
{
    build_leaf(im, IR_POLL, TY_VOID);
    return true;
}

INTRINSIC_HANDLER(current_thread_id)
{
    return give_scalar(
        im, build_load(im, place_in(build_leaf(im, IR_THREAD, TY_I64), offsetof(Mutator, managed_id)), TY_I32));
}
