"""`dodprof kernels list`, `run` and `bench`. Their speeds are for tests/bench/bench_kernels.py."""
import json

import pytest

from harness import dodprof

BRIEF = ("--seconds", "0.002")


def timings(*arguments):
    return json.loads(dodprof("kernels", *arguments, *BRIEF, "--json").stdout)["timings"]


def test_the_list_is_the_default_and_has_a_row_for_each_kernel():
    kernels = json.loads(dodprof("kernels", "list", "--json").stdout)
    rows = dodprof("kernels").stdout.splitlines()[1:]
    assert [row.split()[0] for row in rows] == [kernel["name"] for kernel in kernels]
    assert {kernel["advice"] for kernel in kernels} == {
        "split", "soa", "merge", "reorder", "pad", "chunk", "traversal", "stride", "linearize",
        "prefetch", "hugepages"}


def test_run_times_every_layout_against_the_first():
    rows = timings("run", "particles", "--size", "84K")
    assert [row["layout"] for row in rows] == ["aos", "hotcold", "soa", "aosoa"]
    assert {row["bytes"] for row in rows} == {84 * 1024}
    assert len({row["checksum"] for row in rows}) == 1
    assert rows[0]["speedup"] is None
    for interval in [row["nanoseconds"] for row in rows] + [row["speedup"] for row in rows[1:]]:
        assert 0 < interval["low"] <= interval["value"] <= interval["high"]


def test_run_takes_one_layout_and_instruction_set():
    [row] = timings("run", "sum", "--size", "64K", "--layout", "fast", "--simd", "scalar")
    assert (row["layout"], row["simd"]) == ("simd", "scalar")


def test_bench_goes_from_l1_to_dram():
    rows = timings("bench", "sum", "--layout", "fast")
    assert [row["level"] for row in rows] == ["l1", "l2", "llc", "dram"]
    assert rows[0]["bytes"] < rows[1]["bytes"] < rows[3]["bytes"]


def test_bench_prints_every_kernel_and_the_bandwidth():
    text = dodprof("kernels", "bench", "--size", "256K", *BRIEF).stdout
    starts = {line.split(" ")[0] for line in text.splitlines()}
    assert starts >= {row.split()[0] for row in dodprof("kernels").stdout.splitlines()}
    assert "memcpy" in text and "SoA update" in text


@pytest.mark.parametrize("arguments, message", [
    ("walk", "no action 'walk'"),
    ("run", "needs a kernel's name"),
    ("run bosons", "no kernel is called 'bosons'"),
    ("run sum count", "unexpected 'count'"),
    ("list sum", "unexpected 'sum'"),
    ("run sum --layout soa", "sum has no layout 'soa'"),
    ("bench --layout soa", "--layout needs a kernel"),
    ("run sum --simd mmx", "it has scalar"),
    ("run sum --size=-1", "is no size"),
    ("run sum --size 0", "is no size"),
    ("run sum --size 99999G", "too much for this machine"),
    ("run counters --size 1M", "only one size"),
    ("run sum --seconds nan", "must be a number"),
    ("run sum --source sim", "only with kernels profile"),
])
def test_a_wrong_command_line_is_refused_with_its_cause(arguments, message):
    done = dodprof("kernels", *arguments.split(), check=False)
    assert (done.returncode, done.stdout) == (2, "")
    assert message in done.stderr
