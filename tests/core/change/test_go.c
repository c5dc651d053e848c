/* Go cannot align, so its proposals pad. The Go compiler checks the offsets that they promise. */
#include "core/change/go_names.h"
#include "core/change/proposal.h"
#include "tests/support/compile.h"
#include "tests/support/unit.h"

enum { STRUCTS = 300, MEMBERS_MAX = 6 };

static const struct {
    const char *name;
    uint32_t size, align;
} KINDS[] = {{"bool", 1, 1},    {"[3]byte", 3, 1},   {"uint16", 2, 2},
             {"int32", 4, 4},   {"[5]int32", 20, 4}, {"int64", 8, 8},
             {"string", 16, 8}, {"[0]func()", 0, 8}, {"struct{}", 0, 1}};

static struct type random_type(struct profile *profile, GRand *random, int number) {
    const char *name = profile_format(profile, "main.T%d", number);
    struct type type = {name, name, .language = LANGUAGE_GO};
    size_t count = g_rand_int_range(random, 1, MEMBERS_MAX + 1);
    PROFILE_RESERVE(profile, type.members, count);
    for (size_t i = 0; i < count; i++) {
        int kind = g_rand_int_range(random, 0, G_N_ELEMENTS(KINDS));
        type.members.items[i] =
            (struct member){profile_format(profile, "m%zu", i),
                            profile_format(profile, "m%zu %s", i, KINDS[kind].name),
                            .size = KINDS[kind].size, .align = KINDS[kind].align};
    }
    return type;
}

/* What ends at `end` and what starts at `next` are apart wherever the struct starts, and would not
 * be with less padding. */
static void assert_just_apart(uint64_t end, uint64_t next, uint32_t align, uint32_t line) {
    bool needed = false;
    for (uint64_t start = line; start < 2UL * line; start += align) {
        assert_true((start + end - 1) / line < (start + next) / line);
        needed |= (start + end - 1) / line == (start + next - 1) / line;
    }
    assert_true(needed);
}

static void require(GString *code, const char *what, const char *type, const char *member,
                    uint64_t value) {
    g_string_append_printf(code,
                           "var _ [%" G_GUINT64_FORMAT "]byte = [unsafe.%s(%s{}%s%s)]byte{}\n",
                           value, what, type, *member ? "." : "", member);
}

static void add_promises(GString *code, const struct type *type, GRand *random) {
    uint32_t line = g_rand_boolean(random) ? 64 : 128, whole = g_rand_boolean(random) ? line : 0;
    struct slot slots[MEMBERS_MAX];
    for (size_t i = 0; i < type->members.count; i++)
        slots[i] = (struct slot){(int32_t)i, 0, g_rand_boolean(random) ? line : 0};
    SCOPED(proposal) proposal = proposal_new(type, slots, whole);
    g_autofree char *declaration = proposal_code(proposal, type);
    g_string_append(code, declaration);

    const struct proposed_struct *made = proposal->items;
    uint64_t end = 0;
    LIST_EACH(placement, made->placements) {
        const struct member *member = &type->members.items[placement->member];
        require(code, "Offsetof", made->name, member->name, placement->offset);
        if (slots[placement->member].align)
            assert_just_apart(end, placement->offset, made->align, line);
        end = placement->offset + member->size;
    }
    if (whole)
        assert_just_apart(end, made->size, made->align, line);
    assert_int_equal(proposal_added_align(proposal, type), whole);
    require(code, "Sizeof", made->name, "", made->size);
    require(code, "Alignof", made->name, "", made->align);
}

TEST(padding_is_just_enough_and_compiles_to_its_offsets) {
    skip_without_go();
    SCOPED(profile) profile = profile_new();
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    g_autoptr(GString) code = g_string_new("package code\nimport \"unsafe\"\n");
    for (int i = 0; i < STRUCTS; i++) {
        struct type type = random_type(profile, random, i);
        add_promises(code, &type, random);
    }
    assert_true(code_compiles(code->str, LANGUAGE_GO, "go"));
}

TEST(import_paths_become_package_names) {
    static const char *const cases[][2] = {
        {"hits sync/atomic.Int64", "hits atomic.Int64"},
        {"map[string][]*net/url.URL", "map[string][]*url.URL"},
        {"func(...time.Duration) main.Id", "func(...time.Duration) Id"},
        {"sync/atomic.Pointer[example.com/app/stats.Inner]", "atomic.Pointer[Inner]"},
        {"struct { example.com/app/stats.y int }", "struct { y int }"},
        {"*example.com/other/stats.Inner", "*stats.Inner"},
        {"github.com/redis/go-redis/v9.Client", "redis.Client"},
        {"gopkg.in/yaml%2ev3.Node", "yaml.Node"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *written = go_as_written(cases[i][0], "example.com/app/stats.Metrics.hits");
        assert_string_equal(written, cases[i][1]);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(padding_is_just_enough_and_compiles_to_its_offsets),
        cmocka_unit_test(import_paths_become_package_names),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
