"""The dependencies between folders that docs/architecture.md states."""
import re

import pytest

from harness import ROOT

MAY_INCLUDE = {"core": [], "probe": ["core"], "kernels": ["core"], "tui": ["core"],
               "analyzer": ["core", "kernels"]}


@pytest.mark.parametrize("folder", MAY_INCLUDE)
def test_a_folder_includes_only_what_it_may(folder):
    forbidden = {"cli", "tests", *MAY_INCLUDE} - {folder, *MAY_INCLUDE[folder]}
    includes = [(path.name, used) for path in (ROOT / folder).rglob("*.[ch]")
                for used in re.findall(r'^#include "(\w+)/', path.read_text(), re.M)]
    assert includes and [pair for pair in includes if pair[1] in forbidden] == []
