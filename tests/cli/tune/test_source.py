"""The user's source survives whatever happens to tune, and nobody else's is touched."""
import collections
import os
import re
import signal
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from harness import DODPROF, dodprof, run
from tuning import BUILD, FASTER, IF_PATCHED, ORIGINAL, SLOWER, arguments, new_project, tune

PATCHED = ORIGINAL.replace(b"volatile long misses", b"_Alignas(64) volatile long misses")
RIVAL = PATCHED.replace(b"_Alignas(64)", b"_Alignas(128)")
STRUCT = re.search(rb"struct Stats {.*?};\n", ORIGINAL, re.S)[0]


@pytest.fixture
def source(tmp_path):
    return new_project(tmp_path / "project")


def names_beside(source):
    return sorted(path.name for path in source.parent.iterdir())


def recover(folder):
    """The next run, ended by its first build."""
    return dodprof("tune", "--build=false", "--", "./stats", cwd=folder, check=False)


def start_and_wait(folder, build=BUILD, patched=IF_PATCHED):
    """Returns a session that has applied its patch."""
    build = patched.format("touch ../building; exec sleep 60") + build
    session = subprocess.Popen([DODPROF, *arguments(build, "--yes")], cwd=folder,
                               stdout=subprocess.DEVNULL)
    while not (folder / "../building").exists():
        assert session.poll() is None
        time.sleep(0.02)
    return session


def kill_after_patch(folder, *how):
    with start_and_wait(folder, *how) as session:
        session.kill()


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGUSR1])
def test_a_signal_restores_the_source(source, number):
    with start_and_wait(source.parent) as session:
        session.send_signal(number)
        assert session.wait(30) == 128 + number
    assert source.read_bytes() == ORIGINAL and names_beside(source) == ["stats", "stats.c"]


@pytest.mark.parametrize("later_edit", [b"", b"// mine\n"])
def test_the_next_run_undoes_what_a_killed_one_left(source, later_edit):
    kill_after_patch(source.parent)
    assert source.read_bytes() == PATCHED
    source.write_bytes(later_edit + PATCHED + later_edit)
    moved = source.parent.rename(source.parent.with_name("moved")) / source.name
    said = recover(moved.parent).stdout
    assert f"Restored {moved}" in said and ("later edits are kept" in said) == bool(later_edit)
    assert moved.read_bytes() == later_edit + ORIGINAL + later_edit
    assert names_beside(moved) == ["stats", "stats.c"]


def test_later_edits_of_the_patched_lines_stay_as_they_are(source):
    kill_after_patch(source.parent)
    edited = PATCHED.replace(b"long misses;", b"int misses;")
    source.write_bytes(edited)
    done = recover(source.parent)
    assert done.returncode == 1 and "nothing was restored" in done.stderr
    assert source.read_bytes() == edited
    assert "+    _Alignas(64)" in source.with_name("dodprof-untimed-1.patch").read_text()


def test_a_distant_build_finds_what_was_left(source, tmp_path):
    folder = tmp_path / "out/release"
    folder.mkdir(parents=True)
    (source.parent / ".git").mkdir()
    build, patched = (text.replace("stats.c", str(source)) for text in (BUILD, IF_PATCHED))
    kill_after_patch(folder, build, patched)
    said = dodprof(*arguments(build), cwd=folder).stdout
    assert "Restored" in said and "Advice: pad Stats" in said and source.read_bytes() == ORIGINAL


def test_a_second_run_leaves_a_live_one_alone(source):
    with start_and_wait(source.parent) as session:
        assert "another tune is trying a change" in recover(source.parent).stderr
        assert source.read_bytes() == PATCHED
        session.terminate()


@pytest.mark.parametrize("linked", [False, True])
@pytest.mark.parametrize("build, content", [(FASTER, PATCHED), (SLOWER, ORIGINAL)],
                         ids=["kept", "undone"])
def test_mode_owner_and_links_are_kept(source, tmp_path, linked, build, content):
    real = source.rename(source.with_name("real.c"))
    source.symlink_to(real.name)
    real.chmod(0o2664)
    if os.geteuid() == 0:
        os.chown(real, 1234, 5678)
    other = tmp_path / "link.c" if linked else real
    if linked:
        os.link(real, other)
    before = real.stat()
    tune(source, build, "--yes", "--pairs=6")
    after = real.stat()
    assert source.is_symlink() and other.read_bytes() == content and other.samefile(real)
    assert after.st_mode == before.st_mode
    assert (after.st_uid, after.st_gid) == (before.st_uid, before.st_gid)


@pytest.mark.parametrize("build", [
    "test -e stats || {{ {build}; {fill}; }}",
    IF_PATCHED.format("{fill}; exit 1") + "test -e stats || {build}",
], ids=["before-the-patch", "before-the-undo"])
def test_a_full_disk_costs_nothing(source, build):
    mount = ["mount", "-t", "tmpfs", "none", source.parent]
    if run("unshare", "--mount", *mount, check=False).returncode:
        pytest.skip("cannot mount a small file system")
    source.with_name("disk").mkdir()
    script = ('mount -t tmpfs -o size=256k none disk && cp stats.c disk && cd disk && "$@";'
              'cmp stats.c ../stats.c && ls -A')
    build = build.format(build=BUILD, fill="cat /dev/zero > fill; true")
    done = run("unshare", "--mount", "sh", "-c", script, "sh", DODPROF, *arguments(build, "--yes"),
               cwd=source.parent)
    assert "Advice: pad" in done.stdout and done.stdout.endswith("\nfill\nstats\nstats.c\n")


class Sabotage:
    """Runs a tune that patches and then undoes, under strace, in a folder of its own each time."""

    def __init__(self, folder, linked):
        self.folder, self.linked = folder, linked
        log = self.run("plain", "-y", "-e", "trace=%file,%desc")[1]
        # A hard link changes only how the source itself is written.
        self.names = {"/stats.c"} if linked else {"", *re.findall(r"/plain/project(/[^\">]*)", log)}
        log = self.run("counted", paths=True)[1]
        counts = collections.Counter(re.findall(r"^(\w+)\(", log, re.M))
        # Looking a path up touches no file, and a kill at a read leaves what one at the next
        # write does.
        del counts["getcwd"], counts["readlink"]
        reads = ("access", "close", "flistxattr", "newfstatat", "read")
        self.faults = [(call, fault, number + 1) for call, count in counts.items()
                       for fault in ["error=ENOSPC"] + ["signal=KILL"] * (call not in reads)
                       for number in range(count)]

    def run(self, name, *options, paths=False):
        source = new_project(self.folder / name / "project")
        if self.linked:
            os.link(source, source.parent.with_name("link.c"))
        for each in self.names if paths else ():
            options += ("-P", f"{source.parent}{each}")
        log = source.parent.with_name("log")
        # Static, or most of each of the hundreds of runs goes to libc's debug information.
        build = IF_PATCHED.format("exit 1") + f"test -e ../stats || {BUILD} -static -o ../stats"
        run("strace", "-o", log, *options, DODPROF,
            *arguments(build, "--yes", "--ignore-output", program="../stats"), cwd=source.parent,
            check=False, env={**os.environ, "ASAN_OPTIONS": "detect_leaks=0"})
        return source, log.read_text()


@pytest.mark.parametrize("linked", [False, True], ids=["renamed", "in-place"])
def test_the_source_comes_back_from_a_fault_at_every_file_operation(tmp_path, linked):
    if run("strace", "true", check=False).returncode:
        pytest.skip("ptrace is not allowed")
    sabotage = Sabotage(tmp_path, linked)

    def left_by(case):
        call, fault, number = case
        source, log = sabotage.run(f"{call}-{number}-{fault}", "-e",
                                   f"inject={call}:{fault}:when={number}", paths=True)
        assert "INJECTED" in log or "killed by SIGKILL" in log, case
        left = source.read_bytes()
        assert left in (ORIGINAL, PATCHED, RIVAL) or (linked and "KILL" in fault), case
        recover(source.parent)
        assert source.read_bytes() == ORIGINAL and source.stat().st_nlink == 1 + linked, case
        assert names_beside(source) == ["stats.c"], case
        return left

    assert {"openat", "pwrite64", "fsync"} <= {case[0] for case in sabotage.faults}
    seen = set()
    with ThreadPoolExecutor(2) as pool:
        for left in pool.map(left_by, sabotage.faults):
            seen.add(left)
            # Hundreds of runs are no hang, however long they take together.
            signal.setitimer(signal.ITIMER_REAL, 600, 30)
    assert {ORIGINAL, PATCHED, RIVAL} <= seen


@pytest.mark.parametrize("place, mark, reason", [
    ("../sdk", None, "lies outside the project"),
    ("vendor/sdk", ".git", "belongs to another checkout"),
    ("vendor/sdk", "lib/libsdk.so.1", "belongs to the prebuilt package"),
    ("engine", None, None),
])
@pytest.mark.parametrize("checkout", [False, True])
def test_only_the_projects_own_headers_change(source, place, mark, reason, checkout):
    header = source.parent / place / "include/stats.h"
    for path in filter(None, [header, mark and source.parent / place / mark,
                              checkout and source.with_name(".git")]):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.touch()
    header.write_bytes(STRUCT)
    source.write_bytes(ORIGINAL.replace(STRUCT, b"#include <stats.h>\n"))
    said = tune(source, f"{FASTER} -I{place}/include", "--yes", "--pairs=6").stdout
    assert (reason or "Kept 1 change") in said and (header.read_bytes() == STRUCT) == bool(reason)


def test_a_library_built_elsewhere_is_left_alone(source, tmp_path):
    run("sh", "-c", BUILD + " -shared -fPIC -Dmain=count -o libstats.so", cwd=source.parent)
    main = tmp_path / "app/main.c"
    main.parent.mkdir()
    main.write_text("int count(void);\nint main(void) { return count(); }\n")
    said = tune(main, f"gcc -g main.c {source.parent}/libstats.so -o stats", "--yes").stdout
    assert "belongs to another project" in said and "Result" not in said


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
