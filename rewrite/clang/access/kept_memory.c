/* Keeps freed buffers in the process. Keeping one buffer by hand is safe only if no two of its uses
 * overlap, which the source seldom shows. Telling malloc to keep them all changes no result. */
#include "rewrite/clang/access/access.h"

static const struct node *function_at(const struct program *program, struct source_line line) {
    POINTERS(const struct node, node, program->nodes) {
        if (node->kind == NODE_FUNCTION && covers_line(node, line) &&
            source_is_editable(program, node->span.source))
            return node;
    }
    return NULL;
}

void keep_freed_memory(const struct task *task) {
    const struct node *user = NULL;
    double refaults = 0, calls = 0;
    LIST_EACH(index, task->change->allocations) {
        const struct allocation *allocation = &task->profile->allocations.items[*index];
        user = user ?: function_at(task->program, allocation->source);
        refaults += allocation->refault_share;
        calls += allocation->user_share;
    }
    if (refaults < ADVICE_MIN_SAVING && refaults < calls) {
        refuse_for(task->edits, "the time is in the calls of the allocator, and only you can tell "
                                "that a buffer's uses never overlap");
        return;
    }
    if (!user) {
        refuse_for(task->edits, phrase("no function of the source was found to allocate %s",
                                       task->change->target));
        return;
    }
    add_include(task->edits, user, "malloc.h");
    add_definition(
        task->edits, user,
        phrase("/* Has malloc keep freed memory, which it would give back and fault in again. */\n"
               "__attribute__((constructor)) static void %s(void) {\n"
               "#ifdef M_MMAP_MAX\n"
               "\tmallopt(M_MMAP_MAX, 0);\n"
               "\tmallopt(M_TRIM_THRESHOLD, -1);\n"
               "#endif\n}",
               new_name(task->program, "keep", "freed_memory")));
    g_ptr_array_add(task->edits->notes,
                    (void *)"the process will no longer give freed memory back to the system, and "
                            "all of a large calloc may become resident");
}
