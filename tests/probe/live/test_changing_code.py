"""Names for code that is overwritten, moved to other memory, or generated at run time."""
import json
import os
from pathlib import Path

import pytest

from harness import BUILD, DODPROF, compile_program, dodprof, profile, run
from live import (NOBODY, attached, finish, needs_root, needs_sampling, report, samples_so_far,
                  serving, started, top_field, wait_until)

SOURCE = Path(__file__).with_name("changing_code.c")
needs_sim = pytest.mark.skipif(not (BUILD / "dodprof-sim").exists(),
                               reason="built without Valgrind's development files")


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    return compile_program(SOURCE, tmp_path_factory.mktemp("program"), "-D_GNU_SOURCE")


def plugin(folder, struct, *flags):
    return compile_program(SOURCE, folder, "-shared", "-fPIC", "-D_GNU_SOURCE", f"-DTYPE={struct}",
                           *flags, name=f"{struct}.so")


def names(found):
    return {field["name"] for field in found["fields"]}


def jit_warning(found):
    return next(warning for warning in found["warnings"] if "was in JIT code" in warning)


def attach_until_sampled(target, data):
    with attached(target.pid, data) as recorder:
        wait_until(lambda: samples_so_far(data) >= 100)
        finish(target)
        assert finish(recorder)[0] == 0
    return report(data)


@pytest.mark.parametrize("source, build_id", [pytest.param("timer", "none", marks=needs_sampling),
                                              pytest.param("sim", "sha1", marks=needs_sim)])
def test_each_build_of_an_overwritten_plugin_keeps_its_names(program, tmp_path, source, build_id):
    loaded = tmp_path / "loaded.so"
    copies = [f"cp {plugin(tmp_path, struct, f'-Wl,--build-id={build_id}')} {loaded}"
              for struct in ("Old", "New")]
    found = profile(program, "reload", loaded, *copies, record=[f"--source={source}"])
    assert {field["name"] for field in found["fields"][:2]} == {"Old.count", "New.count"}

    again = report(program.parent / "run.data", "--reanalyze")
    assert "Old.count" not in names(again)
    assert again["unnamed"][0]["reason"] == "binary not found"


@needs_sampling
@pytest.mark.parametrize("replace", ["cp", "mv"])
def test_a_build_that_was_gone_too_soon_takes_no_other_names(program, tmp_path, replace):
    plugin(tmp_path, "Old"), plugin(tmp_path, "New")
    run("sh", "-c", 'export RECORDER=$$; exec "$@"', "-", DODPROF, "record", "-o", "run.data", "--",
        program, "reload", "./loaded.so", "kill -STOP $RECORDER; cp Old.so loaded.so",
        f"{replace} New.so loaded.so; kill -CONT $RECORDER", cwd=tmp_path)
    found = report(tmp_path / "run.data")
    assert top_field(found) == "New.count"
    assert any("loaded.so" in warning for warning in found["warnings"])


@needs_sampling
@pytest.mark.parametrize("how", ["slowly", "mremap", "memfd"])
def test_remapped_text_keeps_its_names(program, how):
    assert top_field(profile(program, "remap", how)) == "Cell.count"


@needs_sim
def test_remapped_text_in_the_simulator(program):
    found = profile(program, "remap", "at once", record=["--source=sim"])
    assert top_field(found) == "Cell.count"


@needs_root
def test_text_that_was_remapped_before_an_attach(program, tmp_path):
    with serving(program, "remap", "at once", "serve") as target:
        assert top_field(attach_until_sampled(target, tmp_path / "run.data")) == "Cell.count"


@needs_sampling
@pytest.mark.parametrize("mode", ["reuse", "patch"])
def test_jit_code_does_not_take_the_names_of_what_was_there(program, tmp_path, mode):
    found = profile(program, mode, plugin(tmp_path, "Gone"))
    assert not names(found) & {"Gone.count", "Cell.count"}
    assert "/tmp/perf-PID.map" in jit_warning(found)


def record_jit(program, folder, then="own", source="timer"):
    """`then` is a command that changes the map, which it knows as $m."""
    data = folder / "run.data"
    done = dodprof("record", f"--source={source}", "-o", data, "--", program, "generate", then)
    os.unlink(done.stdout.strip())
    return report(data)


@needs_sampling
def test_the_costliest_jit_functions_are_named(program, tmp_path):
    warning = jit_warning(record_jit(program, tmp_path))
    assert r"costliest functions: spin \x1b[2J (" in warning
    assert "dropped" not in warning and "idle" not in warning


@needs_sim
def test_a_site_in_jit_code_has_its_function(program, tmp_path):
    sites = record_jit(program, tmp_path, source="sim")["sites"]
    assert r"spin \x1b[2J" in {site["function"] for site in sites if site["module"] == "[jit]"}


@needs_sampling
@pytest.mark.parametrize("then, reason", [
    ("rm $m; mkfifo $m", "is not a regular file"),
    ("mv $m {folder}/map; ln -s {folder}/map $m", "is not a regular file"),
    ("touch -d yesterday $m", "is older than the process"),
    pytest.param(f"chown {NOBODY} $m", "belongs to another user", marks=needs_root)])
def test_a_map_that_may_not_be_the_targets_is_refused(program, tmp_path, then, reason):
    found = record_jit(program, tmp_path, then.format(folder=tmp_path))
    assert any(reason in warning for warning in found["warnings"])
    assert "spin" not in json.dumps(found["warnings"])


@needs_sampling
def test_a_map_in_a_container_that_has_gone(program, tmp_path):
    contained = ["unshare", "--mount", "--pid", "--fork", "--kill-child", "sh", "-c"]
    if run(*contained, "mount -t tmpfs none /tmp", check=False).returncode:
        pytest.skip("cannot make mount and PID namespaces")
    script = "mount -t tmpfs none /tmp && exec ./prog generate own serve"
    with started(*contained, script, cwd=program.parent) as target:
        assert target.stdout.readline() == "/tmp/perf-1.map\n"
        assert target.stdout.readline() == "ready\n"
        assert "spin" in jit_warning(attach_until_sampled(target, tmp_path / "run.data"))
