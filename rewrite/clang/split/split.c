#include "rewrite/clang/split/split.h"

uint32_t split_part_of(const struct split *split, const struct node *node) {
    int32_t member = node->kind == NODE_MEMBER ? target_member(split->target, node->symbol) : NONE;
    return member == NONE ? 0 : split->arrangement->parts[member];
}

static bool has_typedef(const struct split *split) {
    return token_is(split->body->source->tokens, statement_start(split->target->definition),
                    "typedef");
}

static const char *part_name(const struct split *split, uint32_t part) {
    const char *name = split->arrangement->names[part];
    return g_hash_table_contains(split->program->names, name)
               ? new_name(split->program, name, "part")
               : name;
}

const char *split_type_name(const struct split *split, uint32_t part) {
    g_autoptr(GString) name = g_string_new(split->target->record->type->name);
    g_string_replace(name, "(anonymous namespace)::", "", 0);
    if (!part)
        return g_intern_string(name->str);
    if (split->body->source->in_c)
        return phrase(has_typedef(split) ? "%s" : "struct %s", part_name(split, part));
    const char *scope_end = g_strrstr(name->str, "::");
    return phrase("%.*s%s", scope_end ? (int)(scope_end + 2 - name->str) : 0, name->str,
                  part_name(split, part));
}

const char *split_suffix(const struct split *split, uint32_t part) {
    const char *name = split->arrangement->names[part], *stem = split->arrangement->names[0];
    name += g_str_has_prefix(name, stem) && name[strlen(stem)] ? strlen(stem) : 0;
    name += *name == '_' && name[1];
    return phrase("%c%s", g_ascii_tolower(*name), name + 1);
}

void split_define_parts(const struct split *split, bool needs_tag) {
    const struct body *body = split->body;
    const struct tokens *tokens = body->source->tokens;
    bool is_typedef = has_typedef(split),
         is_tagged = !is_typedef || needs_tag ||
                     (*split->target->record->name && !strchr(split->target->record->name, '('));
    const char *brace = starts_line(tokens, token_at(tokens, body->open)->start) ? "\n{" : " {";
    for (uint32_t part = 1; part < split->arrangement->part_count; part++) {
        const char *name = part_name(split, part);
        add_after(split->edits, split->target->definition,
                  phrase("\n%sstruct%s%s%s%s\n}%s%s;", is_typedef ? "typedef " : "",
                         is_tagged ? " " : "", is_tagged ? name : "", brace,
                         body_members(body, split->arrangement, part, "\t", split->edits),
                         is_typedef ? " " : "", is_typedef ? name : ""));
    }
}

struct fate_search {
    const struct pins *pins;
    unsigned fate;
};

static bool visit_block(struct flow *flow, const struct node *node, struct trace *trace,
                        void *context) {
    struct fate_search *search = context;
    const struct node *parent = node->parent;
    if (target_is_pointed_at(search->pins->target, node->type) ||
        !(pointee_of(node->type) || node->type->size == sizeof(void *)))
        return false;
    bool is_argument = argument_index(node) != NONE,
         is_bytes = is_untyped(node->type) && node->type->inner->shape == SHAPE_BYTE;
    if (is_argument && (calls(parent, "free munmap _mm_free") || allocator_of(parent) ||
                        calls_allocator_hook(parent) ||
                        (parent->symbol && !parent->symbol->bodies &&
                         g_str_has_prefix(parent->symbol->name, "operator delete"))))
        search->fate |= FATE_FREED | (trace->is_shared ? FATE_KEPT : 0);
    else if (is_argument &&
             calls(parent, "memset bzero explicit_bzero memcpy memmove memcmp qsort qsort_r"))
        search->fate |=
            !trace->is_shared || pins_is_given_size(search->pins, parent) ? FATE_COPIED : 0;
    else if (is_bytes && (is_unary(parent, "*") ||
                          (parent->kind == NODE_INDEX && !is_unary(dressed(parent)->parent, "&"))))
        search->fate |= trace->is_shared ? 0 : FATE_COPIED;
    else if (parent->kind == NODE_INDEX)
        flow_add(flow, dressed(parent)->parent, *trace);
    else if (is_binary(parent, "+ - & |") || is_unary(parent, STEPS))
        flow_add(flow, parent, *trace);
    return true;
}

unsigned split_fate_of(const struct split *split, const struct node *exit) {
    struct fate_search search = {split->pins, 0};
    SCOPED(flow) flow = flow_new(split->program, visit_block, &search);
    flow_add(flow, exit, (struct trace){.origin = exit});
    flow_run(flow);
    return search.fate;
}

void split_refuse_strays(const struct split *split) {
    POINTERS(const struct node, call, split->pins->strays) {
        refuse(split->edits, call,
               "this memory may be for %s, whose cold members would have no place",
               split->target->name);
    }
}

bool split_is_new_block(const struct split *split, const struct node *pointer) {
    SCOPED(origins)
    origins =
        origins_of(split->program, pointer, (struct origin_clues){.sizes = split->pins->sizes});
    ARRAY_EACH(const struct origin, origin, origins->found) {
        int64_t header;
        bool has_header =
            is_binary(origin->arithmetic, "+") && value_of(origin->arithmetic->last, &header);
        if (origin->kind != ORIGIN_CALL || !allocator_of(origin->node) || origin->is_stored ||
            (origin->arithmetic && !has_header))
            return false;
    }
    return origins->found->len > 0;
}

bool split_is_old_object(const struct split *split, const struct node *entry) {
    SCOPED(origins)
    origins = origins_of(split->program, entry->kind == NODE_NEW ? entry->first : entry->last,
                         pins_clues(split->pins));
    ARRAY_EACH(const struct origin, origin, origins->found) {
        bool is_cookie = origin->kind == ORIGIN_CALL && !allocator_of(origin->node) &&
                         !pins_is_given_size(split->pins, origin->node);
        if (pins_owns(split->pins, origin) && !is_cookie)
            return false;
    }
    return entry->kind != NODE_NEW;
}

/* A method's own variables could hide it. */
const char *split_member_name(const struct split *split) {
    const char *name = split_suffix(split, 1);
    POINTERS(const struct symbol, symbol, split->program->symbols) {
        if (symbol->name == name &&
            (split->body->source->in_cxx || target_member(split->target, symbol) != NONE))
            return new_name(split->program, name, "part");
    }
    return name;
}
