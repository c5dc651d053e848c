"""How the fields of C, C++ and Rust programs are spelled."""
import shutil
from pathlib import Path

import pytest

from harness import compile_program, profile, run
from live import needs_sampling

PROGRAMS = Path(__file__).parents[1] / "programs"
FAST = ["-F", "9973"]

pytestmark = needs_sampling


def costly(report):
    return {field["name"]: field for field in report["fields"] if field["share"] > 0.003}


@pytest.mark.parametrize("flags", ["-O0", "-O2"])
@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_c(tmp_path, compiler, flags):
    program = compile_program(PROGRAMS / "idioms.c", tmp_path, flags, compiler=compiler)
    report = profile(program, record=FAST)
    fields = costly(report)
    assert set(fields) >= {
        "conn.dirty", "conn.peer[]", "Value.as.real", "wide.far", "registry.lock", "registry.hits",
        "registry.weights[]", "registry.buckets[]", "slab.used", "ticks", "mine[]", "job.done[]"}
    assert not set(fields) & {"conn.bytes", "Value.as.whole", "header.kind", "header.count"}
    assert [fields[name]["evidence"] for name in ("ticks", "wide.far", "registry.lock")] == \
        ["address", "flow", "caller"]
    assert (fields["wide.far"]["offset"], fields["wide.far"]["size"]) == (64, 8)
    assert report["totals"]["named_share"] > 0.9


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_cxx(tmp_path, compiler):
    program = compile_program(PROGRAMS / "classes.cpp", tmp_path, "-std=c++20", compiler=compiler)
    report = profile(program, record=FAST)
    assert set(costly(report)) >= {
        "game::Body.<vptr>", "game::Body.mass", "game::Named.id", "game::Shared.visits",
        "game::Slot<double>.value", "Book.orders (std::map<long, Order*>), nodes", "Book.levels[]",
        "Book.lock", "Book.head", "Book.titles[][]", "Sieve.marks (std::set<double>), nodes"}
    assert not [field["name"] for field in report["fields"] if "_M_" in field["name"]]
    assert report["totals"]["named_share"] > 0.9


@pytest.mark.skipif(not shutil.which("rustc"), reason="rustc is not installed")
def test_rust(tmp_path):
    report = profile(compile_program(PROGRAMS / "shapes.rs", tmp_path), record=FAST)
    assert set(costly(report)) >= {
        "shapes::World.heights[]", "shapes::Cell.pair.0", "shapes::Boxed.hits",
        "shapes::Shape.<tag>", "shapes::Totals.seen", "shapes::World.edges[].1", "shapes::Tree.key",
        "shapes::World.ranks (std::collections::hash::map::HashMap<u64, u32>), nodes"}
    assert not [name for name in costly(report) if name.startswith(("(", "link["))]
    assert report["totals"]["named_share"] > 0.85


@pytest.mark.parametrize("order", [1, -1])
def test_an_aliased_global_has_one_name_whichever_unit_is_read_first(tmp_path, order):
    (tmp_path / "a.c").write_text("_Atomic long __total;\n")
    (tmp_path / "b.c").write_text("_Atomic long total;\n")
    for unit, name in ("a", "__total"), ("b", "total"):
        with open(tmp_path / f"{unit}.c", "a") as file:
            file.write(f"void {unit}(void) {{ for (int i = 0; i < 99999; i++) {name}++; }}\n")
    (tmp_path / "main.c").write_text(
        '#include "phases.h"\nvoid a(void), b(void);\nint main(void) { PHASE(a()) PHASE(b()) }\n')
    program = compile_program(tmp_path / "main.c", tmp_path, f"-I{PROGRAMS}", "-fcommon",
                              *["a.c", "b.c"][::order], "-Wl,--defsym=total=__total")
    assert set(costly(profile(program, record=FAST))) == {"total"}


LIBRARY = """
struct cell { long gap[15]; long count; };
__thread long seen[1 << 16];
struct cell *cells;
void bump(struct cell *all, unsigned i) { all[i].count++; }
void see(void) { for (unsigned i = 0; i < 1 << 16; i++) seen[i * 40503 % (1 << 16)]++; }
"""
CLIENT = """
#include "phases.h"
#include <stdlib.h>
struct cell { long gap[15]; long count; };
void bump(struct cell *all, unsigned i);
void see(void);
int main(void) {
    struct cell *cells = calloc(COUNT, sizeof *cells);
    PHASE(for (unsigned i = 0; i < COUNT; i++) bump(cells, scattered(i)))
    PHASE(see())
}
"""


def client_of_library(folder, *library_flags):
    (folder / "library.c").write_text(LIBRARY)
    (folder / "client.c").write_text(CLIENT)
    run("gcc", "-O2", "-shared", "-fPIC", *library_flags, "library.c", "-o", "libcells.so",
        cwd=folder)
    return compile_program(folder / "client.c", folder, f"-I{PROGRAMS}", f"{folder}/libcells.so")


@pytest.mark.parametrize("model", ["global-dynamic", "local-dynamic", "initial-exec"])
def test_a_library_with_thread_locals(tmp_path, model):
    program = client_of_library(tmp_path, "-g", f"-ftls-model={model}")
    assert set(costly(profile(program, record=FAST))) >= {"cell.count", "seen[]"}


def test_a_library_without_debug_information_is_named_by_its_caller(tmp_path):
    report = profile(client_of_library(tmp_path), record=FAST)
    assert costly(report)["cell.count"]["evidence"] == "caller"
    reasons = {part["module"]: part["reason"] for part in report["unnamed"]}
    assert reasons[str(tmp_path / "libcells.so")] == "no debug information"


HIDDEN = """
#include "phases.h"
#include <stdlib.h>
struct cell { long gap[15]; long count; };
APART void typed(struct cell *cells) { for (unsigned i = 0; i < COUNT; i++) cells[i].gap[0]++; }
APART void untyped(volatile unsigned long *at) {
    for (unsigned i = 0; i < COUNT; i++) ++*(long *)((*at ^ 1) + scattered(i) * 128L + 120);
}
int main(void) {
    struct cell *cells = calloc(COUNT, sizeof *cells);
    unsigned long disguised = (unsigned long)cells ^ 1;
    PHASE(typed(cells))
    PHASE(untyped(&disguised))
}
"""


def test_an_untyped_address_is_named_by_the_array_around_it(tmp_path):
    (tmp_path / "hidden.c").write_text(HIDDEN)
    report = profile(compile_program(tmp_path / "hidden.c", tmp_path, f"-I{PROGRAMS}"), record=FAST)
    assert costly(report)["cell.count"]["evidence"] == "neighbour"


JIT = r"""
#include "phases.h"
#include <string.h>
#include <sys/mman.h>
int main(void) {
    static const char code[] = "\xf0\xff\x07\xff\xce\x75\xf9\xc3"; /* lock incl (%rdi), in a loop */
    char *page = mmap(0, 8192, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANON, -1, 0);
    memcpy(page, code, sizeof code);
    PHASE(((void (*)(void *, int))page)(page + 4096, COUNT))
}
"""


def test_jit_code_is_shown_as_such(tmp_path):
    (tmp_path / "jit.c").write_text(JIT)
    report = profile(compile_program(tmp_path / "jit.c", tmp_path, f"-I{PROGRAMS}"), record=FAST)
    assert any("JIT" in warning for warning in report["warnings"])


FOREIGN_BASE = """
#include "phases.h"
struct Base { virtual ~Base(); virtual void step() = 0; };
#ifdef DEFINE_BASE
Base::~Base() {}
#else
struct Cell { long gap[15], count; };
struct Worker : Base { void step() override {} union { double real; Cell *cell; } as; };
APART void step_all(Worker **all) { for (unsigned i = 0; i < COUNT; i++) all[i]->step(); }
APART void count_all(Worker **w) { for (unsigned i = 0; i < COUNT; i++) w[i]->as.cell->count++; }
int main() {
    Worker **all = new Worker *[COUNT];
    for (unsigned i = 0; i < COUNT; i++) (all[scattered(i)] = new Worker)->as.cell = new Cell();
    PHASE(step_all(all))
    PHASE(count_all(all))
}
#endif
"""


def test_an_undefined_base_and_a_pointer_in_a_union(tmp_path):
    source = tmp_path / "workers.cpp"
    source.write_text(FOREIGN_BASE)
    run("g++", "-c", "-DDEFINE_BASE", f"-I{PROGRAMS}", source, "-o", tmp_path / "base.o")
    program = compile_program(source, tmp_path, f"-I{PROGRAMS}", tmp_path / "base.o")
    assert set(costly(profile(program, record=FAST))) >= {"Worker.<vptr>", "Cell.count"}


SKIPPED = r"""
#include "phases.h"
#include <stdlib.h>
struct cell { long gap[15]; long count; };
long kind = 1;
APART long add_unless(struct cell *cells, long skipped) {
    long sum = 1;
    for (unsigned i = 0; i < COUNT; i++)
        __asm__ volatile("cmp %2, %1; " BRANCH " 1f; lock add %0, %3; 1:"
                         : "+r"(sum) : "m"(kind), "r"(skipped), "m"(cells[scattered(i)].count));
    return sum;
}
int main(void) {
    struct cell *cells = calloc(COUNT, sizeof *cells);
    PHASE(add_unless(cells, SKIPPED))
}
"""


def profile_skipped(folder, branch, skipped):
    (folder / "skipped.c").write_text(SKIPPED)
    return profile(compile_program(folder / "skipped.c", folder, f"-I{PROGRAMS}",
                                   f'-DBRANCH="{branch}"', f"-DSKIPPED={skipped}"), record=FAST)


def test_an_access_just_before_branches_meet_is_named(tmp_path):
    report = profile_skipped(tmp_path, "je", 0)
    assert report["fields"][0]["name"] == "cell.count"
    assert report["totals"]["memory_share"] > 0.3


def test_time_that_the_flags_cannot_place_gets_a_warning(tmp_path):
    report = profile_skipped(tmp_path, "jne", 1)
    assert "cell.count" not in costly(report)
    assert [warning for warning in report["warnings"] if "where branches meet" in warning]
