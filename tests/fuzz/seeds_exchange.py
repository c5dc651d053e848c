"""Writes the first inputs for fuzz_exchange into the folder given: real requests and replies."""
import shutil
import sys
import tempfile
from pathlib import Path

from harness import BUILD
from rewriting import FORCE, Project

SOURCE = """\
struct S { int a; int b; };
#ifdef X
struct S left_out;
#endif
"""

with tempfile.TemporaryDirectory() as folder:
    project = Project(folder, {"s.c": SOURCE})
    # A copy of force runs the rewriter that lies beside it.
    force, tap = shutil.copy(FORCE, folder), Path(folder) / "dodprof-rewrite"
    tap.write_text('#!/bin/sh\ntee request | ./real | tee reply\n')
    tap.chmod(0o755)
    tap.with_name("real").symlink_to(BUILD / tap.name)
    for number, layout in enumerate(["b,a@64", "a/b", "a,b"]):
        project.ask(force, project.program, "S", layout)
        for kind, name in enumerate(["request", "reply"]):
            (Path(sys.argv[1]) / f"{name}-{number}").write_bytes(
                bytes([kind]) + tap.with_name(name).read_bytes())
