/* Instance and static fields, and the class initialisation that guards them (ECMA-335 II.10.5.3). */
#include "jit/import/importer.h"
#include "jit/switches.h"
#include "types/known.h"
#include "types/loader.h"

#include <string.h>

#include "jit/import/known.def"

enum { NARROW_VALUE_LIMIT = 1 << 16 };

static bool is_initialized(Importer *im, Type *type)
{
    if (!type_class_constructor(type))
        return true;
    const TypeState *state = type->table.state;
    if (im->is_neutral || !state || !atomic_load_explicit(&state->initialized, memory_order_acquire))
        return false;
    assume(im, REFERENCE_INITIALIZED, type, 0, 0);
    return true;
}

void lower_class_init(Importer *im, Type *type)
{
    if (!type_class_constructor(type) || (!jit_is_off(SWITCH_INITIALIZED) && is_initialized(im, type)))
        return;
    if (!type_load(type, LOAD_FULL, im->err)) {
        fail(im);
        return;
    }
    refer_to_type_state(im, type);
    build_leaf(im, IR_CLASS_INIT, TY_VOID)->table = refer_to_type(im, REFERENCE_TYPE, type);
}

static bool starts_class_init(const Method *method)
{
    return method->kind == METHOD_KIND_DEFINED && !type_is_before_field_init(method->owner) &&
           !method_is_class_constructor(method) &&
           (method_is_static(method) || method_is_constructor(method) || method->owner->is_value_type ||
            type_is_interface(method->owner));
}

void lower_entry_class_init(Importer *im, Method *method)
{
    if (starts_class_init(method))
        lower_class_init(im, method->owner);
}

static void init_for_access(Importer *im, Type *owner)
{
    const Method *method = im->unit->method;
    if (method->owner != owner || !(method_is_class_constructor(method) || starts_class_init(method)))
        lower_class_init(im, owner);
}

/* Until the type has an index it reads as 0, and no thread has a block there. */
static Place thread_static_place(Importer *im, const Field *field)
{
    lower_type_handle(im, field->owner);
    if (im->failed)
        return place_absolute(im, NULL);
    Place index = place_absolute(im, &refer_to_type_state(im, field->owner)->thread_statics_index);
    Place table = place_in(build_leaf(im, IR_THREAD, TY_I64), offsetof(Mutator, thread_statics));
    table.flags = IR_INVARIANT;
    Place entry = place_indexed(im, place_in(build_load(im, table, TY_I64), 0),
                                build_extend(im, TY_I64, TY_U32, build_load(im, index, TY_I32)), sizeof(void *));
    IrInst *block = build_ensure(im, build_load(im, entry, TY_I64), HELPER_THREAD_STATICS, field->owner);
    return (Place){.base = block, .offset = (int32_t)field->offset, .is_off_heap = true};
}

const uint8_t *refer_to_field_data(Importer *im, Field *field)
{
    const uint8_t *data = field_rva_data(field, im->err);
    const Type *type = data ? field_type(field, im->err) : NULL;
    return type ? refer(im, REFERENCE_FIELD_DATA, field, 0, (Bytes){data, type->size}) : NULL;
}

static const uint8_t *static_address(Importer *im, const Field *field)
{
    const uint8_t *block = jit_runtime->statics(field->owner, im->err);
    if (!block)
        return NULL;
    refer(im, REFERENCE_STATICS, field->owner, 0, (Bytes){block, field->owner->statics->size});
    return block + field->offset;
}

static Place static_place(Importer *im, Field *field)
{
    if (field->kind == FIELD_KIND_LITERAL) {
        error_set(im->err, ERR_MISSING_FIELD, "Field not found: '%s.%s'.", field->owner->name, field->name);
        fail(im);
        return place_absolute(im, NULL);
    }
    init_for_access(im, field->owner);
    if (field->kind == FIELD_KIND_THREAD_STATIC)
        return thread_static_place(im, field);
    const uint8_t *address = field->kind == FIELD_KIND_RVA ? refer_to_field_data(im, field) : static_address(im, field);
    if (!address)
        fail(im);
    return place_absolute(im, address);
}

/* Notes the scalars that a load of the field folds. Returns false if they are better left unfolded: CoreLib's wide
 * values are seeds and handles, so saved code that relied on them would never be used. */
static bool assume_value(Importer *im, const Field *field, const uint8_t *address, const IrShape *shape)
{
    for (uint32_t i = 0; im->function->references && shape_is_small(shape) && i < shape->piece_count; i++) {
        IrPiece piece = shape->pieces[i];
        uint32_t size = MIN(ir_type_size(piece.type), sizeof(uint64_t));
        uint32_t end = ir_is_traced(piece.type) ? 0 : piece.offset + ir_type_size(piece.type);
        for (uint32_t offset = piece.offset; offset < end; offset += size) {
            uint64_t value = 0;
            memcpy(&value, address + offset, size);
            if (value >= NARROW_VALUE_LIMIT && field->owner->module == core_types.module)
                return false;
            assume(im, REFERENCE_STATIC_VALUE, field, offset << STATIC_VALUE_OFFSET_SHIFT | size, value);
        }
    }
    return true;
}

/* Optimized code may rely on a read-only static once its class constructor has finished. */
static Value load_constant_static(Importer *im, const Field *field, Place place, Type *type)
{
    if (assume_value(im, field, (const uint8_t *)(uintptr_t)place.base->integer, require_shape(im, type)))
        place.flags |= IR_INVARIANT;
    Value value = value_load(im, place, type);
    Type *exact =
        type_is_reference(type) ? jit_runtime->static_object_type((Object **)(uintptr_t)place.base->integer) : NULL;
    if (exact && loader_keeps(im->request->method->loader, exact->loader)) {
        assume(im, REFERENCE_STATIC_CLASS, field, 0, (uintptr_t)exact);
        value.type = exact;
        value.is_exact = true;
        value.inst->flags |= IR_NON_NULL;
    }
    return value;
}

static Value load_static(Importer *im, Field *field, Type *type)
{
    if (field->owner->module == core_types.module && type->storage == STORAGE_U1 &&
        field == known_field(&FIELD_IS_LITTLE_ENDIAN))
        return value_boolean(im, true);
    bool is_constant = im->optimizing && !im->is_neutral && field->kind == FIELD_KIND_STATIC &&
                       field_is_read_only(field) && !jit_is_off(SWITCH_STATICS) && is_initialized(im, field->owner);
    Place place = static_place(im, field);
    if (is_constant && !im->failed)
        return load_constant_static(im, field, place, type);
    place.flags |= im->prefixes.is_volatile ? IR_VOLATILE : 0;
    return value_load(im, place, type);
}

static void import_static(Importer *im, IlOpcode opcode, Field *field, Type *type)
{
    bool stores = opcode == IL_STSFLD || opcode == IL_STFLD;
    Value stored = stores ? value_own(im, pop(im)) : (Value){0};
    if (opcode == IL_LDFLD || opcode == IL_LDFLDA || opcode == IL_STFLD)
        pop_lazy(im);
    if (opcode == IL_LDSFLD || opcode == IL_LDFLD) {
        push(im, load_static(im, field, type));
        return;
    }
    Place place = static_place(im, field);
    place.flags |= im->prefixes.is_volatile ? IR_VOLATILE : 0;
    if (stores)
        value_store(im, place, type, stored);
    else
        push_scalar(im, build_address(im, place));
}

/* Takes a field out of a small struct, if it is exactly some of the pieces. */
static bool select_pieces(Importer *im, Value whole, const Field *field, Type *type, Value *part)
{
    const IrShape *outer = require_shape(im, whole.type);
    const IrShape *inner = require_shape(im, type);
    uint32_t first = 0;
    while (first < outer->piece_count && outer->pieces[first].offset < field->offset)
        first++;
    if (im->failed || !shape_is_small(inner) || first + inner->piece_count > outer->piece_count)
        return false;
    for (uint32_t i = 0; i < inner->piece_count; i++) {
        IrPiece piece = outer->pieces[first + i];
        if (piece.offset != field->offset + inner->pieces[i].offset || piece.type != inner->pieces[i].type)
            return false;
    }
    if (type->storage == STORAGE_STRUCT)
        *part = (Value){.kind = VALUE_PIECES, .type = type, .pieces = whole.pieces + first};
    else
        *part = value_scalar(whole.pieces[first], type);
    return true;
}

static Place instance_place(Importer *im, Value holder, const Field *field)
{
    Type *owner = field->owner;
    if (holder.kind == VALUE_MEMORY)
        return place_in(holder.inst, field->offset);
    /* A primitive's own methods read its value through its one field. */
    if (holder.kind == VALUE_PIECES || (owner->is_value_type && ir_type_size(holder.inst->type) < 8) ||
        ir_is_float(holder.inst->type))
        return place_plus(value_spill(im, holder, holder.kind == VALUE_PIECES ? holder.type : owner), field->offset);
    bool is_object = !owner->is_value_type;
    IrInst *base = is_object ? value_as_scalar(im, holder, TY_REF) : holder.inst;
    Place place = place_unchecked(base, field->offset + (base->type == TY_REF ? OBJECT_DATA_OFFSET : 0));
    place.flags |= im->prefixes.is_volatile ? IR_VOLATILE : 0;
    place.flags |= is_object && holder.type ? IR_IN_INSTANCE : 0;
    place.is_off_heap = owner->is_byref_like;
    return place;
}

/* CoreLib gets at the bytes of any object, arrays too, by the address of a field that is a number. */
static IrInst *field_address(Importer *im, Place place, const Type *type)
{
    IrInst *address = build_address(im, place);
    if (address->op == IR_ADDRESS && type->storage == STORAGE_STRUCT)
        address->flags |= place.flags & IR_IN_INSTANCE;
    return address;
}

static void import_instance(Importer *im, IlOpcode opcode, const Field *field, Type *type)
{
    Value stored = opcode == IL_STFLD ? pop(im) : (Value){0};
    Value holder = pop(im);
    if (holder.kind != VALUE_SCALAR && field->offset + require_shape(im, type)->size > holder.type->size)
        fail_invalid(im, "a field lies outside the struct on the stack");
    Value part;
    if (opcode == IL_LDFLD && holder.kind == VALUE_PIECES && select_pieces(im, holder, field, type, &part)) {
        push(im, part);
        return;
    }
    Place place = instance_place(im, holder, field);
    if (opcode == IL_LDFLD)
        push(im, value_load(im, place, type));
    else if (opcode == IL_STFLD)
        value_store(im, place, type, stored);
    else
        push_scalar(im, field_address(im, place, type));
}

/* A field's class may be in an assembly that is absent, and moving the reference around does not need it. */
static Type *type_to_access(Importer *im, Field *field, IlOpcode opcode)
{
    bool needs_class = im->optimizing && (opcode == IL_LDFLD || opcode == IL_LDSFLD);
    if (field->storage != STORAGE_REFERENCE)
        return field_type(field, im->err);
    Type *type = needs_class ? field_type(field, im->err) : NULL;
    error_clear(im->err);
    return type ? type : core_types.object;
}

void import_field(Importer *im, IlOpcode opcode, Token token)
{
    Method *body = im->unit->body;
    Field *field = resolve_field(body, token, im->err);
    bool is_usable = field && permit_field(im, field) && field_load(field, im->err);
    Type *type = is_usable ? type_to_access(im, field, opcode) : NULL;
    if (!type)
        fail(im);
    else if (field_is_static(field))
        import_static(im, opcode, field, type);
    else if (opcode == IL_LDFLD || opcode == IL_LDFLDA || opcode == IL_STFLD)
        import_instance(im, opcode, field, type);
    else
        fail_invalid(im, "a static access names an instance field");
}
