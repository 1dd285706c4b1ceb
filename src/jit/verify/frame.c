#include "jit/verify/frame.h"

#include <stdlib.h>

enum { WORD_SIZE = 8 };

/* Pieces of the frame may overlap only if they have the same owner. A local's is its id. */
enum { OWNER_BODY = -1, OWNER_FILTER = -2, OWNER_STACK_POINTER = -3 };

typedef struct Extent {
    int64_t start;
    int64_t end;
    int64_t owner;
} Extent;

typedef VECTOR(Extent) ExtentList;

static int compare_extents(const void *left, const void *right)
{
    int64_t difference = ((const Extent *)left)->start - ((const Extent *)right)->start;
    return (difference > 0) - (difference < 0);
}

static ExtentList list_extents(Arena *scratch, const IrFunction *function, const Journal *journal, const Code *code)
{
    ExtentList extents = {0};
    VECTOR_EACH(local, &function->locals) {
        int64_t start = (*local)->frame_offset;
        if (!((*local)->flags & LOCAL_INCOMING))
            VECTOR_PUSH(scratch, &extents, (Extent){start, start + (*local)->shape->size, (*local)->id});
    }
    int32_t saved = code->stack_pointer_offset;
    if (saved)
        VECTOR_PUSH(scratch, &extents, (Extent){saved, saved + WORD_SIZE, OWNER_STACK_POINTER});
    IR_EACH_BLOCK(function, block) {
        int64_t owner = block->flags & BLOCK_IN_FILTER ? OWNER_FILTER : OWNER_BODY;
        VECTOR_EACH(event, &journal->blocks[block->id]) {
            if (event->to < 0)
                VECTOR_PUSH(scratch, &extents,
                            (Extent){event->to, (int64_t)event->to + ir_type_size(event->inst->type), owner});
        }
    }
    return extents;
}

static bool check_layout(ExtentList extents, const Code *code, Error *err)
{
    if (extents.count > 1)
        qsort(extents.items, extents.count, sizeof(Extent), compare_extents);
    Extent covered = {.end = -(int64_t)code->frame_size, .owner = INT64_MIN};
    VECTOR_EACH(extent, &extents) {
        if (extent->end > 0 || (extent->start < covered.end && extent->owner != covered.owner))
            return error_set(err, ERR_INTERNAL, "bad frame: what is at %d lies outside it or has two owners",
                             (int)extent->start);
        if (extent->end > covered.end)
            covered = *extent;
    }
    return true;
}

static bool is_fixed_slot(const Code *code, FrameSlot slot, uint32_t likely_index)
{
    for (uint32_t step = 0; step < code->fixed_slot_count; step++) {
        if (code->slots[(likely_index + step) % code->fixed_slot_count] == slot)
            return true;
    }
    return false;
}

static FrameSlot expected_slot(const IrLocal *local, FrameSlot pointer)
{
    SlotKind kind = frame_slot_kind(pointer);
    if (local->flags & LOCAL_PINNED)
        kind = kind == SLOT_REFERENCE ? SLOT_PINNED_REFERENCE : SLOT_PINNED_BYREF;
    return frame_slot(local->frame_offset + frame_slot_offset(pointer), kind);
}

static bool check_fixed_slots(const IrFunction *function, const Code *code, Error *err)
{
    uint32_t count = 0;
    VECTOR_EACH(at, &function->locals) {
        const IrLocal *local = *at;
        for (uint32_t i = 0; i < local->shape->pointer_count; i++) {
            if (!is_fixed_slot(code, expected_slot(local, local->shape->pointers[i]), count++))
                return error_set(err, ERR_INTERNAL, "bad stack map: the pointer at offset %d of local %u is left out",
                                 frame_slot_offset(local->shape->pointers[i]), local->id);
        }
    }
    return count == code->fixed_slot_count ||
           error_set(err, ERR_INTERNAL, "bad stack map: a fixed slot is no local's pointer");
}

bool verify_frame(Arena *scratch, const IrFunction *function, const Journal *journal, const Code *code, Error *err)
{
    return check_layout(list_extents(scratch, function, journal, code), code, err) &&
           check_fixed_slots(function, code, err);
}
