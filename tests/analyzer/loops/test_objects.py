"""What bursts, paces and page faults tell of the objects behind a field.

tests/bench/bench_objects.py tries many more variants of objects.c.
"""
import json
import os
from pathlib import Path

import pytest

from harness import compile_program, dodprof, run
from live import AS_NOBODY, needs_ordinary_sampling, needs_sampling, public_folder

HERE = Path(__file__).parent
CACHES = ["--l1=32K,8", "--line-size=64"]

pytestmark = needs_sampling


def record(program, *arguments, options=()):
    """What the program printed, and the report."""
    folder = Path(program).parent
    output = dodprof("record", *CACHES, *options, program, *arguments, cwd=folder).stdout
    return output.split(), json.loads(dodprof("report", "--json", cwd=folder).stdout)


def costliest(report, function, target=None):
    return max(((loop, stream) for loop in report["loops"] for stream in loop["streams"]
                if loop["function"] == function and target in (None, stream["target"])),
               key=lambda pair: pair[1]["share"])


def objects(folder, storage, order, compiler="gcc"):
    return compile_program(HERE / "objects.c", folder, f"-DSTORAGE={storage}", f"-DORDER={order}",
                           "-DITEM_SIZE=136", "-DBYTES=4000000", compiler=compiler)


def assert_near(stream, truth):
    assert stream["footprint_low"] <= stream["footprint"] <= stream["footprint_high"]
    assert truth / 2 < stream["footprint"] < truth * 2


@pytest.mark.parametrize("storage, order, owner", [
    ("ARRAY", "RANDOM", None), ("POOL", "SHUFFLED", "items[]"), ("SEPARATE", "LIST", None),
    ("STATIC", "SWEEP", "table"), ("STACK", "SKEWED", None)])
def test_storage_and_size(tmp_path, storage, order, owner):
    printed, report = record(objects(tmp_path, storage, order), 0.5)
    _, stream = costliest(report, "visit", "Item")
    assert stream["storage"] == storage.lower()
    assert owner in (None, stream["owner"])
    assert stream["alignment"] == (16 if storage == "SEPARATE" else 8)
    assert_near(stream, int(printed[0]))


@pytest.mark.parametrize("order, in_order", [("LIST", False), ("LIST_IN_ORDER", True)])
def test_an_unrolled_list_is_one_chase_whose_order_is_known(tmp_path, order, in_order):
    printed, report = record(objects(tmp_path, "POOL", order, compiler="clang"), 0.4)
    loop, stream = costliest(report, "visit", "Item")
    assert [each["order"] for each in loop["streams"] if each["target"] == "Item"] == ["chase"]
    assert stream["in_order"] > 0.9 if in_order else stream["in_order"] < 0.65
    assert_near(stream, int(printed[0]))


def test_the_simulator_fills_the_same_keys(tmp_path):
    printed, report = record(objects(tmp_path, "SEPARATE", "SHUFFLED"), 0.3,
                             options=["--source=sim"])
    loop, stream = costliest(report, "visit", "Item")
    assert_near(stream, int(printed[0]))
    assert stream["storage"] == "separate"
    assert stream["estimated"]["l1_misses"] == stream["l1_misses"]
    assert (loop["rate_provenance"], report["provenance"]["estimated"]) == ("simulated",) * 2


@pytest.fixture(scope="module")
def habits_program(tmp_path_factory):
    return compile_program(HERE / "habits.cpp", tmp_path_factory.mktemp("habits"))


@pytest.fixture(scope="module")
def habits(habits_program):
    printed, report = record(habits_program)
    text = dodprof("report", "-v", "--percent-limit=0", cwd=habits_program.parent).stdout
    return {**report, "packets": int(printed[0]), "text": " ".join(text.split())}


def test_a_load_that_overwrites_its_index_has_a_size(habits):
    _, stream = costliest(habits, "look")
    assert stream["addresses"] == 0 and stream["traced"] >= 32
    assert 13e6 / 2.5 < stream["footprint"] < 13e6 * 1.5


def test_a_base_pointer_leads_to_the_real_class_and_its_members(habits):
    _, stream = costliest(habits, "feed_all")
    assert (stream["type"], stream["element_size"]) == ("zoo::Lion", 216)
    assert [found["name"] for found in stream["dynamic_types"]] == ["zoo::Lion", "zoo::Mouse"]
    assert [use["field"] for use in stream["uses"]] == ["zoo::Animal.<vptr>", "zoo::Lion.meals"]
    assert stream["storage"] == "separate"


def test_members_are_weighted_by_their_paths_and_found_in_callees(habits_program):
    _, stream = costliest(record(habits_program, "receive")[1], "receive", "Packet")
    weights = {use["field"]: use["weight"] for use in stream["uses"]}
    assert list(weights) == ["Packet.length", "Packet.retries", "Packet.checksum"]
    assert weights["Packet.length"] == weights["Packet.checksum"] == 1
    assert 0.2 < weights["Packet.retries"] < 0.8
    assert stream["owner"] == "Link.packets"


def test_misses_follow_the_iterations_that_really_ran(habits):
    misses = sum(field["estimated"]["l1_misses"] for field in habits["fields"]
                 if field["type"] == "Packet")
    # Each packet has two or three lines in use.
    assert 1 < misses / habits["packets"] < 6
    loop, _ = costliest(habits, "receive", "Packet")
    assert loop["rate_provenance"] == "measured" and loop["bytes_per_second"] > 0
    assert habits["provenance"]["estimated"] == "estimated"
    assert habits["totals"]["l1_misses"] is None


def test_the_allocator_and_page_faults_are_charged_to_their_data(habits):
    rows = {row["target"]: row for row in habits["allocations"]}
    assert rows["Link.routes (std::map<long, long>), nodes"]["allocator_share"] > 0.002
    assert rows["scratch[]"]["fault_share"] > 0.01 and rows["scratch[]"]["function"] == "scribble"
    assert habits["totals"]["fault_share"] >= rows["scratch[]"]["fault_share"]
    assert rows["scratch[]"]["allocator_share"] > 0
    assert not [field for field in habits["fields"] if field["type"] == "malloc_chunk"]


def test_the_text_says_it_all_and_marks_the_estimates(habits):
    for words in ("~L2", "~misses, level: estimated", "separate allocations", "by their vtables",
                  "an iteration (measured)", "retries (in ", "The allocator takes"):
        assert words in habits["text"]


def test_without_breakpoints_the_evidence_is_missing_and_not_made_up(habits_program, tmp_path):
    data = tmp_path / "run.data"
    dodprof("record", "--no-watch", "-o", data, habits_program)
    report = json.loads(dodprof("report", "--json", data).stdout)
    _, stream = costliest(report, "look")
    assert (stream["traced"], stream["footprint"], stream["storage"]) == (0, None, None)
    _, stream = costliest(report, "receive", "Packet")
    assert {use["field"]: use["weight"] for use in stream["uses"]}["Packet.errors"] is None


@needs_ordinary_sampling
def test_an_ordinary_user_gets_the_same(habits_program):
    with public_folder() as folder:
        (folder / "prog").write_bytes(habits_program.read_bytes())
        os.chmod(folder / "prog", 0o755)
        run(folder / "dodprof", "record", "./prog", cwd=folder, **AS_NOBODY)
        report = json.loads(dodprof("report", "--json", cwd=folder).stdout)
    assert costliest(report, "look")[1]["traced"] >= 32
    assert costliest(report, "feed_all")[1]["type"] == "zoo::Lion"
    assert "scratch[]" in [row["target"] for row in report["allocations"]]
