#include "analyzer/debug/template_names.h"

#include "analyzer/debug/literals.h"

#include <inttypes.h>
#include <stdlib.h>

/* Types share parts, so their text can be exponentially longer than their entries. */
enum { NAME_BYTES_MAX = 1 << 16, DEPTH_MAX = 4 * NESTING_MAX };

struct template_names {
    GStringChunk *strings;
    GHashTable *completed; /* an entry's address to its name */
    GHashTable *units;     /* those whose types are in `parents` */
    GHashTable *parents;   /* a type's or namespace's address to the Dwarf_Die around it */
    GPtrArray *scopes;     /* owns those */
    int depth;
    unsigned abridged;
    long clang_version; /* of the last unit that told it, as type units do not; or 0 */
};

struct template_names *template_names_new(void) {
    struct template_names *names = g_new(struct template_names, 1);
    *names = (struct template_names){.strings = g_string_chunk_new(1 << 16),
                                     .completed = g_hash_table_new(NULL, NULL),
                                     .units = g_hash_table_new(NULL, NULL),
                                     .parents = g_hash_table_new(NULL, NULL),
                                     .scopes = g_ptr_array_new_with_free_func(g_free)};
    return names;
}

void template_names_free(struct template_names *names) {
    g_string_chunk_free(names->strings);
    g_hash_table_unref(names->completed);
    g_hash_table_unref(names->units);
    g_hash_table_unref(names->parents);
    g_ptr_array_unref(names->scopes);
    g_free(names);
}

void template_names_see_unit(struct template_names *names, Dwarf_Die *unit) {
    static const char words[] = "clang version ";
    const char *found = strstr(die_string(unit, DW_AT_producer) ?: "", words);
    if (found)
        names->clang_version = strtol(found + strlen(words), NULL, 10);
}

/* Later versions write a cast, as in "(Colour)1". */
static bool names_enumerators(struct template_names *names, Dwarf_Die *die) {
    enum { LAST_VERSION = 14 };
    Dwarf_Die unit;
    if (dwarf_diecu(die, &unit, NULL, NULL))
        template_names_see_unit(names, &unit);
    for (Dwarf_CU *cu = NULL;
         !names->clang_version &&
         dwarf_get_units(dwarf_cu_getdwarf(die->cu), cu, &cu, NULL, NULL, &unit, NULL) == 0;)
        if (unit.addr)
            template_names_see_unit(names, &unit);
    names->clang_version = names->clang_version ?: LONG_MAX;
    return names->clang_version <= LAST_VERSION;
}

static void note_parents(struct template_names *names, Dwarf_Die *parent, int depth) {
    bool is_scope = die_is_record(parent) || dwarf_tag(parent) == DW_TAG_namespace;
    Dwarf_Die *kept = NULL;
    if (depth > NESTING_MAX)
        return;
    CHILD_EACH(child, parent) {
        int tag = dwarf_tag(&child);
        bool holds_types = die_is_record(&child) || tag == DW_TAG_namespace;
        if (is_scope && (holds_types || tag == DW_TAG_enumeration_type)) {
            if (!kept)
                g_ptr_array_add(names->scopes, kept = g_memdup2(parent, sizeof *parent));
            g_hash_table_insert(names->parents, child.addr, kept);
        }
        if (holds_types || tag == DW_TAG_subprogram || tag == DW_TAG_lexical_block)
            note_parents(names, &child, depth + 1);
    }
}

/* An argument may lie anywhere in its unit, or in another, so the unit's index cannot tell yet. */
static Dwarf_Die *parent_of(struct template_names *names, Dwarf_Die *die) {
    Dwarf_Die unit;
    if (dwarf_diecu(die, &unit, NULL, NULL) && g_hash_table_add(names->units, unit.addr))
        note_parents(names, &unit, 0);
    return g_hash_table_lookup(names->parents, die->addr);
}

static bool has_room(const struct template_names *names, const GString *text) {
    return names->depth < DEPTH_MAX && text->len < NAME_BYTES_MAX;
}

/* Once full, a text stays so, and is known to be incomplete. */
static bool enter(struct template_names *names, GString *text) {
    if (has_room(names, text)) {
        names->depth++;
        return true;
    }
    while (text->len < NAME_BYTES_MAX)
        g_string_append(text, "................................");
    return false;
}

static void add_scope(struct template_names *names, GString *text, Dwarf_Die *die);

static void add_qualified_name(struct template_names *names, GString *text, Dwarf_Die *entry) {
    Dwarf_Die die = *entry;
    if (!enter(names, text))
        return;
    if (dwarf_hasattr(entry, DW_AT_signature) && !die_follow(entry, DW_AT_signature, &die))
        die = *entry;
    add_scope(names, text, &die);
    const char *name = template_names_complete(names, &die, LANGUAGE_CXX);
    if (g_strcmp0(name, "decltype(nullptr)") == 0)
        name = "std::nullptr_t";
    if (!name)
        name = dwarf_tag(&die) == DW_TAG_namespace ? "(anonymous namespace)" : "(unnamed)";
    g_string_append(text, name);
    names->depth--;
}

static void add_scope(struct template_names *names, GString *text, Dwarf_Die *die) {
    Dwarf_Die *parent = parent_of(names, die);
    if (parent) {
        add_qualified_name(names, text, parent);
        g_string_append(text, "::");
    }
}

struct qualified_type {
    Dwarf_Die die;
    int tag; /* 0 for void */
    bool is_const, is_volatile, is_restrict;
};

/* Arguments are canonical, so typedefs are stepped through. */
static struct qualified_type type_of(Dwarf_Die *owner) {
    struct qualified_type type = {.die = *owner};
    for (int i = 0; i < NESTING_MAX && die_follow(&type.die, DW_AT_type, &type.die); i++) {
        int tag = dwarf_tag(&type.die);
        type.is_const |= tag == DW_TAG_const_type;
        type.is_volatile |= tag == DW_TAG_volatile_type;
        type.is_restrict |= tag == DW_TAG_restrict_type;
        if (tag != DW_TAG_const_type && tag != DW_TAG_volatile_type &&
            tag != DW_TAG_restrict_type && tag != DW_TAG_typedef) {
            type.tag = tag;
            break;
        }
    }
    return type;
}

static bool is_pointer(int tag) {
    return tag == DW_TAG_pointer_type || tag == DW_TAG_reference_type ||
           tag == DW_TAG_rvalue_reference_type || tag == DW_TAG_ptr_to_member_type;
}

static bool binds_tighter(int tag) {
    return tag == DW_TAG_array_type || tag == DW_TAG_subroutine_type;
}

static char last_of(const GString *text) {
    return text->len ? text->str[text->len - 1] : '\0';
}

/* After a space, unless it follows punctuation as in "int **const". */
static void add_word(GString *text, const char *word) {
    if (!strchr("*&(< ", last_of(text)))
        g_string_append_c(text, ' ');
    g_string_append(text, word);
}

static void add_qualifiers(GString *text, struct qualified_type type) {
    if (type.is_const)
        add_word(text, "const");
    if (type.is_volatile)
        add_word(text, "volatile");
    if (type.is_restrict)
        add_word(text, "__restrict");
}

/* What stands to the left of the place where a declaration has its name. */
static void add_left(struct template_names *names, GString *text, struct qualified_type type) {
    if (!enter(names, text))
        return;
    if (is_pointer(type.tag)) {
        struct qualified_type target = type_of(&type.die);
        Dwarf_Die owner;
        add_left(names, text, target);
        add_word(text, binds_tighter(target.tag) ? "(" : "");
        if (die_follow(&type.die, DW_AT_containing_type, &owner)) {
            add_qualified_name(names, text, &owner);
            g_string_append(text, "::");
        }
        g_string_append(text, type.tag == DW_TAG_reference_type          ? "&"
                              : type.tag == DW_TAG_rvalue_reference_type ? "&&"
                                                                         : "*");
        add_qualifiers(text, type);
    } else if (binds_tighter(type.tag)) {
        struct qualified_type inner = type_of(&type.die);
        inner.is_const |= type.is_const;
        inner.is_volatile |= type.is_volatile;
        add_left(names, text, inner);
        if (type.tag == DW_TAG_subroutine_type)
            add_word(text, "");
    } else {
        add_qualifiers(text, type);
        add_word(text, type.tag ? "" : "void");
        if (type.tag)
            add_qualified_name(names, text, &type.die);
    }
    names->depth--;
}

static void add_type(struct template_names *names, GString *text, Dwarf_Die *owner);

static void add_parameters(struct template_names *names, GString *text, Dwarf_Die *function) {
    struct qualified_type object = {0};
    const char *separator = "";
    g_string_append_c(text, '(');
    CHILD_EACH(child, function) {
        if (text->len >= NAME_BYTES_MAX)
            break;
        if (dwarf_hasattr(&child, DW_AT_artificial)) {
            object = type_of(&child);
            object = type_of(&object.die);
            continue;
        }
        g_string_append(text, separator);
        separator = ", ";
        if (dwarf_tag(&child) == DW_TAG_unspecified_parameters)
            g_string_append(text, "...");
        else
            add_type(names, text, &child);
    }
    g_string_append_c(text, ')');
    add_qualifiers(text, object);
    if (dwarf_hasattr(function, DW_AT_reference))
        g_string_append(text, " &");
    if (dwarf_hasattr(function, DW_AT_rvalue_reference))
        g_string_append(text, " &&");
}

static void add_bounds(GString *text, Dwarf_Die *array) {
    CHILD_EACH(child, array) {
        if (text->len >= NAME_BYTES_MAX)
            break;
        if (dwarf_hasattr(&child, DW_AT_count))
            g_string_append_printf(text, "[%" PRIu64 "]", die_number(&child, DW_AT_count, 0));
        else
            g_string_append(text, "[]");
    }
}

static void add_type(struct template_names *names, GString *text, Dwarf_Die *owner) {
    if (!enter(names, text))
        return;
    struct qualified_type type = type_of(owner);
    add_left(names, text, type);
    while (has_room(names, text) && (is_pointer(type.tag) || binds_tighter(type.tag))) {
        struct qualified_type inner = type_of(&type.die);
        if (type.tag == DW_TAG_array_type)
            add_bounds(text, &type.die);
        else if (type.tag == DW_TAG_subroutine_type)
            add_parameters(names, text, &type.die);
        else if (binds_tighter(inner.tag))
            g_string_append_c(text, ')');
        type = inner;
    }
    names->depth--;
}

static bool add_enumerator(struct template_names *names, GString *text, Dwarf_Die *type,
                           uint64_t value) {
    CHILD_EACH(child, type) {
        if (die_number(&child, DW_AT_const_value, ~value) != value || !dwarf_diename(&child))
            continue;
        if (dwarf_hasattr(type, DW_AT_enum_class)) {
            add_qualified_name(names, text, type);
            g_string_append(text, "::");
        } else {
            add_scope(names, text, type);
        }
        g_string_append(text, dwarf_diename(&child));
        return true;
    }
    return false;
}

static void add_value(struct template_names *names, GString *text, Dwarf_Die *parameter) {
    struct qualified_type type = type_of(parameter);
    const char *type_name = type.tag == DW_TAG_base_type ? dwarf_diename(&type.die) : NULL;
    uint64_t value = die_number(parameter, DW_AT_const_value, 0);
    if (type_name ? literal_append(text, type_name, value)
                  : type.tag == DW_TAG_enumeration_type && names_enumerators(names, parameter) &&
                        add_enumerator(names, text, &type.die, value))
        return;
    Dwarf_Attribute constant;
    bool is_signed =
        dwarf_attr(parameter, DW_AT_const_value, &constant) && constant.form == DW_FORM_sdata;
    g_string_append_c(text, '(');
    add_type(names, text, parameter);
    g_string_append_printf(text, is_signed ? ")%" PRId64 : ")%" PRIu64, value);
}

static bool is_parameter(int tag) {
    return tag == DW_TAG_template_type_parameter || tag == DW_TAG_template_value_parameter ||
           tag == DW_TAG_GNU_template_template_param || tag == DW_TAG_GNU_template_parameter_pack;
}

static void add_argument(struct template_names *names, GString *text, Dwarf_Die *parameter,
                         size_t start) {
    int tag = dwarf_tag(parameter);
    if (!is_parameter(tag) || tag == DW_TAG_GNU_template_parameter_pack ||
        text->len >= NAME_BYTES_MAX)
        return;
    g_string_append(text, text->len > start ? ", " : "");
    if (tag == DW_TAG_template_type_parameter)
        add_type(names, text, parameter);
    else if (tag == DW_TAG_template_value_parameter)
        add_value(names, text, parameter);
    else
        g_string_append(text, die_string(parameter, DW_AT_GNU_template_name) ?: "");
}

static void add_arguments(struct template_names *names, GString *text, Dwarf_Die *die) {
    size_t start = g_string_append_c(text, '<')->len;
    CHILD_EACH(child, die) {
        add_argument(names, text, &child, start);
        if (dwarf_tag(&child) == DW_TAG_GNU_template_parameter_pack)
            CHILD_EACH(packed, &child)
                add_argument(names, text, &packed, start);
    }
    g_string_append(text, last_of(text) == '>' ? " >" : ">");
}

/* Rust gives a variant its enum's parameters, and gcc never leaves arguments out. */
static bool lacks_arguments(Dwarf_Die *die, enum language language) {
    Dwarf_Die unit;
    if (die_language(die, language) != LANGUAGE_CXX || !dwarf_diecu(die, &unit, NULL, NULL) ||
        g_str_has_prefix(die_string(&unit, DW_AT_producer) ?: "", "GNU "))
        return false;
    CHILD_EACH(child, die)
        if (is_parameter(dwarf_tag(&child)))
            return true;
    return false;
}

const char *template_names_complete(struct template_names *names, Dwarf_Die *die,
                                    enum language language) {
    const char *name = dwarf_diename(die);
    int tag = dwarf_tag(die);
    if (!name || strchr(name, '<') || dwarf_haschildren(die) <= 0 ||
        !(die_is_record(die) || tag == DW_TAG_subprogram || tag == DW_TAG_template_alias))
        return name;
    const char *known = g_hash_table_lookup(names->completed, die->addr);
    if (known || !lacks_arguments(die, language))
        return known ?: name;
    /* Entered first, for an entry that is its own argument. */
    g_hash_table_insert(names->completed, die->addr, (char *)name);
    g_autoptr(GString) text = g_string_new(name);
    add_arguments(names, text, die);
    /* Numbered, so that it is not taken for another instance. */
    if (text->len >= NAME_BYTES_MAX)
        g_string_printf(text, "%s<...%u>", name, ++names->abridged);
    known = g_string_chunk_insert_const(names->strings, text->str);
    g_hash_table_insert(names->completed, die->addr, (char *)known);
    return known;
}
