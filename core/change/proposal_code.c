/* Writes a proposal as C, C++, Rust or Go that compiles to the offsets that it promises. */
#include "core/change/proposal.h"

#include "core/base/text.h"
#include "core/change/go_names.h"

/* Abridged code leaves members out of a struct that has more than the first number of them. */
enum { MAX_WHOLE_MEMBERS = 100, MAX_SHOWN_MEMBERS = 40, MAX_ABRIDGED_LINES = 200 };

/* Which placements to write: the ends, then those to be aligned, then those with a cost. */
static bool *choose_shown(const struct proposed_struct *made, const struct type *type,
                          bool abridged) {
    size_t count = made->placements.count, room = MAX_SHOWN_MEMBERS;
    bool *shown = g_new0(bool, count + 1);
    for (size_t i = 0; i < count; i++)
        shown[i] = !abridged || count <= MAX_WHOLE_MEMBERS || i == 0 || i == count - 1;
    for (int by_cost = 0; by_cost < 2; by_cost++) {
        for (size_t i = 0; i < count && room; i++) {
            const struct placement *placement = &made->placements.items[i];
            bool wanted = by_cost ? type->members.items[placement->member].share > 0
                                  : placement->added_align > 0;
            room -= wanted && !shown[i];
            shown[i] |= wanted;
        }
    }
    return shown;
}

/* Whether to leave this member out. The first of a run of them gets a comment for all. */
static bool omit_member(GString *code, const struct proposed_struct *made, const struct type *type,
                        const bool *shown, const struct placement *placement) {
    size_t first = placement - made->placements.items, end = first;
    if (shown[first] || !shown[first - 1])
        return !shown[first];
    while (!shown[end])
        end++;
    if (end - first == 1)
        return false;
    g_string_append_printf(code, "    // ... %zu members, from %s to %s\n", end - first,
                           type->members.items[placement->member].name,
                           type->members.items[made->placements.items[end - 1].member].name);
    return true;
}

static const char *keyword(const struct type *type) {
    return type->kind == TYPE_UNION ? "union" : type->kind == TYPE_CLASS ? "class" : "struct";
}

static bool is_declared(const struct member *member) {
    return member->kind == MEMBER_DATA || member->kind == MEMBER_FLEXIBLE;
}

static void write_member(GString *code, const struct type *type, const struct placement *placement,
                         uint32_t at_least) {
    const struct member *member = &type->members.items[placement->member];
    const char *specifier = type->language == LANGUAGE_C ? "_Alignas" : "alignas";
    uint32_t align = MAX(MAX(placement->added_align, member->declared_align), at_least);
    bool takes_specifier = *member->name && !member->bit_size;

    g_string_append(code, "    ");
    /* The specifier may not ask for less than the natural alignment, as a packed struct can. */
    if (align && takes_specifier && align < member->align)
        g_string_append_printf(code, "__attribute__((aligned(%u))) ", align);
    else if (align && takes_specifier)
        g_string_append_printf(code, "%s(%u) ", specifier, align);
    else if (align)
        g_string_append_printf(code, "%s(%u) char align_%d[0];\n    ", specifier, align,
                               placement->member);
    g_string_append_printf(code, "%s;\n", member->declaration);
}

static void write_bases(GString *code, const struct proposed_struct *made,
                        const struct type *type) {
    const char *separator = " : ";
    LIST_EACH(placement, made->placements) {
        const struct member *member = &type->members.items[placement->member];
        if (member->kind != MEMBER_BASE && member->kind != MEMBER_VIRTUAL_BASE)
            continue;
        g_string_append_printf(code, "%spublic %s%s", separator,
                               member->kind == MEMBER_BASE ? "" : "virtual ", member->name);
        separator = ", ";
    }
}

static void write_c_struct(GString *code, const struct proposed_struct *made,
                           const struct type *type, uint32_t align, const bool *shown) {
    uint32_t packing = type_packing(type);
    bool cxx = type->language == LANGUAGE_CXX;
    /* C has no specifier for a whole struct, but one on its first member does the same. */
    bool on_member = !cxx && !packing && made->placements.count;

    if (packing > 1)
        g_string_append_printf(code, "#pragma pack(push, %u)\n", packing);
    g_string_append_printf(code, "%s%s", type->typedef_only ? "typedef " : "", keyword(type));
    if (align && cxx && !packing)
        g_string_append_printf(code, " alignas(%u)", MAX(align, made->align));
    else if (align && !on_member)
        g_string_append_printf(code, " __attribute__((aligned(%u)))", align);
    if (packing == 1)
        g_string_append(code, " __attribute__((packed))");
    if (!type->typedef_only)
        g_string_append_printf(code, " %s", made->name);
    write_bases(code, made, type);
    g_string_append_printf(code, " { // %s\n", text_bytes(made->size).text);
    if (type->kind == TYPE_CLASS)
        g_string_append(code, "public: // keep each member's access as it was\n");

    LIST_EACH(placement, made->placements) {
        const struct member *member = &type->members.items[placement->member];
        if (omit_member(code, made, type, shown, placement))
            continue;
        if (member->kind == MEMBER_VPTR)
            g_string_append_printf(code, "    virtual ~%s(); // and the other virtual functions\n",
                                   made->name);
        if (is_declared(member))
            write_member(code, type, placement,
                         on_member && placement == made->placements.items ? align : 0);
    }
    g_string_append_printf(code, "}%s%s;\n", type->typedef_only ? " " : "",
                           type->typedef_only ? made->name : "");
    if (packing > 1)
        g_string_append(code, "#pragma pack(pop)\n");
}

/* Rust cannot align one field, but an empty field of an aligned type before it does that. */
static void write_rust_aligners(GString *code, const struct proposal *proposal) {
    uint32_t written = 0;
    LIST_EACH(made, *proposal) {
        LIST_EACH(placement, made->placements) {
            if (placement->added_align & ~written)
                g_string_append_printf(code,
                                       "#[derive(Clone, Copy, Default)]\n#[repr(align(%u))]\n"
                                       "pub struct Align%u;\n\n",
                                       placement->added_align, placement->added_align);
            written |= placement->added_align;
        }
    }
}

/* Debug information spells out private paths and default arguments, which source cannot use. */
static char *rust_as_written(const char *declaration) {
    g_autoptr(GRegex) hidden =
        g_regex_new(", (\\w+::)*(Global|RandomState)\\b|\\b(\\w+::)+", 0, 0, NULL);
    char *plain = g_regex_replace_literal(hidden, declaration, -1, 0, "", 0, NULL);
    return plain ? plain : g_strdup(declaration);
}

static void write_rust_struct(GString *code, const struct proposed_struct *made,
                              const struct type *type, uint32_t align, const bool *shown) {
    uint32_t packing = type_packing(type);
    g_string_append(code, "#[repr(C");
    if (packing)
        g_string_append_printf(code, ", packed(%u)", packing);
    else if (align)
        g_string_append_printf(code, ", align(%u)", align);
    g_string_append_printf(code, ")]\npub %s %s { // %s\n",
                           type->kind == TYPE_UNION ? "union" : "struct", made->name,
                           text_bytes(made->size).text);
    LIST_EACH(placement, made->placements) {
        const struct member *member = &type->members.items[placement->member];
        if (omit_member(code, made, type, shown, placement))
            continue;
        if (placement->added_align)
            g_string_append_printf(code, "    pub _before_%s: Align%u,\n", member->name,
                                   placement->added_align);
        g_autofree char *declaration = rust_as_written(member->declaration);
        g_string_append_printf(code, "    pub %s,\n", declaration);
    }
    g_string_append(code, "}\n");
}

static void write_go_padding(GString *code, uint64_t from, uint64_t to) {
    if (to > from)
        g_string_append_printf(code, "    _ [%" G_GUINT64_FORMAT "]byte\n", to - from);
}

static void write_go_struct(GString *code, const struct proposed_struct *made,
                            const struct type *type, uint32_t align, const bool *shown) {
    g_string_append_printf(code, "type %s struct { // %s; keep any tags\n", made->name,
                           text_bytes(made->size).text);
    uint64_t end = 0;
    LIST_EACH(placement, made->placements) {
        const struct member *member = &type->members.items[placement->member];
        uint64_t previous_end = end;
        end = placement->offset + member->size;
        if (omit_member(code, made, type, shown, placement))
            continue;
        if (placement->added_align)
            write_go_padding(code, previous_end, placement->offset);
        g_autofree char *declaration = go_as_written(member->declaration, type->name);
        g_string_append_printf(code, "    %s\n", declaration);
    }
    if (align)
        write_go_padding(code, end, made->size);
    g_string_append(code, "}\n");
}

static char *write_proposal(const struct proposal *proposal, const struct type *type,
                            bool abridged) {
    GString *code = g_string_new("");
    if (strchr(type->short_name, type->language == LANGUAGE_GO ? '[' : '<'))
        g_string_append_printf(code, "// For %s: make the same change in its generic form.\n",
                               type->short_name);
    if (type->language == LANGUAGE_RUST)
        write_rust_aligners(code, proposal);
    LIST_EACH(made, *proposal) {
        bool first = made == proposal->items;
        uint32_t align =
            first ? MAX(proposal_added_align(proposal, type), type->declared_align) : 0;
        if (!first)
            g_string_append_c(code, '\n');
        g_autofree bool *shown = choose_shown(made, type, abridged);
        if (type->language == LANGUAGE_RUST)
            write_rust_struct(code, made, type, align, shown);
        else if (type->language == LANGUAGE_GO)
            write_go_struct(code, made, type, align, shown);
        else
            write_c_struct(code, made, type, align, shown);
    }
    return g_string_free(code, false);
}

char *proposal_code(const struct proposal *proposal, const struct type *type) {
    return write_proposal(proposal, type, false);
}

static void keep_first_lines(GString *code) {
    size_t lines = 0, kept = 0;
    for (size_t i = 0; i < code->len; i++)
        if (code->str[i] == '\n' && ++lines == MAX_ABRIDGED_LINES)
            kept = i + 1;
    if (lines > MAX_ABRIDGED_LINES + 1)
        g_string_append_printf(g_string_truncate(code, kept), "// ... %zu more lines\n",
                               lines - MAX_ABRIDGED_LINES);
}

char *advice_code_abridged(const struct profile *profile, const struct advice *advice) {
    GString *code = g_string_new(advice->code);
    if (advice->change.structs.count) {
        const struct type *type = &profile->types.items[advice->change.type];
        g_autofree char *whole = write_proposal(&advice->change.structs, type, false);
        g_autofree char *brief = write_proposal(&advice->change.structs, type, true);
        g_string_replace(code, whole, brief, 1);
    }
    keep_first_lines(code);
    bool abridged = !g_str_equal(code->str, advice->code);
    if (!g_str_has_suffix(code->str, "\n"))
        g_string_append_c(code, '\n');
    if (abridged)
        g_string_append(code, "// Abridged: dodprof report --json has all of this code.\n");
    return g_string_free(code, false);
}
