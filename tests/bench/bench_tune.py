"""Whether tune's verdicts can be trusted: a real gain, and a program against itself.

TRIES in the environment sets the number of self-comparisons.
"""
import os
import re
import shutil
import subprocess
import tempfile
from pathlib import Path

from measure import DODPROF, ROOT, show

TRIES = int(os.environ.get("TRIES", 20))


def verdict_on_router(*options: str, answers: str = "") -> str:
    # A new first line changes the binary's debug information, and none of its code.
    environment = {**os.environ, "VISUAL": "sed -i '1i // a comment'"}
    with tempfile.TemporaryDirectory() as scratch:
        folder = shutil.copytree(ROOT / "examples/router", Path(scratch) / "router")
        command = [str(DODPROF), "tune", *options, "--build", "make -B", "./router", "1"]
        said = subprocess.run(command, cwd=folder, env=environment, input=answers, text=True,
                              check=True, capture_output=True).stdout
    found = re.search(r"^Result: (.* pairs)$", said, re.M)
    if not found:
        raise SystemExit(f"tune timed nothing; is the machine idle?\n{said}")
    return found[1]


def main() -> None:
    gain = re.match(r"faster: ([\d.]+)x", verdict_on_router("--yes"))
    show("tune --yes on examples/router", float(gain[1]) if gain else 0, "x", at_least=1.5)
    verdicts = [verdict_on_router(answers="e\nu\n") for _ in range(TRIES)]
    unclear = sum(verdict.startswith("no clear difference") for verdict in verdicts)
    show("a program against itself: no clear difference", unclear, f"of {TRIES}",
         at_least=TRIES * 19 / 20)


if __name__ == "__main__":
    main()
