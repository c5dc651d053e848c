"""Writes first inputs for fuzz_perf_data.c into the folder given."""
import sys
from pathlib import Path

import accounts
import perf_data

folder = Path(sys.argv[1])
binary = accounts.build(folder.parent, name="accounts")
plain = perf_data.IP | perf_data.TID | perf_data.TIME | perf_data.ADDR | perf_data.DATA_SRC
variants = {"c2c": {}, "inline": {"build_id": "mapping", "attr_size": 136},
            "old": {"build_id": "padded", "attr_size": 96, "precise": 1,
                    "fields": plain | perf_data.IDENTIFIER | perf_data.WEIGHT}}
for name, options in variants.items():
    data = accounts.sampled(binary, **options)
    del data.records[40:]
    data.write(folder / name)
for name, flags in ("clock", []), ("packed", ["-z"]):
    options = ["-F", "50", "--call-graph", "dwarf,128", *flags]
    perf_data.record_clock(folder / name, binary.path, *options)
    perf_data.record_clock("-", binary.path, *options).rename(folder / f"{name}-piped")
