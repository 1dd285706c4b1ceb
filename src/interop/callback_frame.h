/* interop/callback_frame.h: the part of a callback that depends on the platform's calling convention.
 * A callback's stub has the saved NativeCall as argument 0; these emit the IL that reads and writes it. The types are
 * the native ones, and are laid out.
 * Threads: any, in either mode. */
#pragma once

#include "jit/convention.h"
#include "vm/il_builder.h"
#include "vm/stubs_x64.h"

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

/* A new function that native code can call, and that hands each call to `receiver`. */
const void *callback_frame_thunk(NativeReceiver *receiver, Error *err);
