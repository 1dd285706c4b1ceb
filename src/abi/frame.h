/* abi/frame.h: the managed calling convention, and how frames are found. The target's registers.h names the
 * registers. `this` is an ordinary first argument, and the return buffer is always in some caller's frame.
 * A struct of up to four scalars travels as those scalars. A larger one is copied to the stack, or returned in the
 * buffer. A vector counts as one scalar, and takes the whole of its register. Scalars that find no register take
 * 8 bytes of stack each, or their size if that is more. The callee narrows small integers, both those
 * it receives and those it returns.
 * Invariants:
 *  - No register but the thread and frame pointers survives a call, so a stack walk restores none.
 *  - The callee pops its stack arguments (a multiple of 16 bytes) and reports the references in them. That is what
 *    lets any call be a tail call. They start at frame offset FRAME_ARGUMENTS_OFFSET.
 *  - The stack is aligned to 16 at each call. A return address is never rewritten. */
#pragma once

#include "abi/object.h"
#include "base/target.h"

#include TARGET_FILE(abi, registers.h)
#include TARGET_FILE(os, processor.h)

enum {
    ARGUMENT_REGISTER_COUNT = 8,
    FLOAT_ARGUMENT_REGISTER_COUNT = 8,
    RESULT_REGISTER_COUNT = 4,
    FRAME_ARGUMENTS_OFFSET = 16,
};

/* What a frame pointer points at. */
typedef struct FrameLink {
    struct FrameLink *caller;
    const uint8_t *return_address; /* may be signed */
} FrameLink;

static inline const uint8_t *frame_return_address(const FrameLink *frame)
{
    return without_signature(frame->return_address);
}

typedef enum SlotKind {
    SLOT_REFERENCE,
    SLOT_BYREF, /* may point anywhere, in the heap or not */
    SLOT_PINNED_REFERENCE,
    SLOT_PINNED_BYREF,
} SlotKind;

/* A stack word that holds a pointer: its byte offset, a multiple of 8, plus its SlotKind. */
typedef int32_t FrameSlot;

static inline FrameSlot frame_slot(int32_t offset, SlotKind kind)
{
    return offset + (int32_t)kind;
}

static inline int32_t frame_slot_offset(FrameSlot slot)
{
    return slot & ~7;
}

static inline SlotKind frame_slot_kind(FrameSlot slot)
{
    return (SlotKind)(slot & 7);
}

/* The pointers among the arguments of a call that a stub holds up before the callee has a frame. */
typedef struct ArgumentMap {
    RegisterMask reference_registers;
    RegisterMask byref_registers;
    uint32_t slot_count;
    const FrameSlot *slots; /* offsets from the first stack argument */
} ArgumentMap;

/* The general registers, as a stub saved them. The stub restores them, so the collector updates them here. It keeps
 * the vector and mask registers too, at their full width, where nothing else looks. */
typedef struct SavedRegisters {
    uintptr_t general[REGISTER_COUNT]; /* by hardware number */
    /* A stub that holds up a call sets these two; the caller's safepoint then names no register. */
    const ArgumentMap *arguments;
    uint8_t *stack_arguments;
} SavedRegisters;

/* The newest managed frame, while C runs above it. All null while managed code runs. */
typedef struct Anchor {
    FrameLink *frame;
    const uint8_t *pc;         /* a return address; after a fault, the faulting instruction's address plus one */
    SavedRegisters *registers; /* set and cleared by the stubs that save them */
} Anchor;
