/* gate SCENARIO COUNT [STATUS]: ways of sharing a line, and of only seeming to. */
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

enum { LINE = 64, MUCH_MORE = 10000 };

static struct {
    _Alignas(LINE) _Atomic long rx;
    _Atomic long tx;
    _Alignas(LINE) _Atomic long far;
} port;
static long count;
static pthread_barrier_t barrier;

static void *bump(void *counter) {
    for (long i = 0, end = count; i < end; i++)
        ++*(_Atomic long *)counter;
    return NULL;
}

static void *bump_after_barrier(void *counter) {
    pthread_barrier_wait(&barrier);
    return bump(counter);
}

static void *bump_in_turn(void *counter) {
    for (int turn = 0; turn < 4; turn++) {
        if (turn % 2 == (counter == &port.rx))
            bump(counter);
        pthread_barrier_wait(&barrier);
    }
    return NULL;
}

static void *become_true(void *counter) {
    bump(counter);
    execlp("true", "true", NULL);
    abort();
}

static void in_two_threads(void *(*work)(void *), void *first, void *second) {
    pthread_t threads[2];
    pthread_barrier_init(&barrier, NULL, 2);
    pthread_create(&threads[0], NULL, work, first);
    pthread_create(&threads[1], NULL, work, second);
    pthread_join(threads[0], NULL);
    pthread_join(threads[1], NULL);
}

static void in_a_thread(void *(*work)(void *), void *counter) {
    pthread_t thread;
    pthread_create(&thread, NULL, work, counter);
    pthread_join(thread, NULL);
}

static void in_two_processes(void) {
    long *slots = mmap(NULL, LINE, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    pid_t child = fork();
    bump(slots + !child);
    if (!child)
        _exit(0);
    wait(NULL);
}

static void in_a_killed_worker(void) {
    int done[2];
    char byte = 0;
    if (pipe(done))
        abort();
    pid_t worker = fork();
    if (!worker) {
        in_two_threads(bump, &port.rx, &port.tx);
        if (write(done[1], &byte, 1))
            pause();
    }
    if (read(done[0], &byte, 1))
        kill(worker, SIGKILL);
    wait(NULL);
}

static void beside_arithmetic(void) {
    in_two_threads(bump, &port.rx, &port.tx);
    for (long i = 0; i < count * MUCH_MORE / 2; i++)
        __asm__ volatile("nop; nop");
}

int main(int argc, char **argv) {
    if (argc < 3)
        return 2;
    const char *scenario = argv[1];
    count = strtol(argv[2], NULL, 10);
    if (!strcmp(scenario, "shared"))
        in_two_threads(bump, &port.rx, &port.tx);
    else if (!strcmp(scenario, "woken"))
        in_two_threads(bump_after_barrier, &port.rx, &port.tx);
    else if (!strcmp(scenario, "padded"))
        in_two_threads(bump, &port.rx, &port.far);
    else if (!strcmp(scenario, "phases"))
        in_two_threads(bump_in_turn, &port.rx, &port.tx);
    else if (!strcmp(scenario, "joined"))
        in_a_thread(bump, &port.rx), in_a_thread(bump, &port.tx);
    else if (!strcmp(scenario, "processes"))
        in_two_processes();
    else if (!strcmp(scenario, "killed"))
        in_a_killed_worker();
    else if (!strcmp(scenario, "exec"))
        in_a_thread(become_true, &port.rx);
    else if (!strcmp(scenario, "slight"))
        beside_arithmetic();
    else
        bump(&port.rx);
    if (!strcmp(scenario, "crash"))
        abort();
    return argc > 3 ? (int)strtol(argv[3], NULL, 10) : 0;
}
