"""Whatever goes by the order of the members follows them."""
import pytest

from rewriting import Project, table

C, CXX = "s.c", "s.cpp"
OLD, NEW = "struct S { int a; int b; int c; };\n", "struct S { int c; int a; int b; };\n"
CASES = {
    "positional": (C, "struct S s = {1, 2, 3};", "struct S s = {.a = 1, .b = 2, .c = 3};"),
    "positional in C++": (CXX, "S s = {1, 2, 3};", "S s = {3, 1, 2};"),
    "short": (C, "struct S s = {1, 2};", "struct S s = {.a = 1, .b = 2};"),
    "short in C++": (CXX, "S s = {1, 2};", "S s = {{}, 1, 2};"),
    "zero": (C, "struct S s = {0};", None),
    "designated in C": (C, "struct S s = {.a = 1, .c = 3};", None),
    "designated in C++": (CXX, "S s = {.a = 1, .c = 3};", "S s = {.c = 3, .a = 1};"),
    "an array": (C, "struct S all[] = {{1, 2, 3}, [3] = {4, 5, 6}};",
                 "struct S all[] = {{.a = 1, .b = 2, .c = 3}, [3] = {.a = 4, .b = 5, .c = 6}};"),
    "a holder": (C, "struct W { struct S s; int n[3]; } w = {{1, 2, 3}, {4, 5, 6}};",
                 "struct W { struct S s; int n[3]; } w = {{.a = 1, .b = 2, .c = 3}, {4, 5, 6}};"),
    "a literal of a typedef": (C, "typedef struct S T; T f(void) { return (T){1, 2}; }",
                               "typedef struct S T; T f(void) { return (T){.a = 1, .b = 2}; }"),
    "comments": (CXX, "struct S s = {\n    1, /* a */\n    2, // b\n    3, // c\n};",
                 "struct S s = {\n    3, // c\n    1, /* a */\n    2, // b\n};"),
    "a macro's body": (C, "#define MAKE(x) {x, 2, 3}\nstruct S s = MAKE(1), t = MAKE(4);",
                       "#define MAKE(x) {.a = x, .b = 2, .c = 3}\n"
                       "struct S s = MAKE(1), t = MAKE(4);"),
    "a macro's values": (CXX, "#define ONE 1\nstruct S s = {ONE, ONE + 1, 3};",
                         "#define ONE 1\nstruct S s = {3, ONE, ONE + 1};"),
    "a look-alike": (C, "struct T { int a; int b; int c; } t = {1, 2, 3};", None),
    "a return": (CXX, "auto f() -> S { return {1, 2, 3}; }", "auto f() -> S { return {3, 1, 2}; }"),
    "an argument": (CXX, "void g(int, const S &) {} void f() { g(0, {1, 2, 3}); }",
                    "void g(int, const S &) {} void f() { g(0, {3, 1, 2}); }"),
    "an assignment": (CXX, "void f(S *s) { *s = {1, 2, 3}; }", "void f(S *s) { *s = {3, 1, 2}; }"),
    "a binding": (CXX, "int f(S s) { auto &[x, y, z] = s; return x - y * z; }",
                  "int f(S s) { auto &[z, x, y] = s; return x - y * z; }"),
    "a vector": (CXX, "#include <vector>\nstd::vector<S> v = {{1, 2, 3}};\n"
                      "void f() { v.push_back({4, 5, 6}); }",
                 "#include <vector>\nstd::vector<S> v = {{3, 1, 2}};\n"
                 "void f() { v.push_back({6, 4, 5}); }"),
}


@pytest.mark.parametrize("name, before, after", **table(CASES))
def test_a_list_follows_the_members(tmp_path, name, before, after):
    project = Project(tmp_path, {name: OLD + before})
    assert project.apply(project.force("c,a,b")) == ""
    assert project.text() == NEW + (after or before)


def test_constructors_lists_follow_in_every_unit(tmp_path):
    header = "struct B { B(int); };\nstruct S : B {\n    S() : B(0), %s {}\n    S(int n);\n%s};\n"
    unit = '#include "s.h"\nS::S(int n)\n    : B(n),\n      %s,\n      %s {}\n'
    project = Project(tmp_path, {"s.h": header % ("a(1), b{2}", "    int a;\n    int b;\n"),
                                 "src/s.cpp": unit % ("a(n)", "b(n + 1)")}, "-I.")
    project.apply(project.force("b,a"), "-Werror=reorder")
    assert project.text() == header % ("b{2}, a(1)", "    int b;\n    int a;\n")
    assert project.paths[1].read_text() == unit % ("b(n + 1)", "a(n)")
