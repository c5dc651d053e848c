/* Code that knows the target's layout and that the rewriter cannot see. */
#include "rewrite/clang/tree/query.h"
#include "rewrite/clang/uses/pins.h"

static bool is_missing(const struct symbol *symbol) {
    return symbol && !symbol->is_system && !symbol->is_provided && symbol->is_exported &&
           (symbol->kind == SYMBOL_VARIABLE ||
            (symbol->kind == SYMBOL_FUNCTION && !symbol->bodies && !symbol->is_defaulted &&
             !symbol->is_virtual && symbol->declarations));
}

static bool is_given_target(const struct target *target, const struct node *node) {
    CHILDREN(child, node) {
        if (target_is_reachable(target, child->type))
            return true;
    }
    return target_is_reachable(target, node->type);
}

static void check_use(struct pins *pins, const struct node *node) {
    const struct target *target = pins->target;
    const struct program *program = target->program;
    if ((node->kind == NODE_CALL || node->kind == NODE_NAME) && is_missing(node->symbol) &&
        is_given_target(target, node) && is_evaluated(node))
        pins_add_hazard(
            pins,
            reason_at(
                program, node,
                "%s shares %s with code that is not among the sources, and so would not be rebuilt",
                node->symbol->name, target->name));
    else if (calls(node, "dlsym") && target_is_reachable(target, with_casts(node)->type))
        pins_add_hazard(pins, reason_at(program, node,
                                        "%s is shared with a plugin, which may not be rebuilt",
                                        target->name));
    else if (calls(node, "bit_cast as_bytes as_writable_bytes ioctl syscall fcntl prctl") &&
             is_given_target(target, node))
        pins_add_hazard(
            pins,
            reason_at(
                program, node,
                "the bytes of %s may be a file format, a protocol or an ABI, as they go through %s",
                target->name, node->symbol->name));
}

static bool is_instantiated(const struct program *program, const struct node *method) {
    POINTERS(const struct node, node, program->nodes) {
        if (node->is_instance && spots_equal(node->spot, method->spot))
            return true;
    }
    return false;
}

/* Nothing names a destructor or a virtual method, so libclang shows no instance of them. */
static void check_template(struct pins *pins, const struct composite *record) {
    const struct program *program = pins->target->program;
    const struct node *definition = definition_of(program, record);
    for (const struct node *method = definition ? definition->first : NULL; method;
         method = method->next) {
        if (method->kind != NODE_FUNCTION ||
            (*method->symbol->name != '~' && !method->symbol->is_virtual))
            continue;
        POINTERS(const struct node, body, method->symbol->bodies) {
            DESCENDANTS(node, body) {
                bool is_opaque =
                    node->kind == NODE_SIZEOF
                        ? !node->has_value && !calls(with_casts(node)->parent, "munmap")
                        : node->kind == NODE_LIST && node->first && node->type->shape <= SHAPE_VOID;
                if (is_opaque && !is_instantiated(program, method))
                    pins_add_hazard(pins, reason_at(program, node,
                                                    "this code may depend on the layout of %s, and "
                                                    "libclang does not show its instance",
                                                    pins->target->name));
            }
        }
    }
}

void find_outside_code(struct pins *pins) {
    const struct target *target = pins->target;
    const struct program *program = target->program;
    POINTERS(const struct node, node, program->nodes) {
        check_use(pins, node);
    }
    POINTERS(const struct composite, record, program->records) {
        POINTERS(const struct ctype, argument, record->is_std ? NULL : record->arguments) {
            if (target_lies_in(target, argument))
                check_template(pins, record);
        }
    }
    ARRAY_EACH(guint, index, target->definition->span.source->units) {
        const struct unit_state *unit = &program->units.items[*index];
        if (unit->error && !unit->is_left_out)
            pins_add_hazard(
                pins, phrase("%s, so libclang may not see every use of %s; if the flags of the "
                             "build are not known, give --build or write compile_commands.json",
                             unit->error, target->name));
    }
}
