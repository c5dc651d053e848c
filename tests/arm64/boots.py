"""Boots Debian's arm64 kernel under emulation, with no network, and uses the arm64 .deb on it."""
import base64
import json
import re
import shutil
import sys
from pathlib import Path

import pytest

from debian_files import output, unpacked
from disassembly import compare_binary
from harness import BUILD, ROOT, compile_program, dodprof

HERE = Path(__file__).parent
EXAMPLES = "mygame", "router"
CACHES = "--l1=32K,8", "--l2=512K,8", "--llc=8M,16", "--tlb=1536,12"
UNITS = sorted(path for path in (BUILD / "arm64/tests").rglob("test_*"))


@pytest.fixture(scope="module")
def system():
    return Path(output(sys.executable, "-B", HERE / "system.py", BUILD / "debian").strip())


def make_disk(folder, system):
    """The project's files have the paths that they have here."""
    root, examples = folder / "root", folder / "examples"
    shutil.copytree(system, root, symlinks=True,
                    ignore=shutil.ignore_patterns("*.a", "share", "python3*", "libexec", "perl*"))
    output("dpkg-deb", "-x", next((BUILD / "arm64").glob("*_arm64.deb")), root)
    examples.mkdir()
    for name in EXAMPLES:
        shutil.copy(ROOT / "examples" / name / f"{name}.c", examples)
        output("aarch64-linux-gnu-gcc", "-O2", "-g", "-pthread", f"{name}.c", "-o", name,
               cwd=examples)
    for tree in examples, ROOT / "tests/fixtures", BUILD / "arm64/tests":
        shutil.copytree(tree, root / tree.relative_to("/"))
    for name in "dev", "proc", "sys", "tmp":
        (root / name).mkdir(exist_ok=True)
    shutil.copy(HERE / "init", root)
    (root / "bin/sh").symlink_to("bash")
    for name, lines in {"project": [ROOT], "examples": [examples], "units": UNITS}.items():
        (root / name).write_text("".join(f"{line}\n" for line in lines))
    names = output("find", ".", cwd=root)
    output("cpio", "--quiet", "-o", "-Hnewc", "-F", folder / "disk", input=names, cwd=root)
    return folder / "disk"


@pytest.fixture(scope="module")
def results(system, tmp_path_factory):
    folder = tmp_path_factory.mktemp("arm64")
    files = unpacked("bookworm", "linux-image-cloud-arm64", BUILD / "debian", "arm64")
    # Before QEMU 8, an atomic instruction sets off no watchpoint.
    qemu = unpacked("bookworm-backports", "qemu-system-arm", BUILD / "debian")
    output(qemu / "usr/bin/qemu-system-aarch64", "-M", "virt", "-cpu", "max,pauth-impdef=on",
           "-smp", 2, "-m", 4096, "-nodefaults", "-nic", "none", "-display", "none",
           "-no-reboot", "-serial", f"file:{folder}/console",
           "-kernel", next(files.glob("boot/vmlinuz*")), "-initrd", make_disk(folder, system),
           "-append", "console=ttyAMA0 quiet panic=-1 mitigations=off cryptomgr.notests",
           timeout=3600)
    log, archive, _ = re.split(r"^(?:BEGIN|END)$", (folder / "console").read_text(), flags=re.M)
    print(log)
    (folder / "results.tar.gz").write_bytes(base64.b64decode(archive))
    shutil.unpack_archive(folder / "results.tar.gz", folder / "results")
    return folder / "results"


def report(results, name):
    return json.loads((results / f"{name}.json").read_text())


@pytest.mark.parametrize("path", ["lib/aarch64-linux-gnu/libc.so.6", "usr/bin/python3",
                                  "usr/lib/aarch64-linux-gnu/libstdc++.so.6"])
def test_the_decoder_agrees_with_objdump(system, path, tmp_path):
    accesses, faults = compare_binary(system / path, tmp_path)
    assert not faults and sum(accesses.values()) > 10000


def test_the_unit_tests_pass(results):
    said = [path.read_text() for path in results.glob("*.unit")]
    passed, skipped = (sum(len(set(re.findall(rf"^\[ +{word} \] (\w+)$", text, re.M)))
                           for text in said) for word in ("OK", "SKIPPED"))
    print(f"on arm64: {passed} passed, {skipped} skipped")
    assert len(said) == len(UNITS) and passed > 5 * skipped
    assert not [text for text in said if "[  FAILED  ]" in text]


@pytest.mark.parametrize("transport", ["bpf", "perf"])
def test_a_game_is_named(results, transport):
    profile = report(results, f"mygame-{transport}")
    assert profile["transport"] == transport and profile["totals"]["named_share"] > 0.9
    assert {"Enemy", "Particle"} <= {field["type"] for field in profile["fields"][:12]}
    assert not profile["fields"][0]["stacks"][0]["cut"]
    assert any(stream["footprint"] for loop in profile["loops"] for stream in loop["streams"])


@pytest.mark.parametrize("source", ["bpf", "perf", "sim"])
def test_false_sharing_is_confirmed(results, source):
    first = report(results, f"router-{source}")["sharing"][0]
    assert first["kind"] == "false" and first["confirmed"]


@pytest.mark.parametrize("name", ["mygame-bpf", "router-perf", "mygame-sim", "router-sim"])
def test_a_recording_gives_the_same_json_here(results, system, name):
    here = dodprof("report", results / f"{name}.data", "--reanalyze", "--json",
                   "--debug-dir", system, "--debug-dir", system / "usr/lib/debug").stdout
    assert json.loads(here) == report(results, name)


def test_the_simulator_counts_as_it_does_here(results, tmp_path):
    program = compile_program(ROOT / "examples/mygame/mygame.c", tmp_path)
    dodprof("record", "--source=sim", *CACHES, program, 1, cwd=tmp_path)
    here = json.loads(dodprof("report", "--json", cwd=tmp_path).stdout)
    there = report(results, "mygame-sim")
    for key in "l1_misses", "l2_misses", "llc_misses", "tlb_misses":
        print(key, there["totals"][key], "there, and here", here["totals"][key])
        assert there["totals"][key] == pytest.approx(here["totals"][key], rel=0.1)


def test_the_rewriter_and_the_kernels_run(results):
    assert "_Alignas(64)" in (results / "router.patch").read_text()
    assert "neon" in (results / "kernels").read_text()
