// One loop for each thing that only the run itself can tell.
#include "../programs/phases.h"

#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <map>
#include <vector>

namespace zoo {

struct Animal {
    virtual ~Animal() = default;
    virtual void feed() = 0;
};

struct Lion : Animal {
    APART void feed() override {
        meals++;
    }
    char name[200] = {};
    long meals = 0;
};

struct Mouse : Animal {
    APART void feed() override {
        crumbs++;
    }
    long crumbs = 0;
};

} // namespace zoo

struct Packet {
    long length;
    char header[56];
    long errors;
    char body[120];
    long retries;
    char trailer[56];
    long checksum;
    char rest[56];
};

struct Link {
    std::vector<Packet> packets = std::vector<Packet>(COUNT);
    std::map<long, long> routes;
};

enum { CELLS = 25 << 17, SCRATCH_BYTES = 40 << 20 };
long sum;

APART void feed_all(const std::vector<zoo::Animal *> &animals) {
    for (zoo::Animal *animal : animals)
        animal->feed();
}

APART void verify(const Packet *packet) {
    sum += packet->checksum;
}

APART void receive(Link &link) {
    for (unsigned i = 0; i < COUNT; i++) {
        Packet &packet = link.packets[scattered(i)];
        if (packet.length < 0)
            packet.errors++;
        if (packet.length & 1)
            packet.retries++;
        verify(&packet);
    }
}

// The load overwrites its own index, so no sample shows its address.
APART long look(const int *cells, unsigned long state) {
    return cells[(state >> 32) * CELLS >> 32];
}

APART void wander(const int *cells) {
    static unsigned long state;
    for (unsigned i = 0; i < COUNT; i++)
        state = state * 6364136223846793005U + 2 * look(cells, state) + 1;
}

APART void route(Link &link) {
    for (unsigned i = 0; i < 2000; i++)
        link.routes[i] = i;
    link.routes.clear();
}

APART void scribble() {
    auto *scratch = static_cast<double *>(malloc(SCRATCH_BYTES));
    for (size_t i = 0; scratch && i < SCRATCH_BYTES / sizeof *scratch; i += 512)
        scratch[i] = 1;
    __asm__ volatile("" : : "r"(scratch) : "memory");
    free(scratch);
}

// With an argument, it only receives, and for long enough to call a path rare.
int main(int argc, char **) {
    std::vector<zoo::Animal *> animals(COUNT);
    for (unsigned i = 0; i < COUNT; i++)
        animals[scattered(i)] = i % 8 ? static_cast<zoo::Animal *>(new zoo::Lion) : new zoo::Mouse;
    Link link;
    for (unsigned i = 0; i < COUNT; i++)
        link.packets[i].length = i;
    std::vector<int> cells(CELLS, 1);
    long passes = 0;
    for (int round = 0; argc > 1 && round < 50; round++)
        PHASE(receive(link))
    if (argc > 1)
        std::_Exit(0);
    for (int round = 0; round < 6; round++) {
        PHASE(feed_all(animals))
        PHASE(receive(link); passes++)
        PHASE(wander(cells.data()))
    }
    for (int round = 0; round < 2; round++) {
        PHASE(route(link))
        PHASE(scribble())
    }
    printf("%ld\n", passes * COUNT);
    fflush(stdout);
    std::_Exit(0);
}
