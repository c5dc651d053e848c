"""Boots Debian's kernels under emulation, with no network, and uses dodprof on each."""
import json
import re
import shutil
from pathlib import Path

import pytest

from debian_files import output, unpacked
from harness import DODPROF, compile_program

HERE = Path(__file__).parent
MACHINES = {"5.10": "bullseye", "6.1": "bookworm", "current": "testing"}


@pytest.fixture(scope="module")
def disk(tmp_path_factory):
    root = tmp_path_factory.mktemp("root")
    for name in "bin", "dev", "proc", "sys", "tmp":
        (root / name).mkdir()
    shutil.copy(HERE / "init", root)
    subject = compile_program(HERE / "neighbours.c", tmp_path_factory.mktemp("subject"))
    for name, program in [("dodprof", DODPROF), ("neighbours", subject),
                          *((name, shutil.which(name)) for name in ("bash", "mount"))]:
        shutil.copy(program, root / "bin" / name)
        for library in re.findall(r"/\S+", output("ldd", program)):
            (root / library[1:]).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(library, root / library[1:])
    archive = root.with_suffix(".cpio")
    names = "\n".join(str(path.relative_to(root)) for path in sorted(root.rglob("*")))
    output("cpio", "--quiet", "-o", "-Hnewc", "-F", archive, input=names, cwd=root)
    return archive


@pytest.fixture(scope="module", params=MACHINES)
def machine(request, disk):
    files = unpacked(MACHINES[request.param], "linux-image-cloud-amd64", DODPROF.parent / "debian")
    kernel = next(path for path in files.rglob("vmlinuz*") if not path.is_symlink())
    console, results = (disk.parent / f"{request.param}.{kind}" for kind in ("log", "results"))
    # QEMU 7 can run a stale breakpoint where the kernel patches its own code, which then dies.
    qemu = unpacked("bookworm-backports", "qemu-system-x86", DODPROF.parent / "debian")
    output(qemu / "usr/bin/qemu-system-x86_64", "-L", "/usr/share/qemu", "-L", "/usr/share/seabios",
           "-accel", "tcg,thread=multi", "-cpu", "max", "-smp", 2,
           "-m", 2048, "-nodefaults", "-nic", "none", "-display", "none", "-no-reboot",
           "-serial", f"file:{console}", "-serial", f"file:{results}", "-kernel", kernel,
           "-initrd", disk, "-append",
           "console=ttyS0 quiet panic=-1 mitigations=off cryptomgr.notests", timeout=1800)
    print(console.read_text(errors="replace"))
    found = {name: json.loads(text or "null") for name, _, text in
             (line.strip().partition(" ") for line in results.read_text().splitlines() if line)}
    print("Linux", found["release"])
    return found


@pytest.mark.parametrize("transport", ["bpf", "perf"])
@pytest.mark.parametrize("way", ["launch", "attach"])
def test_it_records_watches_and_reports(machine, way, transport):
    report = machine[f"{way}-{transport}"]
    assert report["transport"] == transport
    assert {field["name"] for field in report["fields"][:2]} == {"Tally.left", "Tally.right"}
    # Either takes watchpoints that fire. Emulated CPUs need not run side by side.
    assert ([(each["kind"], each["confirmed"]) for each in report["sharing"]] == [("false", True)]
            or [each["reason"] for each in report["suspects"]] == ["no_transfers"])
    assert not report["fields"][0]["stacks"][0]["cut"]
    assert report["frames"]["count"] > 10
