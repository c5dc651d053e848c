"""Split DWARF, in .dwo files or a .dwp package, and sections that are compressed with zstd."""
import json
import re
import shutil

import pytest

from harness import compile_program, dodprof, profile, run
from live import needs_sampling

HEADER = """
namespace shop {
enum class State : char { OPEN, SHUT };
struct Price { long amount; State state; };
struct Item { virtual void sell(); long gap[12]; Price price; long stock; };
void restock(Item *items);
}
"""
# The hot unit comes second, so that none of its pieces starts a section. It only declares Item.
SOURCES = {
    "main.cpp": """
void shop::Item::sell() { for (long &g : gap) g += price.amount * stock--; }
int main() {
    auto *items = new shop::Item[1 << 16]();
    for (int i = 0; i < 100; i++) shop::restock(items);
}""",
    "hot.cpp": """
long ledger[1 << 20];
int first(int *p, int n) { int s = 0; while (n--) s += p[n] * s; return s; }
static inline void add(shop::Item &item) { item.stock++; }
void shop::restock(Item *items) {
    for (unsigned i = 0; i < 1 << 16; i++) add(items[i * 40503 % (1 << 16)]);
    for (unsigned i = 0; i < 1 << 16; i++) ledger[i * 40503 % (1 << 20)]++;
}"""}
TYPE_UNITS = " -fdebug-types-section"
# dwp knows only DWARF 4, and llvm-dwp never finishes gcc's DWARF 5.
PACKAGED = [("gcc", "-gdwarf-4", "dwp"), ("gcc", "-gdwarf-4" + TYPE_UNITS, "dwp"),
            ("clang", "-gdwarf-4" + TYPE_UNITS, "llvm-dwp"),
            ("clang", "-gdwarf-5", "llvm-dwp"), ("clang", "-gdwarf-5" + TYPE_UNITS, "llvm-dwp")]


def build(folder, *flags, compiler="gcc"):
    (folder / "shop.h").write_text(HEADER)
    for name, text in SOURCES.items():
        (folder / name).write_text('#include "shop.h"' + text)
    return compile_program(folder / "main.cpp", folder, "hot.cpp", *flags, compiler=compiler)


def package(folder, tool="dwp"):
    parts = sorted(folder.glob("*.dwo"), reverse=True)
    run(tool, *parts, "-o", folder / "prog.dwp")
    for part in parts:
        part.unlink()
    return folder / "prog.dwp"


def compress(*files):
    for file in files:
        run("objcopy", "--compress-debug-sections=zstd", file)
        assert "ZSTD" in run("readelf", "-t", file).stdout


def assert_named(program):
    report = profile(program)
    assert {field["name"] for field in report["fields"][:2]} == {"shop::Item.stock", "ledger[]"}
    item = next(known for known in report["types"] if known["name"] == "shop::Item")
    assert item["declared"]["file"] == str(program.parent / "shop.h")
    assert {"add", "shop::restock"} <= {site["function"] for site in report["sites"]}


def complaint(program, *flags):
    done = dodprof("layout", *flags, program, "Item", check=False)
    return done.stderr if done.returncode else None


def section_offset(file, name):
    headers = run("readelf", "-SW", file).stdout
    return int(re.search(rf"{re.escape(name)} +\w+ +\w+ (\w+)", headers)[1], 16)


def overwrite(file, offset, data):
    with open(file, "r+b") as opened:
        opened.seek(offset)
        opened.write(data)


@needs_sampling
@pytest.mark.parametrize("compiler, flags, tool", PACKAGED)
def test_a_package_stands_in_for_the_dwo_files(tmp_path, compiler, flags, tool):
    plain = dodprof("layout", "--json", build(tmp_path, compiler=compiler), "Item").stdout
    program = build(tmp_path, "-gsplit-dwarf", *flags.split(), compiler=compiler)
    assert json.loads(dodprof("layout", "--json", program, "Item").stdout) == json.loads(plain)
    package(tmp_path, tool)
    assert json.loads(dodprof("layout", "--json", program, "Item").stdout) == json.loads(plain)
    assert_named(program)


@needs_sampling
@pytest.mark.parametrize("where", ["binary", "debug file", "dwo", "dwp"])
def test_zstd(tmp_path, where):
    program = build(tmp_path, *(["-gsplit-dwarf", "-gdwarf-4"] if "dw" in where else []))
    if where == "dwp":
        compress(package(tmp_path))
    compress(program, *tmp_path.glob("*.dwo"))
    if where == "debug file":
        run("objcopy", "--only-keep-debug", program, tmp_path / "prog.debug")
        run("strip", program)
        compress(tmp_path / "prog.debug")
    assert_named(program)


@pytest.mark.skipif(not shutil.which("rustc"), reason="rustc is not installed")
def test_a_package_from_rustc(tmp_path):
    (tmp_path / "main.rs").write_text(
        "struct Item { stock: u64 }\n"
        "fn main() { let item = Item { stock: 1 }; std::hint::black_box(&item).stock; }")
    program = compile_program(tmp_path / "main.rs", tmp_path, "-Csplit-debuginfo=packed")
    assert not list(tmp_path.glob("*.dwo"))
    assert "stock" in dodprof("layout", program, "main::Item").stdout


def test_zstd_in_a_file_that_dwz_shares(tmp_path):
    program = build(tmp_path)
    shutil.copy(program, tmp_path / "twin")
    run("dwz", "-m", tmp_path / "common.debug", program, tmp_path / "twin")
    compress(tmp_path / "common.debug")
    assert not complaint(program)


def test_a_damaged_zstd_section_is_named(tmp_path):
    program = build(tmp_path)
    compress(program)
    start = section_offset(program, ".debug_info")
    overwrite(program, start + 24, b"junk")
    assert re.search(r"\.debug_info of .*prog is damaged; copy or build", complaint(program))
    overwrite(program, start + 8, (1 << 40).to_bytes(8, "little"))
    assert "claims to inflate" in complaint(program)


def test_a_package_that_is_elsewhere_damaged_or_stale(tmp_path):
    program = build(tmp_path, "-gsplit-dwarf", "-gdwarf-4")
    file = package(tmp_path)
    (tmp_path / "away").mkdir()
    kept = file.rename(tmp_path / "away/prog.dwp")
    assert "prog.dwp; keep either" in complaint(program)
    assert not complaint(program, "--debug-dir", tmp_path / "away")

    for section, offset, words in [(".debug_cu_index", 12, "index of"),
                                   (".debug_info.dwo", 4, "a unit in")]:
        shutil.copy(kept, file)
        overwrite(file, section_offset(file, section) + offset, b"\xff\xff")
        assert re.search(f"{words} .*prog.dwp is damaged.*; package", complaint(program))
    file.write_bytes(kept.read_bytes()[:500])
    assert re.search("prog.dwp is .*damaged", complaint(program))

    shutil.copy(kept, file)
    build(tmp_path, "-gsplit-dwarf", "-gdwarf-4", "-Dstock=count")
    assert "count" in dodprof("layout", program, "Item").stdout
    for part in tmp_path.glob("*.dwo"):
        part.unlink()
    assert "prog.dwp is from another build" in complaint(program)
