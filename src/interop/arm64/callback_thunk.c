#include "interop/callback_frame.h"

#include "jit/arm64/assembler.h"
#include "vm/code_heap.h"

enum { MOST_WORDS = 10 };

const void *callback_frame_install_thunk(NativeEntry *entry, void (*routine)(void), Error *err)
{
    Arena scratch = arena_open();
    Assembler code = arm64_open(&scratch, MOST_WORDS, 0);
    arm64_put(&code, A64_BTI_CALL, 0);
    arm64_move_constant(&code, (Register)CELL_REGISTER_NUMBER, (uintptr_t)entry);
    arm64_move_constant(&code, X16, (uintptr_t)routine);
    arm64_put(&code, A64_BR, field_registers(X0, X16, X0));
    Bytes instructions = {(const uint8_t *)code.words.items, arm64_offset(&code)};
    const void *thunk = code_heap_install_thunk(loader_at(entry), instructions, err);
    arena_close(&scratch);
    return thunk;
}
