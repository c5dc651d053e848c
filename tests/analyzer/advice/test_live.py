"""Advice for real loops, and none for loops that only look like them."""
from pathlib import Path

import pytest

from harness import compile_program, profile, run

# Fixed, so that the answers do not depend on the caches of the machine that runs the tests.
MACHINE = ["--l1=32768,8", "--l2=1048576,16", "--llc=16777216,16", "--tlb=1536,12"]
MIN_SAVING = 0.04


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    return compile_program(Path(__file__).with_name("loops.c"), tmp_path_factory.mktemp("loops"))


@pytest.mark.parametrize("loop, kind, target", [
    ("one_loop", "split", "crate"),
    ("by_call", "split", "crate"),
    ("two_loops", "soa", "crate"),
    ("shuffled_list", "linearize", "hop"),
    ("summed_chains", "linearize", "hop"),
    ("columns", "traversal", "image"),
    ("pairs", "merge", "keys values"),
])
def test_advice_and_its_code(program, loop, kind, target):
    advice = profile(program, loop, record=MACHINE)["advice"][0]
    assert advice["kind"] == kind and advice["target"] in target.split()
    assert advice["speedup"]["value"] > 1.1
    known = "struct hop { struct hop *onward; };\n#include <stdint.h>\n"
    run("gcc", "-fsyntax-only", "-Wall", "-Werror", "-xc", "-", input=known + advice["code"])


@pytest.mark.parametrize("loop, splits", [("random_calls", True), ("separate_objects", False)])
def test_only_the_elements_of_an_array_are_split(program, loop, splits):
    report = profile(program, loop, record=MACHINE)
    assert report["fields"][0]["type"] == "crate"
    assert any(advice["kind"] in ("split", "soa") for advice in report["advice"]) == splits


def test_a_hash_table_is_not_told_to_order_its_chains(program):
    report = profile(program, "searched_chains", record=MACHINE)
    assert report["fields"][0]["type"] == "hop"
    assert "linearize" not in [advice["kind"] for advice in report["advice"]]


def test_the_simulator_sees_that_a_short_list_is_in_order(program):
    report = profile(program, "short_tidy_list", record=[*MACHINE, "--source", "sim"])
    [stream] = [stream for loop in report["loops"] for stream in loop["streams"]
                if stream["order"] == "chase"]
    assert stream["in_order"] > 0.95
    assert "linearize" not in [advice["kind"] for advice in report["advice"]]


@pytest.mark.parametrize("loop, target, reason", [
    ("in_cache", "crate", "It fits in cache"),
    ("dense", "point", "Its lines are well used"),
    ("tidy_list", "hop", "Its lines are well used"),
    ("sorted_gather", "values", "Its lines are well used"),
    ("minor", "crate", "Too small a share"),
])
def test_no_advice_and_why(program, loop, target, reason):
    report = profile(program, loop, record=MACHINE)
    assert report["advice"] == []
    [verdict] = [verdict for verdict in report["verdicts"] + report["unsolved"]
                 if verdict["target"] == target]
    # How much of the gather's time is at its loads depends on the processor's divider.
    if loop == "sorted_gather" and verdict["share"] * report["totals"]["memory_share"] < MIN_SAVING:
        reason = "Too small a share"
    assert verdict["why"].startswith(reason)
    assert (verdict in report["unsolved"]) == (reason == "Its lines are well used")
