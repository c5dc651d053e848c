"""The time of `record --source sim`, analysis included, against cachegrind's on the same caches,
and how its memory grows with the length of a run."""
import resource
import statistics
import sys
import tempfile
from pathlib import Path

from measure import DODPROF, ROOT, Word, compile_workload, show, timed

ROUNDS = 5
SIM: list[Word] = [DODPROF, "record", "--source", "sim", "--line-size=64", "--l1=32768,8",
                   "--l2=524288,8", "--llc=33554432,16", "--tlb=1536,12", "--"]
CACHEGRIND: list[Word] = ["valgrind", "--tool=cachegrind", "--cache-sim=yes", "--I1=32768,8,64",
                          "--D1=32768,8,64", "--LL=33554432,16,64"]
PYTHON_WORK = """
index = {}
for i in range(200000):
    index.setdefault(str(i * 7919 % 50021), []).append((i, i * 0.5))
print(sum(len(key) + rows[0][0] for key, rows in sorted(index.items())))
"""


def cpu_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def wall_and_cpu(command: list[Word], folder: Path) -> tuple[float, float]:
    before = cpu_seconds()
    return timed(*command, cwd=folder).seconds, cpu_seconds() - before


def ratios(workload: list[Word], folder: Path) -> tuple[float, float]:
    pairs = [(wall_and_cpu(SIM + workload, folder), wall_and_cpu(CACHEGRIND + workload, folder))
             for _ in range(ROUNDS)]
    wall, cpu = (statistics.median(ours[i] / theirs[i] for ours, theirs in pairs) for i in (0, 1))
    return wall, cpu


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        program = compile_workload(ROOT / "tests/bench/sim/workloads.c", folder)
        workloads: dict[str, list[Word]] = {
            "streaming": [program, "stream", 100],
            "pointer chasing": [program, "chase", 50],
            "compute-bound": [program, "compute", 100],
            "CPython": [sys.executable, "-c", PYTHON_WORK],
        }
        walls, cpus = [], []
        for name, workload in workloads.items():
            wall, cpu = ratios(workload, folder)
            is_memory_bound = name in ("streaming", "pointer chasing")
            show(f"sim: {name}", wall, "x cachegrind", at_most=0.75 if is_memory_bound else None)
            walls.append(wall)
            cpus.append(cpu)
        show("sim: geometric mean", statistics.geometric_mean(walls), "x cachegrind", at_most=1.0)
        show("sim: geometric mean of CPU time", statistics.geometric_mean(cpus), "x cachegrind")

        short, long = (timed(*SIM, program, "chase", passes, cwd=folder) for passes in (10, 100))
        show("sim: peak memory, pointer chasing over 16 MB", long.peak_mb, "MB")
        show("sim: peak memory of a run ten times as long", long.peak_mb / short.peak_mb, "x",
             at_most=1.1)


if __name__ == "__main__":
    main()
