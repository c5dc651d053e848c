/* A small game without its graphics: sparks fly, and towers shoot at enemies.
 * Its structs grew the way structs do, a member at a time.
 *
 *     ./mygame [FRAMES] */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

enum { PARTICLES = 400000, ENEMIES = 400000, TOWERS = 300000, FRAMES = 80 };

struct Vec3 {
    float x, y, z;
};

struct Particle {
    struct Vec3 pos;
    struct Vec3 vel;
    char emitter[48]; /* for the effects editor */
    float colour_ramp[16];
    float size_curve[8];
    uint32_t texture;
    uint32_t born_at;
};

struct Enemy {
    int32_t health;
    uint32_t id;
    char name[56];
    int32_t armour; /* taken off every hit */
    struct Vec3 patrol[5];
    /* For the score screen. */
    uint32_t hits_taken;
    uint32_t deaths;
    uint16_t loot[28];
};

struct World {
    struct Particle *particles;
    struct Enemy **enemies;
    struct Enemy **targets; /* one for each tower */
    uint64_t seed;
    uint64_t score;
};

static uint32_t next_random(uint64_t *seed) {
    *seed = *seed * 6364136223846793005U + 1442695040888963407U;
    return *seed >> 32;
}

static void *allocate(size_t count, size_t size) {
    void *memory = aligned_alloc(64, count * size);
    if (!memory) {
        perror("mygame");
        exit(1);
    }
    return memory;
}

static struct Enemy *spawn_enemy(uint32_t id) {
    struct Enemy *enemy = allocate(1, sizeof *enemy);
    *enemy = (struct Enemy){.health = 100, .id = id, .name = "grunt", .armour = (int32_t)(id % 8)};
    return enemy;
}

static void load_level(struct World *world) {
    world->particles = allocate(PARTICLES, sizeof(struct Particle));
    for (uint32_t i = 0; i < PARTICLES; i++) {
        float speed = (float)(next_random(&world->seed) % 64);
        world->particles[i] =
            (struct Particle){.vel = {speed, 64 - speed, 1}, .emitter = "sparks", .texture = i % 7};
    }
    world->enemies = allocate(ENEMIES, sizeof(struct Enemy *));
    for (uint32_t i = 0; i < ENEMIES; i++)
        world->enemies[i] = spawn_enemy(i);
    world->targets = allocate(TOWERS, sizeof(struct Enemy *));
    for (uint32_t i = 0; i < TOWERS; i++)
        world->targets[i] = world->enemies[next_random(&world->seed) % ENEMIES];
}

__attribute__((noinline)) static void move_particles(struct Particle *particles, float seconds) {
    for (struct Particle *particle = particles; particle < particles + PARTICLES; particle++) {
        particle->vel.y -= 8 * seconds;
        particle->pos.x += particle->vel.x * seconds;
        particle->pos.y += particle->vel.y * seconds;
        particle->pos.z += particle->vel.z * seconds;
    }
}

__attribute__((noinline)) static void fire_towers(struct World *world) {
    for (int tower = 0; tower < TOWERS; tower++) {
        struct Enemy *enemy = world->targets[tower];
        enemy->health -= 10 - enemy->armour;
        enemy->hits_taken++;
    }
}

static void count_score(struct World *world) {
    for (uint32_t i = 0; i < ENEMIES; i++) {
        struct Enemy *enemy = world->enemies[i];
        enemy->deaths = (100 - enemy->health) / 100;
        world->score += enemy->deaths * 1000 + enemy->hits_taken * (enemy->id % 3);
    }
    for (uint32_t i = 0; i < PARTICLES; i++)
        world->score += (uint64_t)world->particles[i].pos.x;
}

int main(int argc, char **argv) {
    long frames = argc > 1 ? strtol(argv[1], NULL, 10) : FRAMES;
    struct World world = {.seed = 1};
    load_level(&world);
    for (long frame = 0; frame < frames; frame++) {
        move_particles(world.particles, 1.0F / 64);
        fire_towers(&world);
    }
    count_score(&world);
    printf("%ld frames, checksum %" PRIu64 "\n", frames, world.score);
    free(world.particles);
    for (uint32_t i = 0; i < ENEMIES; i++)
        free(world.enemies[i]);
    free(world.enemies);
    free(world.targets);
    return 0;
}
