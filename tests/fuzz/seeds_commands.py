"""Writes the first inputs for fuzz_commands into the folder given."""
import sys
from pathlib import Path

SEEDS = {
    "database": b'[{"directory": "/", "command": "ccache g++-12 -DA=\'\xe9\' -xc /proc/self/exe"},'
                b' {"directory": ".", "arguments": ["arm-linux-cc", "-x", "c++", "bin/sh"]}]',
    "response": b"-x c++ -std=gnu++23 -Wp,-MD,f,-DA -Xclang -include-pch -Xclang a.h.pch -I 'a b' "
                b"-march=armv8-a+crc -mno-avx -fno-rtti --sysroot=/ -o out --std iso9899:1999",
    "path": b"../caf\\xe9/a.c",
}
for name, content in SEEDS.items():
    (Path(sys.argv[1]) / name).write_bytes(content)
