import json
import random

import pytest

from harness import compile_program, dodprof, run
from random_structs import random_struct

SOURCE = """
#include <string>
namespace net { struct Conn { char state; long bytes; unsigned open : 3; std::string peer; }; }
namespace disk { struct Conn { int fd; }; }
typedef struct { char tag; alignas(64) int count; } Slot;
typedef Slot *SlotPointer;
struct __attribute__((packed)) Wire { char kind; int length; };
typedef int Number;
net::Conn a; disk::Conn b; SlotPointer c = new Slot; Wire d; Number e;
int main() {}
"""


@pytest.fixture(scope="module", params=["gcc", "clang"])
def program(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("layout")
    (folder / "types.cpp").write_text(SOURCE)
    return compile_program(folder / "types.cpp", folder, "-O0", compiler=request.param)


def layout(program, name):
    return json.loads(dodprof("layout", "--json", program, name).stdout)["types"][0]


def test_members(program):
    conn = layout(program, "net::Conn")
    assert [(m["offset"], m["size"], m["declaration"]) for m in conn["members"][2:]] == \
        [(16, 1, "unsigned int open : 3"), (24, 32, "std::string peer")]
    assert (conn["size"], conn["align"]) == (56, 8)
    assert "hole" in dodprof("layout", program, "struct net::Conn").stdout


def test_through_typedefs(program):
    slot = layout(program, "SlotPointer")
    assert (slot["name"], slot["size"], slot["align"]) == ("Slot", 128, 64)


def test_packing(program):
    wire = layout(program, "Wire")
    assert (wire["packed"], wire["align"], wire["size"]) == (True, 1, 5)


@pytest.mark.parametrize("name, words", [
    ("Conn", "disk::Conn, net::Conn"), ("wir", "did you mean Wire"),
    ("Number", "has no members"), ("Missing", "check the spelling")])
def test_refusals(program, name, words):
    done = dodprof("layout", program, name, check=False)
    assert done.returncode == 1 and words in done.stderr


def test_what_is_no_binary(tmp_path):
    (tmp_path / "notes").write_text("text")
    assert "not an ELF file" in dodprof("layout", tmp_path / "notes", "T", check=False).stderr
    assert dodprof("layout", tmp_path / "notes", check=False).returncode == 2


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_an_object_file_is_refused(tmp_path, compiler):
    # gcc keeps so short a name outside the string table, and the members' names inside it.
    (tmp_path / "a.c").write_text("struct S { char alive; double position; } s;")
    unlinked = compile_program(tmp_path / "a.c", tmp_path, "-c", compiler=compiler)
    done = dodprof("layout", unlinked, "S", check=False)
    assert done.returncode == 1 and "is an object file; name the program" in done.stderr


@pytest.mark.parametrize("compiler, dwarf", [("gcc", 4), ("gcc", 5), ("clang", 4), ("clang", 5)])
def test_declarations_rebuild_the_same_struct(tmp_path, compiler, dwarf):
    structs = [random_struct(random.Random(seed), f"S{seed}") for seed in range(10)]
    source = "".join(s.definition() + f"struct {s.name} v{s.name};\n" for s in structs)
    (tmp_path / "first.c").write_text(source + "int main(void) {}")
    program = compile_program(tmp_path / "first.c", tmp_path, f"-gdwarf-{dwarf}", compiler=compiler)
    for struct in structs:
        found = layout(program, struct.name)
        copy = f"struct Copy{struct.name}"
        source += f"{copy} {{ {' '.join(m['declaration'] + ';' for m in found['members'])} }};\n"
        facts = [f"sizeof({copy}) == {found['size']}", f"_Alignof({copy}) == {found['align']}"]
        facts += [f"__builtin_offsetof({copy}, {m['name']}) == {m['offset']}"
                  for m in found["members"] if not m["bit_size"]]
        source += "".join(f'_Static_assert({fact}, "");\n' for fact in facts)
    run(compiler, "-fsyntax-only", "-xc", "-", input=source)
