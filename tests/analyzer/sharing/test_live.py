"""Sharing in a real program with two pinned threads."""
import os
from pathlib import Path

import pytest

from harness import compile_program, profile

pytestmark = pytest.mark.skipif(len(os.sched_getaffinity(0)) < 2, reason="needs two CPUs")


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    source = Path(__file__).with_name("threads.c")
    return compile_program(source, tmp_path_factory.mktemp("threads"))


@pytest.mark.parametrize("way, neighbours, fields, advice", [
    ("members", "fields", {"gauge.taken", "gauge.given"}, "pad"),
    ("victim", "fields", {"gauge.taken", "gauge.ceiling"}, "pad"),
    ("elements", "elements", {"slot.calls", "slot.bytes"}, "pad"),
    ("interleaved", "elements", {"cells[]"}, "chunk"),
])
def test_false_sharing(program, way, neighbours, fields, advice):
    report = profile(program, way)
    found = report["sharing"][0]
    assert (found["kind"], found["neighbours"]) == ("false", neighbours)
    assert set(found["fields"]) == fields
    assert [given["kind"] for given in report["advice"]] == [advice]


def test_a_store_that_reaches_either_member_is_named_by_its_struct(program):
    report = profile(program, "merged")
    found, advice = report["sharing"][0], report["advice"][0]
    assert (found["neighbours"], found["fields"]) == ("elements", ["slot.<any>"])
    assert (advice["kind"], advice["target"]) == ("pad", "slot")
    assert "struct slot {" in advice["code"]


@pytest.mark.parametrize("way, field, remedy", [
    ("counter", "gauge.taken", "accumulate"),
    ("floating", "amount", "accumulate"),
    ("histogram", "bins[]", "accumulate"),
    ("locked", "ledger.lock", "a lock for each part"),
    ("read_locked", "readers", "each reader"),
])
def test_true_sharing_is_never_padded(program, way, field, remedy):
    report = profile(program, way)
    assert {found["kind"] for found in report["sharing"]} == {"true"}
    assert field in report["sharing"][0]["fields"]
    assert [given["kind"] for given in report["advice"]] == ["shard"]
    assert remedy in report["advice"][0]["why"]


@pytest.mark.parametrize("way", ["reading", "turns", "brief_turns", "processes"])
def test_no_alarm(program, way):
    report = profile(program, way)
    assert report["totals"]["samples"] > 100
    assert report["sharing"] == [] and report["advice"] == []


def test_a_rare_reader_is_not_worth_advice(program):
    assert profile(program, "watched")["advice"] == []
