"""Random struct shapes, with every name that is right for each of their scalars."""
from dataclasses import dataclass, field

SCALARS = ["char", "short", "int", "long", "float", "double", "unsigned", "float", "int"]


@dataclass
class Leaf:
    path: str    # as C spells it: "a.b[2].c"
    names: list  # as a report may, without the outermost struct: [".a.b[]", "Inner.b[]"]
    bitfield: bool = False
    array: str = ""  # the path with %s for the index, if it is an element of a scalar array
    length: int = 0


@dataclass
class Struct:
    name: str
    members: list = field(default_factory=list)
    leaves: list = field(default_factory=list)
    inner: list = field(default_factory=list)

    def names_of(self, leaf):
        return [self.name + name if name.startswith(".") else name for name in leaf.names]

    def definition(self, first="", last="", bases=""):
        body = " ".join([first, *self.members, last])
        return "".join(inner.definition() for inner in self.inner) + \
            f"struct {self.name}{bases} {{ {body} }};\n"


def add_nested(rng, struct, member, depth):
    inner = random_struct(rng, f"{struct.name}_{member}", depth + 1)
    struct.inner.append(inner)
    count = rng.choice([0, 0, 0, 2, 3])
    struct.members.append(f"struct {inner.name} {member}{f'[{count}]' if count else ''};")
    for start in [f"{member}[{i}]" for i in range(count)] or [member]:
        for leaf in inner.leaves:
            through = [] if count else [f".{member}{n}" for n in leaf.names if n.startswith(".")]
            struct.leaves.append(Leaf(f"{start}.{leaf.path}", through + inner.names_of(leaf),
                                      leaf.bitfield, leaf.array and f"{start}.{leaf.array}",
                                      leaf.length))


def add_member(rng, struct, member, depth):
    kind, scalar = rng.random(), rng.choice(SCALARS)
    if kind < 0.17 and depth < 2:
        add_nested(rng, struct, member, depth)
    elif kind < 0.35:
        length = rng.choice([2, 4, 8])
        struct.members.append(f"{scalar} {member}[{length}];")
        struct.leaves += [Leaf(f"{member}[{i}]", [f".{member}[]"], False, f"{member}[%s]", length)
                          for i in range(length)]
    elif kind < 0.42:
        for part in "ab":
            struct.members.append(f"unsigned {member}{part} : {rng.randint(1, 13)};")
            struct.leaves.append(Leaf(member + part, [f".{member}{part}"], True))
    elif kind < 0.48:
        # Only `used` ever is, so naming `other` is wrong; naming the union is right.
        other = rng.choice([name for name in SCALARS if name != scalar])
        struct.members.append(f"union {{ {other} other; {scalar} used; }} {member};")
        struct.leaves.append(Leaf(f"{member}.used", [f".{member}.used", f".{member}"]))
    else:
        struct.members.append(f"{scalar} {member};")
        struct.leaves.append(Leaf(member, [f".{member}"]))


def random_struct(rng, name, depth=0):
    struct = Struct(name)
    for i in range(rng.randint(2, 3 if depth else 9)):
        add_member(rng, struct, f"m{i}", depth)
    return struct
