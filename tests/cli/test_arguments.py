"""A program's arguments stay out of every file and output, unless the user asks for them."""
import gzip
import json
import shutil
from pathlib import Path

import pytest

import perf_data
import recordings
from harness import PLUGIN, compile_program, dodprof, run, run_perf
from live import needs_sampling, report, serving

SECRET = "s3cr3t"
SOURCES = [pytest.param("timer", marks=needs_sampling), "sim"]


@pytest.fixture(scope="module")
def titled(tmp_path_factory):
    return compile_program(Path(__file__).parent / "programs/titled.c",
                           tmp_path_factory.mktemp("titled"), name="my server")


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def shown(data, *flags):
    runs = [dodprof("report", "-i", data, *flags, *more)
            for more in (["--stdio"], ["-v"], ["--json"], ["--json", "--time=0,"], ["--pprof=p"])]
    runs += [dodprof("diff", *flags, *more, data, data) for more in ([], ["--json"])]
    return "".join(done.stdout + done.stderr for done in runs) + str(gzip.open("p").read())


def stored(data):
    return str([content for _, _, content in recordings.frames(data)])


def command(data, *flags):
    return report(data, *flags)["run"]["command"]


@pytest.mark.parametrize("source", SOURCES)
@pytest.mark.parametrize("words, expected", [
    (["./my server", SECRET], "./my server (1 argument)"),
    (["env", f"TOKEN={SECRET}", "./my server", SECRET], "env (3 arguments)"),
    (["sh", "-c", f"'./my server' {SECRET}; kill -SEGV $$"], "sh (2 arguments)"),
])
def test_a_launch_keeps_the_name_and_the_count(titled, source, words, expected):
    shutil.copy(titled, ".")
    done = dodprof("--source", source, *words, check=False)
    assert command("dodprof.data") == command("dodprof.data", "--keep-arguments") == expected
    assert SECRET not in done.stdout + done.stderr + stored("dodprof.data") + shown("dodprof.data")


@pytest.mark.parametrize("source", SOURCES)
def test_arguments_are_kept_on_request(source):
    dodprof("record", "--source", source, "--keep-arguments", "true", "a b", SECRET)
    assert command("dodprof.data") == command("dodprof.data", "--time=0,") == f"true a b {SECRET}"


@needs_sampling
def test_an_attach_does_not_trust_the_title(titled):
    with serving(titled, SECRET) as target:
        done = dodprof("-p", target.pid, "-d", 0.3)
        top = dodprof("top", "-p", target.pid, "-w", 1, "-d", 0.6)
        kept = dodprof("top", "-p", target.pid, "-w", 1, "-d", 0.6, "--keep-arguments")
    assert command("dodprof.data").startswith("my server (") and "my server (" in top.stdout
    assert SECRET not in str([done, top]) + stored("dodprof.data") + shown("dodprof.data")
    assert SECRET in kept.stdout


@pytest.mark.parametrize("line, attached, expected", [
    (f"./router --token={SECRET} 3", False, "./router (2 arguments)"),
    (f"./my dir/router {SECRET}", False, "./my dir/router (1 argument)"),
    (f"env TOKEN={SECRET} ./router", False, "env (2 arguments)"),
    (f"router: worker {SECRET}", True, "router (2 arguments)"),
    (f"db://app:{SECRET}@host/router idle", True, "a process (1 argument)"),
    (SECRET, True, "a process"),
])
def test_a_released_recording_shows_its_arguments_only_on_request(line, attached, expected):
    def change(text):
        profile = json.loads(text)
        profile["run"].update(command=line, attached=int(attached))
        for site in profile["sites"]:
            site["module"] = "/opt/my dir/router"
        return json.dumps(profile).encode()

    Path("old.data").write_bytes(recordings.with_profile(recordings.RELEASED_TIMER, change))
    assert command("old.data") == expected and SECRET not in shown("old.data")
    assert command("old.data", "--keep-arguments") == line
    assert SECRET in dodprof("diff", "--keep-arguments", "old.data", "old.data").stdout


def test_perf_data_shows_its_arguments_only_on_request():
    script = f"i=0; while [ $i -lt 50000 ]; do i=$((i+1)); done # {SECRET}"
    perf_data.record_clock("perf.data", "true")  # skips where perf cannot run
    run("perf", "record", "-N", "--no-bpf-event", "-e", "cpu-clock:u", "-o", "perf.data",
        "sh", "-c", script, "--", SECRET)
    assert command("perf.data") == "sh (4 arguments)" and SECRET not in shown("perf.data")
    assert command("perf.data", "--keep-arguments").endswith(f"sh -c {script} -- {SECRET}")
    run_perf("perf", "script", "-i", "perf.data", "--dlfilter", PLUGIN, cwd=".")
    assert command("dodprof.data") == "perf script" and SECRET not in stored("dodprof.data")


@pytest.mark.parametrize("words", [[f"TOKEN={SECRET}", "true"], [f"./game --token {SECRET}"],
                                   [f"--token={SECRET}", "true"], ["./absent", SECRET]])
def test_a_slip_does_not_echo_them(words):
    done = dodprof("record", *words, check=False)
    assert done.returncode and "dodprof: " in done.stderr and SECRET not in done.stderr
