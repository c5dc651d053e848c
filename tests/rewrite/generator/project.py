"""From a seed to a project's files, a change to force on it, and the hazards that it holds."""
import re
from dataclasses import dataclass
from random import Random

from .catalogue import CATALOGUE
from .change import hazards_of_definition, random_change
from .definition import block, definition, helpers, show_macro
from .record import random_record
from .snippet import Snippet, Use, Writer

HEADERS = {"stdbool.h": r"\bbool\b", "stddef.h": r"offsetof|size_t|NULL|max_align_t",
           "stdint.h": r"int\d+_t", "stdio.h": r"printf|puts|stdout|FILE",
           "stdlib.h": r"alloc\(|free\(|qsort|abort", "string.h": r"\bmem[a-z]+\(",
           "unistd.h": r"\bwrite\(", "algorithm": r"std::(sort|reverse|find_if|remove_if)",
           "array": "std::array", "compare": "<=>", "memory": "unique_ptr|make_unique",
           "new": r"new \(", "string": "std::string", "utility": "std::(swap|move|pair)",
           "vector": "std::vector"}


@dataclass
class Project:
    standard: str
    compiler: str  # of the binary that the rewriter is given
    files: dict[str, bytes]
    prebuilt: bytes  # the source of an object that is linked in, and is no part of the project
    type_name: str
    kind: str
    layout: str
    uses: list[str]
    hazards: list[str]

    @property
    def language(self) -> str:
        return "C++" if "++" in self.standard else "C"

    @property
    def units(self) -> list[str]:
        return [name for name in self.files if not name.endswith(".h")]


def try_snippet(writer: Writer, snippet: Snippet) -> Use | None:
    return snippet.write(writer) if snippet.needs <= writer.record.traits() else None


def draw(rng: Random, standard: str, kind: str, latin_1: bool) -> tuple[Writer, dict[str, Use]]:
    """Picks the first snippet before the struct, so that those with rare needs get their turn."""
    hazardous = rng.random() < .4
    leads = [snippet for snippet in CATALOGUE if (snippet.risky or not hazardous)
             and ("c" if "++" in standard else "c++") not in snippet.needs]
    weights = [len(snippet.needs) ** 2 + 1 if "c++" in snippet.needs else 1 for snippet in leads]
    while True:
        lead = rng.choices(leads, weights)[0]
        for _ in range(40):
            record = random_record(rng, standard, latin_1)
            change = random_change(rng, record, kind)
            access = "method" if record.flavour == "class" else rng.choice(
                ["pointer", "macro"] + ["reference" if record.cxx else "pointer"] * 2)
            writer = Writer(rng, record, change, access)
            use = try_snippet(writer, lead)
            if use and use.hazard == hazardous and (
                    hazardous or not hazards_of_definition(record, change)):
                return writer, add_uses(writer, {lead.name: use}, hazardous)


def add_uses(writer: Writer, uses: dict[str, Use], hazardous: bool) -> dict[str, Use]:
    rng = writer.rng
    weights = [(2 if snippet.ordinary and writer.change.kind == "split" else 1)
               * (2 if "c++" in snippet.needs else 1) for snippet in CATALOGUE]
    count = rng.randint(2, 5)
    while len(uses) < count:
        snippet = rng.choices(CATALOGUE, weights)[0]
        use = try_snippet(writer, snippet)
        # A second hazard is rare, since a refusal for one would hide that the other was missed.
        if use and (not use.hazard or (hazardous and rng.random() < .1)):
            uses.setdefault(snippet.name, use)
    return dict(rng.sample(list(uses.items()), count))


def join(*texts: str) -> str:
    return "\n\n".join(text for text in texts if text)


def with_includes(text: str, own: str = "") -> str:
    lines = [f"#include <{name}>" for name, sign in HEADERS.items() if re.search(sign, text)]
    return join(own and f'#include "{own}"', "\n".join(lines), text)


def function(head: str, lines: list[str]) -> str:
    return re.sub(r"(?m)^ +#", "#", "\n".join(block(head, lines)))


def prototypes(text: str) -> str:
    return "\n".join(head + ";" for head in re.findall(r"(?m)^(?!static)(\w.*\)) \{$", text))


def sources(writer: Writer, uses: dict[str, Use]) -> tuple[dict[str, str], str]:
    """The project's files, and the source of the prebuilt object."""
    rng, record = writer.rng, writer.record
    suffix, void = (".cpp", "()") if record.cxx else (".c", "(void)")
    count = rng.choice([1, 1, 2, 2, 2, 3] if record.cxx else [1, 1, 2, 3])
    if any(use.library for use in uses.values()):
        count = max(count, 2)
    methods = [line for use in uses.values() for line in use.methods.splitlines()]
    types = definition(rng, record, methods)
    prebuilt = join(*(use.prebuilt for use in uses.values()))
    shared = join(types, show_macro(record) if writer.access == "macro" else "",
                  prototypes(prebuilt))
    inline = "static inline " if count > 1 and rng.random() < .3 else ""
    helper_text = join(*(function(inline + head, body)
                         for head, body in helpers(record, writer.access)))
    units: list[list[str]] = [[] for _ in range(count)]
    for number, (name, use) in enumerate(uses.items()):
        at = number % count
        head = f"{'static ' * (at == 0)}void demo_{name}{void}"
        units[at] += [use.top, function(head, use.body.splitlines())]
    units[0].append(function(f"int main{void}",
                             [f"demo_{name}();" for name in uses] + ["return 0;"]))
    prebuilt = prebuilt and with_includes(join(types, prebuilt))
    if count == 1:
        return {"main" + suffix: with_includes(join(shared, helper_text, *units[0]))}, prebuilt

    library = join("" if inline else helper_text, *(use.library for use in uses.values()))
    demos = [f"void demo_{name}{void};" for number, name in enumerate(uses) if number % count]
    units[-1].insert(0, library)
    header, guard = rng.choice(["", "include/"]) + record.stem + ".h", record.stem.upper() + "_H"
    text = with_includes(join(shared, helper_text if inline else "", prototypes(library),
                              "\n".join(demos)))
    files = {header: rng.choice([f"#pragma once\n\n{text}",
                                 f"#ifndef {guard}\n#define {guard}\n\n{text}\n\n#endif"])}
    for name, unit in zip(["main", record.stem, "util"], units):
        files[name + suffix] = with_includes(join(*unit), header)
    return files, prebuilt


def generate(seed: int) -> Project:
    rng = Random(seed)
    standard = rng.choices(["c11", "gnu17", "c++17", "c++20"], [33, 34, 24, 9])[0]
    kind = rng.choices(["reorder", "pad", "split"], [35, 20, 45])[0]
    tabs, crlf, latin_1 = rng.random() < .2, rng.random() < .12, rng.random() < .12
    writer, uses = draw(rng, standard, kind, latin_1)
    files, prebuilt = sources(writer, uses)

    def encode(text: str) -> bytes:
        if tabs:
            text = re.sub(r"(?m)^(    )+", lambda found: "\t" * (len(found[0]) // 4), text)
        return (text + "\n").replace("\n", "\r\n" if crlf else "\n").encode("latin-1")

    hazards = {name for name, use in uses.items() if use.hazard}
    hazards.update(hazards_of_definition(writer.record, writer.change))
    return Project(standard, rng.choice(["gcc", "gcc", "clang"]),
                   {name: encode(text) for name, text in files.items()},
                   prebuilt.encode("latin-1"), writer.record.name, kind, writer.change.layout(),
                   list(uses), sorted(hazards))
