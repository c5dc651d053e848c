"""A profile of each kernel's slow layout gives the advice that leads to its fast one, and a profile
of the fast one does not give it again."""
import json
import os
import shutil
from pathlib import Path

import pytest

from harness import DODPROF, dodprof, run

KERNELS = json.loads(dodprof("kernels", "list", "--json").stdout)
# The verdict must not depend on the caches of the machine that runs the test.
GEOMETRY = ("--line-size=64", "--l1=32K,8", "--l2=1M,16", "--llc=16M,16", "--tlb=1536,12")
LEAST_HOT_SHARE = 0.6

each_kernel = pytest.mark.parametrize("kernel", KERNELS, ids=lambda kernel: kernel["name"])


def core_count():
    return len({Path(f"/sys/devices/system/cpu/cpu{cpu}/topology/thread_siblings_list").read_text()
                for cpu in os.sched_getaffinity(0)})


def huge_page_mode():
    modes = Path("/sys/kernel/mm/transparent_hugepage/enabled")
    return modes.read_text().split("[")[1].split("]")[0] if modes.exists() else "never"


def profile_of(kernel, layout, folder):
    if core_count() < kernel["threads"]:
        pytest.skip("contention needs two cores")
    if kernel["advice"] == "hugepages" and huge_page_mode() == "never":
        pytest.skip("transparent huge pages are off")
    data = folder / "run.data"
    dodprof("record", *GEOMETRY, "-o", data, "--",
            DODPROF, "kernels", "run", kernel["name"], "--layout", layout, "--seconds", "0.7")
    return json.loads(dodprof("report", "-i", data, "--json").stdout)


def is_hot(kernel, name):
    return any(name.startswith(pattern[:-1]) if pattern.endswith("*") else name == pattern
               for pattern in kernel["hot_fields"].split())


def advice_of(report):
    return [(advice["kind"], advice["target"]) for advice in report["advice"]]


@each_kernel
def test_the_slow_layout_gets_its_advice_first(kernel, tmp_path):
    report = profile_of(kernel, "slow", tmp_path)
    shares = {field["name"]: field["share"] for field in report["fields"]}
    assert sum(shares[name] for name in shares if is_hot(kernel, name)) >= LEAST_HOT_SHARE, shares
    assert advice_of(report)[:1] == [(kernel["advice"], kernel["target"])]


@each_kernel
def test_the_fast_layout_does_not(kernel, tmp_path):
    report = profile_of(kernel, "fast", tmp_path)
    assert report["totals"]["samples"] > 0
    assert kernel["advice"] not in dict(advice_of(report))


def test_profile_needs_nothing_but_the_program(tmp_path):
    copy = shutil.copy(DODPROF, tmp_path / "a copy")
    done = run(copy, "kernels", "profile", "particles", "--seconds", "0.5", cwd=tmp_path)
    assert "Particle.vx" in done.stdout
    assert "`split` for Particle" in done.stderr
    assert os.listdir(tmp_path) == ["a copy"]
