/* Runs code that is not simply where its file is. Each mode works until it has had enough CPU time
 * for samples, so that the recorder has seen it alive; "serve" then works until its input ends. */
#include <dlfcn.h>
#include <poll.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

#ifndef TYPE
#define TYPE Cell
#endif

enum { PAGE = 4096, CELLS = 1 << 16 };

struct TYPE {
    long count, gap[15];
};

__attribute__((noinline, section("moved"), aligned(PAGE))) void work(void *memory) {
    struct TYPE *cells = memory;
    for (unsigned i = 0; i < CELLS; i++)
        cells[i * 40503 % CELLS].count++;
}

static int serving;

static void repeat(void (*function)(void *)) {
    static void *memory; /* never freed, so that no two structs have one address */
    memory = calloc(CELLS, sizeof(struct TYPE));
    for (clock_t end = clock() + CLOCKS_PER_SEC / 3; clock() < end;)
        function(memory);
    if (serving && puts("ready") && fflush(stdout) == 0)
        while (!poll(&(struct pollfd){0, POLLIN, 0}, 1, 0))
            function(memory);
}

static void check(int holds) {
    if (!holds)
        exit(1);
}

static void *map(void *at, int protection, int fd) {
    int flags = MAP_PRIVATE | (at ? MAP_FIXED : 0) | (fd < 0 ? MAP_ANONYMOUS : 0);
    void *mapped = mmap(at, PAGE, protection, flags, fd, 0);
    check(mapped != MAP_FAILED);
    return mapped;
}

/* The page must hold no other code that runs meanwhile. */
static void remap(char *page, const char *how) {
    enum { ALL = PROT_READ | PROT_WRITE | PROT_EXEC };
    char *saved = memcpy(map(NULL, ALL, -1), page, PAGE);
    if (strcmp(how, "memfd") == 0) {
        int fd = memfd_create("text", 0);
        check(write(fd, saved, PAGE) == PAGE);
        map(page, PROT_READ | PROT_EXEC, fd);
    } else if (strcmp(how, "mremap") == 0) {
        check(mremap(saved, PAGE, PAGE, MREMAP_MAYMOVE | MREMAP_FIXED, page) == page);
        check(mprotect(page, PAGE, PROT_READ | PROT_EXEC) == 0);
    } else {
        map(page, ALL, -1);
        if (strcmp(how, "slowly") == 0)
            usleep(300000);
        memcpy(page, saved, PAGE);
    }
}

/* lock incl (%rdi), 65536 times. */
static const char generated[] = "\xb9\0\0\1\0\xf0\xff\x07\xff\xc9\x75\xf9\xc3";

static void generate(const char *map_kind) {
    char *page =
        memcpy(map(NULL, PROT_READ | PROT_WRITE | PROT_EXEC, -1), generated, sizeof generated);
    char path[64];
    snprintf(path, sizeof path, "/tmp/perf-%d.map", getpid());
    FILE *file = fopen(path, "wx");
    check(file != NULL);
    fprintf(file, "%p 1000 dropped\n%lx d spin \033[2J\n%p 10 idle\n", page, (long)page, page + 64);
    fclose(file);
    if (strcmp(map_kind, "own") != 0) {
        char command[256];
        snprintf(command, sizeof command, "m=%s; %s", path, map_kind);
        check(system(command) == 0);
    }
    puts(path);
    fflush(stdout);
    repeat((void (*)(void *))page);
}

static void *load(const char *path, char **function) {
    void *library = dlopen(path, RTLD_NOW);
    check(library != NULL);
    *function = dlsym(library, "work");
    return library;
}

int main(int argc, char **argv) {
    serving = strcmp(argv[argc - 1], "serve") == 0;
    char *function;
    if (strcmp(argv[1], "reload") == 0) {
        for (int i = 3; i < argc; i++) {
            check(system(argv[i]) == 0);
            void *library = load(argv[2], &function);
            repeat((void (*)(void *))function);
            dlclose(library);
        }
    } else if (strcmp(argv[1], "remap") == 0) {
        remap((char *)work, argv[2]);
        repeat(work);
    } else if (strcmp(argv[1], "reuse") == 0) {
        /* Even the same bytes are no longer the library's. */
        void *library = load(argv[2], &function);
        char *saved = memcpy(map(NULL, PROT_READ | PROT_WRITE, -1), function, PAGE);
        dlclose(library);
        memcpy(map(function, PROT_READ | PROT_WRITE | PROT_EXEC, -1), saved, PAGE);
        repeat((void (*)(void *))function);
    } else if (strcmp(argv[1], "patch") == 0) {
        function = map((char *)work, PROT_READ | PROT_WRITE | PROT_EXEC, -1);
        repeat((void (*)(void *))memcpy(function, generated, sizeof generated));
        _exit(0); /* the code for exit() was on that page too */
    } else {
        generate(argv[2]);
    }
}
