"""Which translation units the rewriter is given, with which flags, and where their source is."""
import json
import os
import shlex
import shutil
import subprocess
from collections import namedtuple
from pathlib import Path

import pytest

from harness import BUILD, run

DRIVERS = BUILD / "tests/rewrite/units"
LATIN_1 = os.fsdecode(b"caf\xe9")
Unit = namedtuple("Unit", "borrowed path folder flags")


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(os.fsencode(text))


def units(folder, *arguments):
    output = subprocess.run([DRIVERS / "list", *arguments], cwd=folder, check=True, timeout=60,
                            stdout=subprocess.PIPE).stdout
    rows = [line.split("\t") for line in os.fsdecode(output).splitlines()]
    return [Unit(row[0] == "borrowed", Path(row[1]), Path(row[2]), row[3:]) for row in rows]


def refusal(folder, *arguments):
    done = run(DRIVERS / "list", *arguments, cwd=folder, check=False)
    assert done.returncode == 1
    return done.stderr


def parse(unit):
    run("clang", "-fsyntax-only", "-w", *unit.flags, unit.path, cwd=unit.folder)


def shell(folder, command):
    run("sh", "-ec", command, cwd=folder)


@pytest.mark.parametrize("command, expected", [
    ("clang -c a.c -o b.c", ["a.c -x c -std=gnu17"]),
    ("ccache clang-14 a.c b.cc c.S gone.c -std=c++23",
     ["a.c -x c -std=gnu17", "b.cc -x c++ -std=c++2b"]),
    ("env A=/x clang++-14 a.c", ["a.c -x c++ -std=gnu++14"]),
    ("aarch64-linux-gnu-clang++-17 b.cc", ["b.cc -x c++ -std=gnu++17 --target=aarch64-linux-gnu"]),
    ("clang -ansi -xc++ a.c -x c a.h -x none b.c",
     ["a.c -x c++ -std=c++98", "a.h -x c -std=c89", "b.c -x c -std=c89"]),
    ("clang a.c a.c -std=iso9899:1999", ["a.c -x c -std=c99"]),
    ("clang a.c --std gnu23 -D A=1 -UB -I i -isystemj --sysroot /s",
     ["a.c -x c -std=gnu2x -DA=1 -UB -Ii -isystem j --sysroot=/s"]),
    ("clang a.c -Wp,-MD,b.c,-DA -Xpreprocessor -D -Xpreprocessor B -Xclang -load -Xclang p.so",
     ["a.c -x c -std=gnu17 -DA -DB"]),
    ("clang a.c -MD -MF b.c -MJ j -fplugin=p.so -save-temps -ftime-trace -fmodules -B x -Werror",
     ["a.c -x c -std=gnu17"]),
    ("clang a.c -O2 -mavx2 -mno-hle -march=unheard -fno-rtti -fpack-struct=2 -fopenmp",
     ["a.c -x c -std=gnu17 -O2 -mavx2 -fno-rtti -fpack-struct=2 -D_OPENMP=201511"]),
    ("clang a.c -Xclang -include-pch -Xclang a.h.pch -include a.h",
     ["a.c -x c -std=gnu17 -Xclang -include -Xclang a.h"]),
    ("clang @outer", ["a.c -x c -std=gnu17 -DA=b c"]),
    ("clang -S a.c -D", ["a.c -x c -std=gnu17"]),
    ("gcc -E a.c", []), ("gcc -MM a.c", []), ("gcc -x c-header a.c", []), ("gcc a.h", []),
    ("clang -cc1 a.c", []), ("cp a.c b.c", []), ("clang-format a.c", []), ("gcc @loop", []),
])
def test_a_command_gives_its_units(tmp_path, command, expected):
    write(tmp_path, dict.fromkeys(["a.c", "b.c", "b.cc", "c.S", "a.h"], ""))
    write(tmp_path, {"outer": "@inner\na.c", "inner": "-DA='b c'", "loop": "@loop @loop"})
    assert [" ".join([unit.path.name, *unit.flags])
            for unit in units(tmp_path, "--", *command.split())] == expected


GCC_HEADERS = """#include <immintrin.h>
#include <omp.h>
#include <quadmath.h>
#if !defined(_OPENMP) || !defined(__AVX2__) || !defined(__OPTIMIZE__) || !defined(FORCED)
#error
#endif
__float128 root(__float128 x) { return sqrtq(x) + omp_get_max_threads(); }
"""


@pytest.mark.parametrize("compiler, name, code", [
    ("gcc", "a.c", "#include <stdatomic.h>\nint f(atomic_int *p) { return atomic_load(p); }"),
    ("c++", "a.cpp", "#include <bits/stdc++.h>\n"
                     "std::optional<int> f(void *p) { ::operator delete(p, 4); return {}; }"),
])
def test_clang_reads_what_gcc_built(tmp_path, compiler, name, code):
    write(tmp_path, {name: GCC_HEADERS + code, "pre.h": "#define FORCED\n"})
    flags = ["-O2", "-march=haswell", "-mabm", "-fopenmp", "-fno-tree-pre"]
    command = [compiler, *flags, "-include", "pre.h", "-c", name]
    run(compiler, *flags, "pre.h", cwd=tmp_path)
    run(*command, cwd=tmp_path)
    unit, = units(tmp_path, "--", *command)
    parse(unit)


def test_a_linked_source_finds_the_headers_beside_its_link(tmp_path):
    write(tmp_path, {"store/a.c": '#include "a.h"\n', "src/a.h": ""})
    (tmp_path / "src/a.c").symlink_to("../store/a.c")
    unit, = units(tmp_path, "--", "gcc", "src/a.c")
    assert unit.path == tmp_path / "store/a.c"
    parse(unit)


PROJECT = {
    ".git/HEAD": "",
    "include/game/enemy.h": "#include <sizes.h>\nstruct Enemy { int hp; char name[NAME]; };\n",
    "config/sizes.h": "#define NAME 12\n",
    "src/main.c": '#include "game/enemy.h"\nstruct Enemy e;\nint main(void) { return e.hp; }\n',
    "src/other.c": "int other;\n",
}
COMPILE = "-g -I../include -I../config ../src/main.c ../src/other.c -o game"


@pytest.fixture
def project(tmp_path):
    write(tmp_path / "p", PROJECT)
    (tmp_path / "p/build").mkdir()
    return tmp_path / "p"


def check_both_units(project, folder, binary="build/game"):
    found = units(folder, project / binary, "Enemy")
    assert [(unit.path, unit.borrowed) for unit in found] == [
        (project / "src/main.c", False), (project / "src/other.c", False)]
    parse(found[0])
    return found[0]


@pytest.mark.parametrize("build", [
    "gcc -O2 {}", "clang {}", "gcc -gdwarf-4 {}", "gcc -gsplit-dwarf {}", "gcc -O2 -flto {}",
    "clang -fdebug-macro {}", "gcc -g3 -gsplit-dwarf {} -g3",
    "gcc {}; cp game twin; dwz -m $PWD/common game twin",
    "gcc {}; objcopy --only-keep-debug game game.debug; strip game",
])
def test_the_debug_information_is_enough(project, build):
    shell(project / "build", build.format(COMPILE))
    assert check_both_units(project, project).folder == project / "build"


@pytest.mark.parametrize("build", ["gcc {} -g3", "gcc {} -g3 -gdwarf-4",
                                   "clang -grecord-command-line {}"])
def test_recorded_options_and_macros_are_used(project, build):
    shell(project / "build", build.format(COMPILE + " -std=c11 -funsigned-char '-DTWO=1 + 1'"))
    flags = check_both_units(project, project).flags
    assert {"-std=c11", "-funsigned-char", "-DTWO=1 + 1"} <= set(flags)
    assert not [flag for flag in flags if "__GNUC__" in flag or "NAME" in flag]


def test_a_system_package_with_its_own_folder_is_found(tmp_path):
    write(tmp_path, {"a.c": "#include <glib.h>\nstruct S { int n; } s;\nint main(void) {}\n"})
    shell(tmp_path, "gcc -g a.c $(pkg-config --cflags glib-2.0)")
    parse(*units(tmp_path, "a.out", "S"))


def test_a_unit_finds_a_folder_that_only_another_shows(project, tmp_path):
    write(tmp_path, {"sdk/sdk.h": "typedef int handle;\n"})
    write(project, {"src/other.c": "#include <sdk.h>\nhandle other;\n",
                    "src/main.c": "#include <sdk.h>\n" + PROJECT["src/main.c"]})
    shell(project / "build", "gcc -I../../sdk " + COMPILE)
    check_both_units(project, project)


@pytest.mark.parametrize("option", ["gcc -Ipre -include all.h", "clang -include-pch pre/all.h.pch"])
def test_the_source_of_a_precompiled_header_is_found(project, option):
    shell(project / "build", "gcc " + COMPILE)
    entry = {"directory": str(project / "build"), "command": option + " ../src/other.c"}
    write(project, {"pch/all.h": "typedef int number;", "src/other.c": "number other;",
                    "build/pre/all.h.gch": "", "build/compile_commands.json": json.dumps([entry])})
    other, _ = units(project, "build/game", "Enemy")
    assert other.path.name == "other.c"
    parse(other)


def test_too_many_units_are_refused(project):
    shell(project / "build", "gcc " + COMPILE)
    write(project, {f"many/{i}.c": '#include "enemy.h"\n' for i in range(20000)})
    assert "over 20000 files" in refusal(project, "build/game", "Enemy")


@pytest.mark.parametrize("where", ["build", ".", "out"])
def test_a_database_comes_before_the_debug_information(tmp_path, where):
    project = tmp_path / LATIN_1
    write(project, {**PROJECT, "build/keep": "", "../outside.c": ""})
    shell(project / "build", "gcc " + COMPILE)
    entries = [{"directory": str(project / "build"), **command} for command in (
        {"command": f"mpicc -DWAY=1 -DS='\"{LATIN_1} \u00e9\"' ../src/main.c"},
        {"arguments": ["gcc", "-DWAY=2", "../src/main.c"]},
        {"arguments": ["gcc", "-DWAY=2", "../src/main.c"]},
        {"arguments": ["gcc", "../src/gone.c", "../../outside.c"]})]
    write(project / where, {"compile_commands.json": json.dumps(entries, ensure_ascii=False)})
    first, second, other = units(project, "build/game", "Enemy")
    assert first.path == second.path == project / "src/main.c" and other.path.name == "other.c"
    assert f'-DS="{LATIN_1} \u00e9"' in first.flags and "-DWAY=2" in second.flags


@pytest.mark.parametrize("text, cause", [
    ("", "line 1"), ('[{"directory": "/"', "line 1"), ("{}", "not a list"),
    ('[{"directory": "/", "arguments": [1]}]', "entry 1"),
    (json.dumps([{}] * 20001), "over 20000 files"),
], ids=["empty", "cut", "object", "number", "huge"])
def test_a_database_that_cannot_be_used_is_named(project, text, cause):
    shell(project / "build", "gcc " + COMPILE)
    write(project, {"build/compile_commands.json": text})
    message = refusal(project, "build/game", "Enemy")
    assert "build/compile_commands.json" in message and cause in message and "; " in message


def test_other_users_of_the_header_borrow_flags(project):
    write(project, {"tests/a.c": '#include "help.h"\n', "tests/b.cpp": "#include <help.h>\n",
                    "support/help.h": " # include <game/enemy.h>\n",
                    "tools/all.c": '#include "part.c"\n', "tools/part.c": '#include "help.h"\n',
                    "tools/unrelated.c": '// #include "help.h"\n'})
    shell(project / "build", "gcc -funsigned-char " + COMPILE)
    borrowed = [unit for unit in units(project, "build/game", "Enemy") if unit.borrowed]
    assert sorted(unit.path.name for unit in borrowed) == ["a.c", "all.c", "b.cpp"]
    for unit in borrowed:
        assert "-funsigned-char" in unit.flags
        assert unit.flags[1] == ("c++" if unit.path.suffix == ".cpp" else "c")
        parse(unit)


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
@pytest.mark.parametrize("paths", ["relative", "absolute"])
@pytest.mark.parametrize("mapping", ["{}=/usr/src/pkg", "{}=.", "{}/build=.", "{}/build=/b/c"])
def test_sources_are_found_under_a_prefix_map(project, compiler, paths, mapping):
    write(project, {"enemy.h": "struct Enemy;", "build/main.c": ""})
    command = COMPILE.replace("..", str(project)) if paths == "absolute" else COMPILE
    run(compiler, "-ffile-prefix-map=" + mapping.format(project), *shlex.split(command),
        cwd=project / "build")
    for folder in project, project / "build", "/":
        check_both_units(project, folder)


@pytest.mark.parametrize("target", ["/usr/src/pkg", "."])
def test_a_distant_build_with_a_prefix_map_needs_the_source_folder(project, tmp_path, target):
    (tmp_path / "far").mkdir()
    shell(tmp_path / "far",
          f"gcc -ffile-prefix-map={project}={target} " + COMPILE.replace("..", str(project)))
    check_both_units(project, project, "../far/game")
    message = refusal(tmp_path / "far", "game", "Enemy")
    assert "-ffile-prefix-map" in message and "top folder" in message


def test_a_namesake_is_not_taken(project, tmp_path):
    shell(project / "build", f"gcc -ffile-prefix-map={project}=/usr/src/pkg " + COMPILE)
    twin = shutil.copytree(project, tmp_path / "twin")
    message = refusal(twin, project / "build/game", "Enemy")
    assert f"{twin}/include" in message and f"{project}/include" in message
    write(twin, {"include/game/enemy.h": "struct Other;"})
    check_both_units(project, twin)
    (project / "include/game/enemy.h").rename(project / "enemy.h")
    assert "not on this machine" in refusal(project, "build/game", "Enemy")


@pytest.mark.parametrize("mapping", ["", "-ffile-prefix-map=$PWD=/usr/src/pkg",
                                     "-fdebug-prefix-map=$PWD=."])
def test_the_diff_applies_in_a_path_that_is_not_utf8(tmp_path, mapping):
    folder, name = tmp_path / LATIN_1, f"src/{LATIN_1}.c"
    source = "struct S {\n    int a;\n    int b;\n} s;\nint main(void) { return s.a; }\n"
    write(folder, {name: source})
    force = BUILD / "tests/rewrite/force"
    shell(folder, f"gcc -g {mapping} {name}; {force} a.out S b,a >d; patch -p1 <d")
    assert "int b;\n    int a;" in (folder / name).read_text()
