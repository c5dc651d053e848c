"""dodprof diff and report --fail-on."""
import json
import re

import pytest

import profiles
from harness import dodprof


def tuned():
    """The game with its false sharing gone, and all else costing what it did."""
    profile = profiles.game()
    profile["totals"].update(weight=1.8e9 * 0.7, samples=5600)
    for row in profile["types"] + profile["fields"] + profile["unnamed"]:
        row["share"] = 0 if row.get("name", "").startswith("Stats") else row["share"] / 0.7
    profile["types"][1]["size"] = 128
    profile["sharing"], profile["advice"] = [], profile["advice"][:1]
    return profile


def diff(folder, old, new, *options):
    return dodprof("diff", profiles.record(old, folder, "old"), profiles.record(new, folder, "new"),
                   *options).stdout


def test_costs_are_compared_and_not_shares(tmp_path):
    result = json.loads(diff(tmp_path, profiles.game(), tuned(), "--json"))
    fields = {row["name"]: row for row in result["fields"]}
    assert result["unit"] == "milliseconds" and result["total"]["change"] == pytest.approx(-540)
    assert result["fields"][0]["name"] == "Stats.hits" and fields["Stats.hits"]["clear"]
    assert fields["Entity.pos"]["change"] == pytest.approx(0, abs=1e-6)
    assert not fields["Entity.pos"]["clear"]
    assert result["sharing"][0]["new"] is None

    text = diff(tmp_path, profiles.game(), tuned())
    assert "Memory cost (measured): 1.8 s to 1.26 s, -30%" in text
    assert re.search(r"Stats +540 ms +0 ms +-100% +size 16 B to 128 B", text)
    assert re.search(r"false: Stats.hits Stats.limit +540 ms +- +gone", text)


def test_attaches_are_compared_for_each_cpu_second(tmp_path):
    old, new = profiles.game(), profiles.game()
    old["run"]["attached"] = new["run"]["attached"] = 1
    new["totals"].update(weight=3 * old["totals"]["weight"], seconds=6, samples=24000)
    new["sharing"], new["advice"] = [], []
    result = json.loads(diff(tmp_path, old, new, "--json"))
    assert (result["unit"], result["total"]["new"]["cost"]) == ("milliseconds_per_cpu_second", 900)
    assert not any(row["clear"] for row in result["fields"])
    assert [row["fate"] for row in result["sharing"]] == ["went"]
    text = " ".join(diff(tmp_path, new, old).split())
    assert "for each CPU second" in text and "Appeared: false sharing: Stats.hits" in text


def test_different_sources_are_compared_by_share(tmp_path):
    text = diff(tmp_path, profiles.game(), profiles.with_misses(tuned(), profiles.SIM))
    assert "not in one unit" in text and re.search(r"Entity.pos +40.0% +57.1%", text)


def test_diff_needs_two_recordings(tmp_path):
    assert dodprof("diff", "one", check=False).returncode == 2
    done = dodprof("diff", cwd=tmp_path, check=False)
    assert done.returncode == 1 and "dodprof.data.old" in done.stderr


@pytest.mark.parametrize("rule, status, said", [
    ("false-sharing", 3, "Stats.hits, Stats.limit"),
    ("false-sharing=25%", 3, "30.0%"),
    ("false-sharing=35", 0, ""),
    ("true-sharing", 0, ""),
    ("gain=50%", 3, "split Entity"),
    ("gain>90", 0, ""),
    ("gain=90,false-sharing", 3, "Stats.hits"),
    ("gain", 2, "gain=10%"),
    ("gain=2x", 2, "cannot read"),
    ("", 2, "cannot read"),
])
def test_rules_have_their_own_status(tmp_path, rule, status, said):
    done = dodprof("report", "-i", profiles.record(profiles.game(), tmp_path), "--json",
                   "--fail-on", rule, check=False)
    assert done.returncode == status and said in done.stderr
    assert status == 2 or json.loads(done.stdout)["schema"] == 1


def slight(memory_share, advised=False):
    """False sharing with a tenth of the memory cost."""
    profile = profiles.game()
    profile["totals"]["memory_share"], profile["sharing"][0]["share"] = memory_share, 0.1
    profile["advice"] = profile["advice"] if advised else []
    return profile


@pytest.mark.parametrize("profile, rule, status, said", [
    (slight(0.41), "false-sharing", 3, "10.0% of memory cost)"),
    (slight(0.39), "false-sharing", 0, "under 4% of the run"),
    (slight(0.39, advised=True), "false-sharing", 3, "10.0%"),
    (slight(0.39), "false-sharing=0", 3, "10.0%"),
    (slight(0.39), "false-sharing,false-sharing=9%", 3, "10.0%"),
    (slight(0.41), "false-sharing=50%,false-sharing", 3, "10.0%"),
    (profiles.owned(slight(0.41), profiles.BY_NONE), "false-sharing", 3, "cost, estimated)"),
])
def test_the_bare_rule_spares_what_earns_no_advice(tmp_path, profile, rule, status, said):
    done = dodprof("report", "-i", profiles.record(profile, tmp_path), "--fail-on", rule,
                   check=False)
    assert done.returncode == status and said in done.stderr


def blinded(profile, what):
    profile["coverage"][what] = {"seen": profiles.SEEN_PART, "why": "it was dark; light a lamp"}
    return profile


@pytest.mark.parametrize("profile, rule, status", [
    (blinded(tuned(), "sharing"), "false-sharing", 1),
    (blinded(tuned(), "sharing"), "true-sharing=5", 1),
    (blinded(slight(0.39), "sharing"), "false-sharing", 1),
    (blinded(tuned(), "gain"), "gain=90", 1),
    (blinded(tuned(), "gain"), "false-sharing", 0),
    (blinded(profiles.game(), "sharing"), "false-sharing", 3),
])
def test_a_run_that_could_not_see_does_not_pass(tmp_path, profile, rule, status):
    done = dodprof("report", "-i", profiles.record(profile, tmp_path), "--fail-on", rule,
                   check=False)
    assert done.returncode == status
    assert ("cannot judge" in done.stderr and "light a lamp" in done.stderr) == (status == 1)


def test_none_found_and_gone_are_said_only_where_it_looked(tmp_path):
    blind = blinded(tuned(), "sharing")
    for profile, looked in (tuned(), True), (blind, False):
        text = dodprof("report", "--stdio", "-i", profiles.record(profile, tmp_path)).stdout
        assert ("none found" in text, "light a lamp" in text) == (looked, not looked)
    text = diff(tmp_path, profiles.game(), blind)
    assert re.search(r"false: Stats.hits Stats.limit +540 ms +- +unknown", text)
    assert "light a lamp" in text
    result = json.loads(diff(tmp_path, profiles.game(), blind, "--json"))
    assert not result["sharing"][0]["clear"]
    assert result["new"]["coverage"]["sharing"]["seen"] == "part"
