/* What tune parses: a program's outputs, and the journal that an interrupted run left. */
#include "cli/tune/expectation.h"
#include "cli/tune/journal.h"
#include "rewrite/files/file_change.h"

#include <stdint.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    g_autoptr(GBytes) whole = g_bytes_new(data, size);
    g_autoptr(GArray) changes = file_changes_new();
    g_autoptr(GPtrArray) units = g_ptr_array_new_with_free_func(g_free);
    journal_decode(&(struct journal){"/", changes, false, units}, whole);

    g_autoptr(GBytes) first = g_bytes_new(data, size / 2);
    g_autoptr(GBytes) second = g_bytes_new(data + size / 2, size - size / 2);
    SCOPED(expectation) expectation = expectation_new(first);
    expectation_check(expectation, second, NULL);
    expectation_learn(expectation, second);
    expectation_has_results(expectation);
    /* What the old program itself gave must pass. */
    g_assert_true(expectation_check(expectation, second, NULL));
    return 0;
}
