"""Writes first inputs for fuzz_editor.c into the folder given."""
import sys
from pathlib import Path

C, CXX, RUST, C_TYPEDEF = range(4)
SOURCES = [
    (C, """#pragma pack(push, 1)
#pragma pack(pop)
static long u = 1, v[2] = {0};
struct S { /* about */
    // above
    const struct T *const p, q[2], /* q */ (*r)(int);  // after
                                                       // goes on
    union { int i; float f; };
    unsigned bits : 3; enum { N } e;
#if X
    LIST_ENTRY(S) link __attribute__((aligned(8)));
#endif
};
struct S all[] = {{1}, [2] = {.p = "\\"", 'a'}}, *s = malloc(sizeof *s);
void f(void) { fwrite(s, 1, 1, 0); mmap(s, MAP_ANON); return (struct S){0}; }
"""),
    (C_TYPEDEF, "\ufefftypedef struct {\r\n\tint a, b; // b\\\r\n"
                " c\r\n\tchar c[2]; int : 0;\r\n} S;"),
    (CXX, """template <class T> class alignas(8) S final : public B<T> {
public:
    S() noexcept : a{1}, b(this->a) {}
    bool operator<(const S &) const; auto operator<=>(const S &) const = default;
    [[maybe_unused]] int a = 1'0, c; // a
    using Id = int; static const int n = 1;
private:
    std::map<int, std::function<void(T)>> m{}; int T::*member;
protected: const char *b = R"x(};)x";
};
using A = S<int>;
std::vector<S> all; S make(S s) { auto &[x, y] = all[0]; all.push_back({1}); return {x, y}; }
"""),
    (RUST, """#[repr(C)] #[derive(Ord)]
pub(crate) struct S<'x, T> where T: Copy {
    /// One /* nested /* comment */ */
    #[cfg(x)] pub a: Map<&'x str, fn(T) -> u8>,
    b: [u8; 4], c: u8 // r#"last"#
}
"""),
]

for number, (language, source) in enumerate(SOURCES):
    for change in range(4):
        (Path(sys.argv[1]) / f"{number}-{change}").write_bytes(
            bytes([language, change]) + source.encode())
