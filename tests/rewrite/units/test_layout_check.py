"""After a rebuild, every unit must have the layout that the patch promised."""
import pytest

from harness import BUILD, run

OLD = "long a; unsigned b : 3, c : 5; union { int d; };"
NEW = "long a; unsigned c : 5, b : 3; union { int d; };"
PROMISE = [16, "a", 0, "c", 64, "b", 69, "d", 96]


def problem(folder, name="S", promise=PROMISE):
    done = run(BUILD / "tests/rewrite/units/promise", "prog", name, "s.h", *promise, cwd=folder,
               check=False)
    assert done.returncode == bool(done.stdout) and not done.stderr
    return done.stdout


def build(folder, compiler, header, units, after=":"):
    (folder / "s.h").write_text(header)
    for name, code in units.items():
        (folder / f"{name}.c").write_text(code)
        run(*compiler.split(), "-g", "-c", f"{name}.c", cwd=folder)
    run("sh", "-ec", f"{compiler} -g *.o -o prog; {after}", cwd=folder)


@pytest.mark.parametrize("compiler, header, use, name, after", [
    ("gcc", "struct S {%s};", "struct S", "S", ":"),
    ("clang", "typedef struct {%s} S;", "S", "S", ":"),
    ("gcc -gdwarf-2", "typedef struct {%s} S;", "S", "S", ":"),
    ("gcc -gsplit-dwarf", "struct S {%s};", "struct S", "S", ":"),
    ("gcc -flto", "struct S {%s};", "struct S", "S", ":"),
    ("gcc -ffile-prefix-map={}=/usr/src/pkg", "struct S {%s};", "struct S", "S", ":"),
    ("gcc", "struct S {%s};", "struct S", "S", "cp prog twin; dwz -m $PWD/common prog twin"),
    ("g++", "namespace n { struct O { class S {%s}; }; }", "n::O::S", "S", ":"),
    ("g++", "template <class T> struct S {%s};", "S<int>", "S<int>", ":"),
])
def test_a_unit_that_was_not_rebuilt_is_named(tmp_path, compiler, header, use, name, after):
    compiler = compiler.format(tmp_path)
    stale = {"stale": f'#include "s.h"\n{use} stale;\n'}
    build(tmp_path, compiler, header % OLD, {**stale, "main": "int main(void) {}"})
    build(tmp_path, compiler, header % NEW,
          {"main": f'#include "s.h"\n{use} fresh;\nint main(void) {{}}\n'}, after)
    assert f"stale.c in prog has another layout of {name}" in problem(tmp_path, name)
    build(tmp_path, compiler, header % NEW, stale, after)
    assert not problem(tmp_path, name)
    assert "not rebuilt" in problem(tmp_path, name, [24, *PROMISE[1:]])


def test_other_types_of_the_name_do_not_count(tmp_path):
    header = (f"struct S {{{NEW}}}; namespace n {{ struct S {{ int a; }}; }}\n"
              "namespace m { struct S { int z; }; } template <class T> struct V { T a; };")
    build(tmp_path, "g++", header, {
        "main": '#include "s.h"\nS s; n::S t; V<long> v; int main() {}',
        "unrelated": '#include "s.h"\nm::S u; V<char> w;',
        "own": f"namespace {{ struct S {{{OLD}}}; }} S mine; void *use() {{ return &mine; }}"})
    assert not problem(tmp_path)
    assert not problem(tmp_path, "V<long int>", [8, "a", 0])
    assert "unrelated.c" in problem(tmp_path, "V<char>", [8, "a", 0])
    assert not problem(tmp_path, "Unknown")
