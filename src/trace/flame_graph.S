/* trace/flame_graph.S: the flame graph's page, as a C string. */
#include "vm/x64/notes.inc"

    .section .rodata
    .globl flame_graph_page
    .hidden flame_graph_page
flame_graph_page:
    .incbin "trace/flame_graph.html"
    .byte 0
