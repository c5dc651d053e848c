#include "analyzer/debug/spelling.h"

/* Types share parts, so their text can be exponentially longer than their entries. */
enum { ENTRIES_SPELLED_MAX = 2000 };

struct speller {
    struct debug_info *info;
    enum language language;
    int depth, entries;
};

static void drop_argument(GString *text, const char *start) {
    for (const char *at; (at = strstr(text->str, start));) {
        const char *end = at + 1;
        for (int depth = 0; *end && (depth || (*end != ',' && *end != '>')); end++)
            depth += (*end == '<') - (*end == '>');
        if (*end == ',' && !g_str_has_prefix(end, ", std::") && !g_str_has_prefix(end, ", alloc::"))
            return; /* a later argument is not a default, so this one has to stay */
        g_string_erase(text, at - text->str, end - at);
    }
}

char *spell_tidily(const char *name) {
    static const char *const defaults[] = {
        ", std::allocator<",      ", std::equal_to<",
        ", std::hash<",           ", std::less<",
        ", std::char_traits<",    ", std::default_delete<",
        ", alloc::alloc::Global", ", std::hash::random::RandomState"};
    static const char *const shorter[][2] = {{"std::__cxx11::", "std::"},
                                             {"std::__1::", "std::"},
                                             {"long long unsigned int", "unsigned long long"},
                                             {"long unsigned int", "unsigned long"},
                                             {"short unsigned int", "unsigned short"},
                                             {"long int>", "long>"},
                                             {"long int,", "long,"},
                                             {" *>", "*>"},
                                             {" *,", "*,"},
                                             {"(anonymous namespace)::", ""}};
    GString *text = g_string_new(name);
    for (size_t i = 0; i < G_N_ELEMENTS(shorter); i++)
        g_string_replace(text, shorter[i][0], shorter[i][1], 0);
    for (size_t i = 0; i < G_N_ELEMENTS(defaults); i++)
        drop_argument(text, defaults[i]);
    g_string_replace(text, " >", ">", 0);
    g_string_replace(text, " *>", "*>", 0);
    g_string_replace(text, "std::basic_string<char>", "std::string", 0);
    return g_string_free(text, false);
}

const char *spell_unqualified(const char *name) {
    const char *last = name;
    int depth = 0;
    for (const char *at = name; *at; at++) {
        depth += (*at == '<' || *at == '(') - (*at == '>' || *at == ')');
        if (!depth && at[0] == ':' && at[1] == ':')
            last = at + 2;
    }
    return last;
}

static char *spell(struct speller *speller, Dwarf_Die *type, const char *inner);

static char *spell_owned(struct speller *speller, Dwarf_Die *owner, const char *inner) {
    Dwarf_Die type;
    return spell(speller, die_follow(owner, DW_AT_type, &type) ? &type : NULL, inner);
}

static char *spell_member(struct speller *speller, Dwarf_Die *member) {
    g_autofree char *text = spell_owned(speller, member, dwarf_diename(member) ?: "");
    uint64_t bits = die_number(member, DW_AT_bit_size, 0);
    return bits ? g_strdup_printf("%s : %" G_GUINT64_FORMAT, text, bits) : g_steal_pointer(&text);
}

static char *spell_body(struct speller *speller, Dwarf_Die *type, const char *keyword) {
    GString *text = g_string_new(keyword);
    g_string_append(text, " {");
    CHILD_EACH(child, type) {
        if (dwarf_tag(&child) == DW_TAG_enumerator) {
            g_string_append_printf(text, " %s = %d,", dwarf_diename(&child) ?: "",
                                   (int)die_number(&child, DW_AT_const_value, 0));
        } else if (dwarf_tag(&child) == DW_TAG_member && speller->entries < ENTRIES_SPELLED_MAX) {
            g_autofree char *member = spell_member(speller, &child);
            g_string_append_printf(text, " %s;", member);
        }
    }
    return g_string_free(g_string_append(text, " }"), false);
}

static char *spell_named(struct speller *speller, Dwarf_Die *type) {
    int tag = dwarf_tag(type);
    const char *keyword = tag == DW_TAG_union_type         ? "union"
                          : tag == DW_TAG_enumeration_type ? "enum"
                          : die_is_record(type)            ? "struct"
                                                           : NULL;
    const char *name = debug_info_name(speller->info, type);
    if (!name)
        return keyword ? spell_body(speller, type, keyword) : g_strdup("void");
    if (keyword && speller->language == LANGUAGE_C && dwarf_diename(type))
        return g_strconcat(keyword, " ", name, NULL);
    if (g_str_has_prefix(name, "complex "))
        return g_strconcat("_Complex ", name + strlen("complex "), NULL);
    return spell_tidily(name);
}

static char *spell_pointer(struct speller *speller, Dwarf_Die *type, const char *inner) {
    int tag = dwarf_tag(type);
    Dwarf_Die target, owner;
    bool binds_tighter =
        die_follow(type, DW_AT_type, &target) &&
        (dwarf_tag(&target) == DW_TAG_array_type || dwarf_tag(&target) == DW_TAG_subroutine_type);
    g_autofree char *sign =
        tag == DW_TAG_ptr_to_member_type && die_follow(type, DW_AT_containing_type, &owner)
            ? g_strconcat(debug_info_name(speller->info, &owner) ?: "", "::*", NULL)
            : g_strdup(tag == DW_TAG_reference_type          ? "&"
                       : tag == DW_TAG_rvalue_reference_type ? "&&"
                                                             : "*");
    g_autofree char *declarator = g_strdup_printf(binds_tighter ? "(%s%s)" : "%s%s", sign, inner);
    return spell_owned(speller, type, declarator);
}

static char *spell_array(struct speller *speller, Dwarf_Die *type, const char *inner) {
    g_autoptr(GString) declarator = g_string_new(inner);
    if (dwarf_hasattr(type, DW_AT_GNU_vector)) {
        g_string_printf(declarator, "__attribute__((vector_size(%" G_GUINT64_FORMAT "))) %s",
                        data_type_read(speller->info, type)->size, inner);
        return spell_owned(speller, type, declarator->str);
    }
    CHILD_EACH(child, type) {
        int64_t count =
            (int64_t)die_number(&child, DW_AT_count, die_number(&child, DW_AT_upper_bound, -2) + 1);
        if (count < 0)
            g_string_append(declarator, "[]");
        else
            g_string_append_printf(declarator, "[%" G_GINT64_FORMAT "]", count);
    }
    return spell_owned(speller, type, declarator->str);
}

static char *spell_function(struct speller *speller, Dwarf_Die *type, const char *inner) {
    g_autoptr(GString) parameters = g_string_new(NULL);
    bool prototyped = dwarf_hasattr(type, DW_AT_prototyped);
    CHILD_EACH(child, type) {
        bool variadic = dwarf_tag(&child) == DW_TAG_unspecified_parameters;
        if (dwarf_hasattr(&child, DW_AT_artificial) || (variadic && !parameters->len))
            continue;
        g_autofree char *one = variadic ? g_strdup("...") : spell_owned(speller, &child, "");
        g_string_append_printf(parameters, "%s%s", parameters->len ? ", " : "", one);
    }
    g_autofree char *declarator =
        g_strdup_printf("%s(%s)", inner, parameters->len || !prototyped ? parameters->str : "void");
    return spell_owned(speller, type, declarator);
}

static char *spell_qualified(struct speller *speller, Dwarf_Die *type, const char *word,
                             const char *inner) {
    Dwarf_Die target;
    bool known = die_follow(type, DW_AT_type, &target);
    if (known && dwarf_tag(&target) == DW_TAG_pointer_type) {
        g_autofree char *declarator = g_strconcat(word, *inner ? " " : "", inner, NULL);
        return spell(speller, &target, declarator);
    }
    g_autofree char *rest = spell(speller, known ? &target : NULL, inner);
    /* gcc qualifies both an array and its elements. */
    return g_str_has_prefix(rest, word) ? g_steal_pointer(&rest)
                                        : g_strconcat(word, " ", rest, NULL);
}

static char *spell_c(struct speller *speller, Dwarf_Die *type, const char *inner) {
    switch (dwarf_tag(type)) {
    case DW_TAG_pointer_type:
    case DW_TAG_reference_type:
    case DW_TAG_rvalue_reference_type:
    case DW_TAG_ptr_to_member_type:
        return spell_pointer(speller, type, inner);
    case DW_TAG_array_type:
        return spell_array(speller, type, inner);
    case DW_TAG_subroutine_type:
        return spell_function(speller, type, inner);
    case DW_TAG_const_type:
        return spell_qualified(speller, type, "const", inner);
    case DW_TAG_volatile_type:
        return spell_qualified(speller, type, "volatile", inner);
    case DW_TAG_restrict_type:
        return spell_qualified(speller, type, "__restrict", inner);
    case DW_TAG_atomic_type:
        return spell_qualified(speller, type, "_Atomic", inner);
    default: {
        g_autofree char *name = spell_named(speller, type);
        return g_strconcat(name, *inner ? " " : "", inner, NULL);
    }
    }
}

/* rustc names every type but arrays. The short name is the one that a `use` makes valid. */
static char *spell_rust(struct speller *speller, Dwarf_Die *type) {
    if (dwarf_tag(type) != DW_TAG_array_type)
        return spell_tidily(dwarf_diename(type) ?: "*const ()");
    g_autofree char *element = spell_owned(speller, type, "");
    return g_strdup_printf("[%s; %" G_GUINT64_FORMAT "]", element,
                           data_type_read(speller->info, type)->count);
}

static char *spell(struct speller *speller, Dwarf_Die *type, const char *inner) {
    if (!type || speller->depth > NESTING_MAX || ++speller->entries > ENTRIES_SPELLED_MAX)
        return g_strconcat("void", *inner ? " " : "", inner, NULL);
    if (speller->language == LANGUAGE_GO) /* which names every type */
        return g_strdup(dwarf_diename(type) ?: "uintptr");
    speller->depth++;
    char *text = speller->language == LANGUAGE_RUST ? spell_rust(speller, type)
                                                    : spell_c(speller, type, inner);
    speller->depth--;
    return text;
}

static bool is_embedded(Dwarf_Die *member) {
    enum { AT_GO_EMBEDDED_FIELD = 0x2903 };
    Dwarf_Attribute attribute;
    bool embedded = false;
    dwarf_formflag(dwarf_attr(member, AT_GO_EMBEDDED_FIELD, &attribute), &embedded);
    return embedded;
}

char *spell_declaration(struct debug_info *info, Dwarf_Die *owner, enum language language) {
    struct speller speller = {info, language, 0, 0};
    if (language != LANGUAGE_RUST && language != LANGUAGE_GO)
        return spell_member(&speller, owner);
    g_autofree char *type = spell_owned(&speller, owner, "");
    if (language == LANGUAGE_GO && is_embedded(owner))
        return g_steal_pointer(&type);
    return g_strconcat(dwarf_diename(owner) ?: "_", language == LANGUAGE_GO ? " " : ": ", type,
                       NULL);
}

char *spell_data_type(const struct data_type *type) {
    if (type->kind == DATA_VOID)
        return g_strdup("void");
    Dwarf_Die die = type->die;
    struct speller speller = {type->info, die_language(&die, type->info->language), 0, 0};
    return spell(&speller, &die, "");
}
