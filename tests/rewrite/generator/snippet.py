"""What the catalogue is written in.

In a snippet's text, a line of `--` ends the code at file scope and starts a function's body.
$name is replaced, `a|b` in backticks is a choice of spelling, and $fill(object, n); and
$show(object); set and print every member.

The labels are model-labelled, from the language's rules alone. A use is a hazard if no rewrite of
it keeps the behaviour, or if it pins something that the change moves. Otherwise it is harmless,
however much work it takes to fix up.
"""
import re
from dataclasses import dataclass, field
from random import Random
from string import Template
from textwrap import dedent
from typing import Callable

from .change import Change
from .members import Member
from .record import Record


@dataclass
class Use:
    top: str
    body: str
    hazard: bool
    methods: str  # go inside the struct
    library: str  # functions for another unit
    prebuilt: str  # functions of an object that is not rebuilt


@dataclass
class Writer:
    rng: Random
    record: Record
    change: Change
    access: str  # how the helpers take an object: pointer, reference, macro or method

    def literals(self, count: int | None = None) -> list[str]:
        return [member.literal(self.rng) for member in self.record.members[:count]]

    def init(self, count: int | None = None) -> str:
        return "{" + ", ".join(self.literals(count)) + "}"

    def init_with(self, values: dict[Member, str]) -> str:
        return "{" + ", ".join(values.get(member) or member.literal(self.rng)
                               for member in self.record.members) + "}"

    def some_run(self, length: int) -> list[Member]:
        start = self.rng.choice([0, self.rng.randint(0, len(self.record.members) - length)])
        return self.record.members[start:start + length]

    def spelling(self, found: re.Match[str]) -> str:
        choices: list[str] = found[1].split("|")
        return self.rng.choice(choices)

    def helper_call(self, found: re.Match[str]) -> str:
        verb, place, rest = found[1], found[2], found[3] or ""
        pointer = place[1:] if place.startswith("*") else ""
        if self.access == "method":
            return f"{pointer + '->' if pointer else place + '.'}{verb}({rest[2:]});"
        if self.access == "macro" and verb == "show":
            return f"SHOW({place});"
        argument = place if self.access == "reference" else pointer or "&" + place
        return f"{self.record.stem}_{verb}({argument}{rest});"

    def use(self, text: str, hazard: bool = False, methods: str = "", library: str = "",
            prebuilt: str = "", **names: object) -> Use:
        record = self.record
        names = {"T": record.spelling, "Name": record.stem.title(), "key": record.key.name,
                 "other": record.other.name, "Other": record.other.ctype,
                 "N": self.rng.randint(3, 7), "init": self.init(), "init2": self.init(),
                 "cast": f"({record.spelling} *)" if record.cxx or self.rng.random() < .2 else "",
                 **names}

        def expand(part: str) -> str:
            part = re.sub(r"`(.*?)`", self.spelling, dedent(part).strip("\n"))
            part = re.sub(r"\$(fill|show)\((.*?)(, .*)?\);", self.helper_call, part)
            return Template(part).substitute(names).rstrip()

        top, _, body = dedent(text).rpartition("\n--\n")
        return Use(expand(top), expand(body), hazard, expand(methods), expand(library),
                   expand(prebuilt))


Write = Callable[[Writer], Use | None]


@dataclass
class Snippet:
    write: Write  # gives None if the struct does not suit it
    needs: set[str] = field(default_factory=set)
    risky: bool = False  # a hazard for some changes
    ordinary: bool = False  # part of the ordinary life of objects, which a split must follow

    @property
    def name(self) -> str:
        return self.write.__name__


SNIPPETS: list[Snippet] = []


def snippet(needs: str = "", risky: bool = False,
            ordinary: bool = False) -> Callable[[Write], Write]:
    """Adds to the catalogue. `needs` names traits of the record."""
    def add(write: Write) -> Write:
        SNIPPETS.append(Snippet(write, set(needs.split()), risky, ordinary))
        return write
    return add
