"""Whether false sharing is found whenever it is worth fixing, and never where it is fixed.

Each seed chooses a variant of tests/analyzer/sharing/workers.c, which is timed against its padded
twin.
"""
import argparse
import json
import random
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

from measure import DODPROF, ROOT, show, timed

SOURCE = ROOT / "tests/analyzer/sharing/workers.c"
WORTH = 1.10
CLEAR = 1.5  # a smaller gain may be noise, and is timed further
PAIRS, MORE_PAIRS, PAIR_SECONDS, RECORD_SECONDS = 3, 6, 0.15, 1.0


def variant(seed: int) -> dict[str, str]:
    pick = random.Random(seed).choice
    workers = pick(["THREADS"] * 4 + ["ANONYMOUS_MEMORY", "NAMED_MEMORY", "SYSTEM_V",
                                      "MAPPED_FILE"])
    return {
        "WORKERS": workers,
        "LAYOUT": pick(["MEMBERS", "ELEMENTS", "SCALARS"]),
        "ACCESS": pick(["ATOMIC", "INCREMENT", "STORE", "STORE_THEN_LOCK", "LOCK", "READER",
                        "STORE_AND_READER"]),
        "SCHEDULE": pick(["FIXED", "FIXED", "SWAPPING", "REGIONS",
                          "FRESH_THREADS" if workers == "THREADS" else "FIXED"]),
        "BYSTANDER": pick(["NOTHING", "READ_TABLE", "HAND_OVER_BLOCKS", "RARE_TOTAL"]),
        "WORK": pick(["0", "2", "8", "30", "100"]),
        "ROUND": pick(["5000", "20000", "100000"]),
    }


def build(seed: int, program: Path, *flags: str) -> Path:
    defines = [f"-D{name}={value}" for name, value in variant(seed).items()]
    compiler = "clang" if seed % 3 == 2 else "gcc"
    subprocess.run([compiler, "-O2", "-g", "-pthread", *defines, *flags, SOURCE, "-o", program],
                   check=True)
    return program


def gain_of(plain: Path, padded: Path) -> float:
    """Of the worker that gains more."""
    def steps(program: Path) -> list[int]:
        output = timed(program, PAIR_SECONDS, cwd=program.parent).output
        return [int(word) for word in output.split() if int(word)]

    def pairs(count: int) -> list[float]:
        return [max(new / old for old, new in zip(steps(plain), steps(padded)))
                for _ in range(count)]
    gains = pairs(PAIRS)
    if statistics.median(gains) < CLEAR:
        gains += pairs(MORE_PAIRS)
    return statistics.median(gains)


def finds_false_sharing(program: Path, options: list[str]) -> bool:
    timed(DODPROF, "record", *options, "--", program, RECORD_SECONDS, cwd=program.parent)
    report = json.loads(timed(DODPROF, "report", "--json", cwd=program.parent).output)
    return any(finding["kind"] == "false" for finding in report["sharing"])


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, epilog="Other options go to record.")
    parser.add_argument("--seeds", type=int, nargs="+", default=range(100))
    arguments, options = parser.parse_known_args()
    worthy, missed, alarms = 0, 0, 0
    for seed in arguments.seeds:
        with tempfile.TemporaryDirectory() as folder:
            plain = build(seed, Path(folder, "plain"))
            padded = build(seed, Path(folder, "padded"), "-DPADDED")
            gain = gain_of(plain, padded)
            is_missed = gain >= WORTH and not finds_false_sharing(plain, options)
            is_alarm = finds_false_sharing(padded, options)
        worthy, missed, alarms = worthy + (gain >= WORTH), missed + is_missed, alarms + is_alarm
        if is_missed or is_alarm:
            print(f"seed {seed}, {gain:.2f}x:", "false alarm" if is_alarm else "missed",
                  *variant(seed).values(), flush=True)
    found = 100 * (worthy - missed) / max(worthy, 1)
    show(f"found, of {worthy} faults worth 10% or more", found, "%", at_least=95)
    show(f"false alarms, in {len(arguments.seeds)} padded twins", alarms, "", at_most=0)
    return 0 if found >= 95 and not alarms else 1


if __name__ == "__main__":
    sys.exit(main())
