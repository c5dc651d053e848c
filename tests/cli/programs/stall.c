/* 150 frames of 10 ms, of which the first and one a second later stall. A child crashes at once. */
#include <signal.h>
#include <unistd.h>

__attribute__((noinline)) void tick(int frame) {
    usleep(frame == 0 ? 300000 : frame == 30 ? 1100000 : 10000);
}

int main(void) {
    for (int frame = 0; frame <= 150; frame++) {
        tick(frame);
        if (frame == 0 && fork() == 0)
            raise(SIGABRT);
    }
    return 0;
}
