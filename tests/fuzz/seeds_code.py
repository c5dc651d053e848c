"""Pieces of each architecture's C library, after a byte that tells which."""
import sys
from pathlib import Path

from harness import run

folder = Path(sys.argv[1])
for number, triple in enumerate(["x86_64-linux-gnu", "aarch64-linux-gnu"]):
    library = run(f"{triple}-gcc", "-print-file-name=libc.so.6").stdout.strip()
    run(f"{triple}-objcopy", "-Obinary", "-j.text", library, folder / "text")
    code = (folder / "text").read_bytes()
    (folder / "text").unlink()
    for piece, start in enumerate(range(0, len(code), 8192)):
        (folder / f"{triple}-{piece}").write_bytes(
            bytes([number + 2 * (piece % 5)]) + code[start:start + 512])
