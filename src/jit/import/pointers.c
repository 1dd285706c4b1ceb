/* Addresses in the process, and facts about it. Each is noted for jit/references.h as it is handed out. */
#include "jit/import/importer.h"

enum { LARGEST_REFERENCE = (1 << 24) - 1 };

const void *refer(Importer *im, ReferenceKind kind, const void *subject, uint32_t detail, Bytes memory)
{
    if (!im->function->references)
        return memory.data;
    if (memory.size > LARGEST_REFERENCE)
        references_spoil(im->function);
    references_note(im->function, (Reference){.kind = (uint8_t)kind,
                                              .size = memory.data ? MAX(memory.size, 1) & LARGEST_REFERENCE : 0,
                                              .detail = detail,
                                              .subject = (void *)subject,
                                              .address = (uintptr_t)memory.data});
    return memory.data;
}

const MethodTable *refer_to_type(Importer *im, ReferenceKind kind, const Type *type)
{
    return REFER(im, kind, type, 0, &type->table);
}

TypeState *refer_to_type_state(Importer *im, const Type *type)
{
    return REFER(im, REFERENCE_TYPE_STATE, type, 0, type->table.state);
}

Cell *refer_to_cell(Importer *im, Method *method)
{
    return REFER(im, REFERENCE_CELL, method, 0, jit_runtime->method_cell(method));
}

void assume(Importer *im, ReferenceKind kind, const void *subject, uint32_t detail, uint64_t value)
{
    references_note(im->function,
                    (Reference){.kind = (uint8_t)kind, .detail = detail, .subject = (void *)subject, .value = value});
}

IrInst *build_typed_pointer(Importer *im, IrType type, const void *pointer)
{
    IrInst *inst = build_leaf(im, pointer ? IR_POINTER : IR_CONST, type);
    inst->integer = (intptr_t)pointer;
    return inst;
}

IrInst *build_pointer(Importer *im, const void *pointer)
{
    return build_typed_pointer(im, TY_I64, pointer);
}

/* This is how the runtime's stubs hold addresses. */
IrInst *build_long(Importer *im, int64_t integer)
{
    if (im->unit->body->kind == METHOD_KIND_SYNTHETIC && integer != 0)
        references_spoil(im->function);
    return build_integer(im, TY_I64, integer);
}

IrInst *build_method_pointer(Importer *im, Method *method)
{
    return build_pointer(im, REFER(im, REFERENCE_METHOD, method, 0, method));
}

IrInst *build_compared_type(Importer *im, IrType width, const Type *type)
{
    return build_typed_pointer(im, width, refer_to_type(im, REFERENCE_NAMED_TYPE, type));
}
