"""A type that one unit only declares is found in another, through an index that is cached."""
import os

import pytest

from harness import dodprof, run

PADDING = """
#include <regex>
__attribute__((used)) static size_t unused(std::smatch &match) { return match.str(0).size(); }
"""
DEFINED = """
namespace game { namespace {}
template <class T> struct Slot { struct Part { T value; char %s; }; }; }
game::Slot<long>::Part part;
game::Slot<char>::Part other;
int main() {}
"""


def link(folder, member, *flags):
    run(*flags, "-g", "-xc++", "-c", "-", "-o", folder / "main.o", input=DEFINED % member)
    padding = [folder / "padding.o"] * (200 if (folder / "padding.o").exists() else 0)
    run("g++", *padding, folder / "main.o", "-o", folder / "prog")


def layout(folder, name):
    return dodprof("layout", folder / "prog", name,
                   env={**os.environ, "XDG_CACHE_HOME": str(folder / "cache")}).stdout


@pytest.mark.parametrize("flags", [["g++"], ["g++", "-gdwarf-4", "-fdebug-types-section"],
                                   ["clang++", "-gsimple-template-names"]], ids=" ".join)
def test_each_instance_of_a_template_is_found(tmp_path, flags):
    link(tmp_path, "flag", *flags)
    assert " 2 B" in layout(tmp_path, "game::Slot<char>::Part")


def test_a_damaged_or_stale_index_is_made_again(tmp_path):
    run("g++", "-O1", "-g", "-fno-eliminate-unused-debug-types", "-xc++", "-c", "-",
        "-o", tmp_path / "padding.o", input=PADDING)
    link(tmp_path, "before", "g++")
    first = layout(tmp_path, "game::Slot<char>::Part")
    index, = (tmp_path / "cache/dodprof").iterdir()
    whole, written_at = index.read_bytes(), index.stat().st_mtime_ns
    assert layout(tmp_path, "game::Slot<char>::Part") == first and "before" in first
    assert index.stat().st_mtime_ns == written_at
    for damaged in b"", whole[:len(whole) // 2], bytes(len(whole) - 4) + whole[-4:]:
        index.write_bytes(damaged)
        assert layout(tmp_path, "game::Slot<char>::Part") == first and index.read_bytes() == whole
    link(tmp_path, "after", "g++")
    assert "after" in layout(tmp_path, "game::Slot<char>::Part")
