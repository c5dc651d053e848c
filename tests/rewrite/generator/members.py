"""One member of the struct: how it is declared, initialised, assigned and printed."""
from dataclasses import dataclass
from random import Random

INTEGERS = {"int": 4, "unsigned": 4, "long": 8, "short": 2, "unsigned char": 1, "long long": 8,
            "uint8_t": 1, "uint16_t": 2, "int32_t": 4, "uint64_t": 8, "size_t": 8}
REALS = {"float": 4, "double": 8}
SIZES = INTEGERS | REALS
WORDS = ["ash", "birch", "cedar", "elm", "fir", "hazel", "oak", "pine", "yew"]
MODES = ["MODE_IDLE", "MODE_BUSY", "MODE_DONE"]


@dataclass(eq=False)
class Member:
    name: str
    kind: str
    ctype: str
    count: int = 0  # elements of an array, or bits of a bitfield
    default: str = ""
    comment: str = ""
    private: bool = False
    joined: bool = False  # shares the declaration of the member before it

    @property
    def is_number(self) -> bool:
        return self.kind in ("integer", "real")

    def declarator(self) -> str:
        star = "*" if self.kind in ("pointer", "link") else ""
        suffix = {"array": f"[{self.count}]", "text": f"[{self.count}]",
                  "bits": f" : {self.count}"}.get(self.kind, "")
        return star + self.name + suffix + self.default

    def literal(self, rng: Random) -> str:
        number, word = rng.randrange(1, 100), f'"{rng.choice(WORDS)}"'
        several = ", ".join(map(str, rng.sample(range(1, 100), self.count or 2)))
        if self.kind == "bits":
            return str(rng.randrange(1, 2 ** self.count))
        return {"integer": rng.choice([str(number), str(number), hex(number)]),
                "real": f"{number}.5" + "f" * (self.ctype == "float"),
                "bool": rng.choice(["true", "false"]), "enum": rng.choice(MODES),
                "array": f"{{{several}}}", "nested": f"{{{several}}}", "vector": f"{{{several}}}",
                "text": word, "pointer": word, "string": word, "link": "NULL",
                "tracer": f"Tracer({word})"}[self.kind]

    def assign(self, place: str, salt: int) -> list[str]:
        """Statements that give the member a value that depends on `n`."""
        value = f"n * {salt % 3 + 2} + {salt}"
        if self.kind == "array":
            return [f"for (int k = 0; k < {self.count}; k++)", f"    {place}[k] = {value} + k;"]
        if self.kind == "nested":
            return [f"{place}.x = {value};", f"{place}.y = -n;"]
        if self.kind == "text":
            return [f'snprintf({place}, sizeof {place}, "t%d", n % 100);']
        if self.kind == "tracer":
            return [f"{place}.stamp = {value};"]
        value = {"real": f"n * 0.5 + {salt}", "bool": f"(n + {salt}) % 2 == 0",
                 "bits": f"(n + {salt}) % {2 ** self.count}", "link": "NULL",
                 "enum": "n % 2 ? MODE_BUSY : MODE_DONE", "pointer": 'n % 2 ? "odd" : "even"',
                 "string": f"std::string(n % 30 + {salt}, 's')",
                 "vector": f"{{n, {salt}, n + 1}}"}.get(self.kind, value)
        return [f"{place} = {value};"]

    def print(self, place: str) -> list[str]:
        if self.kind == "vector":
            return [f"for (int element : {place})", f'    printf(" {self.name}=%d", element);']
        if self.kind == "array":
            return [f"for (int k = 0; k < {self.count}; k++)",
                    f'    printf(" {self.name}=%g", (double){place}[k]);']
        form, values = {"real": ("%g", place), "text": ("%s", place),
                        "nested": ("%d,%d", f"{place}.x, {place}.y"),
                        "pointer": ("%s", f'{place} ? {place} : "-"'),
                        "link": ("%d", f"{place} != NULL"), "string": ("%s", f"{place}.c_str()"),
                        "tracer": ("%s/%d", f"{place}.tag, {place}.stamp"),
                        }.get(self.kind, ("%ld", f"(long){place}"))
        return [f'printf(" {self.name}={form}", {values});']
