"""Attaching to several processes, their descendants, or a cgroup."""
import os
import secrets
import signal
from contextlib import contextmanager
from pathlib import Path

import pytest

from harness import DODPROF, ROOT, compile_program, dodprof, run
from live import (AS_NOBODY, SUBJECT, count_perf_events, finish, needs_ordinary_sampling,
                  needs_root, needs_sampling, needs_two_cpus, public_folder, report, serving,
                  started, top_field, wait_until)

pytestmark = needs_sampling
WAYS = [pytest.param("bpf", marks=needs_root), pytest.param("perf", marks=needs_ordinary_sampling)]


class Site:
    """Runs workers and dodprof in a folder, as root for eBPF and else as an ordinary user."""

    def __init__(self, folder, transport):
        self.transport, self.data = transport, folder / "dodprof.data"
        self.options = {"cwd": folder, **(AS_NOBODY if transport == "perf" else {})}
        compile_program(ROOT / "tests/cli/programs/workers.c", folder, name="workers")

    def serve(self, count):
        return serving("./workers", count, **self.options)

    @contextmanager
    def record(self, *flags, expect):
        with started("./dodprof", "record", "--source=timer", "--transport", self.transport,
                     "-F", 997, *flags, **self.options) as recorder:
            said = recorder.stderr.readline() + recorder.stderr.readline()
            assert expect in said, said
            yield recorder

    def profile_of(self, pid):
        done = dodprof("report", "-i", self.data, "--pid", pid, "--stdio", check=False)
        return done.stdout

    def named(self, *pids):
        return [pid for pid in pids if "Stats.served" in self.profile_of(pid)]


@pytest.fixture(params=WAYS)
def site(request):
    with public_folder() as folder:
        yield Site(folder, request.param)


def order(master, command):
    """Returns the processes that did the work."""
    master.stdin.write(command + "\n")
    master.stdin.flush()
    return [int(word) for word in master.stdout.readline().split()]


def ended(recorder):
    status, errors = finish(recorder)
    assert status == 0, errors
    return errors


def test_old_and_new_descendants_are_sampled_and_strangers_are_not(site):
    with site.serve(4) as master, site.serve(1) as stranger:
        with site.record("-p", master.pid, expect="attached to 7 processes") as recorder:
            workers = order(master, "old") + order(master, "new") + order(master, "exec")
            others = order(stranger, "old")
            assert finish(master)[0] == 0
            assert f"process {master.pid} exited" in ended(recorder)
    assert len(workers) == 6 and site.named(*workers, *others) == workers


def test_the_attach_lasts_until_every_named_process_has_exited(site):
    with site.serve(1) as first, site.serve(1) as second, site.serve(1) as third:
        with site.record("-p", f"{first.pid},{second.pid}", "-p", third.pid, "-p", first.pid,
                         expect="attached to 6 processes") as recorder:
            workers = []
            for master in first, third, second:
                workers += order(master, "old")
                assert finish(master)[0] == 0
            assert "all 3 named processes exited" in ended(recorder)
    assert site.named(*workers) == workers


def test_naming_a_descendant_too_does_not_count_it_twice(site):
    with site.serve(1) as master:
        [worker] = order(master, "old")
        with site.record("-p", f"{worker},{master.pid}", expect="to 2 processes") as recorder:
            order(master, "old")
            finish(master)
            ended(recorder)
    assert 0 < report(site.data)["totals"]["samples"] < 1.5 * 252


def test_hundreds_of_processes(site):
    with site.serve(200) as master:
        with site.record("-p", master.pid, expect="attached to 301 processes") as recorder:
            workers = order(master, "old")
            assert finish(master)[0] == 0
            assert "not sampled" not in ended(recorder)
    profile = report(site.data)
    assert profile["totals"]["threads"] >= len(workers) == 200
    assert top_field(profile) == "Stats.served"


@needs_two_cpus
def test_watchpoints_reach_the_threads_of_a_descendant(site):
    with serving("sh", "-c", "./subject server; exit $?", **site.options) as shell:
        def confirmed():
            with site.record("-p", shell.pid, "-d", 1, expect="to 2 processes") as recorder:
                ended(recorder)
            return any(finding["confirmed"] for finding in report(site.data)["sharing"])

        wait_until(confirmed)
        assert finish(shell)[0] == 0


def test_dodprof_leaves_itself_out(tmp_path):
    script = f"{DODPROF} record -p $$ -d 0.1 -o {tmp_path}/run.data; exit $?"
    assert "attached to" not in run("sh", "-c", script).stderr


def test_one_bad_number_among_several_is_refused(tmp_path):
    done = dodprof("record", "-p", f"{os.getpid()},{2**22 + 1}", cwd=tmp_path, check=False)
    assert done.returncode == 1 and f"{2**22 + 1}: no such process" in done.stderr


@pytest.fixture
def cgroup():
    """Makes cgroups, all below a new one that lies within this process's own."""
    mounts = [line.split() for line in Path("/proc/self/mounts").read_text().splitlines()]
    roots = [words[1] for words in mounts if words[2] == "cgroup2"]
    own = [line[4:] for line in Path("/proc/self/cgroup").read_text().splitlines()
           if line.startswith("0::")]
    if not roots or not own or os.geteuid() != 0:
        pytest.skip("making a cgroup needs root and a cgroup2 mount")
    made = [Path(roots[0], own[0], f"dodprof-{secrets.token_hex(4)}")]
    try:
        made[0].mkdir()
    except OSError as error:
        pytest.skip(f"cannot make a cgroup: {error.strerror}")

    def make(name):
        made.append(made[0] / name)
        made[-1].mkdir()
        return made[-1]

    make.path = "/" + str(made[0].relative_to(roots[0]))
    yield make
    for folder in reversed(made):
        if folder.exists():
            wait_until(lambda: not (folder / "cgroup.procs").read_text())
            folder.rmdir()


def move(folder, *pids):
    for pid in pids:
        (folder / "cgroup.procs").write_text(str(pid))


def wait_for_a_look(recorder):
    """Waits until the recorder has surely listed its cgroup, by how often it has slept."""
    def sleeps():
        status = Path(f"/proc/{recorder.pid}/status").read_text()
        return int(status.split("\nvoluntary_ctxt_switches:")[1].split()[0])

    before = sleeps()
    wait_until(lambda: sleeps() > before + 8)


def test_processes_join_and_leave_a_cgroup(site, cgroup):
    inside, outside = cgroup("inside"), cgroup("outside")
    with site.serve(0) as resident, site.serve(0) as joiner, site.serve(0) as leaver:
        move(inside, resident.pid, leaver.pid)
        with site.record("--cgroup", inside, expect="attached to 2 processes") as recorder:
            wanted = order(resident, "new") + order(leaver, "new")
            unwanted = order(joiner, "new")
            move(cgroup("inside/below"), joiner.pid)
            move(outside, leaver.pid)
            assert finish(resident)[0] == 0
            wait_for_a_look(recorder)
            wanted += order(joiner, "new") + order(joiner, "exec")
            unwanted += order(leaver, "new")
            assert finish(joiner)[0] == 0
            assert "no process left" in ended(recorder)
        assert finish(leaver)[0] == 0
    assert site.named(*wanted, *unwanted) == wanted


def test_an_empty_cgroup_is_waited_on_and_joiners_leave_no_descriptors(site, cgroup):
    folder = cgroup("empty")
    with site.record("--cgroup", folder, "--no-watch", expect="no process yet") as recorder:
        with site.serve(0) as resident:
            move(folder, resident.pid)
            counts, workers = set(), []
            for _ in range(3):
                with site.serve(0) as joiner:
                    move(folder, joiner.pid)
                    wait_for_a_look(recorder)
                    workers += order(joiner, "new")
                    counts.add(count_perf_events(recorder.pid))
                    assert finish(joiner)[0] == 0
            recorder.send_signal(signal.SIGINT)
            ended(recorder)
            assert finish(resident)[0] == 0
    assert len(counts) == 1 and site.named(*workers) == workers


def test_processes_that_exit_all_the_time_are_not_taken_for_refusals(site, cgroup):
    folder = cgroup("busy")
    script = "echo ready; read go; while :; do /bin/true | /bin/true | /bin/true; done"
    with serving("sh", "-c", script, **site.options) as shell:
        move(folder, shell.pid)
        shell.stdin.close()
        with site.record("--cgroup", folder, "-d", 2, expect="attached to") as recorder:
            assert "not sampled" not in ended(recorder)


def test_a_cgroup_goes_by_its_path_its_unit_or_its_container(cgroup, tmp_path):
    def attach(name):
        return dodprof("record", "--cgroup", name, "-d", 0.01, cwd=tmp_path, check=False)

    unit, docker, podman, plain = (secrets.token_hex(size) for size in (6, 32, 32, 32))
    service = cgroup(f"{unit}.service")
    cgroup(f"libpod-conmon-{podman}.scope")
    for name, folder in [(unit, service), (service.name, service), (f"{service}/", service),
                         (f"{cgroup.path}/{service.name}", service),
                         (docker[:12], cgroup(f"docker-{docker}.scope")),
                         (podman, cgroup(f"libpod-{podman}.scope")), (plain[:12], cgroup(plain))]:
        assert f" {folder} has no process" in attach(name).stderr

    cgroup(f"{unit}.scope")
    for name, cause in [(unit, "matches 2 cgroups"), (unit + "x", "systemd-cgls"),
                        (tmp_path, "is not a cgroup")]:
        done = attach(name)
        assert done.returncode == 1 and cause in done.stderr


def test_top_watches_a_cgroup(cgroup):
    folder = cgroup("watched")
    with started(SUBJECT, "spin", 100000) as target:
        move(folder, target.pid)
        assert "Ledger.entries" in dodprof("top", "--cgroup", folder, "-w", 1, "-d", 1).stdout


@needs_ordinary_sampling
def test_another_users_processes_are_refused_or_counted(cgroup):
    folder = cgroup("mixed")
    with public_folder() as home, serving(SUBJECT, "asked", 1) as foreign:
        def attach(*flags):
            return run("./dodprof", "record", *flags, "-d", 0.3, cwd=home, check=False, **AS_NOBODY)

        move(folder, foreign.pid)
        done = attach("--cgroup", folder)
        assert done.returncode == 1 and "use sudo" in done.stderr
        with serving(home / "subject", "asked", 1, **AS_NOBODY) as own:
            move(folder, own.pid)
            done = attach("--cgroup", folder)
            assert done.returncode == 0 and "1 process was not sampled" in done.stderr
            done = attach("-p", f"{own.pid},{foreign.pid}")
            assert done.returncode == 1 and f"sample process {foreign.pid}" in done.stderr
