"""Writes the first input for fuzz_perf_map into the folder given."""
import sys
from pathlib import Path

(Path(sys.argv[1]) / "map").write_bytes(
    b"0 ffffffff all\n100 80 JS:*step a.js:1\n0x0120 0x1000\tloop\r\n7f0000000000 10 unfinished")
