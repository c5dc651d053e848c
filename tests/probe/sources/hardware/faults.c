/* Takes page faults at known fields, on two threads: three on `header` for each one on `trailer`.
 */
#include <pthread.h>
#include <stdlib.h>
#include <sys/mman.h>

enum { PAGE = 4096, BLOCKS = 512 };

struct Block {
    char before[40];
    long header;
    char between[PAGE + 24];
    long trailer;
    char after[PAGE - 80];
};

__attribute__((noinline)) long read_blocks(const volatile struct Block *blocks) {
    long sum = 0;
    for (size_t i = 0; i < BLOCKS; i++) {
        sum += blocks[i].header;
        if (i % 3 == 0)
            sum += blocks[i].trailer;
    }
    return sum;
}

static void *work(void *rounds) {
    size_t size = BLOCKS * sizeof(struct Block);
    struct Block *blocks = mmap(NULL, size, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    madvise(blocks, size, MADV_NOHUGEPAGE);
    for (long round = 0; round < *(long *)rounds && !read_blocks(blocks); round++)
        madvise(blocks, size, MADV_DONTNEED);
    return NULL;
}

int main(int argc, char **argv) {
    long rounds = argc > 1 ? atol(argv[1]) : 1;
    pthread_t other;
    pthread_create(&other, NULL, work, &rounds);
    work(&rounds);
    pthread_join(other, NULL);
    return 0;
}
