"""Writes first inputs for fuzz_split.c into the folder given: .dwo files and packages."""
import shutil
import sys
import tempfile
from pathlib import Path

from harness import run

SOURCE = "struct A { int a; }; struct B { A a; B *b; }; int f(B *b) { return b->b->a.a; }"

for version in 4, 5:
    seed = Path(sys.argv[1]) / f"v{version}"
    with tempfile.TemporaryDirectory() as folder:
        run("clang", "-xc++", "-O2", f"-gdwarf-{version}", "-gsplit-dwarf", "-fdebug-types-section",
            "-c", "-", "-o", "a.o", input=SOURCE, cwd=folder)
        shutil.copy(f"{folder}/a.dwo", f"{seed}.dwo")
    run("llvm-dwp", f"{seed}.dwo", "-o", f"{seed}.dwp")
    for method in "zstd", "zlib", "zlib-gnu":
        run("objcopy", f"--compress-debug-sections={method}", f"{seed}.dwp", f"{seed}.{method}")
