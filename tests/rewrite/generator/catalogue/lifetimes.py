"""The ordinary life of objects, in C and C++ alike. None of it is a hazard."""
from ..snippet import Use, Writer, snippet


@snippet(ordinary=True)
def global_array(w: Writer) -> Use:
    return w.use("""
        `#define WORLD_SIZE $N|enum { WORLD_SIZE = $N };`
        `static |`$T world[WORLD_SIZE];
        --
        for (int i = 1; i < WORLD_SIZE; i++)
            $fill(world[i], i);
        long sum = 0;
        for (int i = 0; i < WORLD_SIZE; i++)
            sum += world[i].$key++ + (long)world[i].$other;
        printf("sum %ld\\n", sum);
        for (int i = 0; i < WORLD_SIZE; i++)
            $show(world[i]);
        """)


@snippet(ordinary=True)
def static_local(w: Writer) -> Use:
    return w.use("""
        static $T *recent(int n) {
            static $T ring[3];
            return &ring[n % 3];
        }
        --
        for (int i = 0; i < $N; i++) {
            $T *slot = recent(i);
            $show(*slot);
            $fill(*slot, i);
        }
        """)


@snippet(ordinary=True)
def member_array(w: Writer) -> Use:
    return w.use("""
        struct team {
            int size;
            $T players[$N];
        };
        --
        struct team home;
        for (home.size = 0; home.size < $N; home.size++)
            $fill(home.players[home.size], home.size);
        struct team away = home;
        away.players[0].$other += 9;
        away.players[1].$key -= 9;
        for (int i = 0; i < away.size; i++) {
            $show(home.players[i]);
            $show(away.players[i]);
        }
        """)


@snippet(ordinary=True)
def grid(w: Writer) -> Use:
    return w.use("""
        $T cells[2][3];
        for (int y = 0; y < 2; y++)
            for (int x = 0; x < 3; x++)
                $fill(cells[y][x], 3 * y + x);
        cells[1][2].$other += cells[0][1].$key;
        for (int i = 0; i < 6; i++)
            $show(cells[i / 3][i % 3]);
        """)


def on_array(w: Writer, steps: str, top: str = "") -> Use:
    """Fills `items`, takes the steps, and prints the first `count` of them."""
    return w.use(top + """
        --
        `|static `$T items[$N];
        int count = $N;
        for (int i = 0; i < count; i++)
            $fill(items[i], (i * 5 + 3) % 11);""" + steps + """for (int i = 0; i < count; i++)
            $show(items[i]);
        """)


@snippet(ordinary=True)
def swap_elements(w: Writer) -> Use:
    return on_array(w, """
        for (int i = 0, j = count - 1; i < j; i++, j--) {
            $T held = items[i];
            items[i] = items[j];
            items[j] = held;
        }
        """)


@snippet(ordinary=True)
def copy_element(w: Writer) -> Use:
    return on_array(w, """
        items[0] = `items[2]|*(items + 2)`;
        $fill(items[2], 20);
        """)


@snippet("trivial", ordinary=True)
def copy_and_clear_bytes(w: Writer) -> Use:
    return on_array(w, """
        memcpy(`&items[0]|items`, &items[1], sizeof`($T)| items[0]`);
        memset(&items[1], 0, sizeof`($T)| *items`);
        items[1].$other = 3;
        """)


@snippet("trivial", ordinary=True)
def remove_by_memmove(w: Writer) -> Use:
    return on_array(w, """
        int gone = `0|1`;
        memmove(`&items[gone], &items[gone + 1]|items + gone, items + gone + 1`,
                (count - gone - 1) * sizeof`($T)| *items`);
        count--;
        """)


@snippet(ordinary=True)
def remove_by_last(w: Writer) -> Use:
    return on_array(w, """
        for (int i = count - 2; i >= 0; i -= 2)
            items[i] = items[--count];
        """)


@snippet("trivial", ordinary=True)
def sorted_by_qsort(w: Writer) -> Use:
    return on_array(w, """
        qsort(items, count, sizeof`($T)| items[0]`, by_key);
        """, """
        static int by_key(const void *left, const void *right) {
            const $T *a = (const $T *)left, *b = (const $T *)right;
            return `a->$key - b->$key|(a->$key < b->$key) - (a->$key > b->$key)`;
        }""")


@snippet(ordinary=True)
def pointers_into_array(w: Writer) -> Use:
    return on_array(w, """
        $T *best = largest(items, items + count);
        printf("best is %d\\n", (int)(best - items));
        bump(&best->$other);
        """, """
        static $T *largest($T *begin, $T *end) {
            $T *best = begin;
            for ($T *it = begin; it `!=|<` end; `++it|it++`)
                if (it->$key > best->$key)
                    best = it;
            return best;
        }

        static void bump($Other *value) {
            *value += 2;
        }""")


@snippet("quiet", ordinary=True)
def by_value(w: Writer) -> Use:
    return w.use("""
        $T before;
        $fill(before, $N);
        $T after = advanced(before, 2);
        $show(before);
        $show(after);
        printf("%ld\\n", (long)advanced(after, 1).$other);
        """, library="""
        $T advanced($T from, int steps) {
            from.$key += steps;
            from.$other += 2 * steps;
            return from;
        }
        """)


def allocation(w: Writer, pointer: str) -> tuple[str, str]:
    if w.record.cxx:
        return f"new {w.record.spelling}", f"delete {pointer}"
    return f"malloc(sizeof({w.record.spelling}))", f"free({pointer})"


@snippet(ordinary=True)
def pointer_array(w: Writer) -> Use:
    allocate, release = allocation(w, "slots[i]")
    return w.use("""
        $T *slots[$N];
        for (int i = 0; i < $N; i++) {
            slots[i] = $allocate;
            $fill(*slots[i], i);
        }
        *slots[0] = *slots[2];
        slots[2]->$other += 5;
        for (int i = 0; i < $N; i++) {
            $show(*slots[i]);
            $release;
        }
        """, allocate=allocate, release=release)


@snippet("link", ordinary=True)
def linked_list(w: Writer) -> Use:
    allocate, release = allocation(w, "node")
    return w.use("""
        $T *head = NULL;
        for (int i = 0; i < $N; i++) {
            $T *node = $allocate;
            $fill(*node, i);
            node->$link = head;
            head = node;
        }
        while (head) {
            $T *node = head;
            head = node->$link;
            $show(*node);
            $release;
        }
        """, allocate=allocate, release=release,
                 link=w.record.of_kind("link")[0].name)


@snippet(ordinary=True)
def callback_context(w: Writer) -> Use:
    return w.use("""
        static void on_tick(void *context) {
            $T *target = ${cast}context;
            target->$other += 1;
            target->$key *= 2;
        }
        --
        $T watched;
        $fill(watched, $N);
        repeat(2, on_tick, &watched);
        $show(watched);
        """, library="""
        void repeat(int times, void (*action)(void *), void *context) {
            while (times--)
                action(context);
        }
        """)
