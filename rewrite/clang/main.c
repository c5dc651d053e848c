/* dodprof-rewrite: reads a request on stdin and writes a patch for each change to stdout. It is a
 * program of its own, so that dodprof runs without libclang, and survives its crashes. */
#include "rewrite/clang/access/access.h"
#include "rewrite/clang/layouts.h"
#include "rewrite/clang/tree/parse.h"
#include "rewrite/files/exchange.h"

#include <gio/gunixinputstream.h>
#include <stdio.h>

static void apply(const struct program *program, const struct request *request, size_t index,
                  GHashTable *subjects, struct patch *patch) {
    const struct change *change = &request->profile->advice.items[index].change;
    if (!change->structs.count) {
        apply_to_accesses(program, request->profile, change, patch);
        return;
    }
    const struct type *type = &request->profile->types.items[change->type];
    g_autoptr(GError) error = NULL;
    struct subject_type *subject =
        g_hash_table_lookup(subjects, type)
            ?: subject_type_new(program, type, request->paths[index], &error);
    if (subject && !g_hash_table_contains(subjects, type))
        g_hash_table_insert(subjects, (void *)type, subject);
    if (subject)
        apply_layout(subject, change, patch);
    else
        patch->refusal = g_strdup(error->message);
}

struct work {
    const struct request *request;
    GPtrArray *patches;
};

static void *answer(void *context) {
    const struct request *request = ((struct work *)context)->request;
    g_autoptr(GPtrArray) wanted = g_ptr_array_new_null_terminated(1, NULL, true);
    LIST_EACH(advice, request->profile->advice) {
        const char *name = advice->change.structs.count
                               ? request->profile->types.items[advice->change.type].short_name
                               : NULL;
        if (name)
            g_ptr_array_add(wanted, (void *)phrase("@%.*s", (int)strcspn(name, "<"), name));
    }
    const struct program *program = program_read(request->units, request->root, request->project,
                                                 (const char *const *)wanted->pdata);
    g_autoptr(GHashTable) subjects =
        g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)subject_type_free);
    for (size_t i = 0; i < request->profile->advice.count; i++) {
        struct patch *patch = patch_new(request->root);
        g_ptr_array_add(((struct work *)context)->patches, patch);
        apply(program, request, i, subjects, patch);
    }
    return NULL;
}

static GBytes *read_input(GError **error) {
    g_autoptr(GInputStream) input = g_unix_input_stream_new(STDIN_FILENO, false);
    g_autoptr(GOutputStream) memory = g_memory_output_stream_new_resizable();
    return g_output_stream_splice(memory, input, G_OUTPUT_STREAM_SPLICE_CLOSE_TARGET, NULL, error) <
                   0
               ? NULL
               : g_memory_output_stream_steal_as_bytes(G_MEMORY_OUTPUT_STREAM(memory));
}

/* For LeakSanitizer: libclang never frees some of what its parser grows. */
// NOLINTNEXTLINE(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)
const char *__lsan_default_suppressions(void) {
    return "leak:llvm::SmallVectorBase";
}

int main(int argc, char **argv G_GNUC_UNUSED) {
    g_autoptr(GError) error = NULL;
    g_autoptr(GBytes) input = argc == 1 && !isatty(STDIN_FILENO) ? read_input(&error) : NULL;
    SCOPED(request) request = input ? request_decode(input, &error) : NULL;
    if (!request) {
        fprintf(stderr, "%s\n",
                error
                    ? error->message
                    : "dodprof patch and dodprof tune run this program; it is not for direct use");
        return 2;
    }
    g_autoptr(GPtrArray) patches = g_ptr_array_new_with_free_func((GDestroyNotify)patch_free);
    run_on_deep_stacks(answer, &(struct work){request, patches}, 1);
    g_autoptr(GBytes) reply = patches_encode(patches);
    return fwrite(g_bytes_get_data(reply, NULL), 1, g_bytes_get_size(reply), stdout) !=
               g_bytes_get_size(reply) ||
           fflush(stdout) != 0;
}
