/* Every piece of code that advice prints must compile, in every language, and do what it says. */
#include "analyzer/advice/wording.h"
#include "tests/support/compile.h"
#include "tests/support/unit.h"

static char *all_snippets(enum language language, const char *prelude, const char *type) {
    SCOPED(profile) profile = profile_new();
    GString *code = g_string_new(prelude);
    for (enum snippet snippet = 0; snippet < SNIPPET_COUNT; snippet++)
        if (language != LANGUAGE_RUST || snippet != SNIPPET_ARENA) /* the same as its pool */
            g_string_append(code, snippet_fill(profile, snippet, language,
                                               (struct blanks){type, "node", "next", 64, 7, 56,
                                                               ".key", "&node->next"}));
    return g_string_free(code, false);
}

TEST(c_and_cxx_compile) {
    for (enum language language = LANGUAGE_C; language <= LANGUAGE_CXX; language++) {
        g_autofree char *code =
            all_snippets(language, "struct node { struct node *next; int key; };\n", "struct node");
        assert_true(code_compiles(code, language, "gcc"));
        assert_true(code_compiles(code, language, "clang"));
    }
}

TEST(rust_compiles) {
    skip_without_rustc();
    g_autofree char *code =
        all_snippets(LANGUAGE_RUST, "pub struct Node { pub key: u64 }\n", "Node");
    assert_true(code_compiles(code, LANGUAGE_RUST, "rustc"));
}

TEST(go_compiles) {
    skip_without_go();
    g_autofree char *code = all_snippets(LANGUAGE_GO,
                                         "package code\nimport (\"sort\"; \"sync\"; \"syscall\"; "
                                         "\"unsafe\")\ntype Node struct{ next *Node; key int }\n",
                                         "Node");
    assert_true(code_compiles(code, LANGUAGE_GO, "go"));
}

static void assert_runs(enum snippet snippet, enum language language, const char *prelude,
                        const char *rest) {
    SCOPED(profile) profile = profile_new();
    struct blanks blanks = {
        "struct node", "node", "next", 64, .key = ".key", .links = "&node->prev, &node->next"};
    g_autofree char *code =
        g_strconcat("#include <assert.h>\n#include <stdint.h>\n#include <string.h>\n", prelude,
                    snippet_fill(profile, snippet, language, blanks), rest, NULL);
    assert_true(code_runs(code, language));
}

static const char NODE[] = "struct node { struct node *prev, *next; int key; };\n";

TEST(a_compacted_list_keeps_its_links_and_frees_the_old_nodes) {
    assert_runs(SNIPPET_RELINK, LANGUAGE_C, NODE,
                "int main(void) {\n"
                "  assert(!node_compact(NULL, free));\n"
                "  for (int shape = 0; shape < 3; shape++) for (int n = 1; n < 5; n++) {\n"
                "    struct node outside = {0}, *head = NULL, *tail = NULL;\n"
                "    for (int i = 0; i < n; i++) {\n"
                "      struct node *one = malloc(sizeof *one);\n"
                "      *one = (struct node){tail, NULL, i};\n"
                "      *(tail ? &tail->next : &head) = one, tail = one;\n"
                "    }\n"
                "    if (shape == 1) head->prev = tail, tail->next = head;\n"
                "    if (shape == 2) head->prev = &outside, outside.next = head;\n"
                "    head = node_compact(head, free);\n"
                "    for (int i = 0; i < n; i++)\n"
                "      assert(head[i].key == i && (!i || head[i].prev == &head[i - 1]) &&\n"
                "             (i == n - 1 || head[i].next == &head[i + 1]));\n"
                "    assert(head[n - 1].next == (shape == 1 ? head : NULL));\n"
                "    assert(head->prev == (shape == 1 ? &head[n - 1] : shape ? &outside : NULL));\n"
                "    free(head);\n"
                "  }\n"
                "}\n");
}

TEST(a_pool_hands_out_each_object_once_and_takes_it_back) {
    assert_runs(SNIPPET_POOL, LANGUAGE_C, NODE,
                "struct node *all[1000];\n"
                "int main(void) {\n"
                "  for (int i = 0; i < 1000; i++) (all[i] = node_new())->key = i;\n"
                "  for (int i = 0; i < 1000; i++) assert(all[i]->key == i);\n"
                "  node_delete(all[7]), node_delete(NULL);\n"
                "  assert(node_new() == all[7]);\n"
                "}\n");
    assert_runs(
        SNIPPET_POOL, LANGUAGE_CXX, "",
        "struct alignas(32) Leaf : node_pooled<Leaf> { virtual ~Leaf() {} int key; };\n"
        "struct Wide : Leaf { char more[100]; };\n"
        "Leaf *all[1000];\n"
        "int main() {\n"
        "  for (int i = 0; i < 1000; i++) (all[i] = i % 3 ? new Leaf : new Wide)->key = i;\n"
        "  for (int i = 0; i < 1000; i++)\n"
        "    assert(all[i]->key == i && (uintptr_t)all[i] % 32 == 0);\n"
        "  for (Leaf *leaf : all) delete leaf;\n"
        "  assert(new Leaf == all[998]);\n"
        "}\n");
    assert_runs(SNIPPET_POOLED_CONTAINER, LANGUAGE_CXX, "#include <map>\n",
                "int main() {\n"
                "  node_with_pool<std::pmr::map<int, int>> map;\n"
                "  for (int i = 0; i < 1000; i++) map.items[i] = i;\n"
                "  assert(map.items.get_allocator().resource() == &map.pool);\n"
                "}\n");
}

TEST(an_arena_and_a_kept_buffer_hold_what_is_asked) {
    assert_runs(SNIPPET_ARENA, LANGUAGE_C, "",
                "int main(void) {\n"
                "  struct node_arena arena = {0};\n"
                "  char *last = NULL;\n"
                "  for (size_t size = 1; size < 300000; size += size / 3 + 1) {\n"
                "    char *block = memset(node_take(&arena, size), (char)size, size);\n"
                "    assert((uintptr_t)block % 16 == 0 && block != last);\n"
                "    last = block;\n"
                "  }\n"
                "  node_free_all(&arena);\n"
                "}\n");
    assert_runs(SNIPPET_KEPT_BUFFER, LANGUAGE_C, "",
                "int main(void) {\n"
                "  struct node_buffer kept = {0};\n"
                "  memset(node_reserve(&kept, 10), 1, 10);\n"
                "  void *large = memset(node_reserve(&kept, 999), 1, 999);\n"
                "  assert(node_reserve(&kept, 500) == large);\n"
                "  free(kept.block);\n"
                "}\n");
    assert_runs(SNIPPET_KEPT_BUFFER, LANGUAGE_CXX, "#include <vector>\n",
                "int main() {\n"
                "  std::vector<int> kept(99, 1);\n"
                "  const int *block = kept.data();\n"
                "  node_restart(kept, 50);\n"
                "  assert(kept.data() == block && kept == std::vector<int>(50));\n"
                "}\n");
}

TEST(items_are_sorted_and_rows_flattened) {
    static const char *const sorts[] = {"qsort(all, 3, sizeof *all, node_by_key)",
                                        "node_sort(all, all + 3)"};
    for (enum language language = LANGUAGE_C; language <= LANGUAGE_CXX; language++) {
        g_autofree char *rest =
            g_strdup_printf("#include <stdlib.h>\nint main(void) {\n"
                            "  struct node all[] = {{0, 0, 5}, {0, 0, -2147483647}, {0, 0, 3}};\n"
                            "  %s;\n  assert(all[0].key < 0 && all[2].key == 5);\n}\n",
                            sorts[language]);
        assert_runs(SNIPPET_SORT_ITEMS, language, NODE, rest);
    }
    assert_runs(
        SNIPPET_FLAT_ROWS, LANGUAGE_CXX, NODE,
        "int main() {\n"
        "  node_rows rows;\n"
        "  for (int count : {2, 0, 3}) rows.add(std::vector<node>(count, {0, 0, count}));\n"
        "  assert((rows.starts == std::vector<size_t>{0, 2, 2, 5}) && rows.items[2].key == 3);\n"
        "}\n");
}

TEST(sizes_and_shares_come_out_right) {
    assert_runs(
        SNIPPET_CHUNKS, LANGUAGE_C, "",
        "int main(void) {\n"
        "  for (size_t count = 0; count < 700; count += 37) for (size_t t = 0; t < 5; t++) {\n"
        "    size_t first = node_first(t, 5, count), end = node_first(t + 1, 5, count);\n"
        "    assert(first <= end && (first % 64 == 0 || first == count));\n"
        "    assert((t || !first) && (t < 4 || end == count));\n"
        "  }\n"
        "}\n");
    assert_runs(SNIPPET_PITCH, LANGUAGE_C, "",
                "int main(void) {\n"
                "  for (size_t n = 1; n < 999; n++)\n"
                "    assert(node_pitch(n) >= n && node_pitch(n) % 128 == 64);\n"
                "}\n");
    assert_runs(SNIPPET_TILES, LANGUAGE_C, NODE,
                "static void count(struct node *cell) { cell->key++; }\n"
                "int main(void) {\n"
                "  static struct node cells[3 * 150];\n"
                "  node_walk(cells, 3, 150, count);\n"
                "  for (int i = 0; i < 3 * 150; i++) assert(cells[i].key == 1);\n"
                "}\n");
    assert_runs(SNIPPET_HUGE_PAGES, LANGUAGE_C, "",
                "int main(void) {\n"
                "  char *block = memset(node_alloc_huge(100), 1, 100);\n"
                "  assert((uintptr_t)block % 64 == 0);\n"
                "  free(block);\n"
                "}\n");
}

TEST(names_become_identifiers) {
    SCOPED(profile) profile = profile_new();
    assert_string_equal(spell_name(profile, "game::WorkerStats"), "worker_stats");
    assert_string_equal(spell_name(profile, "Pool<std::string>.slots[]"), "slots");
    assert_string_equal(spell_name(profile, "<lambda()>"), "item");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(c_and_cxx_compile),
        cmocka_unit_test(rust_compiles),
        cmocka_unit_test(go_compiles),
        cmocka_unit_test(a_compacted_list_keeps_its_links_and_frees_the_old_nodes),
        cmocka_unit_test(a_pool_hands_out_each_object_once_and_takes_it_back),
        cmocka_unit_test(an_arena_and_a_kept_buffer_hold_what_is_asked),
        cmocka_unit_test(items_are_sorted_and_rows_flattened),
        cmocka_unit_test(sizes_and_shares_come_out_right),
        cmocka_unit_test(names_become_identifiers),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
