/* Three kinds of memory behaviour, none with an access that straddles two lines.
 * Usage: workloads stream|chase|compute PASSES */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { BODIES = 1 << 18, NODES = 1 << 18, TABLE_SIZE = 1024, STEPS = 1 << 19 };

struct body {
    double position, velocity;
    char rest[112];
};

struct node {
    struct node *next;
    uint64_t value;
    char rest[48];
};

static _Alignas(64) struct body bodies[BODIES];
static _Alignas(64) struct node nodes[NODES];
static uint32_t table[TABLE_SIZE];

static uint64_t next_random(uint64_t state) {
    state ^= state << 13;
    state ^= state >> 7;
    return state ^ state << 17;
}

static uint64_t stream(long passes) {
    for (int i = 0; i < BODIES; i++)
        bodies[i].velocity = i % 9;
    for (long pass = 0; pass < passes; pass++)
        for (int i = 0; i < BODIES; i++)
            bodies[i].position += bodies[i].velocity * (double)pass;
    return (uint64_t)bodies[1].position;
}

static uint64_t chase(long passes) {
    uint64_t random = 1, sum = 0;
    nodes[0].next = &nodes[0];
    for (int i = 1; i < NODES; i++) {
        struct node *before = &nodes[(random = next_random(random)) % i];
        nodes[i].next = before->next;
        nodes[i].value = i;
        before->next = &nodes[i];
    }
    const struct node *node = nodes;
    for (long step = 0; step < passes * NODES; step++, node = node->next)
        sum += node->value;
    return sum;
}

static uint64_t compute(long passes) {
    uint64_t random = 1, sum = 0;
    for (long step = 0; step < passes * STEPS; step++) {
        random = next_random(random);
        sum += table[random % TABLE_SIZE]++ * (random >> 40);
    }
    return sum;
}

int main(int argc, char **argv) {
    if (argc != 3)
        return 2;
    long passes = strtol(argv[2], NULL, 10);
    uint64_t (*workload)(long) = strcmp(argv[1], "stream") == 0  ? stream
                                 : strcmp(argv[1], "chase") == 0 ? chase
                                                                 : compute;
    printf("%llu\n", (unsigned long long)workload(passes));
    return 0;
}
