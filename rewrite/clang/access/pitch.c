/* Puts a gap after each row of an array. Every subscript must be seen, and all change alike. */
#include "core/profile/streams.h"
#include "rewrite/clang/access/access.h"
#include "rewrite/clang/access/loops.h"
#include "rewrite/clang/tree/elements.h"
#include "rewrite/clang/uses/effects.h"
#include "rewrite/clang/uses/origins.h"

enum { DEPTH_MAX = 4 };

struct pitch {
    const struct task *task;
    GPtrArray *aliases;
    const struct ctype *element;
    int64_t row, gap; /* in elements */
    const char *gap_name, *row_text;
    const struct node *first_user;
};

/* A constant, or a variable, field or parameter that is only ever given one. */
static bool fixed_value(const struct program *program, const struct node *node, int64_t *value,
                        int depth) {
    const struct symbol *symbol = named_by(node);
    if (value_of(node, value))
        return true;
    const GPtrArray *stores = symbol && depth < DEPTH_MAX && !is_changed_otherwise(symbol)
                                  ? stores_of(program, symbol)
                                  : NULL;
    if (!stores || (symbol->kind == SYMBOL_PARAMETER &&
                    (!symbol->declarations->parent->symbol ||
                     is_address_taken(symbol->declarations->parent->symbol))))
        return false;
    for (guint i = 0; i < stores->len; i++) {
        int64_t own;
        if (!fixed_value(program, stores->pdata[i], &own, depth + 1) || (i && own != *value))
            return false;
        *value = own;
    }
    return true;
}

/* The factor of a product that is the length of a row, or NULL. */
static const struct node *row_factor(const struct pitch *pitch, const struct node *node) {
    int64_t value;
    if (is_binary(uncast(node), "*"))
        return row_factor(pitch, uncast(node)->last) ?: row_factor(pitch, uncast(node)->first);
    return uncast(node)->kind != NODE_SIZEOF &&
                   fixed_value(pitch->task->program, node, &value, 0) && value == pitch->row &&
                   is_written_out(node)
               ? node
               : NULL;
}

static bool is_within_row(const struct pitch *pitch, const struct node *column) {
    const struct program *program = pitch->task->program;
    struct counted_loop counted;
    int64_t first, end;
    if (value_of(column, &first))
        return first >= 0 && first < pitch->row;
    for (const struct node *loop = enclosing(column, NODE_FOR); loop;
         loop = enclosing(loop, NODE_FOR))
        if (loop_is_counted(program, loop, &counted) && counted.counter == named_by(column) &&
            lies_within(column, loop->last))
            return counted.start && value_of(counted.start, &first) && first >= 0 &&
                   fixed_value(program, counted.bound, &end, 0) && end <= pitch->row;
    return false;
}

static const char *gap_for(struct pitch *pitch, const struct node *user) {
    const struct node *first = pitch->first_user;
    if (!first || (user->span.source == first->span.source
                       ? user->span.start < first->span.start
                       : user->span.source->units->len > first->span.source->units->len))
        pitch->first_user = user;
    return pitch->gap_name;
}

static void lengthen(struct pitch *pitch, const struct node *length, bool is_alone) {
    edit_node(pitch->task->edits, length, is_alone ? "%s + %s" : "(%s + %s)",
              quote_term(pitch->task->edits, length), gap_for(pitch, length));
}

/* Where the row cannot be read off, it is worked out, which is right for any index. */
static void spread(struct pitch *pitch, const struct node *index, bool is_count) {
    struct edits *edits = pitch->task->edits;
    const struct node *sum = uncast(index),
                      *factor = is_count || !is_binary(sum, "+") ? row_factor(pitch, sum) : NULL;
    for (int side = 0; !is_count && side < 2 && !factor && is_binary(sum, "+"); side++)
        factor = is_within_row(pitch, side ? sum->first : sum->last)
                     ? row_factor(pitch, side ? sum->last : sum->first)
                     : NULL;
    if (factor)
        lengthen(pitch, factor, false);
    else if (side_effect_of(pitch->task->program, index) != SIDE_EFFECT_NONE)
        refuse(edits, index, "this index has a side effect, and its row cannot be read off");
    else if (!is_within_row(pitch, index))
        edit_node(edits, index, "%1$s + %1$s / %2$s * %3$s", quote_operand(edits, index),
                  pitch->row_text, gap_for(pitch, index));
}

/* For a size in bytes, in one argument or in two. */
static void spread_size(struct pitch *pitch, const struct node *call, const struct node *size,
                        const struct node *count) {
    const struct node *factor = row_factor(pitch, size) ?: count ? row_factor(pitch, count) : NULL;
    const struct node *amount = count && uncast(size)->kind == NODE_SIZEOF ? count : size;
    if (factor)
        lengthen(pitch, factor, false);
    else if (calls(call, "aligned_alloc") || (count && amount == size))
        refuse(pitch->task->edits, call, "this size is not given in rows");
    else
        spread(pitch, amount, true);
}

static void spread_store(struct pitch *pitch, const struct node *value) {
    const struct node *call = uncast(value);
    const struct allocator *allocator = call->kind == NODE_CALL ? allocator_of(call) : NULL;
    bool is_sized_vector = call->kind == NODE_CALL && call->symbol &&
                           call->symbol->is_constructor && argument(call, 0) &&
                           argument(call, 0)->type->shape == SHAPE_INTEGER;
    if (allocator && !calls(call, "mmap mmap64 mremap"))
        spread_size(pitch, call, argument(call, allocator->size), argument(call, allocator->count));
    else if (is_sized_vector ||
             (call->kind == NODE_NEW && call->first && call->first->type->shape == SHAPE_INTEGER &&
              (call->first == call->last || !call->last->first)))
        spread(pitch, is_sized_vector ? argument(call, 0) : call->first, true);
    else if (!is_zero(value) &&
             !g_ptr_array_find(pitch->aliases,
                               bare(value)->kind == NODE_CAST ? NULL : named_by(value), NULL) &&
             !(call->kind == NODE_LIST &&
               (!call->first || (call->first == call->last && is_zero(call->first)))))
        refuse(pitch->task->edits, value, "this is not memory whose rows can be given a gap");
}

static bool is_two_dimensional(const struct pitch *pitch, const struct ctype *type) {
    return type->inner && type->inner->shape == SHAPE_ARRAY &&
           type->inner->inner == pitch->element &&
           type->inner->size == pitch->row * pitch->element->size;
}

static bool is_cleared_whole(const struct node *use) {
    const struct node *call = with_casts(use)->parent, *size = enclosing(use, NODE_SIZEOF);
    call = size ? with_casts(size)->parent : call;
    return calls(call, "memset") && uncast(call->last)->kind == NODE_SIZEOF &&
           named_by(uncast(call->last)->first) == use->symbol &&
           named_by(argument(call, 0)) == use->symbol;
}

static void spread_use(struct pitch *pitch, const struct node *use) {
    const struct node *element = subscript_of(use), *call = with_casts(use)->parent;
    bool has_rows = is_two_dimensional(pitch, use->symbol->type);
    element = element && has_rows ? subscript_of(element) : element;
    if (element && !is_unary(dressed(element)->parent, "&")) {
        if (!has_rows && is_evaluated(element))
            spread(pitch, element->last, false);
    } else if (calls(call, "memset") && !has_rows && use->type->shape == SHAPE_POINTER &&
               argument(call, 0) == with_casts(use)) {
        spread_size(pitch, call, call->last, NULL);
    } else if (!is_plain_pointer_use(use, pitch->aliases) && !is_cleared_whole(use) &&
               !(is_unary(dressed(use)->parent, "*") && !is_evaluated(use) && !has_rows)) {
        refuse(pitch->task->edits, use,
               "this may take the rows of %s to follow each other without a gap",
               use->symbol->name);
    }
}

static void spread_declaration(struct pitch *pitch, const struct node *declaration) {
    bool has_rows = is_two_dimensional(pitch, declaration->type);
    const struct node *length = NULL;
    int64_t value;
    CHILDREN(child, declaration) {
        if (!child->is_initialiser && is_expression(child) && value_of(child, &value) &&
            (!length || child->span.start > length->span.start))
            length = child;
    }
    if (has_rows && length && value_of(length, &value) && value == pitch->row)
        lengthen(pitch, length, true);
    else if (has_rows || (declaration->type->shape == SHAPE_ARRAY && !length))
        refuse(pitch->task->edits, declaration, "the length of the rows of %s is not written here",
               declaration->symbol->name);
    else if (declaration->type->shape == SHAPE_ARRAY)
        spread(pitch, length, true);
}

/* The macro or constant by which the array is sized, so that the edit follows a change of it. */
static const char *name_of_row(const struct pitch *pitch) {
    POINTERS(const struct symbol, alias, pitch->aliases) {
        const GPtrArray *stores = stores_of(pitch->task->program, alias);
        DESCENDANTS(node, stores && alias->type->shape != SHAPE_ARRAY ? stores->pdata[0]
                                                                      : alias->declarations) {
            bool is_constant = node->kind == NODE_NAME && node->symbol &&
                               node->symbol->is_constant && !is_local(node->symbol);
            if (is_expression(node) && (is_constant || node->starts_in_macro) &&
                row_factor(pitch, node) == node && !is_binary(node, "<< + - *"))
                return phrase("%.*s", (int)(node->span.end - node->span.start),
                              node->span.source->tokens->text + node->span.start);
        }
    }
    return phrase("%" G_GINT64_FORMAT, pitch->row);
}

void lengthen_pitch(const struct task *task) {
    const struct change *change = task->change;
    const struct loop *loop =
        change->loops.count ? &task->profile->loops.items[change->loops.items[0]] : NULL;
    const struct stream *stream = loop && (size_t)change->stream < loop->streams.count
                                      ? &loop->streams.items[change->stream]
                                      : NULL;
    const struct field *field =
        stream && stream->type == NONE ? stream_field(task->profile, stream) : NULL;
    const struct symbol *symbol = field ? symbol_of_field(task, field) : NULL;
    const struct ctype *element = !symbol ? NULL
                                  : is_std(symbol->type, "vector")
                                      ? symbol->type->record->arguments->pdata[0]
                                      : element_of(symbol->type->inner);
    int64_t old = stream ? (int64_t)stream_step(stream) : 0, gap = (int64_t)change->amount - old;
    if (!element || element->size <= 0 || !old || old % element->size || gap <= 0 ||
        gap % element->size) {
        refuse_for(task->edits,
                   phrase("%s is not an array of scalars whose rows are known", change->target));
        return;
    }
    g_autoptr(GPtrArray) aliases = aliases_of(task, symbol);
    g_autofree char *stem = g_ascii_strup(symbol->name, -1);
    struct pitch pitch = {task,
                          aliases,
                          element,
                          old / element->size,
                          gap / element->size,
                          new_name(task->program, phrase("%s_ROW", stem), "gap"),
                          NULL,
                          NULL};
    pitch.row_text = name_of_row(&pitch);
    POINTERS(const struct symbol, alias, aliases) {
        if (!alias->declarations ||
            is_two_dimensional(&pitch, alias->type) != is_two_dimensional(&pitch, symbol->type) ||
            (alias->type->inner && alias->type->inner != element &&
             !is_two_dimensional(&pitch, alias->type)))
            refuse(task->edits, alias->uses ?: symbol->declarations,
                   "%s has rows of another length than the loop steps by", alias->name);
        refuse_if_in_pragma(task->edits, alias);
        if (alias->type->shape == SHAPE_ARRAY)
            check_owner_may_grow(task, alias);
        bool is_parameter = alias->kind == SYMBOL_PARAMETER && alias->declarations &&
                            alias->declarations->parent->symbol;
        DECLARATIONS(node, is_parameter ? alias->declarations->parent->symbol : alias) {
            spread_declaration(&pitch, is_parameter
                                           ? parameter_of(node, alias->index) ?: alias->declarations
                                           : node);
        }
        POINTERS(const struct node, value, stores_of(task->program, alias)) {
            spread_store(&pitch, value);
        }
        USES(use, alias) {
            spread_use(&pitch, use);
        }
    }
    if (pitch.first_user)
        add_definition(task->edits, pitch.first_user,
                       phrase("/* Elements after each row of %s, so that a column spreads over the "
                              "cache's sets. */\nenum { %s = %" G_GINT64_FORMAT " };",
                              symbol->name, pitch.gap_name, pitch.gap));
}
