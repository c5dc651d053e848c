#include "report/formats/report_file.h"

#include <errno.h>
#include <stdio.h>
#include <sys/stat.h>

bool report_file_check(const struct report_file *file, const char *path, GError **error) {
    struct stat status;
    if (g_str_equal(path, "-"))
        return true;
    g_autofree char *folder = g_path_get_dirname(path);
    if (!*path || !g_file_test(folder, G_FILE_TEST_IS_DIR))
        return fail(error, "cannot write '%s'; give %s a file in a folder that exists", path,
                    file->flag);
    if (lstat(path, &status) != 0)
        return true;
    if (!S_ISREG(status.st_mode))
        return fail(error, "%s is a link, a folder or a device; name a file, or - for stdout",
                    path);
    /* "report --pprof run.data" is an easy slip for "report run.data --pprof OUT". */
    if (status.st_size && !file->is_own(path))
        return fail(error,
                    "%s exists and is not %s that dodprof wrote; move it away, or name another "
                    "file (%s names the file to write, and -i the recording)",
                    path, file->kind, file->flag);
    return true;
}

bool report_file_write(const struct report_file *file, const char *path, GBytes *bytes, int mode,
                       GError **error) {
    size_t size;
    const char *content = g_bytes_get_data(bytes, &size);
    if (g_str_equal(path, "-"))
        return (fwrite(content, 1, size, stdout) == size && fflush(stdout) == 0) ||
               fail(error, "cannot write the report: %s; send it somewhere else",
                    g_strerror(errno));
    if (!report_file_check(file, path, error))
        return false;
    struct stat status;
    mode = stat(path, &status) == 0 ? (int)(status.st_mode & ACCESSPERMS) : mode;
    g_autoptr(GError) cause = NULL;
    return g_file_set_contents_full(path, content, (gssize)size, G_FILE_SET_CONTENTS_CONSISTENT,
                                    mode, &cause) ||
           fail(error, "cannot write %s: %s; name another file", path, cause->message);
}
