import json
import os
import re
import shutil

import pytest

import profiles
from harness import DODPROF, ROOT, dodprof, run

SOURCE = """\
#include <stdlib.h>
struct Stats {
    long hits; /* hot */
    long limit;
};
struct Stats *make(void) { return malloc(sizeof(struct Stats)); }
"""
PADDED = SOURCE.replace("long limit", "_Alignas(64) long limit").replace("malloc(",
                                                                         "aligned_alloc(64, ")
STRUCT = re.search(r"struct Stats {.*?};", SOURCE, re.S)[0]
PAD_ADVICE = 2
LINEARIZE = 10


def recording_of(source, build_folder, **changes):
    profile = profiles.game(str(source))
    profile["run"]["started_at"] = int(source.stat().st_mtime) + 1
    for each in profile["types"]:
        each.update(build_folder=str(build_folder), **changes)
    profile["advice"][1]["structs"][0]["align"] = 64
    return profiles.record(profile, build_folder, "dodprof.data")


@pytest.fixture
def source(tmp_path):
    path = tmp_path / "stats.c"
    path.write_text(SOURCE)
    return path


def apply(folder, *patch_options):
    diff = folder / "change.diff"
    done = run("sh", "-c", '"$@" > change.diff', "sh", DODPROF, "patch",
               PAD_ADVICE, cwd=folder)
    run("patch", "-p1", "-i", diff, *patch_options, cwd=folder)
    return done.stderr


@pytest.mark.parametrize("name", ["src/stats.c", 'my "games"/caf\u00e9 $(x).c'])
@pytest.mark.parametrize("retype", [
    lambda text: text.encode(),
    lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
    lambda text: text.replace("    ", "\t").replace("hot", "h\xf6t").rstrip().encode("latin-1"),
], ids=["plain", "windows", "latin-1"])
def test_the_diff_applies_from_the_build_folder(tmp_path, name, retype):
    source = tmp_path / name
    source.parent.mkdir()
    source.write_bytes(retype(SOURCE))
    recording_of(source, tmp_path)
    assert apply(tmp_path) == ""
    assert source.read_bytes() == retype(PADDED)


def test_a_build_out_of_tree_is_told_where_to_apply(source):
    build = source.with_name("build")
    build.mkdir()
    recording_of(source, build)
    assert f"patch -p1 -d '{source.parent}'" in apply(build, "-d", source.parent)
    assert source.read_text() == PADDED


def test_a_distant_build_applies_from_the_checkout(tmp_path):
    source, build = tmp_path / "code/game/src/stats.c", tmp_path / "build"
    for folder in (source.parent, build, tmp_path / "code/game/.git"):
        folder.mkdir(parents=True)
    source.write_text(SOURCE)
    recording_of(source, build)
    assert f"-d '{source.parent.parent}'" in apply(build, "-d", source.parent.parent)
    assert source.read_text() == PADDED


def test_a_rust_struct_is_found_in_its_module(tmp_path):
    struct = "pub struct Stats { hits: i64, limit: i64 }\n"
    files = {"main.rs": "struct Stats { other: u8 }\n", "disk/stats.rs": struct,
             "net/stats/mod.rs": struct, "stats.rs": struct}
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    profile = profiles.game(str(tmp_path / "main.rs"))
    profile["run"]["started_at"] = 1 << 40
    profile["types"][1].update(name="app::net::stats::Stats", language=profiles.RUST,
                               declared={"file": ""}, build_folder=str(tmp_path))
    profile["advice"][1]["structs"] = [profiles.proposed("Stats", 16, [(1, 0), (0, 8)])]
    profiles.record(profile, tmp_path, "dodprof.data")
    apply(tmp_path)
    files["net/stats/mod.rs"] = "#[repr(C)]\npub struct Stats { limit: i64, hits: i64, }\n"
    assert {name: (tmp_path / name).read_text() for name in files} == files


def test_users_of_a_header_are_searched(tmp_path):
    header = tmp_path / "include/stats.h"
    header.parent.mkdir()
    header.write_text(SOURCE)
    (tmp_path / "save.c").write_text('#include "include/stats.h"\n#include <unistd.h>\n'
                                     "void save(struct Stats *s) { write(1, s, sizeof *s); }\n")
    recording_of(header, tmp_path)
    refused = dodprof("patch", PAD_ADVICE, cwd=tmp_path, check=False)
    assert refused.returncode == 1 and refused.stdout == "" and "--force" in refused.stderr
    forced = dodprof("patch", "--force", PAD_ADVICE, cwd=tmp_path)
    assert "+    __attribute__((aligned(64))) long limit;" in forced.stdout
    assert "ABI" in forced.stderr
    for done in refused, forced:
        assert "save.c:3: the bytes of Stats may be a file format" in done.stderr


@pytest.mark.parametrize("old, new, reason", [
    ("struct Stats {", "struct Stats { char added;", "changed since the build"),
    ("long hits", "int hits", "changed since the build"),
    (STRUCT, "#define DEFINE(T) struct T { long hits, limit; };\nDEFINE(Stats)", "macro"),
], ids=["added", "retyped", "macro"])
def test_a_refusal_says_why_and_prints_the_struct(source, old, new, reason):
    recording_of(source, source.parent)
    source.write_text(SOURCE.replace(old, new, 1))
    os.utime(source, (0, source.stat().st_mtime + 60))
    done = dodprof("patch", PAD_ADVICE, cwd=source.parent, check=False)
    assert done.returncode == 1 and reason in done.stderr
    assert "_Alignas(64) long limit;" in done.stdout and "@@" not in done.stdout


def test_a_newer_source_with_the_same_layout_gets_a_warning(source):
    recording_of(source, source.parent)
    source.write_text("\n" + SOURCE)
    os.utime(source, (0, source.stat().st_mtime + 60))
    assert "warning: stats.c has changed since the build" in apply(source.parent)
    assert source.read_text() == "\n" + PADDED


def test_without_the_rewriter_it_says_what_to_install(source, tmp_path):
    recording_of(source, source.parent)
    (tmp_path / "bin").mkdir()
    done = run(shutil.copy(DODPROF, tmp_path / "bin"), "patch", PAD_ADVICE, cwd=tmp_path,
               check=False)
    assert done.returncode == 1 and done.stdout == ""
    assert "without its rewriter" in done.stderr and "apt install libclang-dev" in done.stderr


def test_a_library_type_and_a_missing_file_are_refused(source):
    recording_of(source, source.parent, library=1)
    assert "library" in dodprof("patch", PAD_ADVICE, cwd=source.parent, check=False).stderr
    recording_of(source, source.parent)
    source.unlink()
    assert "not on this machine" in dodprof("patch", 2, cwd=source.parent, check=False).stderr


@pytest.mark.parametrize("kind, status, said", [
    (profiles.SPLIT, 1, "cannot apply split Entity safely: stats.c:4: the bytes of Entity"),
    (LINEARIZE, 0, "dodprof patch 2 gives a diff"),
], ids=["refused", "by-hand"])
def test_advice_with_no_diff_lists_the_lines_to_change(source, kind, status, said):
    source.write_text(
        "struct Entity { double pos; char name[60]; double vel; int health;"
        " _Alignas(8) char bag[168]; };\n"
        "long write(int, const void *, unsigned long); void move(struct Entity *e) {\n"
        "    e->pos += e->vel; /* \x1b[2J */\n    write(1, e, sizeof *e);\n}\n")
    profile = profiles.game(str(source))
    profile["types"][0]["build_folder"] = str(source.parent)
    if kind == LINEARIZE:
        profile["advice"][0].update(kind=kind, structs=[])
    profiles.record(profile, source.parent, "dodprof.data")
    done = dodprof("patch", cwd=source.parent, check=False)
    assert done.returncode == status and said in done.stderr
    assert re.findall(r"^  stats.c:(\d+): e->pos", done.stdout, re.M) == ["3"]
    assert "struct Entity {" in done.stdout and "\x1b" not in done.stdout


def test_a_wrong_number_is_explained(source):
    recording_of(source, source.parent)
    assert "the last is 2" in dodprof("patch", 3, cwd=source.parent, check=False).stderr
    assert dodprof("patch", "first", cwd=source.parent, check=False).returncode == 2


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_a_real_patch_ends_the_false_sharing(tmp_path, compiler):
    shutil.copy(ROOT / "tests/cli/programs/stats.c", tmp_path)

    def false_sharing():
        run(compiler, "-O2", "-g", "-pthread", "stats.c", "-o", "stats", cwd=tmp_path)
        dodprof("record", "--source=sim", "./stats", cwd=tmp_path)
        return json.loads(dodprof("report", "--json", cwd=tmp_path).stdout)["sharing"]

    assert false_sharing()
    run("patch", "-p1", input=dodprof("patch", cwd=tmp_path).stdout, cwd=tmp_path)
    assert not false_sharing()
    difference = dodprof("diff", cwd=tmp_path).stdout
    assert re.search(r"false: Stats.hits Stats.misses .* gone", difference)
