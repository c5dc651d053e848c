"""How tune chooses among rivals, what it tries with no edit, and how it sums up."""
import os
import re
import subprocess
import time

import pytest

from harness import DODPROF, ROOT, dodprof, run
from terminal import Terminal
from tuning import BUILD, FASTER, ORIGINAL, arguments, new_project, tune

WIDE = "_Alignof(struct Stats) > 64"
WIDE_IS_FASTER = BUILD + f" -DSLEEP_IF_SMALL=200000 '-DIF_PADDED=usleep({WIDE} ? 0 : 100000)'"
IF_WIDE = "if grep -q '_Alignas(128)' stats.c; then {}; fi; "


@pytest.fixture
def source(tmp_path):
    return new_project(tmp_path / "project")


def padded(align):
    return ORIGINAL.replace(b"volatile long misses", b"_Alignas(%d) volatile long misses" % align)


def assert_is_built(source, build):
    program = source.with_name("stats")
    left = program.read_bytes()
    run("sh", "-c", build, cwd=source.parent)
    assert program.read_bytes() == left


def final_diff(said):
    return said.split("All that was kept, as a diff for patch -p1:\n")[1]


@pytest.mark.parametrize("build, winner, loser", [(FASTER, 64, 128), (WIDE_IS_FASTER, 128, 64)])
def test_the_faster_rival_is_confirmed_and_kept(source, build, winner, loser):
    done = tune(source, build, "--yes", "--pairs=7")
    assert "Rival: pad Stats to 128 B (estimated" in done.stdout
    assert f"  pad Stats to {loser} B: dropped, measured at" in done.stdout
    assert re.findall(r"^Result: (\w+):.* (\d+) pairs$", done.stdout, re.M) == [("faster", "7")]
    assert f"kept     pad Stats to {winner} B" in done.stdout
    assert source.read_bytes() == padded(winner)
    assert_is_built(source, build)
    stages = re.findall(r"^dodprof: ([a-z ]+): \d+%, about \d+ s left$", done.stderr, re.M)
    assert list(dict.fromkeys(stages)) == ["building the rivals", "racing the rivals",
                                           "building the change", "timing old against new"]
    assert "\r" not in done.stderr


@pytest.mark.parametrize("build, check, reason", [
    (IF_WIDE.format("rm stats; exit 7") + WIDE_IS_FASTER, "true", "the build failed"),
    (WIDE_IS_FASTER, IF_WIDE.format("exit 4"), "the check failed"),
    (FASTER + f" '-DIF_PADDED=stats.hits += {WIDE}'", "true", "stdout changed"),
])
def test_a_broken_rival_leaves_the_field_to_the_others(source, build, check, reason):
    said = tune(source, build, "--yes", "--pairs=6", "--check", check).stdout
    assert f"  pad Stats to 128 B: {reason}" in said and "Kept 1 change" in said
    assert source.read_bytes() == padded(64)
    assert_is_built(source, build)


def test_a_winner_that_was_not_shown_is_shown_before_the_question(source):
    said = tune(source, WIDE_IS_FASTER, "--pairs=6", input="a\nu\n").stdout
    marks = ["+    _Alignas(64)", "(a)pply", "+    _Alignas(128)", "(k)eep", "undone   pad Stats"]
    assert sorted(marks, key=said.index) == marks and "All that was kept" not in said
    assert source.read_bytes() == ORIGINAL
    assert_is_built(source, WIDE_IS_FASTER)


def test_the_patch_can_be_mended_when_every_rival_fails(source):
    build = "if grep -q '_Alignas.*misses;$' stats.c; then exit 1; fi; " + FASTER
    said = tune(source, build, "--pairs=6", editor="sed -i 's|long misses;|& // mended|'",
                input="a\ne\nk\n").stdout
    assert "none of the rivals can be used" in said
    assert "+    _Alignas(64) volatile long misses; // mended" in final_diff(said)
    assert source.read_bytes() == padded(64).replace(b"long misses;", b"long misses; // mended")


def test_a_kill_during_the_race_leaves_no_rival_behind(source):
    build = f"[ stats -nt stats.c ] || {FASTER}"
    script = source.with_name("start")
    script.write_text(f"#!/bin/sh\n{IF_WIDE.format('touch ../racing; exec sleep 60')}./stats\n")
    script.chmod(0o755)
    with subprocess.Popen([DODPROF, *arguments(build, "--yes", program="./start")],
                          cwd=source.parent, stdout=subprocess.DEVNULL) as session:
        while not (source.parent / "../racing").exists():
            assert session.poll() is None
            time.sleep(0.02)
        session.kill()
    assert "Restored" in tune(source, build).stdout and source.read_bytes() == ORIGINAL
    assert_is_built(source, FASTER)


def test_two_changes_end_in_one_diff_and_one_timing(source):
    original = (ORIGINAL
                .replace(b"static struct Stats stats;\n", b"""static struct Stats stats;

struct Bytes {
    volatile long in;
    volatile long out;
};

static struct Bytes bytes;
""").replace(b"stats.hits++;", b"stats.hits++, bytes.in++;")
                .replace(b"stats.misses++;", b"stats.misses++, bytes.out++;")
                .replace(b"static struct Stats stats", b"static _Alignas(128) struct Stats stats")
                .replace(b"static struct Bytes bytes", b"static _Alignas(128) struct Bytes bytes")
                .replace(b"    struct timespec", b"    usleep(sizeof bytes < 64 ? 150000 : 0);\n"
                                                 b"    struct timespec"))
    source.write_bytes(original)
    said = tune(source, FASTER, "--yes", "--pairs=6").stdout
    results = re.findall(r"^Result: faster: ([\d.]+)x", said, re.M)
    assert len(results) == 3 and f"Kept 2 changes, measured at {results[2]}x in all" in said
    assert_is_built(source, FASTER)
    final = source.read_bytes()
    assert re.search(rb"_Alignas.* misses;.*_Alignas.* out;", final, re.S)
    source.write_bytes(original)
    run("patch", "-p1", input=final_diff(said), cwd=source.parent)
    assert source.read_bytes() == final and final_diff(said).count("--- a/stats.c") == 1


def test_a_terminal_gets_a_meter_that_leaves_no_trace(source):
    gate = "until [ -e ../go ]; do sleep 0.05; done"
    command = arguments(IF_WIDE.format(gate) + FASTER, "--yes", "--pairs=6")
    with Terminal(DODPROF, *command, cwd=source.parent, size=(120, 100)) as terminal:
        terminal.expect("dodprof: building the rivals:", "s left")
        source.parent.with_name("go").touch()
        terminal.expect("Kept 1 change", "exit 0", absent=["s left", "dodprof: profiling"])


def tune_scratch(folder, flags, *more, **options):
    build = f"gcc -O2 -g {flags} {ROOT}/tests/cli/programs/scratch.c -o scratch"
    environment = {**os.environ, "GLIBC_TUNABLES": "glibc.malloc.hugetlb=0"}
    return dodprof(*arguments(build, "--pairs=6", *more, program="./scratch"), cwd=folder,
                   env=environment, **options).stdout


def test_a_setting_that_gains_is_given_with_the_users_own(tmp_path):
    said = tune_scratch(tmp_path, "", "--yes")
    gain = re.search(r"^Result: faster: ([\d.]+)x.* 6 pairs$", said, re.M)[1]
    assert f"This setting gains with no edit, measured at {gain}x" in said
    assert "\n  GLIBC_TUNABLES=glibc.malloc.hugetlb=0:glibc.malloc.trim_threshold=" in said


@pytest.mark.parametrize("flags, check, result", [
    ("'-DIF_SET=usleep(600000)'", "true", "slower"),
    ("-DIF_SET=sum++", "true", "stdout changed"),
    ("", "! printenv GLIBC_TUNABLES | grep trim", "the check failed"),
])
def test_any_other_setting_is_not_given(tmp_path, flags, check, result):
    said = tune_scratch(tmp_path, flags, "--yes", "--check", check)
    assert f"Result: {result}" in said and "GLIBC_TUNABLES=" not in said


def test_a_program_with_few_page_faults_gets_no_settings(source):
    said = tune(source, FASTER, input="s\n").stdout
    assert "skipped  pad Stats" in said and "GLIBC_TUNABLES" not in said
