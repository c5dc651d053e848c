/* A toy router. It ran on one thread until that fell behind, so receiving and sending each got a
 * thread and a core of their own. They share no variable and take no lock, and yet the router
 * became slower than before.
 *
 *     ./router [MILLIONS_OF_PACKETS] */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE // NOLINT(bugprone-reserved-identifier): glibc asks for it
#endif
#include <inttypes.h>
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>

/* The counters are atomic so that a status page can read them at any time. */
struct Port {
    _Atomic uint64_t rx_packets;
    _Atomic uint64_t tx_packets;
    _Atomic uint64_t rx_bytes; /* without the frame check sequence */
    _Atomic uint64_t tx_bytes;
    char name[16];
};

static struct Port port = {.name = "eth0"};
static long packets = 10000000;

/* Takes the nth of the CPUs that this process may use, if it has that many. */
static void pin_to_cpu(int nth) {
    cpu_set_t allowed, chosen;
    if (sched_getaffinity(0, sizeof allowed, &allowed) != 0)
        return;
    CPU_ZERO(&chosen);
    for (int cpu = 0; cpu < CPU_SETSIZE; cpu++)
        if (CPU_ISSET(cpu, &allowed) && nth-- == 0)
            CPU_SET(cpu, &chosen);
    sched_setaffinity(0, sizeof chosen, &chosen);
}

static uint32_t next_length(uint32_t *seed) {
    *seed = *seed * 1664525 + 1013904223;
    return 64 + (*seed >> 22);
}

static void *receive(void *argument) {
    struct Port *from = argument;
    pthread_setname_np(pthread_self(), "receive");
    pin_to_cpu(0);
    uint32_t seed = 1;
    for (long left = packets; left > 0; left--) {
        atomic_fetch_add_explicit(&from->rx_packets, 1, memory_order_relaxed);
        atomic_fetch_add_explicit(&from->rx_bytes, next_length(&seed), memory_order_relaxed);
    }
    return NULL;
}

static void *transmit(void *argument) {
    struct Port *to = argument;
    pthread_setname_np(pthread_self(), "transmit");
    pin_to_cpu(1);
    uint32_t seed = 2;
    for (long left = packets; left > 0; left--) {
        atomic_fetch_add_explicit(&to->tx_packets, 1, memory_order_relaxed);
        atomic_fetch_add_explicit(&to->tx_bytes, next_length(&seed), memory_order_relaxed);
    }
    return NULL;
}

int main(int argc, char **argv) {
    if (argc > 1)
        packets = strtol(argv[1], NULL, 10) * 1000000;
    pthread_t receiver, transmitter;
    if (pthread_create(&receiver, NULL, receive, &port) != 0 ||
        pthread_create(&transmitter, NULL, transmit, &port) != 0) {
        fputs("router: cannot start a thread\n", stderr);
        return 1;
    }
    pthread_join(receiver, NULL);
    pthread_join(transmitter, NULL);
    printf("%s: received %" PRIu64 " packets, %" PRIu64 " bytes\n", port.name, port.rx_packets,
           port.rx_bytes);
    printf("%s: sent %" PRIu64 " packets, %" PRIu64 " bytes\n", port.name, port.tx_packets,
           port.tx_bytes);
    return 0;
}
