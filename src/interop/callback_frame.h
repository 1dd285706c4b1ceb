/* interop/callback_frame.h: the part of a callback that depends on the platform's calling convention.
 * A callback's stub has the saved NativeCall as argument 0; these emit the IL that reads and writes it. The types are
 * the native ones, and are laid out.
 * Threads: any, in either mode. */
#pragma once

#include "jit/convention.h"
#include "vm/il_builder.h"
#include "vm/native_entry.h"

typedef struct CallbackFrame {
    IlBuilder *il;
    Type *result;
    ArgumentCursor taken;
} CallbackFrame;

CallbackFrame callback_frame_open(IlBuilder *il, Type *result);
/* Pushes the next argument. */
void callback_frame_load_next(CallbackFrame *frame, Type *type);
/* Pops the result, if there is one. */
void callback_frame_store_result(CallbackFrame *frame);

/* The size of a result that goes to the caller's memory, or 0 for one that goes in registers. */
uint32_t callback_frame_result_size(const Type *result);
/* Stands in for a stub that did not get as far as its result. */
void callback_frame_return_zero(NativeCall *call, uint32_t result_size);

/* A new function that native code can call, and that hands each call to `entry`, whose callee has its signature. */
const void *callback_frame_thunk(NativeEntry *entry, Error *err);
/* The target's share of that: code that puts `entry` in the cell register and jumps to `routine`. */
const void *callback_frame_install_thunk(NativeEntry *entry, void (*routine)(void), Error *err);
