"""The live hardware source, on a made-up PMU whose loads are the kernel's page fault event."""
import json
import os
import subprocess
from pathlib import Path

import pytest

from harness import compile_program, dodprof

SOFTWARE, PAGE_FAULTS, MAJOR_FAULTS, DUMMY = 1, 2, 6, 9


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    return compile_program(Path(__file__).with_name("faults.c"), tmp_path_factory.mktemp("faults"))


def with_pmu(folder, **changes):
    files = {"type": SOFTWARE, "caps/max_precise": 3, "format/event": "config:0-7",
             "format/ldlat": "config1:0-15", "events/mem-loads": f"event={PAGE_FAULTS},ldlat=3",
             "events/mem-loads-aux": f"event={DUMMY}", "events/mem-stores": f"event={MAJOR_FAULTS}",
             **changes}
    for name, text in files.items():
        path = folder / "devices/cpu" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(f"{text}\n")
    return {**os.environ, "DODPROF_PMU_DIR": str(folder / "devices")}


def record(folder, transport, *arguments, **changes):
    if dodprof("record", "--source=timer", "--transport", transport, "true", cwd=folder,
               check=False).returncode:
        pytest.skip(f"this user may not sample through {transport}")
    done = dodprof("record", "--transport", transport, *arguments, cwd=folder,
                   env=with_pmu(folder, **changes))
    return json.loads(dodprof("report", "--json", cwd=folder).stdout), done.stderr


def check_faults(profile, transport):
    assert (profile["source"], profile["transport"]) == ("hardware", transport)
    assert profile["totals"]["threads"] == 2
    fields = {field["name"]: field for field in profile["fields"]}
    assert fields["Block.header"]["share"] + fields["Block.trailer"]["share"] > 0.8
    assert fields["Block.header"]["reads"] > fields["Block.trailer"]["reads"]
    # Only exact addresses put every element at the start of a line.
    assert [stream["phase"] for stream in profile["loops"][0]["streams"]
            if stream["target"] == "Block"] == [0]


@pytest.mark.parametrize("transport", ["bpf", "perf"])
def test_auto_takes_it_for_a_launch(program, tmp_path, transport):
    profile, said = record(tmp_path, transport, "--", program, 300)
    assert "hardware source" in said
    check_faults(profile, transport)


@pytest.mark.parametrize("transport", ["bpf", "perf"])
def test_an_attach_sees_only_its_target(program, tmp_path, transport):
    stranger_program = compile_program(Path(__file__).with_name("faults.c"), tmp_path,
                                       "-DBlock=Stranger")
    running = [subprocess.Popen([path, "10000000"]) for path in (program, stranger_program)]
    try:
        profile, _ = record(tmp_path, transport, "-p", running[0].pid, "-d", 1)
        assert running[0].poll() is None
    finally:
        for process in running:
            process.kill()
            process.wait()
    check_faults(profile, transport)
    assert profile["totals"]["named_share"] > 0.95
    assert not [field for field in profile["fields"] if "Stranger" in field["name"]]


@pytest.mark.parametrize("changes, why", [
    ({"caps/max_precise": 0}, "neither PEBS nor IBS"),
    ({"events/mem-loads": "event=0xff"}, "refused"),
    ({"events/mem-loads": f"event={DUMMY}"}, "sample no access")])
def test_auto_goes_on_to_the_timer_and_says_why(program, tmp_path, changes, why):
    profile, said = record(tmp_path, "perf", "--", program, 50, **changes)
    assert profile["source"] == "timer" and why in said
    forced = dodprof("record", "--source=hardware", "--", "touch", "ran", cwd=tmp_path,
                     env=with_pmu(tmp_path, **changes), check=False)
    assert forced.returncode == 1 and why in forced.stderr and not (tmp_path / "ran").exists()
