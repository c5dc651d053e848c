#include "cli/patch/hazards.h"

enum { MALLOC_ALIGN = 16, PLACES_SHOWN = 5, STATEMENT_TOKENS_MAX = 200, NESTING_MAX = 8 };

enum finding {
    FOUND_POSITIONAL,
    FOUND_CONSTRUCTOR,
    FOUND_ALLOCATION,
    FOUND_TRANSFER,
    FOUND_ASSERTION,
    FINDING_COUNT
};

struct hazard_search {
    const struct layout_change *change;
    uint32_t new_align;
    GHashTable *aliases;   /* names of the type */
    GHashTable *holders;   /* types that have one as a member */
    GHashTable *variables; /* of either, or pointers to them */
    GPtrArray *places[FINDING_COUNT];
    const struct tokens *tokens; /* of the file in hand */
    const char *file;
};

static void clear_hazard(void *hazard) {
    g_free(((struct hazard *)hazard)->text);
}

GArray *hazards_new(void) {
    GArray *hazards = g_array_new(false, false, sizeof(struct hazard));
    g_array_set_clear_func(hazards, clear_hazard);
    return hazards;
}

void hazards_add(GArray *hazards, bool silent, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    struct hazard hazard = {g_strdup_vprintf(format, arguments), silent};
    va_end(arguments);
    g_array_append_val(hazards, hazard);
}

static GHashTable *new_name_set(void) {
    return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
}

struct hazard_search *hazard_search_new(const struct layout_change *change, uint32_t new_align) {
    struct hazard_search *search = g_new(struct hazard_search, 1);
    *search = (struct hazard_search){.change = change,
                                     .new_align = new_align,
                                     .aliases = new_name_set(),
                                     .holders = new_name_set(),
                                     .variables = new_name_set()};
    g_hash_table_add(search->aliases, definition_name(change->type));
    for (int i = 0; i < FINDING_COUNT; i++)
        search->places[i] = g_ptr_array_new_with_free_func(g_free);
    return search;
}

void hazard_search_free(struct hazard_search *search) {
    g_hash_table_unref(search->aliases);
    g_hash_table_unref(search->holders);
    g_hash_table_unref(search->variables);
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
            if (is_alias && !is_pointer && is_positional(tokens, at, MIN(dimensions, NESTING_MAX)))
                found(search, FOUND_POSITIONAL, at);
            at = tokens_skip(tokens, at);
        }
        if (!is_named || !token_is(tokens, at, ","))
            return;
    }
}

static void read_mention(struct hazard_search *search, int32_t at, int32_t enclosing_tag) {
    const struct tokens *tokens = search->tokens;
    bool is_alias = names(search->aliases, tokens, at);
    GHashTable *set = is_alias ? search->aliases : search->holders;
    int32_t before = at - 1 - token_among(tokens, at - 1, "struct class union"), next = at + 1;
    next = MAX(next, tokens_skip_angles(tokens, next));
    if (before != at - 1 && token_is(tokens, next, "{"))
        next = tokens_skip(tokens, next);

    if (token_is(tokens, before, "typedef"))
        learn(set, tokens, next);
    else if (token_is(tokens, before, "=") && token_is(tokens, before - 2, "using"))
        learn(set, tokens, before - 1);
    else if (is_alias && token_is(tokens, next, "(") && !token_is(tokens, before, "?") &&
             token_is(tokens,
                      tokens_skip(tokens, next) +
                          token_is(tokens, tokens_skip(tokens, next), "noexcept"),
                      ":"))
        found(search, FOUND_CONSTRUCTOR, at);
    else if (!token_among(tokens, before, "public protected private -> : impl for"))
        read_declarators(search, next, is_alias, enclosing_tag);
}

/* Whether the statement around a call is about whole objects of the type. */
static bool concerns_type(const struct hazard_search *search, int32_t call) {
    const struct tokens *tokens = search->tokens;
    int32_t first = call, end = MIN(tokens_skip(tokens, call + 1), call + STATEMENT_TOKENS_MAX);
    while (call - first < STATEMENT_TOKENS_MAX && first > 0 &&
           !token_among(tokens, first - 1, "; { }"))
        first--;
    for (int32_t at = first; at < end; at++)
        if (names(search->aliases, tokens, at) || names(search->holders, tokens, at) ||
            (names(search->variables, tokens, at) &&
             !token_among(tokens,
                          token_is(tokens, at + 1, "[") ? tokens_skip(tokens, at + 1) : at + 1,
                          ". ->")))
            return true;
    return false;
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
    if (language == LANGUAGE_RUST ||
        (!mentions_any(search->aliases, text, size) && !mentions_any(search->holders, text, size)))
        return;
    SCOPED(tokens) tokens = tokens_new(text, size, language);
    search->tokens = tokens;
    search->file = name;
    int32_t tag = NONE, tag_end = NONE;
    for (int32_t at = 0; at < tokens->count; at++) {
        if (token_among(tokens, at, "struct class") && at > tag_end) {
            int32_t open = at + 1 + token_is_word(tokens, at + 1);
            tag_end = token_is(tokens, open, "{") ? token_at(tokens, open)->partner : NONE;
            tag = open == at + 1 ? tag_end + 1 : at + 1;
        }
        if (names(search->aliases, tokens, at) || names(search->holders, tokens, at))
            read_mention(search, at, at < tag_end && at != tag ? tag : NONE);
        else if (token_is_word(tokens, at) && token_is(tokens, at + 1, "("))
            read_call(search, at);
    }
    search->tokens = NULL;
}

/* NULL if there are none. */
static char *list_places(const struct hazard_search *search, enum finding finding) {
    const GPtrArray *places = search->places[finding];
    if (!places->len)
        return NULL;
    GString *list = g_string_new(NULL);
    for (guint i = 0; i < MIN(places->len, PLACES_SHOWN); i++)
        g_string_append_printf(list, "%s%s", i ? ", " : "", (char *)places->pdata[i]);
    if (places->len > PLACES_SHOWN)
        g_string_append_printf(list, " and %u more", places->len - PLACES_SHOWN);
    return g_string_free(list, false);
}

static void report_order(const struct hazard_search *search, GArray *hazards) {
    const struct type *type = search->change->type;
    g_autofree char *positional = list_places(search, FOUND_POSITIONAL);
    g_autofree char *constructors = list_places(search, FOUND_CONSTRUCTOR);
    if (constructors)
        hazards_add(hazards, false,
                    "%s: a constructor initialises members in their new order, whatever its list "
                    "says; reorder the list, and check that none is computed from a later one",
                    constructors);
    else if (positional)
        hazards_add(hazards, true,
                    "%s: a positional initialiser will fill other members of %s; name them, as in "
                    "{.member = value}",
                    positional, type->name);
    else if (type->language == LANGUAGE_CXX)
        hazards_add(hazards, false,
                    "members are constructed and destroyed in the new order; brace initialisers "
                    "and structured bindings of %s must follow it",
                    type->name);
    else if (type->language == LANGUAGE_RUST)
        hazards_add(hazards, false,
                    "fields are dropped, and derived traits compare, in the new order");
    else if (g_hash_table_size(search->holders))
        hazards_add(hazards, false,
                    "other structs contain a %s; check them for positional initialisers",
                    type->name);

    const struct member *first = &type->members.items[0];
    if (type->language == LANGUAGE_C && search->change->order[0] != 0 &&
        g_str_has_prefix(first->declaration, "struct ") && !strchr(first->declaration, '*'))
        hazards_add(hazards, false,
                    "%s is no longer the first member; check for casts between its type and %s",
                    first->name, type->name);
}

static void report_alignment(const struct hazard_search *search, GArray *hazards) {
    const struct type *type = search->change->type;
    g_autofree char *allocations = list_places(search, FOUND_ALLOCATION);
    if (allocations)
        hazards_add(hazards, false,
                    "%s: this allocation is aligned to %d bytes, and %s now needs %u; use "
                    "aligned_alloc(%u, size), and memset in place of calloc",
                    allocations, MALLOC_ALIGN, type->name, search->new_align, search->new_align);
    else if (type->language != LANGUAGE_RUST)
        hazards_add(
            hazards, false,
            "%s now needs %u-byte alignment: any on the heap must come from aligned_alloc%s",
            type->name, search->new_align,
            type->language == LANGUAGE_CXX ? ", or from new in C++17 or later" : ", not malloc");
}

void hazard_search_report(const struct hazard_search *search, GArray *hazards) {
    const struct type *type = search->change->type;
    if (layout_change_moves(search->change))
        report_order(search, hazards);
    if (search->new_align > MAX(type->align, MALLOC_ALIGN))
        report_alignment(search, hazards);

    g_autofree char *transfers = list_places(search, FOUND_TRANSFER);
    g_autofree char *assertions = list_places(search, FOUND_ASSERTION);
    if (transfers)
        hazards_add(hazards, true,
                    "%s: %s is read or written as raw bytes, so its layout may be a file format, a "
                    "protocol or an ABI; existing data and peers will not match the new one",
                    transfers, type->name);
    if (type->packed)
        hazards_add(hazards, true, "%s is packed, which usually means a file format or an ABI",
                    type->name);
    if (assertions)
        hazards_add(hazards, false, "%s: this code depends on the size or offsets of %s",
                    assertions, type->name);
    if (strchr(type->short_name, '<'))
        hazards_add(hazards, false, "%s is generic, so all of its instances change", type->name);
}
