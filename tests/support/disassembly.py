"""Reads from objdump's text what an AArch64 instruction does, to judge the decoder by."""
import re
from collections import Counter, namedtuple

from harness import BUILD, run

Access = namedtuple("Access", "direction base index scale widening offset step size")
READ, WRITE, SP, V0, NONE = 1, 2, 31, 32, -1
BYTES = {"b": 1, "h": 2, "s": 4, "w": 4, "d": 8, "x": 8, "q": 16}
SHORTEST_VECTOR = 16
ATOMIC = re.compile(r"(?:(?:ld|st)(?:add|clr|eor|set|[su]m(?:ax|in))|swp|casp?)a?l?([bh]?)$")
# They move only tags or 64-byte device writes, or are the steps of a whole memcpy.
NOT_DATA = re.compile(r"(ldgm?|stgm?|st2g|stzgm|ld64b|st64bv?0?|cpy\w+|set[gpme]\w*)$")
NO_RESULT = re.compile(r"(c?cm[pn]|tst|fc?cmpe?|[ct]bn?z|br\w*|blr\w*|ret\w*|msr|rmif|setf\d+|"
                       r"cterm\w+|wf[ei]t|pac[id]\w+|aut\w+|xpac\w+|cmpp)$")


def number_of(name):
    """NONE for the zero register and for predicates."""
    found = re.match(r"(?:([wx])|[bhsdqvz])(\d+)", name)
    return SP if name in ("sp", "wsp") else NONE if not found else int(found[2]) + V0 * (
        not found[1])


def registers_in(text):
    span = re.match(r"{(\w)(\d+)(\.\w+)-\w(\d+)", text)
    if span:
        return [f"{span[1]}{n}{span[3]}" for n in range(int(span[2]), int(span[4]) + 1)]
    return re.findall(r"\b(?:[wx]zr|sp|[wxbhsdqvzp]\d+(?:\.\w+)?)\b", text)


def vector_size(mnemonic, data, is_gather):
    """For SVE, that of the shortest vectors."""
    lanes = data[0].partition(".")[2]
    if data[0][0] == "v":
        whole = re.match(r"(\d+)", lanes) and not mnemonic.endswith("r")
        return len(data) * BYTES[lanes[-1]] * (int(lanes[:-1]) if whole else 1)
    if not lanes:
        return SHORTEST_VECTOR // (8 if data[0][0] == "p" else 1)
    if mnemonic.startswith(("ld1rq", "ld1ro")):
        return 32 if mnemonic[4] == "o" else 16
    if is_gather or mnemonic.startswith("ld1r"):
        return BYTES[mnemonic[-1]]
    return len(data) * SHORTEST_VECTOR // BYTES[lanes] * BYTES[mnemonic[-1]]


def size_of(mnemonic, data, is_gather):
    if mnemonic.startswith("prf"):
        return 1
    if mnemonic in ("stzg", "stz2g"):
        return 32 if "2" in mnemonic else 16
    if data[0][0] in "vzp":
        return vector_size(mnemonic, data, is_gather)
    narrow = re.search(r"(?:[bh]|sw)$", mnemonic) and mnemonic != "ldrab"
    count = 2 if mnemonic.startswith("casp") else 1 if ATOMIC.match(mnemonic) else len(data)
    return count * BYTES[mnemonic[-1] if narrow else data[0][0]]


def address_in(inside, after, size):
    """The base, index, scale, widening, offset and step."""
    names = registers_in(inside)
    if names[0][0] == "z":
        names = [*names[1:2], "xzr"][:1] + names[:1]
    index = number_of(names[1]) if names[1:] else NONE
    shift = re.search(r"(?:lsl|xt[wx]) #(\d)", inside)
    offset = re.search(r", #(-?\d+)(, mul vl)?", inside)
    offset = int(offset[1]) * (size if offset[2] else 1) if offset else 0
    step = offset if after == "!" else int(after[3:]) if after.startswith(", #") else 0
    return (number_of(names[0]), index, (1 << int(shift[1]) if shift else 1) * (index != NONE),
            ("uxtw" in inside) + 2 * ("sxtw" in inside) if index != NONE else 0, offset, step)


def meaning_of(mnemonic, operands):
    """Its access or None, and the registers that it writes."""
    if mnemonic == "dc" and re.match(r"g?zva, x\d", operands):
        return Access(WRITE, number_of(operands.split()[1]), NONE, 0, 0, 0, 0, 64), []
    parts = re.match(r"(.*), \[([^]]*)\](.*)", operands)
    literal = not parts and re.match(r"(ldr|ldrsw|prfm)$", mnemonic)
    if not literal and (not parts or not re.match(r"ld|st|prf|swp|cas", mnemonic)):
        first = operands.split(",")[0]
        writes = not NO_RESULT.match(mnemonic) and re.match(r"(w?sp|[wxbhsdqvz]\d+)\b", first)
        return None, [number_of(first)] if writes else []
    data = [name for name in registers_in(parts[1] if parts else operands.split(",")[0])
            if name[0] != "p" or mnemonic in ("ldr", "str")]
    written = data if mnemonic.startswith("ld") else []
    direction = WRITE if mnemonic.startswith("st") else READ
    if ATOMIC.match(mnemonic):
        direction = READ | WRITE
        written = data[:len(data) // 2] if mnemonic.startswith("cas") else data[1:]
    elif re.match(r"stl?x", mnemonic):
        written, data = data[:1], data[1:]
    size = size_of(mnemonic, data, parts and re.search(r"z\d", parts[2]))
    if literal:
        target = int(operands.split()[1], 16)
        address = (NONE, NONE, 0, 0, target - (target >> 63 << 64), 0)
    else:
        unit = SHORTEST_VECTOR if mnemonic.startswith("prf") else size // max(len(data), 1)
        address = address_in(parts[2], parts[3], unit)
    written = [number_of(name) for name in written]
    if address[5] or (parts and parts[3].startswith(", x")):
        written.append(address[0])
    return Access(direction, *address, size), written


def compare(code):
    """For a file of instructions: how many of them access memory, and those that differ."""
    listing = run("aarch64-linux-gnu-objdump", "-Dz", "-bbinary", "-maarch64",
                  "--no-show-raw-insn", code, timeout=600).stdout
    theirs = re.findall(r"^ *\w+:\t(\S+)\t?(.*?)\s*(?://.*)?$", listing, re.M)
    with open(code, "rb") as words:
        ours = run(BUILD / "tests/core/arch/aarch64/list_instructions", stdin=words).stdout
    accesses, faults = Counter(), {}
    for (mnemonic, operands), line in dict.fromkeys(zip(theirs, ours.splitlines(), strict=True)):
        # SME's tiles are no registers of ours.
        if mnemonic == ".inst" or NOT_DATA.match(mnemonic) or "za" in operands:
            continue
        *numbers, text = line.split(" ", 9)
        direction, base, index, scale, widening, *rest, writes = map(int, numbers)
        access, written = meaning_of(mnemonic, operands)
        wanted = sum(1 << number for number in set(written) if number != NONE)
        if access:
            accesses[mnemonic] += 1
            indexed = index != NONE
            right = writes == wanted and access == (direction & 3, base, index, scale * indexed,
                                                    widening * indexed, *rest)
        else:
            right = not direction and writes & wanted == wanted
        if not right:
            faults.setdefault(mnemonic, f"{mnemonic} {operands}: {access} {wanted}, not {line}")
    return accesses, list(faults.values())


def compare_binary(path, folder):
    run("aarch64-linux-gnu-objcopy", "-Obinary", "-j.text", path, folder / "text")
    return compare(folder / "text")
