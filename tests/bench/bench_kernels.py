"""Each bundled kernel's fast layout against its slow one, the gain that dodprof predicts from a
profile of the slow one against that, and the SoA update against streaming bandwidth."""
import json
import tempfile
from pathlib import Path
from typing import Any

from measure import DODPROF, Word, show, timed

PREDICTION_FACTOR = 1.5
CONTENTION_FACTOR = 2.5


def ask(*arguments: Word) -> Any:
    return json.loads(timed(DODPROF, *arguments, "--json").output)


def compare(kernel: Any, recording: Path) -> None:
    name, fast = kernel["name"], kernel["fast"]
    rows = {row["layout"]: row for row in ask("kernels", "run", name)["timings"]}
    show(f"{name}: {fast} over {kernel['layouts'][0]}", rows[fast]["speedup"]["value"], "x")

    # A prediction keeps the loop's code, so it is held against the scalar path.
    if rows[fast]["simd"] != "scalar":
        scalar = ask("kernels", "run", name, "--simd", "scalar")["timings"]
        rows = {row["layout"]: row for row in scalar}
    timed(DODPROF, "kernels", "profile", name, "--seconds", 4, "-o", recording)
    gains = [advice["speedup"] for advice in ask("report", recording, "--predict")["advice"]
             if advice["kind"] == kernel["advice"] and advice["speedup"]["basis"] == "replay"]
    if not gains:
        print(f"{name}: no {kernel['advice']} advice was replayed")
        return
    ratio = gains[0]["value"] / rows[fast]["speedup"]["value"]
    show(f"{name}: the predicted {gains[0]['value']:.2f}x is off by", max(ratio, 1 / ratio), "x",
         at_most=CONTENTION_FACTOR if kernel["threads"] > 1 else PREDICTION_FACTOR)


def main() -> None:
    bandwidth = ask("kernels", "bench", "particles")["bandwidth"]
    for what in ("memcpy", "memchr", "soa_update"):
        show(f"{what} at DRAM size", bandwidth[what]["value"] / 2**30, "GB/s")
    show("SoA update: time for a byte over the better of the two", bandwidth["slowdown"]["value"],
         "x", at_most=1.25)
    with tempfile.TemporaryDirectory() as folder:
        for kernel in ask("kernels", "list"):
            compare(kernel, Path(folder) / "kernel.data")


if __name__ == "__main__":
    main()
