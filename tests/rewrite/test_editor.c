#include "rewrite/plan/hazards.h"
#include "tests/support/unit.h"

#include <stdlib.h>

enum { MEMBERS_MAX = 16 };

/* A type named S. "_" is an anonymous member, and "b@64" asks for an alignment. */
struct plan {
    enum language language;
    const char *built, *wanted;
    uint32_t align, line;
    bool typedef_only;
    struct edit_options options;
    const char *declarations[MEMBERS_MAX];
};

struct planned {
    char **names;
    struct member members[MEMBERS_MAX];
    int32_t order[MEMBERS_MAX];
    uint32_t aligns[MEMBERS_MAX];
    struct type type;
    struct layout_change change;
};

static void plan_change(const struct plan *plan, struct planned *made) {
    *made = (struct planned){.names = g_strsplit(plan->built, " ", 0)};
    g_auto(GStrv) wanted = g_strsplit(plan->wanted, " ", 0);
    size_t count = g_strv_length(made->names);
    for (size_t i = 0; i < count; i++) {
        const char *name = made->names[i];
        made->members[i] =
            (struct member){.name = g_str_equal(name, "_") ? "" : name,
                            .declaration = plan->declarations[i] ? plan->declarations[i] : name,
                            .offset = i,
                            .size = 1};
        g_auto(GStrv) parts = g_strsplit(wanted[i], "@", 0);
        while (!g_str_equal(made->names[made->order[i]], parts[0]))
            made->order[i]++;
        made->aligns[made->order[i]] = parts[1] ? strtol(parts[1], NULL, 10) : 0;
    }
    made->type = (struct type){.name = "S",
                               .short_name = "S",
                               .language = plan->language,
                               .typedef_only = plan->typedef_only,
                               .align = 8,
                               .declared.line = plan->line,
                               .members = {made->members, count}};
    made->change = (struct layout_change){&made->type, made->order, made->aligns, plan->align};
}

/* The new text, or the refusal. */
static char *edited(struct plan plan, const char *source) {
    struct planned made;
    plan_change(&plan, &made);
    SCOPED(tokens) tokens = tokens_new(source, strlen(source), plan.language);
    g_autoptr(GError) error = NULL;
    GString *text = edit_struct(tokens, &made.change, plan.options, &error);
    g_strfreev(made.names);
    return text ? g_string_free(text, false) : g_strconcat("refused: ", error->message, NULL);
}

static void assert_edit(struct plan plan, const char *source, const char *expected) {
    g_autofree char *result = edited(plan, source);
    assert_string_equal(result, expected);
}

static void assert_refused(struct plan plan, const char *source, const char *reason) {
    g_autofree char *result = edited(plan, source);
    if (!g_str_has_prefix(result, "refused: ") || !strstr(result, reason))
        fail_msg("expected a refusal with \"%s\", not:\n%s", reason, result);
}

#define PLAN(in, members, order, ...)                                                              \
    ((struct plan){.language = in, .built = members, .wanted = order, __VA_ARGS__})
#define C(...) PLAN(LANGUAGE_C, __VA_ARGS__)
#define CXX(...) PLAN(LANGUAGE_CXX, __VA_ARGS__)
#define RUST(...) PLAN(LANGUAGE_RUST, __VA_ARGS__)

TEST(comments_move_with_their_members) {
    assert_edit(C("a b c", "c a b"),
                "struct S { // about S\n"
                "\tint   a;     /* one, and\n\t\t\t* more */\n"
                "\n"
                "\t/* a section */\n"
                "\n"
                "\tchar  b[N];  // two\n"
                "\t             // goes on\n"
                "\t// above c\n"
                "\tlong *c;\n"
                "};",
                "struct S { // about S\n"
                "\t// above c\n"
                "\tlong *c;\n"
                "\n"
                "\t/* a section */\n"
                "\n"
                "\tint   a;     /* one, and\n\t\t\t* more */\n"
                "\tchar  b[N];  // two\n"
                "\t             // goes on\n"
                "};");
}

TEST(a_line_comment_never_swallows_code) {
    assert_edit(C("a b c", "c a b"), "struct S {\n  int a; int b;\n  int c; // last\n};",
                "struct S {\n  int c; // last\n   int a;\n  int b;\n};");
}

TEST(shared_declarations_part_only_where_they_must) {
    assert_edit(C("x y z n", "n x y z"), "struct S {\n    float x, y, z;\n    int n;\n};",
                "struct S {\n    int n;\n    float x, y, z;\n};");
    assert_edit(
        C("p q r", "r p q"),
        "struct S {\n    const struct T *const p, q[2], /* q */\n        (*r)(int, int);\n};",
        "struct S {\n    const struct T (*r)(int, int);\n"
        "    const struct T *const p, q[2]; /* q */\n};");
    assert_edit(C("a b c", "a b@64 c"), "struct S {\n    long a, b, c;\n};",
                "struct S {\n    long a;\n    _Alignas(64) long b;\n    long c;\n};");
}

TEST(windows_files_stay_windows_files) {
    assert_edit(C("a b", "b a@64", .line = 1), "\xef\xbb\xbfstruct S {\r\n\tint a, b; // b\r\n};",
                "\xef\xbb\xbfstruct S {\r\n\tint b; // b\r\n\t_Alignas(64) int a;\r\n};");
}

TEST(odd_members_are_found) {
    assert_edit(C("f _ link bits tail", "bits link _ f tail"),
                "struct S {\n"
                " void (*f[2])(struct S *link);\n"
                " union { int u; float v; };\n"
                " LIST_ENTRY(S) link GUARDED_BY(f);\n"
                " unsigned bits : 3;\n"
                " _Atomic(int) tail[] __attribute__((aligned(8)));\n"
                "};",
                "struct S {\n"
                " unsigned bits : 3;\n"
                " LIST_ENTRY(S) link GUARDED_BY(f);\n"
                " union { int u; float v; };\n"
                " void (*f[2])(struct S *link);\n"
                " _Atomic(int) tail[] __attribute__((aligned(8)));\n"
                "};");
    assert_edit(C("list new class", "class new list"),
                "struct S { struct list list; struct { int x; } new; enum kind class; };",
                "struct S { enum kind class; struct { int x; } new; struct list list; };");
}

TEST(only_the_definition_is_touched) {
    const char *before = "/* struct S { int b; int a; }; */ char *s = \"struct S {\";\n"
                         "#define D struct S { \\\n int a; }\n"
                         "struct S; struct S *f(void) { return 0; } struct S g(int a) { '{'; }\n";
    g_autofree char *source = g_strconcat(before, "struct S { int a; int b; };", NULL);
    g_autofree char *expected = g_strconcat(before, "struct S { int b; int a; };", NULL);
    assert_edit(C("a b", "b a"), source, expected);
    assert_edit(C("a b", "b a", .line = 2),
                "struct S { int a; int b; };\nstruct S { int a; int b; };",
                "struct S { int a; int b; };\nstruct S { int b; int a; };");
}

TEST(alignment_is_spelled_for_the_language) {
    assert_edit(C("a", "a", .align = 64, .typedef_only = true), "typedef struct { int a; } S;",
                "typedef struct __attribute__((aligned(64))) { int a; } S;");
    assert_edit(C("a b", "a b@64", .options.is_header = true), "struct S { int a; int b; };",
                "struct S { int a; __attribute__((aligned(64))) int b; };");
    assert_edit(CXX("a", "a", .align = 128), "class S final : public B<int> { int a; };",
                "class alignas(128) S final : public B<int> { int a; };");
}

TEST(methods_stay_and_access_is_kept) {
    assert_edit(CXX("a m b", "b a m"),
                "template <class T> class S {\n"
                "public:\n"
                "    S() : a{1}, b(2) {}\n"
                "    S &operator=(const S &) { return *this; }\n"
                "    bool operator<(const S &o) const { return a < o.a; }\n"
                "    int a = 1;\n"
                "    static constexpr int n = 2;\n"
                "    int get() const;\n"
                "private:\n"
                "    std::map<int, std::function<void(T)>> m{};\n"
                "    const char *b = R\"x(};)x\";\n"
                "};",
                "template <class T> class S {\n"
                "public:\n"
                "    S() : a{1}, b(2) {}\n"
                "    S &operator=(const S &) { return *this; }\n"
                "    bool operator<(const S &o) const { return a < o.a; }\n"
                "private:\n"
                "    const char *b = R\"x(};)x\";\n"
                "public:\n"
                "    static constexpr int n = 2;\n"
                "    int get() const;\n"
                "    int a = 1;\n"
                "private:\n"
                "    std::map<int, std::function<void(T)>> m{};\n"
                "};");
}

static bool is_public(const char *source, const char *declaration) {
    gssize before = strstr(source, declaration) - source;
    const char *opened = g_strrstr_len(source, before, "public:");
    const char *closed = g_strrstr_len(source, before, "private:");
    return opened && (!closed || closed < opened);
}

TEST(access_is_kept_wherever_the_labels_are) {
    const char *labels[] = {"", "public:\n", "private:\n"};
    const char *lines[] = {"int a; // a\n", "int b;\n", "void f();\n", "int c;\n"};
    const char *orders[] = {"a c b", "b a c", "b c a", "c a b", "c b a"};
    for (int choices = 0; choices < 3 * 3 * 3 * 3; choices++) {
        g_autoptr(GString) source = g_string_new("class S {\n");
        for (int line = 0, rest = choices; line < 4; line++, rest /= 3)
            g_string_append_printf(source, "%s  %s", labels[rest % 3], lines[line]);
        g_string_append(source, "};");
        for (size_t order = 0; order < G_N_ELEMENTS(orders); order++) {
            g_autofree char *result = edited(CXX("a b c", orders[order]), source->str);
            for (int line = 0; line < 4; line++)
                assert_int_equal(is_public(result, lines[line]),
                                 is_public(source->str, lines[line]));
        }
    }
}

TEST(rust_gets_a_fixed_order) {
    assert_edit(
        RUST("a b", "b a"),
        "#[derive(Clone)]\npub(crate) struct S<'x, T> {\n"
        "    /// The map.\n    #[serde(skip)]\n    pub a: HashMap<&'x str, fn(T) -> u8>,\n"
        "    b: [u8; 4] // last\n}\n",
        "#[derive(Clone)]\n#[repr(C)]\npub(crate) struct S<'x, T> {\n"
        "    b: [u8; 4], // last\n"
        "    /// The map.\n    #[serde(skip)]\n    pub a: HashMap<&'x str, fn(T) -> u8>,\n}\n");
    assert_edit(RUST("b a", "b a", .align = 64), "struct S { a: u8, b: u64 }",
                "#[repr(align(64))]\nstruct S { a: u8, b: u64 }");
    assert_refused(RUST("a b", "a b@64"), "struct S { a: u8, b: u64 }", "aligns types, not fields");
}

TEST(macros_are_refused) {
    assert_refused(C("a b", "b a"), "DEFINE(S, int a; int b;)", "macro");
    assert_refused(C("head a", "head a@64"), "struct S {\n HEAD\n int a;\n};", "macro");
    assert_refused(C("a b", "b a"), "struct S { FIELD(a); int b; };", "macro");
    assert_refused(C("a b", "b a"), "struct S {\n int a;\n#ifdef X\n int b;\n#endif\n};",
                   "preprocessor");
    assert_edit(C("a b", "b a"), "struct S {\n int a;\n int b;\n#if X\n int c;\n#endif\n};",
                "struct S {\n int b;\n int a;\n#if X\n int c;\n#endif\n};");
}

TEST(a_member_may_pass_a_whole_condition) {
    assert_edit(C("a b", "b a"), "struct S {\n int a;\n#if X\n int c;\n#else\n#endif\n int b;\n};",
                "struct S {\n int b;\n#if X\n int c;\n#else\n#endif\n int a;\n};");
    assert_refused(C("a b", "b a"),
                   "struct S {\n int a;\n#if X\n#define N 2\n#endif\n int b[N];\n};",
                   "preprocessor");
    assert_refused(CXX("a b", "b a"), "struct S {\n int a;\n#if X\nprivate:\n#endif\n int b;\n};",
                   "preprocessor");
    assert_refused(CXX("a b", "b a"),
                   "struct S {\n int a;\n#if X\n int c = a;\n#endif\n int b;\n};", "uses a");
}

TEST(an_alignment_that_would_be_ignored_is_refused) {
    assert_refused(C("a b", "a b@64"), "#pragma pack(push, 8)\nstruct S { long a; long b; };",
                   "#pragma pack");
    assert_refused(C("a b", "a b@64"),
                   "# pragma pack(4)\n#pragma pack(push)\n#pragma pack()\n#pragma "
                   "pack(pop)\nstruct S { long a; long b; };",
                   "#pragma pack");
    assert_edit(C("a", "a@64"), "#pragma pack(push, 1)\n#pragma pack(pop)\nstruct S { int a; };",
                "#pragma pack(push, 1)\n#pragma pack(pop)\nstruct S { _Alignas(64) int a; };");
}

TEST(a_declaration_may_start_under_a_condition) {
    const char *source = "struct S {\n int a;\n#if X\n _Alignas(8)\n#endif\n int b;\n int c;\n};";
    assert_edit(
        C("a b c", "a b@64 c"), source,
        "struct S {\n int a;\n#if X\n _Alignas(8)\n#endif\n _Alignas(64) int b;\n int c;\n};");
    assert_refused(C("a b c", "a c b"), source, "preprocessor");
}

TEST(moves_that_would_break_the_code_are_refused) {
    assert_refused(CXX("a b", "b a"), "struct S { int a = 1; int b = a + 1; };", "uses a");
    assert_refused(CXX("a b", "b a"), "struct S { int a; using Id = int; Id b; };", "uses Id");
    assert_refused(C("a b", "b a"), "struct S { enum { N = 2 } a; int b[N]; };", "uses N");
    assert_refused(C("a b", "b a"), "struct S { struct { int x; } a, b; };", "name first");
    assert_refused(C("a b", "b a"), "struct S { int a : 1; int : 7; int b : 1; };", "unnamed");
    assert_refused(CXX("a b", "b a"), "struct S { T<'x\n> a, b; // c\n};", "never closed");
}

TEST(a_changed_source_is_refused) {
    const char *changed = "changed since the build";
    assert_refused(C("a b", "b a", .line = 1), "\nstruct S { int a; int b; };", changed);
    assert_refused(C("a b", "b a"), "struct S { int a; int added; int b; };", changed);
    assert_refused(C("a b", "b a"), "struct S { int a; };", changed);
    assert_refused(C("a b", "b a"), "struct S { int b; int a; };", changed);
    struct plan stale = C("a b", "b a", .options.may_be_stale = true,
                          .declarations = {"long unsigned int a", "char b[8]"});
    assert_refused(stale, "struct S { unsigned a; char b[8]; };", changed);
    assert_refused(stale, "struct S { unsigned long a; char b[9]; };", changed);
    assert_edit(stale, "struct S { unsigned long a; char b[8]; };",
                "struct S { char b[8]; unsigned long a; };");
}

TEST(variables_are_aligned_at_their_definition) {
    const char *source = "#include <x.h>\nvoid f(void) {}\nstatic long a = 1,\n  b[2] = {0};\n"
                         "DEFINE(c);\n";
    SCOPED(tokens) tokens = tokens_new(source, strlen(source), LANGUAGE_C);
    g_autoptr(GString) text =
        edit_variable_alignment(tokens, "b", 4, 64, (struct edit_options){0}, NULL);
    assert_non_null(strstr(text->str, "{}\n_Alignas(64) static long a = 1,\n"));
    assert_null(edit_variable_alignment(tokens, "b", 3, 64, (struct edit_options){0}, NULL));
    assert_null(edit_variable_alignment(tokens, "c", 5, 64, (struct edit_options){0}, NULL));
}

static bool has_hazard(struct plan plan, const char *source, const char *start) {
    struct planned made;
    plan_change(&plan, &made);
    SCOPED(hazard_search) search = hazard_search_new(&made.change, MAX(plan.align, 8));
    hazard_search_file(search, "f", source, strlen(source));
    g_autoptr(GArray) hazards = hazards_new();
    hazard_search_report(search, hazards);
    bool found = false;
    ARRAY_EACH(struct hazard, hazard, hazards) {
        found |= g_str_has_prefix(hazard->text, start);
    }
    g_strfreev(made.names);
    return found;
}

/* `expected` is the start of one warning, or NULL if none may name a place. */
static void assert_hazard(struct plan plan, const char *source, const char *expected) {
    if (has_hazard(plan, source, expected ? expected : "f:") != (expected != NULL))
        fail_msg("wrong warnings for: %s", source);
}

TEST(positional_initialisers_are_found) {
    const char *positional[] = {
        "struct S s = {1, 2};",
        "static const struct S all[] = {{.a = 1}, [3] = {0, 2}};",
        "typedef struct S { int a, b; } T; T s = {0}, t = {1};",
        "typedef struct __attribute__((aligned(8))) S { int a, b; } T; T t = {1};",
        "void f(void) { return (struct S){1}; }",
    };
    for (size_t i = 0; i < G_N_ELEMENTS(positional); i++)
        assert_hazard(C("a b", "b a"), positional[i], "f:1: a positional");
    assert_hazard(CXX("a b", "b a"), "auto s = S{1, 2};", "f:1: a positional");
    assert_hazard(C("a b", "b a"),
                  "struct S { int a, b; }; struct S s = {0}, t = {.a = 1, .b = 2}, *p[] = {&s};"
                  "void f(struct S s) { g(); } void h(struct S) { g(); }",
                  NULL);
    assert_hazard(C("a b", "a b@64"), positional[0], NULL);
    assert_hazard(CXX("a b", "b a"), "struct alignas(64) S final { int a, b; void f() {} };", NULL);
    assert_hazard(CXX("a b", "b a"), "struct EXPORT S { int a, b; };", NULL);
}

TEST(braces_without_a_type_are_traced) {
    const char *uses[] = {
        "S make() noexcept { if (x) { return {1, 2}; } }",
        "auto make() -> S { return {1, 2}; }",
        "std::optional<S> Maker::make(int n) const { return {{n, 2}}; }",
        "std::vector<S> all; void f() { all.push_back({1, 2}); }",
        "std::array<S, 2> all; void f() { all[0] = {1, 2}; }",
        "std::vector<S> all = {{1, 2}, {3, 4}};",
        "void add(int n, const S &s); void f() { add(0, {1, 2}); }",
        "void f(S *s) { *s = {1, 2}; }",
        "std::vector<S> all; void f() { for (const auto &[x, y] : all) {} }",
        "struct W { S s; int n; }; W w = {{1, 2}, 3};",
        "struct W { S s; int n; }; W w = {.s = {1, 2}};",
    };
    for (size_t i = 0; i < G_N_ELEMENTS(uses); i++)
        assert_hazard(CXX("a b", "b a"), uses[i], "f:1: this may fill");
    assert_hazard(CXX("a b", "b a"),
                  "S make() { return {.a = 1}; } Other other() { return {1, 2}; }"
                  "std::vector<S> all = {{.a = {1, 2}}}; int sizes[] = {sizeof(S), 2};"
                  "struct W { S s; Other o; }; W w = {.o = {1, 2}};"
                  "void f(S s) { s.a = {1, 2}; all[0].b = {3, 4}; all.push_back({}); s = {};"
                  "  auto [x, y] = other(); for (S &each : all) {} }",
                  NULL);
}

TEST(a_member_computed_from_a_later_one_is_found) {
    const char *early = "f:1: this constructor computes";
    assert_hazard(CXX("a b", "b a"), "S::S(int n) : Base<int>(n), a(n), b{2 * a} {}", early);
    assert_hazard(CXX("a b", "b a"), "S::S(int a) : a(a), b(this->a) {}", early);
    assert_false(has_hazard(CXX("a b", "b a"), "S::S(int a) : a(a), b(a) {}", early));
    assert_false(has_hazard(CXX("a b", "b a"), "S::S(S &s) : a(s.a), b(s.a) { f(a); }", early));
    assert_false(has_hazard(CXX("a b c", "a c b"), "S::S() : a(1), b(a), c(a) {}", early));
}

TEST(generated_code_that_goes_by_order_is_found) {
    const char *generated = "f:1: the code generated";
    assert_hazard(CXX("a b", "b a"),
                  "struct S { int a, b; auto operator<=>(const S &) const = default; };",
                  generated);
    assert_hazard(RUST("a b", "b a"), "#[derive(PartialEq, PartialOrd)] struct S { a: u8, b: u8 }",
                  generated);
    assert_hazard(RUST("a b", "b a"),
                  "#[derive(Ord)] struct T {} #[derive(PartialEq)] struct S { a: u8, b: u8 }",
                  NULL);
    assert_hazard(C("a b", "b a"), "#pragma pack(4)\nstruct S { int a, b; };", "S is packed");
}

TEST(other_hazards_are_found) {
    assert_hazard(CXX("a b", "b a"), "S::S(int n) : a(n), b(a) {}", "f:1: a constructor");
    struct plan aligned = C("a", "a", .align = 64);
    assert_hazard(aligned, "struct S *p;\nvoid f() { p = calloc(4, sizeof *p); }",
                  "f:2: this allocation");
    assert_hazard(aligned, "struct W { struct S s; };\nvoid *w = malloc(sizeof(struct W));",
                  "f:2: this allocation");
    assert_hazard(aligned, "struct S *p; void f() { p->name = malloc(p->a); }", NULL);
    assert_hazard(aligned, "struct S s;\nvoid f() { fwrite(&s, sizeof s, 1, out); }",
                  "f:2: S is read or written");
    assert_hazard(aligned, "struct S s; void f() { write(s.a, \"x\", 1); }", NULL);
    assert_hazard(aligned, "void *p = mmap(0, sizeof(struct S), 3, MAP_ANONYMOUS, -1, 0);", NULL);
    assert_hazard(aligned, "_Static_assert(sizeof(struct S) == 8, \"\");",
                  "f:1: this code depends");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(comments_move_with_their_members),
        cmocka_unit_test(a_line_comment_never_swallows_code),
        cmocka_unit_test(shared_declarations_part_only_where_they_must),
        cmocka_unit_test(windows_files_stay_windows_files),
        cmocka_unit_test(odd_members_are_found),
        cmocka_unit_test(only_the_definition_is_touched),
        cmocka_unit_test(alignment_is_spelled_for_the_language),
        cmocka_unit_test(methods_stay_and_access_is_kept),
        cmocka_unit_test(rust_gets_a_fixed_order),
        cmocka_unit_test(macros_are_refused),
        cmocka_unit_test(a_declaration_may_start_under_a_condition),
        cmocka_unit_test(moves_that_would_break_the_code_are_refused),
        cmocka_unit_test(a_changed_source_is_refused),
        cmocka_unit_test(variables_are_aligned_at_their_definition),
        cmocka_unit_test(positional_initialisers_are_found),
        cmocka_unit_test(other_hazards_are_found),
        cmocka_unit_test(access_is_kept_wherever_the_labels_are),
        cmocka_unit_test(a_member_may_pass_a_whole_condition),
        cmocka_unit_test(an_alignment_that_would_be_ignored_is_refused),
        cmocka_unit_test(braces_without_a_type_are_traced),
        cmocka_unit_test(a_member_computed_from_a_later_one_is_found),
        cmocka_unit_test(generated_code_that_goes_by_order_is_found),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
