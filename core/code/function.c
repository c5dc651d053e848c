#include "core/code/graph.h"
#include "core/code/image_addresses.h"

static bool decode_ranges(struct function *function, const struct binary *binary,
                          const struct range *ranges, size_t count) {
    g_autoptr(GArray) sorted = g_array_new(false, false, sizeof *ranges);
    g_array_append_vals(sorted, ranges, count);
    ranges_sort(sorted);
    GArray *instructions = g_array_new(false, false, sizeof(struct instruction));
    uint64_t total = 0, at = 0;
    ARRAY_EACH(struct range, range, sorted) {
        total += MIN(range->end - range->start, FUNCTION_BYTES_MAX + 1);
        for (at = MAX(at, range->start); at < range->end && total <= FUNCTION_BYTES_MAX;) {
            struct instruction instruction;
            if (!binary_decode(binary, at, &instruction))
                break;
            g_array_append_val(instructions, instruction);
            at += instruction.length;
        }
    }
    function->instructions.count = instructions->len;
    function->instructions.items = (void *)g_array_free(instructions, false);
    return total <= FUNCTION_BYTES_MAX;
}

static bool falls_through(struct function *function, int32_t i, const struct call_oracle *oracle) {
    struct instruction *instruction = &function->instructions.items[i];
    if (i + 1 == (int32_t)function->instructions.count ||
        instruction[1].address != instruction->address + instruction->length)
        return false;
    if (instruction->operation == OP_CALL && oracle) {
        struct call_effect effect = oracle->effect_of(oracle->context, instruction);
        instruction->writes &= effect.clobbers | register_bit(function->arch->link);
        return !effect.never_returns;
    }
    return instruction->operation != OP_JUMP && instruction->operation != OP_RETURN &&
           instruction->operation != OP_HALT;
}

enum mark { STARTS_BLOCK = 1 << 0, IS_TARGET = 1 << 1, RUNS_ON = 1 << 2, HAS_JUMP = 1 << 3 };

static void find_slots_of_jumps(struct function *function, const uint8_t *marks) {
    struct image_addresses known = {0};
    LIST_EACH(instruction, function->instructions) {
        if (marks[instruction - function->instructions.items] & IS_TARGET)
            known.is_address = known.is_loaded = 0;
        struct instruction whole = image_addresses_follow(&known, function->arch, *instruction);
        if ((whole.operation == OP_CALL || whole.operation == OP_JUMP) && !whole.memory.access)
            *instruction = whole;
    }
}

static uint8_t *mark_instructions(struct function *function, const struct binary *binary,
                                  const struct call_oracle *oracle, int32_t entry, GArray *jumps) {
    int32_t count = (int32_t)function->instructions.count;
    uint8_t *marks = g_new0(uint8_t, count + 1);
    jump_tables_read(function, binary, jumps);
    marks[0] = STARTS_BLOCK;
    marks[entry] = STARTS_BLOCK | IS_TARGET;
    for (int32_t i = 0; i < count; i++) {
        const struct instruction *instruction = &function->instructions.items[i];
        if ((instruction->operation == OP_BRANCH || instruction->operation == OP_JUMP) &&
            instruction->has_immediate) {
            struct jump jump = {i, function_index_at(function, (uint64_t)instruction->immediate)};
            if (jump.to != NONE)
                g_array_append_val(jumps, jump);
        }
    }
    ARRAY_EACH(struct jump, jump, jumps) {
        marks[jump->from] |= HAS_JUMP;
        marks[jump->to] |= STARTS_BLOCK | IS_TARGET;
    }
    find_slots_of_jumps(function, marks);
    for (int32_t i = 0; i < count; i++) {
        if (falls_through(function, i, oracle))
            marks[i] |= RUNS_ON;
        if (function->instructions.items[i].operation == OP_BRANCH || !(marks[i] & RUNS_ON))
            marks[i + 1] |= STARTS_BLOCK;
    }
    /* Padding that nothing reaches must not look like a way into the code after it. */
    for (int32_t i = 1; i < count; i++) {
        const struct instruction *padding = &function->instructions.items[i];
        if (padding->operation == OP_NOP && !(marks[i - 1] & RUNS_ON) && !(marks[i] & IS_TARGET)) {
            marks[i] &= ~RUNS_ON;
            marks[i + 1] |= STARTS_BLOCK;
        }
    }
    return marks;
}

static void cut_blocks(struct function *function, const uint8_t *marks) {
    size_t count = function->instructions.count;
    function->block_of = g_new(int32_t, count);
    GArray *blocks = g_array_new(false, true, sizeof(struct block));
    for (size_t i = 0; i < count; i++) {
        struct block block = {.first = (int32_t)i};
        if (marks[i] & STARTS_BLOCK)
            g_array_append_val(blocks, block);
        g_array_index(blocks, struct block, blocks->len - 1).count++;
        function->block_of[i] = (int32_t)blocks->len - 1;
    }
    g_array_set_size(blocks, blocks->len + 1); /* for computed jumps */
    function->blocks.count = blocks->len;
    function->blocks.items = (void *)g_array_free(blocks, false);
}

static void add_edge(GArray *edges, int32_t from, int32_t to) {
    struct jump edge = {from, to};
    g_array_append_val(edges, edge);
}

/* Computed jumps with no table are taken to reach all the code that nothing else reaches. They
 * meet in one empty block, which keeps the edges linear in an interpreter's dispatch loop. */
static GArray *list_edges(const struct function *function, const uint8_t *marks, GArray *jumps) {
    GArray *edges = g_array_new(false, false, sizeof(struct jump));
    int32_t hub = (int32_t)function->blocks.count - 1;
    bool computed = false;
    ARRAY_EACH(struct jump, jump, jumps)
        add_edge(edges, function->block_of[jump->from], function->block_of[jump->to]);
    for (int32_t b = 0; b < hub; b++) {
        int32_t last = function->blocks.items[b].first + function->blocks.items[b].count - 1;
        const struct instruction *end = &function->instructions.items[last];
        if (marks[last] & RUNS_ON)
            add_edge(edges, b, b + 1);
        if (end->operation == OP_JUMP && !end->has_immediate && !end->memory.in_image &&
            !(marks[last] & HAS_JUMP)) {
            add_edge(edges, b, hub);
            computed = true;
        }
    }
    for (int32_t b = 1; computed && b < hub; b++) {
        int32_t first = function->blocks.items[b].first;
        if (!(marks[first] & IS_TARGET) && !(marks[first - 1] & RUNS_ON) &&
            function->instructions.items[first].operation != OP_NOP)
            add_edge(edges, hub, b);
    }
    return edges;
}

static int by_ends(const void *a, const void *b) {
    const struct jump *left = a, *right = b;
    return left->from != right->from ? COMPARE(left->from, right->from)
                                     : COMPARE(left->to, right->to);
}

static void link_blocks(struct function *function, GArray *edges) {
    g_array_sort(edges, by_ends);
    struct jump *all = (void *)edges->data;
    struct block *blocks = function->blocks.items;
    size_t count = 0;
    for (size_t i = 0; i < edges->len; i++) {
        if (count && by_ends(&all[count - 1], &all[i]) == 0)
            continue;
        all[count++] = all[i];
        blocks[all[i].from].successors.count++;
        blocks[all[i].to].predecessors.count++;
    }
    int32_t *next = function->edges = g_new(int32_t, 2 * count + 1);
    LIST_EACH(block, function->blocks) {
        block->successors.items = next;
        block->predecessors.items = next + block->successors.count;
        next += block->successors.count + block->predecessors.count;
        block->successors.count = block->predecessors.count = 0;
    }
    for (size_t i = 0; i < count; i++) {
        struct block *from = &blocks[all[i].from], *to = &blocks[all[i].to];
        from->successors.items[from->successors.count++] = all[i].to;
        to->predecessors.items[to->predecessors.count++] = all[i].from;
    }
}

struct function *function_decode(const struct binary *binary, const struct range *ranges,
                                 size_t count, const struct call_oracle *oracle) {
    SCOPED(function) function = g_new0(struct function, 1);
    function->arch = binary_architecture(binary);
    if (!count || !decode_ranges(function, binary, ranges, count))
        return NULL;
    int32_t entry = function_index_at(function, ranges[0].start);
    if (entry == NONE)
        return NULL;
    g_autoptr(GArray) jumps = g_array_new(false, false, sizeof(struct jump));
    g_autofree uint8_t *marks = mark_instructions(function, binary, oracle, entry, jumps);
    cut_blocks(function, marks);
    function->entry = function->block_of[entry];
    g_autoptr(GArray) edges = list_edges(function, marks, jumps);
    link_blocks(function, edges);
    graph_analyse(function);
    dealt_loads_mark(function);
    return g_steal_pointer(&function);
}

void function_free(struct function *function) {
    if (!function)
        return;
    g_free(function->instructions.items);
    g_free(function->block_of);
    g_free(function->blocks.items);
    g_free(function->order.items);
    g_free(function->loops.items);
    g_free(function->edges);
    g_free(function);
}

int32_t function_index_from(const struct function *function, uint64_t address) {
    size_t low = 0, high = function->instructions.count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (function->instructions.items[middle].address < address)
            low = middle + 1;
        else
            high = middle;
    }
    return (int32_t)low;
}

int32_t function_index_at(const struct function *function, uint64_t address) {
    int32_t i = function_index_from(function, address);
    return i < (int32_t)function->instructions.count &&
                   function->instructions.items[i].address == address
               ? i
               : NONE;
}

int32_t function_index_before(const struct function *function, uint64_t address) {
    int32_t i = function_index_from(function, address) - 1;
    const struct instruction *before = i < 0 ? NULL : &function->instructions.items[i];
    return before && before->address + before->length == address ? i : NONE;
}
