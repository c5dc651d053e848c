"""The machine is measured once, after a launch, and never beside a target that runs on."""
import os

from harness import dodprof
from live import SUBJECT, needs_sampling, report, serving

pytestmark = needs_sampling


def record(folder, *target):
    dodprof("record", "--source=timer", *target, cwd=folder,
            env={**os.environ, "XDG_CACHE_HOME": str(folder / "cache")})
    return list(folder.glob("cache/dodprof/*"))


def test_it_is_measured_after_a_launch_and_again_if_the_cache_is_damaged(tmp_path):
    assert record(tmp_path, "true") == []
    cache, = record(tmp_path, SUBJECT, "spin", 300)
    measured = cache.read_bytes()
    assert report(tmp_path / "dodprof.data")["loops"][0]["bandwidth"] > 1e8
    record(tmp_path, SUBJECT, "spin", 300)
    assert cache.read_bytes() == measured
    cache.write_bytes(bytes(len(measured)))
    record(tmp_path, SUBJECT, "spin", 300)
    assert any(cache.read_bytes())


def test_an_attach_does_not_measure(tmp_path):
    with serving(SUBJECT, "server") as target:
        assert record(tmp_path, "-p", target.pid, "-d", 0.4) == []
    assert {loop["bandwidth"] for loop in report(tmp_path / "dodprof.data")["loops"]} == {None}
