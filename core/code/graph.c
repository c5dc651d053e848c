#include "core/code/graph.h"

enum { VISITED = -2 };

struct visit {
    int32_t block;
    size_t next;
};

/* Appends the blocks first reached from `root`, in reverse postorder. */
static void order_from(struct function *function, int32_t root, struct visit *stack) {
    struct block *blocks = function->blocks.items;
    int32_t *order = function->order.items;
    size_t first = function->order.count, depth = 0;
    stack[depth++] = (struct visit){root, 0};
    blocks[root].rank = VISITED;
    while (depth) {
        struct visit *top = &stack[depth - 1];
        if (top->next == blocks[top->block].successors.count) {
            order[function->order.count++] = stack[--depth].block;
            continue;
        }
        int32_t successor = blocks[top->block].successors.items[top->next++];
        if (blocks[successor].rank == NONE) {
            blocks[successor].rank = VISITED;
            stack[depth++] = (struct visit){successor, 0};
        }
    }
    for (size_t low = first, high = function->order.count - 1; low < high; low++, high--) {
        int32_t swapped = order[low];
        order[low] = order[high];
        order[high] = swapped;
    }
    for (size_t i = first; i < function->order.count; i++)
        blocks[order[i]].rank = (int32_t)i;
}

static int32_t common_dominator(const struct block *blocks, int32_t a, int32_t b) {
    while (a != b && a != NONE && b != NONE) {
        if (blocks[a].rank > blocks[b].rank)
            a = blocks[a].dominator;
        else
            b = blocks[b].dominator;
    }
    return a == b ? a : NONE;
}

/* Cooper, Harvey and Kennedy's iteration, over the blocks order[first..end). */
static void find_dominators(struct function *function, size_t first, size_t end) {
    struct block *blocks = function->blocks.items;
    int32_t root = function->order.items[first];
    for (bool changed = true; changed;) {
        changed = false;
        for (size_t i = first + 1; i < end; i++) {
            struct block *block = &blocks[function->order.items[i]];
            int32_t dominator = NONE;
            LIST_EACH(from, block->predecessors) {
                int32_t rank = blocks[*from].rank;
                if (rank < (int32_t)first || (*from != root && blocks[*from].dominator == NONE))
                    continue;
                dominator = dominator == NONE ? *from : common_dominator(blocks, dominator, *from);
            }
            changed |= dominator != block->dominator;
            block->dominator = dominator;
        }
    }
}

bool function_dominates(const struct function *function, int32_t block, int32_t other) {
    const struct block *blocks = function->blocks.items;
    while (other != NONE && blocks[other].rank > blocks[block].rank)
        other = blocks[other].dominator;
    return other == block;
}

/* Walks back from the latches. Inner loops exist already, and are stepped over by their header. */
static void gather_loop(struct function *function, int32_t header, GArray *pending) {
    struct block *blocks = function->blocks.items;
    struct code_loop *loops = function->loops.items;
    int32_t loop = (int32_t)function->loops.count++;
    loops[loop] = (struct code_loop){header, NONE};
    blocks[header].loop = loop;
    while (pending->len) {
        int32_t block = g_array_index(pending, int32_t, pending->len - 1);
        g_array_set_size(pending, pending->len - 1);
        int32_t inner = blocks[block].loop;
        while (inner != NONE && loops[inner].parent != NONE)
            inner = loops[inner].parent;
        if (inner == loop || !function_dominates(function, header, block))
            continue;
        if (inner == NONE) {
            blocks[block].loop = loop;
        } else {
            loops[inner].parent = loop;
            block = loops[inner].header;
        }
        g_array_append_vals(pending, blocks[block].predecessors.items,
                            blocks[block].predecessors.count);
    }
}

static void find_loops(struct function *function) {
    function->loops.items = g_new(struct code_loop, function->blocks.count);
    g_autoptr(GArray) pending = g_array_new(false, false, sizeof(int32_t));
    for (size_t i = function->order.count; i-- > 0;) {
        int32_t header = function->order.items[i];
        LIST_EACH(from, function->blocks.items[header].predecessors)
            if (function_dominates(function, header, *from))
                g_array_append_val(pending, *from);
        if (pending->len)
            gather_loop(function, header, pending);
    }
}

static void analyse_from(struct function *function, int32_t root, struct visit *stack) {
    size_t first = function->order.count;
    order_from(function, root, stack);
    find_dominators(function, first, function->order.count);
}

void graph_analyse(struct function *function) {
    function->order.items = g_new0(int32_t, function->blocks.count);
    g_autofree struct visit *stack = g_new(struct visit, function->blocks.count);
    LIST_EACH(block, function->blocks)
        block->rank = block->dominator = block->loop = NONE;
    analyse_from(function, function->entry, stack);
    /* Landing pads, and the targets of jumps from outside. */
    for (int32_t b = 0; b < (int32_t)function->blocks.count; b++) {
        const struct block *block = &function->blocks.items[b];
        if (block->rank == NONE && block->count &&
            function->instructions.items[block->first].operation != OP_NOP)
            analyse_from(function, b, stack);
    }
    find_loops(function);
}

bool function_loop_holds(const struct function *function, int32_t loop, int32_t block) {
    int32_t inner = block == NONE ? NONE : function->blocks.items[block].loop;
    while (inner != NONE && inner != loop)
        inner = function->loops.items[inner].parent;
    return inner != NONE;
}

int32_t function_loop_at(const struct function *function, int32_t instruction) {
    return function->blocks.items[function->block_of[instruction]].loop;
}
