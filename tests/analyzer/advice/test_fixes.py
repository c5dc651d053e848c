"""Fixes other than a rearrangement: each is offered where it fits, with code for that program."""
from pathlib import Path

import pytest

from harness import compile_program, dodprof, profile, run
from live import needs_sampling

SOURCE = Path(__file__).with_name("fixes.cpp")
# Fixed, so that the answers do not depend on the caches of the machine that runs the tests.
MACHINE = ["--l1=32768,8", "--l2=1048576,16", "--llc=8388608,16", "--tlb=1536,12"]

pytestmark = needs_sampling


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    return compile_program(SOURCE, tmp_path_factory.mktemp("fixes"), "-std=c++17")


def advice_of(report, kind):
    return [advice for advice in report["advice"] if advice["kind"] == kind]


@pytest.mark.parametrize("loop, kind, target, code", [
    ("wide", "shrink", "Span", "uint32_t column;"),
    ("cases", "shrink", "Event", "sizeof(Event) <= 24"),
    ("keys", "inline", "Record", "uint32_t hash;"),
    ("items", "sort", "Cell", "a.cell < b.cell"),
    ("rows", "linearize", "Graph", "std::vector<int> items;"),
    ("listed", "linearize", "prices", "std::vector<"),
    ("groups", "merge", "Buckets", "int owners[6];"),
    ("nodes", "pool", "Book.orders", "std::pmr::"),
    ("again", "reuse", "canvas[]", "kept.clear();"),
])
def test_the_fix_and_its_code(program, loop, kind, target, code):
    report = profile(program, loop, record=MACHINE)
    found = [advice for advice in advice_of(report, kind) if advice["target"].startswith(target)]
    assert found, report["advice"]
    assert code in found[0]["code"]
    # Only once the type has been changed does a limit on its size hold.
    text = found[0]["code"].replace("<= 24", "<= 128")
    run("g++", "-std=c++17", "-fsyntax-only", "-Wall", "-Werror", "-xc++", "-",
        input=f'#include "{SOURCE}"\nnamespace advised {{\n{text}}}\n')


@pytest.mark.parametrize("loop, kind", [
    ("wide_on_purpose", "shrink"), ("counters", "inline"), ("chained_items", "sort"),
    ("rows_in_order", "linearize"), ("hashed", "linearize"), ("once", "reuse")])
def test_a_look_alike_does_not_get_it(program, loop, kind):
    report = profile(program, loop, record=MACHINE)
    assert report["loops"] or report["totals"]["fault_share"] > 0.1
    assert advice_of(report, kind) == []


def test_a_cost_with_no_fix_is_not_called_harmless(program, tmp_path):
    dodprof("record", *MACHINE, program, "wide_on_purpose", cwd=tmp_path)
    text = " ".join(dodprof("report", cwd=tmp_path).stdout.split())
    assert text.startswith("No fix is known for Stamp")
    assert "Costly, with no known fix Stamp: Its lines are well used" in text
    assert "Stamp:" not in text.partition("Leave alone")[2]


def test_the_patch_for_a_buffer_ends_its_page_faults(tmp_path):
    source = tmp_path / "fixes.cpp"
    source.write_text(SOURCE.read_text().replace("../programs", str(SOURCE.parent / "../programs")))
    program = compile_program(source, tmp_path, "-std=c++17")
    dodprof("record", *MACHINE, program, "again", cwd=tmp_path)
    done = dodprof("patch", cwd=tmp_path)
    assert "no longer give freed memory back" in done.stderr
    run("patch", "-p1", input=done.stdout, cwd=tmp_path)
    report = profile(compile_program(source, tmp_path, "-std=c++17"), "again", record=MACHINE)
    assert sum(row["faults"] for row in report["allocations"]) < 2 * (40 << 20) / 4096
    assert advice_of(report, "reuse") == []
