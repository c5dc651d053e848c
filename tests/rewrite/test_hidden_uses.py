"""Uses that depend on a layout though no cast or list shows it. Each is followed, or refused."""
import pytest

from rewriting import Project, refusal, table

C, CXX = "s.c", "s.cpp"
HEAD = "#include <stdio.h>\n#include <stdlib.h>\n#include <string.h>\n"
STD = "".join(f"#include <{name}>\n" for name in ["algorithm", "numeric", "string", "vector"])
S = "struct S { int a; double b; char c; long d; };\n"
XYZ = "struct S { float a, b, c; int d; };\n"
USE = ("for (int i = 0; i < 3; i++) s[i].a = i, s[i].d = 2 * i;\n"
       'printf("%d %ld\\n", s[1].a, s[2].d);\n')
SPLIT, PAD = "a,b/*", "@64,*"


def project_of(folder, name, text):
    return Project(folder, {name: HEAD + (STD if name == CXX else "") + text + "\n"})


OUT_PARAMETER = (S + "static void grow(void **at, size_t n) { *at = realloc(*at, n); }\n"
                 "int main(void) { struct S *s = 0; grow((void **)&s, 3 * sizeof *s);\n"
                 + USE + "}")
MOVED = ("struct S { size_t a; std::string b; };\n"
         "S make(std::string text) { return {text.size(), std::move(text)}; }")
STRIDE = (S + "double sum(double *p, int step) { return p[0] + p[2 * step]; }\n"
          "double f(struct S *s) { return sum(&s->b, 4); }")
REFUSED = {
    "a split of memory from an out-parameter": (C, SPLIT, OUT_PARAMETER, "memory may be for S"),
    "a pad of memory from an out-parameter": (C, PAD, OUT_PARAMETER, "cannot be shown to align"),
    "a template's own blocks": (
        CXX, SPLIT, S + "template <class T> struct Row { T *all = nullptr; ~Row() { free(all); }\n"
        " void grow(int n) { all = (T *)realloc(all, n * sizeof(T)); } };\n"
        "long f(Row<S> &row) { row.grow(2); return row.all[1].d; }", "raw memory"),
    "a reorder past a move": (CXX, "b,a", MOVED, "order in which a and b"),
    "a split past a move": (CXX, "a/b", MOVED, "order in which a and b"),
    "a destructor that may use a sibling": (
        CXX, "b,a", 'struct Guard { std::vector<int> *v; ~Guard() { printf("%d", v->at(0)); } };\n'
        "struct S { std::vector<int> a; Guard b; };\nS s;", "destroying b has an effect"),
    "members as a range of iterators": (
        CXX, "c,b,a,d", XYZ + "float f(S &s) { return std::accumulate(&s.a, &s.c, 0.f); }",
        "members after it"),
    "members behind a pointer in a struct": (
        C, "c,b,a,d", XYZ + "struct View { float *at; int n; };\n"
        "float last(struct View v) { return v.at[v.n - 1]; }\n"
        "float f(struct S *s) { return last((struct View){&s->a, 3}); }", "members after it"),
    "a stride from object to object": (C, "b,d,a,c", STRIDE, "from object to object"),
    "a capacity": (C, "b,d,a,c", S + "struct S all[4096 / sizeof(struct S)];", "room for"),
    "a size in a byte": (C, PAD, S + "unsigned char size = 4 * sizeof(struct S);", "may not fit"),
    "a printed expression": (
        C, SPLIT, S + '#define SHOW(x) printf("%s %ld", #x, x)\nstatic struct S all[2];\n'
        "void f(void) { SHOW(all[1].d); }", "prints the text"),
    "placement in an unknown caller's memory": (
        CXX, PAD, S + "S *make(void *room) { return new (room) S; }", "shown to be aligned"),
}


@pytest.mark.parametrize("name, layout, text, reason", **table(REFUSED))
def test_it_is_refused(tmp_path, name, layout, text, reason):
    assert reason in refusal(project_of(tmp_path, name, text).force(layout))


ALIGNED = (S + "int main(void) { struct S *s;\n"
           "if (posix_memalign((void **)&s, 16, 3 * sizeof *s)) return 1;\n" + USE + "}")
FOLLOWED = {
    "a split of posix_memalign's block": (C, SPLIT, ALIGNED, "posix_memalign((void **)&s_cold"),
    "a pad of posix_memalign's block": (C, PAD, ALIGNED, "&s, 64,"),
    "a test for MAP_FAILED": (
        C, PAD, "#include <sys/mman.h>\n" + S + "int main(void) {\n"
        "struct S *s = mmap(0, 3 * sizeof *s, PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);\n"
        "if (s == MAP_FAILED) return 1;\n" + USE + "}", "aligned(64)"),
    "a container that is told the size": (
        C, PAD, S + "struct Row { char *all; size_t size, n; };\n"
        "static void push(struct Row *r, void *x) {\n"
        " r->all = realloc(r->all, (r->n + 1) * r->size);\n"
        " memcpy(r->all + r->n++ * r->size, x, r->size); }\n"
        "static void *at(struct Row *r, size_t i) { return r->all + i * r->size; }\n"
        "int main(void) { struct Row r = {0, sizeof(struct S), 0}; struct S one = {0};\n"
        "for (int i = 0; i < 3; i++) push(&r, &one);\nstruct S *s = at(&r, 0);\n" + USE + "}",
        "realloc_aligned_64(r->all"),
    "a resize of which half fails": (
        C, SPLIT, S + "int main(void) { struct S *s = malloc(sizeof *s);\n"
        "struct S *more = realloc(s, 3 * sizeof *s);\nif (!more) return 1;\ns = more;\n"
        + USE + "}", "s = more ? more : s;"),
    "an exception between two halves": (
        CXX, SPLIT, S + "int main() { std::vector<S> s; long n = 0;\n"
        'for (auto text : {"1", "x", "3"})\n'
        " try { n++; s.push_back({std::stoi(text), 0, 0, n}); } catch (...) {}\n"
        'printf("%d %ld\\n", s[1].a, s[1].d); }', "s_cold.push_back"),
    "a lambda's copy": (
        CXX, SPLIT, S + "int main() { std::vector<S> s(3);\n" + USE +
        'for (auto &one : s) printf("%ld\\n", [=] { return one.d; }()); }', "one.cold->d"),
    "a defaulted assignment": (
        CXX, SPLIT, "struct S { int a; double b; char c; long d; S() : a(0), b(0), c(0), d(0) {}\n"
        " S(const S &) = default; S &operator=(const S &) = default; };\n"
        "int main() { S s[3]; s[1] = s[0]; S copy(s[1]); s[0] = copy;\n" + USE + "}",
        "&) = default; };"),
    "a bare key for bsearch": (
        C, "d,c,*", S + "static int order(const void *x, const void *y) {\n"
        " const struct S *p = x, *q = y; return p->a - q->a; }\n"
        "int main(void) { struct S s[3]; int key = 2;\n" + USE +
        'printf("%ld\\n", ((struct S *)bsearch(&key, s, 3, sizeof *s, order))->d); }',
        "{ int a; long d;"),
    "a free list through the first word": (
        C, "d,c,*", S + "int main(void) { static struct S s[3];\n" + USE +
        '*(void **)&s[2] = 0; printf("%ld\\n", s[2].d); }',
        "{ int a; long d;"),
    "text behind the object": (
        C, "d,c,*", S + "int main(void) { struct S *s = malloc(sizeof *s + 3);\n"
        'strcpy((char *)(s + 1), "hi"); puts((char *)(s + 1)); }', "{ long d; char c;"),
    "a static array on one line": (
        C, SPLIT, S + "static struct S *all(void) { static struct S kept[3]; return kept; }\n"
        "int main(void) { struct S *s = all();\n" + USE + "}", "s[2].cold->d"),
}


@pytest.mark.parametrize("name, layout, text, written", **table(FOLLOWED))
def test_it_is_followed(tmp_path, name, layout, text, written):
    project = project_of(tmp_path, name, text)
    project.apply_unnoticed(project.force(layout))
    assert written in project.text()


def test_a_label_serves_the_member_that_comes_to_follow_it(tmp_path):
    project = Project(tmp_path, {CXX: "class S {\npublic:\n    int a;\nprivate:\n    int b;\n};\n"})
    project.apply(project.force("b,a"))
    assert project.text() == "class S {\nprivate:\n    int b;\npublic:\n    int a;\n};\n"
