/* force BINARY TYPE LAYOUT: prints the diff that `dodprof patch` would, had it advised that layout.
 *
 * In "c,a@64,* / b,d", a slash starts another struct, @ aligns a member, or with no name the whole
 * type, and * stands for the members that are not named. It exits 1 on a refusal, or on a hazard
 * that needs --force, and 2 on an error. */
#include "analyzer/layout.h"
#include "core/change/proposal.h"
#include "rewrite/plan/plan.h"

#include <stdio.h>
#include <stdlib.h>

static int32_t member_named(const struct type *type, const char *name) {
    LIST_EACH(member, type->members) {
        if (*name && g_str_equal(member->name, name))
            return (int32_t)(member - type->members.items);
    }
    return NONE;
}

static struct proposal *parse_layout(const struct type *type, const char *text) {
    g_autoptr(GArray) slots = g_array_new(false, false, sizeof(struct slot));
    g_autofree bool *named = g_new0(bool, type->members.count);
    g_auto(GStrv) parts = g_strsplit(text, "/", 0);
    uint32_t align = 0, rest_at = 0, rest_part = 0;
    for (uint32_t part = 0; parts[part]; part++) {
        g_auto(GStrv) words = g_strsplit(parts[part], ",", 0);
        for (char **word = words; *word; word++) {
            g_auto(GStrv) halves = g_strsplit(g_strstrip(*word), "@", 2);
            if (!*halves)
                return NULL;
            struct slot slot = {member_named(type, halves[0]), part,
                                halves[1] ? strtoul(halves[1], NULL, 10) : 0};
            if (g_str_equal(halves[0], "*")) {
                rest_at = slots->len;
                rest_part = part;
            } else if (!*halves[0]) {
                align = slot.align;
            } else if (slot.member == NONE || named[slot.member]) {
                return NULL;
            } else {
                named[slot.member] = true;
                g_array_append_val(slots, slot);
            }
        }
    }
    for (size_t i = 0; i < type->members.count; i++)
        if (!named[i])
            g_array_insert_vals(slots, rest_at++, &(struct slot){(int32_t)i, rest_part, 0}, 1);
    return proposal_new(type, (struct slot *)(void *)slots->data, align);
}

static int print_patch(const struct patch *patch) {
    if (patch->refusal)
        fprintf(stderr, "refused: %s\n", patch->refusal);
    ARRAY_EACH(struct hazard, hazard, patch->hazards) {
        fprintf(stderr, "%s: %s\n", hazard->silent ? "refused" : "warning", hazard->text);
    }
    if (patch->refusal || patch_may_corrupt(patch))
        return 1;
    g_autoptr(GString) diff = file_changes_diff(patch->changes, patch->root, NULL);
    if (diff)
        diff_print(diff);
    return diff ? 0 : 2;
}

static int force(const char *binary, const char *name, const char *layout, GError **error) {
    SCOPED(profile) profile = layout_find(binary, name, NULL, error);
    if (!profile)
        return 2;
    PROFILE_RESERVE(profile, profile->sites, 1);
    g_autofree char *module = realpath(binary, NULL);
    profile->sites.items[0] = (struct site){.module = profile_text(profile, module),
                                            .build_id = "",
                                            .function = "",
                                            .source.file = "",
                                            .instruction = "",
                                            .loop = NONE};
    SCOPED(proposal) proposal = parse_layout(profile->types.items, layout);
    if (!proposal) {
        (void)fail(error, "the layout must name members of %s, each at most once", name);
        return 2;
    }
    struct change change =
        change_new(proposal->count > 1 ? ADVICE_SPLIT : ADVICE_REORDER, profile->types.items->name);
    change.type = 0;
    change.structs = *proposal;
    LIST_EACH(placement, proposal->items->placements) {
        if (strchr(layout, '@') && placement->added_align && proposal->count == 1)
            change.kind = ADVICE_PAD;
    }
    g_autoptr(GPtrArray) patches =
        plan_patches(profile, &change, 1, &(struct plan_options){.just_built = true}, error);
    return patches ? print_patch(patches->pdata[0]) : 2;
}

int main(int argc, char **argv) {
    g_autoptr(GError) error = NULL;
    int status = argc == 4 ? force(argv[1], argv[2], argv[3], &error) : 2;
    if (status == 2)
        fprintf(stderr, "%s\n", error ? error->message : "usage: force BINARY TYPE LAYOUT");
    return status;
}
