/* The checks of --verify-jit must be able to fail. Each test spoils what the compiler made of many random programs,
 * and every spoiled one has to be refused with a message that names the fault. */
#include "machine.h"
#include "random_program.h"
#include "world.h"

#include "jit/ir/text.h"
#include "jit/verify/barriers.h"

#include <setjmp.h>
#include <stdarg.h>
#include <string.h>

#include <cmocka.h>

enum { SEED_COUNT = 150, FEWEST_SPOILED = 5 };

/* Returns false if this map gives it nothing to spoil. */
typedef bool (*Spoiler)(IrFunction *function, Safepoint *map);

static FrameSlot *own_slots(IrFunction *function, Safepoint *map)
{
    Code *code = &machine.code;
    FrameSlot *slots = ARENA_ARRAY(function->arena, FrameSlot, code->slot_count + map->slot_count + 1);
    for (uint32_t i = 0; i < code->slot_count + map->slot_count; i++)
        slots[i] = code->slots[i < code->slot_count ? i : map->first_slot + i - code->slot_count];
    code->slots = slots;
    map->first_slot = code->slot_count;
    return slots + map->first_slot;
}

static bool spoil_one_map(IrFunction *function, Spoiler spoil)
{
    for (uint32_t i = 0; i < machine.code.safepoint_count; i++) {
        if (spoil(function, (Safepoint *)&machine.code.safepoints[i]))
            return true;
    }
    return false;
}

static void expect_refusals(Spoiler spoil, const char *first_words, const char *last_words)
{
    for (Tier tier = 0; tier < TIER_COUNT; tier++) {
        unsigned spoiled = 0;
        for (uint64_t seed = 1; seed <= SEED_COUNT; seed++) {
            Arena arena = arena_open();
            machine_reset();
            world.low = machine_allocate_low(sizeof(WorldMemory));
            IrFunction *function = random_program(&arena, seed, tier);
            machine_compile(function);
            Error err;
            if (spoil_one_map(function, spoil)) {
                spoiled++;
                assert_false(verify_allocation(function, &machine.journal, &machine.code, &err));
                if (!strstr(err.message, first_words) || !strstr(err.message, last_words))
                    fail_msg("seed %u: %s", (unsigned)seed, err.message);
            }
            arena_close(&arena);
        }
        assert_true(spoiled >= FEWEST_SPOILED);
    }
}

/* A register that held a pointer of this type at the safepoint, and that its block goes on to read; or none. */
static RegisterSet needed_register(const IrFunction *function, const Safepoint *map, IrType type)
{
    IR_EACH_BLOCK(function, block) {
        RegisterSet intact = 0;
        VECTOR_EACH(event, &machine.journal.blocks[block->id]) {
            if (event->kind == EVENT_INSTRUCTION && machine.journal.return_offsets[event->inst->id] == map->offset)
                intact = type == TY_REF ? map->reference_registers : map->byref_registers;
            if (event->kind == EVENT_READ && location_is_register(event->from) && intact & register_bit(event->from))
                return register_bit(event->from);
            if (location_is_register(event->to))
                intact &= ~register_bit(event->to);
        }
    }
    return 0;
}

static bool omit_reference(IrFunction *function, Safepoint *map)
{
    RegisterSet needed = needed_register(function, map, TY_REF);
    map->reference_registers &= ~needed;
    return needed;
}

static void a_register_left_out_is_caught(MAYBE_UNUSED void **state)
{
    expect_refusals(omit_reference, "reference", "leaves that place out of its stack map");
}

static bool omit_byref(IrFunction *function, Safepoint *map)
{
    RegisterSet needed = needed_register(function, map, TY_BYREF);
    map->byref_registers &= ~needed;
    return needed;
}

static void a_byref_taken_for_an_integer_is_caught(MAYBE_UNUSED void **state)
{
    expect_refusals(omit_byref, "byref", "leaves that place out of its stack map");
}

static bool confuse_kinds(IrFunction *function, Safepoint *map)
{
    RegisterSet needed = needed_register(function, map, TY_BYREF);
    map->byref_registers &= ~needed;
    map->reference_registers |= needed;
    return needed;
}

static void a_byref_taken_for_a_reference_is_caught(MAYBE_UNUSED void **state)
{
    expect_refusals(confuse_kinds, "byref", "reference");
}

/* Whether this safepoint follows one in its block that reports no slot, with nothing stored in the slot since. */
static bool is_left_alone(const IrFunction *function, const Safepoint *map, Location slot)
{
    IR_EACH_BLOCK(function, block) {
        bool is_alone = false;
        VECTOR_EACH(event, &machine.journal.blocks[block->id]) {
            uint32_t offset = event->kind == EVENT_INSTRUCTION ? machine.journal.return_offsets[event->inst->id] : 0;
            if (offset == map->offset)
                return is_alone;
            is_alone = (is_alone && event->to != slot) ||
                       (offset && !machine_safepoint(offset).slot_count && is_safepoint(event->inst));
        }
    }
    return false;
}

/* A slot that an earlier map had and the one before this had not. */
static bool revive_slot(IrFunction *function, Safepoint *map)
{
    const Safepoint *first = machine.code.safepoints;
    if (map == first || !first->slot_count || map->slot_count)
        return false;
    FrameSlot dead = machine.code.slots[first->first_slot];
    if (!is_left_alone(function, map, frame_slot_offset(dead)))
        return false;
    own_slots(function, map)[0] = dead;
    map->slot_count = 1;
    return true;
}

static void a_stale_slot_is_caught(MAYBE_UNUSED void **state)
{
    /* The place that is named may be the register from which something else was saved in the slot. */
    expect_refusals(revive_slot, "bad stack map", "may be stale or false");
}

static bool misplace_read(IrFunction *function, MAYBE_UNUSED Safepoint *map)
{
    IR_EACH_BLOCK(function, block) {
        VECTOR_EACH(event, &machine.journal.blocks[block->id]) {
            if (event->kind == EVENT_READ && event->from < 0) {
                event->from = -(Location)machine.code.frame_size - SPILL_SLOT_SIZE;
                return true;
            }
        }
    }
    return false;
}

static void a_read_from_the_wrong_slot_is_caught(MAYBE_UNUSED void **state)
{
    expect_refusals(misplace_read, "bad allocation", "the slot at");
}

static IrFunction *parse(Arena *arena, const char *text)
{
    Error err;
    IrFunction *function = ir_parse(arena, &text, &err);
    if (!function)
        fail_msg("%s", err.message);
    return function;
}

static void a_local_left_out_is_caught(MAYBE_UNUSED void **state)
{
    Arena arena = arena_open();
    machine_reset();
    IrFunction *function = parse(&arena, "func \"local\" baseline\nlocal l0 {8/8 ref@0}\nb0:\n poll\n return\n");
    machine_compile(function);
    machine.code.fixed_slot_count--;
    Error err;
    assert_false(verify_allocation(function, &machine.journal, &machine.code, &err));
    assert_non_null(strstr(err.message, "of local 0 is left out"));
    arena_close(&arena);
}

static void a_constant_through_a_lone_phi_is_accepted(MAYBE_UNUSED void **state)
{
    Arena arena = arena_open();
    machine_reset();
    IrFunction *function =
        parse(&arena, "func \"phi\"\nb0: frequency=1 depth=0\n v0 = param.ref @int0\n v1 = const.ref 0\n"
                      " branch eq v0, v1 -> b1, b2\n"
                      "b1: frequency=0.5 depth=0 from b0\n v2 = phi.ref v1\n return v2\n"
                      "b2: frequency=0.5 depth=0 from b0\n return v0\n");
    Error err;
    assert_true(backend_generate(function, &machine.code, &machine.journal, &err));
    assert_true(verify_allocation(function, &machine.journal, &machine.code, &err));
    arena_close(&arena);
}

/* `steps` follow a store of v1 at offset 8 from the byref v0. */
static bool store_is_accepted(const char *steps)
{
    Arena arena = arena_open();
    const char *text = arena_format(&arena,
                                    "func \"store\"\nb0:\n v0 = param.byref @int0\n v1 = param.ref @int1\n store ref "
                                    "v1, v0 offset=8\n%s\n return\n",
                                    steps);
    Error err;
    bool is_accepted = verify_barriers(parse(&arena, text), &err);
    assert_true(is_accepted || strstr(err.message, "no barrier marks the card"));
    arena_close(&arena);
    return is_accepted;
}

static void a_dropped_barrier_is_caught(MAYBE_UNUSED void **state)
{
    assert_true(store_is_accepted("barrier v0 offset=8"));
    assert_true(store_is_accepted("v2 = address.byref v0 offset=8\n barrier v2"));
    assert_true(store_is_accepted("barrier v0\n barrier v0 offset=512"));
    assert_true(store_is_accepted("barrier v0 offset=8\n store ref v1, ref(0) offset=8\n barrier ref(0) offset=8"));
    assert_false(store_is_accepted("barrier v0 offset=8\n store ref v1, ref(0) offset=8\n barrier ref(64) offset=8"));
    assert_false(store_is_accepted("fence 0"));
    assert_false(store_is_accepted("barrier v0"));
    assert_false(store_is_accepted("barrier v1 offset=8"));
    assert_false(store_is_accepted("barrier v0\n barrier v0 offset=520"));
    assert_false(store_is_accepted("poll\n barrier v0 offset=8"));
}

/* The address and the object reach the exchange through separate phis. */
static bool exchange_is_accepted(const char *second_address, const char *marked)
{
    Arena arena = arena_open();
    const char *text =
        arena_format(&arena,
                     "func \"join\"\nb0:\n v0 = param.ref @int0\n v1 = param.ref @int1\n"
                     " v2 = address.byref v0 offset=8\n v3 = address.byref %s\n branch eq v0, v1 -> b1, b2\n"
                     "b1: from b0\n jump -> b2\n"
                     "b2: from b0, b1\n v4 = phi.byref v2, v3\n v5 = phi.ref v0, v1\n"
                     " v6 = exchange.ref v0, v4\n barrier %s offset=8\n return\n",
                     second_address, marked);
    Error err;
    bool is_accepted = verify_barriers(parse(&arena, text), &err);
    arena_close(&arena);
    return is_accepted;
}

static void a_barrier_is_followed_through_phis(MAYBE_UNUSED void **state)
{
    assert_true(exchange_is_accepted("v1 offset=8", "v5"));
    assert_true(exchange_is_accepted("v0 offset=8", "v0"));
    assert_false(exchange_is_accepted("v1 offset=16", "v5"));
    assert_false(exchange_is_accepted("v1 offset=8", "v0"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_register_left_out_is_caught),
        cmocka_unit_test(a_byref_taken_for_an_integer_is_caught),
        cmocka_unit_test(a_byref_taken_for_a_reference_is_caught),
        cmocka_unit_test(a_stale_slot_is_caught),
        cmocka_unit_test(a_read_from_the_wrong_slot_is_caught),
        cmocka_unit_test(a_local_left_out_is_caught),
        cmocka_unit_test(a_constant_through_a_lone_phi_is_accepted),
        cmocka_unit_test(a_barrier_is_followed_through_phis),
        cmocka_unit_test(a_dropped_barrier_is_caught),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
