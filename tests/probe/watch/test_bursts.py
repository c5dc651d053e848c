"""Address bursts leave their target whole, whatever happens."""
import os
import shutil
import signal
from pathlib import Path

import pytest

from harness import DODPROF, compile_program, dodprof
from live import count_perf_events, needs_sampling, report, started, wait_until

pytestmark = needs_sampling


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    source = Path(__file__).with_name("shuffler.c")
    return compile_program(source, tmp_path_factory.mktemp("bursts"))


def traced(data):
    return sum(stream["traced"] for loop in report(data)["loops"] for stream in loop["streams"])


def test_kill_9_in_a_burst(program, tmp_path):
    with started(DODPROF, "record", "--source=timer", program, cwd=tmp_path) as recorder:
        assert recorder.stdout.readline() == "ready\n"
        at_rest = min(count_perf_events(recorder.pid) for _ in range(50))

        def frozen_in_a_burst():
            recorder.send_signal(signal.SIGSTOP)
            os.waitid(os.P_PID, recorder.pid, os.WSTOPPED)
            return count_perf_events(recorder.pid) > at_rest or recorder.send_signal(signal.SIGCONT)

        wait_until(frozen_in_a_burst, pause=0.001)
        recorder.kill()
        recorder.stdin.close()
        assert recorder.stdout.read() == "whole\n"


@pytest.mark.skipif(not shutil.which("gdb"), reason="gdb is not installed")
def test_a_debugger_keeps_its_breakpoint_and_sees_no_other(program, tmp_path):
    with started("gdb", "-nx", "-batch", "-iex", "set debuginfod enabled off", "-ex", "tbreak main",
                 "-ex", "run", "-ex", "hbreak finish", "-ex", "continue", "-ex", "continue",
                 program) as debugger:
        while debugger.stdout.readline() not in ("ready\n", ""):
            continue
        dodprof("record", "--source=timer", "-p", debugger.pid, "-d", 1, cwd=tmp_path)
        debugger.stdin.close()
        said = debugger.stdout.read()
    assert traced(tmp_path / "dodprof.data") > 0
    assert "Breakpoint 2, " in said and "whole" in said and "SIGTRAP" not in said


def test_with_no_debug_register_free_the_report_says_what_is_missing(program, tmp_path):
    with started(program, "hold") as target:
        assert target.stdout.readline() == "ready\n"
        dodprof("record", "--source=timer", "-p", target.pid, "-d", 0.5, cwd=tmp_path)
        assert target.communicate()[0] == "whole\n"
    assert traced(tmp_path / "dodprof.data") == 0
    assert any("no breakpoint was free" in warning
               for warning in report(tmp_path / "dodprof.data")["warnings"])
