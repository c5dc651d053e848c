"""The text and JSON reports, on profiles whose figures never vary."""
import json
import os
import random
import re
import subprocess

import pytest

import profiles
from harness import DODPROF, ROOT, dodprof

UTF8 = {**os.environ, "LC_ALL": "C.UTF-8", "NO_COLOR": ""}


def report(profile, folder, *flags, env=UTF8, **options):
    return dodprof("report", "-i", profiles.record(profile, folder), *flags, env=env,
                   encoding="utf-8", **options)


def squeezed(text):
    return re.sub(" +", " ", text)


def part(whole, wanted):
    return {key: whole[key] for key in wanted}


def test_json_keeps_its_contract(tmp_path):
    found = json.loads(report(profiles.game(), tmp_path, "--json").stdout)
    no_misses = {"l1_misses": None, "llc_misses": None, "tlb_misses": None, "hitm": None}
    for actual, wanted in [
        (found, {"schema": 1, "source": "timer", "transport": "bpf"}),
        (found["provenance"], {"share": "measured", "served_from": "estimated", "misses": None}),
        (found["totals"], {"samples": 8000, "lost": 0, "memory_share": 0.9, "named_share": 0.92,
                           "kernel_share": None, **no_misses}),
        (found["fields"][2], {"name": "Entity.vel", "type": "Entity", "offset": 72, "size": 8,
                              "share": 0.15, "served_from": "dram", "evidence": "flow",
                              "latency": None, **no_misses}),
        (found["sharing"][0], {"kind": "false", "line": "0x55d0c2a2c080", "share": 0.3,
                               "confirmed": True, "fields": ["Stats.hits", "Stats.limit"]}),
        (found["advice"][0], {"kind": "split", "target": "Entity",
                              "why": "move uses 16 of every 256 bytes.",
                              "code": profiles.game()["advice"][0]["code"],
                              "speedup": {"value": 1.8, "low": 1.5, "high": 2.1,
                                          "basis": "model"}}),
    ]:
        assert part(actual, wanted) == wanted
    assert [accessor["role"] for accessor in found["sharing"][0]["parties"]] == ["writer", "victim"]
    assert [member["heat"] for member in found["types"][0]["members"]] == [
        "hot", "cold", "hot", "warm", "cold"]


def keys_of(value):
    if isinstance(value, dict):
        return set(value) | keys_of(list(value.values()))
    return set().union(*map(keys_of, value)) if isinstance(value, list) else set()


def test_every_json_key_is_documented(tmp_path):
    found = json.loads(report(profiles.game(), tmp_path, "--json").stdout)
    documented = set(re.findall(r"`(\w+)`", (ROOT / "docs/json.md").read_text()))
    in_writer = set(re.findall(r'{"(\w+)",', (ROOT / "report/formats/json.c").read_text()))
    assert (keys_of(found) | in_writer) - documented == set()


@pytest.mark.parametrize("memory_share, answer", [(0.9, "Look at the false sharing"),
                                                  (0.02, "No layout change is advised")])
def test_sharing_leads_only_if_it_is_a_part_of_the_run(tmp_path, memory_share, answer):
    profile = {**profiles.game(), "advice": []}
    profile["totals"]["memory_share"] = memory_share
    assert report(profile, tmp_path).stdout.startswith(answer)


def test_text_leads_with_the_answer_and_marks_each_figure(tmp_path):
    done = report(profiles.game(), tmp_path)
    text = squeezed(done.stdout)
    assert text.startswith("Best change: split Entity, about 1.8× as fast (1.5×–2.1×, estimated")
    for wanted in ["90.0% of the run (measured); 8.0% of their cost is unnamed", "level: estimated",
                   "Entity.pos 30.0% 10.0% DRAM game.c:3", "8.0% libz.so.1 no debug information",
                   "8 checker victim Stats.limit", "_Alignas(64) long limit;", "it fits in L2"]:
        assert wanted in text
    assert not re.search("TLB|HITM|misses|\x1b", text)
    assert done.stderr == "dodprof: warning: libz.so.1 has no debug information; install it\n"


@pytest.mark.parametrize("source, mark", [(profiles.HARDWARE, "all measured"),
                                          (profiles.SIM, "all simulated")])
def test_miss_columns_keep_loads_and_stores_apart(tmp_path, source, mark):
    profile = profiles.with_misses(profiles.game(), source)
    text = squeezed(report(profile, tmp_path, "-v").stdout)
    assert mark in text and "Entity.pos 811 533 422 0" in text and "900 loads, 70 stores" in text
    assert "970" not in text and "miss rate" not in text


def test_a_miss_that_the_source_cannot_see_has_no_column(tmp_path):
    profile = profiles.with_misses(profiles.game(), profiles.HARDWARE)
    del profile["totals"]["misses"]["hitm"]
    assert "HITM" not in report(profile, tmp_path).stdout


def test_the_report_stays_short_unless_asked(tmp_path):
    profile = profiles.crowd(100)
    short = report(profile, tmp_path).stdout
    assert len(short.splitlines()) < 70 and "and 388 more fields" in short
    assert report(profile, tmp_path, "--percent-limit=0.000001").stdout.count("app::") == 388


def test_little_named_is_not_a_clean_bill(tmp_path):
    gain = {"seen": profiles.SEEN_PART, "why": "most of the memory cost has no name"}
    profile = {"totals": {"samples": 900, "weight": 1e9, "memory_share": 0.5, "named_share": 0},
               "coverage": {"sharing": {"seen": profiles.SEEN_ALL}, "gain": gain}}
    assert report(profile, tmp_path).stdout.startswith("No advice: most of the memory cost has no")


def test_colour_and_ascii(tmp_path):
    assert "\x1b[1;36m" in report(profiles.game(), tmp_path, "--color=always").stdout
    assert report(profiles.game(), tmp_path, "-v", env={**UTF8, "LC_ALL": "C"}).stdout.isascii()


def replace_strings(value, text):
    if isinstance(value, dict):
        return {key: replace_strings(item, text) for key, item in value.items()}
    if isinstance(value, list):
        return [replace_strings(item, text) for item in value]
    return text if isinstance(value, str) else value


@pytest.mark.parametrize("flag", ["-v", "--json"])
def test_no_string_of_a_recording_reaches_the_terminal_raw(tmp_path, flag):
    done = report(replace_strings(profiles.game(), '\x1b[2J\x9b\r\u202e"%n'), tmp_path, flag)
    assert "x1b[2J" in done.stdout
    assert not re.search("[\x1b\x9b\r\u202e]|u001[bB]", done.stdout + done.stderr)


def test_a_damaged_cache_falls_back_to_the_samples(tmp_path):
    profile = profiles.game()
    profile["fields"][0]["type"] = 99
    done = report(profile, tmp_path, "--json")
    assert 'bad "type"' in done.stderr and json.loads(done.stdout)["fields"] == []


def slots_of(value):
    items = value.items() if isinstance(value, dict) else enumerate(value)
    for key, item in items:
        yield value, key
        if isinstance(item, (dict, list)):
            yield from slots_of(item)


def test_odd_values_in_a_cache_never_crash_a_report(tmp_path):
    dice = random.Random(1)
    odd = [0, 0, 0, 1, 1, 2, 3, -1, 4096, 1 << 30, 1 << 55, 1e300, None, None, None]
    for _ in range(60):
        profile = json.loads(json.dumps(profiles.game()))
        for holder, key in dice.sample(list(slots_of(profile)), 3):
            holder[key] = dice.choice(odd)
        assert report(profile, tmp_path, "-v", timeout=20).stdout


@pytest.mark.parametrize("flags, message", [
    (["--json", "--stdio"], "only one of"), (["--time=3"], "FROM,TO"), (["--time=3,1"], "later"),
    (["--time=nan,"], "FROM,TO"), (["--tid=1,,2"], "list of ids"), (["--pid=-4"], "list of ids"),
    (["--color=pink"], "auto, always and never"), (["--debug-dir=/no/such"], "not a folder"),
    (["--percent-limit=200"], "0 to 100"), (["a.data", "b.data"], "use diff")])
def test_bad_options_are_usage_errors(tmp_path, flags, message):
    done = dodprof("report", *flags, check=False, cwd=tmp_path)
    assert done.returncode == 2 and message in done.stderr and not done.stdout


def test_a_missing_file_and_a_full_disk_are_failures(tmp_path):
    done = dodprof("report", check=False, cwd=tmp_path)
    assert done.returncode == 1 and "dodprof.data" in done.stderr
    with open("/dev/full", "w") as full:
        done = subprocess.run([DODPROF, "report", profiles.record(profiles.game(), tmp_path)],
                              stdout=full, stderr=subprocess.PIPE, text=True)
    assert done.returncode == 1 and "No space left" in done.stderr


def test_a_broken_rule_fails_after_the_report(tmp_path):
    done = report(profiles.game(), tmp_path, "--json", "--fail-on=false-sharing", check=False)
    assert done.returncode == 3 and json.loads(done.stdout)["sharing"]
    assert report(profiles.game(), tmp_path, "--fail-on=true-sharing", check=False).returncode != 3


def test_a_pointer_is_not_as_hot_as_the_memory_behind_it(tmp_path):
    profile = profiles.game()
    profile["fields"][0].update(name="Entity.pos[]", kind=profiles.BEHIND)
    members = json.loads(report(profile, tmp_path, "--json").stdout)["types"][0]["members"]
    assert [member["heat"] for member in members] == ["cold", "cold", "hot", "warm", "cold"]
    text = squeezed(report(profile, tmp_path, "-v").stdout)
    assert " pos 8 B cold 0% · ·\n behind it 40.0% RW ·\n" in text
    assert "behind its pointers, with 40.0% of memory cost" in text


def test_a_limit_of_zero_lists_every_field(tmp_path):
    profile = profiles.game()
    profile["fields"][-1]["share"] = 0.0001
    assert "and 1 more field, which" in report(profile, tmp_path).stdout
    text = report(profile, tmp_path, "--percent-limit", "0").stdout
    assert "Config.depth" in text and "more field" not in text
