"""What the reports say of when sharing went on, whose it is, and what made no finding."""
import json
import os
import re

import pytest

import profiles
from harness import dodprof

REASONS = ["too_small", "no_transfers", "not_touched", "handed_over", "not_together", "outweighed",
           "undecided"]


def report(profile, folder, *flags):
    """With each run of white space as one space."""
    done = dodprof("report", "-i", profiles.record(profile, folder), *flags, encoding="utf-8",
                   env={**os.environ, "LC_ALL": "C.UTF-8"})
    return " ".join(done.stdout.split())


def as_json(profile, folder):
    return json.loads(report(profile, folder, "--json"))


def test_an_older_profile_has_no_periods_tasks_or_suspects(tmp_path):
    found = as_json(profiles.game(), tmp_path)
    finding = found["sharing"][0]
    assert (finding["periods"], finding["ownership"], found["suspects"]) == (None, "threads", [])
    assert [party["task"] for party in finding["parties"]] == [None, None]
    assert not re.search(r" when \d| sides |Suspected", report(profiles.game(), tmp_path))


@pytest.mark.parametrize("periods, said", [
    ([[0.02, 1.97]], None),
    ([[1.5, 2]], "1.50–2.00 s"),
    ([[0, 0.25], [1.75, 2]], "0.00–0.25 s, 1.75–2.00 s"),
    ([[n / 4, n / 4 + 0.125] for n in range(5)],
     "0.00–0.12 s, 0.25–0.38 s, 0.50–0.62 s and 2 more periods"),
])
def test_a_finding_says_when_unless_it_lasted(tmp_path, periods, said):
    profile = profiles.game()
    profile["sharing"][0]["periods"] = [{"from": start, "to": end} for start, end in periods]
    assert as_json(profile, tmp_path)["sharing"][0]["periods"] == periods
    found = re.search(r" when (\d.*?) \(measured\)", report(profile, tmp_path))
    assert (found and found[1]) == said


@pytest.mark.parametrize("ownership, name, side, provenance", [
    (profiles.BY_TASKS, "tasks", "by task", "measured"),
    (profiles.BY_NONE, "none", "in element", "estimated"),
])
def test_sides_that_are_no_threads(tmp_path, ownership, name, side, provenance):
    profile = profiles.owned(profiles.game(), ownership)
    finding = as_json(profile, tmp_path)["sharing"][0]
    assert (finding["ownership"], finding["provenance"]) == (name, provenance)
    assert [(party["tid"], party["task"]) for party in finding["parties"]] == [(7, 1), (7, 2)]

    text, word = report(profile, tmp_path, "-v"), side.split()[1]
    assert f"30.0% of memory cost ({provenance})" in text
    assert f"A {word} 1 writer Stats.hits" in text and f"B {word} 2 victim Stats.limit" in text
    assert re.search(r"A \|hits#+·+ B ·+\|limit=+·", text)
    assert f"A: written {side} 1 b: read {side} 2" in text and "7 counter" not in text


def test_each_finding_has_tasks_of_its_own(tmp_path):
    profile = profiles.owned(profiles.game(), profiles.BY_TASKS)
    profile["sharing"].append({**profile["sharing"][0], "line": 0x1000, "share": 0.1})
    assert re.findall(r"(\w) task \d (?:writer|victim)", report(profile, tmp_path, "-v")) == [
        "A", "B", "C", "D"]


def test_every_reason_has_a_word_and_a_sentence(tmp_path):
    profile = profiles.with_suspects(profiles.game())
    suspects = as_json(profile, tmp_path)["suspects"]
    assert [suspect["reason"] for suspect in suspects] == REASONS
    assert suspects[0] == {
        "reason": "too_small", "why": "Any sharing here costs too little to be worth a change.",
        "fields": ["Config.depth"], "pid": 7, "line": "0x1000", "lines": 2, "share": 0.02}
    whole = report(profile, tmp_path, "--percent-limit", "0")
    assert len({suspect["why"] for suspect in suspects if suspect["why"] in whole}) == len(REASONS)


def test_the_text_has_the_costliest_suspects(tmp_path):
    profile = profiles.with_suspects(profiles.game())
    text = report(profile, tmp_path)
    assert text.index("False sharing:") < text.index("Suspected of sharing")
    assert "share of memory cost: measured Config.depth (2.0%): Any sharing here" in text
    assert "line 0x1040 (1.9%): The line was in use" in text
    assert "and 4 more suspects" in text and "0x10c0" not in text

    profile["sharing"], profile["advice"] = [], []
    text = report(profile, tmp_path)
    assert text.index("Sharing: none found.") < text.index("Config.depth (2.0%)")


def test_diff_matches_a_finding_whoever_owns_it(tmp_path):
    new = profiles.with_suspects(profiles.owned(profiles.game(), profiles.BY_TASKS))
    rows = json.loads(dodprof("diff", "--json", profiles.record(profiles.game(), tmp_path, "old"),
                              profiles.record(new, tmp_path, "new")).stdout)["sharing"]
    assert [(row["name"], row["change"]) for row in rows] == [("false: Stats.hits Stats.limit", 0)]
