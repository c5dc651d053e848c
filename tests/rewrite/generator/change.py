"""A random change of layout, and what it leaves as it was."""
from dataclasses import dataclass, field
from random import Random

from .members import Member
from .record import Record


@dataclass
class Change:
    kind: str  # reorder, pad or split
    old: list[Member]
    parts: list[list[Member]]
    aligned: dict[Member, int] = field(default_factory=dict)
    type_align: int = 0

    @property
    def order(self) -> list[Member]:
        return [member for part in self.parts for member in part]

    def layout(self) -> str:
        """As `force` reads it."""
        text = " / ".join(",".join(
            member.name + (f"@{self.aligned[member]}" if member in self.aligned else "")
            for member in part) for part in self.parts)
        return text + (f",@{self.type_align}" if self.type_align else "")

    def keeps_hot(self, members: list[Member]) -> bool:
        return all(member in self.parts[0] for member in members)

    def keeps_order(self, members: list[Member]) -> bool:
        return [member for member in self.order if member in members] == members

    def keeps_together(self, run: list[Member]) -> bool:
        start = self.order.index(run[0])
        return (any(all(member in part for member in run) for part in self.parts)
                and self.order[start:start + len(run)] == run
                and not any(member in self.aligned for member in run[1:]))

    def keeps_prefix(self, count: int) -> bool:
        return self.order[0] is self.old[0] and self.keeps_together(self.old[:count])


def shuffled(rng: Random, members: list[Member], fixed: int) -> list[Member]:
    order = list(members)
    while order == members:
        if rng.random() < .3:
            moved = order.pop(rng.randrange(fixed, len(order)))
            order.insert(rng.randint(fixed, len(order)), moved)
        else:
            order[fixed:] = rng.sample(order[fixed:], len(order) - fixed)
    return order


def random_change(rng: Random, record: Record, kind: str) -> Change:
    old = record.members
    # Some changes leave the first members alone, so that a use which pins them can be harmless.
    fixed = rng.choice([0, 0, 0, 1, 2])
    order = shuffled(rng, old, fixed) if kind == "reorder" or rng.random() < .45 else list(old)
    change = Change(kind, old, [order])
    if kind == "pad":
        align = rng.choice([64, 64, 128])
        if rng.random() < .25:
            change.type_align = align
        else:
            able = [member for member in order if member.kind != "bits"]
            change.aligned = dict.fromkeys(rng.sample(able, rng.randint(1, 2)), align)
    elif kind == "split":
        count = rng.choice([2, 2, 2, 3])
        where: list[int] = []
        while len(set(where)) < count:
            where = [0] * fixed + [rng.randrange(count) for _ in order[fixed:]]
        change.parts = [[member for member, at in zip(order, where) if at == part]
                        for part in range(count)]
    return change


def hazards_of_definition(record: Record, change: Change) -> list[str]:
    """The orders that the struct itself pins, wherever an object of it is made."""
    hazards = []
    if not change.keeps_order(record.of_kind("tracer")):
        hazards.append("construction_order")
    if record.computed and not change.keeps_order([record.key, record.computed]):
        hazards.append("computed_member")
    return hazards
