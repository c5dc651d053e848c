/* A server of two threads that share a line falsely, and its client. It prints the server's process
 * id. Then, for each line of input, it makes requests for a while, and prints the 99th and 99.99th
 * percentile of their latency in microseconds. */
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <time.h>
#include <unistd.h>

enum { WORKERS = 2, ADDITIONS = 1000, REQUESTS = 100000 };

static int sockets[WORKERS][2];
static _Alignas(64) atomic_long served[WORKERS];
static double latencies[REQUESTS];

static void *serve(void *socket) {
    long rank = (int(*)[2])socket - sockets;
    for (char byte; read(sockets[rank][1], &byte, 1) == 1;) {
        for (int i = 0; i < ADDITIONS; i++)
            served[rank]++;
        if (write(sockets[rank][1], &byte, 1) != 1)
            break;
    }
    return NULL;
}

static double now_us(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec * 1e6 + (double)now.tv_nsec / 1e3;
}

static void *ask(void *socket) {
    long rank = (int(*)[2])socket - sockets;
    char byte = 0;
    for (long i = rank; i < REQUESTS; i += WORKERS) {
        double start = now_us();
        if (write(sockets[rank][0], &byte, 1) != 1 || read(sockets[rank][0], &byte, 1) != 1)
            exit(1);
        latencies[i] = now_us() - start;
    }
    return NULL;
}

static void run_on_each_socket(void *(*function)(void *)) {
    pthread_t threads[WORKERS];
    for (int i = 0; i < WORKERS; i++)
        pthread_create(&threads[i], NULL, function, &sockets[i]);
    for (int i = 0; i < WORKERS; i++)
        pthread_join(threads[i], NULL);
}

static int compare(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

int main(void) {
    for (int i = 0; i < WORKERS; i++)
        if (socketpair(AF_UNIX, SOCK_STREAM, 0, sockets[i]) != 0)
            return 1;
    pid_t server = fork();
    for (int i = 0; i < WORKERS; i++)
        close(sockets[i][server != 0]);
    if (!server) {
        run_on_each_socket(serve);
        return 0;
    }
    printf("%d\n", server);
    for (int typed; fflush(stdout) == 0 && (typed = getchar()) != EOF;) {
        if (typed != '\n')
            continue;
        run_on_each_socket(ask);
        qsort(latencies, REQUESTS, sizeof *latencies, compare);
        printf("%f %f\n", latencies[REQUESTS - REQUESTS / 100],
               latencies[REQUESTS - REQUESTS / 10000]);
    }
    return 0;
}
