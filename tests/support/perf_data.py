"""Writes perf.data files, so that tests can have the samples of CPUs that they do not run on."""
import re
import struct
import subprocess
from dataclasses import dataclass
from pathlib import Path

import pytest

from harness import run

IP, TID, TIME, ADDR, ID, CPU, PERIOD = 1, 2, 4, 8, 0x40, 0x80, 0x100
WEIGHT, DATA_SRC, IDENTIFIER, PHYS_ADDR, WEIGHT_STRUCT = 1 << 14, 1 << 15, 1 << 16, 1 << 19, 1 << 24
C2C_FIELDS = IP | TID | TIME | ADDR | ID | CPU | PERIOD | DATA_SRC | PHYS_ADDR | WEIGHT_STRUCT
KERNEL, USER, EXACT_IP, EXEC, HAS_BUILD_ID = 1, 2, 1 << 14, 1 << 13, 1 << 14
LOAD_BASE = 0x555500000000


def data_source(op=2, levels=0, number=0, snoop=2, locked=False, tlb=0x1a):
    return op | levels << 5 | snoop << 19 | locked << 25 | tlb << 26 | number << 33


L1_HIT = data_source(levels=0x0a, number=1)
L3_HIT = data_source(levels=0x42, number=3)
HITM = data_source(levels=0x42, number=3, snoop=0x10)
DRAM = data_source(levels=0x82, number=13)
DRAM_TLB_MISS = data_source(levels=0x82, number=13, tlb=0x14)
STORE = data_source(op=4, levels=0x0a, number=15, snoop=1, tlb=1)
NO_ACCESS = data_source(op=1, levels=1, number=15, snoop=1, tlb=1)


def padded(text, unit=8):
    raw = text.encode() + b"\0"
    return raw + bytes(-len(raw) % unit)


def counted(text):
    return struct.pack("I", len(padded(text, 64))) + padded(text, 64)


def spe_data(binary, trace):
    """A run of the binary, with these packets of the Statistical Profiling Extension."""
    spe_kind = 4
    spe = Event("arm_spe_0//", type=8, fields=IP | TID | IDENTIFIER, precise=0)
    data = PerfData(spe, arch="aarch64")
    data.raw(70, struct.pack("IIQQ", spe_kind, 0, spe.type, 0))
    data.start(binary)
    trace += bytes(-len(trace) % 8)
    data.raw(71, struct.pack("QQQIIiI", len(trace), 0, 0, 0, 50, -1, 0))
    data.records.append(trace)
    return data


@dataclass
class Event:
    name: str
    type: int = 4
    config: int = 0
    fields: int = C2C_FIELDS
    period: int = 1
    precise: int = 2
    id: int = 0
    registers: int = 0

    def attr(self, size):
        sample_id_all = 1 << 18
        return struct.pack("IIQQQQQ32xQ", self.type, size, self.config, self.period, self.fields, 0,
                           self.precise << 15 | sample_id_all, self.registers
                           ).ljust(size, b"\0")[:size]

    def pack(self, *fields):
        return b"".join(struct.pack(form, *values) for bit, form, *values in fields
                        if self.fields & bit)


class Binary:
    """A program's symbols and instructions, at the addresses that it is taken to run at."""

    def __init__(self, path):
        self.path = Path(path)
        self.base = LOAD_BASE if "DYN" in run("readelf", "-h", path).stdout else 0
        found = re.search(r"Build ID: (\w+)", run("readelf", "-n", path).stdout)
        self.build_id = bytes.fromhex(found[1]) if found else b""
        code = re.search(r"LOAD +(\w+) (\w+) \w+ (\w+) \w+ R E", run("readelf", "-lW", path).stdout)
        offset, address, size = (int(word, 16) for word in code.groups())
        self.mapping = (self.base + (address & ~4095), (address % 4096 + size + 4095) & ~4095,
                        offset & ~4095)

    def symbol(self, name):
        symbols = run("nm", self.path).stdout
        return self.base + int(re.search(rf"^(\w+) . {name}$", symbols, re.M)[1], 16)

    def access(self, function):
        """The address of the function's first instruction with a memory operand."""
        code = run("objdump", f"--disassemble={function}", "--no-show-raw-insn", self.path).stdout
        return self.base + int(re.search(r"^ +(\w+):\t(?!lea|nop).*\(%r", code, re.M)[1], 16)


class PerfData:
    def __init__(self, *events, attr_size=128, arch="x86_64"):
        self.events, self.attr_size, self.time = events, attr_size, 10**9
        self.records, self.build_ids = [], b""
        self.features = {6: counted(arch)}
        for number, event in enumerate(events):
            event.id = 100 + number

    def raw(self, kind, body, misc=USER):
        self.records.append(struct.pack("IHH", kind, misc, 8 + len(body)) + body)

    def sideband(self, kind, body, pid, misc=USER, tid=None):
        self.time += 1000
        first = self.events[0]
        self.raw(kind, body + first.pack(
            (TID, "II", pid, tid or pid), (TIME, "Q", self.time), (ID, "Q", first.id),
            (CPU, "Q", 0), (IDENTIFIER, "Q", first.id)), misc)

    def start(self, binary, pid=50, build_id="table"):
        """An exec of the binary, whose build id is in a "table", "padded" or "mapping"."""
        self.sideband(3, struct.pack("II", pid, pid) + padded("prog"), pid, USER | EXEC)
        self.map(binary, pid, build_id)

    def map(self, binary, pid, build_id):
        identity, path = binary.build_id, padded(str(binary.path))
        inline = build_id == "mapping"
        self.sideband(10, struct.pack("IIQQQ", pid, pid, *binary.mapping)
                      + (struct.pack("I20s", len(identity), identity) if inline else bytes(24))
                      + struct.pack("II", 5, 2) + path, pid, USER | inline * HAS_BUILD_ID)
        if identity and build_id in ("table", "padded"):
            sized = build_id == "table"
            self.build_ids += struct.pack("IHHi20sI", 0, USER | sized << 15, 36 + len(path), -1,
                                          identity, len(identity) * sized) + path

    def fork(self, pid, tid, parent):
        self.sideband(7, struct.pack("IIIIQ", pid, parent, tid, parent, self.time + 1000), parent)

    def sample(self, event, ip, address=0, source=NO_ACCESS, latency=0, pid=50, tid=50, period=1,
               misc=USER | EXACT_IP, state=b""):
        self.time += 50000
        self.raw(9, event.pack(
            (IDENTIFIER, "Q", event.id), (IP, "Q", ip), (TID, "II", pid, tid),
            (TIME, "Q", self.time), (ADDR, "Q", address), (ID, "Q", event.id), (CPU, "Q", tid % 2),
            (PERIOD, "Q", period), (WEIGHT, "Q", latency), (WEIGHT_STRUCT, "IHH", latency, 7, 7),
            (DATA_SRC, "Q", source), (PHYS_ADDR, "Q", 0)) + state, misc)

    def describe_caches(self, l1, l2, llc):
        levels = [(1, "Instruction", 4096), (1, "Data", l1),
                  (2, "Unified", l2), (3, "Unified", llc)]
        self.features[20] = struct.pack("II", 1, len(levels)) + b"".join(
            struct.pack("IIII", level, 64, size // 64 // 8, 8) + counted(kind) + counted("")
            + counted("0") for level, kind, size in levels)

    def bytes(self):
        features = dict(self.features)
        features[12] = struct.pack("II", len(self.events), self.attr_size) + b"".join(
            event.attr(self.attr_size) + struct.pack("I", 1) + counted(event.name)
            + struct.pack("Q", event.id) for event in self.events)
        if self.build_ids:
            features[2] = self.build_ids
        header_size = 104
        ids = b"".join(struct.pack("Q", event.id) for event in self.events)
        attrs = b"".join(event.attr(self.attr_size) + struct.pack("QQ", header_size + 8 * number, 8)
                         for number, event in enumerate(self.events))
        data, data_at = b"".join(self.records), header_size + len(ids) + len(attrs)
        table, bodies = b"", b""
        for _, body in sorted(features.items()):
            table += struct.pack("QQ", data_at + len(data) + 16 * len(features) + len(bodies),
                                 len(body))
            bodies += body
        return struct.pack("8s12Q", b"PERFILE2", header_size, self.attr_size + 16,
                           header_size + len(ids), len(attrs), data_at, len(data), 0, 0,
                           sum(1 << bit for bit in features), 0, 0, 0
                           ) + ids + attrs + data + table + bodies

    def write(self, path):
        Path(path).write_bytes(self.bytes())
        return path


def record_clock(path, program, *flags):
    """Runs the real perf. A path of "-" gives its pipe mode, in a file beside the program."""
    if run("perf", "stat", "-e", "cpu-clock:u", "true", check=False).returncode:
        pytest.skip("perf events are not permitted")
    command = ["perf", "record", "-N", "--no-bpf-event", "-e", "cpu-clock:u", *flags,
               "-o", path, program]
    if path != "-":
        run(*command)
        return path
    path = Path(program).with_suffix(".pipe")
    path.write_bytes(subprocess.run(command, check=True, capture_output=True).stdout)
    return path
