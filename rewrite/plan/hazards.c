#include "rewrite/plan/hazards.h"

#include "core/machine/geometry.h"

enum { PLACES_SHOWN = 5 };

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
    g_autofree char *untyped = list_places(search, FOUND_UNTYPED);
    g_autofree char *early_reads = list_places(search, FOUND_EARLY_READ);
    g_autofree char *derived = list_places(search, FOUND_DERIVED);
    if (early_reads)
        hazards_add(hazards, true,
                    "%s: this constructor computes a member from one that will no longer be set by "
                    "then; compute it from the arguments, or in the body",
                    early_reads);
    if (derived)
        hazards_add(hazards, true,
                    "%s: the code generated here goes by the order of the members, so %s will sort "
                    "or serialise differently; write that code out first",
                    derived, type->name);
    if (untyped && !constructors)
        hazards_add(hazards, true,
                    "%s: this may fill or take apart %s by position, and would then mix up its "
                    "members; name them",
                    untyped, type->name);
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
        hazards_add(
            hazards, false,
            "fields are dropped in the new order, and foreign code that shares %s must follow it",
            type->name);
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
    if (type->packed || search->places[FOUND_PACKING]->len)
        hazards_add(hazards, true, "%s is packed, which usually means a file format or an ABI",
                    type->name);
    if (assertions)
        hazards_add(hazards, false, "%s: this code depends on the size or offsets of %s",
                    assertions, type->name);
    if (strchr(type->short_name, '<'))
        hazards_add(hazards, false, "%s is generic, so all of its instances change", type->name);
}
