"""The sim source, through the real Valgrind tool."""
import json
import os
import re
import shutil
import signal
import tempfile
from pathlib import Path

import pytest

from harness import BUILD, DODPROF, ROOT, compile_program, dodprof, profile, run
from terminal import Terminal

SIM = ["--source=sim", "--line-size=64", "--l1=32K,8", "--l2=256K,8", "--llc=8M,16",
       "--tlb=1536,12"]
SCENARIOS = Path(__file__).with_name("scenarios.c")
SWEPT = 5 * 20000

pytestmark = pytest.mark.skipif(not (BUILD / "dodprof-sim").exists(),
                                reason="built without Valgrind's development files")


@pytest.fixture(scope="module")
def scenarios(tmp_path_factory):
    return compile_program(SCENARIOS, tmp_path_factory.mktemp("scenarios"))


@pytest.fixture(scope="module")
def workloads(tmp_path_factory):
    return compile_program(ROOT / "tests/bench/sim/workloads.c",
                           tmp_path_factory.mktemp("workloads"))


def field(report, name):
    found, = [row for row in report["fields"] if row["name"] == name]
    return found


def record(folder, *command, flags=(), **options):
    return dodprof("record", *SIM, *flags, "--", *command, cwd=folder, **options)


def report_in(folder):
    return json.loads(dodprof("report", "--json", cwd=folder).stdout)


@pytest.mark.parametrize("compiler, flags", [("gcc", []), ("clang", []), ("gcc", ["-static"])])
def test_counts_are_exact_for_each_field(tmp_path, compiler, flags):
    program = compile_program(SCENARIOS, tmp_path, *flags, compiler=compiler)
    report = profile(program, "sweep", record=SIM)
    assert (report["source"], report["transport"]) == ("sim", "valgrind")
    assert report["provenance"]["share"] == "simulated"
    read, updated, locked = (field(report, f"cell.{name}")
                             for name in ("read", "updated", "locked"))
    assert (read["reads"], read["l1_misses"], read["llc_misses"]) == (SWEPT, SWEPT, 20000)
    assert (updated["writes"], updated["l1_misses"]) == (SWEPT, 0)
    assert (locked["writes"], locked["l1_misses"]) == (SWEPT, 0)


def test_a_vector_operand_is_one_access(scenarios):
    if " fma " not in Path("/proc/cpuinfo").read_text():
        pytest.skip("this processor has no FMA")
    assert field(profile(scenarios, "vectors", record=SIM), "lanes[]")["reads"] == 20000


@pytest.mark.parametrize("workload", ["stream", "chase"])
def test_l1_misses_agree_with_cachegrind(workloads, workload):
    peer = run("valgrind", "--tool=cachegrind", "--cache-sim=yes", "--D1=32768,8,64",
               "--LL=8388608,16,64", "--cachegrind-out-file=/dev/null", workloads, workload, 1)
    expected = int(re.search(r"D1 +misses: +([\d,]+)", peer.stderr)[1].replace(",", ""))
    misses = profile(workloads, workload, 1, record=SIM)["totals"]["l1_misses"]
    assert misses == pytest.approx(expected, rel=0.02)


def test_two_runs_agree(workloads):
    first, second = (profile(workloads, "chase", 1, record=SIM)["totals"] for _ in range(2))
    for count in ("l1_misses", "llc_misses", "tlb_misses"):
        assert first[count] == pytest.approx(second[count], rel=0.001)


def test_another_machine_can_be_modelled(scenarios):
    report = profile(scenarios, "sweep", record=["--source=sim", "--line-size=128"])
    assert field(report, "cell.read")["l1_misses"] == pytest.approx(SWEPT / 2, abs=5)


def test_the_tlb_honours_madvise(scenarios):
    if run(scenarios, "huge_pages").stdout:
        pytest.skip("this kernel has no transparent huge pages")
    small, huge = (profile(scenarios, scenario, record=SIM)["totals"]["tlb_misses"]
                   for scenario in ("small_pages", "huge_pages"))
    assert small > 5 * 4096 and huge < 500


@pytest.mark.parametrize("scenario, expected", [
    ("false_sharing", [("false", ["counters.mine", "counters.yours"])]),
    ("true_sharing", [("true", ["counters.mine"])]),
    ("phases", []),
])
def test_sharing_is_found_on_one_core(scenarios, tmp_path, scenario, expected):
    core = min(os.sched_getaffinity(0))
    record(tmp_path, scenarios, scenario, preexec_fn=lambda: os.sched_setaffinity(0, {core}))
    found = [(row["kind"], sorted(row["fields"])) for row in report_in(tmp_path)["sharing"]]
    assert found == expected


def test_children_and_exec_are_counted_once_each(scenarios):
    assert field(profile(scenarios, "family", record=SIM), "cell.read")["reads"] == 4 * SWEPT


def test_code_that_is_studied_during_the_run_gets_the_names_of_a_later_analysis(tmp_path):
    source = Path(__file__).with_name("late_library.c")
    library = compile_program(source, tmp_path, "-DLIBRARY", "-shared", "-fPIC", name="late.so")
    during = profile(compile_program(source, tmp_path), library, record=SIM)
    later = json.loads(dodprof("report", "--json", "-i", "run.data", "--debug-dir", tmp_path,
                               cwd=tmp_path).stdout)
    assert field(during, "handle.uses")["reads"] == 1000
    assert [(row["name"], row["share"]) for row in during["fields"]] == [
        (row["name"], row["share"]) for row in later["fields"]]


def test_a_loops_share_of_the_run_counts_its_instructions(tmp_path):
    (tmp_path / "two.c").write_text("""
        static volatile long cells[1 << 20], few[8];
        __attribute__((noinline)) static void miss(void) {
            for (long i = 0; i < 20000; i++) cells[i * 4099 % (1 << 20)]++;
        }
        __attribute__((noinline)) static void compute(void) {
            for (long i = 0; i < 20000000; i++) few[i % 8] += i * i >> 3;
        }
        int main(void) { miss(); compute(); }""")
    report = profile(compile_program(tmp_path / "two.c", tmp_path), record=SIM)
    [miss] = [loop for loop in report["loops"] if loop["function"] == "miss"]
    assert miss["share"] > 0.8 and 0.03 < miss["run_share"] < 0.15


def test_the_target_keeps_its_streams_environment_and_status(tmp_path):
    script = 'read line; echo "$line [$LD_PRELOAD]"; exec 3>&- 4>&- 5>&- 6>&-; exec sh -c "exit 7"'
    settings = {**os.environ, "VALGRIND_OPTS": "--no-such-option", "LD_PRELOAD": ""}
    done = record(tmp_path, "sh", "-c", script, input="hello\n", env=settings, check=False)
    assert (done.returncode, done.stdout) == (7, "hello []\n")
    assert "missing" not in done.stderr


def test_avx512_is_refused_with_the_remedy(scenarios, tmp_path):
    done = record(tmp_path, scenarios, "avx512", check=False)
    assert done.returncode == 1
    assert "AVX-512" in done.stderr and "-march=x86-64-v3" in done.stderr


def test_a_sanitized_program_is_refused_with_the_remedy(tmp_path):
    program = compile_program(ROOT / "tests/bench/sim/workloads.c", tmp_path, "-fsanitize=address")
    done = record(tmp_path, program, "compute", 1, check=False)
    assert done.returncode == 1 and "without -fsanitize" in done.stderr


def test_a_program_that_survives_avx512_is_profiled_with_a_warning(scenarios, tmp_path):
    assert "AVX-512" in record(tmp_path, scenarios, "probe_avx512").stderr
    assert field(report_in(tmp_path), "cell.read")["reads"] == SWEPT


def test_a_crash_keeps_the_counts_and_is_not_blamed_on_valgrind(scenarios, tmp_path):
    done = record(tmp_path, scenarios, "trap", check=False)
    assert done.returncode == 128 + signal.SIGILL and "-march" not in done.stderr
    assert field(report_in(tmp_path), "cell.read")["reads"] == SWEPT


def test_a_killed_process_is_said_to_be_missing(tmp_path):
    done = record(tmp_path, "sh", "-c", "sh -c 'kill -KILL $PPID'; exec sleep 1", check=False)
    assert "counts of 1 of 2 processes are missing" in done.stderr


def test_a_child_that_outlives_the_program_reports_and_runs_on(scenarios, tmp_path):
    # Valgrind keeps a copy of stderr open, so the end of a pipe there would never be reached.
    child = run("sh", "-c", '"$@" 2>/dev/null', "sh", DODPROF, "record", *SIM, "--", scenarios,
                "orphan", cwd=tmp_path).stdout
    os.kill(int(child), signal.SIGKILL)
    assert field(report_in(tmp_path), "cell.read")["reads"] >= SWEPT


def test_progress_shows_on_a_terminal_and_ctrl_c_keeps_the_counts(scenarios, tmp_path):
    with Terminal(DODPROF, "record", *SIM, "--", scenarios, "forever", cwd=tmp_path) as terminal:
        terminal.expect("M instructions")
        terminal.press("C-c").expect("exit 130", absent=["instructions"])
    assert field(report_in(tmp_path), "cell.read")["reads"] > 0


def test_it_needs_no_privilege_and_no_other_file(scenarios):
    user = {"user": 65534, "group": 65534, "extra_groups": []} if os.geteuid() == 0 else {}
    with tempfile.TemporaryDirectory() as scratch:
        os.chmod(scratch, 0o777)
        for path in (DODPROF, BUILD / "dodprof-sim", scenarios):
            shutil.copy(path, scratch)
        done = run("./dodprof", *SIM, "./prog", "sweep", cwd=scratch, env={}, **user)
    assert "cell.read" in done.stdout and "simulated" in done.stdout


def test_without_the_tool_the_remedy_is_named(tmp_path):
    shutil.copy(DODPROF, tmp_path)
    done = run("./dodprof", "record", *SIM, "--", "true", cwd=tmp_path, check=False)
    assert done.returncode == 1 and "Valgrind's development files" in done.stderr


def test_what_is_no_program_is_refused(tmp_path):
    program = tmp_path / "prog"
    program.write_bytes(b"\x7fELF\x01\x01\x01\xff" + bytes(200))
    program.chmod(0o755)
    done = record(tmp_path, program, check=False)
    assert done.returncode and "could not start" in done.stderr
