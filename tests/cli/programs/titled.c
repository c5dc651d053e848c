/* Takes its first argument as its title, as servers do. Two threads then share a line until stdin
 * has a byte or ends. */
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>

static struct { atomic_long left, right; } counters;
static atomic_bool done;

static void *count(void *counter) {
    for (long i = 0; i < 300000 || !done; i++)
        ++*(atomic_long *)counter;
    return NULL;
}

int main(int argc, char **argv) {
    if (argc < 2)
        return 2;
    prctl(PR_SET_NAME, argv[1]);
    memmove(argv[0], argv[1], strlen(argv[1]) + 1);
    pthread_t left, right;
    pthread_create(&left, NULL, count, &counters.left);
    pthread_create(&right, NULL, count, &counters.right);
    puts("ready");
    fflush(stdout);
    getchar();
    done = 1;
    pthread_join(left, NULL);
    return pthread_join(right, NULL);
}
