"""Attaching to a running process, which must come to no harm whatever happens to dodprof."""
import os
import resource
import shutil
import signal
import subprocess
from pathlib import Path

import pytest

from harness import DODPROF, dodprof, run
from live import (AS_NOBODY, SUBJECT, attached, count_perf_events, finish, needs_ordinary_sampling,
                  needs_root, needs_sampling, needs_two_cpus, public_folder, report, samples_so_far,
                  serving, top_field, wait_until)

pytestmark = needs_sampling
TRANSPORTS = [pytest.param("bpf", marks=needs_root), "perf"]
OLD_MEMLOCK_DEFAULT = 64 << 10


@pytest.fixture
def data(tmp_path):
    return tmp_path / "run.data"


def limit(kind, amount):
    return {"preexec_fn": lambda: resource.setrlimit(kind, (amount, amount))}


def sample_to_the_end(target, pid, data, *flags, **options):
    """Attaches to a subject that waits for its input, and returns what the recorder then says."""
    with attached(pid, data, *flags, **options) as recorder:
        assert finish(target, "go\n")[0] == 0
        status, errors = finish(recorder)
    assert status == 0, errors
    return errors


@pytest.mark.parametrize("transport", TRANSPORTS)
def test_a_target_that_exits_midway_keeps_what_was_sampled(data, transport):
    with serving(SUBJECT, "asked", 400) as target:
        errors = sample_to_the_end(target, target.pid, data, "-d", 100, "--transport", transport)
    assert f"process {target.pid} exited" in errors
    profile = report(data)
    assert profile["run"]["attached"] and profile["run"]["frequency"] in range(251, 998)
    assert top_field(profile) == "Ledger.entries"


def test_a_time_limit_or_a_signal_ends_the_attach_and_not_the_target(data):
    with serving(SUBJECT, "asked", 1) as target:
        dodprof("record", "-p", target.pid, "-d", 0.1, "-o", data)
        for inherited in signal.SIG_DFL, signal.SIG_IGN:
            with attached(target.pid, data,
                          preexec_fn=lambda: signal.signal(signal.SIGINT, inherited)) as recorder:
                recorder.send_signal(signal.SIGINT)
                assert finish(recorder)[0] == 0
        assert finish(target, "go\n")[0] == 0


@pytest.mark.parametrize("when", ["before", "during"])
def test_a_replaced_binary_is_read_as_it_was_mapped(tmp_path, data, when):
    program = shutil.copy(SUBJECT, tmp_path / "server")

    def replace():
        os.unlink(program)
        shutil.copy("/bin/ls", program)

    with serving(program, "asked", 400) as target:
        if when == "before":
            replace()
        with attached(target.pid, data) as recorder:
            if when == "during":
                wait_until(data.exists)
                replace()
            finish(target, "go\n")
            assert finish(recorder)[0] == 0
    assert top_field(report(data)) == top_field(report(data, "--reanalyze")) == "Ledger.entries"


def test_a_stripped_binary_is_analysed_later_with_its_debug_file(tmp_path, data):
    run("strip", SUBJECT, "-o", tmp_path / "server")
    with serving(tmp_path / "server", "asked", 400) as target:
        sample_to_the_end(target, target.pid, data)
    assert "Ledger.entries" not in [field["name"] for field in report(data)["fields"]]
    (tmp_path / "server").unlink()
    (tmp_path / "symbols").mkdir()
    shutil.copy(SUBJECT, tmp_path / "symbols/server")
    assert top_field(report(data, "--debug-dir", tmp_path / "symbols")) == "Ledger.entries"


def require_namespaces():
    if run("unshare", "--mount", "--pid", "--fork", "--mount-proc", "true", check=False).returncode:
        pytest.skip("cannot make namespaces")


@pytest.mark.parametrize("transport", TRANSPORTS)
def test_a_target_in_its_own_mount_and_pid_namespaces(tmp_path, data, transport):
    require_namespaces()
    inside = tmp_path / "inside"
    inside.mkdir()
    script = f"mount -t tmpfs none {inside}; cp {SUBJECT} {inside}; exec {inside}/subject asked 400"
    with serving("unshare", "--mount", "--pid", "--kill-child", "sh", "-c", script) as outer:
        pid = int(run("pgrep", "-P", outer.pid).stdout)
        sample_to_the_end(outer, pid, data, "--transport", transport)
    assert top_field(report(data)) == "Ledger.entries"


def test_dodprof_inside_a_pid_namespace_filters_by_its_own_numbers(data):
    require_namespaces()
    script = (f"{SUBJECT} spin 100000 & sleep 0.1; "
              f"{DODPROF} record --source=timer --transport=bpf -p $! -d 1 "
              f"-o {data}")
    run("unshare", "--pid", "--kill-child", "--mount-proc", "sh", "-c", script)
    assert top_field(report(data)) == "Ledger.entries"


def freeze_in_a_burst(recorder, at_rest):
    """Stops the recorder at a moment when it holds watchpoints on both threads."""
    def frozen():
        if count_perf_events(recorder.pid) <= at_rest:
            return False
        recorder.send_signal(signal.SIGSTOP)
        os.waitid(os.P_PID, recorder.pid, os.WSTOPPED)
        if count_perf_events(recorder.pid) >= at_rest + 5:
            return True
        recorder.send_signal(signal.SIGCONT)
        return False

    wait_until(frozen, pause=0.001)


@needs_two_cpus
@pytest.mark.parametrize("transport", TRANSPORTS)
def test_kill_9_in_a_burst_leaves_the_target_whole_and_the_file_readable(data, transport):
    with serving(SUBJECT, "server") as target:
        with attached(target.pid, data, "--transport", transport) as recorder:
            at_rest = count_perf_events(recorder.pid)
            wait_until(lambda: samples_so_far(data) > 200, pause=0.3)
            freeze_in_a_burst(recorder, min(at_rest, count_perf_events(recorder.pid)))
            recorder.kill()
            recorder.wait()
        killed = report(data)
        assert top_field(killed).startswith("Ledger.")

        # Every watchpoint is free again, and the subject checks its own sums as it exits.
        errors = dodprof("record", "--source=timer", "-p", target.pid, "-d", 0.5, "-o", data).stderr
        assert "watchpoint" not in errors
        assert finish(target)[0] == 0


def test_kill_9_loses_no_more_than_the_last_second(data):
    with serving(SUBJECT, "asked", 100000) as target, attached(target.pid, data) as recorder:
        def cpu_ms():
            return int(Path(f"/proc/{target.pid}/schedstat").read_text().split()[0]) / 1e6

        target.stdin.write("go\n")
        target.stdin.flush()
        wait_until(lambda: cpu_ms() > 1900)
        recorder.kill()
        ran = cpu_ms()
    profile = report(data)
    assert 1000 * profile["totals"]["samples"] / profile["run"]["frequency"] > 0.8 * (ran - 1000)


def test_numbers_that_are_no_process_are_refused(data):
    def refusal(pid):
        done = dodprof("record", "-p", pid, "-o", data, check=False)
        assert done.returncode == 1 and not data.exists()
        return done.stderr

    assert "no such process" in refusal(2**22 + 1)
    with serving(SUBJECT, "crowd", 1) as target:
        thread = next(tid for tid in os.listdir(f"/proc/{target.pid}/task")
                      if int(tid) != target.pid)
        assert f"-p {target.pid}" in refusal(thread)
    with subprocess.Popen(["true"]) as zombie:
        os.waitid(os.P_PID, zombie.pid, os.WEXITED | os.WNOWAIT)
        assert "has exited" in refusal(zombie.pid)


@needs_root
@needs_ordinary_sampling
def test_another_users_process_is_refused_with_the_remedy():
    with public_folder() as folder, serving(SUBJECT, "asked", 1) as target:
        done = run("./dodprof", "record", "-p", target.pid, cwd=folder, check=False, **AS_NOBODY)
        assert done.returncode == 1
        assert "no permission" in done.stderr and "use sudo" in done.stderr


@needs_two_cpus
@needs_ordinary_sampling
def test_an_ordinary_user_confirms_false_sharing_in_a_server():
    with public_folder() as folder, serving(folder / "subject", "server", **AS_NOBODY) as target:
        def confirmed():
            run("./dodprof", "record", "-p", target.pid, "-d", 1, cwd=folder, **AS_NOBODY,
                **limit(resource.RLIMIT_MEMLOCK, OLD_MEMLOCK_DEFAULT))
            return any(finding["kind"] == "false" and finding["confirmed"] and
                       sorted(finding["fields"]) == ["Ledger.entries", "Ledger.totals"]
                       for finding in report(folder / "dodprof.data")["sharing"])

        # On a busy machine the two threads may not run at the same time in every attempt.
        wait_until(confirmed)
        assert finish(target)[0] == 0


def test_too_few_descriptors_sample_the_threads_that_fit(data):
    cpus = os.cpu_count()
    with serving(SUBJECT, "crowd", 30) as target:
        errors = sample_to_the_end(target, target.pid, data, "--transport=perf",
                                   **limit(resource.RLIMIT_NOFILE, 32 + 10 * cpus))
    assert "threads were not sampled" in errors and "ulimit -n" in errors
    assert report(data)["totals"]["samples"] > 0


@pytest.mark.parametrize("count", range(5, 16, 2))
def test_almost_no_descriptors_give_the_remedy(data, count):
    with serving(SUBJECT, "asked", 1) as target:
        done = dodprof("record", "-p", target.pid, "-d", 0.05, "-o", data, check=False,
                       **limit(resource.RLIMIT_NOFILE, count))
        assert done.returncode == 0 or "ulimit -n" in done.stderr
        assert finish(target, "go\n")[0] == 0
