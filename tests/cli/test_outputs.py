"""dodprof replaces only its own files, and a run that goes wrong costs no earlier recording."""
import gzip
import os
import resource
import shutil
from pathlib import Path

import pytest

from harness import dodprof
from live import SUBJECT, needs_sampling, report, top_field
from recordings import RELEASED_SIM, RELEASED_TIMER

SOURCES = [pytest.param("timer", marks=needs_sampling), "sim"]


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def files():
    return {name: Path(name).read_bytes() for name in os.listdir()}


@pytest.mark.parametrize("foreign", ["out", "out.old", "out.old.spare"])
def test_a_foreign_file_is_refused_before_the_program_runs(foreign):
    shutil.copy(RELEASED_TIMER, "out")
    Path(foreign).write_text("my notes")
    before = files()
    done = dodprof("record", "-o", "out", "touch", "ran", check=False)
    assert done.returncode == 1 and foreign in done.stderr and "move it away" in done.stderr
    assert files() == before


def test_an_empty_file_is_replaced_and_not_kept():
    Path("out").touch()
    dodprof("record", "-o", "out", "true")
    assert os.listdir() == ["out"] and report("out")["run"]["command"] == "true"


@pytest.mark.parametrize("source", SOURCES)
@pytest.mark.parametrize("words, status", [(["ls", "--no-such-flag"], 2), (["./absent"], 127),
                                           (["ls", "--help"], 0)])
def test_useless_runs_evict_nothing(source, words, status):
    shutil.copy(RELEASED_TIMER, "dodprof.data")
    shutil.copy(RELEASED_SIM, "dodprof.data.old")
    for _ in range(3):
        done = dodprof("record", "--source", source, *words, check=False)
        assert done.returncode == status
        assert "an earlier run's recording is dodprof.data.old" in done.stderr
        assert files()["dodprof.data.old"] == RELEASED_TIMER.read_bytes()
        assert files()["dodprof.data.old.spare"] == RELEASED_SIM.read_bytes()
        assert "Port" not in dodprof("report", check=False).stdout


def test_no_gate_passes_after_a_program_that_cannot_start():
    shutil.copy(RELEASED_TIMER, "dodprof.data")
    dodprof("record", "./absent", check=False)
    done = dodprof("report", "--fail-on", "gain=1000%", check=False)
    assert done.returncode == 1 and "name dodprof.data.old for an earlier run" in done.stderr


@needs_sampling
def test_a_crash_after_real_work_counts_as_a_run():
    shutil.copy(RELEASED_TIMER, "dodprof.data")
    shutil.copy(RELEASED_SIM, "dodprof.data.old")
    dodprof("record", "false", check=False)
    dodprof("record", "--source=timer", SUBJECT, "crash", 200, check=False)
    assert sorted(files()) == ["dodprof.data", "dodprof.data.old"]
    assert files()["dodprof.data.old"] == RELEASED_TIMER.read_bytes()
    for _ in range(2):
        dodprof("record", "false", check=False)
    assert top_field(report("dodprof.data.old")) == "Ledger.entries"


@pytest.mark.parametrize("spoil", [
    lambda ours: gzip.compress(b"an archive"),
    lambda ours: gzip.compress(b""),
    lambda ours: gzip.compress(gzip.decompress(ours).replace(b"dodprof: ", b"another: ")),
    lambda ours: ours + gzip.compress(b"appended"),
    gzip.decompress,
])
def test_pprof_replaces_only_a_profile_of_its_own(spoil):
    Path("out").touch(0o600)
    for recording in RELEASED_SIM, RELEASED_TIMER:
        dodprof("report", recording, "--pprof", "out")
    assert os.stat("out").st_mode & 0o777 == 0o600
    Path("out").write_bytes(spoil(files()["out"]))
    before = files()
    done = dodprof("report", RELEASED_SIM, "--pprof", "out", check=False)
    assert done.returncode == 1 and "move it away" in done.stderr and files() == before


def test_a_failed_pprof_write_keeps_the_previous_profile():
    dodprof("report", RELEASED_TIMER, "--pprof", "out")
    before = files()
    done = dodprof("report", RELEASED_SIM, "--pprof", "out", check=False,
                   preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100)))
    assert done.returncode == 1 and "cannot write out" in done.stderr and files() == before
