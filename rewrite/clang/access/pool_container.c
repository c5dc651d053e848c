/* Gives one standard container a pool of its own. As its nodes never leave it, the pool needs no
 * more locking than the container has. Any use that needs the old type no longer compiles. */
#include "rewrite/clang/access/pool.h"

#define NODE_CONTAINERS                                                                            \
    "map multimap set multiset unordered_map unordered_multimap unordered_set "                    \
    "unordered_multiset list forward_list"
/* These hand nodes to another container, or give up blocks of other sizes again and again. */
#define UNFIT_METHODS "swap splice splice_after merge extract operator= rehash get_allocator"

static bool is_used_at(const struct symbol *symbol, struct source_line line) {
    USES(use, symbol) {
        if (function_of(use) && covers_line(function_of(use), line))
            return true;
    }
    return false;
}

/* The allocation is called "Owner.member (std::map<K, V>), nodes". */
static const struct symbol *find_container(const struct task *task,
                                           const struct allocation *allocation) {
    const char *path = phrase("%.*s", (int)strcspn(allocation->target, " "), allocation->target);
    const struct symbol *found = NULL;
    unsigned best = 0, rivals = 0;
    POINTERS(const struct symbol, symbol, task->program->symbols) {
        if (!symbol->declarations || !is_std(symbol->type, NODE_CONTAINERS) ||
            (symbol->kind != SYMBOL_FIELD && symbol->kind != SYMBOL_VARIABLE) ||
            !(path == symbol->name || g_str_has_suffix(path, phrase(".%s", symbol->name)) ||
              g_str_has_suffix(path, phrase(":%s", symbol->name))) ||
            (found && spots_equal(found->declared, symbol->declared)))
            continue;
        unsigned fit =
            1 + is_used_at(symbol, allocation->source) +
            2 * (symbol->owner &&
                 g_str_has_suffix(path, phrase("%s.%s", symbol->owner->name, symbol->name)));
        rivals = fit > best ? 1 : rivals + (fit == best);
        found = fit > best ? symbol : found;
        best = MAX(best, fit);
    }
    if (rivals != 1)
        refuse_for(task->edits, phrase(rivals ? "several containers could be %s"
                                              : "no unit of the build declares a container %s",
                                       path));
    return rivals == 1 ? found : NULL;
}

static void check_use(struct edits *edits, const struct node *use) {
    const struct node *value = dressed(use), *parent = value->parent;
    bool is_method = parent->kind == NODE_CALL && parent->first == value && parent->symbol &&
                     !calls(parent, UNFIT_METHODS);
    if (!is_method && parent->kind != NODE_LAMBDA &&
        !(parent->kind == NODE_RANGE_FOR && parent->first->next == value))
        refuse(edits, use, "this may move nodes into or out of %s, past its pool",
               use->symbol->name);
}

static void change_type(struct edits *edits, const struct node *declaration, const char *wrapper) {
    struct file *source = declaration->spot.source;
    const struct tokens *tokens = source->tokens;
    int32_t name = declaration->spot.index, first = first_token(declaration);
    while (token_among(tokens, first, "static extern inline mutable thread_local"))
        first++;
    int32_t kind =
        first + 2 * (token_is(tokens, first, "std") && token_is(tokens, first + 1, "::"));
    int32_t end =
        name + 1 + 2 * (token_is(tokens, name + 1, "{") && token_is(tokens, name + 2, "}"));
    if (!is_written_out(declaration) || !token_among(tokens, kind, NODE_CONTAINERS) ||
        !token_among(tokens, name - 1, "> >>") || !token_is(tokens, end, ";")) {
        refuse(edits, declaration,
               "%s must be declared alone, empty, and with its type spelled out",
               declaration->symbol->name);
        return;
    }
    edit(edits, span_of_tokens(source, first, name - 1), "%s<std::pmr::%s>", wrapper,
         quote(span_of_tokens(source, kind, name - 1)));
}

static void define_wrapper(struct edits *edits, const struct node *user, const char *wrapper) {
    const char *pool = new_name(edits->program, "node", "pool");
    add_include(edits, user, "memory_resource");
    add_definition(
        edits, user,
        phrase("// Hands out nodes side by side, and reuses those that come back.\n"
               "class %s : public std::pmr::monotonic_buffer_resource {\n"
               "\tvoid *spare = nullptr;\n"
               "\tstd::size_t spare_size = 0;\n"
               "\tvoid *do_allocate(std::size_t size, std::size_t align) override {\n"
               "\t\tvoid *block = size == spare_size ? spare : nullptr;\n"
               "\t\tif (!block || reinterpret_cast<std::size_t>(block) %% align)\n"
               "\t\t\treturn monotonic_buffer_resource::do_allocate(size, align);\n"
               "\t\tspare = *static_cast<void **>(block);\n"
               "\t\treturn block;\n"
               "\t}\n"
               "\tvoid do_deallocate(void *block, std::size_t size, std::size_t) override {\n"
               "\t\tspare = ::new (block) void *(size == spare_size ? spare : nullptr);\n"
               "\t\tspare_size = size;\n"
               "\t}\n\n"
               "public:\n"
               "\t%s() : monotonic_buffer_resource(256) {}\n"
               "};\n\n"
               "template <class Container> struct %s : private %s, Container {\n"
               "\t%s() : Container(typename Container::allocator_type(this)) {}\n"
               "\t%s(const %s &) = delete;\n"
               "};",
               pool, pool, wrapper, pool, wrapper, wrapper, wrapper));
}

void pool_container(const struct task *task, const struct allocation *allocation) {
    struct edits *edits = task->edits;
    const struct symbol *found = find_container(task, allocation);
    if (!found)
        return;
    const struct node *first = found->declarations;
    if (first->span.source->in_old_cxx)
        refuse(edits, first, "a pool for %s needs C++17", found->name);
    if (strstr(found->type->name, "pmr::"))
        refuse(edits, first, "%s or its elements have a memory resource already", found->name);
    check_owner_may_grow(task, found);
    refuse_if_in_pragma(edits, found);
    const char *wrapper = new_name(task->program, "with", "pool");
    /* Each instance of a template has a symbol of its own. */
    POINTERS(const struct symbol, symbol, task->program->symbols) {
        USES(use, symbol) {
            if (spots_equal(symbol->declared, found->declared))
                check_use(edits, use);
        }
    }
    DECLARATIONS(declaration, found) {
        change_type(edits, declaration, wrapper);
        first = declaration->span.source->units->len >= first->span.source->units->len ? declaration
                                                                                       : first;
    }
    define_wrapper(edits, first, wrapper);
    g_ptr_array_add(edits->notes, (void *)phrase("%s will keep the memory of its nodes until it is "
                                                 "destroyed",
                                                 found->name));
}
