"""What C++ does in the order of declaration, and code that names members without naming a type."""
from ..change import hazards_of_definition
from ..snippet import Use, Writer, snippet


@snippet("c++ aggregate")
def structured_binding(w: Writer) -> Use:
    members = w.record.members
    names = [f"{member.name}_" for member in members]
    return w.use("""
        $T object;
        $fill(object, $N);
        `auto|auto &|const auto &` [$names] = object;
        $prints
        $show(object);
        """, names=", ".join(names), prints="\n".join(
        line for member, name in zip(members, names) for line in member.print(name)))


@snippet("c++ aggregate")
def binding_in_loop(w: Writer) -> Use:
    return w.use("""
        $T rows[] = {$init, $init2};
        for (auto &[$names] : rows)
            ${key}_ += ${other}_;
        for (const auto &row : rows)
            $show(row);
        """, names=", ".join(f"{member.name}_" for member in w.record.members))


@snippet("c++ c++20 aggregate quiet")
def defaulted_comparison(w: Writer) -> Use | None:
    # Not a hazard: the operator can be written out in the old order.
    if w.record.of_kind("pointer", "link"):
        return None
    # gcc 12 cannot default <=> over an unsigned bitfield.
    ordered = w.rng.random() < .7 and not w.record.of_kind("bits")
    return w.use("""
        $T rivals[] = {$init, $init2, $third};
        for (const auto &a : rivals) {
            $T b = rivals[1];
            printf("%d %d", a == b, a $operator rivals[2]);
            $show(a);
        }
        """, methods="auto operator<=>(const $Name &) const = default;" if ordered else
                 "bool operator==(const $Name &) const = default;", third=w.init(),
                 operator="<" if ordered else "!=")


@snippet("c++ class")
def constructor_list(w: Writer) -> Use:
    return w.use("""
        $T first`($N)|{$N}`, second;
        $show(first);
        $show(second);
        second = $T(9);
        $show(second);
        """)


@snippet("c++ class", ordinary=True)
def emplaced(w: Writer) -> Use:
    return w.use("""
        std::vector<$T> built;
        built.reserve(2);
        for (int i = 0; i < $N; i++)
            built.emplace_back(i);
        for (const auto &it : built)
            $show(it);
        """)


@snippet("c++ computed", risky=True)
def computed_member(w: Writer) -> Use:
    return w.use("""
        $T derived{};
        $show(derived);
        """, "computed_member" in hazards_of_definition(w.record, w.change))


@snippet("c++ tracers", risky=True)
def construction_order(w: Writer) -> Use:
    return w.use("""
        {
            $T scoped{};
            $T copy = scoped;
            $show(copy);
        }
        puts("left the scope");
        """, "construction_order" in hazards_of_definition(w.record, w.change))


@snippet("c++", ordinary=True)
def methods(w: Writer) -> Use:
    numbers = [member.name for member in w.record.members if member.is_number]
    return w.use("""
        void $T::age_by(int years) {
            `this->|`$last += years;
            $key -= years;
        }
        --
        $T object;
        $fill(object, $N);
        object.age_by(2);
        printf("%g\\n", object.summed());
        $show(object);
        """, methods="""
        double summed() const { return 0.0 + $total; }
        void age_by(int years);
        """, total=" + ".join(numbers), last=numbers[-1])


@snippet("c++", ordinary=True)
def moved(w: Writer) -> Use:
    return w.use("""
        $T source;
        $fill(source, $N);
        $T target = std::move(source);
        $fill(source, 1);
        $show(target);
        std::swap(source, target);
        $show(source);
        $show(target);
        """)


@snippet("c++")
def derived_class(w: Writer) -> Use:
    return w.use("""
        struct Special : $T {
            int bonus = 3;
            long worth() const$override { return bonus + $key + $other; }
        };
        --
        Special special;
        $T &general = special;
        $fill(general, $N);
        printf("%ld\\n", $through.worth());
        $show(general);
        """, override=" override" * w.record.virtual,
                 through="general" if w.record.virtual else "special")


@snippet("c++ base")
def through_base(w: Writer) -> Use:
    return w.use("""
        $T object($N);
        Entity *entity = &object;
        entity->uid++;
        static_cast<$T *>(entity)->$other += 2;
        $show(object);
        """)


@snippet("c++")
def function_template(w: Writer) -> Use:
    return w.use("""
        template <`typename|class` Any> static long combine(Any &any) {
            any.$other += 1;
            return any.$key + any.$other;
        }

        struct Unrelated {
            int $key, $other;
        };
        --
        $T object;
        $fill(object, $N);
        Unrelated unrelated{1, 2};
        printf("%ld\\n", combine(object));
        printf("%ld\\n", `combine(unrelated)|(long)unrelated.$key|(long)unrelated.$other`);
        $show(object);
        """)


@snippet("c++ aggregate")
def template_initialiser(w: Writer) -> Use:
    return w.use("""
        template <typename Made> static Made make_default() {
            return `Made|`$init;
        }
        --
        auto made = make_default<$T>();
        $show(made);
        """)


@snippet("c++")
def generic_lambda(w: Writer) -> Use:
    return w.use("""
        auto raise = [](`auto &|auto &&`it, int by) { it.$other += by + it.$key; };
        $T object;
        $fill(object, $N);
        raise(object, 2);
        auto later = [`object|=|&`] { $show(object); };
        object.$key = 0;
        later();
        """)


@snippet("c++", risky=True)
def pointer_to_member(w: Writer) -> Use:
    return w.use("""
        `auto field|int $T::*field` = &$T::$key;
        $T object;
        $fill(object, $N);
        object.*field += 6;
        $show(object);
        """, not w.change.keeps_hot([w.record.key]))
