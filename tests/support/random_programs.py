"""Seeded random C and C++ programs that print where their objects and members lie.

A program is a row of kernels, each a container of some random struct and a loop over it. In their
templates, T is the struct, K a prefix for the kernel's names, and WORK(e) uses some members of e.
"""
import random
import re

from random_structs import Leaf, random_struct

ARRAY = "struct T *K_all = (struct T *)calloc(N, sizeof *K_all); REGION(T, K_all, N);"
ORDER = "unsigned *K_order = shuffled(); REGION_OF(\"K_order[]|order[]\", K_order, N);"
POOL = ARRAY + ORDER + "for (int i = 0; i + 1 < N; i++) "

# Each is: declarations, set-up, one pass, and the members that the struct needs first and last.
C_KERNELS = [
    ("FN void K_run(struct T *a, long n) { for (long i = 0; i < n; i++) { WORK(a[i]) } }",
     ARRAY, "K_run(K_all, count);"),
    ("FN void K_run(struct T *p, struct T *end) {"
     " for (int i = 0; p != end; p++, i++) { WORK((*p)) } }",
     ARRAY, "K_run(K_all, K_all + count);"),
    ("FN void K_run(struct T *a, int n) { for (int i = n - 1; i > 0; i -= 2) { WORK(a[i - 1]) } }",
     ARRAY, "K_run(K_all, count);"),
    ("FN void K_run(struct T *a, const unsigned *order, int n) {"
     " for (int i = 0; i < n; i++) { WORK(a[order[i]]) } }",
     ARRAY + ORDER, "K_run(K_all, K_order, count);"),
    ("FN void K_one(struct T *e, int i) { WORK((*e)) }",
     ARRAY, "for (int i = 0; i < count; i++) K_one(&K_all[i], i);"),
    ("FN void K_run(void *block, int n) { struct T *a = (struct T *)block;"
     " for (int i = 0; i < n; i++) { WORK(a[i]) } }",
     "void *K_block = calloc(N, sizeof(struct T)); REGION(T, K_block, N);",
     "K_run(K_block, count);"),
    ("struct T K_all[N]; FN void K_run(int n) { for (int i = 0; i < n; i++) { WORK(K_all[i]) } }",
     "REGION(T, K_all, N);", "K_run(count);"),
    ("struct K_World { long tick; struct T all[N]; int after; };"
     " FN void K_run(struct K_World *w, int n) { for (int i = 0; i < n; i++) { WORK(w->all[i]) } }",
     "struct K_World *K_w = (struct K_World *)calloc(1, sizeof *K_w); REGION(T, K_w->all, N);",
     "K_run(K_w, count);"),
    ("struct K_Box { int n; struct T *items; };"
     " FN void K_run(struct K_Box *b) { for (int i = 0; i < b->n; i++) { WORK(b->items[i]) } }",
     ARRAY + "struct K_Box K_box = {count, K_all};", "K_run(&K_box);"),
    ("struct K_Table { long n; struct T rows[]; };"
     " FN void K_run(struct K_Table *t) { for (long i = 0; i < t->n; i++) { WORK(t->rows[i]) } }",
     "struct K_Table *K_t = (struct K_Table *)calloc(N + 9, sizeof(struct T) + 8); K_t->n = count;"
     " REGION(T, K_t->rows, N);", "K_run(K_t);"),
    ("FN void K_run(struct T *e) { for (int i = 0; e; e = e->next, i++) { WORK((*e)) } }",
     POOL + "K_all[K_order[i]].next = &K_all[K_order[i + 1]];", "K_run(&K_all[K_order[0]]);",
     "", "struct T *next;"),
    ("FN void K_run(struct Link *l) { for (int i = 0; l; l = l->next, i++) {"
     " struct T *e = (struct T *)((char *)l - offsetof(struct T, link)); WORK((*e)) } }",
     POOL + "K_all[K_order[i]].link.next = &K_all[K_order[i + 1]].link;",
     "K_run(&K_all[K_order[0]].link);", "", "struct Link link;"),
    ("FN void K_run(struct Link **K_heads, int n) { for (int i = 0; i < n; i++) {"
     " if (K_heads[i]->next) continue; struct T *e = (struct T *)K_heads[i]; WORK((*e)) } }",
     ARRAY + ORDER + "struct Link **K_heads = (struct Link **)malloc(N * sizeof(void *));"
     " for (int i = 0; i < N; i++) K_heads[i] = &K_all[K_order[i]].link;"
     " REGION_OF(\"K_heads[]\", K_heads, N);", "K_run(K_heads, count);", "struct Link link;"),
    ("FN void K_run(struct T *a, const unsigned *order, int n) { for (int i = 0; i < n; i++) {"
     " struct T *e = &a[i]; switch (order[i / 64] % 6) { case 0: WORK((*e)) break;"
     " case 1: WORK((*e)) case 2: WORK((*e)) break; case 3: sum++; break;"
     " case 4: WORK((*e)) break; default: WORK((*e)) } } }",
     ARRAY + ORDER, "K_run(K_all, K_order, count);"),
    ("FN void K_run(struct T *from, struct T *to, int n) { for (int i = 0; i < n; i++) {"
     " WORK(from[i]) if (i % 3) { WORK((*to)) to++; } } }",
     ARRAY + "struct T *K_to = (struct T *)calloc(N, sizeof *K_to); REGION(T, K_to, N);",
     "K_run(K_all, K_to, count);"),
    ("FN void K_run(struct T *a, int rows, int columns) { for (int c = 0; c < columns; c++)"
     " for (int i = 0; i < rows; i++) { WORK(a[i * columns + c]) } }",
     ARRAY, "K_run(K_all, 64, count / 64);"),
    ("struct K_Columns { float *x; long n; float *y; int *z; };"
     " FN void K_run(struct K_Columns *c) { for (long i = 0; i < c->n; i++)"
     " c->x[i] += c->y[i] * (float)c->z[i]; }",
     "struct K_Columns *K_c = (struct K_Columns *)malloc(sizeof *K_c); K_c->n = count;"
     " K_c->x = (float *)calloc(N, 4); K_c->y = (float *)calloc(N, 4);"
     " K_c->z = (int *)calloc(N, 4); REGION_OF(\"K_Columns.x[]\", K_c->x, N);"
     " REGION_OF(\"K_Columns.y[]\", K_c->y, N); REGION_OF(\"K_Columns.z[]\", K_c->z, N);",
     "K_run(K_c);"),
    ("static __thread struct T K_mine[64];"
     " FN void K_run(int n) { for (int i = 0; i < n; i++) { WORK(K_mine[i * 7 % 64]) } }",
     "REGION(T, K_mine, 64);", "K_run(count);"),
]

EACH = "for (auto &e : K_all) REGION(T, &e, 1);"
CXX_KERNELS = [
    ("FN void K_run(std::vector<T> &v) { int i = 0; for (auto &e : v) { WORK(e) i++; } }",
     "std::vector<T> K_all(count); REGION(T, K_all.data(), N);", "K_run(K_all);"),
    ("struct K_Scene { long tick; std::vector<T> all;"
     " FN_MEMBER void run() { for (size_t i = 0; i < all.size(); i++) { WORK(all[i]) } } };",
     "K_Scene K_s; K_s.all.resize(count); REGION(T, K_s.all.data(), N);", "K_s.run();"),
    ("", "std::vector<T> K_all(count); REGION(T, K_all.data(), N);",
     "int i = 0; std::for_each(K_all.begin(), K_all.end(), [&](T &e) { WORK(e) i++; });"),
    ("struct K_Owner { std::vector<std::unique_ptr<T>> all; };"
     " FN void K_run(K_Owner &o) { int i = 0; for (auto &p : o.all) { WORK((*p)) i++; } }",
     "K_Owner K_o; for (int i = 0; i < count; i++) K_o.all.push_back(std::make_unique<T>());"
     " for (auto &p : K_o.all) REGION(T, p.get(), 1);"
     " REGION_OF(\"K_Owner.all[]\", K_o.all.data(), N);", "K_run(K_o);"),
    ("FN void K_run(std::vector<std::shared_ptr<T>> &v) {"
     " for (size_t i = 0; i < v.size(); i++) { WORK((*v[i])) } }",
     "std::vector<std::shared_ptr<T>> K_all;"
     " for (int i = 0; i < count; i++) K_all.push_back(std::make_shared<T>());"
     " for (auto &p : K_all) REGION(T, p.get(), 1);", "K_run(K_all);"),
    ("FN void K_run(std::list<T> &l) { int i = 0; for (T &e : l) { WORK(e) i++; } }",
     "std::list<T> K_all(count);" + EACH, "K_run(K_all);"),
    ("FN void K_run(std::deque<T> &d) { int i = 0; for (T &e : d) { WORK(e) i++; } }",
     "std::deque<T> K_all(count);" + EACH, "K_run(K_all);"),
    ("FN void K_run(std::map<int, T> &m) { for (auto &[i, e] : m) { WORK(e) } }",
     "std::map<int, T> K_all; for (int i = 0; i < count; i++) REGION(T, &K_all[i * 7919 % N], 1);",
     "K_run(K_all);"),
    ("FN void K_run(std::unordered_map<int, T> &m, int n) {"
     " for (int i = 0; i < n; i++) { T &e = m.find(i)->second; WORK(e) } }",
     "std::unordered_map<int, T> K_all; for (int i = 0; i < count; i++) REGION(T, &K_all[i], 1);",
     "K_run(K_all, count);"),
    ("struct K_Shape { virtual ~K_Shape() {} virtual void step(int) = 0; long id; };"
     " struct K_Both : K_Shape, T { void step(int i) override { WORK((*this)) } };"
     " struct K_Other : K_Shape { void step(int) override { id++; } };"
     " FN void K_run(std::vector<K_Shape *> &v) { int i = 0; for (auto *s : v) s->step(i++); }",
     "std::vector<K_Shape *> K_all{new K_Other}; for (int i = 0; i < count; i++) {"
     " auto *b = new K_Both(); REGION(T, static_cast<T *>(b), 1); K_all.push_back(b); }",
     "K_run(K_all);"),
    ("struct K_Grid { int n; std::array<T, N> cells; };"
     " FN void K_run(K_Grid &g) { for (int i = 0; i < N; i++) { WORK(g.cells[i]) } }",
     "auto K_g = std::make_unique<K_Grid>(); REGION(T, K_g->cells.data(), N);", "K_run(*K_g);"),
]

PRELUDE = r"""
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
enum { N = 4096 };
#define REGION(T, at, n) printf("region %s %p %d %zu\n", #T, (void *)(at), n, sizeof(struct T))
#define REGION_OF(names, at, n) \
    printf("region %s %p %d %zu\n", names, (void *)(at), n, sizeof *(at))
#define LEAF(T, k, path) printf("leaf %s %d %zu %zu\n", #T, k, offsetof(struct T, path), \
                                sizeof ((struct T *)0)->path)
#define BITS(T, k, path) { struct T t; memset(&t, 0, sizeof t); t.path--; \
    for (size_t b = 0; b < sizeof t; b++) \
        if (((char *)&t)[b]) printf("leaf %s %d %zu 1\n", #T, k, b); }
struct Link { struct Link *next; };
volatile int elements = N;
long sum;
static unsigned *shuffled(void) {
    unsigned *order = (unsigned *)malloc(N * sizeof *order);
    for (unsigned i = 0; i < N; i++) order[i] = i * 2654435761u % N;
    return order;
}
static double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
    return time.tv_sec + time.tv_nsec / 1e9;
}
"""
CXX_HEADERS = "algorithm array deque list map memory unordered_map vector"


def work(rng, struct, element):
    def pick():
        leaf = rng.choice([leaf for leaf in struct.leaves if leaf.path.startswith("m")])
        indexed = leaf.array and rng.random() < 0.5
        return f"{element}.{leaf.array % f'i % {leaf.length}u' if indexed else leaf.path}"

    forms = ["{0} += 1;", "{0} = {1} + {2};", "sum += {0};", "if ({0} > 3) {1} = 0;", "{0} = i;"]
    return " ".join(rng.choice(forms).format(pick(), pick(), pick())
                    for _ in range(rng.randint(1, 3)))


def generate(seed, language, kernels=8, seconds=0.02, passes=20):
    """Returns the source, and its structs by name."""
    rng = random.Random(seed)
    choices = C_KERNELS if language == "c" else CXX_KERNELS
    top, main, structs = [PRELUDE], [], {}
    if language != "c":
        top += [f"#include <{header}>\n" for header in CXX_HEADERS.split()]
    for k, (declarations, set_up, one_pass, *extra) in enumerate(rng.sample(choices, kernels)):
        struct = structs[f"S{k}"] = random_struct(rng, f"S{k}")
        for member in filter(None, extra):
            struct.leaves.append(Leaf("link.next", [".link.next", "Link.next"]) if "link" in member
                                 else Leaf("next", [".next"]))
        inlining = rng.choice(["", "__attribute__((noinline))"])

        def fill(template):
            text = re.sub(r"WORK\((\(.*?\)|[^()]*)\)", lambda m: work(rng, struct, m[1]), template)
            text = text.replace("FN_MEMBER", inlining).replace("FN", f"static {inlining}")
            return re.sub(r"\bT\b", struct.name, text.replace("K_", f"k{k}_")) + "\n"

        top += [fill(struct.definition(*extra)), fill(declarations)]
        main += [f"{'BITS' if leaf.bitfield else 'LEAF'}({struct.name}, {i}, {leaf.path});\n"
                 for i, leaf in enumerate(struct.leaves)]
        main += [fill(set_up), f"for (double end = now() + {seconds}; now() < end;)\n"
                 f"for (int pass = 0; pass < {passes}; pass++) {{ {fill(one_pass)}"
                 ' __asm__ volatile("" ::: "memory"); }\n']
    return "".join([*top, "int main(void) { int count = elements;\n", *main,
                    "fflush(stdout); _Exit(sum == 42); }\n"]), structs
