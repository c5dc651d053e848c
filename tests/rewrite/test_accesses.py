"""Advice that changes variables and their uses, and no struct."""
import re

import pytest

import profiles
from rewriting import Project, refusal, table

PAD, ALIGN, STRIDE, PREFETCH, HUGEPAGES = 0, 7, 9, 11, 12
ELEMENTS, GLOBALS = 2, 3
VARIABLE = 2
SEPARATE = 3
HEAD = "#include <stdio.h>\n#include <stdlib.h>\n"


def advised(folder, source, kind, names, amount, neighbours=GLOBALS, storage=0):
    """A project with that advice on those variables. Their time goes to the line marked hot."""
    project = Project(folder, {"s.c": HEAD + source})
    hot = project.text().partition("/* hot */")[0].count("\n") + 1
    place = {"file": str(project.paths[0]), "line": hot}
    indices = list(range(len(names)))
    stream = {"target": names[0], "order": profiles.STRIDED, "stride": 256, "elements_a_turn": 1,
              "uses": [{"field": 0}], "storage": storage}
    profiles.record({
        "run": {"started_at": 1 << 40, "geometry": profiles.GEOMETRY},
        "fields": [{"name": name, "target": name.rstrip("[]"), "kind": VARIABLE, "sites": [0],
                    "build_folder": str(folder)} for name in names],
        "sites": [{"module": str(project.program), "source": place, "loop": 0, "share": 0.5}],
        "loops": [{"source": place, "is_loop": 1, "streams": [stream]}],
        "sharing": [{"neighbours": neighbours, "fields": indices}],
        "advice": [{"kind": kind, "target": names[0], "fields": indices, "amount": amount,
                    "loops": [0], "stream": 0, "sharing": 0 if kind == PAD else -1,
                    "code": "/* the guide */\n"}],
    }, folder, "dodprof.data")
    return project


COUNTERS = """\
static long hits;
static long misses = 2;
int main(void) {
    hits += misses++; /* hot */
    printf("%ld %ld\\n", hits, misses);
}
"""
SLOTS = """\
static long counts[4];
int main(void) {
    for (int i = 0; i < 9; i++)
        counts[i % 4] += i; /* hot */
    printf("%ld\\n", counts[1]);
}
"""
BLOCK = """\
int main(void) {
    size_t count = 1 << 20;
    float *data = malloc(count * sizeof *data);
    data[count - 1] = 3; /* hot */
    printf("%g\\n", data[count - 1]);
    free(data);
}
"""
GRID = """\
static int grid[8][64];
int main(void) {
    for (int x = 0; x < 64; x++)
        for (int y = 0; y < 8; y++)
            grid[y][x] = x - y; /* hot */
    printf("%d\\n", grid[7][63]);
}
"""
FLAT = """\
enum { WIDTH = 64 };
int main(void) {
    int *grid = calloc(8 * WIDTH, sizeof *grid);
    for (int x = 0; x < WIDTH; x++)
        for (int y = 0; y < 8; y++)
            grid[y * WIDTH + x] = x - y; /* hot */
    for (int i = 0; i < 8 * WIDTH; i++)
        printf("%d\\n", grid[i]);
    free(grid);
}
"""
GATHER = """\
static int picks[99], table[7] = {3, 1, 4};
int main(void) {
    int sum = 0;
    for (int i = 0; i < 99; i++) {
        sum += table[picks[i]]; /* hot */
    }
    printf("%d\\n", sum);
}
"""
CASES = {
    "two globals": ((COUNTERS, PAD, ["hits", "misses"], 64),
                    ["_Alignas(64) static long hits;", "_Alignas(64) static long misses = 2;"]),
    "a scalar with an unknown neighbour": (
        (COUNTERS, PAD, ["misses"], 64),
        ["    _Alignas(64) long value;", "static struct misses_slot misses = {2};",
         "    hits += misses.value++; /* hot */"]),
    "elements": ((SLOTS, PAD, ["counts[]"], 64, ELEMENTS),
                 ["    char padding[64 - sizeof(long)];", "static struct counts_slot counts[4];",
                  "        counts[i % 4].value += i; /* hot */"]),
    "elements that are counted by size": (
        (SLOTS.replace("i % 4", "i % (sizeof counts / sizeof(long))"), PAD, ["counts[]"], 64,
         ELEMENTS),
        ["        counts[i % (sizeof counts / sizeof(struct counts_slot))].value += i; /* hot */"]),
    "the base of a global": ((SLOTS, ALIGN, ["counts[]"], 64),
                             ["_Alignas(64) static long counts[4];"]),
    "the base of a block": ((BLOCK, ALIGN, ["data[]"], 64),
                            ["    float *data = malloc_aligned_64(count * sizeof *data);"]),
    "the pitch of rows": ((GRID, STRIDE, ["grid[]"], 320),
                          ["enum { GRID_ROW_GAP = 16 };",
                           "static int grid[8][64 + GRID_ROW_GAP];"]),
    "the pitch of a flat block": (
        (FLAT, STRIDE, ["grid[]"], 320),
        ["    int *grid = calloc(8 * (WIDTH + GRID_ROW_GAP), sizeof *grid);",
         "            grid[y * (WIDTH + GRID_ROW_GAP) + x] = x - y; /* hot */",
         '        printf("%d\\n", grid[i + i / WIDTH * GRID_ROW_GAP]);']),
    "huge pages for a block": (
        (BLOCK, HUGEPAGES, ["data[]"], 0),
        ["#include <sys/mman.h>",
         "    float *data = with_huge_pages(malloc(count * sizeof *data), count * sizeof *data);"]),
    "huge pages for a global": ((GRID, HUGEPAGES, ["grid[]"], 0),
                                ["    with_huge_pages((void *)&grid, sizeof grid);"]),
    "a prefetch": ((GATHER, PREFETCH, ["table[]"], 16),
                   ["        if (i + 16 < 99)",
                    "            __builtin_prefetch(&table[picks[i + 16]]);"]),
}


@pytest.mark.parametrize("advice, lines", **table(CASES))
def test_the_change_is_written_and_the_output_stays(tmp_path, advice, lines):
    project = advised(tmp_path, *advice)
    assert project.apply_unnoticed(project.patch()) == ""
    assert set(lines) <= set(project.text().splitlines()), project.text()


def test_small_blocks_get_no_patch_for_huge_pages(tmp_path):
    done = advised(tmp_path, BLOCK, HUGEPAGES, ["data[]"], 0, storage=SEPARATE).patch()
    assert done.stdout.startswith(b"/* the guide */\n")


def before_print(source, statement):
    return source.replace("    printf", f"    {statement}\n    printf")


REFUSALS = {
    "elements that are written out": (
        (before_print(SLOTS, "fwrite(counts, 8, 4, stdout);"), PAD, ["counts[]"], 64, ELEMENTS),
        "7: this uses counts as a whole"),
    "a walk from one element": (
        (before_print(SLOTS, "long *p = &counts[0]; p[1]++;"), PAD, ["counts[]"], 64, ELEMENTS),
        "7: this may go from one element to the next"),
    "an OpenMP clause": (
        (before_print(COUNTERS, "#pragma omp parallel firstprivate(misses)\n    {}"), PAD,
         ["misses"], 64), "7: .*misses"),
    "rows that are written out": (
        (before_print(GRID, "fwrite(grid, 4, 512, stdout);"), STRIDE, ["grid[]"], 320),
        "8: this may take the rows of grid to follow each other"),
    "a loop that leaves early": (
        (GATHER.replace("/* hot */", "/* hot */ if (sum > 9) break;"), PREFETCH, ["table[]"], 16),
        "6: this loop's later addresses cannot be found safely"),
    "a loop that a callee may end": (
        ("static void check(int n) { if (n > 9) exit(0); } "
         + GATHER.replace("/* hot */", "/* hot */ check(sum);"), PREFETCH, ["table[]"], 16),
        "6: this loop's later addresses cannot be found safely"),
    "elements whose size is used": (
        (before_print(SLOTS, "counts[0] = sizeof counts;"), PAD, ["counts[]"], 64, ELEMENTS),
        "7: padded elements would change this size"),
    "huge pages for the stack": (
        (BLOCK.replace("malloc", "alloca").replace("free", "(void)"), HUGEPAGES, ["data[]"], 0),
        "5: data.. lies neither in a global nor in a block"),
}


@pytest.mark.parametrize("advice, reason", **table(REFUSALS))
def test_a_refusal_gives_the_place_and_then_the_guide(tmp_path, advice, reason):
    done = advised(tmp_path, *advice).patch()
    assert re.search(f"safely: s.c:{reason}", refusal(done)), done.stderr
    assert done.stdout.startswith(b"/* the guide */\n") and b"/* hot */" in done.stdout
