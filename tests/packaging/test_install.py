"""make install, uninstall and deb, the man page and the completions."""
import json
import os
import re
import shlex
import shutil

import pytest

from harness import BUILD, ROOT, compile_program, dodprof, run, run_perf
from terminal import Terminal

SANITIZED = "sanitize" in BUILD.parts
needs_rewriter = pytest.mark.skipif(not (BUILD / "dodprof-rewrite").exists(),
                                    reason="the rewriter was not built")


def make(*arguments):
    return run("make", "-C", ROOT, f"BUILD={os.path.relpath(BUILD, ROOT)}", *arguments, timeout=600)


def files_under(folder):
    return sorted(str(path.relative_to(folder)) for path in folder.rglob("*") if not path.is_dir())


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    """An installed tree that has been moved since, so that no recorded path can lead to it."""
    stage = tmp_path_factory.mktemp("install") / "it's staged"
    make("install", f"DESTDIR={stage}", "PREFIX=/opt/tools")
    return (stage / "opt/tools").rename(stage.parent / "moved here")


def check_works(prefix, folder):
    program = prefix / "bin/dodprof"
    done = run(program, "kernels", "profile", "particles", "--source=sim", "--size=2M",
               "--seconds=0.1", "--json", cwd=folder)
    assert json.loads(done.stdout)["fields"][0]["type"].lower().startswith("particle")


def test_the_installed_program_finds_its_simulator_and_its_own_types(prefix, tmp_path):
    if SANITIZED:
        pytest.skip("Valgrind cannot run kernels that are built with sanitizers")
    check_works(prefix, tmp_path)


def check_patches(prefix, folder):
    source = shutil.copy(ROOT / "tests/cli/programs/stats.c", folder)
    run(prefix / "bin/dodprof", "record", "--source=sim", compile_program(source, folder),
        cwd=folder)
    assert os.access(prefix / "lib/dodprof/dodprof-rewrite", os.X_OK)
    assert "+++ b/stats.c" in run(prefix / "bin/dodprof", "patch", cwd=folder).stdout


@needs_rewriter
def test_the_installed_program_finds_its_rewriter(prefix, tmp_path):
    check_patches(prefix, tmp_path)


def test_an_install_without_the_rewriter_says_so(tmp_path):
    done = make("install", f"PREFIX={tmp_path}", "BUILT_REWRITER=")
    assert "libclang's headers are missing" in done.stdout
    assert "lib/dodprof/dodprof-rewrite" not in files_under(tmp_path)
    assert "libclang" not in run("ldd", tmp_path / "bin/dodprof").stdout


def test_perf_runs_the_installed_plugin_that_the_program_names(prefix, tmp_path):
    workload = compile_program(ROOT / "tests/bench/sim/workloads.c", tmp_path)
    if run("perf", "record", "-N", "--threads", "-e", "cpu-clock:u", "-o", "perf.data", workload,
           "stream", "50", cwd=tmp_path, check=False).returncode:
        pytest.skip("perf cannot record here")
    program = prefix / "bin/dodprof"
    refusal = run(program, "report", "-i", "perf.data", cwd=tmp_path, check=False).stderr
    command = shlex.split(re.search(r"`(perf script.*?)`", refusal)[1])
    assert str(prefix / "lib/dodprof/dodprof-perf.so") in command
    run_perf(*command, cwd=tmp_path)
    assert json.loads(run(program, "report", "--json", cwd=tmp_path).stdout)["totals"]["samples"]


def test_uninstall_removes_what_was_installed_and_nothing_else(tmp_path):
    (tmp_path / "bin").mkdir()
    (tmp_path / "bin/other").touch()
    make("install", f"PREFIX={tmp_path}")
    pages = {f"share/doc/dodprof/{page.relative_to(ROOT)}" for page in ROOT.glob("docs/**/*.md")}
    assert pages and pages <= set(files_under(tmp_path))
    make("uninstall", f"PREFIX={tmp_path}")
    assert files_under(tmp_path) == ["bin/other"]


@pytest.fixture(scope="module")
def package():
    if SANITIZED or not shutil.which("dpkg-shlibdeps"):
        pytest.skip("a .deb needs dpkg-dev and a build without sanitizers")
    make("deb")
    version = dodprof("--version").stdout.split()[-1]
    path, = BUILD.glob(f"dodprof_{version}_*.deb")
    return path


def test_the_deb_holds_a_working_program_and_names_its_libraries(package, tmp_path):
    assert "libdw1" in run("dpkg-deb", "--field", package, "Depends").stdout
    run("dpkg-deb", "--extract", package, tmp_path / "root")
    assert "usr/share/zsh/vendor-completions/_dodprof" in files_under(tmp_path / "root")
    check_works(tmp_path / "root/usr", tmp_path)


@needs_rewriter
def test_the_deb_holds_the_rewriter_and_only_recommends_clang(package, tmp_path):
    assert "clang" not in run("dpkg-deb", "--field", package, "Depends").stdout
    recommends = run("dpkg-deb", "--field", package, "Recommends").stdout
    version = re.search(r"libclang1-(\d+)", recommends)[1]
    assert f"libclang-common-{version}-dev" in recommends
    run("dpkg-deb", "--extract", package, tmp_path / "root")
    check_patches(tmp_path / "root/usr", tmp_path)


def test_the_man_page_has_every_command_and_option(prefix):
    page = run("man", "--warnings", "--nh", "--nj", "-l", prefix / "share/man/man1/dodprof.1",
               env={**os.environ, "LC_ALL": "C.UTF-8", "MANWIDTH": "120"})
    assert not page.stderr
    commands = [path.stem[len("cmd_"):] for path in ROOT.glob("cli/commands/cmd_*.c")]
    assert "record" in commands
    for command in set(commands) - {"profile"}:
        section = re.search(rf"^   dodprof {command}\n(.*?)^ {{0,3}}\S", page.stdout, re.M | re.S)
        for option in re.findall(r"^  (?:-\w, )?(--[\w-]+)", dodprof(command, "-h").stdout, re.M):
            assert option in section[1] or option == "--help"


COMPLETIONS = [
    ("dodprof repo", "dodprof report"),
    ("dodprof record --sou", "dodprof record --source"),
    ("dodprof record --source=ti", "dodprof record --source=timer"),
    ("dodprof --color ne", "dodprof --color never"),
    ("dodprof report -i ni", "dodprof report -i night.data"),
    ("dodprof report --debug-dir sy", "dodprof report --debug-dir symbols/"),
    ("dodprof kernels prof", "dodprof kernels profile"),
    ("dodprof kernels run parti", "dodprof kernels run particles"),
    ("dodprof record -o out -- ./ga", "dodprof record -o out -- ./game"),
    ("dodprof -d 5 ./game ni", "dodprof -d 5 ./game night.data"),
]


@pytest.mark.parametrize("shell", ["bash", "zsh"])
def test_tab_completes(prefix, tmp_path, shell):
    (tmp_path / "symbols").mkdir()
    for name in ("night.data", "system.txt", "game"):
        (tmp_path / name).touch(0o755 if name == "game" else 0o644)
    command, setup = {
        "bash": ("bash --norc", '. "$SHARE/bash-completion/completions/dodprof"'),
        "zsh": ("zsh -f", "bindkey -e; fpath+=($SHARE/zsh/site-functions); "
                          "autoload compinit; compinit -uD"),
    }[shell]
    settings = {"SHARE": prefix / "share", "HOME": tmp_path}
    with Terminal(*command.split(), cwd=tmp_path, env=settings) as terminal:
        terminal.press(f"{setup}; PS1='> '; clear; echo $((6 * 7))-ready", "Enter")
        terminal.expect("42-ready")
        for typed, completed in COMPLETIONS:
            terminal.press("C-u", typed, "Tab").expect(f"> {completed}")
