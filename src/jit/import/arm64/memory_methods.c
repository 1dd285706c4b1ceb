/* Expands the Arm methods that load and store. Those that need no instruction of their own become ordinary accesses,
 * which the optimizer understands. */
#include "jit/import/arm64/methods.h"

#include <string.h>

static Place nth_place(const ArmArgument *pointer, IrType access, uint32_t index)
{
    return place_unchecked(pointer->value, (size_t)index * ir_type_size(access));
}

static IrInst *load_lane(Importer *im, const ArmArgument *pointer, uint32_t index)
{
    IrType access = lane_access(pointer->lane);
    return build_load(im, nth_place(pointer, access, index), access);
}

static IrInst *build_zeros(Importer *im)
{
    return build_vector_constant(im, TY_V128, ir_zero_vector);
}

IrInst *expand_load(ArmCall *site)
{
    IrInst *vectors[IR_MAX_REGISTER_PIECES];
    for (uint32_t i = 0; i < site->result_count; i++)
        vectors[i] = build_load(site->im, nth_place(&site->arguments[0], site->result, i), site->result);
    return give_members(site, vectors);
}

IrInst *expand_replicating_load(ArmCall *site)
{
    IrInst *vectors[IR_MAX_REGISTER_PIECES];
    for (uint32_t i = 0; i < site->result_count; i++)
        vectors[i] = build_broadcast(site->im, site->result_lane, load_lane(site->im, &site->arguments[0], i));
    return give_members(site, vectors);
}

IrInst *expand_inserting_load(ArmCall *site)
{
    IrInst *vectors[IR_MAX_REGISTER_PIECES];
    IrInst *index = site->arguments[site->result_count].value;
    for (uint32_t i = 0; i < site->result_count; i++)
        vectors[i] = write_lane(site->im, &site->arguments[i], index, load_lane(site->im, last_argument(site), i));
    return give_members(site, vectors);
}

IrInst *expand_scalar_loads(ArmCall *site)
{
    Importer *im = site->im;
    IrInst *vectors[IR_MAX_REGISTER_PIECES];
    for (uint32_t i = 0; i < site->result_count; i++)
        vectors[i] =
            build_with_part(im, lane_access(site->result_lane), build_zeros(im), 0, load_lane(im, site->arguments, i));
    return give_members(site, vectors);
}

IrInst *expand_store(ArmCall *site)
{
    for (uint32_t i = 1; i < site->count; i++) {
        IrInst *vector = site->arguments[i].value;
        build_store(site->im, nth_place(&site->arguments[0], vector->type, i - 1), vector->type, vector);
    }
    return NULL;
}

static IrInst *store_lanes(const ArmCall *site, uint32_t count, IrInst *index)
{
    IrType access = lane_access(site->arguments[0].lane);
    for (uint32_t i = 0; i < count; i++)
        build_store(site->im, nth_place(&site->arguments[0], access, i), access,
                    read_lane(site->im, &site->arguments[i + 1], index));
    return NULL;
}

IrInst *expand_selecting_store(ArmCall *site)
{
    return store_lanes(site, site->count - 2, last_argument(site)->value);
}

IrInst *expand_scalar_stores(ArmCall *site)
{
    return store_lanes(site, site->count - 1, build_integer(site->im, TY_I32, 0));
}

/* Structures pass through the frame, because an operation has one result and few inputs. */
static Place new_list(Importer *im, uint32_t count)
{
    return place_of_local(ir_new_local(im->function, shape_of_bytes(im->arena, count * FULL_SIZE), 0));
}

/* Sve has a mask before the address. */
static uint32_t count_up_to_address(const ArmCall *site)
{
    return site->arguments[0].kind == IS_POINTER ? 1 : 2;
}

static void move_structures(const ArmCall *site, IrType vector, uint32_t count, Place list)
{
    uint32_t leading = count_up_to_address(site);
    SimdShape shape = simd_has_shape(site->row, SHAPE_ONLY) ? SHAPE_ONLY : shape_of_vector(vector);
    SimdVariant variant = {(uint16_t)(site->row + count - 2), shape, scale_of(site->arguments[0].lane)};
    IrInst *inputs[] = {site->arguments[0].value, site->arguments[1].value, NULL};
    inputs[leading] = build_address(site->im, list);
    build_simd(site->im, IR_MACHINE_STORE, TY_VOID, variant, inputs, NULL);
}

IrInst *expand_unzipping_load(ArmCall *site)
{
    IrInst *vectors[IR_MAX_REGISTER_PIECES];
    Place list = new_list(site->im, site->result_count);
    move_structures(site, site->result, site->result_count, list);
    for (uint32_t i = 0; i < site->result_count; i++)
        vectors[i] = build_load(site->im, place_plus(list, i * FULL_SIZE), site->result);
    return give_members(site, vectors);
}

IrInst *expand_zipping_store(ArmCall *site)
{
    const ArmArgument *vectors = site->arguments + count_up_to_address(site);
    uint32_t count = site->count - count_up_to_address(site);
    if (count == 1)
        return expand_masked_store(site);
    Place list = new_list(site->im, count);
    for (uint32_t i = 0; i < count; i++)
        build_store(site->im, place_plus(list, i * FULL_SIZE), vectors[i].value->type, vectors[i].value);
    move_structures(site, vectors->value->type, count, list);
    return NULL;
}

static bool is_named(const ArmCall *site, const char *word)
{
    return strstr(site->call->method->name, word) != NULL;
}

/* A load that changes the first-fault register counts as a write. */
static IrInst *build_access(const ArmCall *site, uint16_t row, IrInst *const *inputs, uint8_t scale_in_memory)
{
    IrOp op = site->result == TY_VOID || simd_is_first_faulting(row) ? IR_MACHINE_STORE : IR_MACHINE_LOAD;
    SimdVariant variant = {row, SHAPE_ONLY, scale_of(site->arguments[0].lane)};
    IrInst *result =
        build_simd(site->im, op, site->result, variant, inputs, build_integer(site->im, TY_I32, scale_in_memory));
    if (simd_is_first_faulting(row))
        record_faults(site->im);
    return result;
}

IrInst *expand_masked_load(ArmCall *site)
{
    static const uint16_t rows[][2] = {
        {A64_Z_LD1, A64_Z_LD1S}, {A64_Z_LDFF1, A64_Z_LDFF1S}, {A64_Z_LDNF1, A64_Z_LDNF1S}};
    int kind = is_named(site, "FirstFaulting") ? 1 : is_named(site, "NonFaulting") ? 2 : 0;
    IrInst *inputs[] = {site->arguments[0].value, site->arguments[1].value};
    return build_access(site, rows[kind][is_named(site, "SignExtend")], inputs, scale_of(site->arguments[1].lane));
}

IrInst *expand_masked_store(ArmCall *site)
{
    IrInst *inputs[] = {site->arguments[0].value, site->arguments[1].value, site->arguments[2].value};
    return build_access(site, A64_Z_ST1, inputs, scale_of(site->arguments[1].lane));
}

/* Puts the mask, the base and the indices in `inputs`. Whole addresses are offsets from zero. */
static const ArmArgument *find_indices(const ArmCall *site, IrInst **inputs)
{
    bool has_base = site->arguments[1].kind == IS_POINTER;
    inputs[0] = site->arguments[0].value;
    inputs[1] = has_base ? site->arguments[1].value : build_integer(site->im, TY_I64, 0);
    inputs[2] = site->arguments[1 + has_base].value;
    return &site->arguments[1 + has_base];
}

static SimdIndex index_kind(LaneType lane)
{
    return lane == LANES_I32 ? INDEX_SIGNED_WORDS : lane == LANES_U32 ? INDEX_WORDS : INDEX_LONGS;
}

/* A method without a base has the size in its name, unless it is that of the lanes. */
static uint8_t scale_in_memory(const ArmCall *site)
{
    static const char *const words[][2] = {{"Byte", "8Bit"}, {"Int16", "16Bit"}, {"Int32", "32Bit"}};
    if (site->arguments[1].kind == IS_POINTER)
        return scale_of(site->arguments[1].lane);
    uint8_t scale = 0;
    while (scale < COUNT_OF(words) && !is_named(site, words[scale][0]) && !is_named(site, words[scale][1]))
        scale++;
    return scale;
}

static IrInst *build_indexed(const ArmCall *site, uint16_t first_row)
{
    IrInst *inputs[] = {NULL, NULL, NULL, last_argument(site)->value};
    uint16_t row = first_row + index_kind(find_indices(site, inputs)->lane);
    uint8_t scale = scale_in_memory(site);
    bool is_scaled = scale && site->arguments[1].kind == IS_POINTER && !is_named(site, "ByteOffset");
    return build_access(site, row + (is_scaled ? INDEX_SCALED : 0), inputs, scale);
}

IrInst *expand_gather(ArmCall *site)
{
    static const uint16_t rows[][2] = {{A64_Z_GATHER, A64_Z_GATHER_NARROW}, {A64_Z_GATHER_FF, A64_Z_GATHER_FF_NARROW}};
    return build_indexed(site, rows[is_named(site, "FirstFaulting")][is_named(site, "SignExtend")]);
}

IrInst *expand_scatter(ArmCall *site)
{
    return build_indexed(site, A64_Z_SCATTER);
}

/* Every prefetch is one of bytes, so indices are multiplied first. */
IrInst *expand_prefetch(ArmCall *site)
{
    Importer *im = site->im;
    IrInst *inputs[] = {site->arguments[0].value, site->arguments[1].value, NULL};
    SimdVariant variant = {site->row, SHAPE_ONLY, scale_of(site->arguments[0].lane)};
    if (site->row == A64_Z_PREFETCH) {
        LaneType lane = find_indices(site, inputs)->lane;
        IrInst *shift = build_integer(im, TY_I32, site->arguments[1].kind == IS_POINTER ? variant.scale : 0);
        variant = (SimdVariant){A64_Z_PREFETCH + index_kind(lane), SHAPE_ONLY, scale_of(lane)};
        SimdVariant product = {A64_V_SHL, SHAPE_FULL, variant.scale};
        inputs[2] = build_simd(im, IR_MACHINE, TY_V128, product, &inputs[2], shift);
    }
    return build_simd(im, IR_MACHINE_STORE, TY_VOID, variant, inputs, last_argument(site)->value);
}
