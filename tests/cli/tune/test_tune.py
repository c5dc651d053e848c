"""What tune keeps, and on what evidence."""
import shlex
import shutil

import pytest

from harness import dodprof, run
from tuning import BUILD, FASTER, IF_PATCHED, ORIGINAL, SLOWER, new_project, tune


@pytest.fixture
def source(tmp_path):
    return new_project(tmp_path)


def test_a_gain_is_kept_also_behind_a_script(source):
    script = source.with_name("start")
    script.write_text("#!/bin/sh\nexec ./stats\n")
    script.chmod(0o755)
    said = tune(source, FASTER, "--yes", program="./start").stdout
    assert "Result: faster" in said and "95% interval" in said and "kept     pad Stats" in said
    assert "exit status, stdout (but for 1 value that varies), stderr; it writes no file" in said
    assert b"_Alignas(64) volatile long misses;" in source.read_bytes()
    assert sorted(path.name for path in source.parent.iterdir()) == ["start", "stats", "stats.c"]


@pytest.mark.parametrize("build, result", [
    (SLOWER, "slower"),
    ("test -e stats || " + BUILD, "no clear difference: the build left the program as it was"),
    (FASTER + " -DIF_PADDED=stats.hits++", "stdout changed: line 1 had '600000'"),
    (FASTER + " '-DIF_PADDED=return 3'", "now ends with exit status 3"),
    (IF_PATCHED.format("rm stats; exit 7") + BUILD, "the build failed with exit status 7"),
])
def test_anything_else_is_undone_exactly(source, build, result):
    source.chmod(0o640)
    said = tune(source, build, "--yes").stdout
    assert result in said and "undone   pad Stats" in said
    assert source.read_bytes() == ORIGINAL and source.stat().st_mode & 0o777 == 0o640
    assert run(source.with_name("stats")).stdout.startswith("600000 ")


def reporting(code):
    return FASTER + " " + shlex.quote("-DREPORT=" + code)


def writing(path, mode="w", then=""):
    return reporting(f'puts("done"); char name[99]; sprintf(name, {path}, getpid());'
                     f'FILE *f = fopen(name, "{mode}");'
                     f'fprintf(f, "%ld,%ld\\n", total, now.tv_nsec); fclose(f); {then}')


@pytest.mark.parametrize("build, output", [
    (reporting(r'printf("{\"n\":%ld,\"ns\":%ld}", total, now.tv_nsec)'), "stdout"),
    (reporting('fprintf(stderr, "%ld,%ld", total, now.tv_nsec)'), "stderr"),
    (writing('"out.csv"'), "out.csv"),
    (writing('"../out.csv"'), "out.csv"),
    (writing('"run.log"', "a"), "run.log"),
    (writing('"run-%d.csv"'), ".csv"),
    (writing('"part-%d"', then='rename(name, "out.csv")'), "out.csv"),
], ids=["json", "stderr", "file", "outside", "appended", "named-by-pid", "renamed"])
def test_a_result_is_compared_wherever_it_goes(tmp_path, build, output):
    source = new_project(tmp_path / "project")
    said = tune(source, build + " -DIF_PADDED=stats.hits++", "--yes").stdout
    assert f"{output} changed: line 1 had '600000' and now has '600001'" in said
    assert source.read_bytes() == ORIGINAL
    said = tune(source, build, "--yes", "--pairs=6").stdout
    assert f"{output} (but for 1 value that varies)" in said and "Kept 1 change" in said


def test_files_of_child_processes_count_and_are_put_back(source):
    script = source.with_name("start")
    script.write_text("#!/bin/sh\n./stats | cut -d' ' -f1 | tee saved >/dev/null\n")
    script.chmod(0o755)
    build = FASTER + " '-DIF_PADDED=return 3'"
    assert "saved changed" in tune(source, build, "--yes", program="./start").stdout
    assert source.with_name("saved").read_text() == "600000\n"


def test_a_file_that_is_no_longer_written_is_missed(source):
    build = reporting('puts("done"); if (sizeof stats < 64) fclose(fopen("flag", "w"))')
    assert "no longer writes" in tune(source, build, "--yes").stdout
    assert source.read_bytes() == ORIGINAL


def test_a_file_that_only_the_first_run_writes_cannot_be_compared(source):
    build = reporting('puts("done"); if (access("cache", F_OK)) fclose(fopen("cache", "w"))')
    assert "cannot all be compared" in tune(source, build, "--yes").stdout
    assert source.read_bytes() == ORIGINAL


@pytest.mark.parametrize("report", ["", 'printf("took %ld ns", now.tv_nsec)'])
@pytest.mark.parametrize("remedy", ["--check=true", "--ignore-output"])
def test_nothing_is_kept_without_evidence(source, report, remedy):
    said = tune(source, reporting(report), "--yes").stdout
    assert "Advice: pad" in said and "no result that can be compared" in said
    assert "give --check" in said
    assert source.read_bytes() == ORIGINAL
    assert "Kept 1 change" in tune(source, reporting(report), "--yes", "--pairs=6", remedy).stdout


def test_without_evidence_the_default_answer_is_to_undo(source):
    said = tune(source, reporting(""), "--pairs=6", input="a\n").stdout
    assert "Result: faster" in said and "Nothing shows" in said and "Undone" in said
    assert source.read_bytes() == ORIGINAL


def test_the_users_check_must_pass(source):
    done = tune(source, FASTER, "--yes", "--check", IF_PATCHED.format("echo 1 failed; exit 4"))
    assert "the check failed with exit status 4" in done.stdout and "| 1 failed" in done.stderr
    assert source.read_bytes() == ORIGINAL
    done = tune(source, FASTER, "--yes", "--check=false", check=False)
    assert done.returncode == 1 and "before any change, the check failed" in done.stderr


def test_edits_by_hand_are_timed_and_kept(source):
    said = tune(source, FASTER, editor="sed -i 's/long hits;/long hits, gap[15];/'",
                input="e\n\n").stdout
    assert "Result: faster" in said and "Kept 1 change" in said
    assert b"gap[15]" in source.read_bytes()


def test_nothing_is_applied_without_an_answer(source):
    said = tune(source, FASTER).stdout
    assert "(a)pply" in said and "No change was kept" in said
    assert source.read_bytes() == ORIGINAL


def test_the_original_of_a_copied_project_is_left_alone(source, tmp_path_factory):
    run("sh", "-c", BUILD, cwd=source.parent)
    copy = shutil.copytree(source.parent, tmp_path_factory.mktemp("copy") / "stats")
    done = tune(copy / source.name, "true", "--yes", check=False)
    assert done.returncode == 1 and f"built from {source}, not from {copy}" in done.stderr
    assert "Result" not in done.stdout and source.read_bytes() == ORIGINAL


def test_a_broken_start_is_explained(source):
    done = tune(source, "echo no rule >&2; exit 2", "--yes", check=False)
    assert done.returncode == 1 and "| no rule" in done.stderr and "build failed" in done.stderr
    assert dodprof("tune", "--", "true", check=False).returncode == 2
