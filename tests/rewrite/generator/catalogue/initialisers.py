"""Initialisers. None is a hazard: values can be named or moved, and side effects hoisted."""
from ..snippet import Use, Writer, snippet


@snippet("aggregate")
def positional(w: Writer) -> Use:
    return w.use("""
        `static |static const |`$T defaults = $init;
        --
        `const ||`$T local$equals{
            $lines`,|`
        };
        $show(defaults);
        $show(local);
        """, lines=",\n    ".join(w.literals()),
                 equals=w.rng.choice([" = ", ""]) if w.record.cxx else " = ")


@snippet("aggregate")
def partial(w: Writer) -> Use:
    return w.use("""
        `static ||`$T begun = $some;
        $show(begun);
        """, some=w.init(w.rng.randrange(1, len(w.record.members))))


@snippet("trivial")
def zeroed(w: Writer) -> Use:
    zero = "{}" if w.record.cxx and w.record.members[0].kind == "enum" else "{0}"
    return w.use("""
        $T blank = $zero, pair[2] = {$zero};
        blank.$key = pair[1].$other = 7;
        $show(blank);
        $show(pair[0]);
        $show(pair[1]);
        """, zero=zero)


@snippet("aggregate")
def table(w: Writer) -> Use:
    return w.use("""
        static `const |`$T presets[`|4`] = {
            $init,
            $some, /* the rest is left out */
            $init2,
        };
        --
        for (size_t i = 0; i < sizeof presets / sizeof `presets[0]|*presets`; i++)
            $show(presets[i]);
        """, some=w.init(2))


@snippet("aggregate")
def in_holder(w: Writer) -> Use:
    return w.use("""
        struct shelf {
            int before;
            $T single, spare[2];
            int after;
        };
        --
        struct shelf shelf = {1, $init, {$init2, $some}, 2};
        printf("%d %d\\n", shelf.before, shelf.after);
        $show(shelf.single);
        $show(shelf.spare[0]);
        $show(shelf.spare[1]);
        """, some=w.init(3))


@snippet("trivial")
def elided_braces(w: Writer) -> Use:
    first, second = (w.init().replace("{", "").replace("}", "") for _ in range(2))
    return w.use("""
        $T flat`[]|[2]` = {$first,
            $second};
        $show(flat[0]);
        $show(flat[1]);
        """, first=first, second=second)


@snippet("aggregate")
def init_macro(w: Writer) -> Use:
    return w.use("""
        #define ENTRY_INIT $init
        #define ENTRY_WITH(a, b) \\
            $with_arguments
        --
        $T plain = ENTRY_INIT;
        $T given[] = {ENTRY_WITH(3, 4), ENTRY_WITH(2 + 3, 6)};
        $show(plain);
        $show(given[0]);
        $show(given[1]);
        """, with_arguments=w.init_with({w.record.key: "(a)", w.record.other: "(b)"}))


@snippet("aggregate")
def list_macro(w: Writer) -> Use:
    values = w.literals()
    return w.use("""
        #define COMMON_HEAD $head
        #define DECLARE(name, ...) $T name = {__VA_ARGS__}
        --
        $declaration;
        $show(made);
        """, head=", ".join(values[:2]), declaration=w.rng.choice([
        f"{w.record.spelling} made = {{COMMON_HEAD, {', '.join(values[2:])}}}",
        f"DECLARE(made, {', '.join(values)})"]))


@snippet("c")
def compound_literal(w: Writer) -> Use:
    return w.use("""
        $T value;
        value = ($T)$init;
        $show(value);
        `const |`$T *unnamed = &($T)$init2;
        $show(*unnamed);
        """)


@snippet("aggregate")
def returned_braces(w: Writer) -> Use:
    return w.use("""
        static $T create(int n) {
            return $prefix$values;
        }
        --
        $T created = create($N);
        $show(created);
        """, values=w.init_with({w.record.key: "n + 1"}),
                 prefix=w.rng.choice(["", "", w.record.spelling]) if w.record.cxx
                 else f"({w.record.spelling})")


@snippet("aggregate")
def side_effects(w: Writer) -> Use:
    # Only C++ orders the calls, so in C their values do not depend on the order.
    return w.use("""
        static int tickets;

        static int ticket(int base) {
            tickets++;
            return base$step;
        }
        --
        $T drawn = $values;
        $show(drawn);
        printf("%d tickets\\n", tickets);
        """, step=" + tickets" * w.record.cxx, values=w.init_with({
        member: ("" if member.ctype == "int" else f"({member.ctype})") + f"ticket({10 * at})"
        for at, member in enumerate(w.record.of_kind("integer"))}))


@snippet("aggregate")
def designated(w: Writer) -> Use | None:
    if w.record.standard == "c++17":
        return None
    chosen = w.rng.sample(w.record.members, w.rng.randint(2, len(w.record.members)))
    if w.record.cxx:
        chosen.sort(key=w.record.members.index)
    return w.use("""
        `static |const |`$T named = {$values};
        $show(named);
        """, values=", ".join(f".{one.name} = {one.literal(w.rng)}" for one in chosen))


@snippet("c")
def designated_then_positional(w: Writer) -> Use:
    run = w.some_run(3)
    return w.use("""
        $T mixed[3] = {[1] = {.$first = $values}, [2].$key = 9};
        for (int i = 0; i < 3; i++)
            $show(mixed[i]);
        """, first=run[0].name, values=", ".join(member.literal(w.rng) for member in run))


@snippet("aggregate")
def inactive_code(w: Writer) -> Use:
    return w.use("""
        $T active;
        $fill(active, $N);
        `#ifdef WITH_TRACING|#if 0|#if defined(LEGACY) && LEGACY > 1`
        `$T legacy = $init;|$T legacy = active;`
        printf("%ld\\n", (long)legacy.$other);
        #else
        active.$key++;
        #endif
        $show(active);
        """)
