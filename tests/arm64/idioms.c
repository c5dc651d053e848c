/* Each function reaches its own struct in a way that differs on AArch64. With -DLIBRARY it is the
 * shared library that the rest calls. */
#include <stdatomic.h>
#include <stdlib.h>
#include <time.h>

#define APART __attribute__((noinline))
/* Each gets the same time, so that its rarest access is sampled however fast the emulator is. */
#define REPEAT for (clock_t end = clock() + CLOCKS_PER_SEC / 5; clock() < end;)
enum { COUNT = 3000 };

struct Local {
    long before, hits[64];
};

#ifdef LIBRARY
__thread struct Local exported;
static __thread struct Hidden { long before, hits[64]; } hidden;

long in_library(int count) {
    for (int i = 0; i < count; i++)
        exported.hits[i * 7 & 63] += hidden.hits[i * 5 & 63]++;
    return hidden.before++;
}
#else
long in_library(int count);

static __thread struct Own { long before, hits[64]; } own;

struct Payload {
    long skipped, weight;
};

struct Node {
    struct Payload *payload;
    struct Node *next;
};

struct Case {
    long zero, one, two, three, four, five;
};

struct Counter {
    long before;
    atomic_long count;
};

struct Columns {
    float *x, *y;
};

/* Vector code loads whole ones, and deals their members out to three registers. */
struct Triple {
    int first, wanted, last;
};

/* Too large for an immediate. */
struct Wide {
    char before[70000];
    long far;
};

static struct Wide wides[8];
volatile int count = COUNT;

APART void in_thread(int n) {
    for (int i = 0; i < n; i++)
        own.hits[i * 7 & 63] += i;
}

APART long walk(const struct Node *node) {
    long sum = 0;
    for (; node; node = node->next)
        sum += node->payload->weight;
    return sum;
}

/* Only the table leads to the middle of a run of cases. */
APART void choose(struct Case *all, int n) {
    for (int i = 0; i < n; i++) {
        switch (i % 11) {
        case 0:
            all[i].zero += 3;
            __attribute__((fallthrough));
        case 1:
            all[i].one ^= i;
            break;
        case 2:
            all[i].two *= 5;
            break;
        case 3:
        case 7:
            all[i].three -= i;
            break;
        case 4:
            all[i].four |= i;
            break;
        case 5:
        case 9:
            all[i].five <<= 1;
            break;
        default:
            break;
        }
    }
}

APART void bump(struct Counter *counter, int n) {
    for (int i = 0; i < n; i++)
        atomic_fetch_add(&counter->count, 1);
}

APART void scale(const struct Columns *columns, int n) {
    float *restrict x = columns->x, *restrict y = columns->y;
    for (int i = 0; i < n; i++)
        x[i] += 2 * y[i];
}

APART void reach_far(int n) {
    for (int i = 0; i < n; i++)
        wides[i & 7].far += i;
}

APART long pick(const struct Triple *all, int n) {
    int sum = 0;
    for (int i = 0; i < n; i++)
        sum += all[i].wanted;
    return sum;
}

/* The load ends its arm, and only the compared register tells which arm ran. */
APART long join(const struct Payload *all, int n) {
    long sum = 0;
    for (long i = 0, odd = 0; i < n; i++, odd ^= 1) {
        long value = i;
        __asm__("cbz %1, 1f\n ldr %0, %2\n 1:" : "+r"(value) : "r"(odd), "m"(all[i].skipped));
        sum += value;
    }
    return sum;
}

int main(void) {
    static struct Triple triples[4 * COUNT];
    static struct Node nodes[COUNT];
    static struct Payload payloads[COUNT];
    static struct Case cases[COUNT];
    static struct Counter counter;
    static struct Columns columns;
    columns = (struct Columns){calloc(COUNT, 4 * sizeof(float)), calloc(COUNT, 4 * sizeof(float))};
    for (int i = 0; i < COUNT; i++)
        nodes[i] = (struct Node){&payloads[i], i + 1 < COUNT ? &nodes[i + 1] : NULL};
    long sum = 0;
    REPEAT sum += in_library(count);
    REPEAT sum += walk(nodes + (count == 0));
    REPEAT sum += pick(triples, 4 * count);
    REPEAT sum += join(payloads, count);
    REPEAT in_thread(count);
    for (int i = 0; i < 3; i++) /* it has the most accesses to find */
        REPEAT choose(cases, count), choose(cases + 1, count - 1);
    REPEAT bump(&counter, count);
    REPEAT scale(&columns, 4 * count);
    REPEAT reach_far(count);
    return sum + own.hits[1] + wides[count & 7].far == 42;
}
#endif
