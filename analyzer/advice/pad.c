/* Advice for false sharing: gives each writer's data a line of its own. */
#include "analyzer/advice/contention.h"
#include "analyzer/advice/wording.h"
#include "analyzer/sharing/numbering.h"

/* Members that the same threads write have one group, numbered from GROUP_WRITTEN. */
enum { GROUP_UNSEEN, GROUP_QUIET, GROUP_WRITTEN };

static const struct field *member_field(const struct profile *profile,
                                        const struct accessor *accessor, int32_t type) {
    const struct field *field =
        accessor->field == NONE ? NULL : &profile->fields.items[accessor->field];
    bool inside = field && field->kind == FIELD_MEMBER && field->type == type;
    return inside && field->member != NONE ? field : NULL;
}

static bool concerns(const struct profile *profile, const struct sharing *sharing, int32_t type) {
    LIST_EACH(accessor, sharing->accessors) {
        if (member_field(profile, accessor, type))
            return sharing->kind == SHARING_FALSE;
    }
    return false;
}

/* The member that holds an accessor's bytes, or NONE. Bytes that are named after a nested struct or
 * a base, or not at all, are placed by their distance from an accessor that covers a whole field.
 */
static int32_t member_of(const struct profile *profile, const struct sharing *sharing,
                         const struct accessor *accessor, int32_t type) {
    const struct field *field = member_field(profile, accessor, type);
    if (field)
        return field->member;
    LIST_EACH(anchor, sharing->accessors) {
        field = member_field(profile, anchor, type);
        if (field && !field->element_size && field->size == anchor->size)
            return member_at(&profile->types.items[type],
                             field->offset + accessor->offset - anchor->offset);
    }
    return NONE;
}

/* Whether two threads fight over different parts of one member, which moving it cannot end. */
static bool is_within_a_member(const struct profile *profile, const struct sharing *sharing,
                               int32_t type) {
    const struct accessor *first = sharing->accessors.items;
    int32_t member = member_of(profile, sharing, first, type);
    LIST_EACH(accessor, sharing->accessors) {
        if (member_of(profile, sharing, accessor, type) != member)
            return false;
    }
    return sharing->neighbours == NEIGHBOURS_FIELDS;
}

/* A thread that writes a member; with NO_WRITER, the member is at least read. */
struct writer {
    int32_t member;
    int64_t owner;
};
enum { NO_WRITER = -1 };

static int compare_writers(const void *a, const void *b) {
    const struct writer *left = a, *right = b;
    return COMPARE(left->member, right->member) ?: COMPARE(left->owner, right->owner);
}

static GArray *writers_of(const struct profile *profile, int32_t type) {
    GArray *writers = g_array_new(false, false, sizeof(struct writer));
    LIST_EACH(sharing, profile->sharing) {
        if (sharing->neighbours != NEIGHBOURS_FIELDS || !concerns(profile, sharing, type))
            continue;
        LIST_EACH(accessor, sharing->accessors) {
            struct writer writer = {member_of(profile, sharing, accessor, type), NO_WRITER};
            if (accessor->access & ACCESS_WRITE)
                writer.owner = accessor_owner(accessor);
            if (writer.member != NONE)
                g_array_append_val(writers, writer);
        }
    }
    g_array_sort(writers, compare_writers);
    return writers;
}

/* A set's number follows from the number of the set without its highest thread, and that thread. */
static void group_by_writers(const struct profile *profile, int32_t type, uint64_t *groups) {
    g_autoptr(GArray) writers = writers_of(profile, type);
    struct numbering sets = {0};
    ARRAY_EACH(const struct writer, writer, writers) {
        uint64_t *group = &groups[writer->member];
        bool repeated = *group != GROUP_UNSEEN && compare_writers(writer - 1, writer) == 0;
        *group = MAX(*group, GROUP_QUIET);
        if (writer->owner != NO_WRITER && !repeated)
            *group = GROUP_WRITTEN + numbering_get(&sets, *group, writer->owner);
    }
    numbering_clear(&sets);
}

/* A member that no finding names stays with the one before it if they are near each other already.
 * Otherwise, or if it is a buffer, some other thread may use it, unseen at no cost so far. */
static uint64_t *group_members(const struct profile *profile, int32_t index) {
    const struct type *type = &profile->types.items[index];
    uint64_t *groups = g_new0(uint64_t, type->members.count);
    group_by_writers(profile, index, groups);
    uint32_t line_size = profile->run.geometry.line_size;
    const struct member *seen = NULL;
    for (size_t i = 0; i < type->members.count; i++) {
        const struct member *member = &type->members.items[i];
        if (groups[i] != GROUP_UNSEEN)
            seen = member;
        else if (seen && member->size < line_size && member->kind != MEMBER_FLEXIBLE &&
                 member->offset / line_size == seen->offset / line_size)
            groups[i] = groups[seen - type->members.items];
        else
            groups[i] = GROUP_QUIET;
    }
    return groups;
}

/* Keeps the order of declaration unless the groups alternate, and starts each on a new line. */
static struct proposal *separate_writers(const struct profile *profile, int32_t index) {
    const struct type *type = &profile->types.items[index];
    size_t count = type->members.count, placed = 0;
    uint32_t line_size = profile->run.geometry.line_size;
    g_autofree uint64_t *groups = group_members(profile, index);
    g_autofree struct slot *slots = g_new0(struct slot, count);
    g_autofree bool *taken = g_new0(bool, count);
    for (size_t first = 0; first < count; first++) {
        /* Quiet members are left in their places, to keep the change small. */
        size_t end = groups[first] == GROUP_QUIET ? first + 1 : count;
        for (size_t i = first; i < end && (i > first || !taken[first]); i++) {
            bool joins = groups[i] == groups[first] && !taken[i];
            if (!joins || (i > first && !member_can_move(&type->members.items[i])))
                continue;
            bool starts = placed && groups[slots[placed - 1].member] != groups[i];
            slots[placed++] = (struct slot){i, 0, starts ? line_size : 0};
            taken[i] = true;
        }
    }
    return proposal_new(type, slots, line_size);
}

static struct proposal *aligned_whole(const struct type *type, uint32_t line_size, bool at_front) {
    SCOPED(proposal) same = proposal_of_type(type);
    g_autofree struct slot *slots = proposal_slots(same);
    slots[0].align = at_front ? line_size : 0;
    return proposal_new(type, slots, line_size);
}

static const char *allocation_code(struct profile *profile, const struct type *type,
                                   uint32_t align) {
    if (align <= MALLOC_ALIGN || type->align >= align)
        return "";
    struct blanks blanks = {spell_type(profile, type), spell_name(profile, type->short_name),
                            .amount = align};
    return snippet_fill(profile, SNIPPET_ALIGNED_ALLOCATION, type->language, blanks);
}

static const char *remedy_for(enum neighbours neighbours, enum language language) {
    if (language == LANGUAGE_GO)
        return neighbours == NEIGHBOURS_FIELDS
                   ? "They are members of one struct: put padding between the writers' members."
               : neighbours == NEIGHBOURS_ELEMENTS
                   ? "They are neighbours in one array: pad each element."
                   : "They lie side by side by chance: surround each with padding.";
    switch (neighbours) {
    case NEIGHBOURS_FIELDS:
        return "They are members of one struct: start each writer's members on a new line.";
    case NEIGHBOURS_ELEMENTS:
        return "They are neighbours in one array: make each element a whole number of lines.";
    case NEIGHBOURS_GLOBALS:
        return "They are globals that the linker put side by side: align each to a line.";
    case NEIGHBOURS_ALLOCATIONS:
        return "They are separate objects that lie side by side by chance: align each to a line.";
    case NEIGHBOURS_UNKNOWN:
        break;
    }
    return "Give each a line of its own.";
}

static bool is_fixed_already(const struct adviser *adviser, int32_t finding) {
    const struct profile *profile = adviser->profile;
    ARRAY_EACH(const struct advice, advice, adviser->offers) {
        if (advice->change.structs.count &&
            proposal_fixes(&advice->change.structs, profile, advice->change.type,
                           &profile->sharing.items[finding]))
            return true;
    }
    return false;
}

/* False if no change to this type's own members would end the finding. */
static bool pad_type(struct adviser *adviser, struct advice *advice, int32_t index) {
    struct profile *profile = adviser->profile;
    const struct sharing *sharing = &profile->sharing.items[advice->change.sharing];
    const struct type *type = &profile->types.items[index];
    if (type_obstacle(type) || is_within_a_member(profile, sharing, index))
        return false;
    SCOPED(proposal) proposal = separate_writers(profile, index);
    if (!proposal_fixes(proposal, profile, index, sharing)) {
        proposal_free(proposal);
        proposal = aligned_whole(type, advice->change.amount, false);
    }
    /* Padding at the end does nothing against a stranger in front. */
    if (type->language == LANGUAGE_GO && !proposal_fixes(proposal, profile, index, sharing)) {
        proposal_free(proposal);
        proposal = aligned_whole(type, advice->change.amount, true);
    }
    if (!proposal_fixes(proposal, profile, index, sharing))
        return false;

    for (size_t i = advice->change.sharing; i < profile->sharing.count; i++) {
        if (proposal_fixes(proposal, profile, index, &profile->sharing.items[i]))
            advice_add_finding(adviser, advice, i);
    }
    advice->change.type = index;
    advice->change.target = type->name;
    advice_set_layout(
        adviser, advice, proposal,
        sharing->across_processes ? "" : allocation_code(profile, type, advice->change.amount));
    uint64_t size = proposal_size(proposal);
    const char *growth = size == type->size
                             ? ""
                             : profile_format(profile, "%s grows from %s to %s. ", type->name,
                                              text_bytes(type->size).text, text_bytes(size).text);
    const char *allocation =
        type->language == LANGUAGE_GO ? "Literals without field names must get them."
        : type->align >= advice->change.amount
            ? "Code that relies on its layout must be rebuilt."
            : profile_format(
                  profile,
                  "Wherever it lies in the heap, a pool or shared memory, its place must be "
                  "aligned to %" G_GUINT64_FORMAT " bytes too.",
                  advice->change.amount);
    advice->drawbacks = profile_format(profile, "%s%s", growth, allocation);
    adviser_offer(adviser, advice);
    return true;
}

static void append_aligned(GString *code, const struct field *field, unsigned align) {
    const char *specifier = field->language == LANGUAGE_C ? "_Alignas" : "alignas";
    if (*field->declaration)
        g_string_append_printf(code, "%s(%u) %s;\n", specifier, align, field->declaration);
    else if (field->kind == FIELD_MEMBER || field->kind == FIELD_LOCAL)
        g_string_append_printf(code, "// Put %s(%u) before the declaration of %s.\n", specifier,
                               align, field->name);
    else
        g_string_append_printf(code, "// Allocate %s with aligned_alloc(%u, size).\n", field->name,
                               align);
}

/* The slot starts with whole words, so it lies at a multiple of 8 bytes whatever it holds. */
static void append_go_slot(GString *code, struct profile *profile, const struct field *field,
                           struct blanks blanks, bool among_its_like) {
    enum { WORD = 8 };
    uint64_t size = field->element_size ? field->element_size : field->size;
    blanks.before = among_its_like ? 0 : blanks.amount / WORD - 1;
    blanks.after = blanks.amount - WORD + (-size % WORD);
    blanks.member = field->name;
    g_string_append(code, snippet_fill(profile, SNIPPET_PADDED_SLOT, LANGUAGE_GO, blanks));
}

/* For globals, elements of scalar arrays, and members that lie deeper than the type's own. */
static void pad_fields(struct adviser *adviser, struct advice *advice) {
    struct profile *profile = adviser->profile;
    const struct sharing *sharing = &profile->sharing.items[advice->change.sharing];
    g_autoptr(GString) code = g_string_new("");
    LIST_EACH(index, sharing->fields) {
        const struct field *field = &profile->fields.items[*index];
        struct blanks blanks = {spell_field_type(profile, field), spell_name(profile, field->name),
                                .amount = advice->change.amount};
        if (field->language == LANGUAGE_GO) {
            append_go_slot(code, profile, field, blanks,
                           sharing->neighbours == NEIGHBOURS_ELEMENTS);
            continue;
        }
        /* Alignment alone keeps a field from what comes before it, not from an unnamed follower. */
        if (sharing->neighbours == NEIGHBOURS_ELEMENTS || field->language == LANGUAGE_RUST ||
            (sharing->fields.count == 1 && sharing->neighbours != NEIGHBOURS_ALLOCATIONS)) {
            g_string_append(code,
                            snippet_fill(profile, SNIPPET_PADDED_SLOT, field->language, blanks));
            break;
        }
        append_aligned(code, field, advice->change.amount);
    }
    advice->code = profile_lines(profile, code->str);
    advice->drawbacks = profile_format(profile, "Each then takes up at least %u bytes.",
                                       (unsigned)advice->change.amount);
    adviser_offer(adviser, advice);
}

/* Whether the accessors use parts of one lock or container, whose layout is not the user's. */
static bool is_within_a_field(const struct profile *profile, const struct sharing *sharing) {
    const struct field *field = &profile->fields.items[sharing->fields.items[0]];
    uint32_t from = UINT32_MAX, to = 0;
    LIST_EACH(accessor, sharing->accessors) {
        from = MIN(from, accessor->offset);
        to = MAX(to, accessor->offset + accessor->size);
    }
    return sharing->neighbours == NEIGHBOURS_FIELDS && sharing->fields.count == 1 &&
           !field->element_size && to - from <= field->size;
}

static int compare_type_sizes(const void *a, const void *b, void *profile) {
    const struct type *types = ((const struct profile *)profile)->types.items;
    return COMPARE(types[*(const int32_t *)b].size, types[*(const int32_t *)a].size);
}

/* The types that could be changed, the best first. Of two that lie in one another that is the
 * outer: aligning a base class does not help, as its heir's members may go into its padding. */
static GArray *types_to_try(struct profile *profile, const struct sharing *sharing) {
    GArray *types = g_array_new(false, false, sizeof(int32_t));
    LIST_EACH(index, sharing->fields) {
        const struct field *field = &profile->fields.items[*index];
        if (field->kind == FIELD_MEMBER && field->type != NONE)
            g_array_append_val(types, field->type);
    }
    if (sharing->neighbours == NEIGHBOURS_FIELDS)
        g_array_sort_with_data(types, compare_type_sizes, profile);
    return types;
}

void advise_pad(struct adviser *adviser, int32_t finding) {
    struct profile *profile = adviser->profile;
    const struct sharing *sharing = &profile->sharing.items[finding];
    if (is_fixed_already(adviser, finding) || is_within_a_field(profile, sharing) ||
        sharing_is_librarys(profile, sharing))
        return;
    enum language language = profile->fields.items[sharing->fields.items[0]].language;
    struct advice advice = advice_for_finding(adviser, ADVICE_PAD, finding);
    advice.change.amount = adviser->geometry->line_size;
    advice.why = profile_format(profile, "%s %s", phrase_finding(profile, sharing),
                                remedy_for(sharing->neighbours, language));
    g_autoptr(GArray) types = types_to_try(profile, sharing);
    ARRAY_EACH(const int32_t, type, types) {
        if (pad_type(adviser, &advice, *type))
            return;
    }
    pad_fields(adviser, &advice);
}
