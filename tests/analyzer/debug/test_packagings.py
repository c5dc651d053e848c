"""A binary gives the same answer however it was built and wherever its debug information is."""
import json
import os
import re
import shutil

import pytest

from harness import compile_program, dodprof, profile, run
from live import needs_sampling

pytestmark = needs_sampling

SOURCE = """
#include <stdlib.h>
typedef struct { long gap[15]; long count; } Cell;
long totals[1 << 20];
__attribute__((noinline)) void pass(Cell *cells) {
    for (unsigned i = 0; i < 1 << 16; i++) cells[i * 40503 % (1 << 16)].count++;
    for (unsigned i = 0; i < 1 << 16; i++) totals[i * 40503 % (1 << 20)]++;
}
int main(void) {
    Cell *cells = (Cell *)calloc(1 << 16, sizeof *cells);
    for (int i = 0; i < 100; i++) pass(cells);
    return cells[0].count + totals[0] == 1;
}
"""
BUILDS = [
    ("gcc", "-gdwarf-4"), ("gcc", "-gdwarf-4 -fdebug-types-section"),
    ("gcc", "-gdwarf-5 -fdebug-types-section"), ("gcc", "-gsplit-dwarf"),
    ("gcc", "-gsplit-dwarf -gdwarf-4"), ("clang", "-gsplit-dwarf"), ("gcc", "-flto"),
    ("clang", "-flto=thin -fuse-ld=lld"), ("gcc", "-fuse-ld=mold"), ("gcc", "-gz"),
    ("gcc", "-static"), ("gcc", "-no-pie -fno-pie"), ("gcc", "-Wl,--build-id=none"),
    ("gcc", "-Os -ffunction-sections -fdata-sections -Wl,--gc-sections"),
    ("gcc", "-fno-asynchronous-unwind-tables")]


def build(folder, *flags, compiler="gcc", suffix="c"):
    (folder / f"cells.{suffix}").write_text(SOURCE)
    return compile_program(folder / f"cells.{suffix}", folder, *flags, compiler=compiler)


def assert_named(report):
    assert {field["name"] for field in report["fields"][:2]} == {"Cell.count", "totals[]"}
    cell = next(known for known in report["types"] if known["name"] == "Cell")
    assert re.search(r"^/.*/cells\.c(pp)?$", cell["declared"]["file"])


def build_id(program):
    return re.search(r"Build ID: (\w+)", run("readelf", "-n", program).stdout)[1]


def strip_into(program, debug_file):
    debug_file.parent.mkdir(parents=True, exist_ok=True)
    run("objcopy", "--only-keep-debug", program, debug_file)
    run("strip", program)


def report_with(folder, *flags, **options):
    return json.loads(dodprof("report", "-i", folder / "run.data", "--json", *flags,
                              **options).stdout)


@pytest.mark.parametrize("compiler, flags", BUILDS)
def test_build_flags(tmp_path, compiler, flags):
    suffix = "cpp" if "types-section" in flags else "c"
    assert_named(profile(build(tmp_path, *flags.split(), compiler=compiler, suffix=suffix)))


@pytest.mark.parametrize("flags", ["-Wl,--build-id", "-Wl,--build-id=none"])
def test_debuglink(tmp_path, flags):
    program = build(tmp_path, flags)
    strip_into(program, tmp_path / ".debug/symbols")
    run("objcopy", f"--add-gnu-debuglink={tmp_path}/.debug/symbols", program)
    assert_named(profile(program))


def test_dwz(tmp_path):
    program = build(tmp_path)
    shutil.copy(program, tmp_path / "twin")
    run("dwz", "-m", tmp_path / "common.debug", program, tmp_path / "twin")
    assert_named(profile(program))


def test_a_stripped_binary_is_analysed_later(tmp_path):
    program = build(tmp_path)
    identity = build_id(program)
    (tmp_path / "plain").mkdir()
    shutil.copy(program, tmp_path / "plain/any name")
    strip_into(program, tmp_path / f"tree/.build-id/{identity[:2]}/{identity[2:]}.debug")
    report = profile(program)
    assert report["unnamed"][0]["reason"] == "no debug information"
    assert any("-g" in warning and "--debug-dir" in warning for warning in report["warnings"])
    assert_named(report_with(tmp_path, "--debug-dir", tmp_path / "tree"))
    program.unlink()
    assert_named(report_with(tmp_path, "--debug-dir", tmp_path / "plain"))
    missing = report_with(tmp_path, "--debug-dir", tmp_path / "tree")
    assert missing["unnamed"][0]["reason"] == "binary not found"


def test_debuginfod(tmp_path):
    program = build(tmp_path)
    strip_into(program, tmp_path / f"server/buildid/{build_id(program)}/debuginfo")
    profile(program)
    environment = dict(os.environ, DEBUGINFOD_URLS=f"file://{tmp_path}/server",
                       DEBUGINFOD_CACHE_PATH=str(tmp_path / "cache"))
    assert_named(report_with(tmp_path, "--debug-dir", tmp_path / "server", env=environment))


def test_a_debug_file_of_another_build_is_refused_by_name(tmp_path):
    strip_into(build(tmp_path, "-O1"), tmp_path / "prog.debug")
    program = build(tmp_path)
    run("strip", program)
    report = profile(program)
    assert "Cell.count" not in [field["name"] for field in report["fields"]]
    assert any(f"{tmp_path}/prog.debug was refused" in warning for warning in report["warnings"])


def test_a_missing_dwo_file_is_named(tmp_path):
    program = build(tmp_path, "-gsplit-dwarf")
    for part in tmp_path.glob("*.dwo"):
        part.unlink()
    assert any(".dwo is missing" in warning for warning in profile(program)["warnings"])
