/* A master with as many workers as its argument says, of which every second has a parent of its own
 * in between. Each line of input is a command, answered with the pids that did the work:
 *   old    each worker works, in turn      new    a new child works
 *   exec   a new child starts anew, and works
 * All exit when the input ends. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum { WORKERS_MAX = 400, ALL_WORK_MS = 240, WORK_MS_MIN = 12 };

struct Stats {
    _Atomic long served;
} stats;

static void work(long ms) {
    for (clock_t end = clock() + ms * (CLOCKS_PER_SEC / 1000); clock() < end;)
        for (int i = 0; i < 20000; i++)
            stats.served++;
    dprintf(STDOUT_FILENO, "%d ", getpid());
}

static int orders[WORKERS_MAX], done[2];

static void start_worker(int number, long ms) {
    int ends[2];
    if (pipe(ends) != 0)
        exit(1);
    orders[number] = ends[1];
    if (fork()) {
        close(ends[0]);
        return;
    }
    for (int i = 0; i <= number; i++)
        close(orders[i]);
    if (number % 2 && fork())
        _exit(wait(NULL) < 0);
    for (char byte = 0; write(done[1], &byte, 1) == 1 && read(ends[0], &byte, 1) == 1;)
        work(ms);
    _exit(0);
}

int main(int argc, char **argv) {
    if (argc < 2) {
        work(ALL_WORK_MS / 2);
        return 0;
    }
    int count = (int)strtol(argv[1], NULL, 10);
    char line[16];
    if (count > WORKERS_MAX || pipe(done) != 0)
        return 1;
    for (int i = 0; i < count; i++) {
        start_worker(i, WORK_MS_MIN + ALL_WORK_MS / count);
        if (read(done[0], line, 1) != 1)
            return 1;
    }
    dprintf(STDOUT_FILENO, "ready\n");
    while (fgets(line, sizeof line, stdin)) {
        if (strcmp(line, "old\n") == 0) {
            for (int i = 0; i < count; i++)
                if (write(orders[i], line, 1) != 1 || read(done[0], line, 1) != 1)
                    return 1;
        } else if (fork()) {
            wait(NULL);
        } else {
            if (strcmp(line, "exec\n") == 0)
                execl("/proc/self/exe", "worker", NULL);
            work(ALL_WORK_MS / 2);
            _exit(0);
        }
        dprintf(STDOUT_FILENO, "\n");
    }
    for (int i = 0; i < count; i++)
        close(orders[i]);
    while (wait(NULL) > 0)
        continue;
    return 0;
}
