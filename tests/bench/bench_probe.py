"""What recording costs the target and the machine.

usage: bench_probe.py [--soak SECONDS] [--rounds N] [PART...]

The parts are launch, bursts, attach, latency, soak and threads.
"""
import argparse
import json
import os
import shutil
import signal
import subprocess
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path
from statistics import median
from typing import Any, Iterator, NamedTuple

from measure import DODPROF, ROOT, Word, compile_workload, show, timed

LAUNCH_HZ = 3989
WORKERS = 2
WINDOW_SECONDS, ATTACH_SECONDS = 2.0, 10.0
TRANSPORTS = ("bpf", "perf") if os.geteuid() == 0 else ("perf",)


class Taken(NamedTuple):
    share: float
    median_gap: float


class Meter:
    """A running target that tells the time taken from it."""

    def __init__(self, program: Path, mode: str) -> None:
        self.process = subprocess.Popen([program, mode], stdin=subprocess.PIPE,
                                        stdout=subprocess.PIPE, text=True)
        self.totals()

    def __enter__(self) -> "Meter":
        return self

    def __exit__(self, *_: object) -> None:
        self.process.communicate()

    def totals(self, order: str = "") -> tuple[float, float]:
        assert self.process.stdin and self.process.stdout
        print(order, file=self.process.stdin, flush=True)
        gaps, cpu = self.process.stdout.readline().split()
        return float(gaps), float(cpu)

    def share_taken(self, seconds: float) -> float:
        before, start = self.totals()[0], time.monotonic()
        time.sleep(seconds)
        return (self.totals()[0] - before) / (time.monotonic() - start) / WORKERS


def record_command(data: Path, transport: str) -> list[str]:
    return [str(DODPROF), "record", "--source=timer", f"--transport={transport}", "-o", str(data)]


@contextmanager
def attached(pid: int, data: Path, transport: str) -> Iterator[int]:
    command = [*record_command(data, transport), "-p", str(pid)]
    with subprocess.Popen(command, stderr=subprocess.PIPE) as recorder:
        assert recorder.stderr
        recorder.stderr.readline()
        yield recorder.pid
        recorder.send_signal(signal.SIGINT)
        recorder.communicate()


def report(data: Path, *flags: str) -> Any:
    return json.loads(timed(DODPROF, "report", "-i", data, "--json", *flags).output)


def bench_launch(program: Path, data: Path, rounds: int) -> None:
    record = record_command(data, TRANSPORTS[0])
    show("dodprof true", median(timed(DODPROF, "-o", data, "true").seconds for _ in range(9)), "s",
         at_most=0.3)
    if not shutil.which("perf"):
        print("perf is not installed, so there is no peer for the overhead")
        return
    peer: list[Word] = ["perf", "record", "-N", "--no-bpf-event", "-e", "cpu-clock:u",
                        "-F", LAUNCH_HZ, "-o", data.with_suffix(".perf")]

    def taken(*wrapper: Word) -> Taken:
        return Taken(*map(float, timed(*wrapper, program, "alone").output.split()))

    # Many short rounds, since the cost of an interrupt on a shared host changes by the second.
    runs = [(taken(*record, "--no-watch"), taken(), taken(*peer)) for _ in range(5 * rounds)]
    ours = median(mine.share - alone.share for mine, alone, _ in runs)
    extra = median(mine.share - peers.share for mine, _, peers in runs)
    theirs = ours - extra
    show(f"time that a launch with no bursts takes at {LAUNCH_HZ} Hz", 100 * ours, "%")
    show("  that perf record takes", 100 * theirs, "%")
    show("  ours over perf's", ours / theirs, "x", at_most=1.1)
    show("  one sample's interruption, ours over perf's",
         median(mine.median_gap / peers.median_gap for mine, _, peers in runs), "x")
    show("  the target's run time, ours over perf's", (1 - theirs) / (1 - ours), "x")


def bench_bursts(program: Path, data: Path, rounds: int) -> None:
    record = record_command(data, TRANSPORTS[0])
    for mode, who in ("alone", "one thread"), ("pair", "two threads"):
        def taken(*flags: Word, mode: str = mode) -> float:
            return float(timed(*record, *flags, program, mode).output.split()[0])
        show(f"time that bursts add to a launch of {who}",
             100 * median(taken() - taken("--no-watch") for _ in range(3 * rounds)), "%", at_most=2)


def bench_attach(program: Path, data: Path, rounds: int) -> None:
    for mode in "contended", "clean":
        with Meter(program, mode) as meter:
            alone, costs = [], {transport: list[float]() for transport in TRANSPORTS}
            for _ in range(rounds):
                alone.append(meter.share_taken(2 * WINDOW_SECONDS))
                for transport, shares in costs.items():
                    with attached(meter.process.pid, data, transport):
                        shares.append(meter.share_taken(ATTACH_SECONDS))
        for transport, shares in costs.items():
            show(f"time that an attach takes from a {mode} target ({transport})",
                 100 * (median(shares) - median(alone)), "%", at_most=1.5)


def bench_latency(program: Path, data: Path, rounds: int) -> None:
    with subprocess.Popen([program], stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                          text=True) as client:
        def answer(asks: bool = True) -> list[float]:
            assert client.stdin and client.stdout
            print(end="\n" * asks, file=client.stdin, flush=True)
            return [float(word) for word in client.stdout.readline().split()]

        server, alone, watched = int(answer(asks=False)[0]), [], []
        for _ in range(rounds):
            alone.append(answer())
            with attached(server, data, TRANSPORTS[0]):
                watched.append(answer())
    for column, name in enumerate(["p99", "p99.99"]):
        show(f"a server's {name} latency alone", median(run[column] for run in alone), "us")
        show("  under an attach", median(run[column] for run in watched), "us")


def resident_mb(pid: int) -> float:
    pages = int(Path(f"/proc/{pid}/statm").read_text().split()[1])
    return pages * os.sysconf("SC_PAGESIZE") / 2**20


def bench_soak(program: Path, data: Path, seconds: int) -> None:
    with Meter(program, "contended") as meter:
        with attached(meter.process.pid, data, TRANSPORTS[0]) as recorder:
            # The excerpt that it keeps for the analysis takes a few minutes to fill.
            time.sleep(seconds / 2)
            early = resident_mb(recorder)
            time.sleep(seconds / 2)
            late = resident_mb(recorder)
            os.kill(recorder, signal.SIGINT)
            peak = os.wait4(recorder, 0)[2].ru_maxrss / 1024
    show(f"recorder's memory after {seconds} s", late, "MB", at_most=64)
    show("  over that at half the time", late / early, "x", at_most=1.1)
    show("  its peak, with the analysis", peak, "MB", at_most=64)
    samples = report(data, "--reanalyze")["totals"]["samples"]
    show("file size for each sample", data.stat().st_size / samples, "B", at_most=24)


def bench_threads(program: Path, data: Path) -> None:
    for mode, what in ("crowd", "1,000 threads"), ("churn", "1,000 new threads a second"):
        for transport in TRANSPORTS:
            with Meter(program, mode) as meter, attached(meter.process.pid, data, transport):
                before = meter.totals("+")[1]
                time.sleep(2 * WINDOW_SECONDS)
                seconds = meter.totals("-")[1] - before
            profile = report(data)
            due = seconds * profile["run"]["frequency"]
            counted = profile["totals"]["samples"] + profile["totals"]["lost"]
            if any("samples cover" in warning for warning in profile["warnings"]):
                show(f"{what}: sampled, with a warning ({transport})", 100 * counted / due, "%")
            else:
                show(f"{what}: sampled or counted as lost ({transport})", 100 * counted / due, "%",
                     at_least=90)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=["launch", "bursts", "attach", "latency",
                                                     "soak", "threads"])
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--soak", type=int, default=os.environ.get("SOAK_SECONDS", "20"))
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        program = compile_workload(ROOT / "tests/bench/probe/meter.c", Path(folder),
                                   "-D_GNU_SOURCE")
        data = Path(folder) / "run.data"
        if "launch" in options.parts:
            bench_launch(program, data, options.rounds)
        if "bursts" in options.parts:
            bench_bursts(program, data, options.rounds)
        if "attach" in options.parts:
            bench_attach(program, data, options.rounds)
        if "latency" in options.parts:
            bench_latency(compile_workload(ROOT / "tests/bench/probe/server.c", Path(folder)),
                          data, options.rounds)
        if "soak" in options.parts:
            bench_soak(program, data, options.soak)
        if "threads" in options.parts:
            bench_threads(program, data)


if __name__ == "__main__":
    main()
