"""The source text of the struct, and of the two helpers that fill and print all its members."""
from random import Random

from .members import Member
from .record import Record

TRACER = """\
struct Tracer {
    const char *tag;
    int stamp = 0;
    Tracer(const char *text) : tag(text) { printf("[make %s]", tag); }
    Tracer(const Tracer &from) : tag(from.tag), stamp(from.stamp) { printf("[copy %s]", tag); }
    Tracer &operator=(const Tracer &) = default;
    ~Tracer() { printf("[drop %s]", tag); }
};"""


def indent(lines: list[str]) -> list[str]:
    return ["    " + line if line else "" for line in lines]


def block(head: str, lines: list[str]) -> list[str]:
    return [head + " {", *indent(lines), "}"]


def declarations(rng: Random, members: list[Member]) -> list[str]:
    groups: list[list[Member]] = []
    for member in members:
        if member.joined:
            groups[-1].append(member)
        else:
            groups.append([member])
    form, lines = rng.choice(["/* %s */", "// %s"]), []
    for group in groups:
        line = f"{group[0].ctype} {', '.join(member.declarator() for member in group)};"
        if not group[0].comment:
            lines.append(line)
        elif rng.random() < .3:
            lines += [form % group[0].comment, line]
        else:
            lines.append(f"{line} {form % group[0].comment}")
    return indent(lines)


def constructors(rng: Random, record: Record) -> list[str]:
    name = record.stem.title()
    entries = ["Entity(n + 100)"] * record.base
    for member in record.members:
        value = member.literal(rng)
        if member is record.key:
            entries.append(f"{member.name}(n)")
        elif member is record.computed:
            entries.append(f"{member.name}({record.key.name} * 2)")
        elif value.startswith("{"):
            entries.append(member.name + value)
        elif member.kind == "text":
            entries.append(f"{member.name}{{{value}}}")
        elif not member.default:
            entries.append(member.name + rng.choice(["(%s)", "{%s}"]) % value)
    separator = rng.choice([", ", ",\n      "])
    return [f"{name}() : {name}(1) {{}}", f"explicit {name}(int n)",
            *f"    : {separator.join(entries)} {{}}".split("\n")]


def fill_lines(record: Record, prefix: str) -> list[str]:
    return [line for salt, member in enumerate(record.members, 1)
            for line in member.assign(prefix + member.name, salt)]


def show_lines(record: Record, prefix: str) -> list[str]:
    lines = [line for member in record.members for line in member.print(prefix + member.name)]
    return ['printf(" uid=%d", uid);'] * record.base + lines + ['printf("\\n");']


def supporting_types(record: Record, methods: list[str]) -> list[str]:
    texts = []
    if record.of_kind("enum"):
        texts.append("enum mode { MODE_IDLE, MODE_BUSY, MODE_DONE };")
    if record.of_kind("nested"):
        # A defaulted comparison needs the same of each member.
        compare = [f"    {line}\n".replace(record.stem.title(), "point") for line in methods
                   if "operator" in line and "= default" in line]
        texts.append(f"struct point {{\n    int x, y;\n{''.join(compare)}}};")
    if record.of_kind("tracer"):
        texts.append(TRACER)
    if record.base:
        texts.append("struct Entity {\n    int uid;\n    explicit Entity(int n) : uid(n) {}\n};")
    return texts


def definition(rng: Random, record: Record, methods: list[str]) -> str:
    stem, name = record.stem, record.stem.title()
    head, tail = {"tag": (f"struct {stem} {{", "};"),
                  "typedef": (f"typedef struct {stem} {{", f"}} {stem}_t;"),
                  "anonymous": ("typedef struct {", f"}} {stem}_t;"),
                  }.get(record.style, (f"struct {name} {{", "};"))
    if record.flavour == "class":
        head = rng.choice(["struct %s {", "class %s {\npublic:"]) % (
            name + " : public Entity" * record.base)
        virtuals = [f"virtual ~{name}() = default;",
                    f"virtual long worth() const {{ return {record.other.name}; }}"]
        methods = (constructors(rng, record) + virtuals * record.virtual + methods
                   + block("void fill(int n)", fill_lines(record, ""))
                   + block("void show() const", show_lines(record, rng.choice(["", "this->"]))))
    lines = [head, *declarations(rng, [one for one in record.members if not one.private])]
    if methods:
        lines += ["", *indent(methods)]
    if private := [member for member in record.members if member.private]:
        lines += ["", "private:", *declarations(rng, private)]
    text = "\n".join([f"/* One {stem}, as the rest of the program sees it. */", *lines, tail])
    if record.style == "namespace":
        text = f"namespace app {{\n\n{text}\n\n}} // namespace app"
    return "\n\n".join([*supporting_types(record, methods), text])


def helpers(record: Record, access: str) -> list[tuple[str, list[str]]]:
    """The head and body of each free function that `access` calls for."""
    if access == "method":
        return []
    mark, prefix = ("&", "it.") if access == "reference" else ("*", "it->")
    parameter = f"{record.spelling} {mark}it"
    functions = [(f"void {record.stem}_fill({parameter}, int n)", fill_lines(record, prefix)),
                 (f"void {record.stem}_show(const {parameter})", show_lines(record, prefix))]
    return functions[:1] if access == "macro" else functions


def show_macro(record: Record) -> str:
    lines = block("do", show_lines(record, "(it)."))
    return " \\\n".join(["#define SHOW(it)", *indent(lines)]) + " while (0)"
