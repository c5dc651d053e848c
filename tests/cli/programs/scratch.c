/* Faults a buffer in again and again. A macro sets what glibc's trim threshold does to it. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#ifndef IF_SET
#define IF_SET
#endif

enum { BYTES = 40 << 20, PAGE = 4096, ROUNDS = 2 };

int main(void) {
    long sum = 0;
    for (int round = 0; round < ROUNDS; round++) {
        volatile char *buffer = malloc(BYTES);
        for (int at = 0; at < BYTES; at += PAGE)
            buffer[at] = 1;
        sum += buffer[0];
        free((char *)buffer);
    }
    const char *tunables = getenv("GLIBC_TUNABLES");
    if (tunables && strstr(tunables, "trim_threshold")) {
        IF_SET;
    } else {
        usleep(200000);
    }
    printf("%ld\n", sum);
    return 0;
}
