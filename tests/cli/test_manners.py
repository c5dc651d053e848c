import os
import re

import pytest

from harness import DODPROF, ROOT, dodprof, run

COMMANDS = sorted({path.stem[4:] for path in ROOT.glob("cli/commands/cmd_*.c")} - {"profile"})


def test_help_lists_every_command():
    assert sorted(re.findall(r"^  ([a-z]+)  +[A-Z]", dodprof("--help").stdout, re.M)) == COMMANDS
    assert re.fullmatch(r"dodprof \d+\.\d+\.\d+\n", dodprof("--version").stdout)
    assert dodprof(check=False).returncode == 2


@pytest.mark.parametrize("command", COMMANDS)
def test_each_command_has_examples(command):
    assert f"dodprof {command}" in dodprof("help", command).stdout.split("Examples:")[1]


@pytest.mark.parametrize("typed, suggestion", [
    (["recrod"], "dodprof record?"),
    (["rep"], "dodprof report?"),
    (["report", "--jsno"], "--json?"),
    (["record", "--freq=99", "true"], "--frequency?"),
    (["--sorce", "sim", "true"], "--source?"),
    (["report", "--zebra"], "see dodprof report --help"),
])
def test_a_slip_gets_a_suggestion(typed, suggestion):
    done = dodprof(*typed, check=False)
    assert done.returncode == 2 and suggestion in done.stderr


@pytest.mark.parametrize("typed", [["--", "report"], ["./report"], ["reprot"]])
def test_a_program_may_be_named_like_a_command(tmp_path, typed):
    program = tmp_path / typed[-1]
    program.write_text('#!/bin/sh\necho "I ran with $1"\n')
    program.chmod(0o755)
    environment = {**os.environ, "PATH": f"{tmp_path}:{os.environ['PATH']}"}
    assert "I ran with --help" in dodprof(*typed, "--help", cwd=tmp_path, env=environment).stdout


def test_lost_output_is_a_failure():
    done = run("sh", "-c", '"$0" --version > /dev/full', DODPROF, check=False)
    assert done.returncode == 1 and "No space left" in done.stderr
