#include "jit/import/lookups.h"

#include "abi/cast_table.h"
#include "abi/dispatch_cache.h"

static IrInst *low_half(Importer *im, IrInst *word)
{
    return build_unary(im, IR_TRUNCATE, TY_I32, word);
}

static IrInst *shift(Importer *im, IrOp op, IrInst *value, int32_t count)
{
    return build_binary(im, op, value->type, value, build_integer(im, TY_I32, count));
}

static IrInst *load_entry(Importer *im, Place entries, IrInst *index)
{
    return build_load(im, place_indexed(im, entries, build_extend(im, TY_I64, TY_U32, index), sizeof(uint64_t)),
                      TY_I64);
}

IrInst *lookup_cast(Importer *im, IrInst *source, IrInst *target)
{
    IrInst *hash = build_binary(im, IR_XOR, TY_I32, low_half(im, source), low_half(im, target));
    hash = build_binary(im, IR_MUL, TY_I32, hash, build_integer(im, TY_I32, (int32_t)CAST_TABLE_MULTIPLIER));
    Place entries = place_absolute(im, REFER(im, REFERENCE_CAST_TABLE, NULL, 0, cast_table));
    IrInst *entry = load_entry(im, entries, shift(im, IR_SHR_UN, hash, 32 - CAST_TABLE_BITS));
    return build_binary(im, IR_XOR, TY_I64, entry,
                        build_binary(im, IR_OR, TY_I64, shift(im, IR_SHL, source, 32), target));
}

IrInst *load_low_pointer(Importer *im, IrInst *base, ptrdiff_t offset, uint16_t flags)
{
    Place place = {.base = base, .offset = (int32_t)offset, .flags = flags};
    return build_extend(im, TY_I64, TY_U32, build_load(im, place, TY_I32));
}

IrInst *load_vtable(Importer *im, IrInst *table)
{
    return load_low_pointer(im, table, offsetof(MethodTable, vtable), IR_INVARIANT | IR_NON_NULL);
}

IrInst *lookup_dispatch(Importer *im, IrInst *table, IrInst *dispatch_cell)
{
    IrInst *cache = load_low_pointer(im, load_vtable(im, table), -(ptrdiff_t)sizeof(LowPointer), IR_NON_NULL);
    IrInst *mask = build_load(im, place_in(cache, offsetof(DispatchCache, mask)), TY_I32);
    IrInst *key = low_half(im, dispatch_cell);
    IrInst *index = build_binary(im, IR_AND, TY_I32, shift(im, IR_SHR_UN, key, DISPATCH_HASH_SHIFT), mask);
    IrInst *entry = load_entry(im, place_in(cache, offsetof(DispatchCache, entries)), index);
    return build_select(im, IR_EQ, low_half(im, entry), key, shift(im, IR_SHR_UN, entry, 32), dispatch_cell);
}
