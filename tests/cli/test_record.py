"""Launching a program: it behaves as it would alone, and a failure says why and loses nothing."""
import os
import pty
import resource
import shutil
import signal

import pytest

from harness import DODPROF, dodprof, run
from live import (AS_NOBODY, NOBODY, SUBJECT, needs_ordinary_sampling, needs_root,
                  needs_sampling, public_folder, report, samples_so_far, serving, top_field,
                  wait_until)
from recordings import RELEASED_TIMER

pytestmark = needs_sampling
RECORD = ("record", "--source=timer")


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_one_command_records_and_names_the_field():
    done = dodprof("--source=timer", SUBJECT, "spin", 200)
    assert "Ledger.entries" in done.stdout
    assert done.stderr.count("using the timer source") == 1
    assert os.stat("dodprof.data").st_mode & 0o777 == 0o600


def test_the_profile_outlives_the_binary():
    shutil.copy(SUBJECT, "game")
    dodprof(*RECORD, "./game", "spin", 200)
    os.unlink("game")
    assert top_field(report("dodprof.data")) == "Ledger.entries"


def test_streams_arguments_and_status_are_the_targets():
    done = dodprof(*RECORD, "sh", "-c", 'cat; echo "$1" >&2; exit 7', "sh", "--output",
                   input="in\n", check=False)
    assert (done.returncode, done.stdout) == (7, "in\n")
    assert "--output" in done.stderr.splitlines()


def test_descriptors_signals_and_limits_are_the_targets():
    def as_nohup_might():
        signal.signal(signal.SIGHUP, signal.SIG_IGN)
        signal.signal(signal.SIGCHLD, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_NOFILE, (100, 1000))

    for command in (["grep", "-E", "^Sig(Ign|Blk)", "/proc/self/status"], ["ls", "/proc/self/fd"],
                    ["cat", "/proc/self/limits"], ["env"]):
        alone = run(*command, preexec_fn=as_nohup_might).stdout
        assert dodprof(*RECORD, *command, preexec_fn=as_nohup_might).stdout == alone
    assert dodprof(*RECORD, "false", preexec_fn=as_nohup_might, check=False).returncode == 1


def test_a_crash_still_gives_a_profile():
    done = dodprof(*RECORD, SUBJECT, "crash", 200, check=False)
    assert done.returncode == 128 + signal.SIGABRT
    assert "ended by signal 6" in done.stderr
    assert top_field(report("dodprof.data")) == "Ledger.entries"


def test_ctrl_c_reaches_the_target_once_and_still_gives_a_profile():
    script = "trap 'n=$((n+1))' INT; echo ready; until [ $n ]; do :; done; sleep 0.2; exit 4$n"
    pid, terminal = pty.fork()
    if pid == 0:
        os.execv(DODPROF, [DODPROF, *RECORD, "sh", "-c", script])
    shown = b""
    while b"ready" not in shown:
        shown += os.read(terminal, 4096)
    os.write(terminal, b"\x03")
    assert os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]) == 41
    os.close(terminal)
    assert report("dodprof.data")["source"] == "timer"


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGUSR1])
def test_a_signal_to_dodprof_goes_to_the_target(number):
    with serving(DODPROF, *RECORD, SUBJECT, "asked", 1) as recorder:
        recorder.send_signal(number)
        assert recorder.wait(60) == 128 + number
    assert report("dodprof.data")["source"] == "timer"


def test_a_time_limit_ends_the_target_and_is_no_failure():
    assert dodprof(*RECORD, "-d", "0.2", "sleep", 100, timeout=50).returncode == 0


def test_killing_dodprof_leaves_a_launched_target_running():
    with serving(DODPROF, *RECORD, "sh", "-c", f"{SUBJECT} server; echo status $?") as recorder:
        wait_until(lambda: samples_so_far("dodprof.data") > 100, pause=0.3)
        recorder.kill()
        recorder.wait()
        recorder.stdin.close()
        assert recorder.stdout.read() == "status 0\n"


@pytest.mark.parametrize("word, status, remedy", [
    ("./absent", 127, "no such file"),
    ("absent-from-path", 127, "no such program in PATH"),
    ("here", 127, "write ./here"),
    ("./unmarked", 126, "chmod +x"),
    ("./garbage", 126, "#! line"),
    ("./here", 127, "interpreter"),
    ("/", 126, "folder"),
])
def test_a_program_that_cannot_run_keeps_the_previous_recording(tmp_path, word, status, remedy):
    for name, mode, text in [("here", 0o755, "#!/absent\n"), ("unmarked", 0o644, ""),
                             ("garbage", 0o755, "\1\2")]:
        (tmp_path / name).write_text(text)
        (tmp_path / name).chmod(mode)
    before = {path.name: path.read_bytes() for path in tmp_path.iterdir()}
    shutil.copy(RELEASED_TIMER, "dodprof.data")
    done = dodprof(*RECORD, word, check=False)
    assert done.returncode == status and remedy in done.stderr
    assert {path.name: path.read_bytes() for path in tmp_path.iterdir()} == {
        **before, "dodprof.data.old": RELEASED_TIMER.read_bytes()}


@pytest.mark.parametrize("flags, remedy", [
    ([], "either a program"),
    (["-p", "1", "true"], "either a program"),
    (["-p", "1,,2"], "process numbers"),
    (["-p", ""], "process numbers"),
    (["-p", "1", "-p", "0"], "process numbers"),
    (["-p", "1", "--cgroup", "x"], "either a program"),
    (["--cgroup", ""], "systemd unit"),
    (["--cgroup", "x", "--cgroup", "y"], "one cgroup"),
    (["--source", "sim", "--cgroup", "x"], "cannot attach"),
    (["-F", "0", "true"], "a rate"),
    (["-F", "9999999", "true"], "too fast"),
    (["-d", "-1", "true"], "seconds"),
    (["-d", "inf", "true"], "seconds"),
    (["--source", "pebs", "true"], "auto, hardware, timer or sim"),
    (["--source", "sim", "-p", "1"], "cannot attach"),
    (["--transport", "ring", "true"], "auto, bpf or perf"),
    (["--line-size", "48", "true"], "--line-size"),
])
def test_bad_options_are_refused_before_anything_runs(flags, remedy):
    done = dodprof("record", *flags, check=False)
    assert done.returncode == 2 and remedy in done.stderr
    assert os.listdir() == []


def test_an_unwritable_file_is_refused_before_the_target_runs():
    done = dodprof(*RECORD, "-o", "absent/run.data", "touch", "ran", check=False)
    assert done.returncode == 1 and "create its folder" in done.stderr
    assert os.listdir() == []


@needs_root
def test_a_full_disk_lets_the_target_finish_and_keeps_the_previous_recording():
    os.mkdir("disk")
    mount = "mount -t tmpfs -o size=8k none disk"
    if run("unshare", "--mount", "sh", "-c", mount, check=False).returncode:
        pytest.skip("cannot mount a small file system")
    script = f"""{mount} && cd disk || exit
        printf '\\211DODPROF\\nlast\\n' > dodprof.data
        {DODPROF} record --source=timer sh -c '{SUBJECT} spin 1500; echo finished'
        echo status $?; grep -ahx last dodprof.data*"""
    done = run("unshare", "--mount", "sh", "-c", script)
    assert "free some space" in done.stderr
    assert done.stdout.split() == ["finished", "status", "1", "last"]


@needs_root
def test_under_sudo_the_target_and_the_file_are_the_users():
    with public_folder() as folder:
        sudo = dict(os.environ, SUDO_UID=str(NOBODY), SUDO_GID=str(NOBODY))
        done = dodprof(*RECORD, "sh", "-c", "id -u; id -G; echo $USER; ./subject spin 200",
                       env=sudo, cwd=folder)
        assert done.stdout.split() == [str(NOBODY), str(NOBODY), "nobody"]
        assert (folder / "dodprof.data").stat().st_uid == NOBODY
        assert top_field(report(folder / "dodprof.data")) == "Ledger.entries"


def test_a_child_that_runs_on_is_pointed_out():
    done = dodprof(*RECORD, "sh", "-c", "sleep 100 > /dev/null 2>&1 & echo $!")
    os.kill(int(done.stdout), signal.SIGKILL)
    assert f"use -p {int(done.stdout)}" in done.stderr


@needs_root
@needs_ordinary_sampling
def test_a_set_user_id_program_runs_and_the_lack_of_samples_is_explained():
    with public_folder() as folder:
        if os.statvfs(folder).f_flag & os.ST_NOSUID:
            pytest.skip("the temporary folder is mounted nosuid")
        os.chown(folder / "subject", NOBODY - 1, NOBODY - 1)
        (folder / "subject").chmod(0o4755)
        done = run("./dodprof", *RECORD, "./subject", "spin", 10, cwd=folder, **AS_NOBODY)
    assert "set-user-ID" in done.stderr


@needs_ordinary_sampling
def test_an_ordinary_user_gets_the_perf_ring_and_is_told_how_to_get_more():
    with public_folder() as folder:
        done = run("./dodprof", *RECORD, "./subject", "spin", 200, cwd=folder, **AS_NOBODY)
        assert "through a perf ring" in done.stderr and "use sudo" in done.stderr
        profile = report(folder / "dodprof.data")
        assert (profile["transport"], top_field(profile)) == ("perf", "Ledger.entries")
