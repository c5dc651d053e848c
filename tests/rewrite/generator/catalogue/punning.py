"""Uses that reach a member by its position. Each is a hazard if the change moves what it pins."""
from ..snippet import Use, Writer, snippet


def header_members(w: Writer, count: int) -> str:
    """Declarations like the struct's first ones, if those are numbers."""
    first = w.record.members[:count]
    if not all(member.is_number for member in first):
        return ""
    return "\n    ".join(f"{member.ctype} h{at};" for at, member in enumerate(first))


@snippet("trivial", risky=True)
def first_member_cast(w: Writer) -> Use | None:
    first = w.record.members[0]
    spellings = ["(%s *)&object", "(%s *)(void *)&object"]
    spellings += ["reinterpret_cast<%s *>(&object)"] * w.record.cxx
    return w.use("""
        $T object;
        $fill(object, $N);
        $First *head = $pointer;
        *head += 5;
        $show(object);
        """, not w.change.keeps_prefix(1), First=first.ctype,
                 pointer=w.rng.choice(spellings) % first.ctype) if first.is_number else None


@snippet("trivial", risky=True)
def first_member_through_void(w: Writer) -> Use | None:
    first = w.record.members[0]
    return w.use("""
        $T object;
        $fill(object, $N);
        printf("%g\\n", leading_value(&object));
        $show(object);
        """, not w.change.keeps_prefix(1), library="""
        double leading_value(const void *any) {
            return (double)*(const $First *)any;
        }
        """, First=first.ctype) if first.is_number else None


@snippet("trivial", risky=True)
def owner_from_first_member(w: Writer) -> Use:
    return w.use("""
        $T object;
        $fill(object, $N);
        void *handle = &object.$first;
        $T *whole = ${cast}handle;
        $show(*whole);
        """, not w.change.keeps_prefix(1), first=w.record.members[0].name)


@snippet("trivial", risky=True)
def look_alike(w: Writer) -> Use | None:
    members = header_members(w, 2)
    return w.use("""
        struct header {
            $members
        };

        static void touch(`void|$T` *any) {
            struct header *header = (struct header *)any;
            header->h0 += 1;
            header->h1 += 2;
        }
        --
        $T object;
        $fill(object, $N);
        touch(&object);
        $show(object);
        """, not w.change.keeps_prefix(2), members=members) if members else None


@snippet("trivial", risky=True)
def common_initial_sequence(w: Writer) -> Use | None:
    members = header_members(w, 2)
    return w.use("""
        struct prefix {
            $members
        };

        union either {
            struct prefix prefix;
            $T whole;
        };
        --
        union either either;
        $fill(either.whole, $N);
        printf("%g %g\\n", (double)either.prefix.h0, (double)either.prefix.h1);
        $show(either.whole);
        """, not w.change.keeps_prefix(2), members=members) if members else None


@snippet("trivial")
def tagged_union(w: Writer) -> Use:
    return w.use("""
        struct message {
            int is_code;
            union {
                long code;
                $T payload;
            } as;
        };
        --
        struct message message;
        message.is_code = 0;
        $fill(message.as.payload, $N);
        $show(message.as.payload);
        message.is_code = 1;
        message.as.code = 404;
        printf("%d %ld\\n", message.is_code, message.as.code);
        """)


@snippet("trivial", risky=True)
def container_of_member(w: Writer) -> Use:
    return w.use("""
        #define container_of(ptr, type, member) ((type *)((char *)(ptr) - offsetof(type, member)))

        static void on_change($Other *field) {
            $T *whole = `container_of(field, $T, $other)|$by_hand`;
            whole->$key += 3;
        }
        --
        $T object;
        $fill(object, $N);
        on_change(&object.$other);
        $show(object);
        """, not w.change.keeps_hot([w.record.other]), by_hand=(
        f"({w.record.spelling} *)((char *)field - "
        f"offsetof({w.record.spelling}, {w.record.other.name}))"))


@snippet("trivial")
def container_of_struct(w: Writer) -> Use:
    return w.use("""
        struct envelope {
            int stamp;
            $T inner;
        };

        static struct envelope *envelope_of($T *inner) {
            return (struct envelope *)((char *)inner - offsetof(struct envelope, inner));
        }
        --
        struct envelope envelope;
        envelope.stamp = 12;
        $fill(envelope.inner, $N);
        printf("%d\\n", envelope_of(&envelope.inner)->stamp);
        $show(envelope.inner);
        """)


@snippet("trivial", risky=True)
def offset_table(w: Writer) -> Use:
    listed = [member for member in w.record.members if member.ctype == "int" and member.is_number]
    entry = w.rng.choice(["SETTING({0})", '{{"{0}", offsetof({1}, {0})}}'])
    return w.use("""
        #define SETTING(name) {#name, offsetof($T, name)}
        static const struct {
            const char *name;
            size_t at;
        } settings[] = {$entries};
        --
        $T object;
        $fill(object, $N);
        for (size_t i = 0; i < sizeof settings / sizeof settings[0]; i++) {
            int *field = (int *)((char *)&object + settings[i].at);
            printf("%s was %d\\n", settings[i].name, (*field)++);
        }
        $show(object);
        """, not w.change.keeps_hot(listed),
                 entries=", ".join(entry.format(one.name, w.record.spelling) for one in listed))


@snippet("dense", risky=True)
def printed_layout(w: Writer) -> Use:
    return w.use("""
        $T object;
        $fill(object, $N);
        $show(object);
        printf("size %zu\\n", sizeof`($T)| object`);
        $offsets
        """, True, offsets="\n".join(
        f'printf("%zu\\n", offsetof({w.record.spelling}, {member.name}));'
        for member in w.record.members))


@snippet("trivial", risky=True)
def member_range(w: Writer) -> Use | None:
    run = w.some_run(w.rng.randint(3, 4))
    if "bits" in (run[0].kind, run[-1].kind):
        return None
    return w.use("""
        $T to, from;
        $fill(to, 1);
        $fill(from, 8);
        size_t span = `offsetof($T, $end) - offsetof($T, $at)|(char *)&to.$end - (char *)&to.$at`;
        `memset(&to.$at, 0, span)|memcpy(&to.$at, &from.$at, span)`;
        $show(to);
        $show(from);
        """, not (w.change.keeps_together(run) and w.change.keeps_hot(run)), at=run[0].name,
                 end=run[-1].name)


@snippet("trivial", risky=True)
def clear_to_the_end(w: Writer) -> Use | None:
    tail = w.record.members[-w.rng.randint(2, 3):]
    after = w.change.order[w.change.order.index(tail[0]):]
    return w.use("""
        $T object;
        $fill(object, $N);
        memset(`&object.$at|(char *)&object + offsetof($T, $at)`, 0,
               sizeof object - offsetof($T, $at));
        $show(object);
        """, w.change.kind == "split" or set(after) != set(tail),
                 at=tail[0].name) if tail[0].kind != "bits" else None


@snippet("trivial", risky=True)
def neighbours(w: Writer) -> Use | None:
    members = w.record.members
    pairs = [[one, two] for one, two in zip(members, members[1:])
             if one.is_number and two.is_number and one.ctype == two.ctype]
    if not pairs:
        return None
    pair = w.rng.choice(pairs)
    return w.use("""
        $T object;
        $fill(object, $N);
        """ + w.rng.choice(["""$Type *walk = &object.$at;
        for (int i = 0; i < 2; i++)
            `walk[i]|*walk++|*(walk + i)` += 10 + i;
        """, """(&object.$at)[1] = 77;
        """, """const $Type both[2] = {41, 42};
        memcpy(&object.$at, both, `sizeof both|2 * sizeof($Type)`);
        """]) + "$show(object);", not w.change.keeps_together(pair), Type=pair[0].ctype,
                 at=pair[0].name)


@snippet("trivial")
def bytes_of_one_member(w: Writer) -> Use:
    return w.use("""
        $T to, from;
        $fill(to, 2);
        $fill(from, 5);
        memcpy(&to.$other, &from.$other, sizeof` to.$other|($Other)`);
        memset(&from.$key, 0, sizeof from.$key);
        $show(to);
        $show(from);
        """)
