/* A program that reads a type which only a library defines, long before it loads that library.
 * -DLIBRARY builds the library. */
#include <dlfcn.h>
#include <stdlib.h>
#include <unistd.h>

#ifdef LIBRARY
struct handle {
    long id, uses;
};

long handle_id(const struct handle *handle) {
    return handle->id;
}
#else
struct handle;

__attribute__((noinline)) long handle_uses(const struct handle *handle) {
    return ((const volatile long *)handle)[1];
}

int main(int argc, char **argv) {
    void *block = calloc(2, sizeof(long));
    struct handle *handle = block;
    long sum = 0;
    for (int i = 0; i < 1000; i++)
        sum += handle_uses(handle);
    /* The tool sends what it has gathered only while the program is busy. */
    for (int i = 0; i < 3; i++) {
        usleep(150000);
        for (volatile int iteration = 0; iteration < 200000; iteration++)
            ;
    }
    void *library = dlopen(argv[argc - 1], RTLD_NOW);
    long (*id)(const struct handle *) = library ? dlsym(library, "handle_id") : NULL;
    sum += id ? id(handle) : 1;
    free(handle);
    return (int)sum;
}
#endif
