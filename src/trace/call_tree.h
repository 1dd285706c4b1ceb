/* trace/call_tree.h: a profile in memory: weights on a tree of named frames.
 * It copies what it needs of each method, so it outlives code that is unloaded. Threads: one at a time. */
#pragma once

#include "base/map.h"
#include "base/vector.h"
#include "trace/sampler.h"

typedef enum FrameCategory { FRAME_PROGRAM, FRAME_LIBRARY, FRAME_RUNTIME } FrameCategory;

typedef struct LineWeight {
    const char *place; /* "file:line" */
    uint64_t weight;
} LineWeight;

/* A method, or a label such as "[collector]". */
typedef struct TreeFrame {
    const char *name;
    uint32_t index;
    FrameCategory category;
    VECTOR(LineWeight) lines; /* where its own weight fell, if it has symbols */
} TreeFrame;

typedef struct TreeNode {
    uint32_t index;
    uint32_t parent; /* precedes it; the root is node 0 and has no frame */
    uint32_t frame;
    uint64_t weight; /* of the stacks that end here */
} TreeNode;

typedef struct CallTree {
    Arena arena;
    const char *title;
    const char *unit; /* "samples" or "bytes" */
    VECTOR(TreeFrame *) frames;
    VECTOR(TreeNode *) nodes;
    uint64_t total;
    Map frames_by_name;
    Map frames_by_method;
    Map children;
    Map places;
} CallTree;

void call_tree_open(CallTree *tree, const char *title, const char *unit);

/* Adds the sample's stack with its inlined methods, ending in `label` if that is not null. */
void call_tree_add(CallTree *tree, const Sample *sample, const char *label, uint64_t weight);

/* The frames from the root down to the node, in `path`'s arena. */
typedef VECTOR(uint32_t) FramePath;
void call_tree_path(const CallTree *tree, const TreeNode *node, Arena *arena, FramePath *path);
