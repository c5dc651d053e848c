"""A quick slice of the generated programs. tests/bench/bench_rewrite.py runs a thousand."""
import functools
import sys
import tempfile
from pathlib import Path

import pytest

from harness import ROOT

sys.path.insert(0, str(ROOT))
from tests.rewrite.generator.judge import judge  # noqa: E402
from tests.rewrite.generator.project import generate  # noqa: E402

SEEDS = range(30)


@functools.cache
def verdict_on(seed):
    with tempfile.TemporaryDirectory() as folder:
        return judge(generate(seed), Path(folder))


@pytest.mark.parametrize("seed", SEEDS)
def test_a_patch_changes_nothing_that_the_program_can_observe(seed):
    verdict = verdict_on(seed)
    assert verdict.outcome in ("patched", "refused"), (
        f"{verdict.why}\nsee tests/bench/bench_rewrite.py --seeds {seed} --keep FOLDER")


def test_most_programs_with_no_hazard_are_patched():
    harmless = [seed for seed in SEEDS if not generate(seed).hazards]
    left = {seed: verdict_on(seed).why for seed in harmless
            if verdict_on(seed).outcome != "patched"}
    # Looser than the benchmark's goal, since so few seeds give only a rough share.
    assert len(left) <= len(harmless) / 5, left
