"""A small project for tune. Sleeps, not the machine, decide which version of it is faster."""
import os

from harness import ROOT, dodprof

ORIGINAL = (ROOT / "tests/cli/programs/stats.c").read_bytes()
BUILD = "gcc -O2 -g -pthread stats.c -o stats"
# Of the two rivals, padding to 64 B is the faster.
FASTER = BUILD + (" -DSLEEP_IF_SMALL=150000"
                  " '-DIF_PADDED=usleep(_Alignof(struct Stats) > 64 ? 60000 : 0)'")
SLOWER = BUILD + " '-DIF_PADDED=usleep(150000)'"
IF_PATCHED = "if grep -q _Alignas stats.c; then {}; fi; "


def new_project(folder):
    """Returns its source file."""
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "stats.c").write_bytes(ORIGINAL)
    return folder / "stats.c"


def arguments(build, *more, program="./stats"):
    return ["tune", "--source=sim", "--build", build, *more, "--", program]


def tune(source, build, *more, editor="false", program="./stats", **options):
    environment = {**os.environ, "VISUAL": "", "EDITOR": editor}
    return dodprof(*arguments(build, *more, program=program), cwd=source.parent, env=environment,
                   **options)
