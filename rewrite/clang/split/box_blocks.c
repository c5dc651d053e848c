/* An object that owns its cold members must be constructed, assigned and destroyed, so the C
 * library's functions on whole objects give way to templates that do that. */
#include "rewrite/clang/edits/alignment.h"
#include "rewrite/clang/split/split.h"

enum helper { RESIZE, FREE, MOVE, CLEAR };

static const struct {
    const char *verb, *code;
} HELPERS[] = {
    [RESIZE] =
        {"resize",
         "// As realloc, for objects that own memory. Their number lies before them.\n"
         "template <class T> T *$R(T *old, size_t size) {\n"
         "\tconst size_t gap = alignof(max_align_t), room = old ? ((size_t *)old)[-1] : 0;\n"
         "\tsize_t count = size / sizeof(T);\n"
         "\tif (count && count <= room && count >= room / 2)\n\t\treturn old;\n"
         "\tcount = count > room && count - room < room / 2 ? room + room / 2 : count;\n"
         "\tchar *block = count || !old ? (char *)malloc(gap + count * sizeof(T)) : nullptr;\n"
         "\tif (!block && count)\n\t\treturn nullptr;\n"
         "\tT *all = block ? (T *)(block + gap) : nullptr;\n"
         "\tif (all)\n\t\t((size_t *)all)[-1] = count;\n"
         "\tfor (size_t i = 0; i < count; i++)\n\t\tnew (all + i) T(i < room ? static_cast<T "
         "&&>(old[i]) : T());\n"
         "\tfor (size_t i = 0; i < room; i++)\n\t\told[i].~T();\n"
         "\tfree(old ? (char *)old - gap : nullptr);\n"
         "\treturn all;\n}"},
    [FREE] = {"free", "template <class T> void $F(T *all) {\n\tif (all)\n\t\t$R(all, 0);\n}"},
    [MOVE] = {"move", "// As memmove, for objects that own memory.\n"
                      "template <class T> void *$M(T *to, const T *from, size_t size) {\n"
                      "\tfor (size_t count = size / sizeof(T), i = 0; i < count; i++) {\n"
                      "\t\tsize_t at = (size_t)to < (size_t)from ? i : count - 1 - i;\n"
                      "\t\tto[at] = from[at];\n\t}\n"
                      "\treturn to;\n}"},
    [CLEAR] = {"clear", "// As memset to 0, for objects that own memory.\n"
                        "template <class T> void *$C(T *all, int, size_t size) {\n"
                        "\tfor (size_t i = 0; i < size / sizeof(T); i++)\n\t\tall[i] = T();\n"
                        "\treturn all;\n}"},
};

static const char *name_of(const struct split *split, enum helper helper) {
    return new_name(split->program, HELPERS[helper].verb, "objects");
}

static const char *use(const struct split *split, enum helper helper) {
    g_autoptr(GString) code = g_string_new(HELPERS[helper].code);
    for (int other = 0; other <= CLEAR; other++)
        g_string_replace(code, phrase("$%c", "RFMC"[other]), name_of(split, other), 0);
    if (helper == FREE)
        use(split, RESIZE);
    add_include(split->edits, split->target->definition, "stddef.h");
    if (helper == RESIZE) {
        add_include(split->edits, split->target->definition, "stdlib.h");
        add_include(split->edits, split->target->definition, "new");
    }
    add_definition(split->edits, split->target->definition, code->str);
    const char *type = split_type_name(split, 0), *scope_end = g_strrstr(type, "::");
    return phrase("%.*s%s", scope_end ? (int)(scope_end + 2 - type) : 0, type,
                  name_of(split, helper));
}

/* The objects then start as zeros, as a type with no initialisers of its own gives them. */
static bool is_plain(const struct split *split, const struct ctype *type) {
    return type && type->record && type->record->is_pod && target_lies_in(split->target, type) &&
           type->record->align <= 16;
}

static void box_entry(const struct split *split, const struct node *entry) {
    struct edits *edits = split->edits;
    const struct node *call = uncast(entry),
                      *whole = is_written_out(entry) ? entry : dressed(entry);
    const struct allocator *allocator =
        calls(call, "malloc calloc realloc") ? allocator_of(call) : NULL;
    const struct node *count = allocator ? argument(call, allocator->count) : NULL,
                      *size = allocator ? argument(call, allocator->size) : NULL;
    /* A template serves other types too, and libclang does not show its destructor. */
    bool is_in_template = function_of(entry) && function_of(entry)->is_instance;
    if (entry->kind == NODE_NEW || !allocator || is_in_template ||
        !is_plain(split, entry->type->inner) ||
        !(is_whole_objects(split->target, size) ||
          (count && is_whole_objects(split->target, count)))) {
        refuse(edits, entry,
               "this %s is made in raw memory, so it may not be constructed and destroyed",
               split->target->name);
        return;
    }
    const char *type = entry->type->inner == split->target->record->type ? split_type_name(split, 0)
                                                                         : entry->type->inner->name;
    edit_node(edits, whole, "%s<%s>(%s, %s)", use(split, RESIZE), type,
              allocator->old == NONE ? "nullptr"
                                     : quote_node(edits, uncast(argument(call, allocator->old))),
              count ? phrase("%s * %s", quote_term(edits, count), quote_term(edits, size))
                    : quote_node(edits, size));
}

static void box_exit(const struct split *split, const struct node *exit) {
    const struct node *call = with_casts(exit)->parent;
    const struct ctype *object = pointee_of(exit->last->type);
    bool is_argument = argument_index(exit) != NONE && exit->is_implicit && is_plain(split, object);
    bool is_whole =
        is_argument && flow_reaches(split->pins->sizes, call->last) &&
        pointee_of(argument(call, 0)->last ? argument(call, 0)->last->type : exit->type) == object;
    if (is_argument && calls(call, "free"))
        edit(split->edits, callee_span(call), "%s", use(split, FREE));
    else if (is_whole && calls(call, "memset") && is_zero(argument(call, 1)))
        edit(split->edits, callee_span(call), "%s", use(split, CLEAR));
    else if (is_whole && calls(call, "memcpy memmove") &&
             element_of(bare(argument(call, 1))->type->inner) == object)
        edit(split->edits, callee_span(call), "%s", use(split, MOVE));
    /* An object may be moved as bytes, since nothing points back at it. */
    else if (!(is_argument && calls(call, "realloc qsort bsearch")) && split_fate_of(split, exit))
        refuse(split->edits, exit,
               "%s may be copied or freed as bytes, which an object that owns its cold members "
               "cannot be",
               split->target->name);
}

void box_blocks(const struct split *split) {
    split_refuse_strays(split);
    POINTERS(const struct node, entry, split->pins->entries) {
        if (!split->edits->refusal && !split_is_old_object(split, entry))
            box_entry(split, entry);
    }
    POINTERS(const struct node, exit, split->pins->exits) {
        if (!split->edits->refusal)
            box_exit(split, exit);
    }
}
