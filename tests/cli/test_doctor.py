"""What doctor says must be what record then finds."""
import re

import pytest

from harness import dodprof, run
from live import AS_NOBODY, needs_ordinary_sampling, public_folder

FLAGS = {
    "hardware": ["--source=hardware"],
    "timer through eBPF": ["--source=timer", "--transport=bpf"],
    "timer through a perf ring": ["--source=timer", "--transport=perf"],
}


def verdicts(text):
    return {name: (answer == "yes", detail)
            for name, answer, detail in re.findall(r"^  (.+?) +(yes|no) +(.*)$", text, re.M)}


@pytest.mark.parametrize("who", [{}, AS_NOBODY], ids=["this user", "an ordinary user"])
def test_a_source_records_exactly_when_doctor_says_so(who):
    with public_folder() as folder:
        said = verdicts(run("./dodprof", "doctor", cwd=folder, check=False, **who).stdout)
        for name, flags in FLAGS.items():
            done = run("./dodprof", "record", *flags, "true", cwd=folder, check=False, **who)
            works, detail = said[name]
            assert works == (done.returncode == 0), done.stderr
            assert works or detail in done.stderr


@needs_ordinary_sampling
def test_an_ordinary_user_is_told_the_command_that_gives_more():
    with public_folder() as folder:
        said = verdicts(run("./dodprof", "doctor", cwd=folder, **AS_NOBODY).stdout)
    assert said["timer through a perf ring"][0]
    assert "sudo" in said["timer through eBPF"][1] and "sudo" in said["other users' processes"][1]


@pytest.mark.parametrize("words", [["extra"], ["--source=timer"], ["--self-test", "--source=x"]])
def test_bad_options_are_refused(words):
    done = dodprof("doctor", *words, check=False)
    assert (done.returncode, done.stdout) == (2, "")
