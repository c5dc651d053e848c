"""The exact text of a patched definition: it should read as if its author had written it."""
import itertools
import re

import pytest

from rewriting import Project, table

C, CXX = "s.c", "s.cpp"
NOT_THE_DEFINITION = """\
/* struct S { int b; int a; }; */ char *s = "struct S {";
#define D struct S { \\
 int a; }
struct S; struct S *f(void) { return 0; }
"""
CLASS = """\
class S {
public:
    S &operator=(const S &) { return *this; }
    bool operator<(const S &o) const { return a < o.a; }
    %s
    static constexpr int n = 2;
    int get() const;
    %s
private:
    %s
    %s
};
"""
RAW = 'const char *b = R"x(};)x";'
CASES = {
    "comments travel": (C, "c,a,b", """\
struct S { // about S
\tint   a;     /* one, and
\t\t\t* more */

\t/* a section */

\tchar  b[8];  // two
\t             // goes on
\t// above c
\tlong *c;
};
""", """\
struct S { // about S
\t// above c
\tlong *c;

\t/* a section */

\tint   a;     /* one, and
\t\t\t* more */
\tchar  b[8];  // two
\t             // goes on
};
"""),
    "a line comment swallows no code": (
        C, "c,a,b", "struct S {\n  int a; int b;\n  int c; // last\n};",
        "struct S {\n  int c; // last\n  int a;\n  int b;\n};"),
    "shared declarators stay together": (
        C, "n,*", "struct S {\n    float x, y, z;\n    int n;\n};",
        "struct S {\n    int n;\n    float x, y, z;\n};"),
    "shared declarators part": (
        C, "r,p,q",
        "struct T { int t; };\n"
        "struct S {\n    const struct T *const p, q[2], /* q */\n        (*r)(int, int);\n};",
        "struct T { int t; };\nstruct S {\n    const struct T (*r)(int, int);\n"
        "    const struct T *const p, q[2]; /* q */\n};"),
    "one of three declarators is aligned": (
        C, "a,b@64,c", "struct S {\n    long a, b, c;\n};",
        "struct S {\n    long a;\n    _Alignas(64) long b;\n    long c;\n};"),
    "CRLF and a BOM": (
        C, "b,a@64", "\ufeffstruct S {\r\n\tint a, b; // b\r\n};",
        "\ufeffstruct S {\r\n\tint b; // b\r\n\t_Alignas(64) int a;\r\n};"),
    "latin-1": (
        C, "b,a", b"struct S {\n  int a; /* h\xf6t */\n  int b; // k\xe4lt\n};\n",
        b"struct S {\n  int b; // k\xe4lt\n  int a; /* h\xf6t */\n};\n"),
    "odd members": (C, "bits,link,*,f,tail", """\
#define LINK(T) struct { struct T *next; }
#define GUARDED_BY(lock)
struct S {
 void (*f[2])(struct S *link);
 union { int u; float v; };
 LINK(S) link GUARDED_BY(f);
 unsigned bits : 3;
 _Atomic(int) tail[] __attribute__((aligned(8)));
};
""", """\
#define LINK(T) struct { struct T *next; }
#define GUARDED_BY(lock)
struct S {
 unsigned bits : 3;
 LINK(S) link GUARDED_BY(f);
 union { int u; float v; };
 void (*f[2])(struct S *link);
 _Atomic(int) tail[] __attribute__((aligned(8)));
};
"""),
    "C++ keywords as names in C": (
        C, "class,new", "struct S { struct { int x; } new; int class; };",
        "struct S { int class; struct { int x; } new; };"),
    "only the definition": (
        C, "b,a", NOT_THE_DEFINITION + "struct S { int a; int b; };",
        NOT_THE_DEFINITION + "struct S { int b; int a; };"),
    "a member from a macro": (
        C, "b,a", "#define FIELD(x) int x\nstruct S {\n  FIELD(a);\n  int b;\n};",
        "#define FIELD(x) int x\nstruct S {\n  int b;\n  FIELD(a);\n};"),
    "past a whole #if": (
        C, "b,a", "struct S {\n int a;\n#if X\n int c;\n#else\n#endif\n int b;\n};",
        "struct S {\n int b;\n#if X\n int c;\n#else\n#endif\n int a;\n};"),
    "a declaration that starts under #if": (
        C, "a,b@64,c", "struct S {\n int a;\n#if X\n _Alignas(8)\n#endif\n int b;\n int c;\n};",
        "struct S {\n int a;\n#if X\n _Alignas(8)\n#endif\n _Alignas(64) int b;\n int c;\n};"),
    "after #pragma pack has ended": (
        C, "a,b@64", "#pragma pack(push, 1)\n#pragma pack(pop)\nstruct S { int a; int b; };",
        "#pragma pack(push, 1)\n#pragma pack(pop)\nstruct S { int a; _Alignas(64) int b; };"),
    "an aligned typedef": (
        C, "@64,*", "typedef struct { int a; } S;",
        "typedef struct __attribute__((aligned(64))) { int a; } S;"),
    "an aligned class": (
        CXX, "@128,*", "struct B {};\nclass S final : public B { int a; };",
        "struct B {};\nclass alignas(128) S final : public B { int a; };"),
    "methods stay": (CXX, "c,a,b,m", CLASS % ("int a = 1;", "int c;", "long m{};", RAW),
                     CLASS % ("int c;", "int a = 1;", RAW, "long m{};")),
}


@pytest.mark.parametrize("name, layout, before, after", **table(CASES))
def test_the_definition_keeps_its_style(tmp_path, name, layout, before, after):
    project = Project(tmp_path, {name: before})
    project.apply(project.force(layout))
    assert project.paths[0].read_bytes() == (after if isinstance(after, bytes) else after.encode())


def test_a_c_header_gets_an_alignment_that_cxx_reads_too(tmp_path):
    project = Project(tmp_path, {"s.h": "struct S { int a; int b; };\n", C: '#include "s.h"\n'})
    project.apply(project.force("a,b@64"))
    assert project.text() == "struct S { int a; __attribute__((aligned(64))) int b; };\n"


LINES = ["int a; // a", "int b;", "void f();", "int c;"]


def access_of_lines(text):
    return [re.findall(r"(\w+):", "private:" + text[:text.index(line)])[-1] for line in LINES]


@pytest.mark.parametrize("labels, order", zip(
    list(itertools.product(["", "public:\n", "private:\n"], repeat=4))[5::7],
    itertools.cycle(["a,c,b", "b,a,c", "b,c,a", "c,a,b", "c,b,a"])))
def test_access_is_kept_wherever_the_labels_are(tmp_path, labels, order):
    before = "class S {\n" + "".join(f"{a}  {b}\n" for a, b in zip(labels, LINES)) + "};\n"
    project = Project(tmp_path, {CXX: before})
    project.apply(project.force(order))
    assert re.findall(r"int (\w);", project.text()) == order.split(",")
    assert access_of_lines(project.text()) == access_of_lines(before)
