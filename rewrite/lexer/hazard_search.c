#include "rewrite/lexer/hazard_search.h"

#include "rewrite/lexer/constructor.h"
#include "rewrite/lexer/packing.h"

enum { STATEMENT_TOKENS_MAX = 200, NESTING_MAX = 8 };

static GHashTable *new_name_set(void) {
    return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
}

struct hazard_search *hazard_search_new(const struct layout_change *change, uint32_t new_align) {
    struct hazard_search *search = g_new(struct hazard_search, 1);
    *search = (struct hazard_search){.change = change,
                                     .new_align = new_align,
                                     .members = g_hash_table_new(g_str_hash, g_str_equal),
                                     .ranks = g_new0(uint32_t, change->type->members.count + 1),
                                     .aliases = new_name_set(),
                                     .holders = new_name_set(),
                                     .variables = new_name_set(),
                                     .carriers = new_name_set()};
    for (size_t rank = 0; rank < change->type->members.count; rank++) {
        struct member *member = &change->type->members.items[change->order[rank]];
        search->ranks[change->order[rank]] = rank;
        g_hash_table_insert(search->members, (char *)member->name, member);
    }
    g_hash_table_add(search->aliases, definition_name(change->type));
    for (int i = 0; i < FINDING_COUNT; i++)
        search->places[i] = g_ptr_array_new_with_free_func(g_free);
    return search;
}

void hazard_search_free(struct hazard_search *search) {
    g_hash_table_unref(search->members);
    g_free(search->ranks);
    g_hash_table_unref(search->aliases);
    g_hash_table_unref(search->holders);
    g_hash_table_unref(search->variables);
    g_hash_table_unref(search->carriers);
    for (int i = 0; i < FINDING_COUNT; i++)
        g_ptr_array_unref(search->places[i]);
    g_free(search);
}

static bool names(GHashTable *set, const struct tokens *tokens, int32_t at) {
    g_autofree char *word = token_is_word(tokens, at) ? token_text(tokens, at) : NULL;
    return word && g_hash_table_contains(set, word);
}

static void learn(GHashTable *set, const struct tokens *tokens, int32_t at) {
    if (token_is_word(tokens, at))
        g_hash_table_add(set, token_text(tokens, at));
}

static void found(struct hazard_search *search, enum finding finding, int32_t at) {
    GPtrArray *places = search->places[finding];
    g_autofree char *place =
        g_strdup_printf("%s:%u", search->file, token_at(search->tokens, at)->line);
    if (!places->len || !g_str_equal(places->pdata[places->len - 1], place))
        g_ptr_array_add(places, g_steal_pointer(&place));
}

/* Whether braces give a struct, or an array of them, a value other than zero by its position. */
static bool is_positional(const struct tokens *tokens, int32_t open, int dimensions) {
    int32_t close = token_at(tokens, open)->partner;
    if (token_among(tokens, close - 1, "; :")) /* a body */
        return false;
    for (int32_t at = open + 1; at < close;) {
        bool designated = token_among(tokens, at, ". [");
        int32_t value = at;
        for (; at < close && !token_is(tokens, at, ","); at = tokens_skip(tokens, at))
            value = designated && token_is(tokens, at, "=") ? at + 1 : value;
        bool is_zero = at == value + 1 && token_among(tokens, value, "0 NULL nullptr false");
        if (dimensions && token_is(tokens, value, "{")
                ? is_positional(tokens, value, dimensions - 1)
                : !designated && !is_zero)
            return true;
        at++;
    }
    return false;
}

/* Goes through the declarators that follow a mention of the type or of a holder. */
static void read_declarators(struct hazard_search *search, int32_t at, bool is_alias,
                             int32_t enclosing_tag) {
    const struct tokens *tokens = search->tokens;
    for (int declarators = 0; declarators < STATEMENT_TOKENS_MAX; declarators++, at++) {
        bool is_pointer = false;
        for (; token_among(tokens, at, "* & const volatile restrict"); at++)
            is_pointer |= !token_is_word(tokens, at);
        bool is_named = token_is_word(tokens, at) && token_among(tokens, at + 1, "; , ) [ = {");
        if (is_named)
            learn(search->variables, tokens, at++);
        if (is_named && !is_pointer && !token_among(tokens, at, ", )"))
            learn(search->holders, tokens, enclosing_tag);
        int dimensions = 0;
        for (; token_is(tokens, at, "["); at = tokens_skip(tokens, at))
            dimensions++;
        /* "(struct T){...}", but not a function's last parameter and its body. */
        at += token_is(tokens, at, "=") ||
              (token_is(tokens, at, ")") && !is_named &&
               (!token_is_word(tokens, token_at(tokens, at)->partner - 1) ||
                token_is(tokens, token_at(tokens, at)->partner - 1, "return")));
        if (token_is(tokens, at, "{")) {
            if (!is_pointer && is_positional(tokens, at, MIN(dimensions, NESTING_MAX)))
                found(search, is_alias ? FOUND_POSITIONAL : FOUND_UNTYPED, at);
            search->judged_until =
                MAX(search->judged_until,
                    is_alias || is_pointer ? tokens_skip(tokens, at) : at + 1 + !!dimensions);
            at = tokens_skip(tokens, at);
        }
        if (!is_named || !token_is(tokens, at, ","))
            return;
    }
}

/* Learns from "std::vector<T> name", "T name(...) {", "-> T {" and "name(int, T)". */
static void read_carriers(struct hazard_search *search, int32_t before, int32_t next) {
    const struct tokens *tokens = search->tokens;
    int32_t at = next + (token_is(tokens, next, ",") && token_is(tokens, next + 2, ">") ? 2 : 0);
    while (token_among(tokens, at, "> &"))
        at++;
    while (token_is_word(tokens, at) && token_is(tokens, at + 1, "::"))
        at += 2;
    if (token_is(tokens, at + 1, "(") || token_among(tokens, next, "> ,"))
        learn(search->carriers, tokens, at);
    if (token_is_word(tokens, at) && token_is(tokens, at + 1, "(")) {
        for (at = tokens_skip(tokens, at + 1); token_among(tokens, at, "const noexcept override");)
            at++;
    } else if (!token_is(tokens, before, "->")) {
        at = NONE;
    }
    if (token_is(tokens, at, "{"))
        search->returns_until = MAX(search->returns_until, tokens_skip(tokens, at));

    int32_t open = before;
    while (before - open < STATEMENT_TOKENS_MAX && open > 0 &&
           !token_among(tokens, open, "( ) ; { }"))
        open--;
    if (token_is(tokens, open, "(") &&
        !token_among(tokens, open - 1, "if for while switch return sizeof alignof decltype"))
        learn(search->carriers, tokens, open - 1);
}

static void read_constructor(struct hazard_search *search, int32_t parameters, int32_t colon) {
    found(search, FOUND_CONSTRUCTOR, parameters);
    if (constructor_reads_early(search, parameters, colon))
        found(search, FOUND_EARLY_READ, parameters);
}

/* Before "struct alignas(64) T", or before a plain "T". */
static int32_t token_before_type(const struct tokens *tokens, int32_t name) {
    int32_t at = name - 1;
    for (int attributes = 0; attributes < NESTING_MAX && token_among(tokens, at, ") ]");
         attributes++)
        at = token_at(tokens, at)->partner - 1 - token_is(tokens, at, ")");
    return token_among(tokens, at, "struct class union") ? at - 1 : name - 1;
}

static void read_mention(struct hazard_search *search, int32_t at, int32_t enclosing_tag) {
    const struct tokens *tokens = search->tokens;
    bool is_alias = names(search->aliases, tokens, at);
    GHashTable *set = is_alias ? search->aliases : search->holders;
    int32_t before = token_before_type(tokens, at), next = at + 1;
    next = MAX(next, tokens_skip_angles(tokens, next));
    next += token_is(tokens, next, "final");
    if (before != at - 1 && token_is(tokens, next, "{"))
        next = tokens_skip(tokens, next);
    else if (is_alias && tokens->language == LANGUAGE_CXX)
        read_carriers(search, before, next);
    int32_t colon = tokens_skip(tokens, next);
    colon += token_is(tokens, colon, "noexcept");

    if (token_is(tokens, before, "typedef"))
        learn(set, tokens, next);
    else if (token_is(tokens, before, "=") && token_is(tokens, before - 2, "using"))
        learn(set, tokens, before - 1);
    else if (is_alias && token_is(tokens, next, "(") && !token_is(tokens, before, "?") &&
             token_is(tokens, colon, ":"))
        read_constructor(search, next, colon);
    else if (!token_among(tokens, before, "public protected private -> : impl for"))
        read_declarators(search, next, is_alias, enclosing_tag);
}

static int32_t statement_start(const struct tokens *tokens, int32_t within) {
    int32_t first = within;
    while (within - first < STATEMENT_TOKENS_MAX && first > 0 &&
           !token_among(tokens, first - 1, "; { }"))
        first--;
    return first;
}

static int32_t after_index(const struct tokens *tokens, int32_t name) {
    return token_is(tokens, name + 1, "[") ? tokens_skip(tokens, name + 1) : name + 1;
}

static bool is_whole_object(const struct hazard_search *search, int32_t at) {
    const struct tokens *tokens = search->tokens;
    return names(search->aliases, tokens, at) || names(search->holders, tokens, at) ||
           (names(search->variables, tokens, at) &&
            !token_among(tokens, after_index(tokens, at), ". ->"));
}

/* Whether the statement around a call is about whole objects of the type. */
static bool concerns_type(const struct hazard_search *search, int32_t call) {
    int32_t end = MIN(tokens_skip(search->tokens, call + 1), call + STATEMENT_TOKENS_MAX);
    for (int32_t at = statement_start(search->tokens, call); at < end; at++)
        if (is_whole_object(search, at))
            return true;
    return false;
}

static bool may_yield_type(const struct hazard_search *search, int32_t first, int32_t end) {
    const struct tokens *tokens = search->tokens;
    for (int32_t at = first; at < end; at++) {
        int32_t next = after_index(tokens, at);
        bool picks_member =
            token_among(tokens, next, ". ->") && names(search->members, tokens, next + 1);
        if (!picks_member && (is_whole_object(search, at) || names(search->carriers, tokens, at)))
            return true;
    }
    return false;
}

/* "return {1, 2}", "all.push_back({1, 2})", "*one = {1, 2}". */
static void read_braces(struct hazard_search *search, int32_t open) {
    const struct tokens *tokens = search->tokens;
    bool typed = token_is(tokens, open - 1, "return")
                     ? open < search->returns_until
                     : token_among(tokens, open - 1, "= ( ,") &&
                           may_yield_type(search, statement_start(tokens, open), open);
    if (!typed)
        return;
    if (is_positional(tokens, open, token_is(tokens, open + 1, "{")))
        found(search, FOUND_UNTYPED, open);
    search->judged_until = tokens_skip(tokens, open);
}

/* "auto [a, b] = one". */
static void read_binding(struct hazard_search *search, int32_t keyword) {
    const struct tokens *tokens = search->tokens;
    int32_t open = keyword + 1;
    while (token_among(tokens, open, "const &"))
        open++;
    int32_t first = tokens_skip(tokens, open), end = first;
    while (end - first < STATEMENT_TOKENS_MAX && end < tokens->count &&
           !token_among(tokens, end, "; ) {"))
        end++;
    size_t bound = (first - open) / 2;
    if (token_is(tokens, open, "[") && bound == search->change->type->members.count &&
        may_yield_type(search, first, end))
        found(search, FOUND_UNTYPED, open);
}

/* "operator<=>(const T &) const = default". */
static void read_operator(struct hazard_search *search, int32_t keyword) {
    const struct tokens *tokens = search->tokens;
    int32_t open = keyword + 4, at = tokens_skip(tokens, open);
    while (token_among(tokens, at, "const noexcept & ="))
        at++;
    if (token_is(tokens, keyword + 1, "<") && token_is(tokens, open, "(") &&
        token_is(tokens, at, "default") &&
        may_yield_type(search, open, MIN(at, open + STATEMENT_TOKENS_MAX)))
        found(search, FOUND_DERIVED, keyword);
}

static void read_rust_attributes(struct hazard_search *search, int32_t keyword) {
    const struct tokens *tokens = search->tokens;
    for (int32_t at = statement_start(tokens, keyword); at < keyword; at++) {
        if (token_among(tokens, at,
                        "PartialOrd Ord Serialize Deserialize Encode Decode BorshSerialize "
                        "BorshDeserialize"))
            found(search, FOUND_DERIVED, at);
        if (token_among(tokens, at, "Pod FromBytes AsBytes IntoBytes"))
            found(search, FOUND_TRANSFER, at);
    }
}

static void read_definition(struct hazard_search *search) {
    int32_t keyword;
    if (!definition_locate(search->tokens, search->change->type, &keyword, NULL))
        return;
    if (search->tokens->language == LANGUAGE_RUST)
        read_rust_attributes(search, keyword);
    else if (pragma_packs(search->tokens, keyword))
        found(search, FOUND_PACKING, keyword);
}

static void read_call(struct hazard_search *search, int32_t at) {
    static const char *const functions[FINDING_COUNT] = {
        [FOUND_ALLOCATION] = "malloc calloc realloc reallocarray alloca xmalloc xcalloc xrealloc "
                             "g_malloc g_malloc0 g_new g_new0",
        [FOUND_TRANSFER] = "fread fwrite read write pread pwrite send recv sendto recvfrom ioctl "
                           "shmat shmget msgsnd msgrcv",
        [FOUND_ASSERTION] = "offsetof static_assert _Static_assert",
    };
    const struct tokens *tokens = search->tokens;
    for (int finding = 0; finding < FINDING_COUNT; finding++)
        if (functions[finding] && token_among(tokens, at, functions[finding]) &&
            concerns_type(search, at))
            found(search, finding, at);
    if (!token_is(tokens, at, "mmap") || !concerns_type(search, at))
        return;
    bool anonymous = false;
    for (int32_t word = at; word < MIN(tokens_skip(tokens, at + 1), at + STATEMENT_TOKENS_MAX);
         word++)
        anonymous |= token_among(tokens, word, "MAP_ANONYMOUS MAP_ANON");
    if (!anonymous)
        found(search, FOUND_TRANSFER, at);
}

static bool mentions_any(GHashTable *set, const char *text, size_t size) {
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, set);
    for (void *name; g_hash_table_iter_next(&iterator, &name, NULL);)
        if (memmem(text, size, name, strlen(name)))
            return true;
    return false;
}

void hazard_search_file(struct hazard_search *search, const char *name, const char *text,
                        size_t size) {
    enum language language = search->change->type->language;
    if (!mentions_any(search->aliases, text, size) && !mentions_any(search->holders, text, size))
        return;
    SCOPED(tokens) tokens = tokens_new(text, size, language);
    search->tokens = tokens;
    search->file = name;
    search->judged_until = search->returns_until = 0;
    read_definition(search);
    int32_t tag = NONE, tag_end = NONE;
    for (int32_t at = 0; at < tokens->count && language != LANGUAGE_RUST; at++) {
        if (token_among(tokens, at, "struct class") && at > tag_end) {
            int32_t name_at = tokens_skip_attributes(tokens, at + 1);
            int32_t open = name_at + token_is_word(tokens, name_at);
            tag_end = token_is(tokens, open, "{") ? token_at(tokens, open)->partner : NONE;
            tag = open == name_at ? tag_end + 1 : name_at;
        }
        if (names(search->aliases, tokens, at) || names(search->holders, tokens, at))
            read_mention(search, at, at < tag_end && at != tag ? tag : NONE);
        else if (token_is(tokens, at, "{") && at >= search->judged_until)
            read_braces(search, at);
        else if (token_is(tokens, at, "auto"))
            read_binding(search, at);
        else if (token_is(tokens, at, "operator"))
            read_operator(search, at);
        else if (token_is_word(tokens, at) && token_is(tokens, at + 1, "("))
            read_call(search, at);
    }
    search->tokens = NULL;
}
