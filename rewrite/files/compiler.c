#include "rewrite/files/compiler.h"

#include "rewrite/files/sources.h"

#include <glob.h>
#include <stdlib.h>
#include <sys/utsname.h>

/* Bounds those that name each other. */
enum { RESPONSE_FILES_MAX = 64 };

static const char *const C_DRIVERS[] = {"gcc", "cc", "clang", NULL};
static const char *const CXX_DRIVERS[] = {"g++", "c++", "clang++", NULL};

/* Splits a name such as aarch64-linux-gnu-g++-12. */
static bool parse_name(const char *word, struct compiler *compiler) {
    g_auto(GStrv) parts = g_strsplit(path_base(word), "-", 0);
    guint count = g_strv_length(parts);
    *compiler = (struct compiler){0};
    if (count > 1 && g_ascii_isdigit(*parts[count - 1]))
        compiler->version = strtoul(parts[--count], NULL, 10);
    if (!count--)
        return false;
    compiler->is_clang = g_str_has_prefix(parts[count], "clang");
    compiler->is_cxx = g_strv_contains(CXX_DRIVERS, parts[count]);
    /* One word before it, as in musl-gcc, is no target. */
    for (guint i = 0; count > 1 && i < count; i++) {
        g_strlcat(compiler->target, i ? "-" : "", sizeof compiler->target);
        g_strlcat(compiler->target, parts[i], sizeof compiler->target);
    }
    return compiler->is_cxx || g_strv_contains(C_DRIVERS, parts[count]);
}

const char *const *compiler_word(const char *const *argv) {
    static const char *const launchers[] = {"ccache",     "sccache", "distcc", "icecc",
                                            "buildcache", "env",     NULL};
    while (*argv && (g_strv_contains(launchers, path_base(*argv)) ||
                     (strchr(*argv, '=') && strcspn(*argv, "=") < strcspn(*argv, "/"))))
        argv++;
    struct compiler compiler;
    /* With -cc1, clang runs itself for a command that was seen already. */
    return *argv && parse_name(*argv, &compiler) && !(argv[1] && g_str_has_prefix(argv[1], "-cc1"))
               ? argv
               : NULL;
}

struct compiler compiler_identify(const char *word, const char *folder) {
    struct compiler named, real;
    parse_name(word, &named);
    /* cc is a link to one or the other, by a name that has the version. */
    g_autofree char *link =
        strchr(word, '/') ? path_from(folder, word) : g_find_program_in_path(word);
    g_autofree char *path = link ? realpath(link, NULL) : NULL;
    if (path && parse_name(path, &real)) {
        const char *llvm = strstr(path, "/llvm-");
        named.is_clang |= real.is_clang;
        if (!named.version)
            named.version = llvm ? strtoul(llvm + strlen("/llvm-"), NULL, 10) : real.version;
    }
    return named;
}

static char **read_response_file(const char *name, const char *folder) {
    g_autofree char *path = path_from(folder, name);
    g_autoptr(GBytes) text = source_read(path, NULL);
    char **words = NULL;
    if (text)
        g_shell_parse_argv(g_bytes_get_data(text, NULL), NULL, &words, NULL);
    return words;
}

static void expand(GStrvBuilder *all, const char *const *words, const char *folder, int *files) {
    for (; *words; words++) {
        g_auto(GStrv) inner = **words == '@' && ++*files <= RESPONSE_FILES_MAX
                                  ? read_response_file(*words + 1, folder)
                                  : NULL;
        if (inner)
            expand(all, (const char *const *)inner, folder, files);
        else
            g_strv_builder_add(all, *words);
    }
}

char **compiler_expand(const char *const *words, const char *folder) {
    g_autoptr(GStrvBuilder) all = g_strv_builder_new();
    expand(all, words, folder, &(int){0});
    return g_strv_builder_end(all);
}

const char *compiler_gcc_headers(void) {
    static gsize searched;
    static const char *newest;
    if (g_once_init_enter(&searched)) {
        struct utsname system;
        uname(&system);
        g_autofree char *pattern =
            g_strdup_printf("/usr/lib*/gcc/%s-*linux*/*/include", system.machine);
        glob_t found = {0};
        glob(pattern, 0, NULL, &found);
        for (size_t i = 0; i < found.gl_pathc; i++)
            if (path_has_entry(found.gl_pathv[i], "stddef.h") &&
                (!newest || strverscmp(found.gl_pathv[i], newest) > 0))
                newest = g_intern_string(found.gl_pathv[i]);
        globfree(&found);
        g_once_init_leave(&searched, 1);
    }
    return newest;
}
