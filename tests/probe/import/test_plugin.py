"""dodprof-perf.so, run by the real perf."""
import json
import re
import shlex
import struct

import pytest

import accounts
import perf_data as perf
from harness import PLUGIN, dodprof, run_perf
from perf_data import Event, PerfData
from recordings import RELEASED_TIMER


@pytest.fixture(scope="module")
def binary(tmp_path_factory):
    return accounts.build(tmp_path_factory.mktemp("accounts"))


def convert(path, *flags, check=True):
    return run_perf("perf", "script", "-i", path, "--dlfilter", PLUGIN, *flags, cwd=path.parent,
                    check=check)


def report(folder, *flags):
    return json.loads(dodprof("report", "--json", *flags, cwd=folder).stdout)


def follow_the_way_round(path, kind, folder):
    refusal = dodprof("report", "-i", path, check=False)
    assert refusal.returncode == 1 and kind in refusal.stderr
    run_perf(*shlex.split(re.search(r"`(perf script .*?)`", refusal.stderr)[1]), cwd=folder)
    return report(folder)


@pytest.mark.parametrize("flags", [[], ["-no-pie"], ["-fuse-ld=lld"]], ids=str)
def test_it_gives_what_the_reader_gives(tmp_path, flags):
    path = accounts.sampled(accounts.build(tmp_path, *flags)).write(tmp_path / "perf.data")
    done = convert(path, "--dlarg", "out.data")
    assert done.stdout == ""
    assert f"{accounts.SAMPLES} samples; read them with dodprof report -i 'out.data'" in done.stderr
    accounts.check_profile(report(tmp_path, "-i", "out.data"))


def test_what_the_reader_refuses_is_converted_as_it_says(binary, tmp_path):
    path = perf.record_clock(tmp_path / "it's perf.data", binary.path, "--threads")
    profile = follow_the_way_round(path, "--threads", tmp_path)
    assert (profile["source"], profile["fields"][0]["name"]) == ("timer", "Account.limit")


def spe_load(ip, address, source, latency, tlb_miss=False):
    """One record of an Arm SPE trace."""
    retired, l1_access, l1_refill, tlb_access, tlb_walk = 2, 4, 8, 16, 32
    events = retired | l1_access | l1_refill | tlb_access | tlb_walk * tlb_miss
    return struct.pack("<BQ BB BH BH BQ BB B", 0xb0, ip | 1 << 63, 0x49, 0, 0x52, events,
                       0x98, latency, 0xb2, address, 0x43, source, 0x01)


def test_arm_spe_is_decoded_and_each_access_counts_once(binary, tmp_path):
    neoverse_n1, from_peer, from_memory = "0x00000000410fd0c0", 0x9, 0xe
    trace = 8 * (spe_load(binary.access("balance_of"), accounts.HEAP, from_memory, 300, True)
                 + spe_load(binary.access("deposit"), binary.symbol("ledger"), from_peer, 100))
    data = perf.spe_data(binary, trace)
    data.features[9] = perf.counted(neoverse_n1)
    path = data.write(tmp_path / "perf.data")

    profile = follow_the_way_round(path, "Arm SPE", tmp_path)
    totals = profile["totals"]
    assert (totals["samples"], totals["tlb_misses"], totals["hitm"]) == (16, 8, None)
    assert [(field["name"], field["share"], field["served_from"])
            for field in profile["fields"] if field["share"]] == [
        ("Account.balance", 0.75, "dram"), ("Ledger.deposits", 0.25, "peer")]
    convert(path)  # without --itrace=M, perf repeats each access under several events
    assert report(tmp_path)["totals"] == totals


def test_a_failure_is_perfs_exit_status_and_keeps_the_old_recording(binary, tmp_path):
    branches = Event("branches", type=0, config=4)
    data = PerfData(branches)
    data.start(binary)
    data.sample(branches, binary.access("deposit"))
    path = data.write(tmp_path / "perf.data")
    (tmp_path / "dodprof.data").write_bytes(RELEASED_TIMER.read_bytes())
    for flags, words in (([], "samples of branches"), (["--dlarg", "missing/out"], "missing/out")):
        done = convert(path, *flags, check=False)
        assert done.returncode and words in done.stderr
    assert not (tmp_path / "dodprof.data").exists()
    assert (tmp_path / "dodprof.data.old").read_bytes() == RELEASED_TIMER.read_bytes()
