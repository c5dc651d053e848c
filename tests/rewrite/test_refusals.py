"""What the rewriter will not do, and how it names the place and the reason."""
import re

import pytest

from rewriting import Project, refusal, table

C, CXX = "s.c", "s.cpp"
S = "struct S { int a; int b; };\n"
CASES = {
    "a definition from a macro": (
        C, "b,a", "#define DEFINE(T) struct T { int a; int b; };\nDEFINE(S)", 2, "macro"),
    "members from one macro": (
        C, "b,a", "#define BOTH int a; int b;\nstruct S {\n BOTH\n};", 3, "declared as one"),
    "members with their type": (
        C, "b,a", "struct S {\n struct { int x; } a, b;\n};", 2, "declared as one"),
    "into an #if": (
        C, "b,a,c", "struct S {\n#ifndef X\n int b;\n int c;\n#endif\n int a;\n};", 2,
        "depend on an #if"),
    "past a #define": (
        C, "b,a", "struct S {\n int a;\n#define N 2\n int b[N];\n};", 4, "needs N to be declared"),
    "past a label under #if": (
        CXX, "b,a", "struct S {\n int a;\n#if X\nprivate:\n#endif\n int b;\n};", 3,
        "preprocessor line"),
    "an unnamed bitfield": (
        C, "b,a", "struct S {\n int a : 1;\n int : 7;\n int b : 1;\n};", 3, "unnamed bitfield"),
    "a constant of another member": (
        C, "b,a", "struct S {\n enum { N = 2 } a;\n int b[N];\n};", 3, "declared before it"),
    "a default from another member": (
        CXX, "b,a", "struct S {\n int a = 1;\n int b = a + 1;\n};\nS s;", 3, "initialised"),
    "a constructor that reads a member": (
        CXX, "b,a", "struct S { int a; int b; S(int); };\nS::S(int n) : a(n), b(2 * a) {}", 2,
        "initialised"),
    "a defaulted <=>": (
        CXX, "b,a", "#include <compare>\nstruct S { int a; int b;\n"
        " auto operator<=>(const S &) const = default; };", 3, "compares the members"),
    "#pragma pack": (
        C, "a,b@64", "#pragma pack(push, 8)\nstruct S { long a; long b; };", 2, "pack"),
    "bytes in a file": (
        C, "b,a", "#include <stdio.h>\n" + S + "void f(struct S *s) { fwrite(s, 8, 1, stdout); }",
        3, "file format"),
    "bytes through a wrapper": (
        C, "b,a", "#include <unistd.h>\n" + S + "void put(void *p) { write(1, p, 8); }\n"
        "void f(struct S *s) { put(s); }", 4, "file format"),
    "code that is not rebuilt": (
        C, "b,a", S + "void theirs(struct S *);\nvoid f(struct S *s) { theirs(s); }", 3,
        "would not be rebuilt"),
    "a cast to the first member": (
        C, "b,a", S + "int f(struct S *s) { return *(int *)s; }", 2, "by their position"),
    "a look-alike": (
        C, "b,a", S + "struct T { int x; int y; };\n"
        "int f(struct S *s) { return ((struct T *)s)->y; }", 3, "seen as struct T"),
    "a union": (
        C, "b,a", S + "union U { struct S s; int all[2]; };\n"
        "int f(union U *u) { u->s.a = 1; return u->all[0]; }", 3, "seen as int"),
    "one member as the way to the next": (
        C, "b,a", S + "int f(struct S *s) { return (&s->a)[1]; }", 2, "members after it"),
    "a pool": (
        C, "a,b@64", S + "static char pool[999]; static int used;\n"
        "struct S *f(void) { return (struct S *)(pool + (used += sizeof(struct S))); }", 3,
        "64 bytes"),
    "placement new": (
        CXX, "a,b@64", "#include <new>\n" + S
        + "char room[999]; S *f() { return new (room + 8) S; }", 3, "64 bytes"),
    "a list that this build leaves out": (
        C, "b,a", S + "#ifdef X\nstruct S s = {1};\n#endif\n", 3, "leaves out code that fills"),
    "a split of bytes in a file": (
        C, "a/b", "#include <stdio.h>\n" + S + "void f(struct S *s) { fread(s, 8, 1, stdin); }",
        3, "file format"),
}


@pytest.mark.parametrize("name, layout, source, line, reason", **table(CASES))
def test_a_refusal_gives_the_place_and_the_reason(tmp_path, name, layout, source, line, reason):
    said = refusal(Project(tmp_path, {name: source}).force(layout))
    assert re.search(rf"^refused: {name}:{line}: .*{reason}", said, re.M), said


FOUR = "struct S { int a; int b; int c; int d; };\n"
PINS = {
    "a cast to the first": ("int f(struct S *s) { return *(int *)s; }", "adcb"),
    "a range that is cleared": (
        "void f(struct S *s) { __builtin_memset(&s->b, 0, 2 * sizeof(int)); }", "dbca"),
    "a common prefix": ("struct T { int a; int b; }; "
                        "int f(struct S *s) { return ((struct T *)s)->b; }", "abdc"),
}


@pytest.mark.parametrize("use, order", **table(PINS))
def test_pinned_members_stay_and_the_others_move(tmp_path, use, order):
    project = Project(tmp_path, {C: FOUR + use})
    warning = project.apply(project.force("d,c,b,a"))
    assert project.text() == "struct S { int %s; int %s; int %s; int %s; };\n" % (*order,) + use
    assert re.fullmatch(r"warning: s.c:2: .*; so some members stay where they are\n", warning)


def test_code_that_this_build_leaves_out_is_reported_and_untouched(tmp_path):
    use = "#ifdef X\nint f(struct S *s) { return s->a; }\n#endif\n"
    project = Project(tmp_path, {C: S + use})
    assert "s.c:3: this build leaves out code that may use S" in project.apply(project.force("b,a"))
    assert project.text() == "struct S { int b; int a; };\n" + use


def test_a_plain_list_that_this_build_leaves_out_gets_designators(tmp_path):
    use = "#ifdef X\nstruct S s = {%s};\n#endif\n"
    project = Project(tmp_path, {C: S + use % "1, 2"})
    assert "s.c:3: this build leaves out" in project.apply(project.force("b,a"), "-DX")
    assert project.text().endswith(use % ".b = 2, .a = 1")


def test_a_macro_of_the_build_is_known_from_g3(tmp_path):
    use = "#ifdef X\nstruct S s = {%s};\n#endif\n"
    project = Project(tmp_path, {C: S + use % "1"}, "-DX")
    assert "s.c:3: this build leaves out" in refusal(project.force("b,a"))
    project.build("-g3")
    project.apply(project.force("b,a"))
    assert project.text().endswith(use % ".a = 1")


@pytest.mark.parametrize("now, difference", [
    ("struct S { int a; int b; int added; };", "it has a new member, added"),
    ("struct S { int a; };", "it has no member int b"),
    ("struct S { int b; int a; };", "int a has another place or size"),
    ("struct S { int a; long b; };", "int b has another place or size"),
    ("struct T { int a; int b; };", "no unit of the build defines S"),
])
def test_a_stale_source_is_refused(tmp_path, now, difference):
    project = Project(tmp_path, {C: S})
    project.paths[0].write_text(now)
    said = refusal(project.force("b,a"))
    assert difference in said and "changed since the build; rebuild and record again" in said


def test_a_unit_that_does_not_parse_is_named(tmp_path):
    nested = '#include "s.h"\nint f(struct S *s) { int g(void) { return s->a; } return g(); }\n'
    project = Project(tmp_path, {"s.h": S, "a.c": '#include "s.h"\n', "gnu.c": nested})
    assert re.search(r"gnu.c:2.*libclang may not see every use of S", refusal(project.force("b,a")))
