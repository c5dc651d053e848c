"""A Go program's false sharing gets a fix in Go."""
import shutil

import pytest

from harness import ROOT, dodprof, profile, run
from live import needs_sampling, needs_two_cpus, wait_until

pytestmark = [needs_sampling, needs_two_cpus,
              pytest.mark.skipif(not shutil.which("go"), reason="go is not installed")]
PRELUDE = """package code
import ("net/url"; "sync"; "sync/atomic"; "time")
type Base struct{}
var _, _, _, _ = url.Parse, sync.NewCond, atomic.AddInt64, time.Now
"""


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    path = tmp_path_factory.mktemp("go") / "counters"
    run("go", "build", "-o", path, ROOT / "tests/analyzer/programs/counters.go")
    return path


@pytest.mark.parametrize("way, pieces", [
    ("members", ["type Metrics struct {", "sync.Mutex *Base _ [0]func()",
                 "hits atomic.Int64 _ [56]byte misses atomic.Int64 links map[string][]*url.URL"]),
    ("elements", ["{ _ [0]uint64 value atomic.Int32 _ [60]byte }"]),
    ("nested", ["leftSlot struct { _ [7]uint64 value int64 _ [56]byte }", "rightSlot"]),
    ("globals", ["firstSlot struct { _ [7]uint64 value int64 _ [56]byte }", "secondSlot"]),
])
def test_the_padding_suits_the_neighbours_and_compiles(program, tmp_path, way, pieces):
    advice = []

    def advised():
        advice[:] = profile(program, way, record=["--line-size=64"])["advice"]
        return advice and advice[0]["kind"] == "pad"

    # On a busy machine the two threads may not run at the same time in every attempt.
    wait_until(advised)
    code = advice[0]["code"]
    for piece in pieces:
        assert piece in " ".join(code.split())
    (tmp_path / "code.go").write_text(PRELUDE + code)
    run("go", "build", "code.go", cwd=tmp_path)
    assert "by hand" in dodprof("patch", "-i", program.parent / "run.data").stderr
