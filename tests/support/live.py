"""What the tests of launching and attaching share: a subject, and ways to wait for it."""
import json
import os
import shutil
import subprocess
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

import pytest

from harness import BUILD, DODPROF, dodprof

SUBJECT = BUILD / "tests/probe/subject"
NOBODY = 65534
PARANOID = int(Path("/proc/sys/kernel/perf_event_paranoid").read_text())

needs_root = pytest.mark.skipif(os.geteuid() != 0, reason="only root can do this")
needs_ordinary_sampling = pytest.mark.skipif(
    PARANOID > 2, reason="perf_event_paranoid forbids an ordinary user to sample")
needs_sampling = pytest.mark.skipif(
    os.geteuid() != 0 and PARANOID > 2, reason="perf_event_paranoid forbids sampling")
needs_two_cpus = pytest.mark.skipif(len(os.sched_getaffinity(0)) < 2, reason="there is one CPU")

AS_NOBODY = {"user": NOBODY, "group": NOBODY, "extra_groups": []} if os.geteuid() == 0 else {}


@contextmanager
def public_folder():
    """A folder that anyone may use, with copies of dodprof and the subject."""
    with tempfile.TemporaryDirectory() as folder:
        os.chmod(folder, 0o777)
        for program in DODPROF, SUBJECT:
            shutil.copy(program, folder)
        yield Path(folder)


@contextmanager
def started(*command, **options):
    """A process with pipes for all three streams, which is killed if the test leaves it running."""
    with subprocess.Popen([str(word) for word in command], stdin=subprocess.PIPE,
                          stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True,
                          **options) as process:
        try:
            yield process
        finally:
            process.kill()


@contextmanager
def serving(*command, **options):
    """A subject that has said it is ready."""
    with started(*command, **options) as process:
        assert process.stdout.readline() == "ready\n"
        yield process


@contextmanager
def attached(pid, data, *flags, program=DODPROF, **options):
    """A recorder that has begun to sample."""
    with started(program, "record", "--source=timer", "-p", pid, "-o", data, *flags,
                 **options) as recorder:
        line = recorder.stderr.readline()
        assert "using the timer source" in line, line
        yield recorder


def finish(process, feed=None):
    """Ends its input, and returns its exit status and what it says on stderr from now on."""
    if feed:
        process.stdin.write(feed)
    process.stdin.close()
    errors = process.stderr.read()
    return process.wait(60), errors


def wait_until(condition, pause=0.02):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(pause)


def count_perf_events(pid):
    count = 0
    for entry in os.scandir(f"/proc/{pid}/fd"):
        try:
            count += os.readlink(entry) == "anon_inode:[perf_event]"
        except FileNotFoundError:
            pass
    return count


def report(data, *flags):
    return json.loads(dodprof("report", "-i", data, "--json", *flags).stdout)


def samples_so_far(data):
    done = dodprof("report", "-i", data, "--json", check=False)
    return 0 if done.returncode else json.loads(done.stdout)["totals"]["samples"]


def top_field(profile):
    return profile["fields"][0]["name"]
