"""Runs the cmocka programs as pytest items, and ends the run with one line of totals."""
import fcntl
import os
import re
import signal
import subprocess
from contextlib import contextmanager

import pytest

from harness import BUILD, ROOT
from live import needs_root, needs_sampling

# Load does not change what these find, unless they sample, so other tests may run beside them.
LOAD_PROOF = tuple(f"tests/{start}" for start in [
    "test_", "arm64/test_", "cli/test_arguments", "cli/test_failure", "cli/test_gate",
    "cli/test_layout", "cli/test_outputs", "cli/test_report", "cli/tune/", "core/", "packaging/",
    "probe/import/", "probe/sources/sim/", "report/", "rewrite/"])


class UnitCase(pytest.Item):
    def __init__(self, *, verdict, output, **rest):
        super().__init__(**rest)
        self.verdict, self.output = verdict, output

    def runtest(self):
        if self.verdict == "SKIPPED":
            pytest.skip(self.output)
        if self.verdict != "OK":
            pytest.fail(self.output, pytrace=False)

    def reportinfo(self):
        return self.path, 0, self.name


class UnitProgram(pytest.File):
    def collect(self):
        program = BUILD / self.path.relative_to(ROOT).with_suffix("")
        done = subprocess.run([program], cwd=ROOT, stdout=subprocess.PIPE, stderr=subprocess.STDOUT,
                              text=True, errors="replace", timeout=600)
        cases = re.findall(r"^\[ RUN +\] (.*?)\n(.*?)^\[ +(OK|FAILED|SKIPPED) +\] \1$",
                           done.stdout, re.M | re.S)
        for name, output, verdict in cases:
            yield UnitCase.from_parent(self, name=name, verdict=verdict, output=output)
        if not cases or (done.returncode and all(case[2] != "FAILED" for case in cases)):
            yield UnitCase.from_parent(self, name="exit", verdict="FAILED", output=done.stdout)


def pytest_collect_file(parent, file_path):
    if file_path.suffix == ".c" and file_path.name.startswith("test_"):
        return UnitProgram.from_parent(parent, path=file_path)


def pytest_configure():
    # Under sudo, targets would run as a user who cannot enter pytest's folders.
    for name in ("DEBUGINFOD_URLS", "SUDO_UID", "SUDO_GID"):
        os.environ.pop(name, None)
    # The machine is measured once, and the user's own cache is left alone.
    os.environ["XDG_CACHE_HOME"] = str(BUILD / "cache")
    # GLib's slice allocator hides leaks and overruns from the sanitizers.
    os.environ["G_SLICE"] = "always-malloc"


def pytest_sessionstart():
    # Children would inherit what nohup or a script's `&` ignores; a handler is not inherited.
    for number in signal.SIGINT, signal.SIGQUIT, signal.SIGHUP:
        if signal.getsignal(number) == signal.SIG_IGN:
            signal.signal(number, lambda *_: None)


def is_load_proof(item):
    samples = any(mark in (needs_root.mark, needs_sampling.mark) for mark in item.iter_markers())
    return item.nodeid.startswith(LOAD_PROOF) and not samples


@contextmanager
def machine(shared):
    """Takes turns with every other run of this suite."""
    with open(__file__) as lock:
        fcntl.flock(lock, fcntl.LOCK_SH if shared else fcntl.LOCK_EX)
        yield


@pytest.hookimpl(hookwrapper=True)
def pytest_collection():
    with machine(shared=False):
        yield


def pytest_collection_modifyitems(items):
    # Two runs then share the machine over one stretch, after each has measured it idle.
    items.sort(key=is_load_proof)


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_protocol(item):
    with machine(shared=is_load_proof(item)):
        yield


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_call():
    """A test that hangs fails, and the rest still run."""
    signal.signal(signal.SIGALRM, lambda *_: pytest.fail("the test hangs"))
    signal.setitimer(signal.ITIMER_REAL, 600, 30)
    yield
    signal.setitimer(signal.ITIMER_REAL, 0)


def pytest_unconfigure(config):
    stats = config.pluginmanager.get_plugin("terminalreporter").stats
    passed, failed, errors, skipped = (
        len(stats.get(kind, [])) for kind in ("passed", "failed", "error", "skipped"))
    print(f"{passed} passed, {failed + errors} failed, {skipped} skipped")
