"""Names in code that the compiler or the linker has outlined, cloned, folded or left by a jump."""
import shutil
import subprocess
from pathlib import Path

import pytest

from harness import compile_program, profile, run
from live import needs_sampling

PROGRAMS = Path(__file__).parents[1] / "programs"

pytestmark = needs_sampling


def names_in(program):
    """The names with real cost, those with any, and the reasons for the cost without one."""
    report = profile(program, record=["-F", "9973"])
    # Now and then a sample falls in the loader, whose fields are not the program's.
    in_loader = ["/ld-linux" in site["module"] for site in report["sites"]]
    return ({field["name"] for field in report["fields"] if field["share"] > 0.005},
            {field["name"] for field in report["fields"]
             if field["share"] and {in_loader[site] for site in field["sites"]} != {True}},
            {part["reason"] for part in report["unnamed"] if part["share"] > 0.005})


def has_openmp(compiler):
    return subprocess.run([compiler, "-fopenmp", "-xc", "-", "-o", "/dev/null"], text=True,
                          input="int main(void) {}", capture_output=True).returncode == 0


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_variables_that_an_openmp_body_captures(tmp_path, compiler):
    if not has_openmp(compiler):
        pytest.skip(f"{compiler}'s OpenMP library is not installed")
    costly, names, _ = names_in(
        compile_program(PROGRAMS / "captures.c", tmp_path, "-fopenmp", compiler=compiler))
    assert costly >= {"first[]", "last[]", "lent[]", "copied[]", "counts[]"}
    assert not names & {"second[]", "third[]", "fourth[]"}


CONTAINERS = """
#include "phases.h"
#include <vector>
APART double total(std::vector<long> &prices, std::vector<int> &order, int count) {
    long extra[count];
    double sum = 0;
    __asm__ volatile("" : : "r"(extra) : "memory");
#pragma omp parallel for num_threads(1) reduction(+ : sum) schedule(dynamic, 4096)
    for (int i = 0; i < count; i++) {
        sum += __atomic_fetch_add(&prices[order[i]], 1, __ATOMIC_RELAXED);
        sum += __atomic_fetch_add(&extra[i], 1, __ATOMIC_RELAXED);
    }
    return sum;
}
int main() {
    std::vector<long> all_prices(COUNT * 8);
    std::vector<int> all_order(COUNT);
    for (unsigned i = 0; i < COUNT; i++) all_order[i] = scattered(i) * 8;
    PHASE(total(all_prices, all_order, COUNT))
}
"""


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_containers_and_a_variable_length_array_in_an_openmp_body(tmp_path, compiler):
    if not has_openmp(compiler):
        pytest.skip(f"{compiler}'s OpenMP library is not installed")
    (tmp_path / "total.cpp").write_text(CONTAINERS)
    costly, _, _ = names_in(compile_program(tmp_path / "total.cpp", tmp_path, f"-I{PROGRAMS}",
                                            "-fopenmp", compiler=compiler))
    assert costly >= {"prices[]", "extra[]"}


@pytest.mark.parametrize("compiler, linker", [("gcc", "lld"), ("gcc", "gold"), ("clang", "lld")])
def test_folded_functions_are_told_apart_or_left_unnamed(tmp_path, compiler, linker):
    if not shutil.which(f"ld.{linker}"):
        pytest.skip(f"{linker} is not installed")
    costly, names, reasons = names_in(
        compile_program(PROGRAMS / "folded.c", tmp_path, "-ffunction-sections",
                        f"-fuse-ld={linker}", "-Wl,--icf=all", compiler=compiler))
    assert costly >= {"busy_row.busy", "common.both", "aliased.only"}
    assert costly & {"busy_node.busy", "busy_node.next"}
    assert not [name for name in names if name.startswith("idle")]
    assert "identical functions folded" in reasons


@pytest.mark.parametrize("compiler, flag", [("gcc", "-fpie"), ("clang", "-no-pie")])
def test_locks_behind_tail_calls(tmp_path, compiler, flag):
    source, library = PROGRAMS / "tail_calls.c", tmp_path / "libaccounts.so"
    run(compiler, "-g", "-O2", "-shared", "-fPIC", "-DLIBRARY", source, "-o", library)
    costly, names, _ = names_in(compile_program(source, tmp_path, flag, library, compiler=compiler))
    assert costly >= {"bucket.guard", "account.lock", "latches[]"}
    assert not [name for name in names if "never_read" in name or "<any>" in name
                or name in ("journal.left", "*latches")]


def test_pointers_without_a_variable(tmp_path):
    costly, names, reasons = names_in(
        compile_program(PROGRAMS / "dropped.c", tmp_path, compiler="gcc"))
    assert costly >= {"levels[]", "index.entries[]", "entry.key", "part.serial", "filter.bits[]"}
    assert not names & {"evens[]", "odds[]", "shelves.front[]", "index.ranks[]", "group[]"}
    assert "type not found" in reasons


NAMESAKES = """
#include "phases.h"
#include <list>
#include <vector>
APART long in_vector(std::vector<long> &all) {
    long sum = 0;
    for (unsigned i = 0; i < COUNT; i++) sum += all[scattered(i) * 8];
    return sum;
}
APART long in_list(std::list<long> &all) {
    long sum = 0;
    for (long &each : all) sum += each;
    return sum;
}
int main() {
    std::vector<long> many(COUNT * 8);
    std::list<long> linked;
    for (unsigned i = 0; i < COUNT; i++) linked.push_back(scattered(i));
    linked.sort();
    volatile size_t hidden[] = {(size_t)&many, (size_t)&linked};
    volatile long sum;
    PHASE(sum = in_vector(*(std::vector<long> *)hidden[0]))
    PHASE(sum = in_list(*(std::list<long> *)hidden[1]))
}
"""


def test_references_of_one_name_to_different_containers(tmp_path):
    (tmp_path / "all.cpp").write_text(NAMESAKES)
    report = profile(compile_program(tmp_path / "all.cpp", tmp_path, f"-I{PROGRAMS}"),
                     record=["-F", "9973"])
    in_nodes = {(report["sites"][site]["function"], "nodes" in field["name"])
                for field in report["fields"] for site in field["sites"]
                if field["name"].startswith("all")}
    assert {("in_vector", False), ("in_list", True)} <= in_nodes
    assert not {("in_vector", True), ("in_list", False)} & in_nodes


ALIGNED = """
#include "phases.h"
#include <stdlib.h>
struct Cell { long value, rest[7]; };
APART void churn(void) {
    static struct Cell *volatile cells[1000];
    for (int i = 0; i < 1000; i++) {
        struct Cell *cell = aligned_alloc(64, sizeof *cell);
        cell->value = i;
        free(cells[i]);
        cells[i] = cell;
    }
}
int main(void) { PHASE(churn()) }
"""


def test_an_allocator_that_leaves_by_a_jump_is_not_its_own_caller(tmp_path):
    (tmp_path / "cells.c").write_text(ALIGNED)
    report = profile(compile_program(tmp_path / "cells.c", tmp_path, f"-I{PROGRAMS}"),
                     record=["-F", "9973"])
    targets = [row["target"] for row in report["allocations"]]
    assert "Cell" in targets and "malloc_chunk" not in targets
