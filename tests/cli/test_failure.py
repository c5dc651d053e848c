"""Closed streams, a lack of memory and huge structs: dodprof copes, or fails cleanly."""
import json
import os
import resource
import signal
import subprocess
from pathlib import Path

import pytest

from harness import DODPROF, compile_program, dodprof, run
from live import SUBJECT, needs_sampling, report
from recordings import RELEASED_SIM
from terminal import Terminal

SOURCES = [pytest.param("timer", marks=needs_sampling), "sim"]
needs_own_allocator = pytest.mark.skipif(
    "libasan" in run("ldd", DODPROF).stdout or b"__asan_init" in DODPROF.read_bytes(),
    reason="a sanitizer cannot run in a limited address space")


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def broken_pipe():
    reader, writer = os.pipe()
    os.close(reader)
    yield writer
    os.close(writer)


def assert_recorded_whole():
    assert os.listdir() == ["dodprof.data"]
    warnings = report("dodprof.data", "--time=0,")["warnings"]
    assert not [line for line in warnings if "record again for" in line or "damaged" in line]


@pytest.mark.parametrize("source", SOURCES)
@pytest.mark.parametrize("streams", ["2>&-", ">&-", "<&-", "<&- >&- 2>&-", "2>/dev/full"])
def test_an_unusable_stream_costs_no_recording_and_is_the_targets_too(source, streams):
    probe = "s=8; for n in 0 1 2; do [ -e /proc/$$/fd/$n ] && s=$((s + (1 << n))); done; exit $s"
    alone = run("sh", "-c", f'"$@" {streams}', "sh", "sh", "-c", probe, check=False)
    done = run("sh", "-c", f'"$@" {streams}', "sh", DODPROF, "record", "--source", source,
               "sh", "-c", probe, check=False)
    assert done.returncode == alone.returncode
    assert_recorded_whole()


@pytest.mark.parametrize("source", SOURCES)
def test_a_broken_stderr_costs_no_recording_and_the_target_keeps_its_sigpipe(source, broken_pipe):
    done = subprocess.run([DODPROF, "record", "--source", source, "sh", "-c", "echo >&2"],
                          stderr=broken_pipe)
    assert done.returncode == 128 + signal.SIGPIPE
    assert_recorded_whole()


@pytest.mark.parametrize("stream", [">&-", ">/dev/full"])
def test_a_report_that_cannot_be_shown_is_still_recorded(stream):
    done = run("sh", "-c", f'"$0" true {stream}', DODPROF, check=False)
    assert done.returncode == 1 and "cannot write the report" in done.stderr
    assert_recorded_whole()


def test_a_reader_that_leaves_ends_the_report_quietly(broken_pipe):
    dodprof("record", "--source=sim", SUBJECT, "spin", 20)
    done = subprocess.run([DODPROF, "report"], stdout=broken_pipe, stderr=subprocess.PIPE)
    assert (done.returncode, done.stderr) == (-signal.SIGPIPE, b"")


def with_memory(megabytes, *arguments):
    limit = int(megabytes * 2**20)
    return dodprof(*arguments, check=False,
                   preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (limit, limit)))


def least_memory():
    """Below this the loader fails, before dodprof has a say."""
    return next(size for size in range(4, 500) if not with_memory(size, "--version").returncode)


@needs_own_allocator
@pytest.mark.parametrize("flags", [[], ["--reanalyze"]], ids=["stored", "afresh"])
def test_under_any_memory_limit_a_report_is_right_or_says_why_not(flags):
    dodprof("record", "--source=sim", SUBJECT, "spin", 20)
    expected, size, failures = report("dodprof.data", *flags), least_memory(), 0
    while (done := with_memory(size, "report", "--json", *flags)).returncode:
        assert done.returncode == 1 and "raise ulimit -v" in done.stderr, (size, done.stderr)
        size, failures = size * 1.04, failures + 1
    assert failures and json.loads(done.stdout) == expected


@needs_own_allocator
@pytest.mark.parametrize("fault, status", [
    ("setrlimit(RLIMIT_AS, &(struct rlimit){0}); *(volatile char *)alloca(1 << 20) = 0", 1),
    ("*(volatile char *)8 = 0", -signal.SIGSEGV),
], ids=["the stack cannot grow", "a bug"])
def test_only_a_fault_for_lack_of_memory_is_reported_as_that(fault, status):
    Path("fault.c").write_text("#include <alloca.h>\n#include <sys/resource.h>\n"
                               f"void g_option_context_new(void) {{ {fault}; }}\n")
    library = compile_program("fault.c", Path.cwd(), "-O0", "-shared", "-fPIC")
    done = dodprof("report", env={**os.environ, "LD_PRELOAD": str(library)}, check=False)
    assert (done.returncode, "out of memory" in done.stderr) == (status, status == 1)


@needs_own_allocator
@needs_sampling
def test_under_any_memory_limit_a_recorder_keeps_the_earlier_recording():
    Path("dodprof.data").write_bytes(RELEASED_SIM.read_bytes())
    size = least_memory()
    while (done := with_memory(size, "record", "--source=timer", "true")).returncode:
        assert done.returncode == 1 and "ulimit -v" in done.stderr, (size, done.stderr)
        size *= 1.1
    assert Path("dodprof.data.old").read_bytes() == RELEASED_SIM.read_bytes()
    assert not [name for name in os.listdir() if name.startswith(".")]


@needs_own_allocator
@needs_sampling
def test_the_tui_gives_the_terminal_back_when_memory_runs_out():
    with subprocess.Popen([SUBJECT, "spin", "60000"]) as target:
        try:
            # With one arena, no thread has address space in reserve.
            with Terminal(DODPROF, "top", "-p", target.pid,
                          env={"MALLOC_ARENA_MAX": "1"}) as terminal:
                terminal.expect("live")
                resource.prlimit(terminal.pid, resource.RLIMIT_AS, (0, 0))
                terminal.resize(900, 900)
                terminal.expect("out of memory", "modes restored", "exit 1")
                assert terminal.show("alternate_on") == "0"
        finally:
            target.kill()


@pytest.mark.parametrize("element, step", [("*table[i]", 500), ("table[0][i]", 500),
                                           ("*table[i]", 20)])
def test_a_wide_struct_does_not_flood_the_report(tmp_path, element, step):
    members = "".join(f"int m{i};\n" for i in range(10000))
    uses = "".join(f"e->m{i}++;\n" for i in range(0, 10000, step))
    Path("wide.c").write_text(f"""#include <stdlib.h>
        struct Wide {{ {members} }} *table[1000];
        int main(void) {{
            struct Wide *all = calloc(1000, sizeof *all);
            for (int i = 0; i < 1000; i++) table[i] = all + i * 377 % 1000;
            for (int round = 0; round < {step // 10}; round++)
                for (int i = 0; i < 1000; i++) {{ volatile struct Wide *e = &{element}; {uses} }}
        }}""")
    program = compile_program(tmp_path / "wide.c", tmp_path, "-O1")
    dodprof("record", "--source=sim", "--l2=256K,8", "--llc=512K,16", program)
    assert "int m9998;" in report("dodprof.data")["advice"][0]["code"]
    text = dodprof("report").stdout
    assert f"int m{step};" in text and "members, from m" in text and "Abridged" in text
    for output, most in (text, 150), (dodprof("report", "-v").stdout, 600):
        assert len(output.splitlines()) < most and max(map(len, output.splitlines())) < 200
    patch = dodprof("patch", check=False).stdout
    assert patch.startswith("--- ") or len(patch.splitlines()) < 150
