#include "rewrite/clang/edits/alignment.h"

#include "core/machine/geometry.h"
#include "rewrite/clang/edits/style.h"
#include "rewrite/clang/tree/elements.h"
#include "rewrite/clang/uses/effects.h"

/* aligned_alloc came with C11 and C++17; memalign has always been there. */
static const char *aligned_allocator(const struct node *user, struct edits *edits) {
    const struct file *source = user->span.source;
    bool is_old = source->in_old_c || source->in_old_cxx;
    add_include(edits, user, is_old ? "malloc.h" : source->in_c ? "stdlib.h" : "cstdlib");
    return is_old ? "memalign" : "aligned_alloc";
}

static const char *define_helper(const struct node *user, const char *stem, uint32_t align,
                                 const char *parameters, const char *body, struct edits *edits) {
    const char *name = new_name(edits->program, stem, phrase("aligned_%u", align));
    add_definition(
        edits, user,
        phrase("%s void *%s(%s) {\n%s}", helper_prefix(user->span.source), name, parameters, body));
    return name;
}

static const char *malloc_helper(const struct node *user, uint32_t align, struct edits *edits) {
    return define_helper(
        user, "malloc", align, "size_t size",
        phrase("\treturn size > (size_t)-%u ? NULL : %s(%u, (size + %u) / %u * %u);\n", align,
               aligned_allocator(user, edits), align, align - 1, align, align),
        edits);
}

static const char *calloc_helper(const struct node *user, uint32_t align, struct edits *edits) {
    add_include(edits, user, "string.h");
    return define_helper(
        user, "calloc", align, "size_t count, size_t size",
        phrase("\tvoid *block = size && count > (size_t)-1 / size ? NULL : %s(count * size);\n"
               "\treturn block ? memset(block, 0, count * size) : NULL;\n",
               malloc_helper(user, align, edits)),
        edits);
}

static const char *realloc_helper(const struct node *user, uint32_t align, struct edits *edits) {
    add_include(edits, user, "malloc.h");
    add_include(edits, user, "string.h");
    return define_helper(
        user, "realloc", align, "void *old, size_t size",
        phrase("\tsize_t room = old ? malloc_usable_size(old) : 0;\n"
               "\tvoid *block;\n"
               "\tif (!size)\n\t\treturn realloc(old, size);\n"
               "\tif (size <= room && size >= room / 2)\n\t\treturn old;\n"
               "\t/* Half as much again, so that growing in small steps takes few copies. */\n"
               "\tblock = %s(size > room && size - room < room / 2 ? room + room / 2 : size);\n"
               "\tif (block && old) {\n\t\tmemcpy(block, old, size < room ? size : "
               "room);\n\t\tfree(old);\n\t}\n"
               "\treturn block;\n",
               malloc_helper(user, align, edits)),
        edits);
}

/* One token for another, within a function that may be copied. */
struct renaming {
    struct span span;
    const char *text;
};

struct span callee_span(const struct node *call) {
    const struct tokens *tokens = call->spot.source->tokens;
    int32_t first = call->spot.index;
    first -= token_is(tokens, first - 1, "::");
    first -= first < call->spot.index && token_is(tokens, first - 1, "std");
    return span_of_tokens(call->spot.source, first, call->spot.index);
}

static bool is_aligned_already(const struct node *call, uint32_t align) {
    const struct allocator *allocator = allocator_of(call);
    int64_t value;
    if (calls(call, "mmap mmap64 mremap valloc"))
        return true;
    if (allocator->align == NONE)
        return false;
    const struct node *given = uncast(argument(call, allocator->align));
    bool is_alignof =
        given->kind == NODE_EXPRESSION && given->spot.source &&
        token_among(given->spot.source->tokens, given->spot.index, "alignof _Alignof __alignof__");
    return is_alignof || (value_of(given, &value) && value >= align);
}

/* `user` is where helpers must be known. */
static struct renaming align_call(const struct node *call, const struct node *user, uint32_t align,
                                  bool is_multiple, struct edits *edits) {
    const struct allocator *allocator = allocator_of(call);
    const struct node *size = argument(call, allocator->size);
    if (calls(call, "calloc realloc") ||
        (calls(call, "malloc") && (!is_multiple || call->starts_in_macro)))
        return (struct renaming){callee_span(call),
                                 (calls(call, "calloc")    ? calloc_helper
                                  : calls(call, "realloc") ? realloc_helper
                                                           : malloc_helper)(user, align, edits)};
    if (calls(call, "malloc"))
        return (struct renaming){call->span, phrase("%s(%u, %s)", aligned_allocator(user, edits),
                                                    align, quote_node(edits, size))};
    if (calls(call, "aligned_alloc") && !is_multiple)
        return (struct renaming){call->span, phrase("%s(%s)", malloc_helper(user, align, edits),
                                                    quote_node(edits, size))};
    int64_t value;
    if (allocator->align != NONE && value_of(argument(call, allocator->align), &value) &&
        is_written_out(argument(call, allocator->align)))
        return (struct renaming){argument(call, allocator->align)->span, phrase("%u", align)};
    refuse(edits, call, "%s cannot be shown to give memory that is aligned to %u bytes",
           call->symbol->name, align);
    return (struct renaming){call->span, ""};
}

static const char *renamed(struct span whole, struct renaming first, struct renaming second) {
    const char *text = phrase(
        "%s%s", quote((struct span){whole.source, whole.start, first.span.start}), first.text);
    if (!second.text)
        return phrase("%s%s", text, quote((struct span){whole.source, first.span.end, whole.end}));
    return phrase("%s%s", text,
                  renamed((struct span){whole.source, first.span.end, whole.end}, second,
                          (struct renaming){0}));
}

/* A wrapper such as xmalloc serves other types too, so it gets an aligned twin. */
static struct renaming clone_wrapper(const struct node *call, const struct node *body,
                                     struct renaming inner, uint32_t align, struct edits *edits) {
    const char *name = new_name(edits->program, call->symbol->name, phrase("aligned_%u", align));
    DECLARATIONS(declaration, call->symbol) {
        struct file *source = declaration->span.source;
        struct renaming own = {span_of_spot(declaration->spot), name};
        if (declaration->spot.source != source || own.span.start < declaration->span.start ||
            (declaration == body &&
             (inner.span.source != source || inner.span.start < own.span.end ||
              inner.span.end > body->span.end))) {
            refuse(edits, declaration, "the code to change lies in a macro");
            continue;
        }
        struct span whole =
            span_of_tokens(source, statement_start(declaration), last_token(declaration));
        if (declaration == body)
            edit(edits, (struct span){source, whole.end, whole.end}, "\n\n%s%s",
                 indentation(source, whole.start), renamed(whole, own, inner));
        else
            add_after(edits, declaration, phrase("%s;", renamed(whole, own, (struct renaming){0})));
    }
    return (struct renaming){span_of_spot(call->spot), name};
}

static bool can_clone(const struct node *call, const struct node *body) {
    unsigned allocations = 0;
    DESCENDANTS(node, body) {
        if (node->kind == NODE_VARIABLE && node->symbol->is_static)
            return false;
        allocations += node->kind == NODE_CALL && is_untyped(node->type) &&
                       !calls(node, "memset memcpy memmove strerror");
    }
    return call->symbol->uses->next_of_symbol && !call->symbol->is_provided &&
           !call->symbol->is_virtual && allocations == 1 &&
           !g_str_has_prefix(call->symbol->name, "operator");
}

/* A wrapper that is left with no caller would draw a warning, so it is changed itself. */
static bool serves_others(const struct node *call) {
    USES(use, call->symbol) {
        if (use->kind != NODE_CALL || with_casts(use)->type != with_casts(call)->type)
            return true;
    }
    return false;
}

void align_origin(const struct origin *origin, uint32_t align, bool is_multiple, const char *what,
                  struct edits *edits) {
    const struct node *node = origin->node;
    const struct symbol *storage = origin->kind == ORIGIN_STORAGE ? named_by(node) : NULL;
    const struct node *entry = origin->wrapper_count ? origin->wrappers[0] : node;
    if (origin->arithmetic) {
        refuse(edits, origin->arithmetic,
               "%s is cut from a pool, which cannot be shown to align it to %u bytes", what, align);
    } else if (storage && storage->declarations && !storage->declarations->next_of_symbol &&
               storage->kind != SYMBOL_PARAMETER) {
        const struct node *declaration = storage->declarations;
        struct spot first = {declaration->span.source, statement_start(declaration)};
        bool follows_type =
            token_among(first.source->tokens, first.index, "alignas _Alignas") &&
            token_is_word(first.source->tokens, first.index + 2) &&
            strstr(phrase("%.*s", (int)(declaration->span.end - span_of_spot(first).start),
                          first.source->tokens->text + span_of_spot(first).start),
                   strrchr(what, ':') ? strrchr(what, ':') + 1 : what);
        if (storage->kind == SYMBOL_FIELD && !follows_type)
            refuse(edits, node, "%s lies in %s, which cannot be shown to be aligned to %u bytes",
                   what, storage->name, align);
        else if (!follows_type)
            align_at(edits, first, align, false);
    } else if (origin->kind != ORIGIN_CALL || !allocator_of(node)) {
        refuse(edits, entry, "this memory for %s cannot be shown to be aligned to %u bytes", what,
               align);
    } else if (!is_aligned_already(node, align)) {
        struct renaming renaming =
            align_call(node, node, align, is_multiple && !origin->wrapper_count, edits);
        const struct node *inner = node;
        uint32_t shared = 0;
        for (uint32_t i = 0; i < origin->wrapper_count; i++)
            shared = shared || !serves_others(origin->wrappers[i]) ? shared : i + 1;
        for (uint32_t i = origin->wrapper_count;
             shared && i >= shared && !origin->is_stored && !inner->starts_in_macro &&
             can_clone(origin->wrappers[i - 1], function_of(inner));
             i--) {
            renaming =
                clone_wrapper(origin->wrappers[i - 1], function_of(inner), renaming, align, edits);
            inner = origin->wrappers[i - 1];
        }
        edit(edits, renaming.span, "%s", renaming.text);
    }
}

bool is_whole_objects(const struct target *target, const struct node *size) {
    size = uncast(size);
    return target_is_measured_by(target, size) ||
           (is_binary(size, "*") &&
            (is_whole_objects(target, size->first) || is_whole_objects(target, size->last)));
}

/* The constant part of a size. */
static bool header_size(const struct target *target, const struct node *size, int64_t *value) {
    int64_t left, right;
    size = uncast(size);
    if (is_whole_objects(target, size))
        return !(*value = 0);
    if (!is_binary(size, "+"))
        return value_of(size, value);
    return header_size(target, size->first, &left) && header_size(target, size->last, &right) &&
           (*value = left + right, true);
}

/* A flexible array moves further back, so its block must have room for that. */
static void check_header(const struct pins *pins, const struct node *entry, const struct node *size,
                         uint32_t align, struct edits *edits) {
    const struct composite *holder = element_of(entry->type->inner)->record;
    const struct symbol *last =
        holder->fields.count ? holder->fields.items[holder->fields.count - 1] : NULL;
    if (!last || last->width || !target_lies_in(pins->target, last->type))
        return;
    DESCENDANTS(node, only_value_of(pins->target->program, named_by(size)) ?: size) {
        if ((node->kind == NODE_SIZEOF && node->operand == holder->type) ||
            node->kind == NODE_OFFSETOF)
            return;
    }
    int64_t room, needed = (last->bit / 8 + align - 1) / align * align;
    if (!header_size(pins->target, size, &room) || room < needed)
        refuse(edits, size,
               "this size may have no room for the %" G_GINT64_FORMAT " bytes before %s", needed,
               last->name);
}

static void align_entry(const struct pins *pins, const struct node *entry, uint32_t align,
                        struct edits *edits) {
    const struct target *target = pins->target;
    SCOPED(origins)
    origins = origins_of(target->program, entry->kind == NODE_NEW ? entry->first : entry->last,
                         pins_clues(pins));
    if (entry->kind == NODE_NEW && !origins->found->len && named_by(entry->first) &&
        is_untyped(named_by(entry->first)->type))
        refuse(edits, entry, "this memory for %s cannot be shown to be aligned to %u bytes",
               target->name, align);
    ARRAY_EACH(const struct origin, origin, origins->found) {
        const struct allocator *allocator =
            origin->kind == ORIGIN_CALL ? allocator_of(origin->node) : NULL;
        /* A library hands back what it was given, unless it is asked for the target's size. */
        bool is_cookie = origin->kind == ORIGIN_CALL && !allocator &&
                         !pins_is_given_size(pins, origin->node) && origin->node->type->inner &&
                         origin->node->type->inner->shape == SHAPE_VOID && origin->node->symbol &&
                         origin->node->symbol->is_system;
        if (!pins_owns(pins, origin) || is_cookie)
            continue;
        const struct node *size = allocator ? argument(origin->node, allocator->size) : NULL;
        if (size && !origin->wrapper_count)
            check_header(pins, entry, size, align, edits);
        if (size && calls(origin->node, "aligned_alloc") && !is_whole_objects(target, size) &&
            is_aligned_already(origin->node, align))
            continue;
        if (align > MALLOC_ALIGN || !allocator || origin->arithmetic)
            align_origin(origin, align, size && is_whole_objects(target, size), target->name,
                         edits);
    }
}

const char *rounded_size(const struct node *size, const char *text) {
    int64_t align;
    const struct node *value = uncast(size);
    bool is_plain = value->kind == NODE_SIZEOF || value->kind == NODE_NAME ||
                    (is_binary(value, "*") && !is_binary(uncast(value->first), "/"));
    if (!calls(size->parent, "aligned_alloc") || argument_index(size) != 1 || !is_plain ||
        !value_of(argument(size->parent, 0), &align))
        return text;
    return phrase("(%s + %" G_GINT64_FORMAT ") / %" G_GINT64_FORMAT " * %" G_GINT64_FORMAT, text,
                  align - 1, align, align);
}

void round_allocations(const struct pins *pins, uint64_t size, struct edits *edits) {
    POINTERS(const struct node, call,
             (int64_t)size == pins->target->record->type->size ? NULL
                                                               : pins->target->program->nodes) {
        int64_t align;
        if (!calls(call, "aligned_alloc") || !pins_is_given_size(pins, call) ||
            !is_written_out(call->last) || !value_of(argument(call, 0), &align) ||
            (size && align > 0 && size % align == 0))
            continue;
        const char *text = rounded_size(call->last, quote(call->last->span));
        if (text != quote(call->last->span))
            edit(edits, call->last->span, "%s", text);
    }
}

static bool has_own_new(const struct program *program, const struct ctype *type) {
    POINTERS(const struct symbol, symbol, program->symbols) {
        if (symbol->owner && g_str_has_prefix(symbol->name, "operator new") &&
            (symbol->owner->type == type || derives_from(type, symbol->owner->type)))
            return true;
    }
    return false;
}

static void check_new(const struct target *target, const struct node *node, uint32_t align,
                      struct edits *edits) {
    const struct ctype *type = element_of(node->type->inner);
    if (node->first && is_untyped(node->first->type))
        return;
    const struct tokens *tokens = node->span.source->tokens;
    bool is_placed = token_is(tokens, node->spot.index + 1, "(") && node->first &&
                     !is_std(node->first->type, "nothrow_t") &&
                     first_token(node->first) == node->spot.index + 2;
    if (is_placed || has_own_new(target->program, type))
        refuse(edits, node,
               "%s has an operator new of its own, which cannot be shown to align it to %u bytes",
               type->name, align);
    else if (node->span.source->in_old_cxx && align > MALLOC_ALIGN)
        refuse(
            edits, node,
            "before C++17, new and containers align %s to %d bytes only; build with -faligned-new",
            target->name, MALLOC_ALIGN);
}

static bool is_container_of(const struct target *target, const struct ctype *type) {
    POINTERS(const struct ctype, argument,
             type->record && type->record->is_std && !target_lies_in(target, type)
                 ? type->record->arguments
                 : NULL) {
        if (target_lies_in(target, argument))
            return true;
    }
    return false;
}

void align_allocations(const struct pins *pins, uint32_t align, struct edits *edits) {
    const struct target *target = pins->target;
    POINTERS(const struct node, entry, pins->entries) {
        align_entry(pins, entry, align, edits);
    }
    POINTERS(const struct node, call, pins->strays) {
        if (allocates_in_place(target, call))
            align_origin(&(struct origin){.kind = ORIGIN_CALL, .node = call}, align, false,
                         target->name, edits);
        else
            refuse(edits, call,
                   "this memory may be for %s, and cannot be shown to align it to %u bytes",
                   target->name, align);
    }
    POINTERS(const struct node, node, target->program->nodes) {
        bool makes =
            (node->kind == NODE_VARIABLE || node->kind == NODE_FIELD || node->kind == NODE_CALL) &&
            is_container_of(target, node->type);
        if (node->span.source && node->kind == NODE_NEW && target_is_pointed_at(target, node->type))
            check_new(target, node, align, edits);
        else if (node->span.source && makes && node->span.source->in_old_cxx &&
                 align > MALLOC_ALIGN)
            refuse(edits, node,
                   "before C++17, new and containers align %s to %d bytes only; build with "
                   "-faligned-new",
                   target->name, MALLOC_ALIGN);
        else if (makes && calls(node, "make_unique") &&
                 has_own_new(target->program, element_of(node->type->record->arguments->pdata[0])))
            refuse(
                edits, node,
                "%s has an operator new of its own, which cannot be shown to align it to %u bytes",
                target->name, align);
    }
}
