/* One loop moves particles, and needs 24 of the 168 bytes that describe each. */
#include "kernels/workloads/checksum.h"
#include "kernels/workloads/kernels.h"

static const float STEP = 1.0f / 64;

struct Motion {
    float x, y, z, vx, vy, vz;
};

struct Look {
    float colour[4], transform[16];
    char emitter[56];
    uint64_t id;
};

static struct Motion first_motion(size_t i) {
    return (struct Motion){i % 640, i % 480, i % 100, i % 11, i % 13, 1 + i % 5};
}

static uint64_t add_position(uint64_t sum, float x, float y, float z) {
    return checksum_add_float(checksum_add_float(checksum_add_float(sum, x), y), z);
}

/* An array of structs. */

struct Particle {
    float x, y, z, vx, vy, vz;
    struct Look look;
};

static void *aos_create(struct arena *arena, size_t count) {
    struct Particle *particles = ARENA_ARRAY(arena, struct Particle, count);
    for (size_t i = 0; i < count; i++) {
        struct Motion m = first_motion(i);
        particles[i] = (struct Particle){m.x, m.y, m.z, m.vx, m.vy, m.vz, .look.id = i};
    }
    return particles;
}

static void aos_move(void *data, struct kernel_pass pass) {
    struct Particle *particles = data;
    for (size_t i = 0; i < pass.count; i++) {
        particles[i].x += particles[i].vx * STEP;
        particles[i].y += particles[i].vy * STEP;
        particles[i].z += particles[i].vz * STEP;
    }
}

static uint64_t aos_checksum(const void *data, size_t count) {
    uint64_t sum = 0;
    for (const struct Particle *p = data, *end = p + count; p < end; p++)
        sum = add_position(sum, p->x, p->y, p->z);
    return sum;
}

/* The hot fields in one array. The cold ones would lie in another, which no pass touches. */

static void *hotcold_create(struct arena *arena, size_t count) {
    struct Motion *motions = ARENA_ARRAY(arena, struct Motion, count);
    for (size_t i = 0; i < count; i++)
        motions[i] = first_motion(i);
    return motions;
}

static void hotcold_move(void *data, struct kernel_pass pass) {
    struct Motion *motions = data;
    for (size_t i = 0; i < pass.count; i++) {
        motions[i].x += motions[i].vx * STEP;
        motions[i].y += motions[i].vy * STEP;
        motions[i].z += motions[i].vz * STEP;
    }
}

static uint64_t hotcold_checksum(const void *data, size_t count) {
    uint64_t sum = 0;
    for (const struct Motion *m = data, *end = m + count; m < end; m++)
        sum = add_position(sum, m->x, m->y, m->z);
    return sum;
}

/* The last two layouts both keep each field in an array. */

#define PLACE(arrays, i, motion)                                                                   \
    ((arrays)->x[i] = (motion).x, (arrays)->y[i] = (motion).y, (arrays)->z[i] = (motion).z,        \
     (arrays)->vx[i] = (motion).vx, (arrays)->vy[i] = (motion).vy, (arrays)->vz[i] = (motion).vz)

#define MOVE_LANES(set, arrays, count)                                                             \
    for (size_t i = 0; i < (count); i += SIMD_LANES(set)) {                                        \
        FLOATS_AT(set, (arrays)->x[i]) += FLOATS_AT(set, (arrays)->vx[i]) * STEP;                  \
        FLOATS_AT(set, (arrays)->y[i]) += FLOATS_AT(set, (arrays)->vy[i]) * STEP;                  \
        FLOATS_AT(set, (arrays)->z[i]) += FLOATS_AT(set, (arrays)->vz[i]) * STEP;                  \
    }

/* A struct of arrays. */

struct Particles {
    float *x, *y, *z, *vx, *vy, *vz;
};

static void *soa_create(struct arena *arena, size_t count) {
    struct Particles *p = ARENA_ARRAY(arena, struct Particles, 1);
    float **arrays[] = {&p->x, &p->y, &p->z, &p->vx, &p->vy, &p->vz};
    for (size_t i = 0; i < G_N_ELEMENTS(arrays); i++)
        *arrays[i] = ARENA_ARRAY(arena, float, count);
    for (size_t i = 0; i < count; i++) {
        struct Motion motion = first_motion(i);
        PLACE(p, i, motion);
    }
    return p;
}

#define SOA_MOVE(name, set)                                                                        \
    void name(const struct Particles *restrict particles, size_t count) {                          \
        MOVE_LANES(set, particles, count)                                                          \
    }
SIMD_PATHS(soa_paths, SOA_MOVE);

static void soa_move(void *data, struct kernel_pass pass) {
    soa_paths[pass.simd](data, pass.count);
}

static uint64_t soa_checksum(const void *data, size_t count) {
    const struct Particles *p = data;
    uint64_t sum = 0;
    for (size_t i = 0; i < count; i++)
        sum = add_position(sum, p->x[i], p->y[i], p->z[i]);
    return sum;
}

/* An array of structs of short arrays, each a cache line long. */

enum { LANES = SIMD_MAX_LANES };

struct ParticleBlock {
    float x[LANES], y[LANES], z[LANES], vx[LANES], vy[LANES], vz[LANES];
};

static void *aosoa_create(struct arena *arena, size_t count) {
    struct ParticleBlock *blocks = ARENA_ARRAY(arena, struct ParticleBlock, count / LANES);
    for (size_t i = 0; i < count; i++) {
        struct Motion motion = first_motion(i);
        PLACE(&blocks[i / LANES], i % LANES, motion);
    }
    return blocks;
}

#define AOSOA_MOVE(name, set)                                                                      \
    void name(struct ParticleBlock *blocks, size_t count) {                                        \
        for (struct ParticleBlock *block = blocks; block < blocks + count / LANES; block++)        \
            MOVE_LANES(set, block, LANES)                                                          \
    }
SIMD_PATHS(aosoa_paths, AOSOA_MOVE);

static void aosoa_move(void *data, struct kernel_pass pass) {
    aosoa_paths[pass.simd](data, pass.count);
}

static uint64_t aosoa_checksum(const void *data, size_t count) {
    uint64_t sum = 0;
    for (const struct ParticleBlock *b = data, *end = b + count / LANES; b < end; b++)
        for (size_t i = 0; i < LANES; i++)
            sum = add_position(sum, b->x[i], b->y[i], b->z[i]);
    return sum;
}

const struct kernel kernel_particles = {
    .name = "particles",
    .summary = "one loop uses a few fields of a large struct",
    .answer = {ADVICE_SPLIT, "Particle", "Particle.x Particle.y Particle.z Particle.v*"},
    .threads = 1,
    .element_size = sizeof(struct Particle),
    .default_bytes = 128 << 20,
    .fast = "hotcold",
    .layouts = {{"aos", aos_create, aos_move, .checksum = aos_checksum},
                {"hotcold", hotcold_create, hotcold_move, .checksum = hotcold_checksum},
                {"soa", soa_create, soa_move, .checksum = soa_checksum, .vectorised = true},
                {"aosoa", aosoa_create, aosoa_move, .checksum = aosoa_checksum,
                 .vectorised = true}},
};
