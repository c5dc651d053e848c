#pragma once
#include <stdbool.h>

/* Called now and then with the part done; returning false cancels the work. */
struct progress {
    bool (*report)(void *context, double done);
    void *context;
};
