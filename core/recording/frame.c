#include "core/recording/frame.h"

#include <stddef.h>
#include <zlib.h>
#include <zstd.h>

enum { COMPRESSION_LEVEL = 3 };

static uint32_t crc_of(const struct frame_header *header) {
    return crc32(0, (const Bytef *)header, offsetof(struct frame_header, crc));
}

/* Its own inverse. */
static void swap_byte_order(struct frame_header *header) {
    header->kind = GUINT32_TO_LE(header->kind);
    header->stored_size = GUINT32_TO_LE(header->stored_size);
    header->plain_size = GUINT32_TO_LE(header->plain_size);
    header->records = GUINT32_TO_LE(header->records);
}

static size_t min_stored_size(size_t plain_size, uint32_t records) {
    return MAX(plain_size / FRAME_EXPANSION_MAX, records);
}

GBytes *frame_pack(enum frame_kind kind, const void *content, size_t size, uint32_t records) {
    size_t room = MAX(ZSTD_compressBound(size), records);
    struct frame_header *header = g_malloc(sizeof *header + room);
    uint8_t *stored = (uint8_t *)(header + 1);

    ZSTD_CCtx *context = ZSTD_createCCtx();
    ZSTD_CCtx_setParameter(context, ZSTD_c_compressionLevel, COMPRESSION_LEVEL);
    ZSTD_CCtx_setParameter(context, ZSTD_c_checksumFlag, 1);
    size_t compressed = ZSTD_compress2(context, stored, room, content, size);
    ZSTD_freeCCtx(context);
    if (ZSTD_isError(compressed)) /* out of memory, which GLib treats the same way */
        g_error("cannot compress: %s", ZSTD_getErrorName(compressed));

    size_t padded = MAX(compressed, min_stored_size(size, records));
    memset(stored + compressed, 0, padded - compressed);
    *header = (struct frame_header){kind, padded, size, records, 0};
    swap_byte_order(header);
    header->crc = GUINT32_TO_LE(crc_of(header));
    return g_bytes_new_take(header, sizeof *header + padded);
}

bool frame_header_decode(struct frame_header *header) {
    bool intact = GUINT32_FROM_LE(header->crc) == crc_of(header);
    swap_byte_order(header);
    return intact;
}

bool frame_header_within_limits(const struct frame_header *header) {
    size_t plain_max =
        header->kind == FRAME_RECORDS ? FRAME_RECORD_BYTES_MAX : FRAME_PROFILE_BYTES_MAX;
    return header->plain_size <= plain_max &&
           header->stored_size <= ZSTD_compressBound(header->plain_size) &&
           header->stored_size >= min_stored_size(header->plain_size, header->records);
}

GBytes *frame_unpack(const struct frame_header *header, const void *stored) {
    size_t compressed = ZSTD_findFrameCompressedSize(stored, header->stored_size);
    if (ZSTD_isError(compressed))
        return NULL;
    g_autofree void *plain = g_malloc(header->plain_size);
    if (ZSTD_decompress(plain, header->plain_size, stored, compressed) != header->plain_size)
        return NULL;
    return g_bytes_new_take(g_steal_pointer(&plain), header->plain_size);
}
