#include "analyzer/naming/arguments.h"

#include "analyzer/naming/variants.h"

enum { FORMS_SEARCHED_MAX = 24 };

struct search {
    struct routine *routine;
    struct argument_uses *uses;
    int forms;
};

static bool is_argument(int reg) {
    for (int i = 0; i < ARGUMENT_REGISTERS; i++)
        if (convention.arguments[i] == reg)
            return true;
    return false;
}

static void add_use(struct argument_uses *uses, struct argument_use use) {
    for (struct argument_use *old = uses->items; old < uses->items + uses->count; old++) {
        if (old->reg == use.reg) {
            old->offset_known &=
                use.offset_known && (old->offset == use.offset || use.loads != old->loads);
            old->loads = MAX(old->loads, use.loads);
            return;
        }
    }
    if (uses->count < ARGUMENT_USES_MAX)
        uses->items[uses->count++] = use;
}

static void search_form(struct search *search, const struct form *address, struct argument_use use);

static void search_variant(struct search *search, const struct form *form,
                           struct argument_use use) {
    struct values *values = search->routine->values;
    use.offset = wrapping_sum(use.offset, form->constant);
    use.offset_known &= form->count == 1;
    bool has_base = false;
    for (int i = 0; i < form->count; i++) {
        struct atom atom = values_atom(values, form->terms[i].atom);
        if (form->terms[i].factor != 1 || atom.kind == ATOM_OPAQUE)
            continue;
        if (atom.kind == ATOM_ENTRY && is_argument(atom.detail)) {
            use.reg = atom.detail;
            add_use(search->uses, use);
        } else if (atom.kind == ATOM_LOAD && atom.detail == WORD_SIZE) {
            struct form from = values_input(values, form->terms[i].atom, 0);
            search_form(search, &from, (struct argument_use){NONE, 0, true, use.loads + 1});
        }
        has_base = true;
    }
    /* String functions round a pointer to a vector's size, which hides it in an opaque value. */
    for (int i = 0; !has_base && i < form->count; i++) {
        struct atom atom = values_atom(values, form->terms[i].atom);
        if (atom.kind == ATOM_OPAQUE && atom.input_count == 1 && form->terms[i].factor > 0) {
            struct form from = values_input(values, form->terms[i].atom, 0);
            search_form(search, &from, (struct argument_use){NONE, 0, false, use.loads});
        }
    }
}

static void search_form(struct search *search, const struct form *address,
                        struct argument_use use) {
    if (++search->forms > FORMS_SEARCHED_MAX)
        return;
    g_autofree struct variants *variants = g_new(struct variants, 1);
    variants_find(search->routine->values, address, variants);
    use.offset_known &= !variants->step;
    for (int i = 0; i < variants->count; i++)
        if (!values_on_stack(search->routine->values, &variants->forms[i]))
            search_variant(search, &variants->forms[i], use);
}

void arguments_find(struct routine *routine, const struct form *address,
                    const struct argument_use *inner, struct argument_uses *uses) {
    search_form(&(struct search){routine, uses, 0}, address,
                inner ? *inner : (struct argument_use){NONE, 0, true, 0});
}

static const struct label *name_direct_use(const struct flow_query *call, struct form argument,
                                           const struct argument_use *use) {
    struct flow_query query = *call;
    if (use->offset_known && use->offset < 0)
        return NULL; /* a header before the object, as an allocator keeps */
    if (use->offset_known)
        argument.constant = wrapping_sum(argument.constant, use->offset);
    else
        query.shape = (struct access_shape){.size = 1};
    struct flow_answer answer = flow_name(&query, &argument);
    if (!answer.label)
        return answer.owner && !answer.typed && answer.owner->element &&
                       answer.owner->element->kind == DATA_POINTER &&
                       data_type_target(answer.owner->element)->kind == DATA_VOID
                   ? names_label_behind(query.names, answer.owner)
                   : NULL;
    const struct name *name = answer.label->parts[0].name;
    bool stays_within =
        name->kind != FIELD_MEMBER || name->element_size || name->leaf.type->internal;
    return use->offset_known || stays_within ? answer.label
                                             : names_label_whole(query.names, name->leaf.holder);
}

/* The callee followed pointers from the argument. Only within a container is it plain where to. */
static const struct label *name_indirect_use(const struct flow_query *call, struct form argument,
                                             const struct argument_use *use) {
    struct flow_query query = *call;
    query.shape = (struct access_shape){.size = use->offset_known ? WORD_SIZE : 1};
    argument.constant = wrapping_sum(argument.constant, use->offset_known ? use->offset : 0);
    struct flow_answer answer = flow_name(&query, &argument);
    const struct name *name = answer.label ? answer.label->parts[0].name : NULL;
    bool to_scalars = answer.pointee && answer.pointee->kind == DATA_SCALAR && use->loads == 1;
    bool contained = name && (name->is_nodes || name->leaf.storage == STORAGE_NODES ||
                              (name->leaf.storage && use->loads == 1));
    return name && (contained || to_scalars) ? names_label_behind(query.names, name) : NULL;
}

const struct label *arguments_name(const struct flow_query *call, const struct argument_uses *uses,
                                   struct argument_uses *outer) {
    const struct label *found = NULL;
    bool disputed = false;
    outer->count = 0;
    for (const struct argument_use *use = uses->items; use < uses->items + uses->count; use++) {
        struct form argument;
        if (!values_register(call->routine->values, call->instruction, use->reg, &argument))
            continue;
        const struct label *label = use->loads ? name_indirect_use(call, argument, use)
                                               : name_direct_use(call, argument, use);
        disputed |= label && found && label->parts[0].name != found->parts[0].name;
        found = label ?: found;
        if (!label || label->weak)
            arguments_find(call->routine, &argument, use, outer);
    }
    if (disputed)
        outer->count = 0;
    return disputed ? NULL : found;
}
