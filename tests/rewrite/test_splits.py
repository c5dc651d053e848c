"""The three ways to split a struct. Each program must print what it did before."""
import json
import re

import pytest

from harness import dodprof
from rewriting import Project, table

C = """\
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct S {
    int key;
    char name[40]; /* for people */
    long born;
};

static void fill(struct S *s, int n) {
    s->key = n * 7 %% 5;
    snprintf(s->name, sizeof s->name, "no. %%d", n);
    s->born = 1900 + n;
}

static void show(const struct S *s) {
    printf("%%d %%s %%ld\\n", s->key, s->name, s->born);
}

%s
"""
CXX = """\
#include <algorithm>
#include <cstdio>
#include <memory>
#include <string>
#include <vector>

struct S {
    int key;
    std::string name; /* for people */
    long born;
};

int main() {
    std::vector<S> all;
    for (int i = 0; i < 5; i++)
        all.push_back({i * 7 %% 5, std::string(30, 'a' + i), 1900 + i});
    %s
    for (const S &s : all)
        std::printf("%%d %%s %%ld\\n", s.key, s.name.c_str(), s.born);
}
"""
GLOBAL = C.replace("static void fill", "static struct S all[5];\n\nstatic void fill") % """\
int main(void) {
    for (int i = 0; i < 5; i++)
        fill(&all[i], i);
    all[0] = all[3];
    for (int i = 0; i < 5; i++)
        show(all + i);
}"""
GROWN = C % """\
int main(void) {
    struct S *all = NULL;
    for (int i = 0; i < 5; i++) {
        all = realloc(all, (i + 1) * sizeof *all);
        fill(&all[i], i);
    }
    struct S first = all[0];
    all[0] = all[4];
    all[4] = first;
    memmove(all + 1, all + 2, 3 * sizeof *all);
    for (int i = 0; i < 4; i++)
        show(&all[i]);
    free(all);
}"""
SORTED = C % """\
static int by_key(const void *a, const void *b) {
    return ((const struct S *)a)->key - ((const struct S *)b)->key;
}

int main(void) {
    struct S *all = calloc(5, sizeof *all);
    for (int i = 0; i < 5; i++)
        fill(&all[i], i);
    qsort(all, 5, sizeof *all, by_key);
    struct S copy = all[0];
    all[0].born++;
    show(&copy);
    for (int i = 0; i < 5; i++)
        show(&all[i]);
    free(all);
}"""
SEPARATE = C % """\
int main(void) {
    struct S *each[5];
    for (int i = 0; i < 5; i++) {
        each[i] = malloc(sizeof(struct S));
        fill(each[i], i);
    }
    *each[1] = *each[2];
    each[2]->born++;
    for (int i = 0; i < 5; i++) {
        show(each[i]);
        free(each[i]);
    }
}"""


def members(project, name):
    layout = json.loads(dodprof("layout", "--json", project.program, name).stdout)
    return [member["name"] for member in layout["types"][0]["members"]]


@pytest.mark.parametrize("name, source, access", **table({
    "a global": ("s.c", GLOBAL, "all_cold[0] = all_cold[3];"),
    "a block that grows": ("s.c", GROWN, "free(all_cold);"),
    "a vector": ("s.cpp", CXX % "std::swap(all[0], all[3]);\n    all.erase(all.begin() + 1);",
                 "std::swap(all_cold[0], all_cold[3]);"),
}))
def test_arrays_get_a_parallel_array(tmp_path, name, source, access):
    project = Project(tmp_path, {name: source})
    assert project.apply_unnoticed(project.force("key/name,born")) == ""
    assert members(project, "S") == ["key"] and members(project, "SCold") == ["name", "born"]
    assert access in project.text() and "; /* for people */\n    long born;" in project.text()


def test_each_member_can_have_its_own_array(tmp_path):
    project = Project(tmp_path, {"s.c": GROWN})
    assert project.apply_unnoticed(project.force("key/name/born")) == ""
    assert members(project, "S") == ["key"] and project.text().count("= realloc(") == 3


@pytest.mark.parametrize("name, source, pointer", **table({
    "qsort": ("s.c", SORTED, "struct SCold *cold;"),
    "separate objects": ("s.c", SEPARATE, "struct SCold *cold;"),
    "std::sort": ("s.cpp", CXX % """std::sort(all.begin(), all.end(),
              [](const S &a, const S &b) { return a.key < b.key; });
    auto copy = std::make_unique<S>(all[0]);
    copy->name += "!";
    all.push_back(*copy);""", "<SCold> cold;"),
}))
def test_objects_that_move_alone_point_at_their_cold_members(tmp_path, name, source, pointer):
    project = Project(tmp_path, {name: source})
    warning = project.apply_unnoticed(project.force("key/name,born"))
    assert re.fullmatch(rf"warning: {name}:\d+: .*lie behind one pointer.*\n", warning)
    assert members(project, "S") == ["key", "cold"]
    assert members(project, "SCold") == ["name", "born"]
    assert pointer in project.text() and "cold->born" in project.text()


def test_a_pinned_member_stays_behind(tmp_path):
    source = GLOBAL.replace("    all[0] = all[3];", '    printf("%d\\n", *(int *)&all[3]);')
    project = Project(tmp_path, {"s.c": source})
    assert "some members stay" in project.apply_unnoticed(project.force("born/key,name"))
    assert members(project, "S") == ["key", "born"] and members(project, "SCold") == ["name"]
