/* Asks for huge pages where a block is allocated, since they come only with its first touch. */
#include "rewrite/clang/access/access.h"
#include "rewrite/clang/tree/elements.h"
#include "rewrite/clang/uses/effects.h"
#include "rewrite/clang/uses/origins.h"

static const char *define_helper(const struct task *task, const struct node *user) {
    const char *name = new_name(task->program, "with", "huge_pages");
    add_include(task->edits, user, "sys/mman.h");
    add_definition(
        task->edits, user,
        phrase(
            "/* Asks for huge pages for those that lie wholly within the block. */\n"
            "%s void *%s(void *block, size_t size) {\n"
            "\tconst size_t huge = (size_t)2 << 20, skipped = -(size_t)block %% huge;\n"
            "\tif (block && block != MAP_FAILED && size >= skipped + huge)\n"
            "\t\tmadvise((char *)block + skipped, (size - skipped) / huge * huge, MADV_HUGEPAGE);\n"
            "\treturn block;\n}",
            helper_prefix(user->span.source), name));
    return name;
}

static bool advise_origin(const struct task *task, const struct origin *origin) {
    struct edits *edits = task->edits;
    const struct node *node = origin->node;
    const struct allocator *allocator = origin->kind == ORIGIN_CALL ? allocator_of(node) : NULL;
    const struct symbol *array =
        origin->kind == ORIGIN_STORAGE && node->kind == NODE_NAME ? named_by(node) : NULL;
    if (array && array->is_static && array->declarations && !function_of(array->declarations)) {
        add_after(edits, array->declarations,
                  phrase("\n__attribute__((constructor)) static void %s(void) {\n\t%s((void *)&%s, "
                         "sizeof %s);\n}",
                         new_name(task->program, array->name, "advise"),
                         define_helper(task, array->declarations), array->name, array->name));
        return true;
    }
    if (!allocator || calls(node, "alloca posix_memalign") || !is_written_out(node))
        return false;
    const struct node *size = argument(node, allocator->size),
                      *count = argument(node, allocator->count);
    if (side_effect_of(task->program, size) != SIDE_EFFECT_NONE ||
        (count && side_effect_of(task->program, count) != SIDE_EFFECT_NONE))
        return false;
    edit(edits, node->span, "%s(%s, %s)", define_helper(task, node), quote(node->span),
         count ? phrase("(size_t)%s * %s", quote_operand(edits, count), quote_term(edits, size))
               : quote_node(edits, size));
    return true;
}

static bool advise_pointer(const struct task *task, const struct node *pointer) {
    SCOPED(origins) origins = origins_of(task->program, pointer, (struct origin_clues){0});
    bool is_done = false;
    ARRAY_EACH(struct origin, origin, origins->found) {
        /* An array within a struct lies where that does. */
        const struct node *outer = origin->node;
        while (origin->kind == ORIGIN_STORAGE && outer->kind == NODE_MEMBER &&
               !pointee_of(outer->first->type))
            outer = bare(outer->first);
        origin->node = outer;
        is_done |= origin->kind == ORIGIN_STORAGE && outer->kind == NODE_MEMBER &&
                           outer->first != pointer && pointer->type->shape == SHAPE_ARRAY
                       ? advise_pointer(task, outer->first)
                       : advise_origin(task, origin);
    }
    return is_done;
}

/* The pointers by which the costly lines reach a member. */
static bool advise_objects(const struct task *task, const struct field *field,
                           const struct symbol *member) {
    bool is_done = false;
    USES(use, member) {
        const struct node *object = use;
        while (object->kind == NODE_MEMBER && !pointee_of(object->first->type))
            object = bare(object->first);
        LIST_EACH(site, field->sites) {
            if (object->first && covers_line(use, task->profile->sites.items[*site].source))
                is_done |= advise_pointer(task, object->first);
        }
    }
    return is_done;
}

void advise_huge_pages(const struct task *task) {
    const struct field *field = NULL;
    /* The source does not name the pointer to a vtable. */
    LIST_EACH(index, task->change->fields) {
        if (!field || g_str_has_suffix(field->name, "<vptr>"))
            field = &task->profile->fields.items[*index];
    }
    const struct symbol *symbol = field ? symbol_of_field(task, field) : NULL;
    if (!symbol)
        return;
    bool is_done = field->kind == FIELD_MEMBER && symbol->type->shape != SHAPE_ARRAY &&
                   advise_objects(task, field, symbol);
    for (const struct node *use = field->kind == FIELD_MEMBER && symbol->type->shape != SHAPE_ARRAY
                                      ? NULL
                                      : symbol->uses;
         use && !is_done; use = use->next_of_symbol)
        is_done = use->kind != NODE_DESIGNATOR && advise_pointer(task, use);
    if (!is_done)
        refuse(task->edits, symbol->declarations,
               "%s lies neither in a global nor in a block from malloc or mmap; "
               "GLIBC_TUNABLES=glibc.malloc.hugetlb=1 needs no edit",
               field->name);
}
