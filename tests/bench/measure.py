"""What the benchmarks share: building a workload, timing a command, and printing a figure."""
import os
import subprocess
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Optional, Union

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("DODPROF_BUILD", ROOT / "build"))
DODPROF = BUILD / "dodprof"

Word = Union[str, float, Path]


@dataclass(frozen=True)
class Run:
    seconds: float
    peak_mb: float
    output: str


def timed(*command: Word, cwd: Optional[Path] = None) -> Run:
    start = time.monotonic()
    with subprocess.Popen([str(word) for word in command], cwd=cwd, stdin=subprocess.DEVNULL,
                          stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as child:
        assert child.stdout
        output = child.stdout.read()
        _, status, usage = os.wait4(child.pid, 0)
        child.returncode = os.waitstatus_to_exitcode(status)
    if child.returncode:
        raise SystemExit(f"{command} failed with status {child.returncode}")
    return Run(time.monotonic() - start, usage.ru_maxrss / 1024, output)


def compile_workload(source: Path, folder: Path, *flags: str) -> Path:
    program = folder / source.stem
    compiler = "g++" if source.suffix == ".cpp" else "gcc"
    subprocess.run([compiler, "-O2", "-g", "-pthread", source, *flags, "-o", program, "-lm"],
                   check=True)
    return program


def show(what: str, value: float, unit: str, at_most: Optional[float] = None,
         at_least: Optional[float] = None) -> None:
    goal = ""
    if at_most is not None:
        goal = f"goal <= {at_most:g}: {'met' if value <= at_most else 'MISSED'}"
    if at_least is not None:
        goal = f"goal >= {at_least:g}: {'met' if value >= at_least else 'MISSED'}"
    print(f"{what:<64} {value:>9.3g} {unit:<10} {goal}".rstrip(), flush=True)
