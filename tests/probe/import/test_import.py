"""`dodprof report` on perf.data files: written ones, and ones from the real perf."""
import json
import os
import random
import shutil
import struct

import pytest

import accounts
import perf_data as perf
from accounts import HEAP, ROUNDS, SAMPLES
from harness import dodprof, run
from perf_data import Event, PerfData


@pytest.fixture(scope="module")
def binary(tmp_path_factory):
    return accounts.build(tmp_path_factory.mktemp("accounts"))


def report(path, *flags, **options):
    return json.loads(dodprof("report", "-i", path, "--json", *flags, **options).stdout)


def refusal(path):
    done = dodprof("report", "-i", path, "--json", check=False)
    assert (done.returncode, done.stdout) == (1, "")
    return done.stderr


def shares(profile):
    return {field["name"]: round(field["share"], 2)
            for field in profile["fields"] if field["share"]}


def one_event(binary, *arguments, **options):
    event = Event(*arguments, **options)
    data = PerfData(event)
    data.start(binary)
    return data, event


OLD_FIELDS = perf.IP | perf.TID | perf.TIME | perf.ADDR | perf.WEIGHT | perf.DATA_SRC | perf.ID


@pytest.mark.parametrize("options", [
    {},
    {"attr_size": 136, "build_id": "mapping", "fields": perf.C2C_FIELDS | perf.IDENTIFIER},
    {"attr_size": 96, "build_id": "padded", "fields": OLD_FIELDS},
], ids=["perf-6.1", "newer", "older"])
def test_each_field_gets_its_misses(binary, tmp_path, options):
    profile = report(accounts.sampled(binary, **options).write(tmp_path / "perf.data"))
    accounts.check_profile(profile)
    assert int(profile["sharing"][0]["line"], 16) == binary.symbol("ledger")
    assert ("pad", "Ledger") in [(advice["kind"], advice["target"]) for advice in profile["advice"]]
    fields = {field["name"]: field for field in profile["fields"]}
    assert (fields["Account.balance"]["served_from"], fields["Account.balance"]["latency"]) == (
        "dram", 200)
    deposits = fields["Ledger.deposits"]
    assert (deposits["served_from"], deposits["reads"], deposits["writes"]) == (
        "peer", ROUNDS, ROUNDS)


@pytest.mark.parametrize("flags, build_id", [
    (["-no-pie"], "table"), (["-fuse-ld=lld", "-Wl,--build-id=fast"], "padded"),
    (["-Wl,--build-id=none"], "table")], ids=["no-pie", "short-id", "no-id"])
def test_binaries_as_people_link_them(tmp_path, flags, build_id):
    linked = accounts.build(tmp_path, *flags)
    accounts.check_profile(report(accounts.sampled(linked, build_id).write(tmp_path / "perf.data")))


def test_records_need_not_be_in_time_order(binary, tmp_path):
    data = accounts.sampled(binary)
    random.Random(1).shuffle(data.records)
    accounts.check_profile(report(data.write(tmp_path / "perf.data")))


def test_a_rebuilt_binary_is_found_by_build_id_or_not_used(tmp_path):
    binary = accounts.build(tmp_path)
    path = accounts.sampled(binary).write(tmp_path / "perf.data")
    cache = tmp_path / "home/.debug"
    cache.mkdir(parents=True)
    run("perf", "--buildid-dir", cache, "buildid-cache", "--add", binary.path)
    (tmp_path / "kept").mkdir()
    shutil.copy(binary.path, tmp_path / "kept/any-name")
    accounts.build(tmp_path, "-O1")

    accounts.check_profile(report(path, env={**os.environ, "HOME": str(cache.parent)}))
    accounts.check_profile(report(path, "--debug-dir", tmp_path / "kept"))
    profile = report(path)
    assert shares(profile) == {}
    assert any("build id" in warning for warning in profile["warnings"])


def test_a_newer_binary_with_no_build_id_is_not_used(tmp_path):
    binary = accounts.build(tmp_path, "-Wl,--build-id=none")
    path = accounts.sampled(binary).write(tmp_path / "perf.data")
    os.utime(path, (0, binary.path.stat().st_mtime - 60))
    assert shares(report(path)) == {}


def test_no_binary_still_gives_totals_and_offsets(tmp_path):
    binary = accounts.build(tmp_path)
    path, line = accounts.sampled(binary).write(tmp_path / "perf.data"), binary.symbol("ledger")
    binary.path.unlink()
    profile = report(path)
    assert (profile["totals"]["samples"], profile["totals"]["hitm"]) == (SAMPLES, 2 * ROUNDS)
    [finding] = profile["sharing"]
    assert (finding["kind"], int(finding["line"], 16)) == ("false", line)
    assert sorted((accessor["tid"], accessor["offset"]) for accessor in finding["parties"]) == [
        (50, 0), (51, 8)]


def test_a_load_weighs_its_latency_times_its_period(binary, tmp_path):
    data, loads = one_event(binary, "cpu/mem-loads/P")
    data.sample(loads, binary.access("balance_of"), HEAP, perf.DRAM, 100, period=9)
    data.sample(loads, binary.access("limit_of"), HEAP + 72, perf.DRAM, 300, period=1)
    assert shares(report(data.write(tmp_path / "perf.data"))) == {
        "Account.balance": 0.75, "Account.limit": 0.25}


def test_an_inexact_sample_names_the_instruction_before(binary, tmp_path):
    data, loads = one_event(binary, "cpu/mem-loads/p", precise=1)
    data.sample(loads, binary.access("limit_of") + 4, HEAP + 72, perf.DRAM, 100, misc=perf.USER)
    assert shares(report(data.write(tmp_path / "perf.data"))) == {"Account.limit": 1}


def test_hybrid_leaders_are_ignored_and_small_cores_stores_are_not_loads(binary, tmp_path):
    leader, loads = Event("cpu_core/mem-loads-aux/"), Event("cpu_core/mem-loads,ldlat=30/")
    stores = Event("cpu_atom/mem-stores/P", type=7)
    data = PerfData(leader, loads, stores)
    data.start(binary)
    for event in (leader, loads, stores):
        data.sample(event, binary.access("deposit"), binary.symbol("ledger"), perf.HITM, 100)
    totals = report(data.write(tmp_path / "perf.data"))["totals"]
    assert (totals["samples"], totals["hitm"], totals["weight"]) == (2, 1, 100)


def test_zen_3_drops_other_ops_and_has_no_hitm_count(binary, tmp_path):
    data, ops = one_event(binary, "ibs_op//", type=11, precise=0)
    from_memory = perf.data_source(levels=0x82, snoop=1, tlb=0x12)
    balance = binary.access("balance_of")
    data.sample(ops, balance)
    data.sample(ops, balance, HEAP, from_memory, 300)
    data.sample(ops, balance, HEAP + 72, from_memory, 100, misc=perf.USER)  # the interrupt's ip
    profile = report(data.write(tmp_path / "perf.data"))
    assert [profile["totals"][key] for key in ("samples", "llc_misses", "tlb_misses", "hitm")] == [
        2, 2, 0, None]
    assert shares(profile) == {"Account.balance": 0.75}


def test_stores_alone_have_shares_and_no_miss_counts(binary, tmp_path):
    data, stores = one_event(binary, "cpu/mem-stores/P")
    data.sample(stores, binary.access("deposit"), binary.symbol("ledger"), perf.STORE)
    profile = report(data.write(tmp_path / "perf.data"))
    assert shares(profile) == {"Ledger.deposits": 1}
    assert profile["totals"]["l1_misses"] is None
    assert any("sampled stores" in warning for warning in profile["warnings"])


def test_lost_samples_count_once_and_the_caches_are_the_files(binary, tmp_path):
    data = accounts.sampled(binary)
    data.sideband(2, struct.pack("QQ", data.events[0].id, 7), 50)
    data.sideband(13, struct.pack("Q", 7), 50)
    profile = report(data.write(tmp_path / "perf.data"))
    assert profile["totals"]["lost"] == 7
    geometry = profile["run"]
    assert [geometry[level]["size"] >> 10 for level in ("l1", "l2", "llc")] == [32, 1024, 16384]


def test_a_killed_perfs_file_is_read(binary, tmp_path):
    data = accounts.sampled(binary)
    whole = bytearray(data.bytes())
    data_at, data_size = struct.unpack_from("QQ", whole, 40)
    struct.pack_into("Q", whole, 48, 0)
    (tmp_path / "perf.data").write_bytes(whole[:data_at + data_size - 1])
    profile = report(tmp_path / "perf.data")
    assert profile["totals"]["samples"] == SAMPLES - 1
    assert any("cut short" in warning for warning in profile["warnings"])


def test_cut_and_corrupted_files_give_a_result_or_a_message(binary, tmp_path):
    data = accounts.sampled(binary)
    del data.records[20:]
    whole, chance, path = data.bytes(), random.Random(2), tmp_path / "perf.data"
    for turn in range(100):
        damaged = bytearray(whole if turn % 2 else whole[:chance.randrange(8, len(whole))])
        for _ in range(turn % 5):
            damaged[chance.randrange(len(damaged))] = chance.choice([0, 255, chance.randrange(256)])
        path.write_bytes(damaged)
        done = dodprof("report", "-i", path, "--json", check=False, timeout=20)
        if done.returncode:
            assert done.returncode == 1 and done.stderr.startswith("dodprof: "), done.stderr
        else:
            assert json.loads(done.stdout)["totals"]["samples"] <= 20


def test_other_kinds_of_file_are_refused_by_name(binary, tmp_path):
    path = tmp_path / "perf.data"
    data, branches = one_event(binary, "branches:\x1b[2J", type=0, config=4)
    assert "no samples" in refusal(data.write(path))
    data.sample(branches, binary.access("deposit"))
    assert "samples of branches:\\x1b[2J" in refusal(data.write(path))
    data.features[19] = b""
    assert "perf stat record" in refusal(data.write(path))
    path.write_bytes(b"2ELIFREP" + data.bytes()[8:])
    assert "big-endian" in refusal(path)

    data, ops = one_event(binary, "ibs_op//", type=11)
    data.sample(ops, binary.access("deposit"))
    assert "Linux 6.1" in refusal(data.write(path))
    assert "limit is 4096" in refusal(PerfData(*(Event("e") for _ in range(4097))).write(path))


@pytest.mark.parametrize("flags", [[], ["--call-graph", "dwarf,1024"]], ids=["plain", "registers"])
def test_the_real_perfs_clock_is_stepped_back(binary, tmp_path, flags):
    profile = report(perf.record_clock(tmp_path / "perf.data", binary.path, *flags))
    assert (profile["source"], profile["totals"]["l1_misses"]) == ("timer", None)
    top = profile["fields"][0]
    assert top["name"] == "Account.limit" and top["share"] > 0.6
    assert (top["served_from"] is not None) == bool(flags)
    assert any("no registers" in warning for warning in profile["warnings"]) != bool(flags)


@pytest.mark.parametrize("name, flags", [("perf.data", ["-z"]), ("-", []), ("-", ["-z"])],
                         ids=["compressed", "piped", "both"])
def test_compressed_and_piped_files_have_perfs_samples(binary, tmp_path, name, flags):
    path = perf.record_clock(name if name == "-" else tmp_path / name, binary.path,
                             "--call-graph", "dwarf,1024", *flags)
    profile = report(path)
    tids = run("perf", "script", "-i", path, "-GFtid").stdout.split()
    assert profile["totals"]["samples"] == len(tids)
    assert profile["fields"][0]["name"] == "Account.limit"
    assert not any("damaged" in warning for warning in profile["warnings"])
    path.write_bytes(path.read_bytes()[:path.stat().st_size * 3 // 4 | 1])
    assert dodprof("report", path, "--json", check=False).returncode in (0, 1)


def test_a_file_that_unpacks_without_end_is_refused(binary, tmp_path):
    data, _ = one_event(binary, "cycles", type=0)
    repeated_zeros = struct.pack("<I", (1 << 17) << 3 | 2)
    data.raw(81, struct.pack("<IBB", 0xfd2fb528, 0, 0x58) + repeated_zeros * 16000)
    assert "1000 times its size" in refusal(data.write(tmp_path / "perf.data"))


CYCLES = perf.IP | perf.TID | perf.TIME | perf.ID | perf.PERIOD


@pytest.mark.parametrize("precise", [0, 2])
def test_cycles_of_each_kind_of_core_become_time(binary, tmp_path, precise):
    events = [Event(name, fields=CYCLES, precise=precise, **kind) for name, kind in [
        ("instructions", {"type": 0, "config": 1}),
        ("cpu_core/cycles/", {"type": 0, "config": 4 << 32}),
        ("cpu_atom/cycles/P", {"type": 10, "config": 0x3c})]]
    data = PerfData(*events)
    data.start(binary)
    # A sample comes every 50 µs. An interrupt lands after the access.
    for event, function, count in zip(events, ["deposit", "limit_of", "balance_of"], [9, 30, 10]):
        ip = binary.access(function) + (not precise) * (4 if function == "limit_of" else 3)
        for _ in range(count):
            data.sample(event, ip, period=100000, misc=perf.USER | perf.EXACT_IP * bool(precise))
    profile = report(data.write(tmp_path / "perf.data"))
    assert shares(profile) == {"Account.limit": 0.75, "Account.balance": 0.25}
    assert (profile["source"], profile["totals"]["weight"]) == ("timer", 40 * 50000)
    assert any("not precise" in warning for warning in profile["warnings"]) != bool(precise)


@pytest.mark.parametrize("stores, kinds", [(0, []), (200, ["false"])])
def test_ibs_needs_a_writer_for_sharing(binary, tmp_path, stores, kinds):
    data, ops = one_event(binary, "ibs_op//", type=11)
    load, store, ledger = *map(binary.access, ["balance_of", "deposit"]), binary.symbol("ledger")
    for turn in range(400):
        side = turn % 2
        for ip, source in [(load, perf.HITM)] + [(store, perf.STORE)] * (turn < stores):
            data.sample(ops, ip, ledger + 8 * side, source, 100, tid=50 + side)
    profile = report(data.write(tmp_path / "perf.data"))
    assert [finding["kind"] for finding in profile["sharing"]] == kinds
    assert (profile["coverage"]["sharing"]["seen"] == "all") == bool(stores)
