"""Writes first inputs for fuzz_types.c into the folder given: small libraries with many types."""
import random
import sys
from pathlib import Path

from harness import run
from random_structs import random_struct

C = """
struct node { struct node *next; struct S item; _Atomic long count; char tail[]; };
struct S table[8];
__thread int seen;
long walk(struct node *n, int i) {
    long sum = 0;
    for (; n; n = n->next)
        switch (n->tail[i]) {
        case 0: sum += n->count; break;
        case 1: seen++; break;
        case 2: n->item = table[i++]; break;
        case 3: sum += walk(n->next, i); break;
        case 4: sum--;
        }
    return sum;
}
"""
CXX = """
namespace std { template <class T> struct list { struct link { link *next; } head; }; }
namespace n { struct A { virtual int f(); int a; }; struct V { long v; };
template <class T> struct B : A, virtual V { T t[2]; int (A::*m)(); std::list<S> l; }; }
int n::A::f() { return a; }
n::B<S> all;
long use(n::B<S> &b, int i) { return b.v + b.f() + ((long *)b.l.head.next)[3] + (long)&b.t[i]; }
"""
TEMPLATES = """
enum class E { X };
template <class... T> struct P {};
template <auto... V> struct Q {};
P<P<>, const S *[2], int (n::A::*)(char, ...) const, Q<'a', 3ul, E::X, (short)-1>> p;
"""

for seed, (compiler, language, source, flags) in enumerate([
        ("gcc", "c", C, "-O2 -gdwarf-5"), ("gcc", "c", C, "-O0 -gdwarf-4"),
        ("clang", "c", C, "-O2 -gdwarf-5"), ("gcc", "c++", CXX, "-O2 -gdwarf-5"),
        ("gcc", "c++", CXX, "-O2 -gdwarf-4 -fdebug-types-section"), ("clang", "c++", CXX, "-O2"),
        ("clang", "c++", CXX + TEMPLATES, "-O2 -std=c++17 -gsimple-template-names")]):
    run(compiler, f"-x{language}", "-g", *flags.split(), "-shared", "-fPIC", "-nostdlib",
        "-Wl,-z,noseparate-code,-z,norelro", "-", "-o", Path(sys.argv[1]) / f"seed{seed}",
        input=random_struct(random.Random(seed), "S").definition() + source)
