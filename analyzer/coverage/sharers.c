#include "analyzer/coverage/sharers.h"

static guint leader_of(guint *leaders, guint index) {
    while (leaders[index] != index)
        index = leaders[index] = leaders[leaders[index]];
    return index;
}

/* By program: one that it is linked with, or itself. */
static guint *link_programs(const GPtrArray *programs) {
    g_autoptr(GHashTable) first_users = g_hash_table_new(g_int64_hash, g_int64_equal);
    guint *leaders = g_new0(guint, programs->len + 1);
    for (guint i = 0; i < programs->len; i++) {
        const struct program *program = programs->pdata[i];
        leaders[i] = i;
        ARRAY_EACH(uint64_t, backing, program->backings) {
            void *first;
            if (g_hash_table_lookup_extended(first_users, backing, NULL, &first))
                leaders[leader_of(leaders, i)] = leader_of(leaders, GPOINTER_TO_UINT(first));
            else
                g_hash_table_insert(first_users, backing, GUINT_TO_POINTER(i));
        }
    }
    return leaders;
}

static void group_free(void *pointer) {
    struct program *group = pointer;
    g_ptr_array_unref(group->threads);
    g_ptr_array_unref(group->samples);
    g_free(group);
}

static void group_add(struct program *group, const struct program *program) {
    if (!group->threads->len || program->started < group->started) {
        group->pid = program->pid;
        group->name = *program->name ? program->name : program->image->name;
        group->started = program->started;
    }
    g_ptr_array_extend(group->threads, program->threads, NULL, NULL);
    g_ptr_array_extend(group->samples, program->samples, NULL, NULL);
    program_add_counts(group, program);
}

GPtrArray *sharers_of(const struct census *census) {
    const GPtrArray *programs = census->programs;
    g_autofree guint *leaders = link_programs(programs), *sizes = g_new0(guint, programs->len + 1);
    for (guint i = 0; i < programs->len; i++)
        sizes[leader_of(leaders, i)]++;
    g_autofree struct program **of_leader = g_new0(struct program *, programs->len + 1);
    GPtrArray *groups = g_ptr_array_new_with_free_func(group_free);
    for (guint i = 0; i < programs->len; i++) {
        guint leader = leader_of(leaders, i);
        if (sizes[leader] < 2)
            continue;
        if (!of_leader[leader]) {
            of_leader[leader] = g_new(struct program, 1);
            *of_leader[leader] = (struct program){
                .threads = g_ptr_array_new(), .samples = g_ptr_array_new(), .is_group = true};
            g_ptr_array_add(groups, of_leader[leader]);
        }
        group_add(of_leader[leader], programs->pdata[i]);
    }
    for (guint i = 0; i < groups->len; i++)
        program_sort_samples(groups->pdata[i]);
    return groups;
}
