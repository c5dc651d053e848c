"""A recording file's frames, decompressed, and the way back."""
import ctypes
import struct
import zlib
from pathlib import Path

from harness import ROOT

RELEASED_TIMER = ROOT / "tests/fixtures/v1-timer.data"
RELEASED_SIM = ROOT / "tests/fixtures/v1-sim.data"
HEADER_SIZE, FRAME_HEADER_SIZE, PROFILE = 32, 20, 2
ZSTD = ctypes.CDLL("libzstd.so.1")


def frames(path):
    """Each frame's kind, number of records and content."""
    data = Path(path).read_bytes()[HEADER_SIZE:]
    while data:
        kind, stored, size, records = struct.unpack_from("<4I", data)
        body, plain = data[FRAME_HEADER_SIZE:][:stored], ctypes.create_string_buffer(size)
        used = ZSTD.ZSTD_findFrameCompressedSize(body, ctypes.c_size_t(stored))
        assert ZSTD.ZSTD_decompress(plain, ctypes.c_size_t(size), body,
                                    ctypes.c_size_t(used)) == size
        yield kind, records, plain.raw
        data = data[FRAME_HEADER_SIZE + stored:]


def with_profile(path, change):
    """The bytes of the recording, with its stored profile passed through `change`."""
    data = Path(path).read_bytes()[:HEADER_SIZE]
    for kind, records, plain in frames(path):
        plain = change(plain) if kind == PROFILE else plain
        room = ctypes.create_string_buffer(2 * len(plain) + 100)
        used = ZSTD.ZSTD_compress(room, ctypes.c_size_t(len(room)), plain,
                                  ctypes.c_size_t(len(plain)), 1)
        body = room.raw[:used].ljust(max(records, len(plain) // 64), b"\0")
        header = struct.pack("<4I", kind, len(body), len(plain), records)
        data += header + struct.pack("<I", zlib.crc32(header)) + body
    return data
