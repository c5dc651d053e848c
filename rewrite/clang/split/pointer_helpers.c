#include "rewrite/clang/edits/listing.h"
#include "rewrite/clang/split/pointer.h"

/* In the code, $T is the type, $C its cold struct, $m the member that points there, and $0 and on
 * are the helpers. */
static const struct {
    const char *name, *result, *code;
    unsigned needs;
} HELPERS[] = {
    [LINK] = {"link", "$T *",
              "($T *all, $C *parts, size_t count, int keeps_values) {\n"
              "\tfor (size_t i = 0; i < count; i++) {\n"
              "\t\tif (keeps_values && all[i].$m)\n"
              "\t\t\tmemmove(&parts[i], all[i].$m, sizeof *parts);\n"
              "\t\telse if (keeps_values)\n"
              "\t\t\tmemset(&parts[i], 0, sizeof *parts);\n"
              "\t\tall[i].$m = &parts[i];\n"
              "\t}\n"
              "\treturn all;\n}",
              0},
    [ATTACH] = {"attach", "$T *",
                "(void *block, size_t count) {\n"
                "\t$T *all = block;\n"
                "\treturn all ? $0(all, ($C *)(void *)(all + count), count, 0) : NULL;\n}",
                1 << LINK},
    [ASSIGN] = {"assign", "$T ",
                "($T *to, $T from) {\n"
                "\t*to->$m = *from.$m;\n"
                "\tfrom.$m = to->$m;\n"
                "\treturn *to = from;\n}",
                0},
    [CLONE] = {"clone", "$T ",
               "($T from, $C *room) {\n"
               "\t*room = *from.$m;\n"
               "\tfrom.$m = room;\n"
               "\treturn from;\n}",
               0},
    [MOVE] = {"move", "void *",
              "($T *to, const $T *from, size_t size) {\n"
              "\tsize_t count = size / sizeof *to;\n"
              "\t$C *parts = count ? memmove(to->$m, from->$m, count * sizeof *parts) : NULL;\n"
              "\treturn $0(memmove(to, from, size), parts, count, 0);\n}",
              1 << LINK},
    [FILL] = {"fill", "void *",
              "($T *all, int byte, size_t size) {\n"
              "\tsize_t count = size / sizeof *all;\n"
              "\t$C *parts = count ? memset(all->$m, byte, count * sizeof *parts) : NULL;\n"
              "\treturn $0(memset(all, byte, size), parts, count, 0);\n}",
              1 << LINK},
    [SORT] = {"sort", "void ",
              "($T *all, size_t count, size_t size, int (*compare)(const void *, const void *)) {\n"
              "\t$C *parts = count ? all->$m : NULL;\n"
              "\tqsort(all, count, size, compare);\n"
              "\t/* The cold members follow, a cycle at a time. */\n"
              "\tfor (size_t first = 0, at = 0; first < count; at = ++first) {\n"
              "\t\t$C held = parts[first];\n"
              "\t\twhile (all[at].$m != &parts[first]) {\n"
              "\t\t\tsize_t next = (size_t)(all[at].$m - parts);\n"
              "\t\t\tparts[at] = parts[next];\n"
              "\t\t\tall[at].$m = &parts[at];\n"
              "\t\t\tat = next;\n"
              "\t\t}\n"
              "\t\tparts[at] = held;\n"
              "\t\tall[at].$m = &parts[at];\n"
              "\t}\n}",
              0},
    [RESIZE] =
        {"resize", "$T *",
         "($T *old, size_t count) {\n"
         "\t/* The objects end where their cold members start. */\n"
         "\tsize_t room = old ? (size_t)(($T *)(void *)old->$m - old) : 0;\n"
         "\tif (count && count <= room && count >= room / 2)\n"
         "\t\treturn old;\n"
         "\tsize_t kept = count < room ? count : room;\n"
         "\troom = count > room && count - room < room / 2 ? room + room / 2 : count + !count;\n"
         "\t$T *all = $1(calloc(room, sizeof($T) + sizeof($C)), room);\n"
         "\tif (all && old) {\n"
         "\t\t$4(all, old, kept * sizeof *all);\n"
         "\t\tfree(old);\n"
         "\t}\n"
         "\treturn all;\n}",
         1 << LINK | 1 << ATTACH | 1 << MOVE},
};

/* "game_state_link" for GameState. */
static const char *function_name(const struct pointing *pointing, const char *type,
                                 const char *verb) {
    g_autoptr(GString) stem = g_string_new(NULL);
    const char *name = strrchr(type, ' ') ? strrchr(type, ' ') + 1 : type;
    for (const char *at = name; *at; at++)
        g_string_append_printf(
            stem, at > name && g_ascii_isupper(*at) && g_ascii_islower(at[-1]) ? "_%c" : "%c",
            g_ascii_tolower(*at));
    g_string_truncate(stem, stem->len - g_str_has_suffix(stem->str, "_"));
    return new_name(pointing->split->program, stem->str, verb);
}

static const char *helper_name(const struct pointing *pointing, enum helper helper) {
    return function_name(pointing, pointing->split->arrangement->names[0], HELPERS[helper].name);
}

const char *use_helper(struct pointing *pointing, enum helper helper) {
    pointing->helpers |= 1 << helper | HELPERS[helper].needs;
    return helper_name(pointing, helper);
}

static const char *holder_call(struct pointing *pointing, const struct ctype *holder,
                               const char *pointer, const char *count, const char *adopts) {
    if (!g_ptr_array_find(pointing->linked, holder, NULL))
        g_ptr_array_add(pointing->linked, (void *)holder);
    return phrase("%s(%s, %s, %s)", function_name(pointing, holder->name, "link"), pointer, count,
                  adopts);
}

const char *link_holders(struct pointing *pointing, const struct ctype *holder, const char *pointer,
                         const char *count, bool adopts) {
    return holder_call(pointing, holder, pointer, count, adopts ? "1" : "0");
}

const char *link_object(struct pointing *pointing, const struct ctype *type, const char *name,
                        const char *parts, const char *adopts) {
    const struct ctype *element = element_of(type);
    bool is_array = type->shape == SHAPE_ARRAY, is_flat = is_array && type->inner == element;
    const char *count = is_array ? phrase("sizeof %s / sizeof(%s)", name, element->name) : "1";
    const char *first = !is_array ? phrase("&%s", name)
                        : is_flat ? name
                                  : phrase("(%s *)%s", element->name, name);
    if (!target_is(pointing->split->target, element))
        return holder_call(pointing, element, first, count, adopts);
    return phrase("%s(%s, %s, %s, %s)", use_helper(pointing, LINK), first, parts, count, adopts);
}

static void check_holder(const struct pointing *pointing, const struct composite *holder,
                         const struct node *definition) {
    const struct split *split = pointing->split;
    const struct symbol *last = holder->fields.items[holder->fields.count - 1];
    if (holder->is_union || function_of(definition) || definition->parent ||
        strchr(holder->type->name, '(') || !last->width || holder->fields.count > MEMBERS_MAX) {
        refuse(pointing->edits, definition,
               "%s lies in a union, or in a struct that is unnamed, nested or open-ended, where "
               "its cold members would have no place",
               split->target->name);
        return;
    }
    SCOPED(target) target = target_new(split->program, holder, holder->type->name);
    SCOPED(pins) pins = pins_find(target);
    const char *reason = pins->hazards->len ? pins->hazards->pdata[0] : pins->keeps_size ?: pins->cannot_grow ?: pins->cannot_split;
    if (reason)
        refuse_for(pointing->edits, reason);
}

/* How many objects a field has, as its declaration counts them. */
static const char *length_of(struct edits *edits, const struct symbol *field) {
    const struct node *length = field->declarations ? field->declarations->first : NULL;
    if (field->type->shape == SHAPE_ARRAY && field->type->inner->record && length &&
        length == field->declarations->last && is_written_out(length))
        return quote_node(edits, length);
    return phrase("%" G_GINT64_FORMAT, field->type->size / element_of(field->type)->size);
}

/* The cold members go to the end of the struct, so that its lists fill what they did. */
static void extend_holder(struct pointing *pointing, const struct composite *holder,
                          const struct node *definition) {
    const struct split *split = pointing->split;
    const char *first = NULL;
    LIST_EACH(field, holder->fields) {
        if (!target_is(split->target, element_of((*field)->type)))
            continue;
        const char *name = new_name(split->program, (*field)->name, pointing->member);
        add_after(pointing->edits, definition->last,
                  phrase("%s %s[%s];", pointing->cold, name, length_of(pointing->edits, *field)));
        first = first ?: name;
    }
    /* A list that names one member draws no warning about those that it leaves out. */
    POINTERS(const struct node, list, first ? split->program->nodes : NULL) {
        if (list->kind == NODE_LIST && list->type == holder->type && list->first &&
            list->last->kind != NODE_DESIGNATED && !list_is_all_zero(list) && !list->is_implicit &&
            !list->starts_in_macro)
            edit(pointing->edits, list->last->span, "%s, .%s = {{0}}", quote(list->last->span),
                 first);
        else if (list->kind == NODE_LIST && list->type == holder->type && list->is_implicit &&
                 !list_is_all_zero(list))
            refuse(pointing->edits, list, "this list leaves out the braces of %s",
                   holder->type->name);
    }
}

static void define_link(struct pointing *pointing, const struct ctype *holder) {
    const struct split *split = pointing->split;
    g_autoptr(GString) body = g_string_new(NULL);
    LIST_EACH(field, holder->record->fields) {
        const char *parts =
            phrase("all[i].%s", new_name(split->program, (*field)->name, pointing->member));
        if (target_lies_in(split->target, (*field)->type))
            g_string_append_printf(body, "\t\t%s;\n",
                                   link_object(pointing, (*field)->type,
                                               phrase("all[i].%s", (*field)->name), parts,
                                               "keeps_values"));
    }
    const struct node *definition = definition_of(split->program, holder->record);
    if (definition)
        add_after(pointing->edits, definition,
                  phrase("\nstatic inline %s *%s(%s *all, size_t count, int keeps_values) {\n\tfor "
                         "(size_t i = 0; all && i < count; i++) {\n%s\t}\n\treturn all;\n}",
                         holder->name, function_name(pointing, holder->name, "link"), holder->name,
                         body->str));
}

void define_helpers(struct pointing *pointing) {
    const struct split *split = pointing->split;
    POINTERS(const struct composite, record, split->program->records) {
        const struct node *definition =
            target_lies_in(split->target, record->type) && !target_is(split->target, record->type)
                ? definition_of(split->program, record)
                : NULL;
        if (definition && !pointing->edits->refusal)
            check_holder(pointing, record, definition);
        if (definition && !pointing->edits->refusal)
            extend_holder(pointing, record, definition);
    }
    POINTERS(const struct ctype, holder, pointing->linked) {
        define_link(pointing, holder);
    }
    for (int helper = 0; helper < HELPER_COUNT; helper++) {
        g_autoptr(GString) code = g_string_new(NULL);
        g_string_printf(code, "\nstatic inline %s%s%s", HELPERS[helper].result,
                        helper_name(pointing, helper), HELPERS[helper].code);
        for (int other = 0; other < HELPER_COUNT; other++)
            g_string_replace(code, phrase("$%d", other), helper_name(pointing, other), 0);
        g_string_replace(code, "$T", split_type_name(split, 0), 0);
        g_string_replace(code, "$C", pointing->cold, 0);
        g_string_replace(code, "$m", pointing->member, 0);
        if (pointing->helpers & 1 << helper)
            add_after(split->edits, split->target->definition, code->str);
    }
    if (pointing->helpers & (1 << SORT | 1 << RESIZE))
        add_include(split->edits, split->target->definition, "stdlib.h");
    if (pointing->helpers & 1 << LINK)
        add_include(split->edits, split->target->definition, "string.h");
}
