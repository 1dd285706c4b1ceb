/* jit/import/vectors.h: vectors as the importer's values, for the handlers of vector intrinsics.
 * A struct that the processor holds in one vector register is a small struct with a single piece. */
#pragma once

#include "jit/import/intrinsics.h"

/* An argument that is such a struct. */
IrInst *vector_argument(Importer *im, const Call *call, uint32_t index);
Value vector_value(Importer *im, IrInst *vector, Type *type);
/* Pushes a handler's result, as the method's return type. */
bool give_vector(Importer *im, const Call *call, IrInst *vector);

/* `op` is IR_MACHINE, IR_MACHINE_LOAD or IR_MACHINE_STORE. */
IrInst *build_machine(Importer *im, IrOp op, IrType type, IrMachine machine, IrInst *const *inputs, uint32_t count);
IrInst *build_vector_constant(Importer *im, IrType type, const void *bytes);
IrInst *build_part(Importer *im, IrType access, IrInst *vector, uint32_t offset);
IrInst *build_with_part(Importer *im, IrType access, IrInst *vector, uint32_t offset, IrInst *part);
/* The low part of a wider value, or a narrower one with any bits above it. */
IrInst *build_resize(Importer *im, IrType type, IrInst *value);
