"""The three answers of report --fail-on, on real runs."""
import json
import os
import subprocess
from pathlib import Path

import pytest

from harness import BUILD, ROOT, compile_program, dodprof
from live import needs_root

pytestmark = pytest.mark.skipif(not (BUILD / "dodprof-sim").exists(),
                                reason="the simulator was not built")


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    return compile_program(Path(__file__).parent / "programs/gate.c",
                           tmp_path_factory.mktemp("gate"), name="gate")


def on_one_cpu():
    os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})


def record(folder, program, script, **options):
    dodprof("record", "--source", "sim", "--", "sh", "-c", script, program, cwd=folder, check=False,
            **options)


def gate(folder, *options, rule="false-sharing"):
    return dodprof("report", "--json", "--fail-on", rule, *options, cwd=folder, check=False)


@pytest.mark.parametrize("script, status, said", [
    ("$0 alone 2000000", 0, ""),
    ("$0 alone 20", 1, "next to no work"),
    ("$0; ./absent; true", 1, "next to no work"),
    ("$0 crash 2000000; true", 1, "signal 6"),
    ("$0 padded 20000; true", 0, ""),
    ("$0 alone 2000000 1", 0, ""),
    ("$0 shared 20000 1", 3, "port.rx"),
    ("exec $0", 1, "exited with status 2"),
    ("$0 alone 2000000; $0", 1, "exited with status 2"),
    ("$0 alone 2000000; ./absent", 1, "status 127"),
    ("exec $0 crash 2000000", 1, "signal 6"),
    ("$0 crash 2000000; exit $?", 1, "signal 6"),
    ("$0 killed 20000", 1, "processes are missing"),
    ("$0 processes 2000000", 1, "shared memory"),
    ("$0 shared 50", 1, "larger input"),
])
def test_it_passes_only_where_it_looked(tmp_path, program, script, status, said):
    record(tmp_path, program, script)
    done = gate(tmp_path)
    assert done.returncode == status and said in done.stderr
    sharing = json.loads(done.stdout)["coverage"]["sharing"]
    assert (sharing["seen"] == "all", sharing["why"] is None) == (status != 1, status != 1)


@needs_root
@pytest.mark.parametrize("scenario, status", [("alone", 0), ("crash", 1)])
def test_ebpf_sees_a_crash_that_a_script_hides(tmp_path, program, scenario, status):
    dodprof("record", "--source=timer", "--transport=bpf", "--", "sh", "-c",
            f"$0 {scenario} 300000000; true", program, cwd=tmp_path)
    done = gate(tmp_path)
    assert (done.returncode, "signal 6" in done.stderr) == (status, status == 1)


def test_one_instruction_on_two_fields_is_charged_for_both(tmp_path, program):
    record(tmp_path, program, "exec $0 shared 300000")
    done = gate(tmp_path, rule="false-sharing=70%")
    accessors = json.loads(done.stdout)["sharing"][0]["parties"]
    assert done.returncode == 3
    assert [accessor["share"] > 0.35 for accessor in accessors] == [True, True]


def test_any_thread_may_exec(tmp_path, program):
    dodprof("record", "--source", "sim", "--", program, "exec", 20000, cwd=tmp_path)
    assert gate(tmp_path).returncode == 0


def test_a_filter_that_parts_the_threads_does_not_pass(tmp_path, program):
    record(tmp_path, program, "$0 shared 20000; true")
    finding = json.loads(gate(tmp_path).stdout)["sharing"][0]
    assert gate(tmp_path, "--pid", finding["pid"]).returncode == 3
    for options in ["--tid", finding["parties"][0]["tid"]], ["--time", "0,0.001"], ["--pid", 1]:
        assert gate(tmp_path, *options).returncode == 1


@pytest.mark.parametrize("scenario, status", [("shared", 3), ("woken", 3), ("padded", 0),
                                              ("joined", 0), ("phases", 0)])
def test_the_answer_does_not_depend_on_load(tmp_path, program, scenario, status):
    with subprocess.Popen(["sh", "-c", "while :; do :; done"], preexec_fn=on_one_cpu) as load:
        try:
            for _ in range(3):
                record(tmp_path, program, f"exec $0 {scenario} 20000", preexec_fn=on_one_cpu)
                assert gate(tmp_path).returncode == status
        finally:
            load.kill()


def test_small_advice_reaches_the_gate_alone(tmp_path, program):
    record(tmp_path, program, "exec $0 slight 10000")
    done = gate(tmp_path, rule="gain=0.5%")
    assert done.returncode == 3 and "gain: pad" in done.stderr
    assert json.loads(done.stdout)["advice"] == []
    assert gate(tmp_path, rule="gain=4.2%").returncode == 0


@pytest.mark.parametrize("name", ["v1-sim.data", "v1-timer.data"])
def test_a_released_recording_gets_its_coverage_from_its_records(name):
    report = json.loads(dodprof("report", "--json", "-i", ROOT / "tests/fixtures" / name).stdout)
    assert report["fields"] and report["coverage"]["sharing"]["seen"] == "all"
    assert report["coverage"]["least_gain"] > 0.04


def test_a_cut_recording_does_not_pass(tmp_path, program):
    record(tmp_path, program, "$0 padded 20000")
    whole = (tmp_path / "dodprof.data").read_bytes()
    (tmp_path / "dodprof.data").write_bytes(whole[:len(whole) // 8])
    done = gate(tmp_path)
    assert done.returncode == 1 and "cannot judge sharing: the record" in done.stderr
