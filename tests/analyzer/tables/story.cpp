// A small game whose callers, phases and slow frames are known. The argument names what it plays.
#include "../programs/phases.h"

#include <cstdlib>
#include <map>
#include <string>
#include <thread>
#include <vector>

// After a call, this keeps it from becoming a jump.
#define STAY __asm__ volatile("" ::: "memory")

struct Body {
    long velocity;
    char rest[248];
};

struct Chunk {
    long height;
    char rest[248];
};

static std::vector<Body> bodies(COUNT);
static std::vector<Chunk> chunks(COUNT);
volatile long sink;

static inline __attribute__((always_inline)) long speed_of(const Body &body) {
    return body.velocity;
}

APART void sweep(unsigned count) {
    static unsigned next;
    for (unsigned i = 0; i < count; i++)
        sink = speed_of(bodies[scattered(next++ + sink)]);
}

APART void stream_in(unsigned count) {
    for (unsigned i = 0; i < count; i++)
        sink = chunks[scattered(i + sink)].height;
}

template <int depth, int padding = 64> APART void descend(unsigned count) {
    volatile char locals[padding];
    locals[0] = 0;
    if constexpr (depth > 1)
        descend<depth - 1>(count + locals[0]);
    else
        sweep(count + locals[0]);
    STAY;
}

APART void physics() {
    descend<12>(COUNT / 16);
    STAY;
}

APART void audio() {
    descend<12>(COUNT / 16 + sink);
    STAY;
}

void callers() {
    for (double end = cpu_seconds() + 2; cpu_seconds() < end;)
        rand() % 4 ? physics() : audio();
}

long score, lives;

template <int depth> APART void pass_on(volatile long *counter) {
    if constexpr (depth > 1)
        pass_on<depth - 1>(counter);
    else
        for (int i = 0; i < 20000; i++)
            __atomic_fetch_add(counter, 1, __ATOMIC_RELAXED);
    STAY;
}

APART void reward() {
    pass_on<9>(&score);
    STAY;
}

APART void punish() {
    pass_on<9>(&lives);
    STAY;
}

void counters() {
    for (int round = 0; round < 10; round++)
        PHASE(rand() % 2 ? reward() : punish())
}

void deep() {
    for (int round = 0; round < 6; round++)
        PHASE(descend<80>(COUNT))
}

void wide() {
    for (int round = 0; round < 6; round++)
        PHASE((descend<3, 60000>(COUNT)))
}

void threaded() {
    std::thread(deep).join();
}

void phases() {
    for (int round = 0; round < 8; round++)
        PHASE(stream_in(COUNT))
    for (int round = 0; round < 16; round++)
        PHASE(sweep(COUNT))
}

namespace game {

struct World {
    APART void tick(int frame) {
        for (double end = cpu_seconds() + 0.002; cpu_seconds() < end;)
            sweep(1000);
        if (frame % 50 == 49)
            PHASE(stream_in(5000))
    }
    APART ~World() {
        STAY;
    }
    APART void draw(int) {
        STAY;
    }
    APART void draw(float) {
        STAY;
    }
};

} // namespace game

void frames() {
    game::World world;
    for (int frame = 0; frame <= 300; frame++) {
        world.tick(frame + (int)sink);
        world.draw(frame);
        world.draw((float)frame);
    }
}

void busy() {
    for (int round = 0; round < 8; round++)
        PHASE(for (int i = 0; i < 1000; i++) sweep(1 + sink))
}

int main(int count, char **words) {
    const std::map<std::string, void (*)()> all = {
        {"callers", callers},   {"counters", counters}, {"deep", deep},     {"wide", wide},
        {"threaded", threaded}, {"phases", phases},     {"frames", frames}, {"busy", busy}};
    auto found = all.find(count == 2 ? words[1] : "");
    if (found == all.end())
        return 2;
    found->second();
    STAY;
}
