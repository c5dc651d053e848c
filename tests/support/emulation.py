"""Builds AArch64 programs, and makes a perf.data of their run under QEMU. An interrupt can come
between any two instructions there, so each access is sampled as often as it runs."""
import os
import re
import struct
from pathlib import Path

from harness import run
from perf_data import IP, PERIOD, TID, TIME, USER, Binary, Event, PerfData

REGS_USER, STACK_USER = 1 << 12, 1 << 13
REGISTERS, STACK_BYTES, PID = 33, 1024, 50
SAMPLER = Path(__file__).parent / "programs/sampled.c"
LIBRARIES = Path("/usr/aarch64-linux-gnu")


def cross_compile(source, folder, *flags, compiler="gcc", name="prog"):
    is_cxx = Path(source).suffix == ".cpp"
    command = ([f"aarch64-linux-gnu-{'g++' if is_cxx else 'gcc'}"] if compiler == "gcc" else
               ["clang++" if is_cxx else "clang", "--target=aarch64-linux-gnu"])
    sampler = Path(folder) / "sampled.o"
    if not sampler.exists():
        run("aarch64-linux-gnu-gcc", "-O2", "-D_GNU_SOURCE", "-c", SAMPLER, "-o", sampler)
    sampled = [sampler, "-Wl,--wrap=printf,--wrap=clock_gettime"] * ("-shared" not in flags)
    run(*command, "-O2", "-g", "-pthread", source, *sampled, *flags, "-o", name, "-lm", cwd=folder)
    return Path(folder) / name


def add_mappings(data, maps):
    for start, end, offset, path in re.findall(r"^(\w+)-(\w+) r-x. (\w+) \S+ \d+ +(/.*)", maps,
                                               re.M):
        binary = Binary(path)
        binary.mapping = (int(start, 16), int(end, 16) - int(start, 16), int(offset, 16))
        data.map(binary, PID, "mapping")


def emulate(program, *arguments, cpu="max,pauth-impdef=on"):
    """Returns the program's output, and the path of its perf.data."""
    folder = Path(program).parent
    # The padding keeps a copy of the top of the stack within it.
    said = run("qemu-aarch64", "-cpu", cpu, "-L", LIBRARIES, program, *arguments, cwd=folder,
               env={**os.environ, "QEMU_SINGLESTEP": "1", "QEMU_ONE_INSN_PER_TB": "1",
                    "PADDING": "-" * STACK_BYTES}).stdout
    clock = Event("cpu-clock", type=1, fields=IP | TID | TIME | PERIOD | REGS_USER | STACK_USER,
                  precise=0, registers=(1 << REGISTERS) - 1)
    data = PerfData(clock, arch="aarch64")
    add_mappings(data, (folder / "maps").read_text())
    samples = (folder / "samples").read_bytes()
    for tid, registers, stack in struct.iter_unpack(f"Q{8 * REGISTERS}s{STACK_BYTES}s", samples):
        size = struct.pack("Q", STACK_BYTES)
        data.sample(clock, int.from_bytes(registers[-8:], "little"), pid=PID, tid=tid,
                    period=50000, misc=USER,
                    state=struct.pack("Q", 2) + registers + size + stack + size)
    return said, data.write(f"{program}.data")
