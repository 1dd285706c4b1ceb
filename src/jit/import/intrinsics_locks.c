/* Monitors and identity hashes. Optimized code handles the usual state of the header's word, and calls for the rest. */
#include "jit/import/intrinsics.h"

#include "abi/sync_word.h"

/* The paths through one of these intrinsics. */
typedef struct Attempt {
    MethodSource source;
    IrInst *object;
    Join results;
    Join failures;
} Attempt;

static bool attempt_open(Importer *im, Attempt *attempt, Call *call)
{
    *attempt = (Attempt){.results.type = call->signature->return_type};
    if (!im->optimizing || im->frequency == 0 || im->failed)
        return false;
    if (!jit_runtime->method_source(call->method, &attempt->source, im->err)) {
        error_clear(im->err);
        return false;
    }
    call->arguments[0] = value_as(im, call->arguments[0], core_types.object);
    attempt->object = call->arguments[0].inst;
    return true;
}

static void require(Importer *im, Attempt *attempt, IrCondition condition, IrInst *left, IrInst *right)
{
    IrBlock *otherwise = block_guard(im, condition, left, right, 0.97f);
    IrBlock *passed = im->block;
    block_begin(im, otherwise);
    join_arrive(im, &attempt->failures, (Value){0});
    im->block = passed;
}

static bool attempt_close(Importer *im, Attempt *attempt, const Call *call, IrInst *result)
{
    join_arrive(im, &attempt->results, value_scalar(result, NULL));
    join_finish(im, &attempt->failures);
    lower_native_call(im, call, &attempt->source, NULL);
    join_arrive_with_top(im, &attempt->results);
    return give(im, join_finish(im, &attempt->results));
}

static IrInst *number(Importer *im, uint32_t bits)
{
    return build_integer(im, TY_I32, (int32_t)bits);
}

static IrInst *masked(Importer *im, IrInst *word, uint32_t mask)
{
    return build_binary(im, IR_AND, TY_I32, word, number(im, mask));
}

static IrInst *load_word(Importer *im, const Attempt *attempt)
{
    Place word = place_unchecked(attempt->object, offsetof(Object, sync));
    word.flags |= IR_VOLATILE;
    return build_load(im, word, TY_I32);
}

/* Takes a free thin lock, or frees one that this thread has entered once. Either flips the bits of the thread's id. */
INTRINSIC_HANDLER(flip_thin_lock)
{
    Attempt attempt;
    if (!attempt_open(im, &attempt, call))
        return false;
    IrInst *id = build_load(im, place_in(build_leaf(im, IR_THREAD, TY_I64), offsetof(Mutator, managed_id)), TY_I32);
    require(im, &attempt, IR_ULT, id, number(im, THIN_OWNER_MASK + 1));
    IrInst *word = load_word(im, &attempt);
    require(im, &attempt, IR_EQ, masked(im, word, ~SYNC_COLLECTOR_BITS), variant == LOCK_ENTER ? number(im, 0) : id);

    IrInst *swap = build_new(im, IR_COMPARE_EXCHANGE, TY_I32, 3);
    swap->access = TY_I32;
    swap->inputs[0] = build_binary(im, IR_XOR, TY_I32, word, id);
    swap->inputs[1] = build_address(im, place_in(attempt.object, offsetof(Object, sync)));
    swap->inputs[2] = word;
    require(im, &attempt, IR_EQ, build_append(im, swap), word);
    /* Entering answers whether it did, and leaving what is left to do. */
    return attempt_close(im, &attempt, call, number(im, variant == LOCK_ENTER));
}

INTRINSIC_HANDLER(existing_hash)
{
    Attempt attempt;
    if (!attempt_open(im, &attempt, call))
        return false;
    require(im, &attempt, IR_NE, attempt.object, build_integer(im, TY_REF, 0));
    IrInst *word = load_word(im, &attempt);
    require(im, &attempt, IR_EQ, masked(im, word, SYNC_TAG_MASK), number(im, SYNC_HASHED));
    return attempt_close(im, &attempt, call, masked(im, word, SYNC_VALUE_MASK));
}
