#include "interop/callback_frame.h"

#include "vm/code_heap.h"

const void *callback_frame_install_thunk(NativeEntry *entry, void (*routine)(void), Error *err)
{
    struct __attribute__((packed)) {
        uint8_t endbr64[4];
        uint8_t move_to_r10[2];
        const void *entry;
        uint8_t move_to_r11[2];
        const void *routine;
        uint8_t jump_to_r11[3];
    } thunk = {{0xF3, 0x0F, 0x1E, 0xFA}, {0x49, 0xBA}, entry, {0x49, 0xBB}, (const void *)routine, {0x41, 0xFF, 0xE3}};
    return code_heap_install_thunk(loader_at(entry), (Bytes){(const uint8_t *)&thunk, sizeof thunk}, err);
}
