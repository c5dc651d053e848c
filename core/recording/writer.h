/* Writes a recording file. What is put reaches the file within a second, so a recorder that is
 * killed leaves a readable one. The format is in docs/internals/recording-format.md.
 *
 * The file takes its name at once; output.h says where earlier recordings go. */
#pragma once
#include "core/recording/output.h"
#include "core/recording/recording.h"

#define RECORDING_DEFAULT_PATH "dodprof.data"

struct recording_writer;

/* Fails at once if the file cannot be made. `owner` is NULL for the current user. */
struct recording_writer *recording_writer_new(const char *path, const struct file_owner *owner,
                                              GError **error);
/* The same, but the file has this record before it has its name, and so opens at any moment. */
struct recording_writer *recording_writer_start(const char *path, const struct file_owner *owner,
                                                const struct record *first, GError **error);
/* Fails as those would, and leaves nothing behind. */
bool recording_writer_check(const char *path, GError **error);
/* Without recording_writer_finish, a file with no samples is removed; one with samples stays, as if
 * the recorder had been killed. */
void recording_writer_free(struct recording_writer *writer);
DEFINE_SCOPED(recording_writer, recording_writer_free)

/* Any thread may put. The first record starts a thread, which has all signals blocked. */
struct record_sink recording_writer_sink(struct recording_writer *writer);
/* True once a write has failed or the file is at its limit. Later records are dropped, so the
 * recorder may as well stop sampling; recording_writer_finish tells the cause. */
bool recording_writer_failed(struct recording_writer *writer);

/* Writes what is left; no record may follow. On failure, what was written before stays readable. */
bool recording_writer_finish(struct recording_writer *writer, GError **error);
/* After finishing. */
enum worth recording_writer_worth(const struct recording_writer *writer);
/* After finishing: the file's records, whatever has happened to its name since. */
struct recording *recording_writer_read_back(struct recording_writer *writer, GError **error);
/* After finishing: appends the encoded profile. On failure the file stays whole without it. */
bool recording_writer_add_profile(struct recording_writer *writer, GBytes *profile, GError **error);
/* Bytes in the file so far. */
uint64_t recording_writer_size(struct recording_writer *writer);
