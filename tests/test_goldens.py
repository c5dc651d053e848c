"""Whole reports of recordings in each format. tests/fixtures/README.md describes them.

After a deliberate change, `make goldens` rewrites the expected reports.
"""
import difflib
import json
import lzma
import os
import re

import pytest

from harness import ROOT, dodprof

FIXTURES = ROOT / "tests/fixtures"
RECORDINGS = sorted(FIXTURES.glob("v*/*.data"))
RELEASED = sorted(FIXTURES.glob("v1/*.data"))
assert RELEASED
each_recording = pytest.mark.parametrize("recording", RECORDINGS, ids=lambda path: path.stem)


@pytest.fixture(scope="module")
def binaries(tmp_path_factory):
    folder = tmp_path_factory.mktemp("binaries")
    for packed in FIXTURES.glob("programs/*.xz"):
        (folder / packed.stem).write_bytes(lzma.decompress(packed.read_bytes()))
    return folder


def output(*arguments):
    return dodprof(*arguments, cwd=FIXTURES, env={**os.environ, "LC_ALL": "C.UTF-8"},
                   encoding="utf-8").stdout


def rounded(number):
    """The last digits depend on the compiler and on libm."""
    return float(f"{float(number):.5g}")


def condensed(text):
    """JSON without its nulls, and with each innermost object or array on one line."""
    report = json.loads(text, parse_float=rounded, object_hook=lambda members: {
        key: value for key, value in members.items() if value is not None})
    text = json.dumps(report, indent=1, ensure_ascii=False)
    return re.sub(r"[{\[]\n(?:.*[^{\[\n]\n)+? *[}\]]",
                  lambda found: re.sub(r"\n *", " ", found[0]), text) + "\n"


def reports(recording, *flags):
    command = ["report", "-i", recording, *flags]
    return {"txt": output(*command, "--stdio", "--verbose"),
            "json": condensed(output(*command, "--json"))}


def difference(old, new, context):
    lines = difflib.unified_diff(old.splitlines(True), new.splitlines(True), n=context)
    return "".join("@@\n" if line.startswith("@@") else line for line in list(lines)[2:])


def check(name, text):
    golden = FIXTURES / "goldens" / name
    if os.environ.get("DODPROF_WRITE_GOLDENS"):
        golden.write_text(text, encoding="utf-8")
    changes = difference(golden.read_text(encoding="utf-8"), text, context=2)
    if changes:
        pytest.fail(f"{name} differs; if that is meant, run `make goldens`\n{changes}", False)


@each_recording
def test_the_stored_profile(recording):
    for suffix, text in reports(recording).items():
        check(f"{recording.stem}.{suffix}", text)


@each_recording
def test_a_fresh_analysis(recording, binaries):
    """Its golden is the difference from the stored profile's, so it shows what the analyzer of
    today says that the release's did not."""
    stored, fresh = reports(recording), reports(recording, "--debug-dir", binaries)
    assert json.loads(fresh["json"])["totals"]["named_share"] > 0.5
    check(f"{recording.stem}.fresh.diff",
          "".join(f"# {suffix}\n" + difference(stored[suffix], fresh[suffix], context=0)
                  for suffix in stored))


def test_an_older_analysis_says_so_until_it_is_replaced():
    command = "report", "-i", FIXTURES / "v1/layouts-bpf.data", "--json"
    assert "use dodprof report --reanalyze" in dodprof(*command).stderr
    afresh = dodprof(*command, "--reanalyze")
    assert "older" not in afresh.stderr
    # Its binary is not at hand.
    assert json.loads(afresh.stdout)["totals"]["named_share"] < 0.5


def test_two_processes_share_their_mapping_but_not_their_globals(binaries):
    found = json.loads(output("report", "-i", "v2/processes-bpf.data", "--json",
                              "--debug-dir", binaries))
    assert [(each["kind"], sorted(each["fields"]), each["confirmed"]) for each in found["sharing"]
            ] == [("false", ["scoreboard.refused", "scoreboard.served"], True)]
    assert found["coverage"]["sharing"]["seen"] == "all"


def test_the_brief_report():
    check("brief.txt", output("report", "-i", "v1/layouts-bpf.data", "--stdio", "--ascii"))


def test_a_comparison():
    pair = "v1/threads-perf.data", "v1/threads-false-bpf.data"
    check("diff.txt", output("diff", *pair))
    check("diff.json", condensed(output("diff", "--json", *pair)))


def losses(old, new, path=""):
    """The values of `old` that `new` lacks or has changed. It may have further keys."""
    if isinstance(old, dict) and isinstance(new, dict):
        for key in old:
            yield from losses(old[key], new.get(key, "(missing)"), f"{path}.{key}")
    elif isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        for index, pair in enumerate(zip(old, new)):
            yield from losses(*pair, f"{path}[{index}]")
    elif old != new or isinstance(old, bool) != isinstance(new, bool):
        yield path, old, new


@pytest.mark.parametrize("recording", RELEASED, ids=lambda path: path.stem)
def test_every_key_and_figure_of_the_release_is_kept(recording):
    released = json.loads(lzma.decompress(recording.with_suffix(".json.xz").read_bytes()))
    command = "report", "-i", recording, "--json"
    assert list(losses(released, json.loads(output(*command, "--keep-arguments")))) == []
    by_default = losses(released, json.loads(output(*command)))
    assert {path for path, _, _ in by_default} <= {".run.command"}
