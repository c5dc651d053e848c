"""Writes first inputs for fuzz_recording.c into the folder given: files, and their plain frames."""
import ctypes
import struct
import sys
from pathlib import Path

import accounts
from harness import BUILD, ROOT, compile_program, dodprof, run

FILE_HEADER_SIZE, FRAME_HEADER = 32, struct.Struct("<5I")
SEED_SIZE_MAX = 65536
zstd = ctypes.CDLL("libzstd.so.1")


def plain_frames(file):
    at = FILE_HEADER_SIZE
    while at < len(file):
        kind, stored_size, plain_size, _, _ = FRAME_HEADER.unpack_from(file, at)
        at += FRAME_HEADER.size + stored_size
        stored, plain = file[at - stored_size:at], ctypes.create_string_buffer(plain_size)
        packed_size = zstd.ZSTD_findFrameCompressedSize(stored, stored_size)
        zstd.ZSTD_decompress(plain, plain_size, stored, packed_size)
        yield bytes([kind]) + plain.raw


folder = Path(sys.argv[1])
work = folder.parent
binary = accounts.build(work, name="accounts")
router = compile_program(ROOT / "examples/router/router.c", work, name="router")
dodprof("record", "-F", "200", "-o", work / "timer", "--", binary.path, check=False)
dodprof("record", "-F", "500", "-d", "0.5", "-o", work / "bursts", "--", router, check=False)
dodprof("record", "--source", "sim", "-o", work / "sim", "--", router, "1", check=False)
run("perf", "script", "-i", accounts.sampled(binary).write(work / "perf.data"), "--dlfilter",
    BUILD / "dodprof-perf.so", "--dlarg", work / "hardware", check=False)
for name in ("timer", "bursts", "sim", "hardware"):
    if (work / name).exists():
        file = (work / name).read_bytes()
        for number, seed in enumerate([file, *plain_frames(file)]):
            if len(seed) <= SEED_SIZE_MAX:
                (folder / f"{name}-{number}").write_bytes(seed)
