/* What dodprof and its rewriter tell each other; the first byte picks a request or a reply.
 * Whatever decodes must survive another trip. */
#include "rewrite/files/exchange.h"
#include "tests/fuzz/input.h"

static void check_request(GBytes *bytes) {
    g_autoptr(GError) error = NULL;
    SCOPED(request) request = request_decode(bytes, &error);
    g_assert(!request != !error);
    if (!request)
        return;
    g_autoptr(GBytes) encoded = request_encode(request);
    SCOPED(request) again = request_decode(encoded, NULL);
    g_assert(again && again->units->len == request->units->len &&
             g_strv_equal((const char *const *)again->paths, (const char *const *)request->paths));
}

static void check_patches(GBytes *bytes) {
    g_autoptr(GPtrArray) patches = patches_decode(bytes, "/");
    g_autoptr(GBytes) encoded = patches_encode(patches);
    g_autoptr(GPtrArray) again = patches_decode(encoded, "/");
    g_autoptr(GBytes) encoded_again = patches_encode(again);
    g_assert(again->len == patches->len && g_bytes_equal(encoded, encoded_again));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    if (!size)
        return 0;
    g_autoptr(GBytes) bytes = g_bytes_new(data + 1, size - 1);
    (data[0] % 2 ? check_patches : check_request)(bytes);
    return 0;
}
