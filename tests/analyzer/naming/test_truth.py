"""Names against the truth, on seeded random programs."""
import pytest

from live import needs_sampling
from truth import Score, judge

LEVELS = ["-O0", "-O2", "-O3", "-Os"]


@needs_sampling
@pytest.mark.parametrize("compiler", ["gcc", "clang"])
@pytest.mark.parametrize("language, levels", [("c", LEVELS), ("cpp", LEVELS[1:3])])
def test_nearly_all_cost_is_named_and_rightly(tmp_path, compiler, language, levels):
    score = Score()
    for seed, level in enumerate(levels, start=10 * len(compiler)):
        judge(score, tmp_path, seed, language, compiler, level)
    faults = score.faults.most_common(8)
    assert score.judged > 0.3 * score.samples
    assert score.right >= 0.99 * score.judged, faults
    assert score.named >= 0.9 * score.samples, faults


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
@pytest.mark.parametrize("language, levels", [("c", LEVELS[:3]), ("cpp", LEVELS[1:2])])
def test_the_same_holds_for_aarch64(tmp_path, compiler, language, levels):
    score = Score()
    for seed, level in enumerate(levels, start=10 * len(compiler)):
        judge(score, tmp_path, seed, language, compiler, level, "aarch64")
    faults = score.faults.most_common(8)
    assert score.judged > 0.1 * score.samples
    assert score.right >= 0.99 * score.judged, faults
    assert score.named >= 0.9 * score.samples, faults
