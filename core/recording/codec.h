/* Records to bytes and back. A record is its kind, its length and its fields, so a reader steps
 * over kinds and trailing fields that it does not know, and takes missing fields as zero. */
#pragma once
#include "core/recording/records.h"

enum { RECORD_KIND_COUNT = RECORD_FRAME_START + 1 };
enum { RECORD_TEXT_MAX = 32 * 1024 }; /* longer text is cut when it is written */

/* What differences are taken from. It starts as zeroes in every frame. */
struct codec {
    struct record previous[RECORD_KIND_COUNT];
};

void codec_encode(struct codec *codec, const struct record *record, GByteArray *bytes);

/* Decodes the record at *cursor and steps past it. False if the bytes are malformed. *record is
 * NULL for an unknown kind; else it lasts until the next call, and borrows text from the bytes. */
bool codec_decode(struct codec *codec, const uint8_t **cursor, const uint8_t *end,
                  const struct record **record);
