"""Judges the analyzer's names by where a generated program says that its members lie."""
import bisect
from collections import Counter, defaultdict
from dataclasses import dataclass, field

from emulation import cross_compile, emulate
from harness import BUILD, compile_program, dodprof, run
from random_programs import generate

EMULATED = {"seconds": 0.08, "passes": 1}


@dataclass
class Score:
    samples: float = 0
    named: float = 0
    judged: float = 0  # named, at an address whose truth is known
    right: float = 0
    faults: Counter = field(default_factory=Counter)


class Truth:
    def __init__(self, output, structs):
        self.structs, self.regions, self.leaves = structs, [], defaultdict(list)
        for kind, name, *numbers in map(str.split, output.splitlines()):
            first, second, third = (int(number, 0) for number in numbers)
            if kind == "region":
                self.regions.append((first, first + second * third, third, name))
            else:
                self.leaves[name].append((second, third, structs[name].leaves[first]))
        self.regions.sort()

    def names_at(self, address, size):
        """Every right name, or None outside the objects that the program lists."""
        index = bisect.bisect_left(self.regions, (address + 1,)) - 1
        if index < 0 or address >= self.regions[index][1]:
            return None
        start, _, element, name = self.regions[index]
        if name not in self.structs:
            return set(name.split("|"))
        touched = {(address - start + byte) % element for byte in range(size)}
        return {f"{name}.<any>"} | {
            right for offset, length, leaf in self.leaves[name]
            if touched.intersection(range(offset, offset + length))
            for right in self.structs[name].names_of(leaf)}


def record(program, source):
    """Returns the program's output, and the path of its samples."""
    if source == "aarch64":
        return emulate(program)
    data = f"{program}.data"
    rate = ["-F", "9973"] * (source != "sim")
    return dodprof("record", "--source", source, *rate, "-o", data, program).stdout, data


def judge(score, folder, seed, language, compiler, flags, source="auto"):
    """`source` is one of dodprof's, or "aarch64" for a run under emulation."""
    text, structs = generate(seed, language, **EMULATED if source == "aarch64" else {})
    path = folder / f"p{seed}.{language}"
    path.write_text(text)
    standard = ["-std=c++17"] * (language == "cpp")
    build = cross_compile if source == "aarch64" else compile_program
    program = build(path, folder, "-w", *standard, *flags.split(), compiler=compiler,
                    name=f"p{seed}{language}-{compiler}{flags.split()[0]}")
    said, data = record(program, source)
    truth = Truth(said, structs)
    lines = run(BUILD / "tests/analyzer/naming/list_names", data).stdout.splitlines()
    for line, count in Counter(lines).items():
        ip, address, size, *parts = line.split("\t")
        right = truth.names_at(int(address, 16), int(size))
        score.samples += count
        score.named += count * bool(parts)
        if not parts:
            score.faults[program.name, ip, "unnamed", min(right or [""])] += count
        for name, weight in zip(parts[::2], parts[1::2]) if right is not None else ():
            score.judged += count * float(weight)
            if name in right:
                score.right += count * float(weight)
            else:
                score.faults[program.name, ip, name, min(right or ["padding"])] += count
