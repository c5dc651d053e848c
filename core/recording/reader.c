#include "core/recording/reader.h"

#include "core/base/text.h"
#include "core/recording/codec.h"
#include "core/recording/frame.h"
#include "core/recording/released_notes.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

enum fault { FAULT_NONE, FAULT_CUT, FAULT_DAMAGED };

/* A walk over a file's frames. */
struct walk {
    int fd;
    uint64_t file_size;
    uint64_t start, next; /* where the current frame starts, and the one after it */
    struct frame_header frame;
    enum fault fault;
};

static bool read_exactly(int fd, void *buffer, size_t size, uint64_t offset) {
    return TEMP_FAILURE_RETRY(pread(fd, buffer, size, (off_t)offset)) == (ssize_t)size;
}

/* False at the end of the file, and at a fault. */
static bool walk_on(struct walk *walk) {
    walk->start = walk->next;
    walk->frame = (struct frame_header){0};
    if (walk->start == walk->file_size)
        return false;
    struct frame_header frame;
    if (!read_exactly(walk->fd, &frame, sizeof frame, walk->start)) {
        walk->fault = FAULT_CUT;
    } else if (!frame_header_decode(&frame)) {
        walk->fault = FAULT_DAMAGED;
    } else {
        walk->frame = frame;
        walk->next = walk->start + sizeof frame + frame.stored_size;
        if (walk->next > walk->file_size)
            walk->fault = FAULT_CUT;
    }
    return walk->fault == FAULT_NONE;
}

/* NULL if it is damaged. */
static GBytes *walk_content(const struct walk *walk) {
    if (!frame_header_within_limits(&walk->frame))
        return NULL;
    g_autofree void *stored = g_malloc(walk->frame.stored_size);
    if (!read_exactly(walk->fd, stored, walk->frame.stored_size, walk->start + sizeof walk->frame))
        return NULL;
    return frame_unpack(&walk->frame, stored);
}

static bool has_magic(int fd) {
    char magic[sizeof RECORDING_MAGIC - 1];
    return read_exactly(fd, magic, sizeof magic, 0) &&
           memcmp(magic, RECORDING_MAGIC, sizeof magic) == 0;
}

static bool check_header(int fd, const char *name, GError **error) {
    struct file_header header;
    if (!has_magic(fd))
        return fail(error, "%s is not a dodprof recording; make one with dodprof record", name);
    if (!read_exactly(fd, &header, sizeof header, 0) || !header.version)
        return fail(error, "%s is damaged at its start; copy or record it again", name);
    uint32_t version = GUINT32_FROM_LE(header.version);
    if (version > RECORDING_VERSION)
        return fail(error,
                    "%s has format version %u, from dodprof %.*s, and dodprof " VERSION
                    " reads up to version %d; upgrade dodprof",
                    name, version, (int)sizeof header.written_by, header.written_by,
                    RECORDING_VERSION);
    return true;
}

/* Looks at the frames' headers only, so a refusal is quick. */
static bool check_limits(struct walk walk, const char *name, GError **error) {
    uint64_t records = 0;
    while (walk_on(&walk)) {
        if (!frame_header_within_limits(&walk.frame))
            return fail(error,
                        "%s has a frame that would expand from %s to %s and %u records, past the "
                        "format's limits; dodprof did not write it, so record again",
                        name, text_bytes(walk.frame.stored_size).text,
                        text_bytes(walk.frame.plain_size).text, walk.frame.records);
        records += walk.frame.records;
        if (records > RECORDING_RECORDS_MAX)
            return fail(error,
                        "%s holds more than the limit of %s records; record with a lower -F or a "
                        "shorter -d",
                        name, text_count(RECORDING_RECORDS_MAX).text);
    }
    return true;
}

static bool walk_begin(struct walk *walk, int fd, const char *name, GError **error) {
    struct stat status;
    if (fstat(fd, &status) != 0 || !S_ISREG(status.st_mode))
        return fail(error, "%s is not a regular file; name the file that dodprof record wrote",
                    name);
    if (status.st_size == 0)
        return fail(error, "%s is empty; copy or record it again", name);
    *walk =
        (struct walk){.fd = fd, .file_size = status.st_size, .next = sizeof(struct file_header)};
    return check_header(fd, name, error) && check_limits(*walk, name, error);
}

static GBytes *find_profile(struct walk walk) {
    struct walk last = {0};
    while (walk_on(&walk))
        if (walk.frame.kind == FRAME_PROFILE)
            last = walk;
    return last.start ? walk_content(&last) : NULL;
}

bool recording_read_worth(int fd, enum worth *worth) {
    *worth = WORTH_FULL;
    struct walk walk;
    if (!walk_begin(&walk, fd, "", NULL)) /* perhaps of a newer format */
        return has_magic(fd);
    uint64_t records = 0;
    while (walk_on(&walk) && walk.frame.kind == FRAME_RECORDS)
        records += walk.frame.records;
    if (!walk.frame.kind && walk.fault != FAULT_DAMAGED)
        *worth = worth_of_unfinished(records);
    g_autoptr(GBytes) stored = walk.frame.kind == FRAME_WORTH ? walk_content(&walk) : NULL;
    if (stored && g_bytes_get_size(stored))
        *worth = MIN(*(const uint8_t *)g_bytes_get_data(stored, NULL), WORTH_FULL);
    return true;
}

struct reading {
    struct recording *recording;
    uint64_t used, unusable;
};

static bool read_frame(const struct walk *walk, struct reading *reading) {
    g_autoptr(GBytes) content = walk_content(walk);
    if (!content)
        return false;
    size_t size;
    const uint8_t *cursor = g_bytes_get_data(content, &size);
    const uint8_t *end = size ? cursor + size : cursor;
    struct codec codec = {0};
    for (uint32_t i = 0; i < walk->frame.records; i++) {
        const struct record *record;
        if (!codec_decode(&codec, &cursor, end, &record))
            return false;
        if (record && recording_add(reading->recording, record))
            reading->used++;
        else if (record)
            reading->unusable++;
    }
    return cursor == end;
}

G_GNUC_PRINTF(2, 3) static void note_loss(struct recording *recording, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *note = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    recording_add(recording, &(struct record){.kind = RECORD_NOTE,
                                              .note = {note, .blind_spots = BLIND_TO_PART}});
}

static void note_faults(const struct walk *walk, const struct reading *reading) {
    struct recording *recording = reading->recording;
    if (walk->fault && walk->frame.kind != FRAME_PROFILE)
        note_loss(recording,
                  "the recording is %s after %s, so only the %u samples before that are used; copy "
                  "or record it again for the whole run",
                  walk->fault == FAULT_CUT ? "cut off" : "damaged",
                  text_bytes((double)walk->start).text, recording->samples->len);
    else if (!recording->finished)
        note_loss(recording, "the recorder was still running, killed or out of disk space, so the "
                             "end of the run is missing; record again for the whole run");
    if (reading->unusable)
        note_loss(recording,
                  "%s records refer to others that are missing, and are left out; record again",
                  text_count((double)reading->unusable).text);
}

struct recording *recording_read_fd(int fd, const char *name, GError **error) {
    struct walk walk;
    if (!walk_begin(&walk, fd, name, error))
        return NULL;
    SCOPED(recording) recording = recording_new();
    recording->cached_profile = find_profile(walk);

    struct reading reading = {.recording = recording};
    while (!walk.fault && walk_on(&walk))
        if (walk.frame.kind == FRAME_RECORDS && !read_frame(&walk, &reading))
            walk.fault = FAULT_DAMAGED;
    if (!reading.used) {
        (void)fail(error, "%s is %s before its first record; copy or record it again", name,
                   walk.fault == FAULT_DAMAGED ? "damaged" : "cut off");
        return NULL;
    }
    released_notes_migrate(recording);
    note_faults(&walk, &reading);
    return g_steal_pointer(&recording);
}

static int open_recording(const char *path, GError **error) {
    /* Without O_NONBLOCK, opening a FIFO would wait for a writer. */
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
    if (fd >= 0)
        return fd;
    int cause = errno;
    g_autofree char *old = g_strconcat(path, ".old", NULL);
    if (cause == ENOENT && g_file_test(old, G_FILE_TEST_IS_REGULAR))
        (void)fail(error,
                   "cannot open %s: %s, as after a run that failed; record again, or name %s for "
                   "an earlier run",
                   path, g_strerror(cause), old);
    else
        (void)fail(error, "cannot open %s: %s; %s", path, g_strerror(cause),
                   cause == EACCES ? "a recording is private to the user who made it"
                                   : "check the path, or make it with dodprof record");
    return fd;
}

bool recording_is_file(const char *path) {
    int fd = open_recording(path, NULL);
    if (fd < 0)
        return false;
    bool is_recording = has_magic(fd);
    close(fd);
    return is_recording;
}

struct recording *recording_read(const char *path, GError **error) {
    int fd = open_recording(path, error);
    if (fd < 0)
        return NULL;
    struct recording *recording = recording_read_fd(fd, path, error);
    close(fd);
    return recording;
}

bool recording_read_profile(const char *path, GBytes **profile, GError **error) {
    int fd = open_recording(path, error);
    if (fd < 0)
        return false;
    struct walk walk;
    bool readable = walk_begin(&walk, fd, path, error);
    *profile = readable ? find_profile(walk) : NULL;
    close(fd);
    return readable;
}
