"""dodprof top, and report's filters, on a real process."""
import json
import signal
import subprocess
from pathlib import Path

import pytest

from harness import DODPROF, compile_program, dodprof
from terminal import Terminal


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    return compile_program(Path(__file__).with_name("top_target.c"), tmp_path_factory.mktemp("top"))


@pytest.fixture
def target(program):
    with subprocess.Popen([program], stdout=subprocess.PIPE) as process:
        process.stdout.readline()
        yield process
        process.kill()


def test_the_window_follows_the_target_and_leaves_it_running(target):
    with Terminal(DODPROF, "top", "-p", target.pid, "--window=1") as terminal:
        terminal.expect("live", "timer samples")
        terminal.press("3").expect("Early.value")
        terminal.press("Z").expect("paused", "Z resume")
        target.send_signal(signal.SIGUSR1)
        terminal.press("Z").expect("Late.value", absent=["Early"])
        terminal.press("e").expect("What if: Late", "paused")
        terminal.press("Q").expect("modes restored", "exit 0")
    assert target.poll() is None


def test_the_last_profile_stays_when_the_target_ends(target):
    with Terminal(DODPROF, "top", "-p", target.pid) as terminal:
        terminal.expect("live", "Early")
        target.kill()
        terminal.expect("ended", "Early")
        terminal.press("q").expect("exit 0")


def test_without_a_terminal_it_prints_a_report_for_each_window(target):
    text = dodprof("top", "-p", target.pid, "-w", 1, "-d", 2.5).stdout
    assert text.count("timer samples") >= 2 and "Early.value" in text and "\x1b" not in text


@pytest.mark.parametrize("arguments, status, message", [
    ([], 2, "-p PID"), (["-p", "4194303", "-o", "x"], 2, "writes no file"),
    (["-p", "4194303", "-w", "0"], 2, "--window"), (["-p", "4194303"], 1, "4194303")])
def test_refusals(arguments, status, message):
    done = dodprof("top", *arguments, check=False)
    assert done.returncode == status and message in done.stderr


def test_filters_narrow_a_report(target, tmp_path):
    dodprof("record", "-p", target.pid, "-d", 1, cwd=tmp_path)

    def samples(*flags):
        done = dodprof("report", "--json", *flags, cwd=tmp_path)
        return json.loads(done.stdout)["totals"]["samples"]

    assert 0 < samples("--time=,0.5") == samples() - samples("--time=0.5,") < samples()
    assert samples(f"--tid={target.pid}") == samples(f"--pid=1,{target.pid}") == samples()
    assert samples("--tid=1") == samples("--pid=1") == 0
