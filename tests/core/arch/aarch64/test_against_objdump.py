"""The decoder against binutils: on real libraries, and on random words."""
import random

import pytest

from disassembly import compare, compare_binary
from harness import run


@pytest.mark.parametrize("library", ["libc.so.6", "libstdc++.so.6"])
def test_every_access_of_a_library_agrees(library, tmp_path):
    path = run("aarch64-linux-gnu-gcc", f"-print-file-name={library}").stdout.strip()
    accesses, faults = compare_binary(path, tmp_path)
    assert not faults and sum(accesses.values()) > 10000


def test_random_words_agree(tmp_path):
    code = tmp_path / "words"
    rng = random.Random(1)
    # Many encodings want all ones, or all zeroes, where others name a register.
    masks = [(0, 0), (0x1f << 10, 0), (0x1f << 10 | 0x1f << 16, 0), (0, 0x3f << 16)]
    code.write_bytes(b"".join(((rng.getrandbits(32) | ones) & ~zeroes).to_bytes(4, "little")
                              for ones, zeroes in masks for _ in range(80000)))
    accesses, faults = compare(code)
    assert not faults
    assert {"ldaddal", "casp", "stlxr", "ld3", "ld1r", "ld1w", "st4d", "ldraa"} <= set(accesses)
