"""How long the analysis takes: on CPython, as samples grow, and as unsampled units grow."""
import json
import statistics
import subprocess
import tempfile
from pathlib import Path

from measure import BUILD, DODPROF, ROOT, Run, Word, compile_workload, show, timed

COLLECTIONS = """
import gc, os
class Node:
    def __init__(self, n):
        self.value, self.links = n, [n]
gc.disable()
nodes = [Node(n) for n in range(1_500_000)]
for _ in range(20):
    gc.collect()
os._exit(0)
"""
UNSAMPLED_UNIT = """
#include <netdb.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
__attribute__((used)) static int unused(struct addrinfo *a, siginfo_t *s) {
    return a->ai_flags + s->si_pid;
}
"""
LARGE_UNIT = """
#include <functional>
#include <map>
#include <memory>
#include <regex>
namespace {
struct Own { std::map<std::string, std::vector<std::function<void()>>> all; std::smatch match; };
__attribute__((used)) size_t unused(Own &own) { return own.all["a"].size() + own.match.size(); }
}
"""
OPAQUE = """
struct Missing;
struct Row { struct Missing *missing; long key; char text[112]; } rows[1 << 19];
int main(void) {
    for (long i = 0; i < 20000000; i++)
        rows[i % (1 << 19)].key += *(volatile char *)(rows[i % 512].missing ?: (void *)rows);
}
"""
WORKLOAD = ROOT / "tests/analyzer/programs/idioms.c"


def record(data: Path, *command: Word) -> Path:
    timed(DODPROF, "record", "-o", data, "--", *command)
    return data


def analyse(data: Path) -> Run:
    """The median of five; --debug-dir makes each analyse afresh."""
    runs = [timed(DODPROF, "report", "-i", data, "--json", "--debug-dir", data.parent / "none")
            for _ in range(5)]
    return Run(statistics.median(run.seconds for run in runs), runs[0].peak_mb, runs[0].output)


def cpython(folder: Path) -> None:
    python = timed("python3", "-c", "import sys; print(sys.executable)").output.strip()
    run = analyse(record(folder / "python.data", python, "-c", COLLECTIONS))
    named = json.loads(run.output)["totals"]["named_share"]
    if named < 0.5:
        print(f"{python} has no debug information, so its figures say little")
    show("CPython: memory cost named", named, "", at_least=0.9)
    show("CPython: analysis", run.seconds, "s", at_most=1)
    show("CPython: analysis, peak memory", run.peak_mb, "MB", at_most=200)


def samples(folder: Path) -> None:
    data = record(folder / "few.data", compile_workload(WORKLOAD, folder))
    seconds = []
    for count in 400_000, 4_000_000:
        timed(BUILD / "tests/bench/analyzer/repeat_samples", data, folder / f"{count}.data", count)
        seconds.append(analyse(folder / f"{count}.data").seconds)
    show("reading and analysing 4 million samples", 4 / seconds[1], "million/s", at_least=1)
    show("ten times the samples", seconds[1] / seconds[0], "x time", at_most=11)


def units(folder: Path) -> None:
    unit = folder / "unit.o"
    subprocess.run(["gcc", "-O2", "-g", "-fno-eliminate-unused-debug-types", "-c", "-xc", "-",
                    "-o", unit], input=UNSAMPLED_UNIT, text=True, check=True)
    seconds = []
    for count in 500, 5000:
        program = compile_workload(WORKLOAD, folder, *[str(unit)] * count)
        seconds.append(analyse(record(folder / "units.data", program)).seconds)
    show("5,000 unsampled units against 500", seconds[1] / seconds[0], "x time", at_most=2)


def large_binary(folder: Path) -> None:
    unit, source = folder / "large.o", folder / "opaque.c"
    subprocess.run(["g++", "-O1", "-g", "-c", "-xc++", "-", "-o", unit], input=LARGE_UNIT,
                   text=True, check=True)
    source.write_text(OPAQUE)

    def link(count: int) -> Path:
        return compile_workload(source, folder, *[str(unit)] * count, "-lstdc++")
    each = (link(20).stat().st_size - link(10).stat().st_size) // 10
    program = link((230 << 20) // each)
    data = record(folder / "large.data", program)
    ratios, firsts, seconds = [], [], []
    for turn in range(3):
        report: list[Word] = ["env", f"XDG_CACHE_HOME={folder}/cache{turn}",
                              DODPROF, "report", data,
                              "--json", "--reanalyze"]
        firsts.append(timed(*report))
        seconds.append(timed(*report).seconds)
        peer = timed("gdb", "-nx", "-batch", "-ex", "ptype struct Missing", "-ex", "echo", program)
        ratios.append(firsts[-1].seconds / peer.seconds)
    show("230 MB binary, undefined type", statistics.median(ratios), "x gdb's ptype", at_most=0.2)
    show("  its time", statistics.median(run.seconds for run in firsts), "s")
    show("  its peak memory", firsts[0].peak_mb, "MB", at_most=300)
    show("  a second time", statistics.median(seconds), "s", at_most=0.5)


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        (Path(folder) / "none").mkdir()
        for part in cpython, samples, units, large_binary:
            part(Path(folder))


if __name__ == "__main__":
    main()
