#include "analyzer/tables/allocations.h"

#include "analyzer/attribution/allocators.h"
#include "analyzer/debug/lines.h"

#include <math.h>

enum { ALLOCATIONS_MAX = 50 };
static const double SHARE_MIN = 0.001;

/* The causes with one target, or else with one call. */
struct account {
    const struct cause *costliest;
    double allocator_time, kernel_time, faults, refaults, most, time;
};

static int by_time(const void *a, const void *b) {
    return COMPARE(((const struct account *)b)->time, ((const struct account *)a)->time);
}

static GArray *open_accounts(const struct allocators *allocators, double fault_time) {
    GArray *accounts = g_array_new(false, true, sizeof(struct account));
    g_autoptr(GHashTable) numbers = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < allocators->causes->len; i++) {
        const struct cause *cause = allocators->causes->pdata[i];
        const void *key = cause->naming.target ?: (const void *)cause->naming.call;
        guint number = GPOINTER_TO_UINT(g_hash_table_lookup(numbers, key));
        if (!number) {
            number = g_array_set_size(accounts, accounts->len + 1)->len;
            g_hash_table_insert(numbers, (void *)key, GUINT_TO_POINTER(number));
        }
        struct account *account = &g_array_index(accounts, struct account, number - 1);
        double time = cause->allocator_time + cause->faults * fault_time;
        account->allocator_time += cause->allocator_time;
        account->kernel_time += cause->kernel_time;
        account->faults += cause->faults;
        account->refaults += cause->refaults;
        account->time += time;
        account->costliest = time >= account->most ? cause : account->costliest;
        account->most = MAX(account->most, time);
    }
    g_array_sort(accounts, by_time);
    return accounts;
}

static struct allocation describe(struct tables *tables, const struct account *account) {
    struct profile *profile = tables->profile;
    struct allocation_naming naming = account->costliest->naming;
    const struct code_site *call = naming.call;
    struct allocation allocation = {profile_text(profile, account->costliest->naming.target),
                                    "",
                                    {"", 0},
                                    .faults = account->faults,
                                    .is_buffer = naming.is_buffer,
                                    .type =
                                        naming.object ? tables_type(tables, naming.object) : NONE};
    if (call && call->module && call->module->code) {
        struct code_origin origin = lines_find(profile, module_debug(call->module),
                                               module_symbols(call->module), call->address, NULL);
        allocation.function = origin.function;
        allocation.source = origin.source;
        allocation.language = origin.language;
        allocation.is_users = *origin.source.file && !module_is_system(call->module);
    }
    return allocation;
}

void allocations_write(struct tables *tables, double run) {
    const struct recording *recording = tables->cost_table->recording;
    const struct allocators *allocators = tables->cost_table->allocators;
    struct profile *profile = tables->profile;
    profile->totals.fault_share = profile->totals.allocator_share = NAN;
    /* Hardware samples do not tell how long the run was. */
    if (recording->run.source == SOURCE_HARDWARE || !(run > 0))
        return;
    double faults = 0, refaults = 0, allocator_time = 0;
    for (guint i = 0; i < allocators->causes->len; i++) {
        faults += ((const struct cause *)allocators->causes->pdata[i])->faults;
        refaults += ((const struct cause *)allocators->causes->pdata[i])->refaults;
        allocator_time += ((const struct cause *)allocators->causes->pdata[i])->allocator_time;
    }
    bool is_measured = recording->run.abilities & RUN_SEES_KERNEL;
    double fault_time =
        is_measured ? allocators->fault_time / MAX(faults, 1) : speeds_fault(&profile->speeds);
    run += is_measured ? 0 : faults * fault_time;
    profile->totals.allocator_share = MIN(allocator_time / run, 1);
    if (recording->run.abilities & RUN_SEES_FAULTS)
        profile->totals.fault_share = MIN(faults * fault_time / run, 1);

    g_autoptr(GArray) accounts = open_accounts(allocators, fault_time);
    g_autoptr(GArray) rows = g_array_new(false, false, sizeof(struct allocation));
    ARRAY_EACH(const struct account, account, accounts) {
        if (rows->len == ALLOCATIONS_MAX || account->time < SHARE_MIN * run)
            break;
        struct allocation row = describe(tables, account);
        row.allocator_share = MIN(account->allocator_time / run, 1);
        row.fault_share = MIN(account->faults * fault_time / run, 1);
        row.user_share = MIN((account->allocator_time - account->kernel_time) / run, 1);
        row.refault_share = MIN(
            (account->refaults * fault_time + account->kernel_time * refaults / MAX(faults, 1)) /
                run,
            1);
        g_array_append_val(rows, row);
    }
    PROFILE_FILL(profile, profile->allocations, rows);
}
