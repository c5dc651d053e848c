"""Objects in the standard library's containers and smart pointers."""
from ..snippet import Use, Writer, snippet


def on_vector(w: Writer, steps: str) -> Use:
    """Fills `items`, takes the steps, and prints it."""
    return w.use("""
        std::vector<$T> items($N);
        for (size_t i = 0; i < items.size(); i++)
            $fill(items[i], (i * 5 + 3) % 11);""" + steps.rstrip() + """
        for (`const auto|const $T` &it : items)
            $show(it);
        """)


@snippet("c++ aggregate", ordinary=True)
def pushed_braces(w: Writer) -> Use:
    return w.use("""
        std::vector<$T> queue`| = {$some}`;
        queue.push_back($init);
        queue.`push_back|emplace_back`($T$init2);
        for (auto &it : queue)
            $show(it);
        """, some=w.init())


@snippet("c++", ordinary=True)
def vector_growth(w: Writer) -> Use:
    return on_vector(w, """
        $T extra;
        $fill(extra, 12);
        items.push_back(`extra|std::move(extra)`);
        items.emplace_back();
        items.back().$other = 8;
        items.resize(items.size() + 2);
        """)


@snippet("c++", ordinary=True)
def vector_erase(w: Writer) -> Use:
    return on_vector(w, w.rng.choice(["""
        items.erase(items.begin()`| + 1`);
        """, """
        std::swap(items`[0]|.front()`, items.back());
        items.pop_back();
        """, """
        auto is_odd = [](const $T &it) { return it.$key % 2 != 0; };
        items.erase(std::remove_if(items.begin(), items.end(), is_odd), items.end());
        """]))


@snippet("c++", ordinary=True)
def vector_sort(w: Writer) -> Use:
    return on_vector(w, """
        std::sort(items.begin(), items.end(),
                  [](const `auto|$T` &a, const `auto|$T` &b) { return a.$key `<|>` b.$key; });
        """)


@snippet("c++", ordinary=True)
def vector_copy(w: Writer) -> Use:
    return on_vector(w, """
        `auto|std::vector<$T>` backup = items;
        for (auto &it : backup) {
            it.$key += 100;
            it.$other += 1;
            $show(it);
        }
        items.at(1) = backup.front();
        """)


@snippet("c++", ordinary=True)
def vector_iterators(w: Writer) -> Use:
    return on_vector(w, """
        for (auto it = items.begin(); it != items.end(); ++it)
            it->$other += 1;
        $T *raw = `items.data()|&items[0]`;
        raw[2].$key = raw->$other;
        """)


@snippet("c++", ordinary=True)
def unique_pointer(w: Writer) -> Use:
    return w.use("""
        `auto owner = std::make_unique<$T>()|std::unique_ptr<$T> owner(new $T())`;
        $show((*owner));
        $fill((*owner), $N);
        auto twin = std::make_unique<$T>(*owner);
        auto heir = std::move(owner);
        heir->$other += 4;
        $show((*heir));
        $show((*twin));
        """)


@snippet("c++ aggregate")
def in_library_types(w: Writer) -> Use:
    return w.use("""
        std::array<$T, 2> both = {{$init, $some}};
        std::pair<int, $T> entry{1, $init2};
        for (const auto &it : both)
            $show(it);
        $show(entry.second);
        """, some=w.init(2))
