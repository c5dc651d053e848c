"""Where objects get their memory, which a larger alignment and a split must both follow."""
from ..snippet import Use, Writer, snippet


@snippet("trivial", ordinary=True)
def heap_object(w: Writer) -> Use:
    return w.use("""
        $T *one = ${cast}`malloc(sizeof *one)|malloc(sizeof($T))|calloc(1, sizeof(*one))`;
        if (`!one|one == NULL`)
            return;
        $fill(*one, $N);
        one->$key += `one->$other|(*one).$other`;
        $show(*one);
        free(one);
        """)


@snippet("trivial", ordinary=True)
def heap_array(w: Writer) -> Use:
    return w.use("""
        size_t count = $N;
        $T *all = ${cast}`malloc(count * sizeof *all)|malloc(sizeof($T) * count)`;
        for (size_t i = 0; i < count; i++)
            $fill(all[i], (int)i);
        for (size_t i = 1; i < count; i++)
            all[i].$key += `all[i - 1].$other|(all + i - 1)->$other`;
        for (size_t i = 0; i < count; i++)
            $show(all[i]);
        free(all);
        """)


@snippet("trivial", ordinary=True)
def zeroed_heap(w: Writer) -> Use:
    return w.use("""
        $T *clean = ${cast}calloc($N, sizeof`($T)| *clean| clean[0]`);
        clean[1].$other = 4;
        $fill(clean[2], 6);
        for (int i = 0; i < $N; i++)
            $show(clean[i]);
        free(clean);
        """)


@snippet("trivial", ordinary=True)
def growth(w: Writer) -> Use:
    return w.use("""
        struct list {
            $T *data;
            size_t used, room;
        };

        static $T *list_add(struct list *list) {
            if (list->used == list->room) {
                list->room = list->room ? 2 * list->room : 2;
                $T *grown = ${cast}realloc(list->data, list->room * sizeof`($T)| *grown`);
                if (!grown)
                    abort();
                list->data = grown;
            }
            return `&list->data[list->used++]|list->data + list->used++`;
        }
        --
        struct list list = {NULL, 0, 0};
        for (int i = 0; i < $N + 4; i++) {
            $T *added = list_add(&list);
            $fill(*added, i);
        }
        for (size_t i = 0; i < list.used; i++)
            $show(list.data[i]);
        free(list.data);
        """)


@snippet("trivial", ordinary=True)
def growth_by_one(w: Writer) -> Use:
    return w.use("""
        $T *rows = NULL;
        int count = 0;
        while (count < $N) {
            rows = ${cast}realloc(rows, (count + 1) * sizeof *rows);
            $fill(rows[count], count);
            count++;
        }
        while (count--)
            $show(rows[count]);
        free(rows);
        """)


@snippet("trivial")
def wrapped_malloc(w: Writer) -> Use:
    return w.use("""
        char *note = (char *)xmalloc(3);
        $T *got = ${cast}xmalloc(`2 * sizeof *got|sizeof($T) * 2`);
        memcpy(note, "ok", 3);
        puts(note);
        for (int i = 0; i < 2; i++) {
            $fill(got[i], i + $N);
            $show(got[i]);
        }
        free(got);
        free(note);
        """, library="""
        void *xmalloc(size_t size) {
            void *memory = `malloc(size)|calloc(1, size)`;
            if (!memory)
                abort();
            return memory;
        }
        """)


@snippet("trivial")
def malloc_macro(w: Writer) -> Use:
    return w.use("""
        #define NEW(type, count) ((type *)`malloc((count) * sizeof(type))|$zeroing`)
        --
        int *number = NEW(int, 1);
        $T *fresh = NEW($T, 1);
        *number = $N;
        $fill(*fresh, *number);
        $show(*fresh);
        free(fresh);
        free(number);
        """, zeroing="calloc(count, sizeof(type))")


@snippet("trivial", risky=True)
def byte_arena(w: Writer) -> Use:
    # The arena pins the alignment at 16 bytes.
    return w.use("""
        static max_align_t arena[512];
        static size_t arena_used;

        static void *arena_take(size_t size) {
            void *memory = (char *)arena + arena_used;
            arena_used += (size + 15) / 16 * 16;
            return memory;
        }
        --
        for (int i = 0; i < 3; i++) {
            *(int *)arena_take(sizeof(int)) = i;
            $T *taken = ${cast}arena_take(sizeof *taken);
            $fill(*taken, i);
            $show(*taken);
        }
        """, w.change.kind == "pad")


@snippet(ordinary=True)
def typed_pool(w: Writer) -> Use:
    return w.use("""
        static $T pool[4];
        static $T *spare[4];
        static int pool_used, spare_count;

        static $T *pool_take(void) {
            return spare_count ? spare[--spare_count] : &pool[pool_used++];
        }
        --
        for (int i = 0; i < 5; i++) {
            $T *slot = pool_take();
            $fill(*slot, i);
            printf("slot %d", (int)(slot - pool));
            $show(*slot);
            if (i % 2)
                spare[spare_count++] = slot;
        }
        """)


@snippet("c++", risky=True)
def placement_new(w: Writer) -> Use:
    follows_type = w.rng.random() < .5
    return w.use("""
        using Stored = $T;
        alignas($align) unsigned char storage[sizeof($T)];
        $T *placed = new (storage) $T`()|{}`;
        $show(*placed);
        $fill(*placed, $N);
        $show(*placed);
        placed->~Stored();
        """, w.change.kind == "pad" and not follows_type,
                 align=w.record.spelling if follows_type else 16)


@snippet("c++", ordinary=True)
def new_and_delete(w: Writer) -> Use:
    return w.use("""
        `auto|$T` *many = new $T[$N]`()|{}`;
        $fill(many[1], 4);
        `auto|$T` *clone = new $T(many[1]);
        clone->$other += 1;
        for (int i = 0; i < $N; i++)
            $show(many[i]);
        delete[] many;
        $show(*clone);
        delete clone;
        """)
