"""A few of the variants of workers.c. tests/bench/bench_sharing.py tries a hundred."""
import json
import os
from pathlib import Path

import pytest

from harness import dodprof, run

pytestmark = pytest.mark.skipif(len(os.sched_getaffinity(0)) < 2, reason="needs two CPUs")

USUAL = {"WORKERS": "THREADS", "LAYOUT": "ELEMENTS", "ACCESS": "ATOMIC", "SCHEDULE": "FIXED",
         "BYSTANDER": "NOTHING", "WORK": 0, "ROUND": 100000}


def report_of(folder, *options, seconds=0.7, **variant):
    defines = [f"-D{name}={value}" for name, value in {**USUAL, **variant}.items()]
    run("gcc", "-O2", "-g", "-pthread", *defines, Path(__file__).with_name("workers.c"), cwd=folder)
    dodprof("record", *options, "./a.out", seconds, cwd=folder)
    return json.loads(dodprof("report", "--json", cwd=folder).stdout)


def false_sharing(report):
    return [found for found in report["sharing"] if found["kind"] == "false"]


@pytest.mark.parametrize("workers", ["ANONYMOUS_MEMORY", "NAMED_MEMORY", "SYSTEM_V", "MAPPED_FILE"])
def test_between_processes(tmp_path, workers):
    report = report_of(tmp_path, WORKERS=workers)
    found, = false_sharing(report)
    assert (found["fields"], found["across_processes"]) == (["Slot.count"], True)
    assert report["advice"][0]["kind"] == "pad"


@pytest.mark.parametrize("source", ["timer", "sim"])
def test_between_tasks_that_swap_threads(tmp_path, source):
    report = report_of(tmp_path, f"--source={source}", SCHEDULE="SWAPPING", LAYOUT="MEMBERS")
    found, = false_sharing(report)
    assert (set(found["fields"]), found["ownership"]) == ({"Shared.sent", "Shared.received"},
                                                          "tasks")
    assert (report["advice"][0]["kind"], report["advice"][0]["target"]) == ("pad", "Shared")


def test_a_store_whose_cost_lands_on_a_later_lock(tmp_path):
    found, = false_sharing(report_of(tmp_path, ACCESS="STORE_THEN_LOCK"))
    assert found["fields"] == ["Slot.count"] and found["share"] > 0.3


@pytest.mark.parametrize("variant", [
    {"WORKERS": "SYSTEM_V"}, {"SCHEDULE": "SWAPPING"}, {"ACCESS": "STORE_THEN_LOCK"},
    {"BYSTANDER": "HAND_OVER_BLOCKS", "ROUND": 5000}], ids=str)
def test_the_padded_twin_raises_no_alarm(tmp_path, variant):
    report = report_of(tmp_path, PADDED=1, **variant)
    assert report["totals"]["samples"] > 100 and false_sharing(report) == []
