"""Flags are learnt by watching the build."""
import json
import os

import pytest

from harness import BUILD, ROOT, dodprof, run

MAKEFILE = """\
prog: main.o lib/part.o
\tclang $^ -o $@
main.o: main.c
\techo "-DFROM_FILE -g -c $< -o $@" >words; clang @words; rm words
lib/part.o: lib/part.c
\tcd lib && ../cc -g -c part.c -o part.o
"""


@pytest.fixture
def project(tmp_path):
    (tmp_path / "lib").mkdir()
    for name, text in {"Makefile": MAKEFILE, "main.c": "struct S { int a; } s; int main() {}",
                       "lib/part.c": "int part;", "unused.c": "",
                       "cc": '#!/bin/sh\nexec clang -DWRAPPED "$@"\n'}.items():
        (tmp_path / name).write_text(text)
    (tmp_path / "cc").chmod(0o755)
    run("make", cwd=tmp_path)
    for path in tmp_path.rglob("*"):
        os.utime(path, (1000, 1000))
    return tmp_path


def capture(project, command, **options):
    return run(BUILD / "tests/rewrite/units/capture", "prog", "S", command, cwd=project, **options)


def test_a_build_that_is_up_to_date_shows_its_flags(project):
    assert sorted(capture(project, "make -j2").stdout.splitlines()) == [
        f"{project}/lib/part.c {project}/lib -x c -std=gnu17 -DWRAPPED",
        f"{project}/main.c {project} -x c -std=gnu17 -DFROM_FILE"]
    assert {path.stat().st_mtime for path in project.rglob("*.c")} == {1000}
    run("make", "-q", cwd=project)


def test_the_command_that_made_an_object_last_counts(project):
    output = capture(project, "clang -c main.c -o main.o; clang -DLAST -c main.c -o main.o").stdout
    assert output == f"{project}/main.c {project} -x c -std=gnu17 -DLAST\n"


def test_a_file_saved_during_the_build_stays_new(project):
    capture(project, "make; echo >>main.c")
    assert (project / "main.c").stat().st_mtime > 1000


def test_a_complete_database_saves_the_build(project):
    entries = [{"directory": str(project), "command": f"cc {name}"}
               for name in ("main.c", "lib/part.c")]
    (project / "compile_commands.json").write_text(json.dumps(entries))
    assert not capture(project, "false").stdout
    (project / "compile_commands.json").write_text(json.dumps(entries[:1]))
    assert "part.c" in capture(project, "make").stdout


def test_a_step_that_cannot_be_traced_is_run_plainly(project):
    command = "make && grep -q 'TracerPid:.0' /proc/self/status && touch done"
    assert "main.c" in capture(project, command).stdout and (project / "done").exists()


def test_a_failed_build_shows_its_output(project):
    done = capture(project, "echo no such target; exit 3", check=False)
    assert done.returncode == 1 and "no such target" in done.stderr and "status 3" in done.stderr
    assert (project / "main.c").stat().st_mtime == 1000


def test_patch_takes_the_flags_from_a_build(tmp_path):
    source = (ROOT / "tests/cli/programs/stats.c").read_text()
    (tmp_path / "stats.c").write_text("static NUMBER unused;\n" + source)
    command = "gcc -O2 -g -pthread -DNUMBER=int stats.c -o stats"
    run(*command.split(), cwd=tmp_path)
    dodprof("record", "--source=sim", "./stats", cwd=tmp_path)
    done = dodprof("patch", "--build", f"echo noise; {command}; touch built", cwd=tmp_path)
    assert done.stdout.startswith("--- a/stats.c") and "changed since" not in done.stderr
    assert (tmp_path / "built").exists()
    failed = dodprof("patch", "--build", "false", cwd=tmp_path, check=False)
    assert failed.returncode == 1 and not failed.stdout and "the build failed" in failed.stderr
