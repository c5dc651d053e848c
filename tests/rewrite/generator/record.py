"""The struct under change, drawn at random."""
from dataclasses import dataclass
from itertools import zip_longest
from random import Random

from .members import INTEGERS, REALS, SIZES, Member

NAMES = """id age score weight hits misses limit flags level owner rank depth width height mass
    speed cost budget serial epoch quota offset length state tally phase grade total""".split()
TYPE_NAMES = ["item", "particle", "order", "session", "sample", "account"]
NOTES = ["read on every lookup", "rarely used", "set once, at start", "in 1/100 s; never < 0",
         "see the note above {sic}", "owned by the caller"]
LATIN_1_NOTES = ["dur\xe9e en \xb5s", "Gr\xf6\xdfe, gesch\xe4tzt"]
PLAIN_KINDS = ["integer"] * 5 + ["real", "real", "array", "text", "nested", "bits", "pointer",
                                 "bool", "enum", "link"]
OWNING_KINDS = ["string", "string", "vector", "tracer"]


@dataclass
class Record:
    """`flavour` is dense (numbers, with no padding), plain (any C struct), rich (a C++ aggregate
    with owning members or default initialisers) or class (with constructors)."""
    standard: str
    flavour: str
    stem: str
    style: str  # tag, typedef or anonymous in C; global or namespace in C++
    members: list[Member]
    key: Member  # a public int
    other: Member  # another public integer
    computed: Member | None = None  # initialised from `key`
    base: bool = False
    virtual: bool = False

    @property
    def cxx(self) -> bool:
        return "++" in self.standard

    @property
    def name(self) -> str:
        """As the debug information has it."""
        if self.cxx:
            return "app::" * (self.style == "namespace") + self.stem.title()
        return self.stem + "_t" * (self.style == "anonymous")

    @property
    def spelling(self) -> str:
        if self.cxx:
            return self.name
        return f"struct {self.stem}" if self.style == "tag" else f"{self.stem}_t"

    def of_kind(self, *kinds: str) -> list[Member]:
        return [member for member in self.members if member.kind in kinds]

    def traits(self) -> set[str]:
        """What a snippet may ask for."""
        holds = {"c": not self.cxx, "c++": self.cxx, "c++20": self.standard == "c++20",
                 "trivial": self.flavour in ("dense", "plain"),
                 "aggregate": self.flavour != "class", self.flavour: True,
                 "quiet": not self.of_kind("tracer"), "tracers": len(self.of_kind("tracer")) > 1,
                 "link": bool(self.of_kind("link")), "computed": bool(self.computed),
                 "base": self.base, "virtual": self.virtual}
        return {trait for trait, held in holds.items() if held}


def random_member(rng: Random, name: str, kind: str) -> Member:
    ctype = {"integer": rng.choice(list(INTEGERS)), "real": rng.choice(list(REALS)),
             "array": rng.choice(["int", "float", "uint16_t", "long"]), "text": "char",
             "nested": "struct point", "bits": "unsigned", "pointer": "const char", "bool": "bool",
             "enum": "enum mode", "link": "", "string": "std::string",
             "vector": "std::vector<int>", "tracer": "Tracer"}[kind]
    count = {"array": rng.randint(2, 5), "text": rng.choice([8, 12, 24]), "bits": rng.randint(1, 7)}
    return Member(name, kind, ctype, count.get(kind, 0))


def has_padding(members: list[Member]) -> bool:
    offset = 0
    for member in members:
        if offset % SIZES[member.ctype]:
            return True
        offset += SIZES[member.ctype] * (member.count or 1)
    # A multiple of 64 is turned down too, so that a larger alignment always changes the bytes.
    return offset % max(SIZES[member.ctype] for member in members) != 0 or offset % 64 == 0


def random_members(rng: Random, kinds: list[str]) -> tuple[list[Member], Member, Member]:
    names = rng.sample(NAMES, len(NAMES))
    key, other = Member(names.pop(), "integer", "int"), random_member(rng, names.pop(), "integer")
    groups = [[key], [other]]
    groups += [[random_member(rng, names.pop(), rng.choice(kinds))]
               for _ in range(rng.randint(2, 6))]
    rng.shuffle(groups)
    for group in groups:
        first = group[0]
        if rng.random() < {"integer": .2, "real": .4, "bits": .7, "tracer": .8}.get(first.kind, 0):
            joined = first.kind != "tracer" and rng.random() < .6
            group += [Member(names.pop(), first.kind, first.ctype, first.count, joined=joined)
                      for _ in range(rng.randint(1, 2))]
    return [member for group in groups for member in group], key, other


def add_class_features(rng: Random, record: Record) -> None:
    members = record.members
    for member in members:
        if member.kind == "tracer":
            member.default = f'{{"{member.name}"}}'
        elif (member.is_number or member.kind in ("string", "bool")) and rng.random() < .4:
            member.default = rng.choice([" = %s", "{%s}"]) % member.literal(rng)
    later = [member for member in members[members.index(record.key) + 1:]
             if member.kind == "integer"]
    if later and rng.random() < .3:
        record.computed = rng.choice(later)
        if record.flavour == "rich":
            record.key.default = f" = {rng.randrange(1, 50)}"
            record.computed.default = f" = {record.key.name} * 2"
    if record.flavour == "class":
        record.base, record.virtual = rng.random() < .35, rng.random() < .35
        if rng.random() < .6:
            for member in reversed(members):
                if member in (record.key, record.other) or member.kind == "link":
                    break
                member.private = True
            for before, member in zip(members, members[1:]):
                member.joined &= member.private == before.private


def random_record(rng: Random, standard: str, latin_1: bool) -> Record:
    cxx = "++" in standard
    flavour = rng.choice(["dense", "plain", "plain"]
                         + (["rich", "class"] * 3 if cxx else ["plain"] * 3))
    style = rng.choice(["global", "global", "namespace"] if cxx else
                       ["tag", "tag", "typedef", "anonymous"])
    kinds = {"dense": ["integer", "integer", "real", "array"],
             "plain": PLAIN_KINDS}.get(flavour, PLAIN_KINDS + OWNING_KINDS)
    kinds = [kind for kind in kinds if kind != "link" or style != "anonymous"]
    members, key, other = random_members(rng, kinds)
    while flavour == "dense" and has_padding(members):
        members, key, other = random_members(rng, kinds)
    record = Record(standard, flavour, rng.choice(TYPE_NAMES), style, members, key, other)
    for link in record.of_kind("link"):
        link.ctype = record.stem.title() if cxx else f"struct {record.stem}"
    if flavour in ("rich", "class"):
        add_class_features(rng, record)
    share = rng.choice([0, .3, .8])
    for member, after in zip_longest(members, members[1:]):
        if not member.joined and rng.random() < share + .3 * latin_1:
            # The judge holds a comment that names a member to that member's declaration.
            owner = "" if after and after.joined else f"{member.name}: "
            member.comment = owner + rng.choice(LATIN_1_NOTES if latin_1 else NOTES)
    return record
