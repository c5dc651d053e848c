/* Walks a large array until it is killed; SIGUSR1 moves it on to another type. */
#include <signal.h>
#include <stdio.h>

enum { COUNT = 1 << 18, STEP = 4099 };

struct Early {
    long value;
    char rest[248];
} early[COUNT];

struct Late {
    long value;
    char rest[248];
} late[COUNT];

static volatile sig_atomic_t is_late;

static void move_on(int number) {
    is_late = number;
}

int main(void) {
    signal(SIGUSR1, move_on);
    for (long i = 0; i < COUNT; i++)
        early[i].value = late[i].value = i;
    puts("ready");
    fflush(stdout);
    for (;;) {
        if (is_late)
            for (long i = 0; i < COUNT; i++)
                late[i * STEP % COUNT].value++;
        else
            for (long i = 0; i < COUNT; i++)
                early[i * STEP % COUNT].value++;
    }
}
