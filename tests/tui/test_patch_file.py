"""The what-if editor writes its layout out as a patch."""
import os
import re

import pytest

from harness import DODPROF, dodprof, run
from terminal import Terminal
from tuning import BUILD, ORIGINAL, new_project


@pytest.fixture
def source(tmp_path):
    source = new_project(tmp_path / "project")
    run("sh", "-c", BUILD, cwd=source.parent)
    dodprof("record", "--source=sim", "-o", tmp_path / "run.data", "./stats", cwd=source.parent)
    return source


def editor(source, **options):
    options.setdefault("cwd", source.parent)
    terminal = Terminal(DODPROF, "report", "-i", source.parent.with_name("run.data"), **options)
    terminal.expect("1 Overview")
    terminal.press("2", "e").expect("What if: Stats", "w patch")
    return terminal


def patches_in(folder):
    return sorted(path.name for path in folder.glob("*.patch"))


def test_each_layout_goes_to_a_new_file(source):
    mine = source.with_name("dodprof-Stats-1.patch")
    mine.write_text("mine\n")
    with editor(source) as terminal:
        terminal.press("w").expect("change it first")
        terminal.press("J", "w").expect("Wrote ./dodprof-Stats-2.patch; apply it with patch -p1.")
        terminal.press("r", "End", "p", "w").expect("Wrote ./dodprof-Stats-3.patch")
        terminal.press("?", "/", "new patch", "Enter").expect("w write this layout to a new patch")
    assert mine.read_text() == "mine\n" and source.read_bytes() == ORIGINAL
    run("patch", "-p1", "-i", "dodprof-Stats-2.patch", cwd=source.parent)
    assert re.search(rb"long misses;\s+volatile long hits; // by the first", source.read_bytes())
    source.write_bytes(ORIGINAL)
    run("patch", "-p1", "-i", "dodprof-Stats-3.patch", cwd=source.parent)
    assert b"_Alignas(64) volatile long misses;" in source.read_bytes()


def test_the_message_names_another_folder_to_apply_it_in(source, tmp_path):
    with editor(source, cwd=tmp_path, size=(200, 40)) as terminal:
        terminal.press("J", "w").expect(f"patch -p1 -d '{source.parent}'")
    assert patches_in(tmp_path) == ["dodprof-Stats-1.patch"]


def test_a_refusal_is_shown_and_writes_nothing(source):
    source.write_bytes(ORIGINAL.replace(b"long misses;", b"long misses, added;"))
    with editor(source) as terminal:
        terminal.press("J", "w").expect("No patch: ", "What if: Stats")
    assert patches_in(source.parent) == []


def test_a_helper_that_fails_aloud_leaves_the_screen_whole(source, tmp_path):
    noisy = tmp_path / "diff"
    noisy.write_text("#!/bin/sh\nprintf '\\033[12;60Hstray' >&2; exit 2\n")
    noisy.chmod(0o755)
    with editor(source, env={"PATH": f"{tmp_path}:{os.environ['PATH']}"}) as terminal:
        terminal.press("J", "w").expect("No patch: diff failed", absent=["stray"])
    assert patches_in(source.parent) == []
