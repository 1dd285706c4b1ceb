#include "trace/call_tree.h"

#include "os/files.h"
#include "types/assembly.h"
#include "types/names.h"
#include "types/source_lines.h"
#include "vm/stack_walk.h"

#include <string.h>

void call_tree_open(CallTree *tree, const char *title, const char *unit)
{
    *tree = (CallTree){.arena = arena_open(), .title = title, .unit = unit};
    VECTOR_PUSH(&tree->arena, &tree->nodes, ARENA_NEW(&tree->arena, TreeNode));
}

static bool has_name(const void *frame, const void *name)
{
    return strcmp(((const TreeFrame *)frame)->name, name) == 0;
}

static TreeFrame *named_frame(CallTree *tree, const char *name, FrameCategory category)
{
    uint64_t hash = hash_string(name);
    TreeFrame *frame = map_find(&tree->frames_by_name, hash, has_name, name);
    if (frame)
        return frame;
    frame = ARENA_NEW(&tree->arena, TreeFrame);
    *frame = (TreeFrame){.name = arena_string(&tree->arena, name), .index = tree->frames.count, .category = category};
    VECTOR_PUSH(&tree->arena, &tree->frames, frame);
    map_add(&tree->arena, &tree->frames_by_name, hash, frame);
    return frame;
}

static FrameCategory category_of(const Method *method)
{
    const char *assembly = method->module->assembly->name.name;
    bool is_library = text_matches("System*", assembly) || text_matches("Microsoft.*", assembly);
    return is_library ? FRAME_LIBRARY : FRAME_PROGRAM;
}

static TreeFrame *method_frame(CallTree *tree, Method *method, Arena *scratch)
{
    TreeFrame *frame = map_get(&tree->frames_by_method, (uintptr_t)method);
    if (frame)
        return frame;
    frame = named_frame(tree, names_method(scratch, method), category_of(method));
    /* Another method may come to have a collectible one's address. */
    if (!loader_is_collectible(method->loader))
        map_put(&tree->arena, &tree->frames_by_method, (uintptr_t)method, frame);
    return frame;
}

static TreeNode *child_of(CallTree *tree, const TreeNode *parent, const TreeFrame *frame)
{
    uint64_t key = (uint64_t)parent->index << 32 | (frame->index + 1);
    TreeNode *node = map_get(&tree->children, key);
    if (node)
        return node;
    node = ARENA_NEW(&tree->arena, TreeNode);
    *node = (TreeNode){.index = tree->nodes.count, .parent = parent->index, .frame = frame->index};
    VECTOR_PUSH(&tree->arena, &tree->nodes, node);
    map_put(&tree->arena, &tree->children, key, node);
    return node;
}

/* "file:line", or empty. */
static const char *source_place(CallTree *tree, LogicalFrame at, Arena *scratch)
{
    uint64_t key = (uint64_t)low_pointer(at.method) << 32 | at.il_offset;
    const char *place = map_get(&tree->places, key);
    if (place)
        return place;
    SourceLine line;
    bool has_line = method_find_source_line(scratch, at.method, at.il_offset, &line);
    place = has_line ? arena_format(scratch, "%s:%u", path_file_name(line.path), line.line) : "";
    if (!loader_is_collectible(at.method->loader))
        map_put(&tree->arena, &tree->places, key, arena_string(&tree->arena, place));
    return place;
}

static void add_to_line(CallTree *tree, TreeFrame *frame, LogicalFrame at, uint64_t weight, Arena *scratch)
{
    const char *place = source_place(tree, at, scratch);
    if (!*place)
        return;
    VECTOR_EACH(line, &frame->lines) {
        if (strcmp(line->place, place) == 0) {
            line->weight += weight;
            return;
        }
    }
    VECTOR_PUSH(&tree->arena, &frame->lines, (LineWeight){arena_string(&tree->arena, place), weight});
}

void call_tree_add(CallTree *tree, const Sample *sample, const char *label, uint64_t weight)
{
    Arena scratch = arena_open();
    VECTOR(TreeFrame *) stack = {0};
    if (label)
        VECTOR_PUSH(&scratch, &stack, named_frame(tree, label, FRAME_RUNTIME));
    for (uint32_t i = 0; i < sample->frame_count; i++) {
        LogicalFrame logical;
        InlineWalk walk = inline_walk_open(sample->frames[i].code, sample->frames[i].pc);
        while (inline_walk_next(&walk, &logical)) {
            TreeFrame *frame = method_frame(tree, logical.method, &scratch);
            if (stack.count == 0)
                add_to_line(tree, frame, logical, weight, &scratch);
            VECTOR_PUSH(&scratch, &stack, frame);
        }
    }
    if (sample->is_cut || stack.count == 0)
        VECTOR_PUSH(&scratch, &stack,
                    named_frame(tree, sample->is_cut ? "[older frames]" : "[runtime]", FRAME_RUNTIME));
    TreeNode *node = tree->nodes.items[0];
    while (stack.count)
        node = child_of(tree, node, VECTOR_POP(&stack));
    node->weight += weight;
    tree->total += weight;
    arena_close(&scratch);
}

void call_tree_path(const CallTree *tree, const TreeNode *node, Arena *arena, FramePath *path)
{
    path->count = 0;
    for (; node->index != 0; node = tree->nodes.items[node->parent])
        VECTOR_PUSH(arena, path, node->frame);
    for (uint32_t i = 0; i < path->count / 2; i++) {
        uint32_t frame = path->items[i];
        path->items[i] = path->items[path->count - 1 - i];
        path->items[path->count - 1 - i] = frame;
    }
}
