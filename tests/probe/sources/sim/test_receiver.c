#include "core/recording/recording.h"
#include "probe/sources/sim/receiver.h"
#include "tests/support/unit.h"

struct link {
    struct recording *recording;
    struct code_map *code;
    struct sim_receiver *receiver;
};

static void describe(G_GNUC_UNUSED void *context, G_GNUC_UNUSED uint32_t number,
                     G_GNUC_UNUSED const struct perf_item *mmap,
                     G_GNUC_UNUSED struct module *module) {}

static struct link link_new(void) {
    struct link link = {.recording = recording_new()};
    struct record_sink sink = recording_sink(link.recording);
    link.code = code_map_new(sink, 0, LANDS_UNKNOWN, (struct module_source){.describe = describe});
    link.receiver = sim_receiver_new(sink, link.code, NULL);
    return link;
}

static void link_free(struct link *link) {
    sim_receiver_free(link->receiver);
    code_map_free(link->code);
    recording_free(link->recording);
}

struct packet {
    struct wire_header header;
    struct wire_message message;
};

static void send_one(struct link *link, uint32_t pid, struct wire_message message) {
    struct packet packet = {{WIRE_MAGIC, pid, 10}, message};
    sim_receiver_add(link->receiver, &packet, sizeof packet);
}

static struct wire_message of_kind(enum record_kind kind) {
    return (struct wire_message){WIRE_RECORD, .record.kind = kind, .callers = {1, {0x1234}}};
}

TEST(touches_find_their_burst_when_processes_interleave) {
    struct link link = link_new();
    send_one(&link, 1, of_kind(RECORD_BURST));
    send_one(&link, 2, of_kind(RECORD_BURST));
    send_one(&link, 1, of_kind(RECORD_TOUCH));
    send_one(&link, 2, of_kind(RECORD_TOUCH));
    send_one(&link, 2, (struct wire_message){.kind = WIRE_COMPLETE});
    for (uint32_t i = 0; i < 2; i++) {
        assert_int_equal(g_array_index(link.recording->bursts, struct burst, i).pid, i + 1);
        assert_int_equal(g_array_index(link.recording->touches, struct touch, i).burst, i);
        assert_int_equal(g_array_index(link.recording->touches, struct touch, i).callers, 1);
    }
    const struct sim_totals *totals = sim_receiver_totals(link.receiver);
    assert_int_equal(totals->instructions, 50);
    assert_int_equal(totals->processes, 2);
    assert_int_equal(totals->incomplete, 1);
    assert_int_equal(totals->bad_packets, 0);
    link_free(&link);
}

TEST(malformed_packets_are_counted_and_put_nothing) {
    struct link link = link_new();
    struct wire_message long_text = of_kind(RECORD_THREAD), deep = of_kind(RECORD_SAMPLE);
    long_text.text_size = 1;
    deep.callers.count = CALLERS_MAX + 1;
    /* A note holds a pointer, which must never be followed. */
    const struct wire_message bad[] = {
        long_text, deep, of_kind(RECORD_NOTE), of_kind(RECORD_TOUCH), {.kind = WIRE_COMPLETE + 1}};
    for (size_t i = 0; i < G_N_ELEMENTS(bad); i++)
        send_one(&link, 1, bad[i]);
    struct packet packet = {{WIRE_MAGIC, 1, 0}, of_kind(RECORD_SAMPLE)};
    sim_receiver_add(link.receiver, &packet, sizeof packet.header - 1);
    sim_receiver_add(link.receiver, &packet, sizeof packet - 1);
    packet.header.magic++;
    sim_receiver_add(link.receiver, &packet, sizeof packet);

    assert_int_equal(sim_receiver_totals(link.receiver)->bad_packets, G_N_ELEMENTS(bad) + 3);
    assert_int_equal(link.recording->samples->len + link.recording->threads->len +
                         link.recording->touches->len + link.recording->notes->len,
                     0);
    link_free(&link);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(touches_find_their_burst_when_processes_interleave),
        cmocka_unit_test(malformed_packets_are_counted_and_put_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
