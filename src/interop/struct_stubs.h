/* interop/struct_stubs.h: the method that converts all the fields of one struct or class.
 * CoreLib calls it too, and fixes its form: void (ref byte managed, byte *native, int operation, ref cleanup list).
 * The list may be a null reference, and so may the managed data when releasing.
 * Threads: any, in either mode. */
#pragma once

#include "interop/native_layout.h"

typedef enum StructOperation { STRUCT_TO_NATIVE, STRUCT_TO_MANAGED, STRUCT_RELEASE } StructOperation;

/* The layout has no refusal. */
Method *struct_stub(const NativeLayout *layout);
