"""Writes the first inputs for fuzz_tune into the folder given."""
import sys
from pathlib import Path

SEEDS = {
    "json": b'{"id":7,"s":-1.5e-07}\n{"id":7,"s":-2.5e+01}\n',
    "lines": b"a 1x2\nb 2ms\nb 2ms\na 1x2\n",
    "journal": b"dodprof tune: originals, 1\0\0tmp\0oldnew\7\4\14\33",
}
for name, content in SEEDS.items():
    (Path(sys.argv[1]) / name).write_bytes(content)
