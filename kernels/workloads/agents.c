/* Two loops use different small parts of each agent: one walks it, the other tires it. */
#include "kernels/workloads/checksum.h"
#include "kernels/workloads/kernels.h"

enum { FULL_ENERGY = 1 << 10 };

/* An agent that runs out of energy eats. This is written without a branch, to serve vectors too. */
#define TIRE(energy, appetite) ((energy) = ((energy) - (appetite)) & (FULL_ENERGY - 1))

struct AgentState {
    float x, y, dx, dy;
    uint32_t energy, appetite;
};

static struct AgentState first_state(size_t i) {
    return (struct AgentState){i % 300,         i % 200,         i % 3,
                               0.25f * (i % 7), i % FULL_ENERGY, 1 + i % 9};
}

static uint64_t add_state(uint64_t sum, float x, float y, uint32_t energy) {
    return checksum_add(checksum_add_float(checksum_add_float(sum, x), y), energy);
}

/* The first two layouts are arrays of structs. */

#define STRUCT_LAYOUT(prefix, type)                                                                \
    static void *prefix##_create(struct arena *arena, size_t count) {                              \
        struct type *agents = ARENA_ARRAY(arena, struct type, count);                              \
        for (size_t i = 0; i < count; i++) {                                                       \
            struct AgentState s = first_state(i);                                                  \
            agents[i] = (struct type){s.x, s.y, s.dx, s.dy, .energy = s.energy, s.appetite};       \
        }                                                                                          \
        return agents;                                                                             \
    }                                                                                              \
    static uint64_t prefix##_checksum(const void *data, size_t count) {                            \
        uint64_t sum = 0;                                                                          \
        for (const struct type *a = data, *end = a + count; a < end; a++)                          \
            sum = add_state(sum, a->x, a->y, a->energy);                                           \
        return sum;                                                                                \
    }

struct Agent {
    float x, y, dx, dy;
    char name[32];
    uint32_t route[12];
    uint32_t energy, appetite;
    uint32_t friends[12];
};
STRUCT_LAYOUT(aos, Agent)

static void aos_live(void *data, struct kernel_pass pass) {
    struct Agent *agents = data;
    for (size_t i = 0; i < pass.count; i++) {
        agents[i].x += agents[i].dx;
        agents[i].y += agents[i].dy;
    }
    for (size_t i = 0; i < pass.count; i++)
        TIRE(agents[i].energy, agents[i].appetite);
}

/* The hot fields in one array. Each loop still fetches the other's. */
STRUCT_LAYOUT(hotcold, AgentState)

static void hotcold_live(void *data, struct kernel_pass pass) {
    struct AgentState *states = data;
    for (size_t i = 0; i < pass.count; i++) {
        states[i].x += states[i].dx;
        states[i].y += states[i].dy;
    }
    for (size_t i = 0; i < pass.count; i++)
        TIRE(states[i].energy, states[i].appetite);
}

/* The last two keep each field in an array. */

#define PLACE(arrays, i, state)                                                                    \
    ((arrays)->x[i] = (state).x, (arrays)->y[i] = (state).y, (arrays)->dx[i] = (state).dx,         \
     (arrays)->dy[i] = (state).dy, (arrays)->energy[i] = (state).energy,                           \
     (arrays)->appetite[i] = (state).appetite)

#define WALK_LANES(set, arrays, count)                                                             \
    for (size_t i = 0; i < (count); i += SIMD_LANES(set)) {                                        \
        FLOATS_AT(set, (arrays)->x[i]) += FLOATS_AT(set, (arrays)->dx[i]);                         \
        FLOATS_AT(set, (arrays)->y[i]) += FLOATS_AT(set, (arrays)->dy[i]);                         \
    }

#define TIRE_LANES(set, arrays, count)                                                             \
    for (size_t i = 0; i < (count); i += SIMD_LANES(set))                                          \
        TIRE(INTS_AT(set, (arrays)->energy[i]), INTS_AT(set, (arrays)->appetite[i]));

struct Agents {
    float *x, *y, *dx, *dy;
    uint32_t *energy, *appetite;
};

static void *soa_create(struct arena *arena, size_t count) {
    struct Agents *a = ARENA_ARRAY(arena, struct Agents, 1);
    a->x = ARENA_ARRAY(arena, float, count);
    a->y = ARENA_ARRAY(arena, float, count);
    a->dx = ARENA_ARRAY(arena, float, count);
    a->dy = ARENA_ARRAY(arena, float, count);
    a->energy = ARENA_ARRAY(arena, uint32_t, count);
    a->appetite = ARENA_ARRAY(arena, uint32_t, count);
    for (size_t i = 0; i < count; i++) {
        struct AgentState state = first_state(i);
        PLACE(a, i, state);
    }
    return a;
}

#define SOA_LIVE(name, set)                                                                        \
    void name(const struct Agents *restrict agents, size_t count) {                                \
        WALK_LANES(set, agents, count)                                                             \
        TIRE_LANES(set, agents, count)                                                             \
    }
SIMD_PATHS(soa_paths, SOA_LIVE);

static void soa_live(void *data, struct kernel_pass pass) {
    soa_paths[pass.simd](data, pass.count);
}

static uint64_t soa_checksum(const void *data, size_t count) {
    const struct Agents *a = data;
    uint64_t sum = 0;
    for (size_t i = 0; i < count; i++)
        sum = add_state(sum, a->x[i], a->y[i], a->energy[i]);
    return sum;
}

enum { LANES = SIMD_MAX_LANES };

struct AgentBlock {
    float x[LANES], y[LANES], dx[LANES], dy[LANES];
    uint32_t energy[LANES], appetite[LANES];
};

static void *aosoa_create(struct arena *arena, size_t count) {
    struct AgentBlock *blocks = ARENA_ARRAY(arena, struct AgentBlock, count / LANES);
    for (size_t i = 0; i < count; i++) {
        struct AgentState state = first_state(i);
        PLACE(&blocks[i / LANES], i % LANES, state);
    }
    return blocks;
}

#define AOSOA_LIVE(name, set)                                                                      \
    void name(struct AgentBlock *blocks, size_t count) {                                           \
        for (struct AgentBlock *block = blocks; block < blocks + count / LANES; block++)           \
            WALK_LANES(set, block, LANES)                                                          \
        for (struct AgentBlock *block = blocks; block < blocks + count / LANES; block++)           \
            TIRE_LANES(set, block, LANES)                                                          \
    }
SIMD_PATHS(aosoa_paths, AOSOA_LIVE);

static void aosoa_live(void *data, struct kernel_pass pass) {
    aosoa_paths[pass.simd](data, pass.count);
}

static uint64_t aosoa_checksum(const void *data, size_t count) {
    uint64_t sum = 0;
    for (const struct AgentBlock *b = data, *end = b + count / LANES; b < end; b++)
        for (size_t i = 0; i < LANES; i++)
            sum = add_state(sum, b->x[i], b->y[i], b->energy[i]);
    return sum;
}

const struct kernel kernel_agents = {
    .name = "agents",
    .summary = "two loops use different parts of a large struct",
    .answer = {ADVICE_SOA, "Agent", "Agent.x Agent.y Agent.d* Agent.energy Agent.appetite"},
    .threads = 1,
    .element_size = sizeof(struct Agent),
    .default_bytes = 128 << 20,
    .fast = "soa",
    .layouts = {{"aos", aos_create, aos_live, .checksum = aos_checksum},
                {"hotcold", hotcold_create, hotcold_live, .checksum = hotcold_checksum},
                {"soa", soa_create, soa_live, .checksum = soa_checksum, .vectorised = true},
                {"aosoa", aosoa_create, aosoa_live, .checksum = aosoa_checksum,
                 .vectorised = true}},
};
