#include "core/recording/codec.h"
#include "core/recording/frame.h"
#include "core/recording/reader.h"
#include "core/recording/writer.h"
#include "tests/support/unit.h"

#include <glib/gstdio.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <zlib.h>

#define PATH "run.data"
#define PREVIOUS RECORDING_MAGIC "of some other version"

static int enter_scratch_folder(void **state) {
    *state = g_dir_make_tmp(NULL, NULL);
    return chdir(*state);
}

static unsigned count_files(bool remove_them) {
    g_autoptr(GDir) folder = g_dir_open(".", 0, NULL);
    unsigned count = 0;
    for (const char *name; (name = g_dir_read_name(folder)); count++)
        if (remove_them)
            g_remove(name);
    return count;
}

static int leave_scratch_folder(void **state) {
    g_autofree char *folder = *state;
    count_files(true);
    return chdir("/") || rmdir(folder);
}

static void assert_holds(const char *path, const char *expected) {
    g_autofree char *content = NULL;
    assert_true(g_file_get_contents(path, &content, NULL, NULL));
    assert_string_equal(content, expected);
}

static void assert_mentions(const char *text, const char *part) {
    if (!strstr(text, part))
        fail_msg("\"%s\" is not in \"%s\"", part, text);
}

static void assert_refused(const char *reason) {
    g_autoptr(GError) error = NULL;
    assert_null(recording_read(PATH, &error));
    assert_mentions(error->message, reason);
}

/* Of any magnitude. */
static uint64_t any(GRand *random) {
    uint64_t bits = (uint64_t)g_rand_int(random) << 32 | g_rand_int(random);
    return bits >> g_rand_int_range(random, 0, 64);
}

static void make_record(GRand *r, enum record_kind kind, struct record *record) {
    memset(record, 0, sizeof *record);
    record->kind = kind;
#define SET(member) record->member = any(r)
    switch (kind) {
    case RECORD_RUN:
        record->run.source = SOURCE_SIM, record->run.transport = TRANSPORT_VALGRIND;
        record->run.attached = true, record->run.command = "./game --fast";
        record->run.geometry =
            (struct geometry){128, 16384, {65536, 4}, {1 << 22, 8}, {3 << 22, 12}, {3072, 6}};
        SET(run.abilities), SET(run.frequency), SET(run.started_at), SET(run.elf_machine);
        break;
    case RECORD_RUN_END:
        SET(run_end.time), SET(run_end.wait_status), SET(run_end.instructions), SET(run_end.cycles);
        break;
    case RECORD_MODULE:
        record->module.path = "/opt/g\xff\n", record->module.build_id = "0af3";
        SET(module.size), SET(module.modified_at);
        break;
    case RECORD_DATA_MAPPING:
        SET(mapping.module);
        G_GNUC_FALLTHROUGH;
    case RECORD_MAPPING:
        SET(mapping.time), SET(mapping.pid), SET(mapping.file_offset);
        record->mapping.start = any(r) / 2;
        record->mapping.end = record->mapping.start + 1 + any(r) / 2;
        break;
    case RECORD_FORK:
        SET(fork.time), SET(fork.pid), SET(fork.parent);
        break;
    case RECORD_EXEC:
        SET(exec.time), SET(exec.pid);
        break;
    case RECORD_THREAD:
        SET(thread.time), SET(thread.pid), SET(thread.tid), SET(thread.tls_base);
        record->thread.name = "physics";
        break;
    case RECORD_CALLERS:
        record->callers.count = any(r) % (CALLERS_MAX + 1);
        for (uint32_t i = 0; i < record->callers.count; i++)
            SET(callers.addresses[i]);
        break;
    case RECORD_HIT:
        SET(hit.time), SET(hit.ip), SET(hit.address), SET(hit.vtable), SET(hit.loop);
        SET(hit.advance), SET(hit.pid), SET(hit.tid), SET(hit.position), SET(hit.flags);
        SET(hit.left), SET(hit.rest);
        record->hit.callers = any(r) % 2;
        break;
    case RECORD_PATH:
        SET(path.time), SET(path.block), SET(path.pid), SET(path.hits), SET(path.runs);
        break;
    case RECORD_PACE:
        SET(pace.time), SET(pace.loop), SET(pace.outer), SET(pace.pid), SET(pace.samples);
        SET(pace.bounded), SET(pace.left), SET(pace.timed.onward), SET(pace.timed.again);
        SET(pace.iterations), SET(pace.nanoseconds), SET(pace.uneven.onward),
            SET(pace.uneven.again);
        break;
    case RECORD_SPEEDS:
        SET(speeds.cycle), SET(speeds.fault), SET(speeds.huge_fault), SET(speeds.atomic),
            SET(speeds.transfer), SET(speeds.window);
        for (int i = 0; i < SPEED_SIZES; i++)
            for (int walk = 0; walk < WALK_COUNT; walk++)
                SET(speeds.at[i].of_walk[walk]), SET(speeds.at[i].scattered_page),
                    SET(speeds.at[i].serial_page);
        break;
    case RECORD_JIT_SYMBOL:
        SET(jit_symbol.pid), record->jit_symbol.name = "JS:*step";
        record->jit_symbol.start = any(r) / 2;
        record->jit_symbol.end = record->jit_symbol.start + 1 + any(r) / 2;
        break;
    case RECORD_DEEP_SAMPLE:
        SET(deep_sample.time), SET(deep_sample.pid), SET(deep_sample.tid), SET(deep_sample.raw_ip);
        record->deep_sample.is_cut = any(r) % 2;
        record->deep_sample.callers = " 401136 7f3a5c229d90";
        break;
    case RECORD_FRAME_START:
        SET(frame_start.time), SET(frame_start.pid), SET(frame_start.tid);
        break;
    case RECORD_FAULT:
    case RECORD_SAMPLE:
        SET(sample.time), SET(sample.raw_ip), SET(sample.ip), SET(sample.address);
        SET(sample.data_source), SET(sample.weight), SET(sample.stride), SET(sample.pid);
        SET(sample.tid), SET(sample.cpu), SET(sample.size), SET(sample.access), SET(sample.flags);
        SET(sample.latency), SET(sample.store_address), SET(sample.period);
        record->sample.callers = any(r) % 2;
        break;
    case RECORD_COUNTER_SET:
        SET(counter_set.time), SET(counter_set.ip), SET(counter_set.pid), SET(counter_set.tid),
            SET(counter_set.size);
        SET(counter_set.access), SET(counter_set.accesses), SET(counter_set.l1_misses),
            SET(counter_set.l2_misses);
        SET(counter_set.llc_misses), SET(counter_set.tlb_misses), SET(counter_set.conflict_misses);
        SET(counter_set.transfers), SET(counter_set.bytes_fetched), SET(counter_set.bytes_used),
            SET(counter_set.cycles);
        record->counter_set.callers = any(r) % 2;
        break;
    case RECORD_BURST:
        SET(burst.time), SET(burst.duration), SET(burst.pid), SET(burst.line), SET(burst.transfers);
        break;
    case RECORD_TOUCH:
        SET(touch.tid), SET(touch.ip), SET(touch.address), SET(touch.size), SET(touch.access);
        SET(touch.count), SET(touch.transfers), SET(touch.avoidable), SET(touch.pid);
        record->touch.callers = any(r) % 2;
        break;
    case RECORD_LOST:
        record->lost.count = any(r) % 100;
        break;
    case RECORD_NOTE:
        record->note.text = "a note";
        SET(note.blind_spots), SET(note.module);
    }
}

/* Each kind once, and then at random. */
static void put_records(struct record_sink sink, uint32_t seed, int count) {
    g_autoptr(GRand) random = g_rand_new_with_seed(seed);
    for (int i = 0; i < count; i++) {
        struct record record;
        make_record(random,
                    i < RECORD_KIND_COUNT ? i : g_rand_int_range(random, 0, RECORD_KIND_COUNT),
                    &record);
        sink.put(sink.context, &record);
    }
}

static void write_file(uint32_t seed, int count, const char *profile) {
    SCOPED(recording_writer) writer = recording_writer_new(PATH, NULL, NULL);
    put_records(recording_writer_sink(writer), seed, count);
    assert_true(recording_writer_finish(writer, NULL));
    g_autoptr(GBytes) bytes = profile ? g_bytes_new(profile, strlen(profile) + 1) : NULL;
    assert_true(!bytes || recording_writer_add_profile(writer, bytes, NULL));
}

static void assert_starts_with(GArray *whole, GArray *part) {
    assert_in_range(part->len, 0, whole->len);
    assert_true(!part->len ||
                memcmp(whole->data, part->data, part->len * g_array_get_element_size(part)) == 0);
}

static void assert_same(GArray *expected, GArray *actual) {
    assert_int_equal(expected->len, actual->len);
    assert_starts_with(expected, actual);
}

TEST(every_record_comes_back) {
    enum { SEVERAL_FRAMES = 200000 };
    SCOPED(recording) expected = recording_new();
    put_records(recording_sink(expected), 1, SEVERAL_FRAMES);
    write_file(1, SEVERAL_FRAMES, "the profile");
    SCOPED(recording) actual = recording_read(PATH, NULL);

    assert_same(expected->mappings, actual->mappings);
    assert_same(expected->data_mappings, actual->data_mappings);
    assert_same(expected->forks, actual->forks);
    assert_same(expected->execs, actual->execs);
    assert_same(expected->callers, actual->callers);
    assert_same(expected->samples, actual->samples);
    assert_same(expected->counter_sets, actual->counter_sets);
    assert_same(expected->bursts, actual->bursts);
    assert_same(expected->touches, actual->touches);
    assert_same(expected->hits, actual->hits);
    assert_same(expected->paths, actual->paths);
    assert_same(expected->paces, actual->paces);
    assert_same(expected->faults, actual->faults);
    assert_same(expected->frame_starts, actual->frame_starts);
    const struct deep_sample *deep = &g_array_index(actual->deep_samples, struct deep_sample, 9);
    assert_memory_equal(deep, &g_array_index(expected->deep_samples, struct deep_sample, 9),
                        offsetof(struct deep_sample, is_cut) + sizeof deep->is_cut);
    assert_string_equal(deep->callers, " 401136 7f3a5c229d90");
    assert_memory_equal(&expected->speeds, &actual->speeds, sizeof actual->speeds);
    assert_string_equal(g_array_index(actual->jit_symbols, struct jit_symbol, 9).name, "JS:*step");
    assert_memory_equal(&expected->end, &actual->end, sizeof actual->end);
    assert_int_equal(actual->run.started_at, expected->run.started_at);
    assert_int_equal(actual->run.geometry.llc.size, 3 << 22);
    assert_string_equal(actual->run.command, "./game --fast");
    assert_string_equal(g_array_index(actual->modules, struct module, 9).path, "/opt/g\xff\n");
    assert_string_equal(g_array_index(actual->threads, struct thread, 9).name, "physics");
    assert_int_equal(g_array_index(actual->threads, struct thread, 9).tid,
                     g_array_index(expected->threads, struct thread, 9).tid);
    assert_int_equal(actual->lost, expected->lost);
    assert_int_equal(actual->notes->len, expected->notes->len);
    assert_string_equal(g_bytes_get_data(actual->cached_profile, NULL), "the profile");
}

TEST(the_profile_is_read_alone) {
    g_autoptr(GBytes) profile = NULL;
    write_file(1, 100, NULL);
    assert_true(recording_read_profile(PATH, &profile, NULL));
    assert_null(profile);
    write_file(1, 100, "cached");
    assert_true(recording_read_profile(PATH, &profile, NULL));
    assert_string_equal(g_bytes_get_data(profile, NULL), "cached");
}

static GByteArray *file_content(void) {
    char *content;
    size_t size;
    assert_true(g_file_get_contents(PATH, &content, &size, NULL));
    return g_byte_array_new_take((guint8 *)content, size);
}

static void set_content(const void *bytes, size_t size) {
    unlink(PATH);
    assert_true(g_file_set_contents_full(PATH, bytes, size, G_FILE_SET_CONTENTS_NONE, 0600, NULL));
}

static void append_frame(GByteArray *file, unsigned kind, const GByteArray *plain, int records) {
    g_autoptr(GBytes) frame = frame_pack(kind, plain->data, plain->len, records);
    g_byte_array_append(file, g_bytes_get_data(frame, NULL), g_bytes_get_size(frame));
}

static GByteArray *file_of_small_frames(void) {
    write_file(2, 50, NULL);
    GByteArray *file = file_content();
    g_autoptr(GRand) random = g_rand_new_with_seed(3);
    for (int frame = 0; frame < 10; frame++) {
        g_autoptr(GByteArray) plain = g_byte_array_new();
        struct codec codec = {0};
        for (int i = 0; i < 20; i++) {
            struct record record;
            make_record(random, RECORD_SAMPLE, &record);
            codec_encode(&codec, &record, plain);
        }
        append_frame(file, FRAME_RECORDS, plain, 20);
    }
    set_content(file->data, file->len);
    return file;
}

TEST(cut_and_damaged_files_give_a_true_prefix_or_a_message) {
    g_autoptr(GByteArray) file = file_of_small_frames();
    SCOPED(recording) whole = recording_read(PATH, NULL);
    g_autoptr(GRand) random = g_rand_new_with_seed(4);
    int noted = 0, refused = 0;
    for (int trial = 0; trial < 1000; trial++) {
        size_t at = g_rand_int_range(random, 0, file->len);
        uint8_t flip = trial % 2 ? 1 << g_rand_int_range(random, 0, 8) : 0;
        file->data[at] ^= flip;
        set_content(file->data, flip ? file->len : at);
        file->data[at] ^= flip;

        g_autoptr(GError) error = NULL;
        SCOPED(recording) part = recording_read(PATH, &error);
        assert_true(!part != !error);
        refused += !part;
        if (!part)
            continue;
        assert_starts_with(whole->samples, part->samples);
        const char *last_note =
            part->notes->len ? g_array_index(part->notes, struct note, part->notes->len - 1).text
                             : "";
        noted += g_str_has_prefix(last_note, "the record");
        if (flip && part->samples->len < whole->samples->len)
            assert_mentions(last_note, "damaged");
    }
    assert_in_range(refused, 1, 300);
    assert_in_range(noted + refused, 990, 1000);
}

TEST(later_kinds_fields_and_frames_are_stepped_over) {
    write_file(1, RECORD_KIND_COUNT, NULL);
    g_autoptr(GByteArray) file = file_content();
    g_autoptr(GByteArray) plain = g_byte_array_new();
    const uint8_t unknown[] = {99, 2, 1, 2}, longer[] = {RECORD_EXEC, 3, 2, 7, 9},
                  shorter[] = {RECORD_EXEC, 1, 2};
    g_byte_array_append(plain, unknown, sizeof unknown);
    g_byte_array_append(plain, longer, sizeof longer);
    g_byte_array_append(plain, shorter, sizeof shorter);
    append_frame(file, 77, plain, 0);
    append_frame(file, FRAME_RECORDS, plain, 3);
    set_content(file->data, file->len);

    SCOPED(recording) recording = recording_read(PATH, NULL);
    assert_int_equal(recording->execs->len, 3);
    assert_int_equal(g_array_index(recording->execs, struct exec, 1).pid, 7);
    assert_int_equal(g_array_index(recording->execs, struct exec, 2).pid, 0);
    assert_int_equal(g_array_index(recording->execs, struct exec, 2).time, 2);
    assert_int_equal(recording->notes->len, 1);
}

TEST(a_newer_version_is_refused_by_name) {
    struct file_header header = {.version = GUINT32_TO_LE(3), .written_by = "7.1.0"};
    memcpy(header.magic, RECORDING_MAGIC, sizeof header.magic);
    set_content(&header, sizeof header);
    assert_true(recording_is_file(PATH));
    assert_refused("format version 3, from dodprof 7.1.0");
}

TEST(other_files_are_refused) {
    assert_refused("cannot open");
    set_content("", 0);
    assert_refused("is empty");
    set_content("PERFILE2 and so on", 18);
    assert_refused("not a dodprof recording");
    unlink(PATH);
    assert_int_equal(mkfifo(PATH, 0600), 0);
    assert_false(recording_is_file(PATH));
    assert_refused("not a regular file");
}

/* Frames whose content is a hole in the file. */
static void write_hollow_frames(struct frame_header frame, int count) {
    write_file(1, 20, NULL);
    frame.crc = crc32(0, (const Bytef *)&frame, offsetof(struct frame_header, crc));
    FILE *file = fopen(PATH, "r+");
    fseek(file, 0, SEEK_END);
    for (int i = 0; i < count; i++) {
        fwrite(&frame, sizeof frame, 1, file);
        fseek(file, frame.stored_size - 1, SEEK_CUR);
        fputc(0, file);
    }
    fclose(file);
}

TEST(bombs_are_refused_from_their_headers) {
    write_hollow_frames((struct frame_header){FRAME_RECORDS, 300, 8 << 20, 1, 0}, 1);
    assert_refused("past the format's limits");
    write_hollow_frames((struct frame_header){FRAME_RECORDS, 300, 9000, 4500, 0}, 1);
    assert_refused("past the format's limits");
    write_hollow_frames((struct frame_header){FRAME_PROFILE, 20 << 20, 1 << 30, 0, 0}, 1);
    assert_refused("past the format's limits");
    write_hollow_frames((struct frame_header){FRAME_RECORDS, 4 << 20, 8 << 20, 4 << 20, 0}, 16);
    assert_refused("limit of 64M records");
}

TEST(a_monotonous_run_is_not_taken_for_a_bomb) {
    SCOPED(recording_writer) writer = recording_writer_new(PATH, NULL, NULL);
    struct record_sink sink = recording_writer_sink(writer);
    for (int i = 0; i < 300000; i++)
        sink.put(sink.context, &(struct record){.kind = RECORD_SAMPLE, .sample.time = i});
    assert_true(recording_writer_finish(writer, NULL));
    SCOPED(recording) recording = recording_writer_read_back(writer, NULL);
    assert_int_equal(recording->samples->len, 300000);
}

TEST(the_file_is_private_and_the_previous_one_is_kept) {
    set_content(PREVIOUS, strlen(PREVIOUS));
    struct file_owner owner = {getuid() ? getuid() : 1234, getuid() ? getgid() : 1234};
    SCOPED(recording_writer) writer = recording_writer_new(PATH, &owner, NULL);
    put_records(recording_writer_sink(writer), 1, 20);
    assert_true(recording_writer_finish(writer, NULL));
    struct stat status;
    assert_int_equal(stat(PATH, &status), 0);
    assert_int_equal(status.st_mode & 0777, 0600);
    assert_int_equal(status.st_uid, owner.uid);
    assert_int_equal(status.st_size, recording_writer_size(writer));
    assert_holds(PATH ".old", PREVIOUS);
}

static void wait_for_a_sample(void) {
    for (bool found = false; !found; g_usleep(10000)) {
        SCOPED(recording) recording = recording_read(PATH, NULL);
        found = recording && recording->samples->len;
    }
}

TEST(a_failed_run_keeps_the_previous_recording_and_frees_the_name) {
    set_content(PREVIOUS, strlen(PREVIOUS));
    for (int i = 0; i < 3; i++) {
        struct recording_writer *writer = recording_writer_new(PATH, NULL, NULL);
        put_records(recording_writer_sink(writer), 1, RECORD_SAMPLE);
        recording_writer_free(writer);
        assert_holds(PATH ".old", PREVIOUS);
        assert_int_equal(count_files(false), 1);
    }
}

TEST(symlinks_are_not_followed) {
    g_file_set_contents("precious", "precious", -1, NULL);
    assert_int_equal(symlink("precious", PATH), 0);
    g_autoptr(GError) error = NULL;
    assert_null(recording_writer_new(PATH, NULL, &error));
    assert_mentions(error->message, "symbolic link");

    assert_int_equal(rename(PATH, PATH ".old"), 0);
    write_file(1, 20, NULL);
    assert_null(recording_writer_new(PATH, NULL, NULL));
    assert_holds("precious", "precious");
}

TEST(a_killed_recorder_leaves_a_readable_file) {
    pid_t recorder = fork();
    if (recorder == 0) {
        put_records(recording_writer_sink(recording_writer_new(PATH, NULL, NULL)), 1, 100);
        wait_for_a_sample();
        raise(SIGKILL);
    }
    waitpid(recorder, NULL, 0);
    SCOPED(recording) recording = recording_read(PATH, NULL);
    assert_true(recording->samples->len > 0);
}

TEST(a_failed_write_keeps_what_came_before) {
    struct rlimit before;
    getrlimit(RLIMIT_FSIZE, &before);
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){5 << 20, before.rlim_max});
    SCOPED(recording_writer) writer = recording_writer_new(PATH, NULL, NULL);
    put_records(recording_writer_sink(writer), 1, 600000);
    g_autoptr(GError) error = NULL;
    bool finished = recording_writer_finish(writer, &error);
    setrlimit(RLIMIT_FSIZE, &before);

    assert_false(finished);
    assert_true(recording_writer_failed(writer));
    assert_mentions(error->message, "raise ulimit -f");
    assert_mentions(error->message, "are kept");
    SCOPED(recording) recording = recording_read(PATH, NULL);
    assert_true(recording->samples->len > 1000);
}

#define IN_SCRATCH(test)                                                                           \
    cmocka_unit_test_setup_teardown(test, enter_scratch_folder, leave_scratch_folder)

int main(void) {
    const struct CMUnitTest tests[] = {
        IN_SCRATCH(every_record_comes_back),
        IN_SCRATCH(the_profile_is_read_alone),
        IN_SCRATCH(cut_and_damaged_files_give_a_true_prefix_or_a_message),
        IN_SCRATCH(later_kinds_fields_and_frames_are_stepped_over),
        IN_SCRATCH(a_newer_version_is_refused_by_name),
        IN_SCRATCH(other_files_are_refused),
        IN_SCRATCH(bombs_are_refused_from_their_headers),
        IN_SCRATCH(a_monotonous_run_is_not_taken_for_a_bomb),
        IN_SCRATCH(the_file_is_private_and_the_previous_one_is_kept),
        IN_SCRATCH(a_failed_run_keeps_the_previous_recording_and_frees_the_name),
        IN_SCRATCH(symlinks_are_not_followed),
        IN_SCRATCH(a_killed_recorder_leaves_a_readable_file),
        IN_SCRATCH(a_failed_write_keeps_what_came_before),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
