/* The recording file's container: a file header, then frames of compressed content. */
#pragma once
#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

#define RECORDING_MAGIC "\211DODPROF"

enum {
    RECORDING_VERSION = 2,
    RECORDING_RECORDS_MAX = 64 * 1000 * 1000,
    FRAME_RECORD_BYTES_MAX = 8 << 20,
    FRAME_PROFILE_BYTES_MAX = 512 << 20,
    /* No frame expands further, or holds more records than bytes: a writer pads one that would.
     * So a file's size bounds the time and memory that reading it takes. */
    FRAME_EXPANSION_MAX = 64,
};

/* Numbers in both headers are little-endian in the file. */
struct file_header {
    char magic[8];
    uint32_t version;
    char written_by[20]; /* dodprof's version, padded with zeroes */
};

enum frame_kind { FRAME_RECORDS = 1, FRAME_PROFILE = 2, FRAME_WORTH = 3 };

struct frame_header {
    uint32_t kind;
    uint32_t stored_size; /* of what follows this header */
    uint32_t plain_size;
    uint32_t records;
    uint32_t crc; /* of the four numbers above; the content has zstd's own checksum */
};

/* A whole frame, header included. */
GBytes *frame_pack(enum frame_kind kind, const void *content, size_t size, uint32_t records);

/* Turns a header as read from the file into this machine's numbers. False if it is damaged. */
bool frame_header_decode(struct frame_header *header);
bool frame_header_within_limits(const struct frame_header *header);
/* The content of a frame that is within the limits, or NULL if it is damaged. */
GBytes *frame_unpack(const struct frame_header *header, const void *stored);
