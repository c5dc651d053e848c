"""`report --pprof`, read back by the real pprof."""
import gzip
import json
import re
import shutil
import subprocess

import pytest

import accounts
import perf_data
import profiles
from harness import DODPROF, dodprof, run

TOTAL_LATENCY = 1000 * accounts.ROUNDS


@pytest.fixture(scope="module")
def binary(tmp_path_factory):
    return accounts.build(tmp_path_factory.mktemp("accounts"))


@pytest.fixture(scope="module")
def perf_file(binary):
    return accounts.sampled(binary).write(binary.path.with_name("perf.data"))


@pytest.fixture(scope="module")
def written(perf_file):
    path = perf_file.with_name("profile.pb.gz")
    dodprof("report", "-i", perf_file, "--pprof", path)
    return path


def pprof(*arguments):
    return run("go", "tool", "pprof", *arguments).stdout


def cumulative(*arguments):
    rows = re.findall(r"^ *\S+ +\S+% +\S+% +(\d+)\S* +\S+% +(.*)$",
                      pprof("-top", "-nodefraction=0", *arguments), re.M)
    return {name: int(value) for value, name in rows}


def test_a_stack_ends_in_the_field(written):
    assert cumulative(written) == {
        name: round(share * TOTAL_LATENCY) for name, share in {
            "[cut]": 1, "Account.balance": 0.4, "balance_of": 0.4, "Account.limit": 0.1,
            "limit_of": 0.1, "Ledger.deposits": 0.3, "deposit": 0.3,
            "Ledger.withdrawals": 0.2, "withdraw": 0.2}.items()}
    assert re.search(r"type: +Account\n +thread: +prog\n.* Account.balance\n +balance_of\n",
                     pprof("-traces", written))
    assert re.search(r"\. +16000 +\d+: +return account->balance;",
                     pprof("-list=^balance_of", written))


def test_samples_and_misses_are_further_values(written):
    assert cumulative("-sample_index=hitm", written) == {
        "Ledger.deposits": 40, "Ledger.withdrawals": 40}
    assert cumulative("-sample_index=samples", written)["Account.limit"] == 80


def test_labels_choose_a_type_a_thread_or_sharing(tmp_path):
    out = tmp_path / "out"
    data = profiles.record(profiles.with_story(profiles.game()), tmp_path)
    dodprof("report", data, "--pprof", out)
    for label in "type=Stats", "thread=counter", "sharing=false":
        assert set(cumulative(f"-tagfocus={label}", out)) == {"Stats.hits", "count", "[cut]"}
    whole = cumulative("-unit=ms", out)
    assert (whole["physics"], whole["audio"], whole["main"]) == (540, 180, 720)


def test_profiles_merge_by_build_id(binary, written, tmp_path):
    elsewhere = perf_data.Binary(shutil.copy(binary.path, tmp_path / "copy"))
    other = tmp_path / "other.pb.gz"
    dodprof("report", "-i", accounts.sampled(elsewhere).write(tmp_path / "perf.data"), "--pprof",
            other)
    assert cumulative(written, other)["Account.balance"] == 0.8 * TOTAL_LATENCY
    assert pprof("-raw", written, other).count(binary.build_id.hex()) == 1


def test_the_timer_gives_nanoseconds_and_only_estimates_of_misses(binary, tmp_path):
    data = perf_data.record_clock(tmp_path / "perf.data", binary.path)
    dodprof("report", "-i", data, "--pprof", tmp_path / "out")
    kinds = "l1_misses", "l2_misses", "llc_misses", "tlb_misses", "hitm"
    estimates = " ".join(f"estimated_{kind}/count" for kind in kinds)
    assert (f"\nsamples/count memory_time/nanoseconds[dflt] {estimates}\n"
            in pprof("-raw", tmp_path / "out"))
    profile = json.loads(dodprof("report", "-i", data, "--json").stdout)
    assert cumulative("-unit=ns", tmp_path / "out")["Account.limit"] == pytest.approx(
        profile["fields"][0]["share"] * profile["totals"]["weight"], rel=1e-3)


def test_stdout_is_written_and_only_a_profile_is_replaced(perf_file, written, tmp_path):
    piped = subprocess.run([DODPROF, "report", "-i", perf_file, "--pprof", "-"], check=True,
                           capture_output=True).stdout
    assert gzip.decompress(piped) == gzip.decompress(written.read_bytes())
    (tmp_path / "victim").write_text("kept")
    (tmp_path / "link").symlink_to("victim")
    dodprof("report", "-i", perf_file, "--pprof", written)
    for path in (tmp_path / "link", tmp_path / "victim", tmp_path / "missing/out"):
        done = dodprof("report", "-i", perf_file, "--pprof", path, check=False)
        assert done.returncode == 1 and str(path) in done.stderr
    assert (tmp_path / "victim").read_text() == "kept"


def test_a_profile_that_pprof_merged_is_not_replaced(perf_file, written, tmp_path):
    merged = tmp_path / "fleet.pb.gz"
    pprof("-proto", "-output", merged, written, written)
    before = merged.read_bytes()
    assert dodprof("report", "-i", perf_file, "--pprof", merged, check=False).returncode == 1
    assert merged.read_bytes() == before
