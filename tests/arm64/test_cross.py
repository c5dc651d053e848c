"""AArch64 programs, analysed on this host."""
import json
import shlex
import struct
from pathlib import Path

import pytest

from emulation import cross_compile, emulate
from harness import ROOT, dodprof, run, run_perf
from perf_data import Binary, spe_data

IDIOMS = Path(__file__).with_name("idioms.c")
BUILDS = {
    "plain": ("gcc", "-O2", "cortex-a57"),
    "signed-returns": ("gcc", "-O2 -mbranch-protection=standard -fno-plt", "max,pauth-impdef=on"),
    "sve": ("gcc", "-O3 -march=armv8.2-a+sve -fomit-frame-pointer", "max,sve256=on"),
    "clang": ("clang", "-O2 -mbranch-protection=pac-ret", "max,pauth-impdef=on"),
}


def build(folder, compiler="gcc", flags="-O2"):
    library = cross_compile(IDIOMS, folder, *flags.split(), "-DLIBRARY", "-fPIC", "-shared",
                            compiler=compiler, name="libidioms.so")
    return cross_compile(IDIOMS, folder, *flags.split(), library, compiler=compiler)


def report(data):
    return json.loads(dodprof("report", "-i", data, "--json").stdout)


@pytest.fixture(scope="module", params=BUILDS)
def profile(request, tmp_path_factory):
    compiler, flags, cpu = BUILDS[request.param]
    return report(emulate(build(tmp_path_factory.mktemp("idioms"), compiler, flags), cpu=cpu)[1])


def fields_of(profile, function):
    return {field["name"]: field for field in profile["fields"]
            if any(profile["sites"][site]["function"] == function for site in field["sites"])}


@pytest.mark.parametrize("function, names", [
    ("in_library", "Local.hits[] Hidden.hits[]"), ("in_thread", "Own.hits[]"),
    ("walk", "Node.payload Node.next Payload.weight"), ("choose", "Case.one Case.three Case.five"),
    ("bump", "Counter.count"), ("scale", "Columns.x[] Columns.y[]"), ("reach_far", "Wide.far"),
    ("join", "Payload.skipped")])
def test_each_idiom_is_named(profile, function, names):
    assert set(names.split()) <= set(fields_of(profile, function))


def test_loops_are_read(profile):
    streams = {(loop["function"], stream["target"]): stream
               for loop in profile["loops"] for stream in loop["streams"]}
    assert (streams["walk", "Node"]["order"], streams["walk", "Node"]["via"]) == (
        "chase", "Node.next")
    assert streams["choose", "Case"]["stride"] == 48


def test_a_member_that_is_loaded_in_vain_is_not_used(profile):
    assert set(fields_of(profile, "pick")) == {"Triple.wanted"}


def test_a_leaf_has_its_whole_stack(profile):
    stack = fields_of(profile, "bump")["Counter.count"]["stacks"][0]
    functions = [frame["function"] for frame in stack["frames"]]
    assert functions[functions.index("bump") + 1] == "main"


def test_no_all_clear_rests_on_an_unknown_landing(tmp_path):
    done = dodprof("report", "-i", emulate(build(tmp_path))[1], "--fail-on=false-sharing",
                   check=False)
    assert done.returncode == 1 and "where an interrupt lands" in done.stderr


def spe_record(ip, address, latency):
    """A load that missed the last level, from a core that gives its thread but no data source."""
    non_secure = 1 << 63
    return struct.pack("<BQ BI BB BH BH BQ B", 0xb0, ip | non_secure, 0x64, 50, 0x49, 0,
                       0x52, 0x30e, 0x98, latency, 0xb2, address, 0x01)


def test_spe_comes_through_the_plugin(tmp_path):
    binary = Binary(build(tmp_path))
    code = run("aarch64-linux-gnu-objdump", "--disassemble=reach_far", binary.path).stdout
    load = binary.base + int(next(line for line in code.splitlines() if "\tldr\t" in line)
                             .split(":")[0], 16)
    fars = [binary.symbol("wides") + 70000 + 70008 * i for i in range(8)]
    data = spe_data(binary, 50 * b"".join(spe_record(load, at, 300) for at in fars))
    refusal = dodprof("report", "-i", data.write(tmp_path / "spe.data"), check=False).stderr
    run_perf(*shlex.split(refusal.split("`")[1]), cwd=tmp_path)
    profile = report(tmp_path / "dodprof.data")
    assert [field["name"] for field in profile["fields"]] == ["Wide.far"]
    assert profile["totals"]["samples"] == 400 and profile["source"] == "hardware"


def test_a_layout_is_read(tmp_path):
    source = tmp_path / "game.c"
    source.write_bytes((ROOT / "examples/mygame/mygame.c").read_bytes())
    program = cross_compile(source, tmp_path)
    here = tmp_path / "here"
    run("gcc", "-O2", "-g", source, "-o", here)
    assert (dodprof("layout", program, "Enemy").stdout.replace(str(program), "")
            == dodprof("layout", here, "Enemy").stdout.replace(str(here), ""))


@pytest.mark.parametrize("target", ["riscv64-linux-gnu", "aarch64_be-linux-gnu", "i686-linux-gnu"])
def test_another_architecture_is_refused(target, tmp_path):
    (tmp_path / "a.c").write_text("struct S { int a; } s;")
    run("clang", f"--target={target}", "-g", "-c", "a.c", cwd=tmp_path)
    done = dodprof("layout", "a.o", "S", cwd=tmp_path, check=False)
    assert done.returncode == 1 and "another architecture" in done.stderr


def test_a_program_for_the_other_architecture_is_not_run(tmp_path):
    done = dodprof("record", "--source=timer", build(tmp_path), cwd=tmp_path, check=False)
    assert done.returncode and "built for AArch64" in done.stderr
