"""A type that is aligned further gets memory that is, which UBSan checks on each access."""
import re

import pytest

from rewriting import Project, refusal, table

PROGRAM = """\
#include <stdio.h>
#include <stdlib.h>
struct S { long a; long b; };
struct Holder { char tag; struct S s; };
static inline void *get(size_t size) { return malloc(size); }
int main(void) {
    for (int n = 1; n < 9; n++) {
        %s
        s->a = n;
        printf("%%ld %%ld\\n", s->a, s->b);
    }
}
"""
CASES = {
    "malloc": ("struct S *s = malloc(n * sizeof *s); s->b = 2;",
               "s = aligned_alloc(64, n * sizeof *s);"),
    "calloc": ("struct S *s = calloc(n, sizeof(struct S));", "memset(block, 0, count * size)"),
    "realloc": ("static struct S *s; s = realloc(s, n * n * sizeof *s); if (n == 1) s->b = 7;",
                "malloc_usable_size(old)"),
    "a holder": ("struct Holder *h = malloc(sizeof *h); struct S *s = &h->s; s->b = 2;",
                 "h = aligned_alloc(64, sizeof *h);"),
    "a wrapper": ("struct S *s = get(sizeof *s); s->b = 2;", "aligned_alloc(64, "),
}


@pytest.mark.parametrize("allocation, written", **table(CASES))
def test_an_allocation_is_aligned(tmp_path, allocation, written):
    project = Project(tmp_path, {"s.c": PROGRAM % allocation})
    assert project.apply_unnoticed(project.force("a,b@64")) == ""
    assert "_Alignas(64) long b;" in project.text() and written in project.text()


def test_new_aligns_by_itself_only_since_cxx17(tmp_path):
    source = "struct S { long a; long b; };\nS *make() { return new S; }\n"
    project = Project(tmp_path, {"s.cpp": source}, "-std=c++14")
    assert re.search(r"s.cpp:2: .*-faligned-new", refusal(project.force("a,b@64")))
    project.flags = ["-std=c++17"]
    project.build()
    project.apply(project.force("a,b@64"))
    assert project.text() == source.replace("long b", "alignas(64) long b")
