"""Under -gsimple-template-names, templates have the names that they have in a plain build."""
import json

import pytest

from harness import compile_program, dodprof, profile
from live import needs_sampling

ARGUMENTS = [
    "", "int, unsigned long, long long, signed char, bool, double, void, decltype(nullptr)",
    "const char *, int *const, const volatile int *const *, int &, const n::A &&, int *__restrict",
    "int[3], const int[2][3], int[], int (*)[4], int *[2], int (&)[1]",
    "void(), int(char, ...), int *(*)(n::A &), void (*(*)(int))(long), void (*const[2])()",
    "int n::A::*, void (n::A::*)(int) const, int (n::A::*)() &&, int *n::A::*const",
    "n::A, n::A::In, n::v1::B, Hidden, n::Alias, n::Plain, n::Scoped, n::U",
    "List<List<>>, List<List<int>, int>, n::Outer<int>::Inner<n::Outer<char>::Flat>",
    "Declared<n::A>, Declared<Declared<int> *>, Wrap<Declared>, Wrap<n::Outer>",
    "Values<-1, 2u, -3l, 4ul, 5ll, ~0ull, (short)-6, (unsigned short)7, true, false>",
    r"Values<'a', '\n', '\'', '\0', '\xff', (unsigned char)200, (signed char)'b'>",
    r"Values<L'w', u'\u20ac', U'\U0001f600'>, Values<>, Sized<char, 8>",
    "Values<n::RED, n::Scoped::ON, (n::Scoped)7, n::A::DEEP, n::MINUS>",
    "Values<&global>, Values<nullptr>, List<void() noexcept>"]
TYPES = """
namespace n {
struct A { struct In {}; enum Kind { DEEP = 2 }; };
inline namespace v1 { struct B {}; }
typedef A Alias;
union U {};
enum Plain { RED, MINUS = -1 };
enum class Scoped { OFF, ON };
template <class T> struct Outer { template <class V> struct Inner {}; struct Flat {}; };
}
namespace { struct Hidden {}; }
int global;
template <class... T> struct List { char c; };
template <auto... V> struct Values {};
template <class T, unsigned N = 4> struct Sized {};
template <class T> struct Declared;
template <template <class> class T> struct Wrap {};
struct All { %s };
int main() { All all{}; asm("" :: "r"(&all)); }
""" % "".join(f"List<{arguments}> m{i};\n" for i, arguments in enumerate(ARGUMENTS))


def layout(folder, *flags):
    program = compile_program(folder / "types.cpp", folder, "-std=c++17", "-O0", *flags,
                              compiler="clang")
    return json.loads(dodprof("layout", "--json", program, "All").stdout)


@pytest.mark.parametrize("flags", ["-g", "-fdebug-types-section",
                                   "-gsplit-dwarf -fdebug-types-section"])
def test_every_kind_of_argument(tmp_path, flags):
    (tmp_path / "types.cpp").write_text(TYPES)
    plain = json.dumps(layout(tmp_path), indent=0).splitlines()
    assert any("List<n::A, n::A::In" in line for line in plain)
    simple = layout(tmp_path, "-gsimple-template-names", *flags.split())
    assert json.dumps(simple, indent=0).splitlines() == plain


BIN = """
template <int N> struct Bin { char before[N]; long level; char after[120 - N]; Bin(); };
#ifdef DEFINE
template <int N> Bin<N>::Bin() : level(1) {}
template struct Bin<8>;
template struct Bin<64>;
#else
extern template struct Bin<64>;
template <class T> __attribute__((noinline)) void fill(T *bins) {
    for (unsigned i = 0; i < 1 << 16; i++) bins[i * 40503 % (1 << 16)].level++;
}
int main() {
    auto *bins = new Bin<64>[1 << 16];
    for (int i = 0; i < 200; i++) fill(bins);
}
#endif
"""


@needs_sampling
def test_a_declared_instance_is_not_taken_for_another(tmp_path):
    (tmp_path / "use.cpp").write_text(BIN)
    (tmp_path / "define.cpp").write_text("#define DEFINE\n" + BIN)
    report = profile(compile_program(tmp_path / "define.cpp", tmp_path, "use.cpp",
                                     "-gsimple-template-names", compiler="clang"))
    assert report["fields"][0]["name"] == "Bin<64>.level"
    assert "fill<Bin<64>>" in [site["function"] for site in report["sites"]]
