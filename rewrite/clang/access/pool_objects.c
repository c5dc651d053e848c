/* Takes the objects of one struct from slabs: through helpers in place of malloc and free, or
 * through the class's own new and delete. */
#include "core/machine/geometry.h"
#include "rewrite/clang/access/pool.h"
#include "rewrite/clang/uses/origins.h"

enum { SLAB_BYTES = 1 << 16 };

struct pool {
    const struct task *task;
    const struct target *target;
    GPtrArray *mallocs, *news, *frees;
    const struct node *other; /* an allocation of the struct that stays as it is */
};

static const struct composite *find_record(const struct task *task, const struct type *type) {
    const struct composite *found = NULL;
    POINTERS(const struct composite, record, task->program->records) {
        const struct node *definition =
            record->type->size == (int64_t)type->size && !record->is_system &&
                    g_str_has_suffix(record->type->name, type->short_name)
                ? definition_of(task->program, record)
                : NULL;
        if (definition && covers_line(definition, type->declared))
            found = record;
    }
    if (!found)
        refuse_for(task->edits, phrase("no unit of the build defines %s", type->name));
    return found;
}

static bool is_size_of_one(const struct pool *pool, const struct node *node) {
    return uncast(node)->kind == NODE_SIZEOF && target_is(pool->target, uncast(node)->operand) &&
           uncast(node)->value == pool->target->record->type->size;
}

static bool is_one(const struct node *node) {
    int64_t value;
    return value_of(node, &value) && value == 1;
}

static bool allocates_one(const struct pool *pool, const struct node *call) {
    const struct node *first = argument(call, 0), *second = argument(call, 1);
    const struct ctype *made = pointee_of(with_casts(call)->type);
    if (!made || !(made->shape == SHAPE_VOID || target_is(pool->target, made)))
        return false;
    return calls(call, "malloc") ? is_size_of_one(pool, first)
                                 : calls(call, "calloc") && second &&
                                       ((is_one(first) && is_size_of_one(pool, second)) ||
                                        (is_size_of_one(pool, first) && is_one(second)));
}

static bool may_allocate_some(const struct pool *pool, const struct node *call) {
    if (allocator_of(call) && target_is(pool->target, pointee_of(with_casts(call)->type)))
        return true;
    DESCENDANTS(node, call) {
        if (target_is_measured_by(pool->target, node) && !calls(call, "memset memcpy memmove") &&
            (call->type->shape == SHAPE_POINTER || allocator_of(call)))
            return enclosing(node, NODE_CALL) == call;
    }
    return false;
}

static void find_uses(struct pool *pool) {
    POINTERS(const struct node, node, pool->task->program->nodes) {
        if (node->kind == NODE_NEW && target_is(pool->target, node->type->inner))
            g_ptr_array_add(pool->news, (void *)node);
        if (node->kind != NODE_CALL || !argument(node, 0))
            continue;
        if (allocates_one(pool, node))
            g_ptr_array_add(pool->mallocs, (void *)node);
        else if (calls(node, "free") &&
                 target_is(pool->target, pointee_of(uncast(argument(node, 0))->type)))
            g_ptr_array_add(pool->frees, (void *)node);
        else if (may_allocate_some(pool, node))
            pool->other = node;
    }
}

static bool has_function(const struct program *program, const char *names, bool is_called) {
    POINTERS(const struct symbol, symbol, program->symbols) {
        if (symbol->kind == SYMBOL_FUNCTION && word_among(symbol->name, names) &&
            (is_called ? symbol->uses != NULL : symbol->bodies != NULL))
            return true;
    }
    return false;
}

static void check_pool(const struct pool *pool, bool by_new) {
    const struct target *target = pool->target;
    const struct task *task = pool->task;
    struct edits *edits = task->edits;
    const struct node *definition = target->definition;
    if (target->record->arguments->len || function_of(definition) ||
        (!by_new && enclosing(definition, NODE_RECORD)) || !is_written_out(definition))
        refuse(edits, definition, "%s is a template, local, nested or made by a macro",
               target->name);
    if (target->record->type->size < (int64_t)sizeof(void *))
        refuse(edits, definition, "%s is too small to link its spare objects", target->name);
    POINTERS(const struct composite, record, task->program->records) {
        if (record->align > MALLOC_ALIGN &&
            (record == target->record || derives_from(record->type, target->record->type)))
            refuse(edits, definition, "%s needs more alignment than a slab has",
                   record->type->name);
    }
    if (!has_function(task->program, "main", false))
        refuse(edits, definition, "this is a library, whose users may free a %s themselves",
               target->name);
    /* What one thread frees would pile up in its list while another takes new slabs. */
    if ((by_new || pool->frees->len) &&
        (task->profile->totals.threads > 1 ||
         has_function(task->program, "pthread_create thrd_create thread jthread async", true)))
        refuse(edits, definition, "one thread may free a %s that another allocated", target->name);
    if (!by_new && pool->frees->len && pool->other)
        refuse(edits, pool->other, "a block from here may be freed like a single %s", target->name);
    check_releases(target, by_new ? pool->news : pool->mallocs, by_new, edits);
}

/* Vector code may count on malloc's alignment for numbers that ask for less. */
static const char *stride_of(const struct target *target, const char *type) {
    LIST_EACH(field, target->record->fields) {
        enum shape shape = (*field)->type->shape;
        if (target->record->type->size % MALLOC_ALIGN &&
            (shape == SHAPE_FLOATING || shape == SHAPE_ARRAY || shape == SHAPE_RECORD))
            return phrase("(sizeof(%s) + 15) / 16 * 16", type);
    }
    return phrase("sizeof(%s)", type);
}

static int64_t slab_count(const struct target *target) {
    return MAX(SLAB_BYTES / target->record->type->size, 1);
}

static void replace_calls(const struct pool *pool, const char *stem) {
    const struct program *program = pool->task->program;
    struct edits *edits = pool->task->edits;
    const char *type = pool->target->record->type->name, *state = new_name(program, stem, "pool"),
               *take = new_name(program, stem, "new"), *give = new_name(program, stem, "free"),
               *zeroed = new_name(program, stem, "zeroed"),
               *prefix = helper_prefix(pool->target->definition->span.source);
    bool zeroes = false;
    POINTERS(const struct node, call, pool->mallocs) {
        zeroes |= calls(call, "calloc");
        edit_node(edits, call, "%s()", calls(call, "calloc") ? zeroed : take);
    }
    POINTERS(const struct node, call, pool->frees) {
        edit_node(edits, call, "%s(%s)", give, quote_node(edits, argument(call, 0)));
    }
    g_autoptr(GString) code = g_string_new(NULL);
    g_string_printf(code,
                    "\n/* Each %1$s comes from a slab, so none may go to free(). */\n"
                    "struct %2$s {\n\tchar *next, *end;\n\tvoid *spare;\n};\n"
                    "__attribute__((weak)) __thread struct %2$s %2$s;\n\n"
                    "%3$s %1$s *%4$s(void) {\n"
                    "\tconst size_t size = %5$s, slab = %6$" G_GINT64_FORMAT " * size;\n"
                    "\tvoid *item = %2$s.spare;\n"
                    "\tif (item) {\n"
                    "\t\tmemcpy(&%2$s.spare, item, sizeof item);\n"
                    "\t\treturn (%1$s *)item;\n"
                    "\t}\n"
                    "\tif (%2$s.next == %2$s.end) {\n"
                    "\t\tif (!(item = malloc(slab)))\n"
                    "\t\t\treturn NULL;\n"
                    "\t\t%2$s.next = (char *)item;\n"
                    "\t\t%2$s.end = %2$s.next + slab;\n"
                    "\t}\n"
                    "\titem = %2$s.next;\n"
                    "\t%2$s.next += size;\n"
                    "\treturn (%1$s *)item;\n"
                    "}",
                    type, state, prefix, take, stride_of(pool->target, type),
                    slab_count(pool->target));
    if (zeroes)
        g_string_append_printf(code,
                               "\n\n%2$s %1$s *%3$s(void) {\n"
                               "\tvoid *item = %4$s();\n"
                               "\treturn (%1$s *)(item ? memset(item, 0, sizeof(%1$s)) : NULL);\n}",
                               type, prefix, zeroed, take);
    if (pool->frees->len)
        g_string_append_printf(code,
                               "\n\n%1$s void %2$s(void *item) {\n"
                               "\tif (item)\n"
                               "\t\t%3$s.spare = memcpy(item, &%3$s.spare, sizeof item);\n}",
                               prefix, give, state);
    add_include(edits, pool->target->definition, "stdlib.h");
    add_include(edits, pool->target->definition, "string.h");
    add_after(edits, pool->target->definition, code->str);
}

static void add_operators(const struct pool *pool, const char *stem) {
    struct edits *edits = pool->task->edits;
    const struct node *definition = pool->target->definition;
    const char *slabs = new_name(pool->task->program, stem, "slabs"),
               *name = pool->target->record->name;
    POINTERS(const struct symbol, symbol, pool->task->program->symbols) {
        if (symbol->declarations && g_str_has_prefix(symbol->name, "operator new"))
            refuse(edits, symbol->declarations, "the program has an operator new of its own");
    }
    add_include(edits, definition, "cstring");
    add_definition(edits, definition,
                   phrase("// Hands out blocks side by side, and reuses those that come back.\n"
                          "template <std::size_t Size> struct %s {\n"
                          "\tstatic void *&spare() {\n"
                          "\t\tstatic thread_local void *first;\n"
                          "\t\treturn first;\n"
                          "\t}\n"
                          "\tstatic void *take() {\n"
                          "\t\tstatic thread_local char *next, *end;\n"
                          "\t\tif (void *item = spare()) {\n"
                          "\t\t\tstd::memcpy(&spare(), item, sizeof item);\n"
                          "\t\t\treturn item;\n"
                          "\t\t}\n"
                          "\t\tif (next == end) {\n"
                          "\t\t\tconst std::size_t slab = %" G_GINT64_FORMAT " * Size;\n"
                          "\t\t\tnext = static_cast<char *>(::operator new(slab));\n"
                          "\t\t\tend = next + slab;\n"
                          "\t\t}\n"
                          "\t\treturn (next += Size) - Size;\n"
                          "\t}\n"
                          "\tstatic void give(void *item) { spare() = std::memcpy(item, &spare(), "
                          "sizeof item); }\n"
                          "};",
                          slabs, slab_count(pool->target)));
    const char *own = phrase("%s<%s>", slabs, stride_of(pool->target, name));
    add_at_end_of_class(
        edits, definition,
        phrase("static void *operator new(std::size_t size) {\n"
               "\treturn size == sizeof(%1$s) ? %2$s::take() : ::operator new(size);\n"
               "}\n"
               "static void operator delete(void *item, std::size_t size) {\n"
               "\titem && size == sizeof(%1$s) ? %2$s::give(item) : ::operator delete(item);\n"
               "}",
               name, own));
}

void pool_objects(const struct task *task, const struct type *type) {
    const struct composite *record = find_record(task, type);
    if (!record)
        return;
    SCOPED(target) target = target_new(task->program, record, type->short_name);
    g_autoptr(GPtrArray) mallocs = g_ptr_array_new(), news = g_ptr_array_new(),
                         frees = g_ptr_array_new();
    struct pool pool = {task, target, mallocs, news, frees, NULL};
    find_uses(&pool);
    /* std::make_unique has its new in a header of the library. */
    bool by_new = !mallocs->len && type->language == LANGUAGE_CXX;
    if (!by_new && !mallocs->len) {
        refuse(task->edits, pool.other ?: target->definition,
               "no %s is allocated by a plain malloc or calloc of its size", target->name);
        return;
    }
    check_pool(&pool, by_new);
    (by_new ? add_operators : replace_calls)(&pool, type->short_name);
    g_ptr_array_add(
        task->edits->notes,
        (void *)phrase("the memory of a freed %s will serve only for another", target->name));
}
