#include "probe/live/rings.h"
#include "tests/support/unit.h"

#include <sys/mman.h>
#include <unistd.h>

enum { RINGS = 256, RING_BYTES = 4096, ROUNDS = 20, EACH_ROUND = 8000 };

struct timed {
    struct perf_event_header header;
    uint64_t time, spare; /* so that some wrap round the end */
};

/* The kernel's part: it writes nothing over what was not handed back. */
static void write_record(struct perf_event_mmap_page *ring, uint64_t time) {
    struct timed record = {{PERF_RECORD_SAMPLE, 0, sizeof record}, time, 0};
    assert_true(ring->data_head + sizeof record - ring->data_tail <= RING_BYTES);
    for (size_t i = 0; i < sizeof record; i++)
        memcpy((char *)ring + getpagesize() + ring->data_head++ % RING_BYTES, (char *)&record + i,
               1);
}

TEST(many_rings_give_each_record_once_and_in_order) {
    struct perf_layout layout = {.sample_type = PERF_SAMPLE_TIME};
    SCOPED(rings) rings = rings_new(rings_parse_sample, &layout);
    struct perf_event_mmap_page *all[RINGS];
    size_t size = RING_BYTES + getpagesize();
    for (int i = 0; i < RINGS; i++) {
        int fd = memfd_create("ring", 0);
        assert_int_equal(ftruncate(fd, (off_t)size), 0);
        assert_true(rings_add(rings, fd, RING_BYTES));
        all[i] = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
        close(fd);
    }
    g_autoptr(GRand) chance = g_rand_new_with_seed(1);
    uint64_t written = 0, taken = 0;
    for (int round = 0; round < ROUNDS; round++) {
        for (int i = 0; i < EACH_ROUND; i++)
            write_record(all[g_rand_int_range(chance, 0, RINGS)], ++written);
        uint64_t until = written - g_rand_int_range(chance, 0, EACH_ROUND / 2);
        for (const struct perf_item *item; (item = rings_next(rings, until));)
            assert_int_equal(item->time, ++taken);
        assert_int_equal(taken, until);
    }
    for (int i = 0; i < RINGS; i++)
        munmap(all[i], size);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(many_rings_give_each_record_once_and_in_order)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
