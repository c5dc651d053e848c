#include "core/recording/address_spaces.h"
#include "tests/support/unit.h"

enum { PIDS = 3, PAGES = 24, EVENTS = 120, PAGE = 4096, SEEDS = 20 };

/* What each page of each process holds after each event: a module and a file page, or 0. */
static uint64_t model[EVENTS][PIDS][PAGES];

static struct record random_event(GRand *random, uint64_t time, uint64_t pages[PIDS][PAGES]) {
    uint32_t pid = g_rand_int_range(random, 0, PIDS), kind = g_rand_int_range(random, 0, 10);
    if (kind == 0) {
        memset(pages[pid], 0, sizeof pages[pid]);
        return (struct record){RECORD_EXEC, .exec = {time, pid}};
    }
    if (kind == 1) {
        memcpy(pages[pid], pages[(pid + 1) % PIDS], sizeof pages[pid]);
        return (struct record){RECORD_FORK, .fork = {time, pid, (pid + 1) % PIDS}};
    }
    uint64_t start = g_rand_int_range(random, 0, PAGES),
             end = g_rand_int_range(random, (int)start, PAGES) + 1;
    for (uint64_t page = start; page < end; page++)
        pages[pid][page] = (time + 1) * PAGES + page - start;
    return (struct record){RECORD_MAPPING,
                           .mapping = {time, pid, (uint32_t)time + 1, start * PAGE, end * PAGE, 0}};
}

TEST(any_moment_agrees_with_a_page_table) {
    for (guint32 seed = 0; seed < SEEDS; seed++) {
        g_autoptr(GRand) random = g_rand_new_with_seed(seed);
        SCOPED(address_spaces) spaces = address_spaces_new();
        uint64_t pages[PIDS][PAGES] = {0};
        for (uint64_t time = 0; time < EVENTS; time++) {
            struct record event = random_event(random, time, pages);
            address_spaces_add(spaces, &event);
            memcpy(model[time], pages, sizeof pages);
        }
        for (int i = 0; i < 1000; i++) {
            uint64_t time = g_rand_int_range(random, 0, EVENTS),
                     page = g_rand_int_range(random, 0, PAGES);
            uint32_t pid = g_rand_int_range(random, 0, PIDS);
            const struct mapping *found =
                address_space_find(address_spaces_at(spaces, pid, time), page * PAGE);
            uint64_t file_page =
                found ? (page * PAGE - found->start + found->file_offset) / PAGE : 0;
            assert_int_equal(found ? found->module * PAGES + file_page : 0, model[time][pid][page]);
        }
    }
}

TEST(a_child_outlives_its_forgotten_parent) {
    SCOPED(address_spaces) spaces = address_spaces_new();
    address_spaces_add(spaces,
                       &(struct record){RECORD_MAPPING, .mapping = {1, 7, 0, PAGE, 2 * PAGE, 0}});
    address_spaces_add(spaces, &(struct record){RECORD_FORK, .fork = {2, 8, 7}});
    address_spaces_forget(spaces, 7);
    assert_null(address_spaces_at(spaces, 7, 3));
    assert_non_null(address_space_find(address_spaces_at(spaces, 8, 3), PAGE));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_moment_agrees_with_a_page_table),
        cmocka_unit_test(a_child_outlives_its_forgotten_parent),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
