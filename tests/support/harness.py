"""What the end-to-end tests share: building a program, and running dodprof on it."""
import json
import os
import re
import subprocess
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("DODPROF_BUILD", ROOT / "build"))
DODPROF = BUILD / "dodprof"
PLUGIN = BUILD / "dodprof-perf.so"


def run(*command, check=True, timeout=120, **options):
    options.setdefault("stdin", None if "input" in options else subprocess.DEVNULL)
    done = subprocess.run([str(word) for word in command], capture_output=True, text=True,
                          errors="replace", timeout=timeout, **options)
    assert not check or done.returncode == 0, f"{command}: exit {done.returncode}\n{done.stderr}"
    return done


def dodprof(*arguments, **options):
    return run(DODPROF, *arguments, **options)


def run_perf(*arguments, cwd, check=True):
    # A sanitized plugin needs its runtime loaded first, and perf's own leaks are not ours.
    sanitizer = re.findall(r"=> (\S*libasan\S*)", run("ldd", PLUGIN).stdout)
    environment = {**os.environ, "LD_PRELOAD": "".join(sanitizer), "ASAN_OPTIONS": "detect_leaks=0"}
    return run(*arguments, cwd=cwd, env=environment, check=check)


def compile_program(source, folder, *flags, compiler="gcc", name="prog"):
    """Builds a C, C++ or Rust file with debug information, at -O2 unless the flags differ."""
    source, program = Path(source), Path(folder) / name
    if source.suffix == ".rs":
        run("rustc", "--edition=2021", "-g", "-Copt-level=2", *flags, source, "-o", program)
        return program
    if source.suffix == ".cpp":
        compiler = {"gcc": "g++", "clang": "clang++"}[compiler]
    run(compiler, "-O2", "-g", "-pthread", source, *flags, "-o", program, "-lm", cwd=folder)
    return program


def profile(program, *arguments, record=(), report=()):
    """Records a program into its own folder, and returns the JSON report."""
    data = Path(program).parent / "run.data"
    dodprof("record", *record, "-o", data, "--", program, *arguments)
    return json.loads(dodprof("report", "-i", data, "--json", *report).stdout)
