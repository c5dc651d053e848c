"""Profiles with figures that never vary, in the form that a recording caches them.

The keys and numbers here are those of released files: if one has to change, old recordings break.
"""
import json

from harness import BUILD, run

TIMER, HARDWARE, SIM = 0, 1, 2
READ, WRITE, UPDATE = 1, 2, 3
L2, LLC, DRAM, PEER = 2, 3, 4, 5
STRIDED, RANDOM = 2, 3
BEHIND = 1
RUST = 2
SEEN_NONE, SEEN_PART, SEEN_ALL = 1, 2, 3
BY_TASKS, BY_NONE = 1, 2
PAD, SPLIT, HUGEPAGES = 0, 3, 12

GEOMETRY = {"line_size": 64, "page_size": 4096, "l1": {"size": 32 << 10, "ways": 8},
            "l2": {"size": 512 << 10, "ways": 8}, "llc": {"size": 32 << 20, "ways": 16},
            "tlb": {"size": 2048, "ways": 8}}

SOURCE = """\
struct Entity;
void move(struct Entity *e) {
    e->pos += e->vel;
}
"""
NEWEST_ANALYZER = 1 << 30


def record(profile, folder, name="run.data"):
    """Returns the path of a recording that holds the profile, or any bytes in its place."""
    encoded = folder / "profile.json"
    if isinstance(profile, dict):
        profile = {"analyzer_version": NEWEST_ANALYZER, **profile}
    encoded.write_bytes(profile if isinstance(profile, bytes) else json.dumps(profile).encode())
    run(BUILD / "tests/tui/embed_profile", encoded, folder / name)
    return folder / name


def member(declaration, offset, size, share=0, align=None):
    name = declaration.split()[-1].split("[")[0]
    return {"name": name, "declaration": declaration, "offset": offset, "size": size,
            "align": align or min(size, 8), "share": share}


def struct(name, size, members, file="/src/game.c"):
    return {"name": name, "short_name": name, "size": size, "align": 8, "members": members,
            "declared": {"file": file, "line": 1}, "share": sum(m["share"] for m in members)}


def field(types, type_index, member_index, level, sites=(), write_part=0):
    owner = types[type_index]
    own = owner["members"][member_index]
    return {"name": f"{owner['name']}.{own['name']}", "target": owner["name"], "type": type_index,
            "member": member_index, "offset": own["offset"], "size": own["size"],
            "element_type": own["declaration"].split()[0], "share": own["share"],
            "read_share": own["share"] * (1 - write_part), "write_share": own["share"] * write_part,
            "reads": 900, "writes": 70, "served_from": level, "evidence": 1, "sites": list(sites)}


def site(function, file, line, instruction, access, field_index, share):
    return {"module": "/bin/game", "address": 0x1200 + line, "function": function,
            "source": {"file": file, "line": line}, "instruction": instruction, "access": access,
            "share": share, "samples": 100, "parts": [{"field": field_index, "share": share}]}


def loop(function, file, line, share, order, uses, line_use):
    stream = {"target": "Entity", "type": 0, "element_size": 256, "order": order, "share": share,
              "stride": 256 if order == STRIDED else 0, "elements_a_turn": 1, "phase": 0,
              "footprint": 128 << 20, "pages": 65536, "lines_an_element": 2, "line_use": line_use,
              "served_from": DRAM, "addresses": 400,
              "uses": [{"field": f, "offset": o, "size": s, "access": a} for f, o, s, a in uses]}
    return {"function": function, "source": {"file": file, "line": line}, "is_loop": 1,
            "share": share, "run_share": share * 0.9, "instructions": 9, "threads": 1,
            "streams": [stream]}


def proposed(name, size, placements):
    return {"name": name, "size": size, "align": 8,
            "placements": [dict(zip(("member", "offset", "added_align"), p)) for p in placements]}


def game(file="/src/game.c"):
    """A timer profile with a struct to split, a falsely shared line, and a type to leave alone."""
    types = [
        struct("Entity", 256, [
            member("double pos", 0, 8, 0.4), member("char name[60]", 8, 60, align=1),
            member("double vel", 72, 8, 0.15), member("int health", 80, 4, 0.05),
            member("char bag[168]", 88, 168, align=1)], file),
        struct("Stats", 16, [
            member("long hits", 0, 8, 0.2), member("long limit", 8, 8, 0.1)], file),
        struct("Config", 8, [member("long depth", 0, 8, 0.02)], file),
    ]
    fields = [field(types, 0, 0, DRAM, [0], 0.25), field(types, 1, 0, PEER, [1], 1),
              field(types, 0, 2, DRAM, [2]), field(types, 1, 1, PEER, [3]),
              field(types, 0, 3, LLC), field(types, 2, 0, L2)]
    return {
        "run": {"source": TIMER, "frequency": 3989, "geometry": GEOMETRY, "command": "./game 3"},
        "totals": {"samples": 8000, "lost": 0, "seconds": 2, "threads": 2, "weight": 1.8e9,
                   "memory_share": 0.9, "named_share": 0.92},
        "coverage": {"sharing": {"seen": SEEN_ALL}, "gain": {"seen": SEEN_ALL}},
        "types": types,
        "fields": fields,
        "sites": [site("move", file, 3, "addsd xmm0, [rax]", READ, 0, 0.4),
                  site("count", file, 20, "add qword ptr [rbx], 1", UPDATE, 1, 0.2),
                  site("move", file, 3, "movsd xmm0, [rax+0x48]", READ, 2, 0.15),
                  site("check", file, 30, "mov rax, [rbx+8]", READ, 3, 0.1),
                  site("inflate", "", 0, "mov eax, [rsi]", READ, -1, 0.08)],
        "unnamed": [{"module": "/lib/libz.so.1", "reason": "no debug information", "share": 0.08}],
        "loops": [loop("move", file, 2, 0.55, STRIDED,
                       [(0, 0, 8, UPDATE), (2, 72, 8, READ)], 0.125),
                  loop("heal", file, 12, 0.05, RANDOM, [(4, 80, 4, WRITE)], 0.0625)],
        "sharing": [{"neighbours": 1, "pid": 7, "line": 0x55d0c2a2c080, "lines": 1, "share": 0.3,
                     "confirmed": 1, "handovers": 250, "fields": [1, 3], "parties": [
                         {"tid": 7, "thread_name": "counter", "field": 1, "site": 1, "offset": 0,
                          "size": 8, "access": UPDATE, "share": 0.2},
                         {"tid": 8, "thread_name": "checker", "field": 3, "site": 3, "offset": 8,
                          "size": 8, "access": READ, "share": 0.1}]}],
        "advice": [
            {"kind": SPLIT, "target": "Entity", "type": 0, "fields": [0, 2], "loops": [0],
             "why": "move uses 16 of every 256 bytes.", "drawbacks": "heal needs a second index.",
             "code": "struct Entity {\n    double pos;\n    double vel;\n    int health;\n};\n",
             "lines_before": 2, "lines_after": 0.375,
             "speedup": {"value": 1.8, "low": 1.5, "high": 2.1},
             "structs": [proposed("Entity", 24, [(0, 0), (2, 8), (3, 16)]),
                         proposed("EntityCold", 228, [(1, 0), (4, 60)])]},
            {"kind": PAD, "target": "Stats", "type": 1, "sharing": 0, "fields": [1, 3],
             "why": "counter writes next to what checker reads.", "amount": 64,
             "code": "struct Stats {\n    long hits;\n    _Alignas(64) long limit;\n};\n",
             "speedup": {"value": 1.3, "low": 1.1, "high": 1.4},
             "structs": [proposed("Stats", 128, [(0, 0), (1, 64, 64)])]}],
        "verdicts": [{"target": "Config", "type": 2, "why": "it fits in L2.", "share": 0.02}],
        "warnings": ["libz.so.1 has no debug information; install it"],
    }


def with_misses(profile, source):
    """The same findings as hardware or the simulator would give them."""
    profile["run"]["source"] = source
    counts = {"l1": 811, "l2": 644, "llc": 533, "tlb": 422, "hitm": 0}
    for holder in [profile["totals"], *profile["fields"]]:
        holder["misses"] = counts
    if source == HARDWARE:
        del profile["totals"]["memory_share"]
        for each in profile["fields"]:
            each["latency"] = 312
    return profile


def owned(profile, ownership):
    """Its false sharing is between two tasks or elements, both seen most in one thread."""
    profile["sharing"][0]["ownership"] = ownership
    for number, party in enumerate(profile["sharing"][0]["parties"], 1):
        party.update(task=number, tid=7, thread_name="counter")
    return profile


def with_suspects(profile):
    """One for each reason. Only the first has a name."""
    profile["suspects"] = [{"acquittal": n, "pid": 7, "line": 0x1000 + 64 * n, "lines": 2,
                            "share": 0.02 - n / 1000, "fields": [] if n else [5]} for n in range(7)]
    return profile


def with_story(profile):
    """Stacks, by which physics and audio reach the first field 3:1; two phases; a slow frame."""
    source = profile["sites"][0]["source"]
    profile["stack_frames"] = [{"module": "/game", "function": name, "source": source}
                               for name in ("main", "physics", "audio", "move", "count")]
    profile["calls"] = [{"caller": caller, "frame": frame} for caller, frame in [
        (-1, 0), (0, 1), (0, 2), (1, 3), (2, 3), (-1, -1), (5, 4)]]
    profile["stacks"] = [{"call": 3, "field": 0, "share": 0.3, "thread": "game"},
                         {"call": 6, "field": 1, "share": 0.2, "thread": "counter", "sharing": 0},
                         {"call": 4, "field": 0, "share": 0.1, "thread": "game"}]
    profile["timeline"] = [{"from": n, "to": n + 1, "share": 0.5, "phase": n,
                            "fields": [{"field": n, "share": 0.6}],
                            "threads": [{"tid": 7 + n, "name": "counter", "share": 1}]}
                           for n in range(2)]
    profile["sharing"][0]["periods"] = [{"from": 1.25, "to": 2}]
    slow = {"number": 50, "tid": 7, "from": 0.8, "seconds": 0.048, "running": 0.047}
    fields = [{"field": 0, "cost": 3e7, "usual": 2e6}]
    profile["run"]["frame_function"] = "tick"
    profile["frames"] = {"count": 120, "median": 0.016, "p99": 0.02, "slow_count": 1,
                         "slow_fields": fields, "slowest": [{**slow, "fields": fields}],
                         "outline": [{"number": 1, "from": 0, "seconds": 0.016}, slow]}
    return profile


def crowd(count):
    """That many types with long names, each with eight members, four fields and a loop."""
    profile = game()
    for number in range(count - len(profile["types"])):
        index, first_field = len(profile["types"]), len(profile["fields"])
        share = 0.01 / (number + 1) / 8
        name = f"app::Node<std::pair<Key{number * 7919 % count}, std::vector<Value>>, Allocator>"
        members = [member(f"long m{m}", 8 * m, 8, share if m < 4 else 0) for m in range(8)]
        profile["types"].append(struct(name, 64, members))
        profile["fields"] += [field(profile["types"], index, m, L2, [0]) for m in range(4)]
        walk = loop(f"visit{number}", "/src/app.cpp", number + 1, share, RANDOM,
                    [(first_field, 0, 8, READ)], 0.125)
        walk["streams"][0].update(target=name, type=index, element_size=64)
        profile["loops"].append(walk)
    return profile
