"""Writes the first inputs for fuzz_rust into the folder given."""
import sys
from pathlib import Path

SOURCES = [
    """#[repr(C)] #[derive(Ord, Pod)]
pub(crate) struct S<'x, T> where T: Copy {
    /// One /* nested /* comment */ */
    #[cfg(x)] pub a: Map<&'x str, fn(T) -> u8>,
    b: [u8; 4], c: std::Cell<u8> // last
}
""",
    "\ufeffstruct S {\r\n\t/* a /* b */ */ a: u8, // a\r\n\t       // goes on\r\n\tb: u64,\r\n}",
    """const T: (&str, &[u8], char) = (r#"" struct S {"#, b"\\"", '\\'');
struct S; struct S { a: u8, r#b: u8 }""",
]

for number, source in enumerate(SOURCES):
    for change in range(4):
        (Path(sys.argv[1]) / f"{number}-{change}").write_bytes(bytes([change]) + source.encode())
