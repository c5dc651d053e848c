#include "core/recording/writer.h"

#include "core/base/text.h"
#include "core/recording/codec.h"
#include "core/recording/frame.h"
#include "core/recording/reader.h"

#include <signal.h>

/* A batch is written when it is this old or this large. While the disk is behind, it may grow to
 * the backlog; then those who put must wait. */
enum { BATCH_AGE = G_TIME_SPAN_SECOND, BATCH_BYTES = 1 << 20, BACKLOG_BYTES = 4 << 20 };
G_STATIC_ASSERT(BACKLOG_BYTES + 4 * RECORD_TEXT_MAX < FRAME_RECORD_BYTES_MAX);

/* The records of one frame. */
struct batch {
    GByteArray *bytes;
    struct codec codec;
    uint32_t records;
    bool has_samples;
};

struct recording_writer {
    struct output output; /* the flusher's while it runs */
    GThread *flusher;

    GMutex lock; /* guards the rest */
    GCond changed;
    struct batch batch;
    uint64_t records, samples, size;
    struct run_end end;
    bool closing, finished;
    bool has_samples; /* in the file */
    GError *error;
};

static bool append_frame(struct output *output, enum frame_kind kind, const void *content,
                         size_t size, uint32_t records, GError **error) {
    g_autoptr(GBytes) frame = frame_pack(kind, content, size, records);
    return output_append(output, g_bytes_get_data(frame, NULL), g_bytes_get_size(frame), error);
}

struct recording_writer *recording_writer_start(const char *path, const struct file_owner *owner,
                                                const struct record *first, GError **error) {
    SCOPED(recording_writer) writer = g_new0(struct recording_writer, 1);
    g_mutex_init(&writer->lock);
    g_cond_init(&writer->changed);
    writer->batch.bytes = g_byte_array_new();
    struct file_header header = {.version = GUINT32_TO_LE(RECORDING_VERSION)};
    memcpy(header.magic, RECORDING_MAGIC, sizeof header.magic);
    g_strlcpy(header.written_by, VERSION, sizeof header.written_by);
    g_autoptr(GByteArray) bytes = g_byte_array_new();
    if (first)
        codec_encode(&(struct codec){0}, first, bytes);
    if (!output_open(&writer->output, path, owner, error) ||
        !output_append(&writer->output, &header, sizeof header, error) ||
        (first &&
         !append_frame(&writer->output, FRAME_RECORDS, bytes->data, bytes->len, 1, error)) ||
        !output_publish(&writer->output, error))
        return NULL;
    writer->size = writer->output.size;
    return g_steal_pointer(&writer);
}

struct recording_writer *recording_writer_new(const char *path, const struct file_owner *owner,
                                              GError **error) {
    return recording_writer_start(path, owner, NULL, error);
}

bool recording_writer_check(const char *path, GError **error) {
    struct output output;
    bool opens = output_open(&output, path, NULL, error);
    output_close(&output);
    return opens;
}

/* Called with the lock held, and lets go of it while it writes. False if that fails. */
static bool flush_batch(struct recording_writer *writer) {
    struct batch batch = writer->batch;
    if (!batch.records)
        return true;
    writer->batch = (struct batch){.bytes = g_byte_array_new()};
    g_cond_broadcast(&writer->changed);
    g_mutex_unlock(&writer->lock);

    GError *error = NULL;
    bool written = append_frame(&writer->output, FRAME_RECORDS, batch.bytes->data, batch.bytes->len,
                                batch.records, &error);
    g_byte_array_unref(batch.bytes);

    g_mutex_lock(&writer->lock);
    writer->size = writer->output.size;
    writer->has_samples |= written && batch.has_samples;
    if (error) {
        g_clear_error(&writer->error);
        writer->error = error;
        g_cond_broadcast(&writer->changed);
    }
    return written;
}

static void *flush_until_closed(void *context) {
    struct recording_writer *writer = context;
    g_mutex_lock(&writer->lock);
    bool writable = flush_batch(writer); /* a file with no records does not open */
    while (writable && !writer->closing) {
        gint64 due = g_get_monotonic_time() + BATCH_AGE;
        while (!writer->closing && writer->batch.bytes->len < BATCH_BYTES &&
               g_cond_wait_until(&writer->changed, &writer->lock, due))
            ;
        writable = writer->closing || flush_batch(writer);
    }
    if (!writable) /* these records may refer to the lost ones */
        writer->batch.records = 0;
    g_mutex_unlock(&writer->lock);
    return NULL;
}

/* Signals are for the recorder's own thread. */
static void start_flusher(struct recording_writer *writer) {
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    writer->flusher = g_thread_new("dodprof-writer", flush_until_closed, writer);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
}

static void stop_flusher(struct recording_writer *writer) {
    g_mutex_lock(&writer->lock);
    writer->closing = true;
    g_cond_broadcast(&writer->changed);
    g_mutex_unlock(&writer->lock);
    if (writer->flusher)
        g_thread_join(g_steal_pointer(&writer->flusher));
}

static void put(void *context, const struct record *record) {
    struct recording_writer *writer = context;
    struct batch *batch = &writer->batch;
    g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&writer->lock);
    while (batch->bytes->len >= BACKLOG_BYTES && !writer->error && !writer->closing)
        g_cond_wait(&writer->changed, &writer->lock);
    if (writer->error || writer->closing)
        return;
    if (writer->records == RECORDING_RECORDS_MAX) {
        (void)fail(&writer->error,
                   "%s is at the limit of %s records; record with a lower -F or a shorter -d",
                   writer->output.path, text_count(RECORDING_RECORDS_MAX).text);
        return;
    }
    if (!writer->flusher)
        start_flusher(writer);

    bool was_short = batch->bytes->len < BATCH_BYTES;
    codec_encode(&batch->codec, record, batch->bytes);
    batch->has_samples |= record->kind == RECORD_SAMPLE || record->kind == RECORD_COUNTER_SET;
    batch->records++;
    writer->records++;
    writer->samples += record->kind == RECORD_SAMPLE;
    if (record->kind == RECORD_RUN_END)
        writer->end = record->run_end;
    if (was_short && batch->bytes->len >= BATCH_BYTES)
        g_cond_broadcast(&writer->changed);
}

struct record_sink recording_writer_sink(struct recording_writer *writer) {
    return (struct record_sink){put, writer};
}

bool recording_writer_failed(struct recording_writer *writer) {
    g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&writer->lock);
    return writer->error;
}

uint64_t recording_writer_size(struct recording_writer *writer) {
    g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&writer->lock);
    return writer->size;
}

/* After the flusher has stopped. */
static void flush_rest(struct recording_writer *writer) {
    g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&writer->lock);
    flush_batch(writer);
}

bool recording_writer_finish(struct recording_writer *writer, GError **error) {
    stop_flusher(writer);
    flush_rest(writer);
    if (writer->error && writer->has_samples)
        return fail(error, "%s. The first %s of the run are kept, and dodprof report opens them",
                    writer->error->message, text_bytes((double)writer->size).text);
    if (writer->error)
        return fail(error, "%s", writer->error->message);
    writer->finished = true;
    uint8_t worth = recording_writer_worth(writer);
    /* Without this frame the file is only kept longer than it deserves. */
    if (worth < WORTH_FULL)
        append_frame(&writer->output, FRAME_WORTH, &worth, sizeof worth, 0, NULL);
    writer->size = writer->output.size;
    output_settle(&writer->output, worth);
    return true;
}

enum worth recording_writer_worth(const struct recording_writer *writer) {
    return worth_of_run(&writer->end, writer->samples);
}

struct recording *recording_writer_read_back(struct recording_writer *writer, GError **error) {
    return recording_read_fd(writer->output.fd, writer->output.path, error);
}

bool recording_writer_add_profile(struct recording_writer *writer, GBytes *profile,
                                  GError **error) {
    size_t size;
    const void *content = g_bytes_get_data(profile, &size);
    if (size > FRAME_PROFILE_BYTES_MAX)
        return fail(error, "the profile is too large to keep in %s; keep the program's binary too",
                    writer->output.path);
    if (!append_frame(&writer->output, FRAME_PROFILE, content, size, 0, error))
        return false;
    writer->size = writer->output.size;
    return true;
}

void recording_writer_free(struct recording_writer *writer) {
    if (!writer)
        return;
    stop_flusher(writer);
    if (writer->has_samples || writer->batch.has_samples)
        flush_rest(writer);
    if (!writer->finished && !writer->has_samples)
        output_withdraw(&writer->output);
    output_close(&writer->output);
    g_byte_array_unref(writer->batch.bytes);
    g_clear_error(&writer->error);
    g_cond_clear(&writer->changed);
    g_mutex_clear(&writer->lock);
    g_free(writer);
}
