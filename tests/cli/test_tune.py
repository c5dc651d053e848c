"""Sleeps, not the machine, decide which version is faster, so the verdicts never vary."""
import os
import shutil
import signal
import subprocess
import time
from pathlib import Path

import pytest

from harness import DODPROF, dodprof, run

SOURCE = Path(__file__).parent / "programs/stats.c"
ORIGINAL = SOURCE.read_bytes()
BUILD = "gcc -O2 -g -pthread stats.c -o stats"
FASTER = BUILD + " -DSLEEP_IF_SMALL=150000"
SLOWER = BUILD + " '-DIF_PADDED=usleep(150000)'"
IF_PATCHED = "if grep -q _Alignas stats.c; then {}; fi; "


@pytest.fixture
def source(tmp_path):
    return Path(shutil.copy(SOURCE, tmp_path))


def arguments(build, *more, program="./stats"):
    return ["tune", "--source=sim", "--build", build, *more, "--", program]


def tune(source, build, *more, editor="false", program="./stats", **options):
    environment = {**os.environ, "VISUAL": "", "EDITOR": editor}
    return dodprof(*arguments(build, *more, program=program), cwd=source.parent, env=environment,
                   **options)


def test_a_gain_is_kept_also_behind_a_script(source):
    script = source.with_name("start")
    script.write_text("#!/bin/sh\nexec ./stats\n")
    script.chmod(0o755)
    said = tune(source, FASTER, "--yes", program="./start").stdout
    assert "Result: faster" in said and "95% interval" in said and "kept     pad Stats" in said
    assert "not checked: 1" in said
    assert b"_Alignas(64) volatile long misses;" in source.read_bytes()
    assert sorted(path.name for path in source.parent.iterdir()) == ["start", "stats", "stats.c"]


@pytest.mark.parametrize("build, result", [
    (SLOWER, "slower"),
    ("test -e stats || " + BUILD, "no clear difference: the build left the program as it was"),
    (FASTER + " -DIF_PADDED=stats.hits++", "the output changed: line 1 had '4000000'"),
    (FASTER + " '-DIF_PADDED=return 3'", "now ends with exit status 3"),
    (IF_PATCHED.format("rm stats; exit 7") + BUILD, "the build failed with exit status 7"),
])
def test_anything_else_is_undone_exactly(source, build, result):
    source.chmod(0o640)
    said = tune(source, build, "--yes").stdout
    assert result in said and "undone   pad Stats" in said
    assert source.read_bytes() == ORIGINAL and source.stat().st_mode & 0o777 == 0o640
    assert run(source.with_name("stats")).stdout.startswith("4000000 ")


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_restores_the_source(source, number):
    build = IF_PATCHED.format("touch building; sleep 60") + BUILD
    with subprocess.Popen([DODPROF, *arguments(build, "--yes")], cwd=source.parent,
                          stdout=subprocess.DEVNULL) as session:
        while not source.with_name("building").exists():
            assert session.poll() is None
            time.sleep(0.02)
        session.send_signal(number)
        assert session.wait(30) == 128 + number
    assert source.read_bytes() == ORIGINAL


def test_edits_made_meanwhile_survive_an_undo(source):
    tune(source, IF_PATCHED.format("echo '// mine' >> stats.c") + SLOWER, "--yes")
    assert source.read_bytes() == ORIGINAL + b"// mine\n"


def test_undone_edits_are_saved_as_a_patch(source):
    other = source.with_name("other.h")
    other.write_text("int other;\n")
    editor = "sed -i '$a broken' other.h"
    said = tune(source, BUILD, editor=editor, input="e\nu\n").stdout
    assert "the build failed" in said and "dodprof-edits-1.patch" in said
    assert source.read_bytes() == ORIGINAL and other.read_text() == "int other;\n"
    run("patch", "-p1", "-i", "dodprof-edits-1.patch", cwd=source.parent)
    assert source.read_bytes() == ORIGINAL + b"broken\n" and "broken" in other.read_text()


def test_edits_by_hand_are_timed_and_kept(source):
    said = tune(source, FASTER, editor="sed -i 's/long hits;/long hits, gap[15];/'",
                input="e\n\n").stdout
    assert "Result: faster" in said and "Kept 1 change" in said
    assert b"gap[15]" in source.read_bytes()


def test_nothing_is_applied_without_an_answer(source):
    said = tune(source, FASTER).stdout
    assert "(a)pply" in said and "No change was kept" in said
    assert source.read_bytes() == ORIGINAL


def test_the_original_of_a_copied_project_is_left_alone(source, tmp_path_factory):
    run("sh", "-c", BUILD, cwd=source.parent)
    copy = shutil.copytree(source.parent, tmp_path_factory.mktemp("copy") / "stats")
    done = tune(copy / source.name, "true", "--yes", check=False)
    assert done.returncode == 1 and f"built from {source}, not from {copy}" in done.stderr
    assert "Result" not in done.stdout and source.read_bytes() == ORIGINAL


def test_a_broken_start_is_explained(source):
    done = tune(source, "echo no rule >&2; exit 2", "--yes", check=False)
    assert done.returncode == 1 and "| no rule" in done.stderr and "build failed" in done.stderr
    assert dodprof("tune", "--", "true", check=False).returncode == 2
