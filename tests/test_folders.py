"""The order of folders that docs/architecture.md states: an include never points backwards."""
import posixpath
import re
import shutil

import pytest

from harness import ROOT

MAY_INCLUDE = {
    "core": [],
    "probe": ["core"],
    "kernels": ["core"],
    "analyzer": ["core", "kernels"],
    "report": ["core"],
    "rewrite": ["core"],
    "tui": ["core", "report"],
    "cli": ["core", "probe", "kernels", "analyzer", "report", "rewrite", "tui"],
}

# A subfolder includes only those before it. "." stands for the folder's own loose files.
ORDER = {
    "core": ["base", "machine", "recording", "arch", "code", "profile", "change"],
    "core/arch": [".", "x86_64", "aarch64"],
    "probe": ["perf", "target", "bpf", "live", "watch", "sources", "import", "."],
    "probe/sources": [".", "timer", "hardware", "sim"],
    "probe/sources/sim": ["model", ".", "tool"],
    "probe/import": [".", "plugin"],
    "kernels": ["timing", "workloads", "replay"],
    "kernels/replay": [".", "x86_64", "aarch64"],
    "analyzer": ["debug", "naming", "attribution", "tables", "loops", "sharing", "coverage",
                 "advice", "predict", "."],
    "report": ["page", "describe", "formats"],
    "report/formats": [".", "pprof", "diff", "html"],
    "report/formats/html": [".", "page"],
    "rewrite": ["files", "lexer", "clang", "plan"],
    "rewrite/clang": ["tree", "uses", "edits", "split", "access", "."],
    "cli": ["options", "run", "tune", "commands", "."],
    "cli/commands": ["kernels", "."],
}


def may_include(source, header):
    ours, theirs = (posixpath.dirname(path).split("/") + ["."] for path in (source, header))
    if ours[0] != theirs[0]:
        return theirs[0] in MAY_INCLUDE[ours[0]]
    for depth, (our, their) in enumerate(zip(ours, theirs)):
        if our != their:
            order = ORDER.get("/".join(ours[:depth]), [])
            return our in order and their in order[:order.index(our)]
    return True


def backward_includes(root):
    includes = [(str(path.relative_to(root)), header)
                for folder in MAY_INCLUDE for path in sorted((root / folder).rglob("*.[ch]"))
                for header in re.findall(r'^#include "(\w+/.*)"', path.read_text(), re.M)]
    assert len(includes) > 100
    return [pair for pair in includes if not may_include(*pair)]


def test_no_include_points_backwards():
    assert backward_includes(ROOT) == []


def test_the_order_lists_the_folders_that_exist():
    found = {}
    for top in MAY_INCLUDE:
        for path in (ROOT / top).rglob("*/"):
            if path.is_dir():
                found.setdefault(str(path.parent.relative_to(ROOT)), set()).add(path.name)
    assert found == {folder: set(order) - {"."} for folder, order in ORDER.items()}


@pytest.mark.parametrize("source, header", [
    ("core/base/list.h", "cli/options/command.h"),
    ("report/page/page.h", "analyzer/analyzer.h"),
    ("core/code/binary.h", "core/profile/profile.h"),
    ("analyzer/naming/names.h", "analyzer/analyzer.h"),
    ("probe/sources/sim/model/l1.h", "probe/sources/sim/tool/trace.h"),
    ("probe/sources/sampler.h", "probe/sources/timer/timer.h"),
])
def test_a_planted_cycle_is_found(source, header, tmp_path):
    for folder in MAY_INCLUDE:
        shutil.copytree(ROOT / folder, tmp_path / folder)
    assert (tmp_path / header).exists()
    with open(tmp_path / source, "r+") as file:
        file.write(file.read() and f'#include "{header}"\n')
    assert backward_includes(tmp_path) == [(source, header)]
