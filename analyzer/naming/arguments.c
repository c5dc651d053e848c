#include "analyzer/naming/arguments.h"

#include "analyzer/naming/calls.h"
#include "analyzer/naming/variants.h"

enum { EXPRESSIONS_SEARCHED_MAX = 24 };

struct search {
    struct routine *routine;
    struct argument_uses *uses;
    int expressions;
};

static struct hop *first_hop(struct argument_use *use) {
    return &use->hops[use->hop_count - 1];
}

static void merge_uses(struct argument_use *old, const struct argument_use *use) {
    old->wanders |= use->wanders || use->hop_count != old->hop_count;
    for (int i = 0; !old->wanders && i < use->hop_count; i++) {
        int64_t apart = wrapping_difference(use->hops[i].offset, old->hops[i].offset);
        old->hops[i].spread =
            greatest_divisor(greatest_divisor(old->hops[i].spread, use->hops[i].spread), apart);
        old->hops[i].swept |= use->hops[i].swept || apart;
    }
}

static void add_use(struct argument_uses *uses, const struct argument_use *use) {
    for (struct argument_use *old = uses->items; old < uses->items + uses->count; old++) {
        if (old->reg == use->reg) {
            merge_uses(old, use);
            return;
        }
    }
    if (uses->count < ARGUMENT_USES_MAX)
        uses->items[uses->count++] = *use;
}

static void search_affine(struct search *search, const struct affine *address,
                          struct argument_use use);

static void search_base(struct search *search, const struct affine *affine, int32_t base,
                        struct argument_use use) {
    struct symbol symbol = values_symbol(search->routine->values, base);
    struct affine rest = affine_without(affine, base);
    struct hop *hop = first_hop(&use);
    hop->offset = wrapping_sum(hop->offset, rest.constant);
    rest.constant = hop->spread;
    hop->spread = affine_divisor(&rest);
    for (int i = 0; i < rest.count; i++)
        hop->swept |=
            values_symbol(search->routine->values, rest.terms[i].symbol).kind == SYMBOL_ITERATION;
    if (symbol.kind == SYMBOL_ENTRY &&
        register_is_argument(search->routine->function->arch, symbol.detail)) {
        use.reg = symbol.detail;
        add_use(search->uses, &use);
    } else if (symbol.kind == SYMBOL_LOAD && symbol.detail == WORD_SIZE) {
        struct affine from = values_input(search->routine->values, base, 0);
        use.wanders |= use.hop_count == HOPS_MAX;
        use.hop_count = MIN(use.hop_count + 1, HOPS_MAX);
        *first_hop(&use) = (struct hop){0};
        search_affine(search, &from, use);
    }
}

static void search_variant(struct search *search, const struct affine *affine,
                           struct argument_use use) {
    struct values *values = search->routine->values;
    bool has_base = false;
    for (int i = 0; i < affine->count; i++) {
        if (affine->terms[i].factor == 1 &&
            values_symbol(values, affine->terms[i].symbol).kind != SYMBOL_OPAQUE) {
            search_base(search, affine, affine->terms[i].symbol, use);
            has_base = true;
        }
    }
    /* String functions round a pointer to a vector's size, which hides it in an opaque value. */
    *first_hop(&use) = (struct hop){.spread = 1};
    for (int i = 0; !has_base && i < affine->count; i++) {
        struct symbol symbol = values_symbol(values, affine->terms[i].symbol);
        if (symbol.kind == SYMBOL_OPAQUE && symbol.input_count == 1 &&
            affine->terms[i].factor > 0) {
            struct affine from = values_input(values, affine->terms[i].symbol, 0);
            search_affine(search, &from, use);
        }
    }
}

static void search_affine(struct search *search, const struct affine *address,
                          struct argument_use use) {
    if (++search->expressions > EXPRESSIONS_SEARCHED_MAX)
        return;
    g_autofree struct variants *variants = g_new(struct variants, 1);
    variants_find(search->routine->values, address, variants);
    first_hop(&use)->spread = greatest_divisor(first_hop(&use)->spread, variants->step);
    first_hop(&use)->swept |= variants->step != 0;
    for (int i = 0; i < variants->count; i++)
        if (!values_on_stack(search->routine->values, &variants->expressions[i]))
            search_variant(search, &variants->expressions[i], use);
}

void arguments_find(struct routine *routine, const struct affine *address, int64_t spread,
                    struct argument_uses *uses) {
    search_affine(&(struct search){routine, uses, 0}, address,
                  (struct argument_use){.hop_count = 1, .hops = {{.spread = spread}}});
}

static int container_arguments(const char *symbol) {
    if (g_str_has_prefix(symbol, "_ZSt") && strstr(symbol, "_Rb_tree_"))
        return strstr(symbol, "rebalance") ? strstr(symbol, "insert") ? 4 : 2 : 1;
    static const char *const methods[] = {"St8_Rb_treeI", "St10_HashtableI",
                                          "St8__detail15_List_node_base"};
    for (size_t i = 0; g_str_has_prefix(symbol, "_ZN") && i < G_N_ELEMENTS(methods); i++)
        if (g_str_has_prefix(symbol + strlen("_ZN") + (symbol[3] == 'K'), methods[i]))
            return 1;
    return 0;
}

void arguments_of_container(struct routine *routine, struct argument_uses *uses) {
    const struct elf_symbol *symbol =
        ranges_find(module_symbols(routine->module)->functions, routine->start);
    for (int i = symbol ? container_arguments(symbol->name) : 0; i-- > 0;) {
        struct argument_use use = {
            .reg = routine->function->arch->arguments[i], .hop_count = 1, .wanders = true};
        bool traced = false;
        for (int k = 0; k < uses->count; k++)
            traced |= uses->items[k].reg == use.reg;
        if (!traced)
            add_use(uses, &use);
    }
}

static bool is_void_pointer(const struct data_type *type) {
    return type && type->kind == DATA_POINTER && data_type_target(type)->kind == DATA_VOID;
}

static struct flow_answer take_first_hop(const struct flow_query *call, struct affine argument,
                                         struct hop hop, bool is_last) {
    struct flow_query query = *call;
    struct affine moved = argument;
    moved.constant = wrapping_sum(moved.constant, hop.offset);
    query.spread = hop.spread;
    query.shape = is_last ? call->shape : (struct access_shape){.size = WORD_SIZE};
    if (!hop.spread && hop.offset < 0) /* a header before the object, as an allocator keeps */
        return (struct flow_answer){0};
    /* A copy steps by a vector's size, which says nothing of the elements. */
    bool is_copy = hop.spread && is_last && (hop.spread == 1 || call->shape.size > WORD_SIZE);
    struct flow_answer answer = is_copy ? (struct flow_answer){0} : flow_name(&query, &moved);
    /* The callee took the struct for the head of a larger one, and indexed an array in that. */
    if (answer.label && answer.label->object && answer.label->indexed && hop.spread && !hop.swept &&
        !reading_may_be_beside(answer.label->object,
                               &(struct displacement){.constant = hop.offset}))
        return (struct flow_answer){0};
    if (!answer.label && hop.spread && is_last)
        answer.label = flow_name_range(call, &argument);
    if (!answer.label && is_last && call->for_library) {
        const struct name *owner = flow_name(call, &argument).owner;
        answer.label = owner && is_void_pointer(owner->element)
                           ? names_label_behind(call->names, owner)
                           : NULL;
    }
    return answer;
}

static struct flow_answer take_hop(const struct flow_query *call, struct flow_answer from,
                                   struct hop hop, bool is_last) {
    const struct name *owner =
        from.label && from.label->count == 1 ? from.label->parts[0].name : NULL;
    struct displacement where = {hop.offset, hop.spread != 0, {hop.spread}, false};
    struct reading reading;
    if (from.pointee &&
        reading_make(from.pointee, true, &where,
                     is_last ? &call->shape : &(struct access_shape){.size = WORD_SIZE}, &reading))
        return (struct flow_answer){names_label(call->names, &reading, NULL, owner),
                                    reading.pointee, owner, true};
    bool contained = owner && (owner->nodes_of || owner->leaf.storage == STORAGE_NODES ||
                               (owner->leaf.storage == STORAGE_ARRAY && !from.pointee));
    return (struct flow_answer){.label = contained ? names_label_behind(call->names, owner) : NULL};
}

static const struct label *name_use(const struct flow_query *call, const struct affine *argument,
                                    const struct argument_use *use) {
    int hop = use->hop_count - 1;
    struct flow_answer answer =
        take_first_hop(call, *argument, use->hops[hop], !hop && !use->wanders);
    if (use->wanders) { /* only within a container is it plain where that leads */
        const struct name *name = answer.label ? answer.label->parts[0].name : NULL;
        bool contained = name && (name->nodes_of || name->leaf.storage == STORAGE_NODES);
        return contained ? names_label_behind(call->names, name) : NULL;
    }
    while (hop--)
        answer = take_hop(call, answer, use->hops[hop], !hop);
    return answer.label;
}

const struct label *arguments_name(const struct flow_query *call, const struct argument_uses *uses,
                                   struct argument_uses *outer) {
    const struct label *found = NULL;
    bool disputed = false, wanders = false;
    outer->count = 0;
    for (const struct argument_use *use = uses->items; use < uses->items + uses->count; use++) {
        struct affine argument;
        if (!values_register(call->routine->values, call->instruction, use->reg, &argument))
            continue;
        const struct label *label = name_use(call, &argument, use);
        disputed |= label && found && label->parts[0].name != found->parts[0].name;
        found = label ?: found;
        if (!label || label->weak)
            search_affine(&(struct search){call->routine, outer, 0}, &argument, *use);
        wanders |= use->wanders;
    }
    if (!found && wanders)
        arguments_of_container(call->routine, outer);
    if (disputed)
        outer->count = 0;
    return disputed ? NULL : found;
}
