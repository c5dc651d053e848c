#include "core/code/blame.h"

#include "core/code/recipe.h"

/* Decoded functions are dropped past this many instructions; the answers stay. */
enum { INSTRUCTIONS_KEPT = 100000 };

struct blame {
    uint64_t key; /* the address, and in its top bits the kind of stop */
    uint64_t ip;
    uint16_t size;
    uint8_t access;
    bool at_entry;
    struct recipe address, stride;
    bool next_address;
};

struct decoded {
    uint64_t start;
    struct function *function;
    struct values *values;
};

struct blamer {
    struct binary *binary;
    GHashTable *blames, *functions;
    size_t instructions;
};

/* A stop that the callers do not make: at the return address of a function just entered. */
enum { STOP_CALLED = STOP_EXACT + 1 };

static void decoded_free(void *pointer) {
    struct decoded *decoded = pointer;
    values_free(decoded->values);
    function_free(decoded->function);
    g_free(decoded);
}

struct blamer *blamer_new(struct binary *binary) {
    struct blamer *blamer = g_new0(struct blamer, 1);
    blamer->binary = binary;
    blamer->blames = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL);
    blamer->functions = g_hash_table_new_full(g_int64_hash, g_int64_equal, decoded_free, NULL);
    return blamer;
}

void blamer_free(struct blamer *blamer) {
    if (!blamer)
        return;
    g_hash_table_unref(blamer->blames);
    g_hash_table_unref(blamer->functions);
    g_free(blamer);
}

static struct decoded *decode_around(struct blamer *blamer, uint64_t address) {
    struct range range;
    if (!binary_function(blamer->binary, address, &range))
        return NULL;
    struct decoded *decoded = g_hash_table_lookup(blamer->functions, &range.start);
    if (!decoded) {
        if (blamer->instructions > INSTRUCTIONS_KEPT) {
            g_hash_table_remove_all(blamer->functions);
            blamer->instructions = 0;
        }
        decoded = g_new0(struct decoded, 1);
        decoded->start = range.start;
        decoded->function = function_decode(blamer->binary, &range, 1, NULL);
        blamer->instructions += decoded->function ? decoded->function->instructions.count : 0;
        g_hash_table_add(blamer->functions, decoded);
    }
    return decoded->function ? decoded : NULL;
}

/* The access that held up the end of a block. The processor retires a comparison and its branch
 * as one, so the interrupt can come only after both. */
static int32_t access_ending(const struct function *function, int32_t last) {
    const struct instruction *end = &function->instructions.items[last];
    if (end->operation == OP_BRANCH && last > 0 &&
        function->block_of[last - 1] == function->block_of[last] &&
        (end[-1].operation == OP_COMPARE || end[-1].operation == OP_TEST))
        end = &function->instructions.items[--last];
    return end->memory.access && end->operation != OP_CALL ? last : NONE;
}

/* Where paths meet, the time is an access's only if that is the one way in, or if the others are
 * taken just once: the ways into a loop. */
static int32_t step_back(const struct function *function, int32_t at) {
    int32_t b = function->block_of[at];
    const struct block *block = &function->blocks.items[b];
    if (at != block->first)
        return access_ending(function, at - 1);
    bool heads_loop = block->loop != NONE && function->loops.items[block->loop].header == b;
    int32_t blamed = NONE, ways = 0;
    LIST_EACH(from, block->predecessors) {
        const struct block *before = &function->blocks.items[*from];
        if (heads_loop && !function_loop_holds(function, block->loop, *from))
            continue;
        ways++;
        blamed = before->count ? access_ending(function, before->first + before->count - 1) : NONE;
    }
    return ways == 1 && (heads_loop || b != function->entry) ? blamed : NONE;
}

static int32_t find_access(const struct function *function, int stop, uint64_t address,
                           int32_t at) {
    int32_t before = function_index_before(function, address);
    const struct instruction *all = function->instructions.items;
    if (stop == STOP_CALLED)
        return before != NONE && all[before].operation == OP_CALL ? before : NONE;
    if (at == NONE || stop == STOP_EXACT)
        return at;
    if (stop == STOP_TRAP && before != NONE && all[before].memory.access &&
        all[before].operation != OP_CALL && all[before].operation != OP_JUMP)
        return before;
    if (all[at].operation == OP_REPEAT)
        return at;
    return stop == STOP_TIMER ? step_back(function, at) : NONE;
}

/* Floating-point code has no immediate operands, so it reads its numbers from the binary. The time
 * at `x / 3.0` is the division's. */
static bool computes_with_literal(const struct blamer *blamer,
                                  const struct instruction *instruction) {
    return instruction->floating && instruction->latency > 1 && instruction->memory.in_image &&
           !binary_is_writable(blamer->binary, (uint64_t)instruction->memory.displacement);
}

static void work_out(struct blamer *blamer, int stop, uint64_t address, struct blame *blame) {
    struct decoded *decoded = decode_around(blamer, address - (stop == STOP_CALLED));
    if (!decoded)
        return;
    const struct function *function = decoded->function;
    int32_t at = function_index_at(function, address);
    int32_t access = find_access(function, stop, address, at);
    blame->at_entry = address == decoded->start && access == NONE && stop != STOP_EXACT;
    if (access == NONE || !function->instructions.items[access].memory.access)
        return;
    const struct instruction *instruction = &function->instructions.items[access];
    if (stop == STOP_TIMER && computes_with_literal(blamer, instruction))
        return;
    blame->ip = instruction->address;
    blame->size = instruction->memory.size;
    blame->access = instruction->memory.access;
    if (stop == STOP_CALLED || access == at) {
        blame->address = recipe_of_operand(&instruction->memory, 0);
        return;
    }
    if (!decoded->values)
        decoded->values = values_compute(function);
    blame->address = recipe_for_address(decoded->values, access, &blame->next_address);
    blame->stride = recipe_for_stride(decoded->values, access);
}

static const struct blame *blame_for(struct blamer *blamer, int stop, uint64_t address) {
    uint64_t key = address ^ (uint64_t)stop << 62;
    struct blame *blame = g_hash_table_lookup(blamer->blames, &key);
    if (!blame) {
        blame = g_new0(struct blame, 1);
        blame->key = key;
        work_out(blamer, stop, address, blame);
        g_hash_table_add(blamer->blames, blame);
    }
    return blame;
}

void blamer_fill(struct blamer *blamer, enum stop stop, uint64_t bias,
                 const struct registers *registers, uint64_t return_address,
                 struct sample *sample) {
    const struct blame *blame = blame_for(blamer, stop, sample->raw_ip - bias);
    struct registers at_call;
    if (blame->at_entry && return_address) {
        blame = blame_for(blamer, STOP_CALLED, return_address - bias);
        if (registers) {
            at_call = *registers;
            at_call.values[convention.stack_pointer] += WORD_SIZE;
            registers = &at_call;
        }
    }
    sample->ip = blame->access ? blame->ip + bias : sample->raw_ip;
    sample->access = blame->access;
    sample->size = blame->size;
    if (!registers || stop == STOP_EXACT)
        return;
    uint64_t value;
    if (!sample->address && recipe_apply(&blame->address, registers, bias, &value)) {
        sample->address = value;
        sample->flags |= blame->next_address ? SAMPLE_NEXT_ADDRESS : 0;
    }
    if (recipe_apply(&blame->stride, registers, bias, &value) && (int64_t)value == (int32_t)value)
        sample->stride = (int32_t)value;
}
