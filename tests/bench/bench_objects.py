"""Whether a footprint's range holds the truth, and storage and rates are right.

Each seed chooses a variant of tests/analyzer/loops/objects.c, which prints its own truth.
"""
import argparse
import json
import random
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

from measure import DODPROF, ROOT, show, timed

SOURCE = ROOT / "tests/analyzer/loops/objects.c"
SMALLEST, LARGEST, LARGEST_STACK = 100 << 10, 1 << 30, 6 << 20
SECONDS = 0.7


def variant(seed: int) -> dict[str, Any]:
    dice = random.Random(seed)
    storage = dice.choice(["ARRAY", "ARRAY", "POOL", "POOL", "SEPARATE", "SEPARATE", "STATIC",
                           "STACK"])
    largest = LARGEST_STACK if storage == "STACK" else LARGEST
    return {
        "STORAGE": storage,
        "ORDER": dice.choice(["SWEEP", "RANDOM", "SKEWED", "SHUFFLED", "SUBSET", "LIST",
                              "LIST_IN_ORDER"]),
        "ITEM_SIZE": dice.choice([24, 48, 64, 96, 136, 200, 328]),
        "BYTES": int(SMALLEST * (largest / SMALLEST) ** dice.random()),
    }


def judge(seed: int, folder: Path, options: list[str]) -> tuple[dict[str, float], str]:
    """What was right, each from 0 to 1, and what was seen."""
    choices = variant(seed)
    subprocess.run(["clang" if seed % 3 == 2 else "gcc", "-O2", "-g",
                    *(f"-D{name}={value}" for name, value in choices.items()), SOURCE],
                   cwd=folder, check=True)
    output = timed(DODPROF, "record", *options, "./a.out", SECONDS, cwd=folder).output
    truth, nanoseconds = map(float, output.split()[:2])
    report = json.loads(timed(DODPROF, "report", "--json", cwd=folder).output)
    nothing: dict[str, Any] = {}
    loop, stream = max(((loop, stream) for loop in report["loops"] for stream in loop["streams"]
                        if loop["function"] == "visit" and stream["target"] == "Item"),
                       key=lambda pair: float(pair[1]["share"]), default=(nothing, nothing))
    low, high = stream.get("footprint_low") or 0, stream.get("footprint_high") or 0
    used = {"Item.worth", "Item.next", "items[]", "items", "cursor", "picks", "place"}
    parts = [part for site in report["sites"] if site["function"] in ("visit", "pick")
             for part in site["parts"] if part["field"]]
    # An unrolled loop's iteration visits several items.
    visits = sum(each["elements_a_turn"] for each in loop.get("streams", [])
                 if each["target"] == "Item")
    each = (loop.get("ns_per_iteration") or 0) / max(visits, 1)
    return {
        "held": low <= truth <= high,
        "narrow": 0 < high <= 3 * low,
        "storage": stream.get("storage") == choices["STORAGE"].lower(),
        "rate": nanoseconds / 1.5 <= each <= nanoseconds * 1.5,
        "named": (sum(part["share"] for part in parts if part["field"] in used)
                  / (sum(part["share"] for part in parts) or 1)),
    }, (f"{low / truth:.2f} to {high / truth:.2f} times the truth, {stream.get('storage')}, "
        f"{each:.1f} ns for {nanoseconds:.1f}")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, epilog="Other options go to record.")
    parser.add_argument("--seeds", type=int, nargs="+", default=range(60))
    arguments, options = parser.parse_known_args()
    results = []
    for seed in arguments.seeds:
        with tempfile.TemporaryDirectory() as folder:
            right, seen = judge(seed, Path(folder), options)
        results.append(right)
        if min(right.values()) < 0.99:
            print(f"seed {seed}:", *variant(seed).values(), f"({seen})",
                  *(name for name, value in right.items() if value < 0.99), flush=True)
    goals = {"held": ("ranges that hold the true footprint", 80),
             "narrow": ("ranges at most 3 times as wide", 80),
             "storage": ("storage right", 90),
             "rate": ("rates within 1.5 times", 80),
             "named": ("named cost that is right", 99)}
    met = True
    for key, (title, goal) in goals.items():
        percent = 100 * sum(right[key] for right in results) / len(results)
        show(title, percent, "%", at_least=goal)
        met &= percent >= goal
    return 0 if met else 1


if __name__ == "__main__":
    sys.exit(main())
