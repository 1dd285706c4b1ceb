/* Copying and clearing untyped memory. */
#include "jit/import/importer.h"
#include "types/known.h"

#include "jit/import/known.def"

enum { LARGEST_INLINE_BLOCK = 128 };

/* The shape of a block that is worth moving inline, or null. */
static const IrShape *small_block(Importer *im, const IrInst *size)
{
    if (size->op != IR_CONST || size->integer <= 0 || size->integer > LARGEST_INLINE_BLOCK)
        return NULL;
    return shape_of_bytes(im->arena, (uint32_t)size->integer);
}

static IrInst *block_size(Importer *im, Value size)
{
    push(im, size);
    return convert_number(im, pop_scalar(im), STORAGE_U8);
}

void lower_copy_block(Importer *im, Value destination, Value source, Value size)
{
    IrInst *bytes = block_size(im, size);
    const IrShape *shape = small_block(im, bytes);
    if (!shape) {
        lower_known_call(im, known_method(&METHOD_MOVE_BYTES),
                         (Value[]){destination, source, value_scalar(bytes, NULL)});
        return;
    }
    Place from = place_unchecked(value_as_pointer(im, source), 0);
    build_copy(im, place_unchecked(value_as_pointer(im, destination), 0), from, shape);
}

void lower_fill_block(Importer *im, Value destination, Value byte, Value size)
{
    IrInst *bytes = block_size(im, size);
    IrInst *filler = value_as_scalar(im, byte, TY_I32);
    const IrShape *shape = small_block(im, bytes);
    if (shape && filler->op == IR_CONST && filler->integer == 0)
        build_zero(im, place_unchecked(value_as_pointer(im, destination), 0), shape);
    else
        lower_known_call(im, known_method(&METHOD_FILL_BYTES), (Value[]){destination, byte, value_scalar(bytes, NULL)});
}

bool has_loose_padding(Importer *im, Type *type)
{
    const IrShape *shape = require_shape(im, type);
    uint32_t covered = 0;
    for (uint32_t i = 0; i < shape->piece_count; i++)
        covered += ir_type_size(shape->pieces[i].type);
    return shape_is_small(shape) && covered < shape->size && shape->pointer_count == 0;
}

/* Programs hash and compare structs as bytes, so this clears the padding too. */
void lower_default(Importer *im, Place place, Type *type)
{
    const IrShape *shape = require_shape(im, type);
    if (has_loose_padding(im, type))
        build_zero_block(im, place, shape);
    else
        build_zero(im, place, shape);
}
