"""A target whose binary and debug files exist only in its own mount namespace."""
import os
import re
import resource
import shutil
import signal
from contextlib import contextmanager

import pytest

from harness import ROOT, compile_program, dodprof, run
from live import NOBODY, attached, finish, needs_sampling, report, serving, top_field

pytestmark = needs_sampling
SYSTEM = "/usr/lib/debug"


@pytest.fixture(autouse=True)
def require_a_mount_namespace():
    if run("unshare", "--mount", "mount", "-t", "tmpfs", "none", SYSTEM, check=False).returncode:
        pytest.skip(f"cannot mount over {SYSTEM} in a new namespace")


class Image:
    """`app` and `debug` are copied into the namespace, as `inside` and the system's folder."""

    def __init__(self, folder, packaging="build id", *flags):
        self.app, self.debug, self.inside = folders = [
            folder / name for name in ("app", "debug", "inside")]
        for each in folders:
            each.mkdir(parents=True)
        flags += ("-Wl,--build-id=none",) * (packaging == "no build id")
        program = compile_program(ROOT / "tests/cli/programs/workers.c", self.app, *flags)
        self.command = self.inside / program.name
        if packaging == "dwz":
            twin = shutil.copy(program, folder / "twin")
            run("dwz", "-m", self.debug / "common", "-M", f"{SYSTEM}/common", program, twin)
        if packaging == "unstripped":
            return
        separate = self.app / "prog.dbg"
        run("objcopy", "--only-keep-debug", program, separate)
        run("strip", program)
        if packaging in ("debuglink", "no build id"):
            run("objcopy", "--add-gnu-debuglink", separate, program)
            return
        identity = re.search(r"Build ID: (\w+)", run("readelf", "-n", program).stdout)[1]
        place = self.debug / f".build-id/{identity[:2]}/{identity[2:]}.debug"
        place.parent.mkdir(parents=True)
        if packaging == "absolute link":
            place.symlink_to(self.inside / separate.name)
        else:
            separate.rename(place)
        if packaging == "code on the host":
            self.command = program

    @contextmanager
    def running(self, command=None):
        script = (f"mount -t tmpfs none {self.inside} && cp -a {self.app}/. {self.inside} && "
                  f"mount --bind {self.debug} {SYSTEM} && "
                  + (command or f"exec {self.command} 1"))
        with serving("unshare", "--mount", "sh", "-c", script) as master:
            yield master

    def record(self, data, *flags, **options):
        """The container ends during the attach. Returns what the recorder said."""
        with self.running() as master, attached(master.pid, data, *flags, **options) as recorder:
            assert "attached to 2" in recorder.stderr.readline()
            assert finish(master, "old\n")[0] == 0
            status, errors = finish(recorder)
        assert status == 0, errors
        return errors


def copies(data):
    return sorted(path.name for path in data.parent.glob(f"{data.name}.files/prog*"))


@pytest.mark.parametrize("packaging", ["build id", "absolute link", "debuglink", "no build id",
                                       "dwz", "unstripped", "code on the host"])
def test_names_outlast_the_container(tmp_path, packaging):
    data = tmp_path / "run.data"
    assert "run.data.files holds" in Image(tmp_path, packaging).record(data)
    for flags in [], ["--reanalyze"], ["--time", "0,100"]:
        profile = report(data, *flags)
        assert top_field(profile) == "Stats.served"
        assert not [warning for warning in profile["warnings"] if "missing" in warning]


def test_a_worker_that_is_gone_before_it_is_heard_of_is_named(tmp_path):
    image, data = Image(tmp_path), tmp_path / "run.data"
    with image.running(f"echo ready; read go; {image.command}; echo; read end") as shell:
        with attached(shell.pid, data) as recorder:
            recorder.send_signal(signal.SIGSTOP)
            shell.stdin.write("\n")
            shell.stdin.flush()
            shell.stdout.readline()
            recorder.send_signal(signal.SIGINT)
            recorder.send_signal(signal.SIGCONT)
            assert finish(recorder)[0] == 0
    assert top_field(report(data)) == "Stats.served"


def test_top_names_them_too(tmp_path):
    with Image(tmp_path).running() as master:
        master.stdin.write("old\n" * 1000)
        master.stdin.flush()
        assert "Stats.served" in dodprof("top", "-p", master.pid, "-w", 1, "-d", 1).stdout


def test_copies_last_as_long_as_a_recording_needs_them(tmp_path):
    data = tmp_path / "run.data"
    builds = [Image(tmp_path / level, "unstripped", f"-{level}") for level in ("O1", "O2", "Os")]
    builds[0].record(data, "-F", 4000)
    [first] = copies(data)
    builds[1].record(data, "-F", 4000)
    assert len(copies(data)) == 2
    assert top_field(report(f"{data}.old", "--reanalyze")) == "Stats.served"
    builds[2].record(data, "-F", 4000)
    assert len(copies(data)) == 2 and first not in copies(data)
    for _ in range(2):
        dodprof("record", "-o", data, "--", builds[0].app / "prog")
    assert not (tmp_path / "run.data.files").exists()


def test_the_copies_are_private_and_belong_to_the_user_behind_sudo(tmp_path):
    Image(tmp_path).record(tmp_path / "run.data",
                           env={**os.environ, "SUDO_UID": str(NOBODY), "SUDO_GID": str(NOBODY)})
    folder = tmp_path / "run.data.files"
    for path in folder, *folder.glob("prog*"):
        assert (path.stat().st_uid, path.stat().st_mode & 0o077) == (NOBODY, 0)


@pytest.mark.parametrize("obstacle", ["folder", "link", "limit"])
def test_the_profile_stands_when_nothing_can_be_copied(tmp_path, obstacle):
    data, other, options = tmp_path / "run.data", tmp_path / "other", {}
    other.mkdir()
    (other / "letter").touch()
    os.utime(other / "letter", (0, 0))
    image = Image(tmp_path, "unstripped")
    if obstacle == "folder":
        other = other.rename(f"{data}.files")
    elif obstacle == "link":
        os.symlink(other, f"{data}.files")
    else:
        os.truncate(image.app / "prog", 2 << 20)
        options["preexec_fn"] = lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (1 << 20,) * 2)
    assert "they were not copied" in image.record(data, **options)
    assert os.listdir(other) == ["letter"] and not copies(data)
    assert top_field(report(data)) == "Stats.served"
