"""Prints the root of a Debian arm64 system with all that dodprof builds and runs with."""
import sys
from pathlib import Path

sys.path.append(str(Path(__file__).parents[1] / "support"))
from debian_files import output, system_root  # noqa: E402

PACKAGES = """libglib2.0-dev libjansson-dev libbpf-dev libdw-dev libelf-dev libprotobuf-c-dev
    libzstd-dev libncurses-dev zlib1g-dev libzydis-dev libdebuginfod-dev libcmocka-dev
    libstdc++-12-dev valgrind libclang-14-dev python3 bash coreutils mount tar gzip diffutils"""

root = system_root("bookworm", PACKAGES.split(), sys.argv[1], "arm64")
# For dpkg-shlibdeps: which package has each library.
if not (root / "shlibs").exists():
    (root / "shlibs").write_text("".join(
        output("sh", "-c", 'dpkg-deb --info "$0" shlibs 2>/dev/null || true', archive)
        for archive in root.parent.glob("*.deb")))
print(root)
