"""Runs the cmocka programs as pytest items, and ends the run with one line of totals."""
import os
import re
import signal
import subprocess

import pytest

from harness import BUILD, ROOT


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
