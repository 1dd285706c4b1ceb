/* abi/code.h: what the compiler tells the runtime about one piece of machine code.
 * Offsets count from the code's start. The instruction that a return address belongs to is at `offset - 1`: look up
 * ranges and positions with that, and safepoints with the offset itself.
 *
 * Handlers are entered with the frame pointer of their method, the thread register, and nothing else but:
 *   catch           the exception                   the stack pointer of the method's body
 *   finally, fault  the exception, an unwind token  the same; both go back to HELPER_RESUME_UNWIND
 *   filter          the exception                   called, so on a new stack; its result is 0 or 1
 * A filter keeps its temporaries in slots of its method's frame that no other code uses. */
#pragma once

#include "abi/frame.h"

typedef struct Method Method;
typedef struct Type Type;

typedef enum Tier { TIER_BASELINE, TIER_OPTIMIZED, TIER_COUNT } Tier;

/* The pointers that are live at one return address, beyond the fixed slots. An address with no entry has none,
 * which is also right for a faulting instruction, since only handlers run in that frame afterwards. */
typedef struct Safepoint {
    uint32_t offset;
    RegisterMask reference_registers; /* only at calls of preserving helpers */
    RegisterMask byref_registers;
    uint32_t first_slot; /* in Code.slots */
    uint32_t slot_count;
} Safepoint;

typedef enum HandlerKind { HANDLER_CATCH, HANDLER_FILTER, HANDLER_FINALLY } HandlerKind;

enum { NO_HANDLER = 0xFFFF, NO_IL_OFFSET = 0xFFFFFFFFu >> 1 };

typedef struct Handler {
    uint8_t kind;   /* a HandlerKind; a fault clause is a finally that only exceptions reach */
    uint16_t outer; /* the handler to try next, or NO_HANDLER */
    uint32_t entry;
    uint32_t filter_entry;
    Type *catch_type;
} Handler;

/* Holds from `offset` to the next range. Code before the first range has no handler. */
typedef struct HandlerRange {
    uint32_t offset;
    uint16_t handler; /* the innermost, or NO_HANDLER */
    bool in_filter;   /* the frame pointer is borrowed: the caller is the unwinder, and the fixed slots are not ours */
} HandlerRange;

/* A method whose IL is part of this code. Entry 0 is the compiled method itself. */
typedef struct InlineFrame {
    Method *method;
    uint32_t parent;
    uint32_t parent_il_offset;
} InlineFrame;

/* Holds from `offset` to the next position; exact for every instruction that can call or fault. */
typedef struct Position {
    uint32_t offset;
    uint32_t il_offset;
    uint32_t inline_frame;
} Position;

typedef struct Code {
    const uint8_t *start;
    uint32_t size;
    uint8_t tier;
    /* On-stack replacement: this code was called by a baseline frame of the same method, which now only waits to
     * return the result, and is left out of stack traces. */
    bool is_replacement;
    bool is_provisional;  /* optimized, but counts its calls: it knows nothing of this process, so better can be made */
    uint16_t prolog_size; /* the frame pointer is ours from here on, until a return instruction */
    Method *method;
    /* In the body the stack pointer is `frame_size` below the frame pointer, unless the method uses localloc: then
     * it is kept in the slot at the non-zero `stack_pointer_offset`. */
    uint32_t frame_size;
    int32_t stack_pointer_offset;
    uint32_t fixed_slot_count; /* the first slots, which are initialised by the prolog and live throughout */
    uint32_t slot_count;
    uint32_t safepoint_count;
    uint32_t handler_count;
    uint32_t range_count;
    uint32_t inline_frame_count;
    uint32_t position_count;
    const FrameSlot *slots;      /* offsets from the frame pointer */
    const Safepoint *safepoints; /* this table, the ranges and the positions ascend by offset */
    const Handler *handlers;
    const HandlerRange *ranges;
    const InlineFrame *inline_frames;
    const Position *positions;
} Code;
