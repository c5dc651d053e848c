"""Writes the first inputs for fuzz_function_names into the folder given."""
import sys
from pathlib import Path

for number, name in enumerate([
        "void game::run<std::pair<int, int> >(int) [clone .isra.0]", "Job::operator()(int) const",
        "_$LT$a..World$u20$as$u20$a..System$GT$::run::h0123456789abcdef",
        "_RNvMCs1a2b_4gameNtB2_5World4tick"]):
    (Path(sys.argv[1]) / str(number)).write_text(name)
