/* Compiles random structs, reads them back from their debug information, rearranges them at random,
 * and has the compilers check every size and offset that the proposals promise. */
#include "analyzer/debug/debug_info.h"
#include "analyzer/debug/export.h"
#include "core/change/proposal.h"
#include "tests/support/compile.h"
#include "tests/support/unit.h"

#include <glib/gstdio.h>
#include <unistd.h>

enum { STRUCTS = 40, PROPOSALS = 3, MEMBERS_MAX = 10 };

static const char C_PRELUDE[] = "#include <stddef.h>\n"
                                "#include <stdint.h>\n"
                                "#include <string.h>\n"
                                "struct pair { short a; char b; };\n"
                                "typedef struct { float x, y, z; } vec;\n"
                                "enum mood { CALM, CROSS };\n";
static const char CXX_PRELUDE[] = "struct Empty {};\n"
                                  "struct Plain { double d; char c; };\n"
                                  "struct Poly { virtual ~Poly() {} int i; char c; };\n"
                                  "struct Made { Made() {} long l; char c; };\n";
static const char RUST_PRELUDE[] = "#![allow(warnings)]\n"
                                   "#[derive(Default)] pub struct Pair { a: u16, b: u8 }\n";

/* A # is the member's number. */
static const char *const C_MEMBERS[] = {
    "char m#",
    "short m#",
    "int m#",
    "double m#",
    "long double m#",
    "const char *m#",
    "uint8_t m#[3]",
    "float m#[2][9]",
    "void (*m#)(int)",
    "struct pair m#",
    "vec m#[2]",
    "enum mood m#",
    "unsigned m# : 3",
    "unsigned m# : 21",
    "unsigned char m# : 6",
    "uint64_t m# : 41",
    "union { int m#; char m#b[6]; }",
    "int m# __attribute__((aligned(32)))",
};
static const char *const RUST_MEMBERS[] = {
    "m#: u8",
    "m#: u16",
    "m#: f32",
    "m#: u64",
    "m#: u128",
    "m#: [u8; 3]",
    "m#: bool",
    "m#: Pair",
    "m#: String",
    "m#: Vec<u32>",
    "m#: Option<Box<Pair>>",
    "m#: (u8, u32)",
};
static const char *const BASES[] = {"Empty", "Plain", "Poly", "Made", "Plain, Poly", "Empty, Made"};

#define PICK(random, choices) ((choices)[g_rand_int_range(random, 0, G_N_ELEMENTS(choices))])

static bool one_in(GRand *random, int count) {
    return g_rand_int_range(random, 0, count) == 0;
}

static void add_members(GString *code, GRand *random, enum language language, bool packed) {
    for (int i = g_rand_int_range(random, 1, MEMBERS_MAX); i >= 0; i--) {
        const char *text;
        do
            text = language == LANGUAGE_RUST ? PICK(random, RUST_MEMBERS) : PICK(random, C_MEMBERS);
        /* Debug information gives no alignment for a union that is declared under packing. */
        while (packed && (strstr(text, "aligned") || strstr(text, "union")));
        g_autoptr(GString) member = g_string_new(text);
        g_autofree char *number = g_strdup_printf("%d", i);
        g_string_replace(member, "#", number, 0);
        g_string_append_printf(code, "  %s%c\n", member->str,
                               language == LANGUAGE_RUST ? ',' : ';');
    }
}

static void add_c_struct(GString *code, GRand *random, enum language language, int number) {
    bool cxx = language == LANGUAGE_CXX, derived = cxx && one_in(random, 2);
    bool packed = !derived && one_in(random, 6), tagless = !cxx && one_in(random, 4);
    bool by_pragma = packed && one_in(random, 2);
    g_string_append(code, by_pragma ? "#pragma pack(2)\n" : "#pragma pack()\n");
    g_string_append(code, tagless ? "typedef struct " : "struct ");
    if (packed && !by_pragma)
        g_string_append(code, "__attribute__((packed)) ");
    else if (!packed && one_in(random, 6))
        g_string_append(code, "__attribute__((aligned(64))) ");
    if (!tagless)
        g_string_append_printf(code, "S%d", number);
    g_string_append_printf(code, "%s%s {\n", derived ? " : " : "",
                           derived ? PICK(random, BASES) : "");
    if (cxx && !packed && one_in(random, 4))
        g_string_append(code, "  virtual void act() {}\n");
    /* Debug information shows packing only by its effect. */
    if (packed)
        g_string_append(code, "  char odd;\n  long misplaced;\n");
    add_members(code, random, language, packed);
    if (!cxx && one_in(random, 5))
        g_string_append(code, "  int rest[];\n");
    if (tagless)
        g_string_append_printf(code, "} S%d;\nS%d v%d;\n", number, number, number);
    else
        g_string_append_printf(code, "} v%d;\n", number);
}

static GString *prelude_of(enum language language) {
    GString *code = g_string_new(language == LANGUAGE_RUST ? RUST_PRELUDE : C_PRELUDE);
    return g_string_append(code, language == LANGUAGE_CXX ? CXX_PRELUDE : "");
}

static char *random_program(GRand *random, enum language language) {
    GString *code = prelude_of(language);
    g_autoptr(GString) body = g_string_new("");
    for (int i = 0; i < STRUCTS; i++) {
        if (language != LANGUAGE_RUST) {
            add_c_struct(code, random, language, i);
            continue;
        }
        g_string_append_printf(code, "#[derive(Default)] pub struct S%d {\n", i);
        add_members(code, random, language, false);
        g_string_append(code, "}\n");
        g_string_append_printf(body, "let v%d = S%d::default();\n", i, i);
    }
    g_string_append_printf(code, "%s main() {\n%s}\n", language == LANGUAGE_RUST ? "fn" : "int",
                           body->str);
    return g_string_free(code, false);
}

static struct proposal *random_proposal(GRand *random, const struct type *type) {
    g_autofree struct slot *slots = g_new0(struct slot, type->members.count);
    int parts = g_rand_int_range(random, 1, 4);
    for (size_t i = 0; i < type->members.count; i++) {
        size_t other = g_rand_int_range(random, 0, i + 1);
        slots[i] = slots[other];
        slots[other] = (struct slot){i, g_rand_int_range(random, 0, parts),
                                     one_in(random, 8) ? 16 << g_rand_int_range(random, 0, 4) : 0};
    }
    return proposal_new(type, slots, one_in(random, 5) ? 128 : 0);
}

/* A bitfield has no offsetof, so the program sets it and looks for its first bit. */
static void add_checks(GString *checks, const struct proposed_struct *made,
                       const struct type *type) {
    bool rust = type->language == LANGUAGE_RUST;
    g_autofree char *name =
        g_strconcat(rust || type->typedef_only ? "" : "struct ", made->name, NULL);
    g_string_append_printf(checks,
                           rust ? "assert!(size_of::<%s>() == %zu && align_of::<%s>() == %u);\n"
                                : "CHECK(sizeof(%s) == %zu && __alignof__(%s) == %u);\n",
                           name, made->size, name, made->align);
    LIST_EACH(placement, made->placements) {
        const struct member *member = &type->members.items[placement->member];
        const char *inner = strstr(member->declaration, "{ int ");
        g_autofree char *label =
            inner ? g_strndup(inner + 6, strcspn(inner + 6, ";")) : g_strdup(member->name);
        if (member->bit_size)
            g_string_append_printf(checks, "CHECK_BIT(%s, %s, %zu, %u);\n", name, label,
                                   placement->offset, placement->bit_offset);
        else if (member->kind == MEMBER_DATA || member->kind == MEMBER_FLEXIBLE)
            g_string_append_printf(checks,
                                   rust ? "assert!(std::mem::offset_of!(%s, %s) == %zu);\n"
                                        : "CHECK(offsetof(%s, %s) == %zu);\n",
                                   name, label, placement->offset);
    }
}

static const char C_CHECKS[] =
    "#include <stdio.h>\n"
    "static int failed;\n"
    "#define CHECK(claim) ((claim) || (failed = printf(\"not so: %s\\n\", #claim)))\n"
    "#define CHECK_BIT(T, m, byte, bit) { \\\n"
    "    static unsigned char b[sizeof(T)] __attribute__((aligned(128))); \\\n"
    "    ((T *)b)->m = 1; CHECK(b[byte] == 1 << bit && #T #m); }\n";

static void assert_each_member_once(const struct proposal *proposal, const struct type *type) {
    size_t placed = 0;
    LIST_EACH(made, *proposal) {
        placed += made->placements.count;
    }
    assert_int_equal(placed, type->members.count);
    for (size_t i = 0; i < type->members.count; i++)
        assert_non_null(proposal_find(proposal, i, NULL));
}

/* Laid out in its present order, a type must come out as it is. */
static void assert_same_again(const struct type *type) {
    SCOPED(proposal) present = proposal_of_type(type);
    g_autofree struct slot *slots = proposal_slots(present);
    SCOPED(proposal) again = proposal_new(type, slots, 0);
    g_autofree char *code = proposal_code(again, type);
    if (proposal_size(again) != type->size)
        fail_msg("%s is not %zu bytes", code, type->size);
    LIST_EACH(member, type->members) {
        if (proposal_find(again, member - type->members.items, NULL)->offset != member->offset)
            fail_msg("%s has %s at %zu", code, member->declaration, member->offset);
    }
}

/* Each proposal gets a scope of its own, as they all use the type's name. */
static void add_proposal(GString *checks, const struct proposal *proposal,
                         const struct type *type) {
    g_autofree char *text = proposal_code(proposal, type);
    g_string_append_printf(checks, "{\n%s", text);
    LIST_EACH(made, *proposal) {
        add_checks(checks, made, type);
    }
    g_string_append(checks, "}\n");
}

static void assert_runs(const char *code, enum language language, const char *compiler,
                        char *path) {
    int status = -1;
    if (code_builds(code, language, compiler, path))
        g_spawn_sync(NULL, (char *[]){path, NULL}, NULL, 0, NULL, NULL, NULL, NULL, &status, NULL);
    g_unlink(path);
    assert_int_equal(status, 0);
}

/* Appends statements that check random proposals for each of a program's structs. */
static void add_proposals(GString *checks, GRand *random, const char *program, bool rust) {
    SCOPED(profile) profile = profile_new();
    SCOPED(binary) binary = binary_open(program, NULL);
    SCOPED(debug_info) info = debug_info_open(binary, NULL, NULL);
    g_list_free(debug_info_definition_names(info));
    for (int i = 0; i < STRUCTS; i++) {
        g_autofree char *name = g_strdup_printf("%sS%d", rust ? "code::" : "", i);
        g_autofree char *alias = g_strconcat("typedef ", name, NULL);
        Dwarf_Die die;
        assert_true(debug_info_definition(info, name, &die) ||
                    debug_info_definition(info, alias, &die));
        struct type type = {0};
        export_type(profile, data_type_read(info, &die), name, &type);
        assert_same_again(&type);
        for (int iteration = 0; iteration < PROPOSALS; iteration++) {
            SCOPED(proposal) proposal = random_proposal(random, &type);
            assert_each_member_once(proposal, &type);
            add_proposal(checks, proposal, &type);
        }
    }
}

static void check_promises(enum language language, const char *compiler, const char *other) {
    g_autoptr(GRand) random = g_rand_new_with_seed(g_str_hash(compiler) + language);
    g_autofree char *path = NULL, *program = random_program(random, language);
    close(g_file_open_tmp(NULL, &path, NULL));
    assert_true(code_builds(program, language, compiler, path));

    bool rust = language == LANGUAGE_RUST;
    g_autoptr(GString) code = prelude_of(language);
    g_string_append_printf(code, "%s%s main() {\n", rust ? "" : C_CHECKS, rust ? "fn" : "int");
    add_proposals(code, random, path, rust);
    g_string_append(code, rust ? "}\n" : "return failed != 0;\n}\n");
    assert_runs(code->str, language, compiler, path);
    if (other)
        assert_runs(code->str, language, other, path);
}

TEST(c_keeps_the_promises) {
    check_promises(LANGUAGE_C, "gcc", "clang");
    check_promises(LANGUAGE_C, "clang", "gcc");
}

TEST(cxx_keeps_the_promises) {
    check_promises(LANGUAGE_CXX, "gcc", "clang");
    check_promises(LANGUAGE_CXX, "clang", "gcc");
}

TEST(rust_keeps_the_promises) {
    skip_without_rustc();
    check_promises(LANGUAGE_RUST, "rustc", NULL);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(c_keeps_the_promises),
        cmocka_unit_test(cxx_keeps_the_promises),
        cmocka_unit_test(rust_keeps_the_promises),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
