"""record --every: a series of files with no gap between them."""
import signal

import pytest

from harness import DODPROF, ROOT, compile_program, dodprof
from live import (SUBJECT, finish, needs_sampling, needs_two_cpus, report, serving, started,
                  top_field, wait_until)

pytestmark = needs_sampling


def files(folder):
    return sorted(path for path in folder.iterdir() if not path.name.startswith("."))


def wait_for_files(folder, count, most):
    seen = set(files(folder))
    count += len(seen)

    def enough():
        now = files(folder)
        assert len(now) <= most
        seen.update(now)
        return len(seen) >= count
    wait_until(enough)


def test_the_files_of_a_launch_add_up_to_its_run(tmp_path):
    dodprof("record", "--every=1", "--source=timer", SUBJECT, "spin", 3500, cwd=tmp_path)
    parts = [report(path) for path in files(tmp_path)]
    assert len(parts) >= 4 and {part["totals"]["seconds"] for part in parts[:-1]} == {1}
    due = 3.5 * parts[0]["run"]["frequency"]
    assert 0.8 * due < sum(part["totals"]["samples"] for part in parts) < 1.5 * due
    for path, part in list(zip(files(tmp_path), parts))[:-1]:
        assert top_field(part) == top_field(report(path, "--reanalyze"))
        assert part["fields"][0]["stacks"][0]["frames"][-1]["function"] == "main"
        assert part["warnings"] == []


def test_new_workers_are_named_and_a_kill_leaves_files_that_open(tmp_path):
    workers = compile_program(ROOT / "tests/cli/programs/workers.c", tmp_path)
    (out := tmp_path / "out").mkdir()
    command = DODPROF, "record", "--every=1s", "--keep=3", "--source=timer", "-p"
    with serving(workers, 1) as master:
        with started(*command, master.pid, cwd=out) as recorder:
            wait_for_files(out, 4, 3)
            recorder.send_signal(signal.SIGKILL)
            recorder.wait()
        assert 2 <= len(files(out)) <= 3 and all(report(path) for path in files(out))
        with started(*command, master.pid, cwd=out) as recorder:
            wait_for_files(out, 2, 3)
            master.stdin.write("exec\n")
            master.stdin.flush()
            master.stdout.readline()
            recorder.send_signal(signal.SIGTERM)
            assert finish(recorder)[0] == 0
    parts = [report(path) for path in files(out)]
    assert len(parts) == 3 and "Stats.served" in [top_field(p) for p in parts if p["fields"]]


def test_each_frame_and_crash_is_in_the_file_of_its_time(tmp_path):
    stall = compile_program(ROOT / "tests/cli/programs/stall.c", tmp_path)
    (out := tmp_path / "out").mkdir()
    dodprof("record", "--every=1", "--keep=99", "--frame=tick", stall, cwd=out)
    parts = [report(path) for path in files(out)]
    frames = [part["frames"] for part in parts if part["frames"]]
    assert sum(each["count"] for each in frames) == 150
    assert max(each["slowest"][0]["seconds"] for each in frames) >= 1.1
    crashes = ["signal 6" in " ".join(part["warnings"]) for part in parts]
    assert sum(crashes) == (parts[0]["transport"] == "bpf") and not crashes[-1]


@needs_two_cpus
def test_a_later_file_confirms_sharing(tmp_path):
    with serving(SUBJECT, "server") as server:
        dodprof("record", "--every=2", "-d", 4.5, "-p", server.pid, "--source=timer", cwd=tmp_path)
    assert report(files(tmp_path)[1], "--reanalyze")["sharing"][0]["confirmed"]


def test_only_its_own_recordings_are_deleted(tmp_path):
    strangers = [tmp_path / "dodprof.data.20000101T000000.000000Z", tmp_path / "dodprof.data.notes"]
    for path in strangers:
        path.write_text("mine")
    dodprof("record", "--every=1", "--keep=1", SUBJECT, "spin", 1200, cwd=tmp_path)
    assert len(files(tmp_path)) == 3 and all(path.read_text() == "mine" for path in strangers)


@pytest.mark.parametrize("flags, words", [
    (["--keep=3"], "give that too"), (["--every=0.1"], "from a second"), (["--every=5x"], "5m"),
    (["--every=5", "--keep=0"], "a number of files"), (["--every=5", "--source=sim"], "real time"),
    (["--every=5", "-o", "missing/out"], "create its folder")])
def test_bad_options_are_refused_before_the_run(tmp_path, flags, words):
    done = dodprof("record", *flags, "touch", "ran", cwd=tmp_path, check=False)
    assert done.returncode and words in done.stderr and not files(tmp_path)
