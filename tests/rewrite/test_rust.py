"""The editor of Rust structs, which goes by tokens."""
import pytest

from rewriting import Project, refusal, table

MAIN = "\nfn main() { let s: Option<%s> = None; std::hint::black_box(&s); }\n"
DECOYS = """\
// struct S { b: u8 }
/* /* nested */ struct S { b: u8 } */
const TEXT: (&'static str, char) = (r#"" struct S { b: u8 }"#, '{');
"""
CASES = {
    "attributes and comments travel": ("S<u8>", "b,a", """\
#[derive(Clone)]
pub(crate) struct S<T: 'static> {
    /// The map.
    #[allow(unused)]
    pub a: Result<&'static T, fn(T) -> u8>,
    b: [u8; 4] // last
}""", """\
#[derive(Clone)]
#[repr(C)]
pub(crate) struct S<T: 'static> {
    b: [u8; 4], // last
    /// The map.
    #[allow(unused)]
    pub a: Result<&'static T, fn(T) -> u8>,
}"""),
    "an alignment alone leaves the order to rustc": (
        "S", "@64,*", "struct S { a: u8, b: u64 }",
        "#[repr(align(64))]\nstruct S { a: u8, b: u64 }"),
    "repr(C) is not repeated, and CRLF stays": (
        "S", "b,a", "#[repr(C)]\r\nstruct S {\r\n\ta: u8,\r\n\tb: u64,\r\n}",
        "#[repr(C)]\r\nstruct S {\r\n\tb: u64,\r\n\ta: u8,\r\n}"),
    "a field that is compiled out stays": (
        "S", "b,a", "struct S {\n a: u64,\n #[cfg(x)] c: u8,\n b: u8,\n}",
        "#[repr(C)]\nstruct S {\n b: u8,\n #[cfg(x)] c: u8,\n a: u64,\n}"),
    "only the definition": ("S", "b,a", DECOYS + "struct S { a: u64, b: u8, }",
                            DECOYS + "#[repr(C)]\nstruct S { b: u8, a: u64, }"),
}


@pytest.mark.parametrize("name, layout, before, after", **table(CASES))
def test_the_definition_keeps_its_style(tmp_path, name, layout, before, after):
    project = Project(tmp_path, {"main.rs": before + MAIN % name})
    project.apply(project.force(layout, "main::" + name))
    assert project.text() == after + MAIN % name


S = "struct S { a: u64, b: u8 }"


@pytest.mark.parametrize("layout, built, now, reason", **table({
    "an aligned field": ("a,b@64", S, None, "aligns types, not fields"),
    "a derived order": ("b,a", "#[derive(PartialEq, PartialOrd)]\n" + S, None,
                        "main.rs:1: the code derived here goes by the order"),
    "a new field": ("b,a", S, S.replace("}", ", c: u8 }"), "line 1 declares c"),
    "a lost field": ("b,a", S, "struct S { a: u64 }", "changed since the build"),
}))
def test_a_refusal_gives_the_reason(tmp_path, layout, built, now, reason):
    project = Project(tmp_path, {"main.rs": built + MAIN % "S"})
    project.paths[0].write_text((now or built) + MAIN % "S")
    assert reason in refusal(project.force(layout, "main::S"))
