/* The profile goes in as JSON, and the script makes text nodes of it. The content policy lets only
 * that script and its styles run, and lets nothing load. */
#include "report/formats/html/html.h"

#include "report/formats/html/page_data.h"
#include "report/formats/report_file.h"

#include <stdio.h>
#include <sys/stat.h>

#define OPENING "<!doctype html>\n<html lang=\"en\" data-generator=\"dodprof\">\n"

static const unsigned char script[] = {
#include "page_script.inc"
    0};
static const unsigned char style[] = {
#include "page_style.inc"
    0};

static char *digest_of(const unsigned char *text) {
    g_autoptr(GChecksum) checksum = g_checksum_new(G_CHECKSUM_SHA256);
    guint8 digest[32];
    gsize size = sizeof digest;
    g_checksum_update(checksum, text, -1);
    g_checksum_get_digest(checksum, digest, &size);
    return g_base64_encode(digest, size);
}

/* Only a "<" can end a script element, and JSON has one only within a string. */
static int append_escaped(const char *json, size_t size, void *page) {
    for (const char *at = json; at < json + size; at++) {
        if (*at == '<')
            g_string_append(page, "\\u003c");
        else
            g_string_append_c(page, *at);
    }
    return 0;
}

static GBytes *encode(const struct view_context *view, const struct shown_patch *patches) {
    g_autofree char *script_digest = digest_of(script), *style_digest = digest_of(style);
    GString *page = g_string_new(OPENING);
    g_string_append_printf(
        page,
        "<meta charset=\"utf-8\">\n"
        "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; "
        "script-src 'sha256-%s'; style-src 'sha256-%s'; img-src data:; base-uri 'none'; "
        "form-action 'none'; require-trusted-types-for 'script'\">\n"
        "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
        "<title>dodprof</title>\n<link rel=\"icon\" href=\"data:,\">\n<style>%s</style>\n"
        "<body>\n<noscript>This report needs JavaScript. It holds lines of the program's "
        "source.</noscript>\n<script type=\"application/json\" id=\"profile\">",
        script_digest, style_digest, style);
    json_auto_t *data = page_data(view, patches);
    json_dump_callback(data, append_escaped, page, JSON_COMPACT | JSON_REAL_PRECISION(6));
    g_string_append_printf(page, "</script>\n<script type=\"module\">%s</script>\n</html>\n",
                           script);
    return g_string_free_to_bytes(page);
}

static bool is_own_page(const char *path) {
    char start[sizeof OPENING] = "";
    FILE *file = fopen(path, "re");
    bool was_read = file && fread(start, sizeof start - 1, 1, file) == 1;
    if (file)
        fclose(file);
    return was_read && g_str_equal(start, OPENING);
}

static const struct report_file html_file = {"a page", "--html", is_own_page};

bool html_check_output(const char *path, GError **error) {
    return report_file_check(&html_file, path, error);
}

bool html_write(const struct view_context *view, const struct shown_patch *patches,
                const char *path, GError **error) {
    g_autoptr(GBytes) page = encode(view, patches);
    /* It holds source, so it is as private as a recording until its owner passes it on. */
    return report_file_write(&html_file, path, page, S_IRUSR | S_IWUSR, error);
}
