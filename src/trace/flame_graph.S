/* trace/flame_graph.S: the flame graph's page, as a C string. */
#include "base/target.h"
#include TARGET_FILE(vm, notes.inc)

    .section .rodata
    .globl flame_graph_page
    .hidden flame_graph_page
flame_graph_page:
    .incbin "trace/flame_graph.html"
    .byte 0
