"""How long the TUI takes to answer a key, on a profile with 10,000 types and 40,000 fields.

A key is written to a pseudo-terminal, and the time runs to the last byte of the redraw. Each key's
figure is its median over three fresh processes, so opening a tab always builds its table.
"""
import os
import pty
import select
import statistics
import sys
import tempfile
import termios
import time
from pathlib import Path

from measure import DODPROF, ROOT, show, timed

sys.path.append(str(ROOT / "tests/support"))
profiles = __import__("profiles")

TYPES, ROUNDS, SETTLED_SECONDS = 10_000, 3, 0.15
KEYS = ["2", "j", " ", "G", ">", ">", "I", "/", "9", "9", "\r", "n", "\r", "j", "e", "J", "c", "q",
        "q", "3", "G", ">", ">", "I", "\\", "m", "z", "\x7f", "\r", "4", "G", "l", "5", "6", "1"]


def read_answer(terminal: int) -> float:
    """When its last byte came."""
    if not select.select([terminal], [], [], 60)[0]:
        raise SystemExit("the TUI did not answer")
    while True:
        os.read(terminal, 1 << 16)
        last = time.monotonic()
        if not select.select([terminal], [], [], SETTLED_SECONDS)[0]:
            return last


def session(recording: Path) -> list[float]:
    """Seconds to the first screen, and then for each key."""
    start = time.monotonic()
    pid, terminal = pty.fork()
    if not pid:
        termios.tcsetwinsize(1, (60, 200))
        os.execve(DODPROF, ["dodprof", "report", "-i", str(recording)],
                  {"TERM": "xterm-256color", "LC_ALL": "C.UTF-8"})
    times = [read_answer(terminal) - start]
    for key in KEYS:
        start = time.monotonic()
        os.write(terminal, key.encode())
        times.append(read_answer(terminal) - start)
    os.write(terminal, b"Q")
    os.waitpid(pid, 0)
    os.close(terminal)
    return times


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        recording = profiles.record(profiles.crowd(TYPES), Path(folder))
        rounds = [session(recording) for _ in range(ROUNDS)]
        text = timed(DODPROF, "report", "-i", recording, "--stdio")
    opening, *keys = [float(statistics.median(times)) for times in zip(*rounds)]
    slowest = KEYS[keys.index(max(keys))]
    show(f"TUI, {TYPES:,} types: median key", 1000 * statistics.median(keys), "ms")
    show(f"TUI, {TYPES:,} types: slowest key ({slowest!r})", 1000 * max(keys), "ms", at_most=50)
    show(f"TUI, {TYPES:,} types: first screen", opening, "s")
    show(f"text report, {TYPES:,} types: peak memory", text.peak_mb, "MB")


if __name__ == "__main__":
    main()
