/* With AVX-512, any bitwise function of three vectors is one instruction, whose immediate is its truth table. */
#include "jit/x64/machine.h"

#include "jit/ir/build.h"
#include "os/cpu.h"

#include <string.h>

enum { MAX_LEAVES = 3, MAX_NODES = 8, NO_TABLE = -1 };

/* The truth table of each input by itself. */
enum { FIRST = 0xF0, SECOND = 0xCC, THIRD = 0xAA };

/* Logic that only the root needs, and the values that it starts from. */
typedef struct Tree {
    IrInst *nodes[MAX_NODES]; /* the root is the first */
    uint32_t node_count;
    IrInst *leaves[2 * MAX_LEAVES];
    uint32_t leaf_count;
} Tree;

static int table_of(const IrInst *inst)
{
    if (inst->op != IR_MACHINE || !ir_is_vector(inst->type) ||
        inst->input_count != machine_roles[machine_row(inst)->form].count)
        return NO_TABLE;
    switch (inst->machine.row) {
    case SIMD_PAND:
    case SIMD_ANDPS:
        return FIRST & SECOND;
    case SIMD_PANDN:
    case SIMD_ANDNPS:
        return ~FIRST & SECOND;
    case SIMD_POR:
    case SIMD_ORPS:
        return FIRST | SECOND;
    case SIMD_PXOR:
    case SIMD_XORPS:
        return FIRST ^ SECOND;
    case SIMD_PTERNLOGD:
    case SIMD_PTERNLOGQ:
        return inst->machine.immediate;
    default:
        return NO_TABLE;
    }
}

static uint32_t find(IrInst *const *values, uint32_t count, const IrInst *value)
{
    uint32_t index = 0;
    while (index < count && values[index] != value)
        index++;
    return index;
}

static void add_node(Tree *tree, IrInst *node)
{
    tree->nodes[tree->node_count++] = node;
    for (uint32_t i = 0; i < node->input_count; i++) {
        IrInst *input = node->inputs[i];
        if (!machine_is_all_ones(input) && find(tree->leaves, tree->leaf_count, input) == tree->leaf_count)
            tree->leaves[tree->leaf_count++] = input;
    }
}

/* Replaces one leaf by its inputs, if there is room for them. */
static bool grow(const Selection *selection, Tree *tree)
{
    const IrInst *root = tree->nodes[0];
    for (uint32_t i = 0; i < tree->leaf_count && tree->node_count < MAX_NODES; i++) {
        IrInst *leaf = tree->leaves[i];
        if (table_of(leaf) == NO_TABLE || selection->use_counts[leaf->id] != 1 || leaf->block != root->block ||
            leaf->type != root->type)
            continue;
        Tree larger = *tree;
        larger.leaves[i] = larger.leaves[--larger.leaf_count];
        add_node(&larger, leaf);
        if (larger.leaf_count <= MAX_LEAVES) {
            *tree = larger;
            return true;
        }
    }
    return false;
}

static unsigned evaluate(const Tree *tree, const IrInst *value)
{
    static const uint8_t leaf_tables[MAX_LEAVES] = {FIRST, SECOND, THIRD};
    uint32_t leaf = find(tree->leaves, MAX_LEAVES, value);
    if (leaf < MAX_LEAVES)
        return leaf_tables[leaf];
    if (machine_is_all_ones(value))
        return UINT8_MAX;
    unsigned inputs[MAX_LEAVES] = {0};
    for (uint32_t i = 0; i < value->input_count; i++)
        inputs[i] = evaluate(tree, value->inputs[i]);
    unsigned table = 0;
    for (unsigned bit = 0; bit < 8; bit++) {
        unsigned entry = (inputs[0] >> bit & 1) << 2 | (inputs[1] >> bit & 1) << 1 | (inputs[2] >> bit & 1);
        table |= ((unsigned)table_of(value) >> entry & 1) << bit;
    }
    return table;
}

/* The first input is overwritten, so it had best die here; the last may be in memory. */
static int rank(const Selection *selection, const IrInst *leaf)
{
    bool dies = selection->use_counts[leaf->id] == 1;
    if (leaf->op == IR_VECTOR_CONST || (dies && leaf->op == IR_LOAD))
        return 2;
    return !dies;
}

/* With fewer than three, the first stands in for those that are missing. */
static void arrange_leaves(const Selection *selection, Tree *tree)
{
    IrInst **leaves = tree->leaves;
    for (uint32_t i = 1; i < tree->leaf_count; i++) {
        for (uint32_t at = i; at > 0 && rank(selection, leaves[at]) < rank(selection, leaves[at - 1]); at--) {
            IrInst *earlier = leaves[at - 1];
            leaves[at - 1] = leaves[at];
            leaves[at] = earlier;
        }
    }
    for (; tree->leaf_count < MAX_LEAVES; tree->leaf_count++)
        memmove(leaves + 1, leaves, tree->leaf_count * sizeof(IrInst *));
}

void machine_merge_logic(const Selection *selection, IrInst *root)
{
    if (!cpu_has(CPU_AVX512F) || !selection->folds_operands || table_of(root) == NO_TABLE)
        return;
    Tree tree = {0};
    add_node(&tree, root);
    while (grow(selection, &tree)) {
    }
    if (tree.node_count == 1 || tree.leaf_count == 0)
        return;
    arrange_leaves(selection, &tree);
    IrMachine machine = {.row = SIMD_PTERNLOGD, .immediate = (uint8_t)evaluate(&tree, root), .width = root->type};
    for (uint32_t i = 0; i < tree.node_count; i++)
        selection_drop_inputs(selection, tree.nodes[i]);
    root->machine = machine;
    ir_resize_inputs(selection->function, root, MAX_LEAVES);
    for (uint32_t i = 0; i < MAX_LEAVES; i++) {
        root->inputs[i] = tree.leaves[i];
        selection->use_counts[tree.leaves[i]->id]++;
    }
}
